// Choosing many memories, and acting on them at once. A choice is a set of ids, so whatever comes
// to match later is never touched.

import { askToErase, askToMove, askToTag, revise } from "../acts.js";
import { session } from "../api.js";
import { fill, h } from "../dom.js";
import { button, deed } from "../parts.js";
import { opening } from "../rows.js";
import { memories, number, stateOf } from "../words.js";

const QUOTED = 3;

/** `matching()` gives the ids of all that match. `status` shows while nothing is chosen. */
export function selection(status, matching) {
  const chosen = new Set();
  const all = h("input", {
    type: "checkbox",
    "aria-label": "Select all shown",
    onclick: toggleAll,
  });
  const controls = h("div.actions");
  const summary = h("p");
  const element = h("div.selection", { tabindex: "-1" }, all, status, summary, controls);
  let shown = new Map();
  let isWhole = false;
  let seenBefore = [];
  let last;

  /** Adds a box to a memory's row. */
  function tick(row, memory) {
    if (session.readOnly) return row;
    const box = h("input", { type: "checkbox", "aria-label": `Select ${opening(memory, 60)}` });
    box.checked = chosen.has(memory.id);
    box.addEventListener("click", (event) => choose(memory.id, box.checked, event.shiftKey));
    shown.set(memory.id, { memory, box });
    row.prepend(h("label.tick", box));
    queueMicrotask(drawBar);
    return row;
  }

  function choose(id, isOn, fromLast) {
    const ids = [...shown.keys()];
    const ends = [ids.indexOf(id), ids.indexOf(fromLast && shown.has(last) ? last : id)];
    mark(ids.slice(Math.min(...ends), Math.max(...ends) + 1), isOn);
    last = id;
  }

  function mark(ids, isOn, whole = false) {
    for (const id of ids) chosen[isOn ? "add" : "delete"](id);
    for (const [id, { box }] of shown) box.checked = chosen.has(id);
    isWhole = whole;
    drawBar();
    drawControls();
  }

  const clear = () => mark([...chosen], false);

  function toggleAll() {
    if (chosen.size) clear();
    else mark([...shown.keys()], true);
  }

  function drawBar() {
    all.hidden = !shown.size && !chosen.size;
    all.checked = chosen.size > 0;
    all.indeterminate = all.checked && [...shown.keys()].some((id) => !chosen.has(id));
    status.hidden = all.checked;
  }

  function drawControls() {
    const ids = [...chosen];
    const seen = ids.filter((id) => shown.has(id)).map((id) => shown.get(id).memory);
    const isSome = (test) => seen.length < ids.length || seen.map(stateOf).some(test);
    const widen = async () => mark(await matching(), true, true);
    const setting = (state) => () => revise(ids, { state }).then(clear);
    const quotes = seen.slice(0, QUOTED).map((memory) => opening(memory));
    fill(
      summary,
      ids.length && [
        h("strong", `${number(ids.length)} selected`),
        !isWhole && [" · ", button("Select all that match", widen, "link")],
      ],
    );
    fill(
      controls,
      ids.length && [
        isSome((state) => state !== "forgotten") && deed("Forget", setting("forgotten")),
        seen.some((each) => stateOf(each) !== "live") && deed("Restore", setting("live")),
        button("Tag…", () => askToTag(ids, clear)),
        button("Move…", () => askToMove(ids, clear)),
        button(
          "Erase…",
          () => askToErase(memories(ids.length), { id: ids }, quotes, clear),
          "danger",
        ),
      ],
    );
  }

  /** Call this before the rows are drawn anew. */
  function begin() {
    seenBefore = [...new Set([...seenBefore, ...shown.keys()])];
    shown = new Map();
  }

  /** And this after. What has left the list, as by a move or an erase, is no longer chosen. */
  function end() {
    const left = seenBefore.filter((id) => chosen.has(id) && !shown.has(id));
    seenBefore = [];
    if (left.length) mark(left, false);
    drawBar();
  }

  drawBar();
  return { element, tick, begin, end, clear };
}
