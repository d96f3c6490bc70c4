// Pieces that several views use.

import { fill, h, icon } from "./dom.js";
import { place, towards } from "./place.js";
import { day, moment, shortened, spaced, stateOf } from "./words.js";

const TOAST_MS = 7000;
const PREVIEW_LENGTH = 360;

export function heading(title, about, ...actions) {
  return h("header.heading", h("h1", { tabindex: "-1" }, title), actions, h("p.quiet", about));
}

export function empty(title, ...advice) {
  return h(
    "div.empty",
    h("p.title", title),
    advice.map((each) => each && h("p", each)),
  );
}

/** The server's sentences mark commands with backticks. */
export function sentence(text) {
  return text.split("`").map((part, at) => (at % 2 ? h("code", part) : part));
}

export const notices = (texts = []) => texts.map((text) => h("p.notice", sentence(text)));

export const problem = (error) => h("p.problem", { role: "alert" }, sentence(error.message));

export function toast(...content) {
  const element = h("div.toast", content);
  fill(document.getElementById("toasts"), element);
  setTimeout(() => element.remove(), TOAST_MS);
}

/** It takes no second press until `act` is done, and tells of a failure. */
export function button(label, act, kind = "plain") {
  const element = h(`button.${kind}`, { type: "button", onclick: press }, label);
  async function press() {
    // Not `disabled`, which would drop the keyboard's focus.
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    try {
      await act();
    } catch (error) {
      toast(problem(error));
    } finally {
      element.ariaBusy = "false";
    }
  }
  return element;
}

export function iconButton(name, label, onclick) {
  return h(
    "button.bare",
    { type: "button", "aria-label": label, title: label, onclick },
    icon(name),
  );
}

export function field(label, control) {
  control.ariaLabel = label;
  return h("label.field", h("span", label), control);
}

/** `options` are pairs of a value and its label. */
export function select(attributes, options, chosen) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", attributes, options.map(option));
}

export function modal(title, ...content) {
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() });
  document.body.append(fill(dialog, h("h2", title), content));
  dialog.showModal();
  return dialog;
}

/**
 * A part of the page that is loaded. `show(load)` puts in what `load(signal)` gives, unless a later
 * call has overtaken it. The old content stays meanwhile, so that nothing flickers.
 */
export function region(element = h("div")) {
  let latest;
  async function show(load) {
    latest?.abort();
    const { signal } = (latest = new AbortController());
    element.ariaBusy = "true";
    const content = await load(signal).catch((error) => problem(error));
    if (signal.aborted) return;
    keepingFocus(element, () => fill(element, content));
    element.ariaBusy = "false";
  }
  return { element, show };
}

/** Redrawing drops the focus to the top of the page; this hands it to what took its place. */
function keepingFocus(element, redraw) {
  const stops = () => [...element.querySelectorAll("a, button, summary")];
  const at = stops().indexOf(document.activeElement);
  redraw();
  if (at >= 0) (stops()[at] ?? stops().at(-1))?.focus({ preventScroll: true });
}

/** Adds pages to a list. `load(cursor)` gives `{items, next}`, as `first` is. */
export function paged(list, first, load) {
  let cursor = first.next;
  const more = button("Show more", async () => {
    const { items, next } = await load(cursor);
    list.append(...items);
    items[0]?.querySelector("a, button")?.focus({ preventScroll: true });
    more.hidden = !(cursor = next);
  });
  more.classList.add("more");
  more.hidden = !cursor;
  return [fill(list, first.items), more];
}

export const time = (at) => h("time", { datetime: at, title: moment(at) }, day(at));

const saidAt = (memory) => memory.reworded_at ?? memory.created_at;

export function facts(memory) {
  const state = stateOf(memory);
  return h(
    "p.facts",
    memory.pinned && h("span.pinned", icon("pin"), "pinned"),
    state !== "live" && h("span.state", state),
    state === "live" && memory.outdated && h("span.state", "outdated"),
    h("span.type", spaced(memory.type)),
    time(saidAt(memory)),
    h("bdi", memory.scope),
    memory.tags.slice(0, 5).map((tag) => h("bdi.tag", `#${tag}`)),
  );
}

/** A memory's words, as a link that opens it. `parts` alternate between plain and matched. */
export function memoryLink(memory, parts = [shortened(memory.text, PREVIEW_LENGTH)]) {
  const isOpen = place().memory === memory.id;
  return h(
    "a.words",
    { ...towards({ memory: memory.id }), "data-id": memory.id, "aria-current": isOpen && "true" },
    memory.author && h("bdi.speaker", `${memory.author}: `),
    h(
      "bdi",
      parts.map((part, at) => (at % 2 ? h("mark", part) : part)),
    ),
  );
}

export function memoryRow(memory, ...extra) {
  return h("li.row", memoryLink(memory, memory.passage), facts(memory), extra);
}

/** A hit, under the memory that outdates it or follows it up. */
export function hitRow(hit, ...extra) {
  const row = memoryRow(hit, [hit.weak && h("p.facts.weak", "Weak match"), extra]);
  const verdict = hit.outdated ? "Later, and outdates this:" : "Later, on the same subject:";
  if (hit.later) {
    row.prepend(h("div.later", h("p.facts", verdict, time(saidAt(hit.later))), memoryLink(hit.later)));
  }
  return row;
}

/** One bar in parts, each `[class, amount]`. Its figures always stand beside it as text. */
export function bar(parts, whole) {
  const part = ([kind, amount]) =>
    amount > 0 && h(`span.${kind}`, { style: { width: `${(100 * amount) / whole}%` } });
  return h("span.bar", { "aria-hidden": "true" }, parts.map(part));
}

/** Names with their values, without the empty ones. */
export function properties(pairs) {
  const pair = ([name, value]) => value && [h("dt", name), h("dd", value)];
  return h("dl.properties", pairs.map(pair));
}
