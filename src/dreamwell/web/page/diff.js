// What differs between two texts, word by word.

import { h } from "./dom.js";
import { shortened } from "./words.js";

const PIECE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}\p{N}]+|\s+|./gsu;
const MOST_COMPARED = 4_000_000; // pairs of words; past this, the middle counts as all changed
const CONTEXT = 120;
const LONGEST_CHANGE = 2000;

/** Both texts in one, with what went and what came. */
export const difference = (before, after) =>
  drawn(runs(before, after), ({ gone, come }) => [marked("del", gone), marked("ins", come)]);

/** One text, with what the other lacks marked. */
export const ownPart = (text, other) =>
  drawn(runs(text, other), ({ gone }) => marked("mark", gone));

const marked = (tag, text) => text && h(tag, shortened(text, LONGEST_CHANGE));

/** A long stretch that is the same is cut in its middle, so a change shows wherever it is. */
function drawn(all, change) {
  return all.map((run, at) => {
    if (run.same === undefined) return change(run);
    const letters = [...run.same];
    const [head, tail] = [at > 0 || all.length === 1, at < all.length - 1];
    if (letters.length <= 3 * CONTEXT) return run.same;
    const start = head ? letters.slice(0, CONTEXT).join("") : "";
    return `${start} … ${tail ? letters.slice(-CONTEXT).join("") : ""}`.replace(/^ (?=…)/, "");
  });
}

/** `{same}` and `{gone, come}` in turn. */
function runs(before, after) {
  const found = [];
  for (const [kind, piece] of steps(before.match(PIECE) ?? [], after.match(PIECE) ?? [])) {
    // A lone space between two changes belongs to them.
    if (kind !== "same" && found.length > 1 && found.at(-1).same === " ") {
      found.pop();
      found.at(-1).gone += " ";
      found.at(-1).come += " ";
    }
    if (found.at(-1)?.[kind] === undefined) {
      found.push(kind === "same" ? { same: "" } : { gone: "", come: "" });
    }
    found.at(-1)[kind] += piece;
  }
  return found;
}

function* steps(old, fresh) {
  const shorter = Math.min(old.length, fresh.length);
  let [start, end] = [0, 0];
  while (start < shorter && old[start] === fresh[start]) start++;
  while (start + end < shorter && old.at(-1 - end) === fresh.at(-1 - end)) end++;
  if (start) yield ["same", old.slice(0, start).join("")];
  yield* aligned(old.slice(start, old.length - end), fresh.slice(start, fresh.length - end));
  if (end) yield ["same", old.slice(-end).join("")];
}

/** By the longest common subsequence. */
function* aligned(old, fresh) {
  let [i, j] = [0, 0];
  if (old.length * fresh.length <= MOST_COMPARED) {
    const common = Array.from({ length: old.length + 1 }, () => new Uint16Array(fresh.length + 1));
    for (let a = old.length - 1; a >= 0; a--) {
      for (let b = fresh.length - 1; b >= 0; b--) {
        const without = Math.max(common[a + 1][b], common[a][b + 1]);
        common[a][b] = old[a] === fresh[b] ? common[a + 1][b + 1] + 1 : without;
      }
    }
    while (i < old.length && j < fresh.length) {
      if (old[i] === fresh[j]) {
        yield ["same", old[i]];
        [i, j] = [i + 1, j + 1];
      } else if (common[i + 1][j] >= common[i][j + 1]) yield ["gone", old[i++]];
      else yield ["come", fresh[j++]];
    }
  }
  if (i < old.length) yield ["gone", old.slice(i).join("")];
  if (j < fresh.length) yield ["come", fresh.slice(j).join("")];
}
