// The timeline of sessions, across clients.

import { read, session } from "../api.js";
import { fill, h } from "../dom.js";
import { empty, heading, item, sentence } from "../parts.js";
import { place } from "../place.js";
import { pager, region, slices } from "../regions.js";
import { clock, day, shortened } from "../words.js";
import { sessionFacts, sessionReader, toSession } from "./session.js";

const LISTED = 30;
const MOST = 1000;

export function sessionsView() {
  const timeline = region();
  const listed = pager(LISTED);
  const about = "What was said in each client, and what Dreamwell told the agent along the way.";
  const overview = [heading("Sessions", about), timeline.element];
  const element = h("div.view", overview);
  let opened = null;
  let scrolled = 0;

  async function cards(signal) {
    const first = (most) =>
      read("sessions", { scope: session.scope, limit: Math.min(most, MOST) }, signal);
    const advice = [
      "Once a client is set up with ",
      h("code", "dreamwell setup"),
      ", its sessions appear here until they are forgotten.",
    ];
    return (
      (await listed.draw(h("ol.cards"), slices(first, card))) ?? empty("No sessions here", advice)
    );
  }

  function load() {
    if (opened) opened.load();
    else timeline.show(cards);
  }

  function moved() {
    const { session: id, in: scope = session.scope } = place();
    if (id === opened?.id && (!id || scope === opened.scope)) return;
    if (!opened) scrolled = scrollY;
    opened = id ? { id, scope, ...sessionReader(id, scope) } : null;
    fill(element, opened?.element ?? overview);
    scrollTo(0, opened ? 0 : scrolled);
    element.querySelector("h1").focus({ preventScroll: true });
    load();
  }

  return { element, load, moved };
}

function card(past, later) {
  const isNewDay = !later || day(later.ended) !== day(past.ended);
  const asked = shortened(past.asked ?? past.id, 200);
  return h(
    "li",
    item(`${past.scope} ${past.id}`),
    isNewDay && h("h2.day", day(past.ended)),
    h(
      "div.rows",
      h(
        "div.row",
        h("a.words", { href: toSession(past.id, past.scope), dir: "auto" }, asked),
        past.outcome &&
          h("p.quiet.outcome", { dir: "auto" }, sentence(shortened(past.outcome, 220))),
        sessionFacts(past, clock(past.ended)),
      ),
    ),
  );
}
