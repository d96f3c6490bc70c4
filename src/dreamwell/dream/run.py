"""One dream: for each scope, orient, gather, plan and apply. And when a dream is due."""

import json
from collections.abc import Collection, Mapping
from contextlib import nullcontext
from datetime import datetime, timedelta
from typing import Any

from dreamwell.dream.apply import OtherWriters, apply, lease_on
from dreamwell.dream.journal import counts_of
from dreamwell.dream.plan import plan_of
from dreamwell.dream.snapshot import Snapshot, gather, orient
from dreamwell.dream.steps import Step
from dreamwell.engine import Engine
from dreamwell.ids import new_id
from dreamwell.progress import progress
from dreamwell.records import to_json
from dreamwell.results import Report
from dreamwell.store import ledger
from dreamwell.store.bookmarks import Bookmark, Bookmarks
from dreamwell.store.filters import Filter, Scopes
from dreamwell.store.lease import Busy
from dreamwell.store.ledger import WHOLE_STORE, LedgerEntry
from dreamwell.store.paging import stored_scopes
from dreamwell.store.protocol import Reader
from dreamwell.topics.build import update_topics
from dreamwell.write.edits import Edits
from dreamwell.write.vectors import embed_written

Changed = Collection[int] | None
"""The numbers written since a scope's last dream, or None if that is not known."""

_HOUR = timedelta(hours=1)


def dream(engine: Engine, scopes: Scopes, *, dry_run: bool) -> Report:
    run = _Run(engine)
    changed = _changed(engine, engine.store.read(lambda reader: stored_scopes(reader, scopes)))
    with progress("Dreaming", len(changed), " scopes") as advance:
        for scope, numbers in changed.items():
            if dry_run:
                run.steps += run.plan(scope, numbers)[1]
            else:
                run.dream(scope, numbers)
            advance(1)
    if not dry_run:
        run.finish()
    changes = [change for step in run.steps for change in step.changes]
    skipped = run.planned - len(changes)
    return Report(
        run.id, run.now, changes, counts_of(changes), skipped, dry_run, False, run.notices
    )


class _Run:
    def __init__(self, engine: Engine) -> None:
        self.id = new_id()
        self.now = engine.now()
        self.steps: list[Step] = []
        self.planned = 0
        self.notices: list[str] = []
        self._engine = engine
        self._watch = OtherWriters(engine)
        self._dreamt: list[str] = []

    def plan(self, scope: str, changed: Changed) -> tuple[Snapshot, list[Step], dict[str, Any]]:
        snapshot = orient(self._engine, scope, self.now, log_lost=changed is None)
        gather(self._engine, snapshot, changed)
        steps, roster = plan_of(snapshot, self._engine.settings)
        self.planned += sum(len(step.changes) for step in steps)
        return snapshot, steps, roster

    def dream(self, scope: str, changed: Changed) -> None:
        lease = lease_on(scope)
        try:
            with lease.held(self._engine.store):
                snapshot, steps, roster = self.plan(scope, changed)
                already = len(self.steps)
                apply(self._watch, lease, self.id, steps, self.steps)
                # After a skipped step the roster is not true, and the next dream reads everything.
                complete = len(self.steps) - already == len(steps)
                self._save_roster(scope, roster if complete else roster | {"settings": None})
                ended = (c.id for step in steps for c in step.changes if "state" in c.after)
                gone = [snapshot.numbers[id] for id in ended if id in snapshot.numbers]
                update_topics(self._engine, scope, None if changed is None else {*changed, *gone})
            self._dreamt.append(scope)
        except Busy as error:
            self.notices.append(str(error))

    def finish(self) -> None:
        """A dream that is killed before this leaves the old marks, and the next looks again."""

        def mark(edits: Edits) -> None:
            position, missed = self._watch.position, self._watch.missed
            value = {
                "at": to_json(self.now),
                "position": None if missed is None else position,
                "missed": sorted(missed or ()),
            }
            edits.note(
                *(LedgerEntry(ledger.DREAM_MARK, scope, "", value) for scope in self._dreamt)
            )

        if self._dreamt:
            self._watch.edit(mark)
        if summaries := [step.created for step in self.steps if step.created]:
            self.notices += embed_written(self._engine, summaries)

    def _save_roster(self, scope: str, roster: dict[str, Any]) -> None:
        entry = LedgerEntry(ledger.ROSTER, scope, "", roster)
        self._engine.store.write(lambda writer: writer.put_ledger([entry]), durable=False)


def _changed(engine: Engine, scopes: list[str]) -> dict[str, Changed]:
    """Scopes that were dreamt together share a place in the log, which is then read once."""
    changed: dict[str, Changed] = dict.fromkeys(scopes)
    together: dict[str, list[LedgerEntry]] = {}
    for mark in engine.store.read(lambda reader: reader.ledger(ledger.DREAM_MARK, tuple(scopes))):
        together.setdefault(json.dumps(mark.value), []).append(mark)
    for marks in together.values():
        if (found := _changed_since(engine, marks[0].value)) is not None:
            changed |= {mark.scope: found.get(mark.scope, []) for mark in marks}
    return changed


def _changed_since(engine: Engine, mark: Mapping[str, Any]) -> dict[str, list[int]] | None:
    _, numbers = engine.store.read(lambda reader: reader.changes(mark["position"]))
    if numbers is None:
        return None
    by_scope: dict[str, list[int]] = {}
    for number, memory in engine.by_number(sorted({*numbers, *mark["missed"]})):
        by_scope.setdefault(memory.scope, []).append(number)
    return by_scope


def dream_when_due(engine: Engine) -> dict[str, Any] | None:
    """The chore for `upkeep`. Returns the dream's id and counts, or None if none was due."""
    if not due_scopes(engine):
        return None
    # Servers on one store find the same scopes due. One of them dreams, and the rest go on.
    turn = lease_on(WHOLE_STORE).held(engine.store) if engine.scopes is None else nullcontext()
    try:
        with turn:
            if not (scopes := due_scopes(engine)):
                return None
            report = dream(engine, scopes, dry_run=False)
    except Busy:
        return None
    return {"id": report.id, "counts": report.counts, "notices": report.notices}


def due_scopes(engine: Engine) -> tuple[str, ...]:
    """The scopes never dreamt, dreamt an interval ago, or written by enough sessions since."""
    rules, now = engine.settings.consolidation, engine.now()
    if not rules.dream_enabled or engine.read_only:
        return ()

    def is_due(reader: Reader, scope: str, last: datetime | None) -> bool:
        # A mark from the future, left by a wrong clock, must not put dreams off.
        if last is None or abs(now - last) / _HOUR >= rules.dream_interval_hours:
            return True
        since = Filter(scopes=(scope,), since=last + timedelta(microseconds=1))
        sessions = reader.count(since, by=["session"]).keys() - {(None,)}
        return len(sessions) >= rules.dream_min_sessions

    def find(reader: Reader) -> tuple[str, ...]:
        bookmarks, chore = engine.shared(Bookmarks), ("dream", engine.scopes)
        position, news = bookmarks.news(reader, chore, now)
        changed = None if news is None else tuple(sorted({memory.scope for memory in news}))
        marks = reader.ledger(ledger.DREAM_MARK, changed)
        last = {mark.scope: datetime.fromisoformat(mark.value["at"]) for mark in marks}
        names = reader.scope_names() if changed is None else changed
        if not (due := tuple(name for name in names if is_due(reader, name, last.get(name)))):
            # An hour at most, which also keeps any interval within the range of a date.
            hours = (rules.dream_interval_hours - (now - at) / _HOUR for at in last.values())
            whole = (now, now + min([1, *hours]) * _HOUR)
            bookmarks[chore] = Bookmark(position, whole if news is None else bookmarks[chore].holds)
        return due

    return engine.store.read(find)
