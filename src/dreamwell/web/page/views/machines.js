// The store's ties to the outside: the clients that use it, and its replicas.

import { session } from "../api.js";
import { h } from "../dom.js";
import { notices, sentence } from "../parts.js";
import { counted, memories, moment } from "../words.js";

const quiet = (text) => h("p.quiet", sentence(text));

export function clientList(clients) {
  if (!clients.length) return quiet("No coding client was found there.");
  return h("ul.machines", clients.map(client));
}

function client({ name, title, wired, problems }) {
  const state = problems.length ? h("span.state", "needs attention") : h("span.pinned", "set up");
  return h(
    "li",
    h("p", h("strong", title), " ", (wired || problems.length > 0) && state),
    !wired && quiet(`Installed, but not set up for this user: \`dreamwell setup ${name}\`.`),
    notices(problems),
  );
}

export function replicaList(replicas) {
  const { scope } = session;
  const carrying = replicas.filter((each) => !scope || (each.scopes?.includes(scope) ?? true));
  if (carrying.length) return h("ul.machines", carrying.map(replica));
  const said = scope ? "This scope stays on this machine" : "This store stays on this machine";
  return quiet(`${said}; \`dreamwell replicate FOLDER\` keeps it in step with others.`);
}

function replica({ target, scopes, encrypted, active, at, unsent, unread, held, peers }) {
  const pending = [
    unsent && `${counted(unsent, "change")} to send`,
    unread && `${counted(unread, "file")} to read`,
  ].filter(Boolean);
  const facts = [
    scopes?.join(", ") ?? "All scopes",
    at ? `last exchange ${moment(at)}` : "no exchange yet",
    pending.join(", ") || "nothing to send",
  ];
  return h(
    "li",
    h("p", h("strong", target), " ", encrypted && h("span.pinned", "encrypted")),
    h("p.quiet", facts.join(" · ")),
    peers.map((peer) => h("p", peer.machine, h("span.quiet", ` last wrote ${moment(peer.at)}`))),
    notices([
      ...(active ? [] : ["Stopped, since this store is a copy; name it to `dreamwell replicate`."]),
      ...(held
        ? [`An erase of ${memories(held)} awaits your answer to \`dreamwell replicate\`.`]
        : []),
    ]),
  );
}
