// One memory, in a panel beside the view.

import { askToErase, revise } from "../acts.js";
import { read, send, session } from "../api.js";
import { h, set } from "../dom.js";
import { button, deed, empty, iconButton, problem, properties } from "../parts.js";
import { go, place } from "../place.js";
import { region } from "../regions.js";
import { facts, laterWord, memoryLink, memoryRows, opening } from "../rows.js";
import { counted, moment, percent, stateOf, strategyOf, titled } from "../words.js";
import { openEditor } from "./editor.js";
import { history } from "./history.js";
import { toSession } from "./session.js";

const UNBRIEFED = ["conversation", "lesson", "attempt"];

export function memoryPanel() {
  const body = region();
  const close = iconButton("close", "Close", () => go({ memory: null }));
  const element = h(
    "aside.panel",
    { "aria-label": "Memory", tabindex: "-1", hidden: true },
    h("header", h("h2", "Memory"), close),
    body.element,
  );
  let id;

  async function open(wanted) {
    if (wanted === id) return;
    const links = [...document.querySelectorAll("main a[data-id]")];
    const opener = links.find((link) => link.dataset.id === id);
    for (const link of links) set(link, { "aria-current": link.dataset.id === wanted && "true" });
    const turnAt = () => turnOf(wanted)?.getBoundingClientRect().top;
    const picked = turnAt();
    id = wanted;
    element.hidden = !id;
    // A turn that was picked here stays under the pointer, while the rest changes around it.
    if (picked === undefined) body.element.replaceChildren();
    if (!id) return opener?.focus({ preventScroll: true });
    element.focus({ preventScroll: true });
    body.element.inert = true;
    // Opening a memory counts as using it. If that fails, it can be read all the same.
    await load(session.readOnly ? null : send("used", { ids: [id] }).catch(() => null));
    if (id !== wanted) return;
    body.element.inert = false;
    if (picked !== undefined) element.scrollTop += (turnAt() ?? picked) - picked;
  }

  const turnOf = (id) => [...element.querySelectorAll(".turn a")].find((a) => a.dataset.id === id);
  const load = (counting) => id && body.show((signal) => drawn(id, counting, signal));

  return { element, open, load };
}

async function drawn(id, counting, signal) {
  let memory;
  try {
    memory = await read("get", { id }, signal);
  } catch (error) {
    if (error.status !== 404) throw error;
    return empty("There is no such memory", "It was erased, or this token does not reach it.");
  }
  const uses = h("span", usage(memory));
  counting?.then((used) => used && uses.replaceChildren(usage(used[0])));
  const loaded = (name, draw) => read(name, { id }, signal).then(draw, problem);
  const [standing, sources, turns, versions] = await Promise.all([
    loaded("standing", (found) => laterWord(found) || outdated(memory, found)),
    loaded("sources", (found) => found.length && memoryRows(found)),
    memory.session && loaded("conversation", (found) => conversation(memory, found)),
    loaded("history", history),
  ]);
  // This may be slow, so it comes last and holds up nothing.
  const others = region();
  others.show(() => loaded("related", related));
  const strategy = strategyOf(memory);
  return [
    h("p.text", { dir: "auto" }, strategy ?? memory.text),
    strategy && strategy !== memory.text && h("p.quiet", { dir: "auto" }, "For: ", memory.text),
    facts(memory),
    standing,
    !session.readOnly && actions(memory),
    details(memory, uses),
    part("Came from", sources),
    part("Conversation", turns),
    part("History", versions),
    part("Related", others.element),
  ];
}

function part(title, content) {
  return content && h("section", { "aria-label": title }, h("h3", title), h("div", content));
}

function outdated(memory, standing) {
  const said = "It is outdated: what it told has since been changed, forgotten or erased.";
  return standing.outdated && stateOf(memory) === "live" && h("p.notice", said);
}

function actions(memory) {
  const { id, pinned } = memory;
  const isLive = stateOf(memory) === "live";
  const changing = (changes) => () => revise([id], changes);
  return h(
    "div.actions",
    button("Edit", () => openEditor(memory)),
    (pinned || (isLive && !UNBRIEFED.includes(memory.type))) &&
      deed(pinned ? "Unpin" : "Pin", changing({ pinned: !pinned })),
    isLive
      ? deed("Forget", changing({ state: "forgotten" }))
      : deed("Restore", changing({ state: "live" }), "primary"),
    button("Erase…", () => askToErase("this memory", { id }, [opening(memory)]), "danger"),
  );
}

function usage(memory) {
  return memory.access_count ? counted(memory.access_count, "time") : "Never";
}

function details(memory, uses) {
  const json = h("pre", JSON.stringify(memory.metadata, null, 1));
  const metadata = h("details", { "data-key": "metadata" }, h("summary", "Show"), json);
  return properties([
    ["Author", memory.author],
    ["Importance", percent(memory.importance)],
    ["Tier", titled(memory.tier)],
    ["Protection", memory.protection !== "none" && titled(memory.protection)],
    ["Used", uses],
    ["Expires", memory.expires_at && moment(memory.expires_at)],
    ["Key", memory.key],
    ["Source", memory.source],
    ["Session", memory.session],
    ["Id", h("code", memory.id)],
    ["Metadata", Object.keys(memory.metadata).length > 0 && metadata],
  ]);
}

function conversation(memory, turns) {
  if (turns.length < 2) return h("p.quiet", "This scope has no other live turn of its session.");
  const turn = (each) => h(each.id === memory.id ? "li.turn.this" : "li.turn", memoryLink(each));
  const whole = h("a", { href: toSession(memory.session, memory.scope) }, "Read the whole session");
  return [h("ol.turns", turns.map(turn)), place().session !== memory.session && h("p", whole)];
}

function related(found) {
  const within = found.filter((each) => !session.scope || each.memory.scope === session.scope);
  if (within.length) return memoryRows(within.map((each) => each.memory));
  return h("p.quiet", "None here. Memories are linked by being used together.");
}
