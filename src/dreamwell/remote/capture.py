"""Capture into a server's store: the client reads its transcript, and sends the entries."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_type_hints

from dreamwell.agents.capture import Capture
from dreamwell.agents.clients import client_named
from dreamwell.agents.transcript import Action, Entry, Turn
from dreamwell.checks import check_count, check_name
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput
from dreamwell.project import project_root
from dreamwell.remote import wire
from dreamwell.store import ledger
from dreamwell.text.characters import hash_key
from dreamwell.text.secrets import mask

if TYPE_CHECKING:
    from dreamwell.remote.server import Server

_LONGEST_TEXT = 100_000  # characters; the store keeps a fifth of that
_PART_BYTES = 2 << 20
_KINDS: dict[str, Any] = {"Turn": Turn, "Action": Action}


class SendingCapture(Capture):
    """Reads as `Capture` does, and leaves all that needs the store to `receive`."""

    def __init__(self, server: Server, scope: str, session: str, client: str) -> None:
        self._server, self._session, self._client = server, session, client_named(client)
        self._about = {"scope": scope, "session": session, "client": client}

    def position(self, key: str) -> int:
        return self._send(key=key)

    def summary(self, text: str) -> None:
        self._send(summary=self._fit_to_send(text))

    def take(self, entries: Sequence[Entry], *marks: ledger.LedgerEntry) -> None:
        part, size = list[Any](), 0
        for entry in map(self._plain, entries):
            if size > _PART_BYTES:
                self._send(entries=part)
                part, size = [], 0
            part.append(entry)
            size += len(wire.dumps(entry))
        offset = {"key": marks[0].key, "position": marks[0].value} if marks else {}
        self._send(entries=part, **offset)

    def _send(self, **part: Any) -> int:
        return int(self._server.call("capture_sent", part=self._about | part))

    def _plain(self, entry: Entry) -> tuple[str, dict[str, Any]]:
        fields = entry._asdict()
        for name in fields.keys() & {"text", "answers", "command", "output"}:
            fields[name] = self._fit_to_send(fields[name])
        if isinstance(entry, Action) and entry.cwd:
            fields["files"] = tuple(_within_project(name, Path(entry.cwd)) for name in entry.files)
        return type(entry).__name__, fields | {"cwd": None}

    def _fit_to_send(self, text: str) -> str:
        """Secrets do not leave this machine. They are masked before any cut could hide one."""
        text = mask(text, set()) if self._server.settings.mask_secrets else text
        half = _LONGEST_TEXT // 2
        return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}\n…\n{text[-half:]}"


def _within_project(name: str, folder: Path) -> str:
    with suppress(ValueError):
        return (folder / name).resolve().relative_to(project_root(folder)).as_posix()
    return name


def receive(engine: Engine, part: Mapping[str, Any]) -> int:
    """Keep one part. Returns how far the transcript that it names has been read."""
    if not isinstance(part, Mapping):
        raise _unreadable()
    scope, session, client = (check_name(n, part.get(n)) for n in ("scope", "session", "client"))
    capture = Capture(engine, scope, session, client)
    # With the scope in it, so that no token can move the mark of another's transcript.
    key = hash_key(scope, check_name("key", part.get("key", "none")))
    if "entries" in part:
        position = check_count("position", part.get("position", 0), high=sys.maxsize)
        marks = [ledger.mark(ledger.CAPTURE_OFFSET, key, position)] if "key" in part else []
        capture.take(_entries(part["entries"]), *marks)
    if isinstance(summary := part.get("summary"), str):
        capture.summary(summary)
    return capture.position(key)


def _entries(sent: Any) -> list[Entry]:
    try:
        return [_entry(_KINDS[kind], fields) for kind, fields in sent]
    except (TypeError, ValueError, LookupError):
        raise _unreadable() from None


def _entry(kind: Any, fields: Mapping[str, Any]) -> Any:
    """It has no folder: here, that would name one of the server's."""
    own = {name: fields[name] for name in kind._fields if name in fields and name != "cwd"}
    for name, hint in get_type_hints(kind).items():
        if name in own and not _is_a(own[name], hint):
            raise TypeError(name)
    return kind(**own)


def _is_a(value: object, hint: Any) -> bool:
    if hint == tuple[str, ...]:
        return isinstance(value, tuple) and all(isinstance(each, str) for each in value)
    return isinstance(value, hint) and not (isinstance(value, datetime) and value.tzinfo is None)


def _unreadable() -> InvalidInput:
    return InvalidInput("The entries cannot be read; use the same release at both ends.")
