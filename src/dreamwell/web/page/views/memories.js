// Searching as one types. With no query, the latest memories.

import { read, session } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { button, empty, field, notices, paused, select } from "../parts.js";
import { amend, place } from "../place.js";
import { pager, region } from "../regions.js";
import { hitRow, memoryRow } from "../rows.js";
import { counted, day, spaced, tagsIn, titled, TYPES, ZONE } from "../words.js";
import { openEditor } from "./editor.js";
import { selection } from "./selection.js";
import { gain, why } from "./why.js";

const PAUSE_MS = 120;
const HITS = 20;
const MOST_HITS = 1000;
const LISTED = 30;
const FILTERS = ["type", "state", "tag", "since", "until", "as_of"];
const STATES = [
  ["", "Live"],
  ["forgotten", "Forgotten"],
  ["superseded", "Superseded"],
  ["all", "All"],
];
const LANES = { keyword: "words", vector: "meaning", substring: "parts of words" };

export function memoriesView() {
  const results = region(h("div.results", { onkeydown: step }));
  const status = h("p.status", { role: "status" });
  const query = h("input", {
    type: "search",
    name: "q",
    placeholder: "Search memories",
    "aria-label": "Search memories",
    autocomplete: "off",
    onkeydown: step,
  });
  const filters = filterFields();
  const toggle = h("button.plain", { type: "button", onclick: () => unfold(filters.hidden) });
  const form = h(
    "form",
    { role: "search", oninput: typed, onsubmit: (event) => event.preventDefault() },
    h("div.search", icon("memories"), query, toggle),
    filters,
  );
  const controls = ["q", ...FILTERS].map((name) => form.elements[name]);
  const active = () => FILTERS.filter((name) => form.elements[name].value);
  const chosen = selection(status, matching);
  const listed = pager(LISTED);
  const loadSoon = paused(load, PAUSE_MS);
  let limit = HITS;

  function unfold(open) {
    filters.hidden = !open;
    toggle.ariaExpanded = String(open);
  }

  function typed() {
    amend(Object.fromEntries(controls.map((control) => [control.name, control.value])));
    startOver();
    loadSoon();
  }

  function startOver() {
    limit = HITS;
    listed.reset();
    chosen.clear();
  }

  /** Makes the form say what the address does. False if it did already. */
  function adopt() {
    const here = place();
    const stale = controls.filter((control) => control.value !== (here[control.name] ?? ""));
    for (const control of stale) control.value = here[control.name] ?? "";
    if (!stale.length) return false;
    unfold(active().length > 0);
    startOver();
    return true;
  }

  function asked() {
    const { q, tag, ...others } = Object.fromEntries(new FormData(form));
    return [q, { ...others, scope: session.scope, tags: tagsIn(tag), tz: ZONE, typed: true }];
  }

  /** A search always has nearest hits, so its weak ones do not count as matching. */
  async function matching() {
    const [q, where] = asked();
    if (!q.trim()) return read("ids", where);
    const { hits } = await read("recall", { query: q, ...where, limit: MOST_HITS });
    return hits.filter((hit) => !hit.weak).map((hit) => hit.id);
  }

  const then = ({ as_of }) => as_of && `, as things stood at the end of ${day(`${as_of}T12:00`)}`;

  function load() {
    const [q, where] = asked();
    const count = active().length;
    fill(toggle, icon("filters"), "Filters", count && h("span.count", String(count)));
    return results.show(async (signal) => {
      const content = await (q.trim() ? search(q, where, signal) : list(where, signal));
      if (!signal.aborted) chosen.end();
      return content;
    });
  }

  async function search(text, where, signal) {
    const found = await read("recall", { query: text, ...where, limit, highlight: true }, signal);
    const lanes = new Intl.ListFormat("en-GB").format(found.lanes.map((l) => LANES[l] ?? l));
    const isFull = found.hits.length === limit;
    const weak = found.hits.filter((hit) => hit.weak).length;
    const matches = counted(found.hits.length - weak, "match", "matches");
    const summary = !weak
      ? (isFull ? "Best " : "") + matches
      : weak === found.hits.length
        ? "Nothing fits well; these are only the nearest"
        : `${matches} and ${weak} weak`;
    fill(status, summary, lanes && `, by ${lanes}`, then(where));
    chosen.begin();
    const largest = Math.max(...found.hits.map(gain));
    const more = button("Show more", () => {
      limit = Math.min(2 * limit, MOST_HITS);
      return load();
    });
    more.classList.add("more");
    return [
      notices(found.notices),
      found.hits.length
        ? h(
            "ol.rows",
            found.hits.map((hit) => chosen.tick(hitRow(hit, why(hit, largest)), hit)),
          )
        : nothingMatches(),
      isFull && limit < MOST_HITS && more,
    ];
  }

  async function list(where, signal) {
    const rows = await listed.draw(h("ol.rows"), async (cursor, most) => {
      const found = await read("list", { ...where, order: "newest", limit: most, cursor }, signal);
      if (!cursor) chosen.begin();
      const items = found.memories.map((memory) => chosen.tick(memoryRow(memory), memory));
      return { items, next: found.next };
    });
    fill(status, rows && ["Newest first", then(where)]);
    if (rows || active().length) return rows ?? nothingMatches();
    const hasOthers = session.scopes.some((name) => !session.scope || name === session.scope);
    return hasOthers ? nothingLive() : nothingYet();
  }

  function nothingMatches() {
    function clear() {
      for (const name of FILTERS) form.elements[name].value = "";
      typed();
      query.focus();
    }
    const elsewhere = session.scope ? ", or look in all scopes" : "";
    return active().length
      ? empty("Nothing matches", "The filters may be too narrow.", button("Clear filters", clear))
      : empty("Nothing matches", `Try other words${elsewhere}.`);
  }

  /** The arrow keys lead from the search box down the results, and back. */
  function step(event) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = [query, ...results.element.querySelectorAll("a.words")];
    if (!by || event.isComposing || !stops.includes(event.target)) return;
    event.preventDefault();
    stops[stops.indexOf(event.target) + by]?.focus();
  }

  unfold(false);
  adopt();
  const title = h("h1.unseen", { tabindex: "-1" }, "Memories");
  const element = h("div.view", title, form, chosen.element, results.element);
  return { element, load, moved: () => adopt() && load() };
}

function filterFields() {
  const types = [["", "Any"], ...[...TYPES, "lesson"].map((type) => [type, titled(spaced(type))])];
  const date = (name) => h("input", { name, type: "date", max: "9999-12-31" });
  return h(
    "div.filters",
    field("Type", select({ name: "type" }, types)),
    field("State", select({ name: "state" }, STATES)),
    field("Tags", h("input", { name: "tag", autocomplete: "off" })),
    field("Since", date("since")),
    field("Until", date("until")),
    field("As of", date("as_of")),
  );
}

function nothingLive() {
  return empty("No live memories here", "The filters find lessons, and what was forgotten.");
}

function nothingYet() {
  return empty(
    "Nothing is remembered yet",
    ["Connect an agent with ", h("code", "dreamwell setup"), ","],
    ["or bring in what you have with ", h("code", "dreamwell import FILE"), "."],
    !session.readOnly && button("Add the first memory", () => openEditor(), "primary"),
  );
}
