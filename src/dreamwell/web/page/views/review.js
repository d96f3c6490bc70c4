// What dreams have found and done, for their owner to settle or undo.

import { read, session, write } from "../api.js";
import { h } from "../dom.js";
import { button, empty, facts, heading, memoryLink, paged, region, toast } from "../parts.js";
import { counted, moment, number, shortened, sum, titled } from "../words.js";

const CONFLICTS = 10;
const CHANGES = 20;
const DREAMS = 50;

export function reviewView() {
  const conflicts = region();
  const dreams = region();
  const unfolded = new Set();
  const element = h(
    "div.view",
    heading(
      "Review",
      "Dreams tidy memories in the background. They destroy nothing, and leave disputes to you.",
      !session.readOnly && button("Dream now", dreamNow),
    ),
    h("section", { "aria-label": "Contradictions" }, h("h2", "Contradictions"), conflicts.element),
    h("section", { "aria-label": "Dreams" }, h("h2", "Dreams"), dreams.element),
  );
  function load() {
    conflicts.show(conflictList);
    dreams.show((signal) => dreamList(unfolded, signal));
  }
  return { element, load };
}

async function dreamNow() {
  const report = await write("dream", { scope: session.scope || null, limit: 1 });
  const changes = sum(Object.values(report.counts));
  const said = changes
    ? `The dream made ${counted(changes, "change")}.`
    : "Nothing needed changing.";
  toast([said, ...report.notices].join(" "));
}

async function conflictList(signal) {
  async function page(cursor) {
    const found = await read(
      "conflicts",
      { scope: session.scope, limit: CONFLICTS, cursor },
      signal,
    );
    return { items: found.conflicts.map(conflict), next: found.next };
  }
  const first = await page();
  if (first.items.length) return paged(h("ul.cards"), first, page);
  return empty("No contradictions", "When two memories disagree, they appear here side by side.");
}

function conflict({ id, older, newer, reason }) {
  function keeping(keep, label) {
    async function resolve() {
      await write("resolve", { conflict_id: id, keep });
      toast(keep === "both" ? "Kept both." : `Kept the ${keep}. The other can still be restored.`);
    }
    return !session.readOnly && button(label, resolve);
  }
  const side = (name, memory, other) =>
    h(
      "div.side",
      { role: "group", "aria-label": titled(name) },
      h("p.label", name),
      memoryLink(memory, differences(memory.text, other.text)),
      facts(memory),
      keeping(name, "Keep this"),
    );
  return h(
    "li.card.conflict",
    side("older", older, newer),
    side("newer", newer, older),
    h("footer", h("p.quiet", titled(reason)), keeping("both", "Keep both")),
  );
}

/** The text in parts, of which every second one is a run of words that the other text lacks. */
function differences(text, other) {
  const pieces = (whole) => shortened(whole, 600).split(/([\p{L}\p{M}\p{N}]+)/u);
  const theirs = new Set(pieces(other.toLowerCase()));
  const parts = [""];
  pieces(text).forEach((piece, at) => {
    const isNew = at % 2 && !theirs.has(piece.toLowerCase());
    if (isNew && parts.length > 1 && parts.at(-1) === " ") {
      parts.splice(-2, 2, `${parts.at(-2)} ${piece}`, "");
    } else if (isNew) parts.push(piece, "");
    else parts[parts.length - 1] += piece;
  });
  return parts;
}

async function dreamList(unfolded, signal) {
  const found = await read("dreams", { scope: session.scope, limit: DREAMS }, signal);
  if (found.length)
    return h(
      "ul.cards",
      found.map((each) => dream(each, unfolded)),
    );
  return empty("No dream has changed anything yet", "One runs by itself once enough is new.");
}

function dream({ id, at, counts, undone }, unfolded) {
  const changes = region();
  const tally = Object.entries(counts).map(([action, count]) => `${number(count)} ${action}`);
  async function page(cursor) {
    const report = await read("dream_report", { dream_id: id, limit: CHANGES, cursor });
    const memories = new Map(Object.entries(report.memories));
    return { items: report.changes.map((each) => change(each, memories)), next: report.next };
  }
  function ontoggle(event) {
    if (!event.target.open) return unfolded.delete(id);
    unfolded.add(id);
    changes.show(async () => paged(h("ul.changes"), await page(), page));
  }
  async function undo() {
    const report = await write("undo", { dream_id: id });
    const left = report.skipped ? `, and left ${number(report.skipped)} that were overtaken` : "";
    toast(`Undid ${counted(sum(Object.values(report.counts)), "change")}${left}.`);
  }
  return h(
    "li.card.dream",
    h(
      "details",
      { ontoggle, open: unfolded.has(id) },
      h("summary", h("strong", moment(at)), h("span.quiet", tally.join(", "))),
      changes.element,
    ),
    undone ? h("span.state", "undone") : !session.readOnly && button("Undo", undo),
  );
}

function change({ action, id, other, reason }, memories) {
  const named = (each) => {
    const memory = memories.get(each);
    return memory ? memoryLink(memory, [shortened(memory.text, 160)]) : "A memory that is gone";
  };
  return h(
    "li",
    h("span.type", action),
    h("div", named(id), h("p.quiet", titled(reason)), other && h("p.other", named(other))),
  );
}
