// Who is signed in. One load of the page has one token: when that changes, in any tab, the page is
// loaded anew, so that nothing which one token has read can be shown to the next.

import { drafts } from "./drafts.js";

const KEY = "dreamwell-token";
const REFUSED = "dreamwell-refused";

function tokenInLink() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return false;
  localStorage.setItem(KEY, given);
  history.replaceState(null, "", "#/memories"); // it must not stay in the address bar
  return true;
}

tokenInLink();
export const token = localStorage.getItem(KEY);
export const wasRefused = sessionStorage.getItem(REFUSED) !== null;
sessionStorage.removeItem(REFUSED);

function startAnew() {
  document.body.replaceChildren();
  location.reload();
}

export function signIn(secret) {
  localStorage.setItem(KEY, secret);
  startAnew();
}

export function signOut() {
  localStorage.removeItem(KEY);
  leave();
}

function leave() {
  drafts.clear();
  history.replaceState(null, "", location.pathname); // the address may hold a search
  startAnew();
}

/** The server does not know the token, as after a restart. Drafts and the address are kept. */
export function refused() {
  sessionStorage.setItem(REFUSED, "");
  startAnew();
}

addEventListener("hashchange", () => tokenInLink() && startAnew());
addEventListener("storage", () => {
  const present = localStorage.getItem(KEY);
  if (present === token) return;
  if (present) startAnew();
  else leave();
});
