// Building elements. Strings only ever become text nodes, so stored text cannot become markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("p.note", {title}, "text")`. The attributes may be left out; absent children are skipped. */
export function h(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  return dress(document.createElement(tag), classes, rest);
}

export function svg(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  return dress(document.createElementNS(SVG, tag), classes, rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    // As properties, since the content security policy forbids style attributes.
    else if (name === "style") Object.assign(element.style, value);
    else if (value === false || value == null) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

function dress(element, classes, rest) {
  if (classes.length) element.classList.add(...classes);
  if (rest[0]?.constructor === Object) set(element, rest.shift());
  return fill(element, rest);
}

function present(children) {
  return children.flat(Infinity).filter((child) => child && child !== true);
}

const ICONS = {
  memories: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM20 20l-4-4",
  sessions: "M4 5h16v11h-9l-4 4v-4H4zM8 9h8M8 12.5h5",
  agents: "M4 5h16v14H4zM8 10l3 2.5L8 15M13 15h3",
  review: "M20 14.5A8.5 8.5 0 1 1 9.5 4a7 7 0 0 0 10.5 10.5z",
  topics: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 12V7M12 12l4.5 2.5M12 12l-4.5 2.5",
  lessons: "M9.5 20.5h5M9 17h6v-1.8a6.2 6.2 0 1 0-6 0z",
  overview: "M4 4v16h16M8 15l4-5 3 3 5-6",
  add: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  pin: "M9 4h6l-.5 6 3.5 4H6l3.5-4zM12 14v6",
  theme: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zM12 4v16M12 9l4-3M12 14l7-5M12 19l8-6",
  leave: "M10 5H5v14h5M10 12h10M16 8l4 4-4 4",
  filters: "M4 7h16M7 12h10M10 17h4",
};

export function icon(name) {
  const path = svg("path", { d: ICONS[name] });
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, path);
}
