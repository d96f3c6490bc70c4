// What has worked and what has not, with the counts behind it.

import { revise } from "../acts.js";
import { read, session, withGlobal } from "../api.js";
import { h } from "../dom.js";
import { bar, button, deed, empty, heading, item, notices, paused, sentence } from "../parts.js";
import { amend, link, place } from "../place.js";
import { pager, region } from "../regions.js";
import { memoryLink } from "../rows.js";
import { counted, number, percent, shortened } from "../words.js";
import { openEditor } from "./editor.js";

const PAUSE_MS = 200;
const LISTED = 30;
const SUGGESTED = 10;

export function lessonsView() {
  const results = region();
  const listed = pager(LISTED);
  const task = h("input.task", {
    type: "search",
    placeholder: "Find lessons for a task",
    "aria-label": "Task",
    oninput: () => (amend({ task: task.value }), loadSoon()),
  });
  const loadSoon = paused(load, PAUSE_MS);
  function moved() {
    if (task.value === (place().task ?? "")) return;
    task.value = place().task ?? "";
    loadSoon();
  }
  function load() {
    results.show((signal) =>
      task.value.trim() ? suggested(task.value, signal) : all(listed, signal),
    );
  }
  const forgotten = link({
    view: "memories",
    scope: session.scope,
    type: "lesson",
    state: "forgotten",
  });
  const about = [
    "Strategies that agents have tried, the most trusted first. ",
    h("a", { href: forgotten }, "Forgotten lessons"),
  ];
  return { element: h("div.view", heading("Lessons", about), task, results.element), load, moved };
}

async function all(listed, signal) {
  const cards = await listed.draw(h("ol.cards"), async (cursor, limit) => {
    const found = await read("lessons", { scope: session.scope, limit, cursor }, signal);
    return { items: found.lessons.map((lesson) => lessonCard(lesson)), next: found.next };
  });
  return (
    cards ??
    empty(
      "No lessons yet",
      ["An agent records how a strategy went with the ", h("code", "learn"), " tool."],
      "What keeps working rises here, and what keeps failing becomes a warning.",
    )
  );
}

/** An agent in a project is told the lessons of `global` too. */
async function suggested(task, signal) {
  const scope = withGlobal(session.scope);
  const found = await read("suggest", { task, scope, limit: SUGGESTED }, signal);
  const cards = found.lessons.map((lesson) => lessonCard(lesson));
  const none = empty("No lesson fits that task", "Agents shows all that a prompt would be told.");
  return [notices(found.notices), cards.length ? h("ol.cards", cards) : none];
}

/** `extra` has further `marks` and `buttons`. */
export function lessonCard(lesson, extra = {}) {
  const { id, steps } = lesson;
  const ids = [id, ...lesson.stands_for];
  const edit = async () => openEditor(await read("get", { id }));
  const listed = steps.map((step) => h("li", step));
  return h(
    "li.card.lesson",
    item(id),
    h(
      "div",
      memoryLink({ id }, sentence(shortened(lesson.strategy, 600))),
      h("p.quiet", { dir: "auto" }, "For: ", shortened(lesson.task, 300)),
      steps.length && h("ol.steps", listed),
      h(
        "p.facts",
        lesson.warning && h("span.state", "avoid"),
        lesson.long_term && h("span.pinned", "long-term"),
        lesson.domain && h("bdi.type", lesson.domain),
        h("bdi", lesson.scope),
        ids.length > 1 && h("span", `stands for ${ids.length} lessons`),
        extra.marks,
      ),
    ),
    record(lesson),
    !session.readOnly &&
      h(
        "div.actions",
        button("Edit", edit),
        deed("Forget", () => revise(ids, { state: "forgotten" })),
        extra.buttons,
      ),
  );
}

function record({ id, successes, partials, failures, uses, confidence }) {
  const counting = (label, outcome) => deed(label, () => revise([id], { outcome }));
  const outcomes = [
    ["good", successes],
    ["middling", partials],
    ["bad", failures],
  ];
  return h(
    "div.record",
    h("strong", uses ? `Worked ${number(successes)} of ${counted(uses, "time")}` : "Not tried yet"),
    bar(outcomes, uses),
    h("p.quiet", partials && `${number(partials)} partly · `, `confidence ${percent(confidence)}`),
    !session.readOnly &&
      h("div.actions", counting("Worked", "success"), counting("Failed", "failure")),
  );
}
