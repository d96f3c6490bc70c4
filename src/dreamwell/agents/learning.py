"""What is learnt from a session as it is captured: its log, its rules and its fixes."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path

from dreamwell.agents.fixes import count_repair, count_run
from dreamwell.agents.handoff import asks_where_we_were
from dreamwell.agents.repairs import Trouble, Troubles
from dreamwell.agents.rules import keep_rule
from dreamwell.agents.sessions import Log, left_to_do, log_of
from dreamwell.agents.switches import records_commands
from dreamwell.agents.transcript import Action, Entry, Turn
from dreamwell.engine import Engine
from dreamwell.project import path_in_project
from dreamwell.records import Memory, to_json
from dreamwell.store import ledger
from dreamwell.store.ledger import LedgerEntry
from dreamwell.text.characters import hash_key
from dreamwell.text.failures import signature
from dreamwell.text.instructions import instructions_in
from dreamwell.text.secrets import mask, mask_name
from dreamwell.text.shell import compact
from dreamwell.text.traits import announces
from dreamwell.write.edits import Edits

_COMMANDS_KEPT = 40
_FILES_KEPT = 100
_FILES_OF_A_TURN = 12
_OUTPUT_READ = 20_000
_AN_ANSWER = 200  # characters; a shorter reply without any work is "see you tomorrow"
_SWITCHES_BRANCH = re.compile(r"\bgit (?:switch(?: -[cC]| --create)?|checkout -[bB]) (\w[\w./-]*)")


@dataclass
class _Activity:
    """What one capture of a session leaves for the next."""

    session: str
    at: str = ""
    commands: list[dict[str, object]] = field(default_factory=list)
    troubles: list[dict[str, object]] = field(default_factory=list)
    prompt: str = ""
    answer: str = ""
    """The ids of the last prompt and the last answer."""
    worked: bool = False
    edited: list[str] = field(default_factory=list)
    """The files since the last answer."""


def learn_from(
    engine: Engine,
    edits: Edits,
    scope: str,
    session: str,
    client: str,
    entries: Sequence[tuple[Entry, str | None]],
) -> None:
    """Take in a session's new entries, in order, each with the id of its stored turn.

    Actions and chatter have no id, and are not masked yet.
    """
    name = mask_name(session, set()) if engine.settings.mask_secrets else session
    learner = _Learner(engine, edits, scope, name, client, entries[0][0].at or edits.now)
    for position, (entry, id) in enumerate(entries):
        learner.place(entry)
        if isinstance(entry, Action):
            learner.act(entry)
        elif entry.role == "user":
            learner.hear(entry, edits.find(id) if id else None)
        else:
            following = entries[position + 1][0] if position + 1 < len(entries) else None
            is_last = following is None or (
                isinstance(following, Turn) and following.role == "user"
            )
            if is_last and id and not announces(entry.text):
                learner.close(edits.require(id))
    learner.save()


class _Learner:
    def __init__(
        self, engine: Engine, edits: Edits, scope: str, session: str, client: str, at: datetime
    ) -> None:
        self._engine, self._edits, self._scope, self._at = engine, edits, scope, at
        self._allowed = engine.settings.agents
        self._records = self._allowed.fixes and records_commands(edits.writer)
        self._learns = self._records and engine.settings.learning.enabled
        self._log = log_of(edits.writer, (scope,), session) or Log(
            session, client, *[to_json(at)] * 2
        )
        kept = edits.writer.ledger(ledger.ACTIVITY, (scope,), keys=[hash_key(session)])
        self._state = _Activity(**kept[0].value) if kept else _Activity(session)
        self._troubles = Troubles([Trouble(**each) for each in self._state.troubles])  # type: ignore[arg-type]

    def place(self, entry: Entry) -> None:
        self._at, log = entry.at or self._edits.now, self._log
        log.at = to_json(max(self._at, datetime.fromisoformat(log.at)))
        if (branch := self._masked(entry.branch or "")) not in ("", "HEAD", log.reported):
            log.branch = log.reported = branch

    def hear(self, turn: Turn, stored: Memory | None) -> None:
        answered = self._edits.find(self._state.answer) if self._state.answer else None
        if answered and not stored:
            self._edits.put(replace(answered, metadata=answered.metadata | {"final": True}))
        if not stored or asks_where_we_were(stored.text, is_first=True):
            return  # the task before it goes on
        self._state.prompt, self._state.worked = stored.id, False
        if len(stored.text) < _AN_ANSWER and self._log.turns and left_to_do(stored.text):
            self._log.turns["left"] = stored.id
        if self._allowed.rules and not turn.scripted:
            for said in instructions_in(stored.text, refuses=bool(turn.answers)):
                keep_rule(self._edits, said, stored, answered, self._engine.zone)

    def act(self, action: Action) -> None:
        self._note_work()
        files = [self._masked(path_in_project(f, Path(action.cwd or "."))) for f in action.files]
        if files and not action.failed and self._allowed.files:
            self._state.edited = _with(self._state.edited, files)[-_FILES_OF_A_TURN:]
            self._log.files = _with(self._log.files, files)[-_FILES_KEPT:]
        if files and not action.failed:
            self._troubles.edit(files)
        if action.command:
            self._run(compact(self._masked(action.command)), action)

    def _run(self, command: str, action: Action) -> None:
        if not action.failed and (switch := _SWITCHES_BRANCH.search(command)):
            self._log.branch = switch[1]
        if self._records:
            record = {"command": command, "failed": action.failed}
            self._state.commands = [*self._state.commands, record][-_COMMANDS_KEPT:]
        if not self._learns:
            return
        output = action.output[-_OUTPUT_READ:]
        output = self._masked(output) if action.failed else output
        # A test that fails is no fault of the command that runs it.
        if (cause := signature(output) if action.failed else None) or not action.failed:
            count_run(self._edits, self._scope, command, cause, self._at)
        for repair in self._troubles.run(command, output, failed=action.failed):
            count_repair(self._edits, self._scope, self._log.session, repair, self._at)

    def close(self, answer: Memory) -> None:
        """Take the words with which the assistant ends its turn."""
        state, turns = self._state, self._log.turns
        left = left_to_do(answer.text)
        if state.worked or left or len(answer.text) >= _AN_ANSWER:
            self._note_work()
            turns["ended"] = answer.id
        turns |= {"left": answer.id} if left else {}
        if state.edited:
            self._edits.put(replace(answer, metadata=answer.metadata | {"files": state.edited}))
        for repair in self._troubles.close(answer.text):
            count_repair(self._edits, self._scope, self._log.session, repair, self._at, answer)
        state.answer, state.edited, state.worked = answer.id, [], False

    def save(self) -> None:
        state, session = self._state, self._log.session
        state.at, state.troubles = self._log.at, [asdict(each) for each in self._troubles.open]
        activity = LedgerEntry(ledger.ACTIVITY, self._scope, hash_key(session), asdict(state))
        self._edits.note(activity, self._log.entry(self._scope))

    def _note_work(self) -> None:
        """The last prompt was a task, and no farewell."""
        self._state.worked, turns = True, self._log.turns
        if self._state.prompt and turns.get("asked") != self._state.prompt:
            turns.setdefault("first", self._state.prompt)
            turns["asked"] = self._state.prompt
            turns.pop("ended", None)

    def _masked(self, text: str) -> str:
        return mask(text, set()) if self._engine.settings.mask_secrets else text


def _with(files: list[str], more: list[str]) -> list[str]:
    return list(dict.fromkeys([*files, *more]))
