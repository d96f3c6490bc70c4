"""The record of what each dream changed. It names memories by id and holds none of their text."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from dreamwell.checks import check_name
from dreamwell.dream.steps import Step
from dreamwell.engine import Engine
from dreamwell.errors import NotFound
from dreamwell.records import to_json
from dreamwell.results import Change, Dream, Report
from dreamwell.store import ledger
from dreamwell.store.filters import Scopes
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.protocol import Writer

_BY_THE_LLM = ("extracted", "replaced")


def counts_of(changes: Iterable[Change]) -> dict[str, int]:
    return dict(Counter(change.action for change in changes))


def record(writer: Writer, id: str, scope: str, at: datetime, steps: Sequence[Step]) -> None:
    """Add a page to a dream's journal, in the transaction that applies its steps."""
    earlier = writer.ledger(ledger.DREAM, (scope,), keys=[id])
    head = earlier[0].value if earlier else {"at": to_json(at), "pages": 0, "counts": {}}
    counts = Counter(head["counts"]) + Counter(c.action for step in steps for c in step.changes)
    page = [
        [
            [[c.action, c.id, c.reason, c.other, c.before, c.after] for c in step.changes],
            step.noted,
            step.dropped,
        ]
        for step in steps
    ]
    head = head | {"pages": head["pages"] + 1, "counts": dict(counts), "undone": False}
    writer.put_ledger(
        [
            LedgerEntry(ledger.JOURNAL, scope, f"{id} {head['pages']:06}", page),
            LedgerEntry(ledger.DREAM, scope, id, head),
        ]
    )


def steps_of(page: LedgerEntry) -> list[Step]:
    return [
        Step(
            tuple(Change(action, id, page.scope, *rest) for action, id, *rest in changes),
            tuple(_entry(page.scope, each) for each in noted),
            tuple(_entry(page.scope, each) for each in dropped),
        )
        for changes, noted, dropped in page.value
    ]


def _entry(scope: str, values: list[Any]) -> LedgerEntry:
    """It lies where its page does, which a renamed scope takes along."""
    kind, _, key, value, about = values
    return LedgerEntry(kind, scope, key, value, tuple(about))


def dreams(engine: Engine, scopes: Scopes) -> list[Dream]:
    """The dreams that changed something in the scopes, the latest first."""
    heads: dict[str, list[dict[str, Any]]] = {}
    for entry in engine.store.read(lambda reader: reader.ledger(ledger.DREAM, scopes)):
        heads.setdefault(entry.key, []).append(entry.value)
    return [
        Dream(
            id,
            datetime.fromisoformat(parts[0]["at"]),
            dict(sum((Counter(part["counts"]) for part in parts), Counter[str]())),
            all(part["undone"] for part in parts),
            any(name in part["counts"] for part in parts for name in _BY_THE_LLM),
        )
        for id, parts in sorted(heads.items(), reverse=True)
    ]


def dream_named(engine: Engine, id: str, scopes: Scopes = None) -> Dream:
    check_name("dream id", id)
    for dream in dreams(engine, scopes or engine.scopes):
        if dream.id == id:
            return dream
    there = " in that scope" * (scopes not in (None, engine.scopes))
    raise NotFound(f"No dream {id!r} has changed anything{there}; `dreams` lists those that have.")


def pages_of(engine: Engine, id: str, scopes: Scopes) -> list[LedgerEntry]:
    return engine.store.read(lambda reader: reader.ledger(ledger.JOURNAL, scopes, prefix=f"{id} "))


def changes_of(engine: Engine, id: str) -> Iterator[Change]:
    pages = pages_of(engine, dream_named(engine, id).id, engine.scopes)
    return (change for page in pages for step in steps_of(page) for change in step.changes)


def report_of(engine: Engine, id: str, *, with_changes: bool) -> Report:
    dream = dream_named(engine, id)
    changes = list(changes_of(engine, id)) if with_changes else []
    counts = counts_of(changes) if with_changes else dream.counts
    return Report(id, dream.at, changes, counts, undone=dream.undone)
