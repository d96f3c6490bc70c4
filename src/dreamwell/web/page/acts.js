// Changing memories. Every change but an erase comes with its way back.

import { read, session, write } from "./api.js";
import { h } from "./dom.js";
import { drafts } from "./drafts.js";
import { deed, dialog, field, sentence, toast } from "./parts.js";
import { go, place } from "./place.js";
import { counted, memories, number, shortened, sum, tagsIn } from "./words.js";

const VERBS = {
  edited: "Edited",
  moved: "Moved",
  tagged: "Tagged",
  untagged: "Took tags from",
  pinned: "Pinned",
  unpinned: "Unpinned",
  forgotten: "Forgot",
  restored: "Restored",
};
const SENTENCES = {
  "counted success": "Counted a success",
  "counted partial": "Counted a partial success",
  "counted failure": "Counted a failure",
  "kept older": "Kept the older of two",
  "kept newer": "Kept the newer of two",
  "kept both": "Kept both of two",
};

export const described = ({ kind, count }) =>
  SENTENCES[kind] ?? `${VERBS[kind] ?? "Changed"} ${memories(count)}`;

/** Tells what was done, with a button that takes it back. */
export function tell(said, takeBack, notices = []) {
  toast(h("span", sentence([`${said}.`, ...notices].join(" "))), deed("Undo", takeBack, "link"));
}

export async function revise(ids, changes) {
  const action = await write("revise", { ids, ...changes });
  if (action.count) tell(described(action), () => undo(action.id), action.notices);
  else toast("That was so already.");
  return action;
}

export async function undo(id, scope = null) {
  const report = await write("undo", { dream_id: id, scope });
  if (!report.undone) return toast("Nothing was undone, since later changes are in the way.");
  const left = report.skipped ? `, and left ${number(report.skipped)} that had changed since` : "";
  toast(`Undid ${counted(sum(Object.values(report.counts)), "change")}${left}.`);
}

/** A scope as it was typed, less stray spaces, unless there is one of just that name. */
export const typedScope = (name) => (session.scopes.includes(name) ? name : name.trim());

export function scopeField(label, value = "") {
  const options = (session.reach ?? session.scopes).map((each) => h("option", { value: each }));
  const input = h("input", { name: "scope", value, list: "scopes", required: true });
  return [field(label, input), h("datalist", { id: "scopes" }, options)];
}

export function askToMove(ids, then) {
  const form = dialog(`Move ${memories(ids.length)}`, scopeField("To the scope"), {
    label: "Move",
    submit: () => revise(ids, { scope: typedScope(form.elements.scope.value) }).then(then),
  });
}

export function askToTag(ids, then) {
  const [added, removed] = [0, 1].map(() => h("input", { autocomplete: "off" }));
  const fields = h("div.cards", field("Add, with commas between", added), field("Remove", removed));
  const tags = () => ({ add_tags: tagsIn(added.value), remove_tags: tagsIn(removed.value) });
  dialog(`Tag ${memories(ids.length)}`, fields, {
    label: "Tag",
    submit: () => revise(ids, tags()).then(then),
  });
}

/** `what` has the arguments of `erase`, and `quotes` are some of the words that will go. */
export function askToErase(name, what, quotes, then) {
  const warning =
    "History, merged copies, and the summaries and rules that were made from them go too, as does " +
    "the record of what agents were told in the scope. This cannot be undone; forgetting can.";
  const quoted = quotes.map((text) => h("blockquote", { dir: "auto" }, shortened(text, 240)));
  dialog(`Erase ${name} for good?`, [quoted, h("p.quiet", warning)], {
    label: "Erase",
    kind: "grave",
    async submit() {
      const { erased } = await write("erase", what);
      toast(`Erased ${memories(erased)}.`);
      await dropWhatIsGone();
      then?.();
    },
  });
}

/** Neither a draft nor the panel may go on holding an erased memory. */
async function dropWhatIsGone() {
  const { memory } = place();
  const edited = drafts.names().filter(Boolean);
  const ids = [...edited, memory].filter(Boolean);
  const left = ids.length ? await read("get_many", { ids }) : {};
  edited.filter((id) => !Object.hasOwn(left, id)).forEach(drafts.drop);
  if (memory && !Object.hasOwn(left, memory)) go({ memory: null });
}
