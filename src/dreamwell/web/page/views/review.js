// What waits for the owner's word, and all that was done and can be taken back.

import { described, tell, undo } from "../acts.js";
import { read, session, write } from "../api.js";
import { ownPart } from "../diff.js";
import { h } from "../dom.js";
import { deed, empty, heading, item, section, toast } from "../parts.js";
import { pager, region, slices } from "../regions.js";
import { facts, memoryLink, opening } from "../rows.js";
import { counted, moment, number, sum, titled } from "../words.js";
import { changesBetween } from "./history.js";

const LISTED = 10;
const CHANGES = 20;
const MOST = 1000;
const QUOTED = 160;
// What a dream or an extraction may do, the weightiest first.
const ACTIONS = {
  extracted: "drawn from what the user said",
  replaced: "replaced by a newer fact",
  merged: "merged into a duplicate",
  linked: "found to be contradicted",
  forgotten: "forgotten",
  summarised: "written as a summary",
  withdrawn: "withdrawn as a stale summary",
  absorbed: "took in a duplicate",
  unlinked: "no longer contradicted",
  retyped: "given another type",
  protected: "protected",
  unprotected: "no longer protected",
  promoted: "moved up a tier",
  demoted: "moved down a tier",
  ranked: "ranked by its links",
};

export function reviewView() {
  const lists = [conflictList, actionList, dreamList].map((list) => {
    const { element, show } = region();
    const draw = list(pager(LISTED));
    return { element, load: () => show(draw) };
  });
  const [conflicts, actions, dreams] = lists.map((list) => list.element);
  const elsewhere = session.scope && " What you changed outside this scope is under All scopes.";
  const about = "Settle what disagrees, and take back what you or Dreamwell have changed.";
  const element = h(
    "div.view",
    heading("Review", about, !session.readOnly && deed("Dream now", dreamNow)),
    section("Contradictions", null, conflicts),
    section(
      "Your changes",
      ["Each can be taken back for 90 days. An erase cannot.", elsewhere],
      actions,
    ),
    section("Dreams and extraction", "They work in the background, and destroy nothing.", dreams),
  );
  return { element, load: () => lists.forEach((list) => list.load()) };
}

async function dreamNow() {
  const scope = session.scope || null;
  const report = await write("dream", { scope, limit: 1 });
  const changes = sum(Object.values(report.counts));
  if (!changes) return toast(["Nothing needed changing.", ...report.notices].join(" "));
  tell(
    `The dream made ${counted(changes, "change")}`,
    () => undo(report.id, scope),
    report.notices,
  );
}

const conflictList = (listed) => async (signal) => {
  const cards = await listed.draw(h("ul.cards"), async (cursor, limit) => {
    const found = await read("conflicts", { scope: session.scope, limit, cursor }, signal);
    return { items: found.conflicts.map(conflict), next: found.next };
  });
  const advice = "When two memories disagree, or two machines reword one, they appear here.";
  return cards ?? empty("No contradictions", advice);
};

function conflict({ id, older, newer, reason }) {
  const isOneMemory = older.id === newer.id;
  function keeping(keep, label) {
    async function resolve() {
      await write("resolve", { conflict_id: id, keep }).catch((error) => {
        const overtaken = "Nothing was done: it was settled, or a side was changed, meanwhile.";
        throw error.status === 404 ? new Error(overtaken) : error;
      });
      tell(described({ kind: `kept ${keep}` }), () => undo(id));
    }
    return !session.readOnly && deed(label, resolve);
  }
  const side = (keep, name, memory, other) =>
    h(
      "div.side",
      { role: "group", "aria-label": name },
      h("p.label", name),
      memoryLink(memory, ownPart(memory.text, other.text)),
      facts({ ...memory, state: "live" }),
      keeping(keep, "Keep this"),
    );
  return h(
    "li.card.conflict",
    item(id),
    side("older", isOneMemory ? "Rival edit" : "Older", older, newer),
    side("newer", isOneMemory ? "In force" : "Newer", newer, older),
    h("footer", h("p.quiet", titled(reason)), keeping("both", "Keep both")),
  );
}

const latest = (name, signal) => (most) =>
  read(name, { scope: session.scope, limit: Math.min(most, MOST) }, signal);

/** Its undo reaches no further than the scope that is shown. */
function done({ id, at, undone }, title, ...content) {
  const back = !session.readOnly && deed("Undo", () => undo(id, session.scope || null));
  const said = h("p", h("strong", title), " ", h("span.quiet", moment(at)));
  const header = h("header", said, undone ? h("span.state", "undone") : back);
  return h("li.card.done", item(id), header, content);
}

const quoted = (memory) => memoryLink(memory, opening(memory, QUOTED));

const actionList = (listed) => async (signal) => {
  function card({ changes, ...action }) {
    const others = action.count - action.memories.length;
    const rest = action.memories.length > 0 && others > 0 && `And ${number(others)} more.`;
    const examples = [action.memories.map(quoted), rest && h("p.quiet", rest)];
    return done(action, described(action), examples, changes && h("div.what", changes));
  }
  const first = async (most) =>
    Promise.all((await latest("actions", signal)(most)).map(withChanges));
  const cards = await listed.draw(h("ul.cards"), slices(first, card));
  return cards ?? empty("You have changed nothing here yet");
};

/** What an action changed is in the history of its memories. The first stands for all. */
async function withChanges(action) {
  const [memory] = action.memories;
  if (!memory || !["edited", "moved", "tagged", "untagged"].includes(action.kind)) return action;
  const versions = await read("history", { id: memory.id });
  const at = versions.findIndex((each) => each.change === "updated" && each.at === action.at);
  return { ...action, changes: at > 0 && changesBetween(versions[at - 1], versions[at]) };
}

function dreamList(listed) {
  const groups = new Map(); // kept, so that an open list of changes stays as it is
  const weight = (action) => Object.keys(ACTIONS).indexOf(action);
  function card(dream) {
    const counts = Object.entries(dream.counts).sort(([a], [b]) => weight(a) - weight(b));
    const parts = counts.map(([action, count]) => {
      const key = `${dream.id} ${action}`;
      if (!groups.has(key)) groups.set(key, changeGroup(dream.id, action, count));
      return groups.get(key)();
    });
    return done(dream, dream.extraction ? "Extraction" : "Dream", parts);
  }
  return async (signal) =>
    (await listed.draw(h("ul.cards"), slices(latest("dreams", signal), card))) ??
    empty("No dream has changed anything yet", "One runs by itself once enough is new.");
}

/** Gives a function that freshens the group and returns it. */
function changeGroup(dream_id, action, count) {
  const [changes, listed] = [region(), pager(CHANGES)];
  async function page(cursor, limit) {
    const asked = { dream_id, action, scope: session.scope, limit, cursor };
    const report = await read("dream_report", asked);
    const memories = new Map(Object.entries(report.memories));
    return { items: report.changes.map((each) => change(each, memories)), next: report.next };
  }
  const gone = h("p.quiet", "These memories have been erased.");
  const load = () =>
    element.open && changes.show(async () => (await listed.draw(h("ul.changes"), page)) ?? gone);
  const summary = h("summary", `${number(count)} ${ACTIONS[action] ?? action}`);
  const element = h("details", { ontoggle: load }, summary, changes.element);
  return () => (load(), element);
}

function change({ id, other, reason }, memories) {
  const named = (each) =>
    memories.has(each) ? quoted(memories.get(each)) : "A memory that is gone";
  return h("li", named(id), h("p.quiet", titled(reason)), other && h("p.other", named(other)));
}
