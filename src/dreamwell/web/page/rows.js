// A memory as a line in a list.

import { h, icon } from "./dom.js";
import { item, time } from "./parts.js";
import { place, towards } from "./place.js";
import { shortened, spaced, stateOf, strategyOf } from "./words.js";

const PREVIEW_LENGTH = 360;

const saidAt = (memory) => memory.reworded_at ?? memory.created_at;

export function facts(memory, ...more) {
  const state = stateOf(memory);
  return h(
    "p.facts",
    memory.pinned && h("span.pinned", icon("pin"), "pinned"),
    state !== "live" && h("span.state", state),
    state === "live" && memory.outdated && h("span.state", "outdated"),
    h("span.type", spaced(memory.type)),
    time(saidAt(memory)),
    h("bdi", memory.scope),
    memory.tags.map((tag) => h("bdi.tag", `#${tag}`)),
    more,
  );
}

export const opening = (memory, length = PREVIEW_LENGTH) =>
  shortened(strategyOf(memory) ?? memory.text, length);

/** A memory's words, as a link that opens it. */
export function memoryLink(memory, words = opening(memory)) {
  const isOpen = place().memory === memory.id;
  const names = { "data-id": memory.id, "aria-current": isOpen && "true" };
  const speaker = memory.author && h("bdi.speaker", `${memory.author}: `);
  return h("a.words", { ...towards({ memory: memory.id }), ...names, dir: "auto" }, speaker, words);
}

export function memoryRow(memory, ...extra) {
  // The parts of a passage alternate between plain and matched.
  const marked = memory.passage?.map((part, at) => (at % 2 ? h("mark", part) : part));
  const words = strategyOf(memory) ? undefined : marked;
  return h("li.row", item(memory.id), memoryLink(memory, words), facts(memory), extra);
}

export function memoryRows(memories) {
  return h(
    "ul.rows",
    memories.map((memory) => memoryRow(memory)),
  );
}

export function laterWord({ later, outdated }) {
  const verdict = outdated ? "Later, and outdates this:" : "Later, on the same subject:";
  return later && h("div.later", h("p.facts", verdict, time(saidAt(later))), memoryLink(later));
}

/** A hit, under the memory that outdates it or follows it up. */
export function hitRow(hit, ...extra) {
  const row = memoryRow(hit, [hit.weak && h("p.facts.weak", "Weak match"), extra]);
  if (hit.later) row.prepend(laterWord(hit));
  return row;
}
