// The number of memories over time.

import { h, svg } from "../dom.js";
import { day, memories, number } from "../words.js";

const DAY_MS = 86_400_000;
const SHORTEST_SPAN = 7 * DAY_MS;
const STEPS = 4;

/** `days` has each date, in order, with the number of memories from it. */
export function growthChart(days) {
  let total = 0;
  const midnight = (date) => Date.parse(`${date}T00:00`); // the reader's
  const points = Object.entries(days).map(([date, count]) => [midnight(date), (total += count)]);
  const end = Math.max(points.at(-1)[0] + DAY_MS / 2, Date.now());
  const start = Math.min(points[0][0], end - SHORTEST_SPAN);
  const step = roundStep(total / STEPS);
  const across = (time) => (100 * (time - start)) / (end - start);
  const down = (count) => 100 - (100 * count) / (STEPS * step);
  const line = `M0 100${points.map(([at, count]) => `H${across(at)}V${down(count)}`).join("")}H100`;
  const levels = Array.from({ length: STEPS + 1 }, (_, at) => (STEPS - at) * step);

  const caption = h("figcaption.quiet");
  const cursor = svg("path.cursor");
  function tell(time) {
    const count = points.findLast(([at]) => at <= time)?.[1] ?? 0;
    caption.textContent = `${memories(count)} by ${day(time)}`;
    cursor.setAttribute("d", time < end ? `M${across(time)} 0V100` : "");
  }
  function onpointermove(event) {
    const { left, width } = event.currentTarget.getBoundingClientRect();
    tell(start + ((end - start) * (event.clientX - left)) / width);
  }
  tell(end);

  return h(
    "figure.growth",
    caption,
    h(
      "div.levels",
      { "aria-hidden": "true" },
      levels.map((level) => h("span", number(level))),
    ),
    svg(
      "svg",
      {
        viewBox: "0 0 100 100",
        preserveAspectRatio: "none",
        role: "img",
        "aria-label": `Growth to ${memories(total)} since ${day(points[0][0])}`,
        onpointermove,
        onpointerleave: () => tell(end),
      },
      levels.map((level) => svg("path.level", { d: `M0 ${down(level)}H100` })),
      svg("path.area", { d: `${line}V100Z` }),
      svg("path.line", { d: line }),
      cursor,
    ),
    h(
      "div.dates",
      [start, (start + end) / 2, end].map((time) => h("span", day(time))),
    ),
  );
}

/** The least round whole number that is at least this. */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  const steps = [1, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10].map((each) => each * power);
  return steps.find((step) => step >= least && Number.isInteger(step));
}
