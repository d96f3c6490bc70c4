// The JSON API.

import { refused, token } from "./token.js";

/** What the token allows, the scopes that there are, and the reader's choice of one ("" for all). */
export const session = { readOnly: true, reach: null, scopes: [], scope: "" };

/** Sends "changed" after a write. */
export const news = new EventTarget();

/** What an agent in a scope reads: that and `global`, if the token reaches it. */
export const withGlobal = (scope) =>
  scope && scope !== "global" && (session.reach?.includes("global") ?? true)
    ? [scope, "global"]
    : scope;

export class Failure extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function read(name, parameters = {}, signal = undefined) {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(parameters)) {
    for (const each of [value].flat()) if (each != null && each !== "") query.append(key, each);
  }
  return (await request(`api/${name}?${query}`, { signal })).json();
}

/** Every memory that passes the filters, however many pages that takes. */
export async function listAll(filters, signal) {
  const memories = [];
  let cursor;
  do {
    const page = await read("list", { ...filters, limit: 1000, cursor }, signal);
    memories.push(...page.memories);
    cursor = page.next;
  } while (cursor);
  return memories;
}

/** A call with a body, that nothing on the page needs to hear of. */
export async function send(name, body, signal = undefined) {
  const options = { method: "POST", body: JSON.stringify(body), signal };
  return (await request(`api/${name}`, options)).json();
}

/** The page is drawn anew after a refusal too, which often means that it was out of date. */
export async function write(name, body) {
  try {
    const result = await send(name, body);
    news.dispatchEvent(new Event("changed"));
    return result;
  } catch (error) {
    if (error.status) news.dispatchEvent(new Event("changed"));
    throw error;
  }
}

export async function request(url, options = {}) {
  const headers = {
    authorization: `Bearer ${(token ?? "").replace(/[^ -~]/g, "?")}`,
    "content-type": "application/json",
  };
  const response = await fetch(url, { ...options, headers }).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Failure("The server does not answer; check that dreamwell serve is running.");
  });
  if (response.ok) return response;
  if (response.status === 401) refused();
  const said = await response.json().catch(() => ({}));
  throw new Failure(said.error ?? `The server answered ${response.status}.`, response.status);
}
