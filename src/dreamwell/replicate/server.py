"""Exchange with a `dreamwell serve`: first the server's side, then the client's.

A request either brings changes, or asks for those `after` a serial number, or does neither and
only learns whom it is talking to. The server keeps nothing about its clients.
"""

import json
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from dreamwell.checks import check_count, check_name
from dreamwell.engine import Engine
from dreamwell.errors import AccessDenied, InvalidInput, StoreError
from dreamwell.replicate.changes import BATCH_BYTES, FORMAT, changes_from, in_batches, line_of
from dreamwell.replicate.exchange import Exchange
from dreamwell.replicate.incoming import take_in
from dreamwell.replicate.links import Unreachable
from dreamwell.replicate.outgoing import lines_of, pages_after
from dreamwell.replicate.settle import AfterErase, count_held, held_notice, settle
from dreamwell.results import Exchanged

if TYPE_CHECKING:
    import httpx2

_TIMEOUT_SECS = 600  # a large store's first exchange stamps all of it
_CONNECT_SECS = 5
_ROUNDS = 3


def answer(
    engine: Engine,
    after_erase: AfterErase,
    *,
    format: int,
    changes: Sequence[Any],
    after: int | None,
    peer: str,
) -> Exchanged:
    if format != FORMAT:
        raise InvalidInput(
            f"This server exchanges format {FORMAT}, not {format}; upgrade the older Dreamwell."
        )
    check_name("peer", peer, 64)
    scopes = None if engine.scopes is None else list(engine.scopes)
    reply = Exchanged(engine.store.number_changes(), scopes, engine.read_only)
    if changes:
        if engine.read_only:
            raise AccessDenied("This view is read-only; write through one that is not.")
        take_in(engine, changes_from(changes, "the request", reply.errors), peer)
    if after is not None and not engine.read_only:  # so the client has sent all that it had
        settle(engine, after_erase)
        engine.store.number_changes()
        reply.notices += held_notice(count_held(engine), "on the server")
    if after is not None:
        _fill(reply, engine, check_count("serial number", after, high=2**63 - 1), peer)
    return reply


def _fill(reply: Exchanged, engine: Engine, after: int, peer: str) -> None:
    reply.after, size = after, 0
    for page in pages_after(engine, after, peer):
        for row in (row for row in page.rows if row.name in page.changes):
            if size > BATCH_BYTES:
                reply.more = True
                return
            lines = list(lines_of([page.changes[row.name]]))
            reply.changes += map(json.loads, lines)
            reply.after, size = row.serial or after, size + sum(map(len, lines))
        reply.after = page.serial


class ServerExchange(Exchange):
    def run(self, *, named: bool) -> None:
        from dreamwell.embed.http import client_for

        # A name for this run alone: a copy of this store must get back what this one has sent.
        self._run_name = os.urandom(6).hex()
        with client_for(self.link.target, _TIMEOUT_SECS) as self._client:
            read_only = self._greet()
            self.begin()
            for _ in range(_ROUNDS):  # what we send may make the server join twins, and so on
                self._pull()
                self.settle()
                if read_only or not self._push():
                    break
            else:
                self._pull()
                self.settle()
        if read_only:
            self.report.notices.append(f"The token for {self.link.target} only reads.")
        self.link.save(self.whole)

    def _greet(self) -> bool:
        """Learn the server's name and the token's scopes. Says whether the token only reads."""
        reply = self._post()
        known = {"store": reply.store, "scopes": reply.scopes}
        if self.link.progress.get("server") != known:
            self.link.start_again()
            self.link.progress = {"server": known, "after": 0}
        if reply.scopes is not None:
            self.view = self.whole.confined(tuple(reply.scopes), False)
        return reply.read_only

    def _pull(self) -> None:
        more = True
        while more:
            reply = self._post(after=self.link.progress["after"])
            self.receive(reply.changes, self.link.target)
            self.link.progress["after"], more = reply.after, reply.more
            self.link.save(self.whole)

    def _push(self) -> bool:
        sent = self.report.sent
        for page in pages_after(self.view, self.link.sent, self.link.name):
            for batch in in_batches(lines_of(page.changes.values())):
                self._post(batch)
            self.count("sent", len(page.changes))
            self.link.sent = page.serial
            self.link.save(self.whole)
        return self.report.sent > sent

    def _post(self, lines: Sequence[bytes] = (), after: int | None = None) -> Exchanged:
        request = {"format": FORMAT, "peer": self._run_name, "scope": self.link.scopes}
        start = line_of(request | {"after": after})[:-1]
        response = self._response(b'%s,"changes":[%s]}' % (start, b",".join(lines)))
        target = self.link.target
        try:
            body = response.json()
            if response.status_code != 200:
                kind = AccessDenied if response.status_code in (401, 403) else StoreError
                raise kind(f"{target} refused the exchange. {body['error']}")
            reply = Exchanged(**body)
        except (ValueError, KeyError, TypeError) as error:
            raise StoreError(
                f"{target} does not answer as a Dreamwell that replicates (status "
                f"{response.status_code}); check the address, or upgrade that server."
            ) from error
        if reply.store != self.link.progress.get("server", {}).get("store") and (lines or after):
            raise StoreError(f"The store behind {target} was replaced meanwhile; replicate again.")
        self.report.errors += _new(reply.errors, self.report.errors)
        self.report.notices += _new(reply.notices, self.report.notices)
        return reply

    def _response(self, body: bytes) -> "httpx2.Response":
        import httpx2

        headers = {"Content-Type": "application/json"}
        if self.secrets.secret:
            headers["Authorization"] = f"Bearer {self.secrets.secret}"
        url = f"{self.link.target}/api/exchange_changes"
        timeout = httpx2.Timeout(_TIMEOUT_SECS, connect=_CONNECT_SECS)
        try:
            return self._client.post(url, content=body, headers=headers, timeout=timeout)
        except httpx2.TransportError as error:
            raise Unreachable(
                f"Cannot reach {self.link.target} ({error or type(error).__name__}); check that "
                "`dreamwell serve` runs there."
            ) from error


def _new(messages: Sequence[str], known: Sequence[str]) -> Iterator[str]:
    return (each for each in messages if each not in known)
