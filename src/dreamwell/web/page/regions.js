// Parts of the page that are loaded, and loaded again without losing the reader's place.

import { fill, h } from "./dom.js";
import { button, problem } from "./parts.js";

const MOST_AT_ONCE = 1000;

/**
 * `show(load)` puts in what `load(signal)` gives, unless a later call has overtaken it. The old
 * content stays meanwhile, so that nothing flickers or scrolls.
 */
export function region(element = h("div")) {
  let latest;
  element.tabIndex = -1;
  async function show(load) {
    latest?.abort();
    const { signal } = (latest = new AbortController());
    element.ariaBusy = "true";
    const content = await load(signal).catch((error) => problem(error));
    if (signal.aborted) return;
    keepingPlace(element, () => fill(element, content));
    element.ariaBusy = "false";
  }
  return { element, show };
}

/** The focus goes back to the same control of the same item, and never to another item's. */
function keepingPlace(element, redraw) {
  const all = (selector) => [...element.querySelectorAll(selector)];
  const nameOf = (stop) =>
    [
      stop.closest("[data-key]")?.dataset.key,
      stop.tagName,
      !stop.dataset.key && stop.textContent,
    ].join();
  const unfolded = new Set(all("details[data-key][open]").map((each) => each.dataset.key));
  const focused = element.contains(document.activeElement) && nameOf(document.activeElement);
  redraw();
  for (const each of all("details[data-key]")) each.open ||= unfolded.has(each.dataset.key);
  if (!focused || element.contains(document.activeElement)) return;
  const same = all("a, button, summary, input, [data-key]").find(
    (each) => nameOf(each) === focused,
  );
  (same ?? element).focus({ preventScroll: true });
}

/**
 * A list with "Show more", which is as long again when it is drawn anew.
 * `draw(list, load)` calls `load(cursor, limit)` for `{items, next}`. It gives null for no items.
 */
export function pager(size) {
  let length = size;

  async function draw(list, load) {
    let cursor;
    async function extend() {
      const start = list.children.length;
      do {
        const page = await load(cursor, Math.min(length - list.children.length, MOST_AT_ONCE));
        list.append(...page.items);
        cursor = page.next;
      } while (cursor && list.children.length < length);
      more.hidden = !cursor;
      return list.children[start];
    }
    const more = button("Show more", async () => {
      length = list.children.length + size;
      (await extend())?.querySelector("a, button")?.focus({ preventScroll: true });
    });
    more.classList.add("more");
    return (await extend()) ? [list, more] : null;
  }

  return { draw, reset: () => (length = size) };
}

/** A `load` for `pager`, from a function that gives the first so many of something. */
export function slices(first, draw) {
  return async (cursor = 0, limit) => {
    const end = cursor + limit;
    const found = await first(end + 1);
    const items = found.slice(cursor, end).map((each, at) => draw(each, found[cursor + at - 1]));
    return { items, next: found.length > end && end };
  };
}
