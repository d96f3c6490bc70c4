// The map of a topic tree. The chosen topic glides to the middle, and the rest crowd to the rim.

import { fill, set, svg } from "../dom.js";
import { memories, number, shortened } from "../words.js";
import { between, geodesic, length, scaled, seenFrom } from "./hyperbolic.js";

// At their true distances, everything two steps from the middle would lie on the rim.
const DRAWN_CLOSER = 0.48;
const GLIDE_MS = 550;
const COLOURS = 6;
const LABELLED_WITHIN = 0.9;
const SPECK = 2.8;
const LINE_HEIGHT = 14;
const LETTER_WIDTH = 6.6;

// Turned a little, so that edges do not run straight through the labels above and below a dot.
const [COS, SIN] = [Math.cos(0.5), Math.sin(0.5)];
const pointOf = ({ x, y }) => [x * COS - y * SIN, x * SIN + y * COS];

/** `choose(id)` is called on a click; `centre(id)` then moves the map. */
export function topicDisk(topics, choose) {
  const nodes = new Map(topics.map((topic) => [topic.id, nodeFor(topic, choose)]));
  const all = [...nodes.values()];
  const parents = new Set(topics.map((topic) => topic.parent));
  for (const node of all) node.isLeaf = !parents.has(node.topic.id);
  const rim = svg("circle.rim");
  const element = svg(
    "svg.disk",
    { role: "group", "aria-label": "Topic map" },
    rim,
    svg(
      "g",
      all.map((node) => node.edge),
    ),
    svg(
      "g",
      all.map((node) => node.group),
    ),
    // Above every dot, and above each other when the pointer brings one out.
    svg(
      "g.labels",
      { "aria-hidden": "true" },
      all.map((node) => node.text),
    ),
  );
  let middle, chosen, frame;

  /** In pixels, so that labels keep their size on a phone. */
  function draw() {
    const half = element.clientWidth / 2;
    if (!half || !middle) return;
    const radius = half - 8;
    set(element, { viewBox: `${-half} ${-half} ${2 * half} ${2 * half}` });
    set(rim, { r: radius });
    for (const node of all) locate(node, middle, radius, nodes.get(chosen).topic.size);
    // The nearest get their labels first. Labels may cover only the specks at the rim.
    all.sort((a, b) => length(a.point) - length(b.point));
    const taken = all.filter((node) => node.size > SPECK).map((node) => node.box);
    for (const node of all) {
      const parent = nodes.get(node.topic.parent);
      if (parent) set(node.edge, { d: geodesic(parent.point, node.point, radius) });
      label(node, taken, half);
    }
  }

  function centre(id) {
    if (id === chosen) return;
    chosen = id;
    for (const { topic, group, text } of all) {
      const isNeighbour = topic.parent === id || topic.id === nodes.get(id).topic.parent;
      const isChosen = topic.id === id;
      text.classList.toggle("chosen", isChosen);
      set(group, {
        tabindex: isNeighbour || isChosen ? 0 : -1,
        "aria-current": isChosen && "true",
      });
    }
    const [from, to, started] = [middle, pointOf(nodes.get(id).topic), performance.now()];
    const isStill = !from || matchMedia("(prefers-reduced-motion: reduce)").matches;
    function glide() {
      const part = isStill ? 1 : Math.min((performance.now() - started) / GLIDE_MS, 1);
      middle = part < 1 ? between(from, to, (1 - Math.cos(Math.PI * part)) / 2) : to;
      draw();
      if (part < 1) frame = requestAnimationFrame(glide);
    }
    cancelAnimationFrame(frame);
    glide();
  }

  new ResizeObserver(draw).observe(element);
  return { element, centre };
}

export const nameOf = (topic) => (topic.parent ? topic.label || "Other" : topic.scope);

export function colourOf(topic) {
  const branch = topic.id.split(".")[1];
  return branch ? `hue-${((branch - 1) % COLOURS) + 1}` : "hue-0";
}

function nodeFor(topic, choose) {
  const words = nameOf(topic).split(", ").slice(0, 2);
  const lines = words.map((word) => shortened(word, topic.parent ? 14 : 24));
  const text = svg(
    "text",
    lines.map((line) => svg("tspan", { x: 0, dy: LINE_HEIGHT }, line)),
  );
  const [dot, target] = [svg("circle.dot"), svg("circle.target")];
  const group = svg(`g.node.${colourOf(topic)}`, {
    role: "button",
    "aria-label": `${nameOf(topic)}: ${memories(topic.size)}`,
    onclick: () => choose(topic.id),
    onkeydown(event) {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      choose(topic.id);
    },
    onpointerenter: () => bringOut(true),
    onpointerleave: () => bringOut(false),
    onfocus: () => bringOut(true),
    onblur: () => bringOut(false),
  });
  function bringOut(on) {
    if (text.classList.toggle("out", on)) text.parentNode.append(text);
  }
  fill(group, svg("title", `${nameOf(topic)} (${number(topic.size)})`), target, dot);
  return { topic, lines, group, text, dot, target, edge: svg(`path.edge.${colourOf(topic)}`) };
}

function locate(node, middle, radius, chosenSize) {
  node.point = scaled(seenFrom(middle, pointOf(node.topic)), DRAWN_CLOSER);
  const [x, y] = node.point.map((part) => part * radius);
  const room = 1 - length(node.point) ** 2;
  const share = Math.min(node.topic.size / chosenSize, 1);
  const size = 1.2 + room * radius * (0.022 + 0.045 * Math.sqrt(share));
  Object.assign(node, { x, y, size, box: { x, y, across: size, down: size } });
  set(node.group, { transform: `translate(${x} ${y})` });
  set(node.dot, { r: size });
  set(node.target, { r: Math.max(size, room > 0.3 ? 14 : 5) });
}

/** On the first side of the dot that is free. One that finds none shows on hover. */
function label({ x, y, size, point, lines, text, isLeaf }, taken, half) {
  const across = (LETTER_WIDTH * Math.max(...lines.map((line) => line.length))) / 2 + 2;
  const down = (LINE_HEIGHT * lines.length) / 2 + 2;
  // A leaf has room on its outer side; other topics have their subtopics there.
  const away = isLeaf || !(x || y) ? 1 : -1;
  const [outX, outY] = [x < 0 ? -away : away, y < 0 ? -away : away];
  const sides = [
    [0, outY],
    [outX, 0],
    [0, -outY],
    [-outX, 0],
  ].map(([right, below]) => ({
    x: x + right * (size + across + 2),
    y: y + below * (size + down + 0.5),
    across,
    down,
  }));
  const isFree = (box) =>
    Math.max(Math.abs(box.x) + across, Math.abs(box.y) + down) <= half &&
    !taken.some((other) => overlap(box, other));
  const free = size > SPECK && length(point) < LABELLED_WITHIN && sides.find(isFree);
  if (free) taken.push(free);
  const box = free || sides[2];
  const transform = `translate(${box.x} ${box.y - down - 1})`;
  set(text, { transform, visibility: free ? "visible" : "hidden" });
}

function overlap(a, b) {
  return Math.abs(a.x - b.x) < a.across + b.across && Math.abs(a.y - b.y) < a.down + b.down;
}
