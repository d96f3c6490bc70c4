// What has worked and what has not, with the counts behind it.

import { read, session, write } from "../api.js";
import { h } from "../dom.js";
import { bar, button, empty, heading, notices, paged, region, toast } from "../parts.js";
import { towards } from "../place.js";
import { counted, number, percent, shortened } from "../words.js";

const PAUSE_MS = 200;
const LISTED = 30;
const SUGGESTED = 10;

export function lessonsView() {
  const results = region();
  let timer;
  const task = h("input.task", {
    type: "search",
    placeholder: "Find lessons for a task",
    "aria-label": "Task",
    oninput() {
      clearTimeout(timer);
      timer = setTimeout(load, PAUSE_MS);
    },
  });
  function load() {
    results.show((signal) => (task.value.trim() ? suggested(task.value, signal) : all(signal)));
  }
  const about = "Strategies that agents have tried, the most trusted first.";
  return { element: h("div.view", heading("Lessons", about), task, results.element), load };
}

async function all(signal) {
  async function page(cursor) {
    const found = await read("lessons", { scope: session.scope, limit: LISTED, cursor }, signal);
    return { items: found.lessons.map(card), next: found.next };
  }
  const first = await page();
  if (first.items.length) return paged(h("ol.cards"), first, page);
  return empty(
    "No lessons yet",
    ["An agent records how a strategy went with the ", h("code", "learn"), " tool."],
    "What keeps working rises here, and what keeps failing becomes a warning.",
  );
}

async function suggested(task, signal) {
  const found = await read("suggest", { task, scope: session.scope, limit: SUGGESTED }, signal);
  const none = empty("No lesson fits that task", "An agent would be told nothing.");
  return [
    notices(found.notices),
    found.lessons.length ? h("ol.cards", found.lessons.map(card)) : none,
  ];
}

function card(lesson) {
  const { id, successes, partials, failures, uses } = lesson;
  function reporting(label, success) {
    return button(label, async () => {
      await write("feedback", { lesson_id: id, success });
      toast(`Counted one more ${success ? "success" : "failure"}.`);
    });
  }
  const outcomes = [
    ["good", successes],
    ["middling", partials],
    ["bad", failures],
  ];
  const record = uses ? `Worked ${number(successes)} of ${counted(uses, "time")}` : "Not tried yet";
  return h(
    "li.card.lesson",
    h(
      "div",
      h("p.quiet", { dir: "auto" }, shortened(lesson.task, 300)),
      h("a.words", { ...towards({ memory: id }), "data-id": id }, shortened(lesson.strategy, 600)),
      lesson.steps.length &&
        h(
          "ol.steps",
          lesson.steps.map((step) => h("li", step)),
        ),
      h(
        "p.facts",
        lesson.warning && h("span.state", "avoid"),
        lesson.long_term && h("span.pinned", "long-term"),
        lesson.domain && h("bdi.type", lesson.domain),
        h("bdi", lesson.scope),
      ),
    ),
    h(
      "div.record",
      h("strong", record),
      bar(outcomes, uses),
      h(
        "p.quiet",
        partials && `${number(partials)} partly · `,
        `confidence ${percent(lesson.confidence)}`,
      ),
      !session.readOnly && h("div.actions", reporting("Worked", true), reporting("Failed", false)),
    ),
  );
}
