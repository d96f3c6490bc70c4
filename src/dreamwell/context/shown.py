"""What each session has been shown. It is kept apart from use: showing strengthens nothing."""

from collections import deque
from collections.abc import Mapping
from datetime import datetime

from dreamwell.engine import Engine
from dreamwell.ids import new_id
from dreamwell.records import Memory, to_json
from dreamwell.results import Showing
from dreamwell.store import ledger
from dreamwell.store.filters import Scopes
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.protocol import Reader, Revision
from dreamwell.text.characters import digest

_RESTART = "restart"
_MOST_UNWRITTEN = 10_000


class _Unwritten(deque[LedgerEntry]):
    """The record of read-only views. It lasts as long as the process, which may be a server."""

    def __init__(self) -> None:
        super().__init__(maxlen=_MOST_UNWRITTEN)


class Session:
    """What an agent has before it, since its context was last emptied."""

    def __init__(self, engine: Engine, scopes: Scopes, name: str, *, restart: bool) -> None:
        self._engine, self._name = engine, name
        self._prefix = _prefix(name)
        self._versions: dict[str, str] = {}
        self._occasions: set[tuple[str, str]] = set()
        self._restarted: datetime | None = None
        self._unsaved: list[LedgerEntry] = []
        if restart:
            scope = scopes[0] if scopes else engine.default_scope
            self._unsaved.append(self._entry(scope, new_id(), _RESTART, {}))
        entries = engine.store.read(lambda r: r.ledger(ledger.SHOWN, scopes, prefix=self._prefix))
        unwritten = list(engine.shared(_Unwritten))  # a copy, since other threads add to it
        entries += [
            entry
            for entry in unwritten
            if entry.key.startswith(self._prefix) and (scopes is None or entry.scope in scopes)
        ]
        for entry in [*sorted(entries, key=lambda entry: entry.key), *self._unsaved]:
            if entry.value["occasion"] == _RESTART:
                self._versions, self._restarted = {}, datetime.fromisoformat(entry.value["at"])
                self._occasions = set()
            self._versions |= entry.value["versions"]
            self._occasions |= {(entry.value["occasion"], id) for id in entry.value["versions"]}

    def was_told(self, memory: Memory, occasion: str) -> bool:
        """Whether it has had the memory on such an occasion, in any version."""
        return (occasion, memory.id) in self._occasions

    def has_seen(self, memory: Memory) -> bool:
        """A memory that has changed since is news again."""
        own = memory.type if memory.session == self._name else None
        recent = self._restarted is None or memory.created_at > self._restarted
        shown: bool = self._versions.get(memory.id) == to_json(memory.updated_at)
        return shown or own == "session" or (own == "conversation" and recent)

    def record(self, occasion: str, reasons: Mapping[Memory, str]) -> None:
        """`reasons` has each memory that was given. A reason quotes nothing."""
        serial = new_id()
        entries = self._unsaved + [
            self._entry(
                scope, serial, occasion, {m: reasons[m] for m in reasons if m.scope == scope}
            )
            for scope in {memory.scope for memory in reasons}
        ]
        if self._engine.read_only:
            self._engine.shared(_Unwritten).extend(entries)
        elif entries:
            self._engine.store.write(lambda writer: writer.put_ledger(entries), durable=False)

    def _entry(
        self, scope: str, serial: str, occasion: str, shown: Mapping[Memory, str]
    ) -> LedgerEntry:
        value = {
            "session": self._name,
            "at": to_json(self._engine.now()),
            "occasion": occasion,
            "versions": {memory.id: to_json(memory.updated_at) for memory in shown},
            "reasons": {memory.id: reason for memory, reason in shown.items()},
        }
        return LedgerEntry(ledger.SHOWN, scope, self._prefix + serial, value)


def showings(engine: Engine, scopes: Scopes, session: str | None, limit: int) -> list[Showing]:
    """The latest, oldest first."""
    prefix = _prefix(session) if session else ""
    entries = engine.store.read(lambda reader: reader.ledger(ledger.SHOWN, scopes, prefix=prefix))
    parts: dict[str, list[LedgerEntry]] = {}
    for entry in entries:
        if entry.value["versions"]:
            parts.setdefault(entry.key.split()[1], []).append(entry)
    latest = [parts[serial] for serial in sorted(parts)[-limit:]]
    ids = list({id for each in latest for entry in each for id in entry.value["versions"]})

    def read(reader: Reader) -> list[Showing]:
        found = reader.get(ids)
        history = reader.revisions(list(found))
        return [_showing(each, found, history) for each in latest]

    return engine.store.read(read)


def _showing(
    parts: list[LedgerEntry], found: dict[str, Memory], history: dict[str, list[Revision]]
) -> Showing:
    first = parts[0].value
    versions = {id: at for p in parts for id, at in p.value["versions"].items() if id in found}
    reasons = {id: why for part in parts for id, why in part.value.get("reasons", {}).items()}
    then = {
        id: each.before.text
        for id, at in versions.items()
        for each in history.get(id, ())
        if to_json(each.before.updated_at) == at != to_json(found[id].updated_at)
    }
    return Showing(
        datetime.fromisoformat(first["at"]),
        first["session"],
        first["occasion"],
        [found[id] for id in versions],
        {id: why for id, why in reasons.items() if id in found},
        {id: text for id, text in then.items() if text != found[id].text},
    )


def _prefix(session: str) -> str:
    return f"{digest(session):x} "
