// Adding a memory, and changing one.

import { revise, scopeField, tell, typedScope } from "../acts.js";
import { Failure, read, session, write } from "../api.js";
import { difference } from "../diff.js";
import { fill, h } from "../dom.js";
import { drafts } from "../drafts.js";
import { dialog, field, select, sentence, toast } from "../parts.js";
import { go } from "../place.js";
import { percent, spaced, strategyOf, tagsIn, titled, TYPES } from "../words.js";

export function openEditor(memory) {
  const name = memory?.id ?? "";
  // A restart brings a new token, but one that reaches other scopes is someone else's.
  const reach = String(session.reach);
  const draft = drafts.get(name)?.reach === reach ? drafts.get(name) : null;
  // What the reader saw when they began, against which an agent's change meanwhile will show.
  let seen = draft?.seen ?? (memory && fieldsOf(memory));
  const kept = h("p.notice", "This is what you typed and did not save. Cancel discards it.");
  const form = dialog(
    memory ? "Edit the memory" : "Add a memory",
    [draft && h("div", kept), controls(memory)],
    {
      label: memory ? "Save" : "Remember",
      submit: () => (memory ? save() : add()).then(() => drafts.drop(name)),
      onCancel: () => drafts.drop(name),
    },
  );
  form.classList.add("editor");
  const values = () => Object.fromEntries(new FormData(form));
  const atFirst = values();
  const touched = () => Object.entries(values()).filter(([key, value]) => value !== atFirst[key]);
  const showImportance = () => {
    const { importance } = form.elements;
    if (importance) fill(form.querySelector(".value"), percent(Number(importance.value)));
  };
  for (const [key, value] of draft?.typed ?? [])
    if (form.elements[key]) form.elements[key].value = value;
  showImportance();
  form.addEventListener("input", () => {
    showImportance();
    if (touched().length) drafts.set(name, { typed: touched(), seen, reach });
    else drafts.drop(name);
  });

  async function add() {
    const saved = await write("remember", parsed(Object.entries(values()).filter(([, v]) => v)));
    // The same text again only strengthens what was there, and that is not ours to forget.
    if (!saved.access_count) {
      tell("Remembered", () => revise([saved.id], { state: "forgotten" }), saved.notices);
    } else
      toast(h("span", sentence(["That was known already.", ...(saved.notices ?? [])].join(" "))));
    go({ memory: saved.id });
  }

  /** Only what was touched is sent, and only if it is still as the reader saw it. */
  async function save() {
    const changes = parsed(touched(), memory.tags);
    const names = Object.keys(changes);
    if (!names.length) return;
    const expected = Object.fromEntries(names.map((key) => [key, seen[key]]));
    try {
      await revise([memory.id], { ...changes, expected });
    } catch (error) {
      const now = error.status === 400 && fieldsOf(await read("get", { id: memory.id }));
      const overtaken = names.filter((key) => now && String(now[key]) !== String(seen[key]));
      if (!overtaken.length) throw error;
      const failure = new Failure(
        "It was changed meanwhile, as below. Save again to replace that.",
      );
      failure.details = overtaken.map((key) =>
        h("blockquote", { dir: "auto" }, difference(String(seen[key]), String(now[key]))),
      );
      seen = now;
      throw failure;
    }
  }
}

function fieldsOf(memory) {
  const { text, type, scope, tags, importance } = memory;
  return { text, type, scope, tags, importance, strategy: strategyOf(memory) };
}

function parsed(entries, knownTags = []) {
  const readers = {
    scope: typedScope,
    tags: (text) => tagsIn(text, knownTags),
    importance: Number,
  };
  return Object.fromEntries(entries.map(([key, value]) => [key, (readers[key] ?? String)(value)]));
}

function controls(memory) {
  const strategy = memory && strategyOf(memory);
  const area = (name, rows, text) =>
    h("textarea", { name, rows, required: true, dir: "auto" }, text);
  const types = TYPES.map((type) => [type, titled(spaced(type))]);
  const hasType = !memory || TYPES.includes(memory.type);
  const slider = { name: "importance", type: "range", min: 0, max: 1, step: 0.01 };
  return [
    strategy && field("Strategy", area("strategy", 4, strategy)),
    field(strategy ? "The task or error" : "Text", area("text", strategy ? 2 : 5, memory?.text)),
    hasType &&
      field(
        "Type",
        select({ name: "type" }, memory ? types : [["", "Guess it"], ...types], memory?.type),
      ),
    scopeField("Scope", memory?.scope ?? (session.scope || (session.reach?.[0] ?? "global"))),
    field(
      "Tags, with commas between",
      h("input", { name: "tags", value: memory?.tags.join(", ") }),
    ),
    memory &&
      hasType &&
      field("Importance", h("input", { ...slider, value: memory.importance }), h("span.value")),
  ];
}
