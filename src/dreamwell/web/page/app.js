// The frame of the page: signing in, moving between views, and the keys.

import { news, read, session, token } from "./api.js";
import { fill, h, icon, set } from "./dom.js";
import { button, field, iconButton, problem, select } from "./parts.js";
import { amend, go, link, place } from "./place.js";
import { openEditor } from "./views/editor.js";
import { lessonsView } from "./views/lessons.js";
import { memoriesView } from "./views/memories.js";
import { memoryPanel } from "./views/memory.js";
import { overviewView } from "./views/overview.js";
import { reviewView } from "./views/review.js";
import { signInView } from "./views/signin.js";
import { topicsView } from "./views/topics.js";
import { number, titled } from "./words.js";

// Each gives `{element, load}`, and `moved` if it follows the address by itself.
const VIEWS = new Map([
  ["memories", memoriesView],
  ["review", reviewView],
  ["topics", topicsView],
  ["lessons", lessonsView],
  ["overview", overviewView],
]);
const THEME = "dreamwell-theme";
const NARROW = matchMedia("(max-width: 1139px)"); // where the panel covers the view

const app = document.getElementById("app");
const main = h("main");
const sidebar = h("header.sidebar");
const picker = h("div.picker");
const waiting = h("span.count");
const panel = memoryPanel();
let shown = null;

async function start() {
  shown = null;
  if (!token.get()) return askForToken();
  try {
    const access = await read("access");
    Object.assign(session, { readOnly: access.read_only, reach: access.scopes });
    session.scopes = await read("scopes");
  } catch (error) {
    if (error.status !== 401) fill(app, h("main.gate", problem(error), button("Try again", start)));
    return;
  }
  drawSidebar();
  fill(app, sidebar, main, panel.element);
  shown = {};
  follow();
}

function askForToken(refused = false) {
  shown = null;
  token.drop();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  fill(app, signInView(refused, start));
  app.querySelector("input").focus();
}

/** The link that the server prints. Its token must not stay in the address bar. */
function takeTokenFromLink() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return false;
  token.set(given);
  history.replaceState(null, "", link({ view: "memories" }));
  return true;
}

function drawSidebar() {
  const tab = (name) =>
    h("a", { "data-view": name }, icon(name), titled(name), name === "review" && waiting);
  const add = button([icon("add"), h("span", "Add a memory")], () => openEditor(), "primary");
  fill(
    sidebar,
    h("p.brand", h("img", { src: "icon.svg", alt: "" }), h("span", "Dreamwell")),
    picker,
    h("nav", { "aria-label": "Views" }, [...VIEWS.keys()].map(tab)),
    session.readOnly ? h("p.readonly", "Read-only") : set(add, { "aria-label": "Add a memory" }),
    h(
      "div.corner",
      iconButton("theme", "Switch between light and dark", switchTheme),
      iconButton("leave", "Sign out", () => askForToken()),
    ),
  );
}

function drawPicker() {
  const names = new Set([...Object.keys(session.scopes), ...(session.reach ?? []), session.scope]);
  const options = [...names].filter(Boolean).map((name) => [name, name]);
  const onchange = (event) => go({ scope: event.target.value, topic: null, memory: null });
  const hadFocus = picker.contains(document.activeElement);
  const control = select({ onchange }, [["", "All scopes"], ...options], session.scope);
  fill(picker, field("Scope", control));
  if (hadFocus) control.focus();
}

function follow() {
  if (takeTokenFromLink()) return start();
  if (!shown) return;
  const { memory, scope = "", view } = place();
  const name = VIEWS.has(view) ? view : "memories";
  if (name !== view) amend({ view: name });
  if (name !== shown.name || scope !== session.scope) enter(name, scope);
  else shown.moved?.();
  cover();
  panel.open(memory);
}

function enter(name, scope) {
  const isArriving = shown.name && shown.name !== name;
  const isNewScope = !shown.name || scope !== session.scope;
  session.scope = scope;
  shown = { name, ...VIEWS.get(name)() };
  document.title = `${titled(name)} · Dreamwell`;
  for (const tab of sidebar.querySelectorAll("nav a")) {
    const { view } = tab.dataset;
    set(tab, { href: link({ view, scope }), "aria-current": view === name && "page" });
  }
  fill(main, shown.element);
  scrollTo(0, 0);
  if (isArriving) main.querySelector("h1").focus();
  shown.load();
  if (isNewScope) {
    drawPicker();
    countWaiting();
  }
}

function cover() {
  main.inert = sidebar.inert = NARROW.matches && Boolean(place().memory);
}

async function countWaiting() {
  // The review view itself tells of a failure here.
  const found = await read("conflicts", { scope: session.scope, limit: 1 }).catch(() => null);
  fill(waiting, found?.total && number(found.total));
}

async function refresh() {
  if (!shown) return;
  shown.load();
  panel.load();
  countWaiting();
  session.scopes = await read("scopes").catch(() => session.scopes);
  drawPicker();
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (localStorage.getItem(THEME) ?? system) === "dark" ? "light" : "dark";
  if (wanted === system) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, wanted);
  applyTheme();
}

function applyTheme() {
  set(document.documentElement, { "data-theme": localStorage.getItem(THEME) });
}

function onKey(event) {
  if (!shown || event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.querySelector("dialog[open]")) return;
  if (event.key === "Escape" && place().memory) go({ memory: null });
  else if (event.target.closest("input, textarea, select")) return;
  else if (event.key === "/") focusSearch();
  else if (event.key === "n" && !session.readOnly) openEditor();
  else return;
  event.preventDefault();
}

function focusSearch() {
  if (shown.name !== "memories" || main.inert) {
    go({ view: "memories", memory: null, topic: null });
    follow();
  }
  main.querySelector("input").select();
}

news.addEventListener("refused", () => token.get() && askForToken(true));
news.addEventListener("changed", refresh);
NARROW.addEventListener("change", cover);
addEventListener("hashchange", follow);
addEventListener("keydown", onKey);
applyTheme();
takeTokenFromLink();
start();
