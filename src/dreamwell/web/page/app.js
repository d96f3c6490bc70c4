// The frame of the page: moving between views, keeping them fresh, and the keys.

import { news, read, session } from "./api.js";
import { fill, h, icon, set } from "./dom.js";
import { button, field, iconButton, problem, select } from "./parts.js";
import { amend, go, link, place } from "./place.js";
import { signOut, token, wasRefused } from "./token.js";
import { agentsView } from "./views/agents.js";
import { openEditor } from "./views/editor.js";
import { lessonsView } from "./views/lessons.js";
import { memoriesView } from "./views/memories.js";
import { memoryPanel } from "./views/memory.js";
import { overviewView } from "./views/overview.js";
import { reviewView } from "./views/review.js";
import { sessionsView } from "./views/sessions.js";
import { signInView } from "./views/signin.js";
import { topicsView } from "./views/topics.js";
import { number, titled } from "./words.js";

// Each gives `{element, load}`, and `moved` if it follows the address by itself.
const VIEWS = new Map([
  ["memories", memoriesView],
  ["sessions", sessionsView],
  ["agents", agentsView],
  ["review", reviewView],
  ["topics", topicsView],
  ["lessons", lessonsView],
  ["overview", overviewView],
]);
const THEME = "dreamwell-theme";
const NARROW = matchMedia("(max-width: 1139px)"); // where the panel covers the view
const FRESHEN_MS = 30_000;

const app = document.getElementById("app");
const main = h("main");
const sidebar = h("header.sidebar");
const picker = select({ onchange: chooseScope }, []);
const waiting = h("span.count");
const panel = memoryPanel();
/** Each view that was visited under each scope, as the reader left it. */
const visited = new Map();
const here = (view) => `${view} ${session.scope}`;
let shown = null;

async function start() {
  if (!token || wasRefused) {
    fill(app, signInView(wasRefused));
    return app.querySelector("input").focus();
  }
  try {
    const access = await read("access");
    Object.assign(session, { readOnly: access.read_only, reach: access.scopes });
    session.scopes = await read("scope_names");
  } catch (error) {
    if (error.status !== 401) fill(app, h("main.gate", problem(error), button("Try again", start)));
    return;
  }
  drawSidebar();
  fill(app, sidebar, main, panel.element);
  shown = {};
  follow();
}

function drawSidebar() {
  const tab = (name) =>
    h("a", { "data-view": name }, icon(name), titled(name), name === "review" && waiting);
  const add = button([icon("add"), h("span", "Add a memory")], () => openEditor(), "primary");
  fill(
    sidebar,
    h("p.brand", h("img", { src: "icon.svg", alt: "" }), h("span", "Dreamwell")),
    h("div.picker", field("Scope", picker)),
    h("nav", { "aria-label": "Views" }, [...VIEWS.keys()].map(tab)),
    session.readOnly ? h("p.readonly", "Read-only") : set(add, { "aria-label": "Add a memory" }),
    h(
      "div.corner",
      iconButton("theme", "Switch between light and dark", switchTheme),
      iconButton("leave", "Sign out", signOut),
    ),
  );
}

function chooseScope() {
  go({ scope: picker.value, topic: null, memory: null, session: null, in: null });
}

function drawPicker() {
  const names = [...new Set(["", ...session.scopes, ...(session.reach ?? []), session.scope])];
  const options = names.map((value) => h("option", { value }, value || "All scopes"));
  // Drawing it anew would close the menu under the reader's hand.
  if (JSON.stringify(names) !== JSON.stringify([...picker.options].map((each) => each.value)))
    fill(picker, options);
  picker.value = session.scope;
}

function follow() {
  if (!shown || !main.isConnected) return;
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
  shown.scrolled = scrollY;
  session.scope = scope;
  if (!visited.has(here(name))) visited.set(here(name), { name, ...VIEWS.get(name)() });
  shown = visited.get(here(name));
  document.title = `${titled(name)} · Dreamwell`;
  fill(main, shown.element);
  scrollTo(0, shown.scrolled ?? 0);
  if (isArriving) main.querySelector("h1")?.focus({ preventScroll: true });
  shown.moved?.();
  shown.load();
  drawPicker();
  pointTabs();
  freshenFrame();
}

/** The tab of the present view leads to its start, and every other to where it was left. */
function pointTabs() {
  for (const tab of sidebar.querySelectorAll("nav a")) {
    const { view } = tab.dataset;
    const isHere = view === shown.name;
    const left = !isHere && visited.get(here(view))?.place;
    set(tab, {
      href: link(left || { view, scope: session.scope }),
      "aria-current": isHere && "page",
    });
  }
}

function cover() {
  main.inert = sidebar.inert = NARROW.matches && Boolean(place().memory);
}

/** The scope menu and the badge, which agents change too. A view tells of any failure itself. */
async function freshenFrame() {
  const { scope } = session;
  const [names, conflicts] = await Promise.all([
    read("scope_names").catch(() => session.scopes),
    read("conflicts", { scope, limit: 1 }).catch(() => null),
  ]);
  if (scope !== session.scope) return;
  session.scopes = names;
  drawPicker();
  fill(waiting, conflicts?.total && number(conflicts.total));
}

function refresh() {
  if (!shown?.name || document.hidden) return;
  shown.load();
  panel.load();
  freshenFrame();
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
  else if (event.target.closest("input:not([type=checkbox]), textarea, select")) return;
  else if (event.key === "/") focusSearch();
  else if (event.key === "n" && !session.readOnly) openEditor();
  else return;
  event.preventDefault();
}

function focusSearch() {
  if (shown.name !== "memories") location.hash = sidebar.querySelector("nav a").hash;
  else if (main.inert) go({ memory: null });
  follow();
  main.querySelector("input").select();
}

/** The second half of a double click may land on whatever has taken the first one's place. */
function dropSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("button, a")) return;
  event.preventDefault();
  event.stopPropagation();
}

news.addEventListener("changed", refresh);
document.addEventListener("visibilitychange", refresh);
setInterval(() => shown?.name && !document.hidden && freshenFrame(), FRESHEN_MS);
NARROW.addEventListener("change", cover);
addEventListener("hashchange", ({ oldURL }) => {
  if (shown?.name) shown.place = { ...place(new URL(oldURL).hash), memory: null };
  follow();
});
addEventListener("keydown", onKey);
addEventListener("click", dropSecondClick, { capture: true });
applyTheme();
start();
