"""Fixes: lessons whose task is an error's signature, and whose record the exit codes keep."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import NamedTuple

from dreamwell.agents.repairs import Repair
from dreamwell.context.notes import byline, inert_line
from dreamwell.engine import Engine
from dreamwell.ids import new_id
from dreamwell.learn.confidence import lesson_of
from dreamwell.lesson_records import FIX, Outcome, strategy_of, strings_in, tally_of, with_tally
from dreamwell.records import GLOBAL, TEAM, Memory, to_json
from dreamwell.results import Lesson
from dreamwell.store import ledger
from dreamwell.store.filters import Filter, Scopes, labels_of
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.protocol import Reader
from dreamwell.text import commands, shell
from dreamwell.text.characters import hash_key
from dreamwell.text.commands import Change
from dreamwell.text.failures import blanked
from dreamwell.text.passages import gist
from dreamwell.write.edits import Edits

_MOST_READ = 1000
_LONGEST_STRATEGY = 225
_TYPED_WORDS = 5  # of a signature in a row, which is how people retell an error
_RUNS_KEPT = 20
_NEARLY_ALWAYS = 0.75
_FEWEST_RUNS = 3


class Fix(NamedTuple):
    memory: Memory
    lesson: Lesson

    @property
    def is_risky(self) -> bool:
        quoted = commands.quotes_a_risky_command(self.lesson.strategy)
        return quoted or any(map(commands.is_risky, self.lesson.steps))

    def line(self, zone: tzinfo, lead: str = "for this error") -> str:
        """It leaves the error out: what a tool printed is matched, and never passed on."""
        lesson, day = self.lesson, self.memory.updated_at.astimezone(zone).date()
        went = f"{lesson.successes + lesson.partials} of {lesson.uses}"
        strategy = inert_line(lesson.strategy, _LONGEST_STRATEGY)
        name = f"[{inert_line(lesson.id)}]{byline(self.memory)}"
        return f"- {day} fix {name} {lead} (worked {went}): {strategy}"


def count_repair(
    edits: Edits, scope: str, session: str, repair: Repair, at: datetime, told: Memory | None = None
) -> None:
    """Count it toward its fix, which a success founds. `told` is the turn that explains it."""
    keys = [_key(repair._replace(changes=(each,), ran=())) for each in repair.changes]
    # Its owner may have made a fix global.
    names = [(home, key) for home in (scope, GLOBAL) for key in (*keys, _key(repair))]
    edits.flush()
    known = edits.writer.by_key(names)
    # A known fix that came with other changes gets the credit.
    fix = next((known[name] for name in names if name in known), None)
    fix = fix or _teammates(edits.writer, _founded(scope, session, repair, at, None))
    if fix is None and repair.outcome != "failure":
        fix = _founded(scope, session, repair, at, told)
        edits.note(*([ledger.quote(fix, told.id)] if told else ()))
    if fix and fix.state == "live":
        tally = tally_of(fix).counting(Outcome(int(at.timestamp()), new_id(), repair.outcome))
        edits.put(with_tally(fix, tally, (), max(at, fix.updated_at)))


def _teammates(reader: Reader, own: Memory) -> Memory | None:
    """A teammate's fix with the same error and remedy. It gains the details that are not shared."""
    where = Filter((own.scope,), ("lesson",), labels=labels_of((), {"domain": FIX}), source=TEAM)
    for fix in reader.page(where, _MOST_READ, "newest")[0]:
        # It may go on with a quotation.
        if fix.text == own.text and f"{strategy_of(fix)}.".startswith(f"{strategy_of(own)}."):
            return replace(fix, metadata=own.metadata | fix.metadata)
    return None


def _key(repair: Repair) -> str:
    ran = (shell.form_of(commands.main_step(each)) for each in repair.ran)
    parts = repair.edited or (*ran, *(word for each in repair.changes for word in each))
    return f"fix-{hash_key(repair.signature, *parts)}"


def _founded(scope: str, session: str, repair: Repair, at: datetime, told: Memory | None) -> Memory:
    done = [f"first run `{each}`" for each in repair.ran] + list(map(_phrase, repair.changes))
    done += [f"edit {', '.join(repair.edited[:3])}"] if repair.edited else []
    strategy = "; ".join(done)
    if told and (room := _LONGEST_STRATEGY - len(strategy) - 4) > 40:
        strategy += '. "' + gist(told.text, f"{repair.signature} {strategy}", room) + '"'
    replaced = set(shell.forms(repair.failed)) - set(shell.forms(repair.working))
    metadata = {
        "strategy": strategy,
        "domain": FIX,
        "steps": _steps(repair),
        "files": list(repair.edited),
        "replaces": sorted(replaced) if repair.changes else [],
    }
    memory = Memory(id=new_id(), text=repair.signature, type="lesson", created_at=at, updated_at=at)
    return replace(memory, scope=scope, key=_key(repair), session=session, metadata=metadata)


def _steps(repair: Repair) -> list[str]:
    """The commands that the fix would have an agent run."""
    added = [each.new.removesuffix(" &&") for each in repair.changes if each.new.endswith("&&")]
    if not repair.changes:
        return [*repair.ran]
    main = commands.main_step(repair.working)
    program = shell.bare(main)[:1]
    # Its arguments were for the task at hand, unless they are what has changed.
    within = [each for each in repair.changes if "&&" not in each.old + each.new]
    has_new_arguments = any([each.new] != program for each in within)
    return [*repair.ran, *added, *([" ".join(main)] if has_new_arguments else program)]


def _phrase(change: Change) -> str:
    old, new = change
    if new.endswith("&&"):
        return f"first run `{new.removesuffix(' &&')}`"
    if old and new:
        return f"use `{new}` in place of `{old}`"
    return f"add `{new}`" if new else f"drop `{old}`"


def fixes_for(engine: Engine, scopes: Scopes, text: str, *, typed: bool = False) -> list[Fix]:
    """The fixes for the errors in a text, best first. A person may have `typed` part of one."""
    stored = _stored(engine, scopes)
    words = f" {blanked(text)} " if stored else ""
    found = [each for each in stored if any(_ways_to_tell(each, words, typed))]
    return _ranked(engine, found)


def marks_of_fixes(engine: Engine, scopes: Scopes) -> set[str]:
    """A word of each one's error, and the forms that it would have an agent avoid."""
    fixes = _stored(engine, scopes)
    marks = {f"prints {max(fix.text.split(), key=len)}" for fix in fixes}
    return marks | {f"fails {form}" for fix in fixes for form in strings_in(fix, "replaces")}


def _ways_to_tell(fix: Memory, words: str, typed: bool) -> Iterator[bool]:
    own = fix.text.split()
    yield f" {fix.text} " in words
    for start in range(len(own) - _TYPED_WORDS + 1 if typed else 0):
        run = own[start : start + _TYPED_WORDS]
        yield f" {' '.join(run)} " in words and sum(map(len, run)) >= 5 * _TYPED_WORDS


def _stored(engine: Engine, scopes: Scopes) -> list[Memory]:
    where = Filter(
        scopes, ("lesson",), labels=labels_of((), {"domain": FIX}), unexpired_at=engine.now()
    )
    return engine.store.read(lambda reader: reader.page(where, _MOST_READ, "newest")[0])


def _ranked(engine: Engine, memories: list[Memory]) -> list[Fix]:
    """One that has stopped working is left out."""
    found = (Fix(memory, lesson_of(engine, memory)) for memory in memories)
    return sorted((f for f in found if not f.lesson.warning), key=lambda f: -f.lesson.confidence)


def count_run(edits: Edits, scope: str, command: str, signature: str | None, at: datetime) -> None:
    """Keep how each form in a command fared. `signature` is that of its failure, if it failed."""
    forms = shell.forms(command)
    if signature is not None:  # the steps after the one that failed did not run
        blamed = (n for n, form in enumerate(forms, 1) if form.split()[0] in signature.split())
        forms = forms[: next(blamed, len(forms))]
    before = _runs(edits.writer, (scope,), forms)
    entries = []
    for form in forms:
        mark = "x" if signature is not None and form == forms[-1] else "."
        value = {"at": to_json(at), "runs": (before.get(form, "") + mark)[-_RUNS_KEPT:]}
        entries.append(LedgerEntry(ledger.COMMAND, scope, hash_key(form), value))
    edits.writer.put_ledger(entries)


def _runs(reader: Reader, scopes: Scopes, forms: list[str]) -> dict[str, str]:
    named = {hash_key(form): form for form in forms}
    entries = reader.ledger(ledger.COMMAND, scopes, keys=list(named)) if named else []
    return {named[entry.key]: entry.value["runs"] for entry in entries}


def doomed(engine: Engine, scopes: Scopes, command: str) -> Iterator[tuple[str, Fix]]:
    """For each form in a command that has nearly always failed: its record, and what works."""
    forms = shell.forms(command)
    for form, runs in engine.store.read(lambda reader: _runs(reader, scopes, forms)).items():
        failures = runs.count("x")
        if failures < _FEWEST_RUNS or failures < _NEARLY_ALWAYS * len(runs) or runs.endswith(".."):
            continue
        replacing = [
            each for each in _stored(engine, scopes) if form in strings_in(each, "replaces")
        ]
        record = f"`{inert_line(form, 60)}` failed {failures} of its last {len(runs)} runs here"
        yield from [(record, fix) for fix in _ranked(engine, replacing) if not fix.is_risky][:1]
