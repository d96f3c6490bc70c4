// Numbers, dates and the product's terms, as a reader sees them.

export const TYPES = [
  "fact",
  "preference",
  "decision",
  "user_profile",
  "knowledge",
  "skill",
  "episode",
  "session",
  "conversation",
];

const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const CLOCK = new Intl.DateTimeFormat("en-GB", { timeStyle: "short" });

/** Every day that the page shows or asks for is a day in this zone. */
export const ZONE = DAY.resolvedOptions().timeZone;

export const clock = (time) => CLOCK.format(new Date(time));
export const day = (time) => DAY.format(new Date(time));
export const moment = (time) => MOMENT.format(new Date(time));
export const number = (value) => value.toLocaleString("en");
export const percent = (fraction) => `${Math.round(100 * fraction)}%`;
export const spaced = (name) => name.replaceAll("_", " ");
export const titled = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sum = (values) => values.reduce((total, each) => total + each, 0);

export function counted(count, one, many = `${one}s`) {
  return `${number(count)} ${count === 1 ? one : many}`;
}

export const memories = (count) => counted(count, "memory", "memories");

export function shortened(text, length) {
  const start = [...text.slice(0, 2 * length + 1)];
  return start.length > length
    ? `${start
        .slice(0, length - 1)
        .join("")
        .trimEnd()}…`
    : text;
}

export function bytes(count) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), units.length - 1);
  return `${Number((count / 1000 ** power).toPrecision(3))} ${units[power]}`;
}

/** Tags as people type them: with commas between, and perhaps a # before. `known` stay whole. */
export function tagsIn(text, known = []) {
  const pieces = text.split(/([,，、])/);
  const tags = [];
  for (let start = 0; start < pieces.length; start += 2) {
    const until = (end) =>
      pieces
        .slice(start, end + 1)
        .join("")
        .trim();
    const end = pieces.findLastIndex((_, at) => at >= start && known.includes(until(at)));
    tags.push(end < 0 ? pieces[start].trim().replace(/^#/, "") : until(end));
    start = Math.max(start, end - (end % 2));
  }
  return tags.filter(Boolean);
}

/** A lesson's text is its task. What it says is its strategy. */
export function strategyOf({ type, metadata, text }) {
  if (type !== "lesson") return null;
  return typeof metadata.strategy === "string" && metadata.strategy.trim()
    ? metadata.strategy
    : text;
}

/** "live", or why recall does not show the memory. */
export function stateOf(memory) {
  const expired = memory.expires_at && new Date(memory.expires_at) <= new Date();
  return memory.state === "live" && expired ? "expired" : memory.state;
}
