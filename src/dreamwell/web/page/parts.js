// Controls and other pieces that several views use.

import { fill, h, icon } from "./dom.js";
import { day, moment } from "./words.js";

const TOAST_MS = 10_000;

export function heading(title, about, ...actions) {
  return h("header.heading", h("h1", { tabindex: "-1" }, title), actions, h("p.quiet", about));
}

export function section(title, about, ...content) {
  const said = about && h("p.quiet", about);
  return h("section", { "aria-label": title }, h("h2", title), said, content);
}

export function empty(title, ...advice) {
  return h(
    "div.empty",
    h("p.title", title),
    advice.map((each) => each && h("p", each)),
  );
}

/** The server's sentences mark commands with backticks, and so do agents. */
export function sentence(text) {
  return text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? h("code", part) : part));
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

/** A button that writes at once. It gives the focus to its item, so a second Enter does nothing. */
export function deed(label, act, kind = "plain") {
  const element = button(label, () => (letGo(), act()), kind);
  function letGo() {
    element.closest('[tabindex="-1"]')?.focus({ preventScroll: true });
    element.blur();
  }
  return element;
}

/** The attributes of a list's item, by which the focus finds it again after a redraw. */
export const item = (key) => ({ "data-key": key, tabindex: "-1" });

export function iconButton(name, label, onclick) {
  return h(
    "button.bare",
    { type: "button", "aria-label": label, title: label, onclick },
    icon(name),
  );
}

export function field(label, control, ...beside) {
  control.ariaLabel = label;
  return h("label.field", h("span", label, beside), control);
}

/** `options` are pairs of a value and its label. */
export function select(attributes, options, chosen) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", attributes, options.map(option));
}

/** It closes with `onCancel`, or once `submit` succeeds. After a failure, what was typed stays. */
export function dialog(title, content, { label, kind = "primary", submit, onCancel }) {
  const trouble = h("div");
  const send = h(`button.${kind}`, label);
  const cancel = button("Cancel", () => (onCancel?.(), element.close()));
  const form = h("form", { onsubmit, onkeydown }, content, trouble, h("div.actions", cancel, send));
  const opener = document.activeElement;
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() });
  document.body.append(fill(element, h("h2", title), form));
  element.showModal();

  async function onsubmit(event) {
    event.preventDefault();
    if (send.ariaBusy === "true" || !element.open) return;
    send.ariaBusy = "true";
    try {
      await submit();
      element.close();
      // Closing hands the focus back to the opener, which a second Enter would press again.
      if (document.activeElement === opener)
        opener.closest('[tabindex="-1"]')?.focus({ preventScroll: true });
    } catch (error) {
      fill(trouble, problem(error), error.details);
    } finally {
      send.ariaBusy = "false";
    }
  }

  function onkeydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  }

  return form;
}

/** Calls `act` once typing has paused. */
export function paused(act, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(act, milliseconds);
  };
}

export const time = (at) => h("time", { datetime: at, title: moment(at) }, day(at));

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
