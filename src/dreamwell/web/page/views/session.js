// One session as a conversation, with what the agent was told at each point, and what it taught.

import { askToErase, revise } from "../acts.js";
import { listAll, read, session, withGlobal } from "../api.js";
import { h } from "../dom.js";
import { button, deed, empty, heading, item, properties, section, sentence } from "../parts.js";
import { go, link, towards } from "../place.js";
import { pager, region, slices } from "../regions.js";
import { memoryLink, memoryRows, opening } from "../rows.js";
import { clock, counted, day, moment, shortened, stateOf, titled, TYPES } from "../words.js";

const LISTED = 200;
const FOLDED_AFTER = 1500;
// A prompt's hook runs at about the time that the client notes for the prompt.
const SAME_MOMENT_MS = 30_000;
const OCCASIONS = {
  briefing: "in its briefing",
  prompt: "for the prompt",
  "tool call": "at a tool call",
  failure: "after an error",
};
const CLIENTS = {
  "claude-code": "Claude Code",
  codex: "Codex",
  gemini: "Gemini CLI",
  opencode: "OpenCode",
  copilot: "Copilot CLI",
  cursor: "Cursor",
};
const KEPT =
  "What the agent was told is on record for 30 days, or until something in the scope is erased.";

export const toSession = (id, scope) =>
  link({ view: "sessions", scope: session.scope, session: id, in: scope });

export function sessionFacts({ client, branch, scope, files, left_to_do }, when) {
  return h(
    "p.facts",
    client && h("bdi.type", CLIENTS[client] ?? client),
    h("span", when),
    h("bdi", scope),
    branch && h("bdi", `on ${branch}`),
    files.length && h("span", `${counted(files.length, "file")} changed`),
    left_to_do && h("span.pinned", "work left"),
  );
}

export function sessionReader(id, scope) {
  const body = region();
  const listed = pager(LISTED);
  const back = h("a", towards({ session: null, in: null, memory: null }), "All sessions");
  const element = [heading("Session", back), body.element];

  async function drawn(signal) {
    const here = { session: id, scope };
    const wider = { session: id, scope: await scopesOf(id, scope, signal) };
    const [[past], turns, learned, showings] = await Promise.all([
      read("sessions", here, signal),
      listAll({ ...here, type: "conversation" }, signal),
      listAll(
        { ...wider, type: [...TYPES.filter((type) => type !== "conversation"), "lesson"] },
        signal,
      ),
      read("shown", { session: id, scope: withGlobal(scope), limit: 10_000 }, signal),
    ]);
    if (!past) {
      return empty(
        "No turn of this session is live",
        "If it was forgotten, Review takes that back.",
      );
    }
    const events = inOrder(turns, showings);
    const talk = await listed.draw(
      h("ol.talk"),
      slices(() => events, event),
    );
    return h(
      "div.view",
      summary(past, wider, turns, learned),
      section(
        "Learned from it",
        null,
        learned.length ? memoryRows(learned) : h("p.quiet", "Nothing."),
      ),
      section("Conversation", KEPT, talk),
    );
  }

  return { element, load: () => body.show(drawn) };
}

/** A session also writes to `global`, unless that has a conversation of its own by this name. */
async function scopesOf(id, scope, signal) {
  if (withGlobal(scope) === scope) return scope;
  const theirs = await read("sessions", { session: id, scope: "global" }, signal);
  return theirs.length ? scope : withGlobal(scope);
}

function summary(past, whole, turns, learned) {
  const leave = () => go({ session: null, in: null, memory: null });
  const erase = () => askToErase("this whole session", whole, [past.asked ?? past.id], leave);
  async function forget() {
    const ids = await read("ids", { ...whole, type: [...TYPES, "lesson"] }); // it may have gone on
    await revise(ids, { state: "forgotten" });
    leave();
  }
  const commands = past.commands.map(({ command, failed }) =>
    h("li", h("code", command), " ", failed && h("span.state", "failed")),
  );
  const folded = (name, items) =>
    items.length &&
    h("details", { "data-key": name }, h("summary", counted(items.length, name)), h("ul", items));
  const ended = day(past.started) === day(past.ended) ? clock(past.ended) : moment(past.ended);
  const span =
    moment(past.started) + (moment(past.started) === moment(past.ended) ? "" : ` to ${ended}`);
  return h(
    "div.card.summary",
    item("summary"),
    sessionFacts(past, span),
    properties([
      ["Left to do", past.left_to_do && sentence(past.left_to_do)],
      [
        "Changed",
        folded(
          "file",
          past.files.map((file) => h("li", h("code", file))),
        ),
      ],
      ["Ran last", folded("command", commands)],
    ]),
    !session.readOnly &&
      h(
        "div.actions",
        deed("Forget the session", forget),
        button("Erase…", erase, "danger"),
        h(
          "p.quiet",
          `${counted(turns.length, "turn")}`,
          learned.length && ", and what was learned",
        ),
      ),
  );
}

/** The turns in their order, with each showing where it happened: a prompt's after that prompt. */
function inOrder(turns, showings) {
  const times = turns.map((turn) => Date.parse(turn.created_at));
  const before = turns.map(() => []).concat([[]]);
  for (const showing of showings) {
    const at = Date.parse(showing.at);
    const distance = (n) => (turns[n].author === "user" ? Math.abs(times[n] - at) : Infinity);
    const nearest = [...turns.keys()].reduce((a, b) => (distance(b) <= distance(a) ? b : a), 0);
    const isItsPrompt = showing.occasion === "prompt" && distance(nearest) <= SAME_MOMENT_MS;
    before.at(isItsPrompt ? nearest + 1 : times.findIndex((time) => time > at)).push(showing);
  }
  return before.flatMap((told, n) => (turns[n] ? [...told, turns[n]] : told));
}

const event = (each) => (each.occasion ? told(each) : turn(each));

function turn(memory) {
  const { id, author, text, created_at } = memory;
  const start = shortened(text, FOLDED_AFTER);
  const rest = h("details", { "data-key": `all of ${id}` }, h("summary", "Show all"), prose(text));
  return h(
    author === "user" ? "li.said.user" : "li.said",
    item(id),
    h(
      "p.facts",
      h("bdi.speaker", titled(author ?? "someone")),
      h("time", { datetime: created_at, title: moment(created_at) }, clock(created_at)),
      h("a", { ...towards({ memory: id }), "data-id": id }, "Open"),
    ),
    prose(start),
    start !== text && rest,
  );
}

/** Text with its blocks of code set apart. */
function prose(text) {
  const parts = text.split(/^```.*\n?/m);
  const part = (words, at) =>
    words.trim() &&
    (at % 2 ? h("pre", words.trimEnd()) : h("p", { dir: "auto" }, sentence(words.trim())));
  return h("div.prose", parts.map(part));
}

function told({ at, occasion, memories, reasons, wordings }) {
  function note(memory) {
    const then = wordings[memory.id];
    const since = [then && "reworded", stateOf(memory) !== "live" && stateOf(memory)].filter(
      Boolean,
    );
    return h(
      "li",
      memoryLink(memory, sentence(opening({ ...memory, text: then ?? memory.text }))),
      h(
        "p.facts",
        reasons[memory.id] && h("span", `Because ${reasons[memory.id]}`),
        since.length && h("span.state", `since ${since.join(" and ")}`),
      ),
    );
  }
  const title = `Dreamwell gave ${counted(memories.length, "note")} ${OCCASIONS[occasion] ?? ""}`;
  const folding = { "data-key": `${at} ${occasion}`, open: occasion !== "briefing" };
  return h("li.told", h("details", folding, h("summary", title), h("ul", memories.map(note))));
}
