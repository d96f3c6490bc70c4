// A memory's versions, each as its difference from the one before.

import { difference } from "../diff.js";
import { h } from "../dom.js";
import { counted, moment, percent, shortened, spaced, strategyOf, titled } from "../words.js";

const COMPARED = ["type", "scope", "key", "tags", "importance", "pinned", "state", "expires_at"];
const VERSIONS_SHOWN = 50;
const NAMES = { rival: "A rival wording", backfilled: "An earlier wording", undone: "Taken back" };

export function history(versions) {
  const older = Math.max(versions.length - VERSIONS_SHOWN, 0);
  const isEverReworded = versions.some((each) => each.text !== versions[0].text);
  const entries = versions
    .slice(older)
    .map((version, at) => entry(version, versions[older + at - 1], isEverReworded));
  return [
    h("ol.timeline", entries.reverse()),
    older > 0 && h("p.quiet", `And ${counted(older, "earlier version")}.`),
  ];
}

const quote = (words) => h("blockquote", { dir: "auto" }, words);

export function changesBetween(before, version) {
  const rewording = (wordsOf) => {
    const [old, fresh] = [before, version].map((each) => wordsOf(each) ?? "");
    return old !== fresh && quote(difference(old, fresh));
  };
  const differs = (name) => String(before[name]) !== String(version[name]);
  const change = (name) => `${spaced(name)} ${plain(before, name)} → ${plain(version, name)}`;
  return [
    [strategyOf, (each) => each.text].map(rewording),
    h("p.quiet", COMPARED.filter(differs).map(change).join(", ")),
  ];
}

function entry(version, before, isEverReworded) {
  const title = NAMES[version.change] ?? titled(version.change);
  return h(
    "li",
    h("p", h("strong", title), " ", h("span.quiet", moment(version.at))),
    before
      ? changesBetween(before, version)
      : isEverReworded && quote(shortened(version.text, 600)),
  );
}

function plain(version, name) {
  const value = version[name];
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return percent(value);
  if (value && name === "expires_at") return moment(value);
  return (name === "tags" ? value.map((tag) => `#${tag}`).join(" ") : value) || "none";
}
