// Why a hit ranked where it did: each signal's share of its score.

import { h } from "../dom.js";
import { bar } from "../parts.js";
import { spaced, sum, titled } from "../words.js";

// For each signal of the ranking, its family and what it says.
const SIGNALS = {
  keyword: ["by-words", "Has the query's words"],
  coverage: ["by-words", "Has much of the query"],
  exact: ["by-words", "Has the exact text"],
  substring: ["by-words", "Has it inside a word"],
  vector: ["by-meaning", "Is close in meaning"],
  attention: ["by-meaning", "Is close word by word"],
  time: ["by-time", "Is from the time that was named"],
  author: ["by-speaker", "Is by the person named, or has no speaker"],
  asker: ["by-speaker", "Is your own turn, or has no speaker"],
  window: ["by-conversation", "The turns around it match"],
  session: ["by-conversation", "Its conversation has the words"],
  session_meaning: ["by-conversation", "Its conversation is close in meaning"],
  answer: ["by-conversation", "Answers a turn that matches"],
  best_of_session: ["by-conversation", "Is the best turn of its conversation"],
  interim: ["by-conversation", "Was said on the way to an answer"],
  dated: ["by-conversation", "Says when"],
  substance: ["by-conversation", "Says much"],
  sitting: ["by-conversation", "Was written with others that match"],
  length: ["by-words", "Is shorter or longer than most"],
  personal: ["by-conversation", "Speaks of oneself"],
  question: ["by-conversation", "Is only a question"],
  importance: ["by-standing", "Is important"],
  use: ["by-standing", "Has been used"],
  centrality: ["by-standing", "Is linked to others"],
  recency: ["by-standing", "Is recent"],
  earlier: ["by-time", "Is an earlier wording"],
  newer: ["by-time", "Is newer than one that it contradicts"],
  summary: ["by-standing", "Is a summary, so below its sources"],
};
const WORTH_NAMING = 0.1;

const described = (name) => SIGNALS[name] ?? ["by-standing", titled(spaced(name))];
const signed = (share) => `${share < 0 ? "−" : "+"}${Math.abs(share).toFixed(3)}`;

/** What a hit has gained, before anything was taken off. Bars are drawn against the largest. */
export const gain = (hit) => sum(Object.values(hit.why).filter((share) => share > 0));

export function why(hit, largest) {
  const shares = Object.entries(hit.why).filter(([, share]) => Math.abs(share) >= 0.0005);
  const families = new Map();
  for (const [name, share] of shares.filter(([, share]) => share > 0)) {
    const [family] = described(name);
    families.set(family, (families.get(family) ?? 0) + share);
  }
  const named = [...families]
    .filter(([, share]) => share >= WORTH_NAMING * gain(hit))
    .map(([family]) => family.replace("by-", ""));
  const line = ([name, share]) => {
    const [family, says] = described(name);
    return h("li", h(`span.dot.${family}`), says, h("span.figure", signed(share)));
  };
  return h(
    "details.why",
    { "data-key": `why ${hit.id}` },
    h("summary", bar([...families], largest), `Why: ${named.join(", ") || "little"}`),
    h("ul", shares.map(line), h("li.total", "Score", h("span.figure", hit.score.toFixed(3)))),
  );
}
