// What the store holds, and whether all is well with it.

import { read, request, session } from "../api.js";
import { fill, h } from "../dom.js";
import { bar, button, empty, heading, notices, problem, properties } from "../parts.js";
import { link } from "../place.js";
import { region } from "../regions.js";
import { bytes, memories, number, spaced, titled, ZONE } from "../words.js";
import { growthChart } from "./growth.js";
import { clientList, replicaList } from "./machines.js";

const TIERS = { hot: "first for briefings", warm: "found by search", cold: "long unused" };
const LARGEST_SCOPES = 8;

export function overviewView() {
  const content = region();
  const about = "What is remembered, and how the store is doing.";
  const element = h(
    "div.view",
    heading(
      "Overview",
      about,
      button(session.scope ? "Export this scope" : "Export all", download),
    ),
    content.element,
  );
  return { element, load: () => content.show(drawn) };
}

async function drawn(signal) {
  const { scope } = session;
  const [stats, days, replicas, clients] = await Promise.all([
    read("stats", { scope }, signal),
    read("growth", { scope, tz: ZONE }, signal),
    ...(session.reach ? [] : ["replicas", "clients"]).map((name) => read(name, {}, signal)),
  ]);
  const listing = (filters) => link({ view: "memories", scope, ...filters });
  const figure = (count, label, href) => h("a.card", { href }, h("strong", number(count)), label);
  const nothing = empty("Nothing to chart yet", "Growth shows here from the first memory on.");
  return h(
    "div.board",
    h(
      "div.figures",
      figure(stats.memories, "live", listing({})),
      figure(stats.superseded, "superseded", listing({ state: "superseded" })),
      figure(stats.forgotten, "forgotten", listing({ state: "forgotten" })),
    ),
    panel("Growth", Object.keys(days).length ? growthChart(days) : nothing),
    panel("Tiers", tiers(stats)),
    panel("Health", health(stats)),
    clients && panel("Clients on the server's machine", clientList(clients)),
    replicas && panel("Replicas", replicaList(replicas)),
    stats.memories && [
      panel(
        "Types",
        ranking(stats.types, (type) => [titled(spaced(type)), listing({ type })]),
      ),
      !scope &&
        panel(
          "Largest scopes",
          ranking(stats.scopes, (scope) => [scope, listing({ scope })], LARGEST_SCOPES),
        ),
    ],
  );
}

function panel(title, content) {
  return h("section.card", { "aria-label": title }, h("h2", title), content);
}

function tiers(stats) {
  const counts = Object.keys(TIERS).map((tier) => [tier, stats.tiers[tier] ?? 0]);
  const line = ([tier, count]) =>
    h(
      "li",
      h(`span.dot.${tier}`),
      titled(tier),
      h("span.quiet", TIERS[tier]),
      h("span.figure", number(count)),
    );
  return [bar(counts, stats.memories), h("ul.legend", counts.map(line))];
}

function ranking(counts, describe, most = undefined) {
  const largest = Object.entries(counts)
    .sort((a, b) => b[1] - a[1])
    .slice(0, most);
  const line = ([name, count]) => {
    const [label, href] = describe(name);
    const share = bar([["by-meaning", count]], largest[0][1]);
    return h("li", h("a", { href, title: label }, label), share, h("span.figure", number(count)));
  };
  return h("ul.ranking", largest.map(line));
}

function health(stats) {
  const hasModel = stats.model !== "none";
  const lacking = stats.lacking_vectors;
  const verdict = h("div", { role: "status" });
  async function check() {
    const { ok, problems, notices: told } = await read("doctor");
    const sound = h("p.sound", "The store and its indexes are sound.");
    fill(verdict, ok ? sound : problems.map((message) => problem({ message })), notices(told));
  }
  return [
    properties([
      ["Model", hasModel ? stats.model : "None; search goes by words"],
      ["Vectors", hasModel && (lacking ? `Missing for ${memories(lacking)}` : "Complete")],
      ["Whole store", stats.bytes && bytes(stats.bytes)],
      ["Location", stats.store],
    ]),
    !session.reach && button("Check the whole store", check),
    verdict,
  ];
}

async function download() {
  const query = new URLSearchParams(session.scope ? { scope: session.scope } : {});
  const href = URL.createObjectURL(await (await request(`api/export?${query}`)).blob());
  const name = session.scope.replace(/[^\p{L}\p{N}]+/gu, "-") || "memories";
  h("a", { href, download: `${name}.jsonl` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
