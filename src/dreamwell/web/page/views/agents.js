// What an agent in a project is told, and the rules and fixes behind that.

import { revise, tell } from "../acts.js";
import { read, send, session, withGlobal, write } from "../api.js";
import { fill, h } from "../dom.js";
import {
  button,
  deed,
  empty,
  heading,
  item,
  notices,
  paused,
  section,
  sentence,
  time,
  toast,
} from "../parts.js";
import { amend, place } from "../place.js";
import { pager, region, slices } from "../regions.js";
import { memoryLink, opening } from "../rows.js";
import { counted, percent, titled, ZONE } from "../words.js";
import { openEditor } from "./editor.js";
import { lessonCard } from "./lessons.js";

const PAUSE_MS = 300;
const LISTED = 20;

export function agentsView() {
  const [answer, briefing, rules, fixes] = [0, 1, 2, 3].map(() => region());
  const [rulePages, fixPages] = [pager(LISTED), pager(LISTED)];
  const about = h("span", "What an agent is told.");
  const prompt = h("textarea.task", {
    rows: 2,
    placeholder: "Type a prompt, or paste an error",
    "aria-label": "Prompt",
    dir: "auto",
    oninput: () => (amend({ prompt: prompt.value }), askSoon()),
  });
  const askSoon = paused(ask, PAUSE_MS);
  const element = h(
    "div.view",
    heading("Agents", about),
    section(
      "Try a prompt",
      "As the first of a session. Nothing is recorded.",
      prompt,
      answer.element,
    ),
    section(
      "The briefing",
      "A new session starts with this. Claude Code is spared what its MEMORY.md has.",
      briefing.element,
    ),
    section(
      "Rules",
      "Your standing instructions. Every briefing has them, as far as there is room.",
      rules.element,
    ),
    section(
      "Fixes",
      "Each is offered when its error comes again, unless it destroys or skips a check.",
      fixes.element,
    ),
  );
  let chosen; // a promise of the scope, which then stays: a change must not swap the project

  async function preview(text, signal) {
    return send("preview", { scope: await chosen, prompt: text, tz: ZONE }, signal);
  }

  function ask() {
    answer.show(async (signal) => {
      if (!prompt.value.trim()) return null;
      return told(await preview(prompt.value, signal), "The agent would be told nothing.");
    });
  }

  function load() {
    chosen ??= likeliestScope().catch((error) => {
      chosen = null;
      throw error;
    });
    const project = chosen.then(async (scope) => {
      const hint = !session.scope && session.scopes.length > 1 && " The scope menu has the others.";
      fill(about, "What an agent in ", h("strong", scope), " is told, word for word.", hint);
      return { scope, ...(await read("project", { scope })) };
    });
    ask();
    briefing.show(async (signal) =>
      told(await preview(null, signal), "There is nothing to brief yet."),
    );
    rules.show(async (signal) => ruleList(await project, rulePages, signal));
    fixes.show(async (signal) => fixList(await project, fixPages, signal));
  }

  function moved() {
    if (prompt.value === (place().prompt ?? "")) return;
    prompt.value = place().prompt ?? "";
    askSoon();
  }

  return { element, load, moved };
}

/** The chosen scope, or else the one of the latest session. */
async function likeliestScope() {
  if (session.scope) return session.scope;
  const [latest] = await read("sessions", { limit: 1 });
  const project = session.scopes.find((name) => name.startsWith("project:"));
  return latest?.scope ?? project ?? session.reach?.[0] ?? "global";
}

function told({ text, candidates, notices: said }, otherwise) {
  const line = ({ memory, relevance, given, reason }) =>
    h(
      "li.row",
      memoryLink(memory, opening(memory, 160)),
      h(
        "p.facts",
        given ? h("span.pinned", "given") : h("span.type", "held back"),
        h("span", titled(reason)),
        relevance !== null && h("span", `relevance ${percent(relevance)}`),
      ),
    );
  const given = candidates.filter((each) => each.given).length;
  const summary = h("summary", `Why: ${given} given, ${candidates.length - given} held back`);
  return [
    notices(said),
    text ? h("pre.card.verbatim", text) : h("p.card.silent", otherwise),
    candidates.length &&
      h("details.reasons", { "data-key": "reasons" }, summary, h("ul.rows", candidates.map(line))),
  ];
}

async function ruleList(project, listed, signal) {
  const found = await read("rules", { scope: withGlobal(project.scope) }, signal);
  const cards = await listed.draw(
    h("ol.cards"),
    slices(
      () => found,
      (each) => ruleCard(each, project),
    ),
  );
  return (
    cards ?? empty("No rules yet", "Tell your agent “we use pnpm, not npm”, and that becomes one.")
  );
}

function ruleCard(rule, project) {
  const { id, scope, metadata } = rule;
  const { marks, buttons } = spreading(rule, project);
  return h(
    "li.card.rule",
    item(id),
    memoryLink({ id }, sentence(opening(rule))),
    h(
      "p.facts",
      time(rule.reworded_at ?? rule.created_at),
      h("bdi", scope === "global" ? "all projects" : scope),
      metadata.said > 1 && h("span", `said ${counted(metadata.said, "time")}`),
      metadata.reversed_by && h("span.state", "reversed later"),
      marks,
    ),
    !session.readOnly &&
      h(
        "div.actions",
        button("Edit", () => openEditor(rule)),
        deed("Forget", () => revise([id], { state: "forgotten" })),
        buttons,
      ),
  );
}

async function fixList(project, listed, signal) {
  const cards = await listed.draw(h("ol.cards"), async (cursor, limit) => {
    const asked = { scope: withGlobal(project.scope), domain: "fix", limit, cursor };
    const found = await read("lessons", asked, signal);
    const items = found.lessons.map((fix) => lessonCard(fix, spreading(fix, project)));
    return { items, next: found.next };
  });
  return cards ?? empty("No fixes yet", "One is kept when a session gets past a failing command.");
}

/** The ways to make a rule or a fix hold more widely: in all projects, or for the whole team. */
function spreading({ id, scope }, project) {
  const isShared = project.shared.includes(id);
  const canShare = scope === project.scope && project.folders.length > 0;
  const canWiden = scope !== "global" && !isShared && (session.reach?.includes("global") ?? true);
  return {
    marks: isShared && h("span.pinned", "shared with the team"),
    buttons: [
      canWiden && deed("Make global", () => revise([id], { scope: "global" })),
      canShare &&
        deed(isShared ? "Stop sharing" : "Share with the team", () => share(id, isShared)),
    ],
  };
}

async function share(id, remove) {
  const { folder, errors, notices: said } = await write("share", { id, remove });
  if (errors.length) return toast(notices(errors));
  const done = `${remove ? "Taken out of" : "Written to"} ${folder}; commit that for the team to get it`;
  tell(done, () => share(id, !remove), said);
}
