// Searching as one types. With no query, the latest memories.

import { read, session } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { button, empty, field, hitRow, memoryRow, notices, paged, region, select } from "../parts.js";
import { amend, place } from "../place.js";
import { counted, spaced, titled, TYPES } from "../words.js";
import { openEditor } from "./editor.js";
import { gain, why } from "./why.js";

const PAUSE_MS = 120;
const HITS = 20;
const MOST_HITS = 1000;
const LISTED = 30;
const FILTERS = ["type", "state", "tag", "since", "until"];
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
  let timer;
  let limit = HITS;

  function unfold(open) {
    filters.hidden = !open;
    toggle.ariaExpanded = String(open);
  }

  function typed() {
    amend(Object.fromEntries(controls.map((control) => [control.name, control.value])));
    limit = HITS;
    clearTimeout(timer);
    timer = setTimeout(load, PAUSE_MS);
  }

  /** Makes the form say what the address does. False if it did already. */
  function adopt() {
    const here = place();
    const stale = controls.filter((control) => control.value !== (here[control.name] ?? ""));
    for (const control of stale) control.value = here[control.name] ?? "";
    if (stale.length) unfold(active().length > 0);
    return stale.length > 0;
  }

  function load() {
    const { q, type, state, tag, since, until } = Object.fromEntries(new FormData(form));
    const tags = tag.trim().replace(/^#/, "");
    const tz = Intl.DateTimeFormat().resolvedOptions().timeZone;
    const where = { scope: session.scope, type, state, tags, since, until, tz, typed: true };
    const count = active().length;
    fill(toggle, icon("filters"), "Filters", count && h("span.count", String(count)));
    return results.show((signal) => (q.trim() ? search(q, where, signal) : list(where, signal)));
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
    fill(status, summary, lanes && `, by ${lanes}`);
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
            found.hits.map((hit) => hitRow(hit, why(hit, largest))),
          )
        : nothingMatches(),
      isFull && limit < MOST_HITS && more,
    ];
  }

  async function list(where, signal) {
    async function page(cursor) {
      const found = await read(
        "list",
        { ...where, order: "newest", limit: LISTED, cursor },
        signal,
      );
      return { items: found.memories.map((memory) => memoryRow(memory)), next: found.next };
    }
    const first = await page();
    fill(status, first.items.length && "Newest first");
    if (first.items.length) return paged(h("ol.rows"), first, page);
    return active().length ? nothingMatches() : nothingYet();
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
  const element = h("div.view", title, form, status, results.element);
  return { element, load, moved: () => adopt() && load() };
}

function filterFields() {
  const types = [["", "Any"], ...TYPES.map((type) => [type, titled(spaced(type))])];
  return h(
    "div.filters",
    field("Type", select({ name: "type" }, types)),
    field("State", select({ name: "state" }, STATES)),
    field("Tag", h("input", { name: "tag", autocomplete: "off" })),
    field("Since", h("input", { name: "since", type: "date", max: "9999-12-31" })),
    field("Until", h("input", { name: "until", type: "date", max: "9999-12-31" })),
  );
}

function nothingYet() {
  return empty(
    "Nothing is remembered yet",
    ["Connect an agent with ", h("code", "dreamwell setup claude-code"), ","],
    ["or bring in what you have with ", h("code", "dreamwell import FILE"), "."],
    !session.readOnly && button("Add the first memory", () => openEditor(), "primary"),
  );
}
