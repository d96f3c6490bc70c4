// Where the reader is. It all lives after the # of the address, so Back and bookmarks work.

export function place(hash = location.hash) {
  const [, view = "memories", query = ""] = hash.match(/^#\/(\w+)\??(.*)/) ?? [];
  return { view, ...Object.fromEntries(new URLSearchParams(query)) };
}

export function link({ view, ...parameters }) {
  const query = String(new URLSearchParams(Object.entries(parameters).filter(([, v]) => v)));
  return `#/${view}${query && "?"}${query}`;
}

export function go(changes) {
  location.hash = link({ ...place(), ...changes });
}

/** For typing: changes the address without adding a step for Back. */
export function amend(changes) {
  history.replaceState(null, "", link({ ...place(), ...changes }));
}

/** The attributes of a link that changes only some of the place, as it is when followed. */
export function towards(changes) {
  return {
    href: link({ ...place(), ...changes }),
    onclick(event) {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      go(changes);
    },
  };
}
