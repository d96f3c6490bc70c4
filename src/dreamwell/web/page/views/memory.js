// One memory, in a panel beside the view.

import { read, send, session, write } from "../api.js";
import { h, set } from "../dom.js";
import {
  button,
  empty,
  facts,
  iconButton,
  memoryLink,
  memoryRow,
  modal,
  problem,
  properties,
  region,
  toast,
} from "../parts.js";
import { go, towards } from "../place.js";
import { counted, memories, moment, percent, shortened, stateOf, titled } from "../words.js";
import { openEditor } from "./editor.js";

const COMPARED = ["type", "scope", "key", "tags", "importance", "pinned", "tier", "expires_at"];
const UNBRIEFED = ["conversation", "lesson", "attempt"];
const VERSIONS_SHOWN = 50;

export function memoryPanel() {
  const body = region();
  const close = iconButton("close", "Close", () => go({ memory: null }));
  const element = h(
    "aside.panel",
    { "aria-label": "Memory", tabindex: "-1", hidden: true },
    h("header", h("h2", "Memory"), close),
    body.element,
  );
  let id;

  function open(wanted) {
    if (wanted === id) return;
    const links = [...document.querySelectorAll("main a.words")];
    const opener = links.find((link) => link.dataset.id === id);
    for (const link of links) set(link, { "aria-current": link.dataset.id === wanted && "true" });
    id = wanted;
    element.hidden = !id;
    body.element.replaceChildren();
    if (!id) return opener?.focus();
    element.focus();
    // Opening a memory counts as using it. If that fails, it can be read all the same.
    const counting = session.readOnly ? null : send("used", { ids: [id] }).catch(() => null);
    load(counting);
  }

  function load(counting) {
    if (id) body.show((signal) => drawn(id, counting, signal));
  }

  return { element, open, load };
}

async function drawn(id, counting, signal) {
  let memory;
  try {
    memory = await read("get", { id }, signal);
  } catch (error) {
    if (error.status !== 404) throw error;
    return empty("There is no such memory", "It was erased, or this token does not reach it.");
  }
  const uses = h("span", usage(memory));
  counting?.then((used) => used && uses.replaceChildren(usage(used[0])));
  const loaded = (name) => read(name, { id }, signal);
  return [
    h("p.text", { dir: "auto" }, memory.text),
    facts(memory),
    memory.replaced_by &&
      h("p.notice", h("a", towards({ memory: memory.replaced_by }), "Another memory replaced it.")),
    !session.readOnly && actions(memory),
    details(memory, uses),
    memory.session && section("Conversation", loaded("conversation"), (t) => conversation(id, t)),
    section("Related", loaded("related"), related),
    section("History", loaded("history"), history),
  ];
}

/** Each is filled in as it arrives, so a slow one holds up nothing. */
function section(title, loading, draw) {
  const content = region();
  content.show(() => loading.then(draw));
  return h("section", { "aria-label": title }, h("h3", title), content.element);
}

function actions(memory) {
  const { id, pinned } = memory;
  async function forget() {
    await write("forget", { id });
    toast("Forgotten. Agents no longer see it.", button("Undo", restore, "link"));
  }
  async function restore() {
    await write("restore", { id });
    toast("Restored.");
  }
  async function pin() {
    await write("update", { id, pinned: !pinned });
    toast(pinned ? "Unpinned." : "Pinned. It comes first in every briefing.");
  }
  return h(
    "div.actions",
    button("Edit", () => openEditor(memory)),
    isBriefable(memory) && button(pinned ? "Unpin" : "Pin", pin),
    stateOf(memory) === "live" ? button("Forget", forget) : button("Restore", restore, "primary"),
    button("Erase…", () => askToErase(memory), "danger"),
  );
}

const isBriefable = (memory) => memory.pinned || !UNBRIEFED.includes(memory.type);

function askToErase(memory) {
  const trouble = h("div");
  async function erase() {
    try {
      const { erased } = await write("erase", { id: memory.id });
      dialog.close();
      go({ memory: null });
      toast(`Erased ${memories(erased)}.`);
    } catch (error) {
      trouble.replaceChildren(problem(error));
    }
  }
  const dialog = modal(
    "Erase this memory for good?",
    h("blockquote", { dir: "auto" }, shortened(memory.text, 240)),
    h(
      "p.quiet",
      "Its history, its merged copies and the summaries that quote it go too. This cannot be " +
        "undone; forgetting can.",
    ),
    trouble,
    h(
      "div.actions",
      button("Cancel", () => dialog.close()),
      button("Erase", erase, "grave"),
    ),
  );
}

function usage(memory) {
  return memory.access_count ? counted(memory.access_count, "time") : "Never";
}

function details(memory, uses) {
  const hasMetadata = Object.keys(memory.metadata).length > 0;
  return properties([
    ["Author", memory.author],
    ["Importance", percent(memory.importance)],
    ["Tier", titled(memory.tier)],
    ["Protection", memory.protection !== "none" && titled(memory.protection)],
    ["Used", uses],
    ["Expires", memory.expires_at && moment(memory.expires_at)],
    ["Key", memory.key],
    ["Source", memory.source],
    ["Session", memory.session],
    ["Id", h("code", memory.id)],
    ["Metadata", hasMetadata && h("pre", JSON.stringify(memory.metadata, null, 1))],
  ]);
}

function conversation(id, turns) {
  if (turns.length < 2) return h("p.quiet", "Nothing else of its session is kept.");
  const turn = (each) => h(each.id === id ? "li.turn.this" : "li.turn", memoryLink(each));
  return h("ol.turns", turns.map(turn));
}

function related(found) {
  if (!found.length) return h("p.quiet", "None yet. Memories are linked by being used together.");
  return h(
    "ul.rows",
    found.map((each) => memoryRow(each.memory)),
  );
}

function history(versions) {
  const entry = (version, at) => {
    const before = versions[at - 1];
    const differs = (name) => before && String(before[name]) !== String(version[name]);
    const change = (name) => `${name} ${plain(before[name])} → ${plain(version[name])}`;
    const isReworded = before ? differs("text") : versions.some((v) => v.text !== version.text);
    return h(
      "li",
      h("p", h("strong", titled(version.change)), " ", h("span.quiet", moment(version.at))),
      isReworded && h("blockquote", { dir: "auto" }, shortened(version.text, 600)),
      h("p.quiet", COMPARED.filter(differs).map(change).join(", ")),
    );
  };
  const older = versions.length - VERSIONS_SHOWN;
  return [
    h("ol.timeline", versions.map(entry).reverse().slice(0, VERSIONS_SHOWN)),
    older > 0 && h("p.quiet", `And ${counted(older, "earlier version")}.`),
  ];
}

function plain(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return percent(value);
  return [value].flat().join(" ") || "none";
}
