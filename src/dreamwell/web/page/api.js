// The JSON API, and the token that opens it.

const KEY = "dreamwell-token";

/** What the token allows, and the scope that the reader has chosen ("" for all). */
export const session = { readOnly: true, reach: null, scopes: {}, scope: "" };

/** Sends "refused" when the token stops working, and "changed" after a write. */
export const news = new EventTarget();

export const token = {
  get: () => localStorage.getItem(KEY),
  set: (secret) => localStorage.setItem(KEY, secret),
  drop: () => localStorage.removeItem(KEY),
};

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

/** A write that nothing on the page needs to hear of. */
export async function send(name, body) {
  const options = { method: "POST", body: JSON.stringify(body) };
  return (await request(`api/${name}`, options)).json();
}

export async function write(name, body) {
  const result = await send(name, body);
  news.dispatchEvent(new Event("changed"));
  return result;
}

export async function request(url, options = {}) {
  const headers = {
    authorization: `Bearer ${(token.get() ?? "").replace(/[^ -~]/g, "?")}`,
    "content-type": "application/json",
  };
  const response = await fetch(url, { ...options, headers }).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Failure("The server does not answer; check that dreamwell serve is running.");
  });
  if (response.ok) return response;
  if (response.status === 401) news.dispatchEvent(new Event("refused"));
  const said = await response.json().catch(() => ({}));
  throw new Failure(said.error ?? `The server answered ${response.status}.`, response.status);
}
