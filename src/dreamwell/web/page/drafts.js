// What was typed and not saved. It outlasts a closed dialog, a reload and a restart of the server.

const PREFIX = "dreamwell-draft ";

export const drafts = {
  get: (name) => JSON.parse(localStorage.getItem(PREFIX + name)),
  set: (name, values) => localStorage.setItem(PREFIX + name, JSON.stringify(values)),
  drop: (name) => localStorage.removeItem(PREFIX + name),
  names: () =>
    Object.keys(localStorage)
      .filter((key) => key.startsWith(PREFIX))
      .map((key) => key.slice(PREFIX.length)),
  clear: () => drafts.names().forEach(drafts.drop),
};
