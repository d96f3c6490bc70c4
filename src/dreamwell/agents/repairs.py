"""Following a session's failures to what got past them. Nothing here reads or writes a store."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from dreamwell.text import commands, shell
from dreamwell.text.commands import Change
from dreamwell.text.failures import blanked, is_failed_test, signature

_PATIENCE = 8  # commands, after which a success is no longer put down to what came before it
_MOST_CHANGED_WORDS = 4
_MOST_STEPS = 2
_FEWEST_WORDS_FOR_EDITS = 5
"""Edits cure "SyntaxError: invalid syntax" too, but never twice in the same way."""


class Repair(NamedTuple):
    """One way of getting past an error, and how it went."""

    signature: str
    outcome: str
    failed: str
    working: str
    changes: tuple[Change, ...] = ()
    ran: tuple[str, ...] = ()
    """Commands that came first."""
    edited: tuple[str, ...] = ()


@dataclass
class Trouble:
    """A failure, and what the session has done since."""

    signature: str
    command: str
    ran: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    age: int = 0
    passed: str = ""
    """The command that passed after the edits. The repair then waits for its explanation."""


@dataclass
class Troubles:
    open: list[Trouble]

    def edit(self, files: list[str]) -> None:
        for trouble in self.open:
            trouble.edited += [f for f in files if f not in trouble.edited and not trouble.passed]

    def run(self, command: str, output: str, *, failed: bool) -> list[Repair]:
        """The repairs that this command has put to the test."""
        repairs, printed = [], blanked(output) if self.open else ""
        for trouble in list(self.open):
            trouble.age += 1
            if trouble.age > _PATIENCE:
                self.open.remove(trouble)
            elif trouble.passed:
                continue
            elif _is_retry(trouble, command):
                persists = trouble.signature in printed
                outcome = "success" if not failed or is_failed_test(output) else "partial"
                repairs += self._retried(trouble, command, "failure" if persists else outcome)
            elif not (failed or shell.only_looks(command)):
                trouble.ran.append(command)
        if failed and (its := signature(output)):
            same = next((each for each in self.open if each.signature == its), None)
            self.open = [each for each in self.open if each is not same]
            self.open.append(Trouble(its, command, edited=same.edited if same else []))
        return repairs

    def close(self, words: str) -> Iterator[Repair]:
        """The repairs that an answer explains, also those that were never put to the test."""
        for trouble in list(self.open):
            named = [each for each in trouble.ran[-1:] if _is_named(each, words)]
            if trouble.passed:
                yield _repair(trouble, trouble.passed, "success")
            elif named and not trouble.edited:
                yield Repair(trouble.signature, "partial", trouble.command, "", ran=tuple(named))
            else:
                continue
            self.open.remove(trouble)

    def _retried(self, trouble: Trouble, command: str, outcome: str) -> list[Repair]:
        repair = _repair(trouble, command, outcome)
        if outcome == "failure":
            self.open[self.open.index(trouble)] = replace(trouble, command=command, ran=[], age=0)
        elif outcome == "success" and repair.edited:
            trouble.passed, trouble.age = command, _PATIENCE // 2
            return []
        else:
            self.open.remove(trouble)
        # Another error may only have come first, unless the command itself was mended.
        is_doubtful = outcome == "partial" and (repair.edited or repair.ran or _adds_a_step(repair))
        did_something = repair.changes or repair.ran or repair.edited
        return [repair] if did_something and not is_doubtful else []


def _is_retry(trouble: Trouble, command: str) -> bool:
    looks = shell.only_looks(command) and not shell.only_looks(trouble.command)
    is_alike = commands.is_retry(trouble.command, command)
    return is_alike and not looks and not _is_another_job(trouble, command)


def _is_another_job(trouble: Trouble, command: str) -> bool:
    """`make migrate` is no retry of `make test`, unless the error was about the word "test"."""
    failed, later = (
        shell.form_of(commands.main_step(each)).split() for each in (trouble.command, command)
    )
    has_other_job = min(len(failed), len(later)) > 1 and failed[-1] not in later
    return has_other_job and failed[0] == later[0] and failed[-1] not in trouble.signature.split()


def _repair(trouble: Trouble, command: str, outcome: str) -> Repair:
    """Of all that happened between two runs, what most likely made the difference."""
    repair = Repair(trouble.signature, outcome, trouble.command, command)
    changes = commands.changes(trouble.command, command)
    if decisive := tuple(each for each in changes if _is_decisive(each, trouble)):
        return repair._replace(changes=decisive)
    ran = tuple(trouble.ran[-_MOST_STEPS:])
    if trouble.edited:
        if len(_words_of(trouble.signature)) < _FEWEST_WORDS_FOR_EDITS:
            return repair
        return repair._replace(edited=tuple(sorted(trouble.edited)), ran=ran)
    words = sum(len(max(each, key=len).split()) for each in changes if not each.new.endswith("&&"))
    if words > _MOST_CHANGED_WORDS:
        return repair
    return repair._replace(changes=tuple(changes), ran=ran)


def _is_decisive(change: Change, trouble: Trouble) -> bool:
    """Whether it replaces the program, or drops a step that the error names."""
    if change.old.endswith("&&") and _words_of(blanked(change.old)) <= _words_of(trouble.signature):
        return True
    return change.old.split()[:1] == shell.bare(commands.main_step(trouble.command))[:1]


def _words_of(blanked_text: str) -> set[str]:
    return set(blanked_text.split()) - {"_"}


def _adds_a_step(repair: Repair) -> bool:
    return any(each.new.endswith("&&") for each in repair.changes)


def _is_named(command: str, words: str) -> bool:
    form = shell.form_of(commands.main_step(command))
    return f"`{form}" in words or (" " in form and form in words)
