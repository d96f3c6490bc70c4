"""Keeping what happens in a session: bit by bit, and each entry once.

Two kinds of mark make that so. CAPTURED says that a turn has been stored, or kept out on purpose.
LEARNED_FROM says that an entry has been passed on, which an import does after storing the turns.
"""

import time
from collections.abc import Sequence
from datetime import datetime
from itertools import chain
from pathlib import Path

from dreamwell.agents.clients import client_named
from dreamwell.agents.learning import learn_from
from dreamwell.agents.rules import forget_rules_from
from dreamwell.agents.switches import is_capturing
from dreamwell.agents.transcript import Action, Entry, Turn, spoken
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput
from dreamwell.files import AnyPath, path_of
from dreamwell.project import branch_of
from dreamwell.store import ledger
from dreamwell.store.filters import Filter
from dreamwell.store.paging import batched, memories_in
from dreamwell.text.characters import canonical, hash_key
from dreamwell.text.chatter import is_chatter
from dreamwell.text.secrets import mask
from dreamwell.text.words import listed
from dreamwell.write.drafts import draft_of
from dreamwell.write.edits import Edits, edit
from dreamwell.write.upsert import Upserter

_STEPS_AT_ONCE = 500
_LONGEST_TURN = 20_000  # characters; more than that is a pasted file
_LONGEST_ANSWERED = 500

Placed = tuple[Entry, str | None]
"""An entry, with the id of its memory if it has one."""


def is_worth_keeping(turn: Turn) -> bool:
    """Chatter is not. "Never change the tests" has only its words, and is."""
    if not is_chatter(turn.text[:2000]):
        return True
    words = turn.text[:2000].lower().replace("n't", " not").replace("n’t", " not").split()
    cues = listed("ALWAYS") | listed("NEGATIONS")
    # The cue needs a verb and an object after it, which "no thanks" and "not now" lack.
    return turn.role == "user" and not cues.isdisjoint(words[:-2])


class Capture:
    """Stores text only; upkeep adds the vectors."""

    def __init__(
        self, engine: Engine, scope: str, session: str, client: str = "claude-code"
    ) -> None:
        self._engine, self._scope, self._session = engine.with_marks(scope), scope, session
        self._client = client_named(client)
        self._prefix = hash_key(session) + " "

    def catch_up(
        self,
        transcript: AnyPath | None = None,
        reply: str | None = None,
        summary: str | None = None,
        timeout: float | None = None,
    ) -> bool:
        """All that `Dreamwell.capture` is given. Returns False if the timeout cut that short."""
        if transcript is not None and not self.transcript(path_of(transcript), timeout):
            return False
        if reply:
            self.reply(reply)
        if summary:
            self.summary(summary)
        return True

    def transcript(self, path: Path, timeout: float | None = None) -> bool:
        """Take what was added since last time. Returns False if the timeout cut that short."""
        deadline = None if timeout is None else time.monotonic() + timeout
        key = hash_key(str(path), self._session)
        position = self.position(key)
        try:
            steps = self._client.read_transcript(path, self._session, position)
            for batch in batched(steps, _STEPS_AT_ONCE):
                entries = self._with_branch([each for step in batch for each in step.entries])
                self.take(entries, ledger.mark(ledger.CAPTURE_OFFSET, key, batch[-1].position))
                if len(batch) == _STEPS_AT_ONCE and deadline and time.monotonic() > deadline:
                    return False
        except FileNotFoundError:
            pass  # a session that has had no prompt has no transcript
        except OSError as error:
            raise InvalidInput(f"Cannot read {path} ({error.strerror}); check it.") from error
        return True

    def position(self, key: str) -> int:
        """How far the transcript with this key has been read."""
        read = self._engine.store.read
        return int(read(lambda r: ledger.read_marks(r, ledger.CAPTURE_OFFSET, [key])).get(key, 0))

    def reply(self, text: str) -> None:
        """The last reply, which the transcript may not have yet."""
        self.take([Turn("assistant", spoken(text), session=self._session)])

    def summary(self, text: str) -> None:
        """A compaction's summary, unless it could retell a turn that was erased or kept out."""

        def keep(edits: Edits) -> None:
            ids = list(
                ledger.read_marks(edits.writer, ledger.CAPTURED, prefix=self._prefix).values()
            )
            if None not in ids and len(edits.writer.get(ids)) == len(set(ids)):
                self._store(edits, [Turn("", spoken(text))], "session")

        edit(self._engine, keep)

    def take(self, entries: Sequence[Entry], *marks: ledger.LedgerEntry) -> None:
        """Store the turns, and then pass on the entries that are new."""

        def keep(edits: Edits) -> None:
            new = self._unlearnt(edits, self._store(edits, entries, "conversation"))
            edits.note(*marks)
            edits.flush()
            if is_capturing(edits.writer, self._scope) and (
                kept := self._without_rewound(edits, _without_kept_out(edits, new))
            ):
                learn_from(self._engine, edits, self._scope, self._session, self._client.name, kept)

        edit(self._engine, keep)

    def keys_of(self, turn: Turn) -> tuple[str, str]:
        """A turn is known by its words in this session, and by its time in a fork of it."""
        words = hash_key(turn.role, canonical(turn.text))
        return self._prefix + words, hash_key(self._scope, self._moment_of(turn), words)

    def record_of(self, turn: Turn, type: str) -> dict[str, object]:
        text = self._masked(turn.text)
        if len(text) > _LONGEST_TURN:
            text = f"{text[: _LONGEST_TURN // 2]}\n…\n{text[-_LONGEST_TURN // 2 :]}"
        answered = self._masked(turn.answers)[:_LONGEST_ANSWERED]
        return {
            "text": text,
            "type": type,
            "author": turn.role or None,
            "session": self._session,
            "source": self._client.name,
            "created_at": turn.at,
            "metadata": {"answers": answered} if answered else None,
        }

    def _masked(self, text: str) -> str:
        """This comes before any cut, so that no secret loses the end by which it is known."""
        return mask(text, set()) if self._engine.settings.mask_secrets else text

    def _moment_of(self, entry: Entry) -> str:
        return str(entry.at or entry.uuid or self._session)

    def _with_branch(self, entries: list[Entry]) -> list[Entry]:
        folder = next((each.cwd for each in entries if each.cwd), None)
        if self._client.logs_branches or not (branch := folder and branch_of(Path(folder))):
            return entries
        return [each._replace(branch=branch) for each in entries]

    def _store(self, edits: Edits, entries: Sequence[Entry], type: str) -> list[Placed]:
        # While capture is off, turns are marked all the same: switching it on must not fetch them.
        on = is_capturing(edits.writer, self._scope)
        turns = [each for each in entries if isinstance(each, Turn)]
        keys = {turn: self.keys_of(turn) for turn in turns if is_worth_keeping(turn)}
        seen = ledger.read_marks(edits.writer, ledger.CAPTURED, chain(*keys.values()))
        if any(turn.had_private for turn in turns):  # so that no summary retells those words
            edits.note(ledger.mark(ledger.CAPTURED, self._prefix + "private", None))
        upserter = Upserter(edits, [], self._scope, dedupe=False, importing=True)
        ids: dict[Entry, str | None] = {}
        for turn, its_keys in keys.items():
            id = next((seen[key] for key in its_keys if key in seen), None)
            if on and seen.keys().isdisjoint(its_keys):
                draft = draft_of(self.record_of(turn, type), masking=False)
                id = upserter.upsert(draft)[1].id
            edits.note(*(ledger.mark(ledger.CAPTURED, k, id) for k in its_keys if k not in seen))
            seen |= dict.fromkeys(its_keys, id)
            ids[turn] = id
        return [(each, ids.get(each)) for each in entries]

    def _unlearnt(self, edits: Edits, placed: list[Placed]) -> list[Placed]:
        """Those that have not been passed on before. They are marked."""
        keys = [self._learning_keys(entry) for entry, _ in placed]
        seen = set(ledger.read_marks(edits.writer, ledger.LEARNED_FROM, chain(*keys)))
        new = []
        for each, its_keys in zip(placed, keys, strict=True):
            if seen.isdisjoint(its_keys):
                new.append(each)
            edits.note(*(ledger.mark(ledger.LEARNED_FROM, k, 1) for k in set(its_keys) - seen))
            seen.update(its_keys)
        return new

    def _learning_keys(self, entry: Entry) -> tuple[str, ...]:
        """What the user says again counts again. A reply comes twice: by its event, and in the
        transcript."""
        moment = self._moment_of(entry)
        if isinstance(entry, Action):
            return (hash_key(moment, entry.uuid or "", entry.command, *entry.files),)
        words = hash_key(entry.role, canonical(entry.text), entry.answers)
        at_its_time = hash_key(moment, words)
        return (at_its_time,) if entry.role == "user" else (at_its_time, self._prefix + words)

    def _without_rewound(self, edits: Edits, placed: list[Placed]) -> list[Placed]:
        """A prompt in the place of an earlier one takes back all that came in between."""
        kept: list[Placed] = []
        for entry, id in placed:
            if isinstance(entry, Turn) and entry.follows and entry.at:
                key = hash_key(self._session, "after", entry.follows)
                if earlier := ledger.read_marks(edits.writer, ledger.LEARNED_FROM, [key]):
                    since = datetime.fromisoformat(earlier[key])
                    kept = [(e, its_id) for e, its_id in kept if e.at and e.at < since]
                    self._forget(edits, since, entry.at, but=id)
                edits.writer.put_ledger([ledger.mark(ledger.LEARNED_FROM, key, str(entry.at))])
            kept.append((entry, id))
        return kept

    def _forget(self, edits: Edits, since: datetime, before: datetime, but: str | None) -> None:
        where = Filter((self._scope,), ("conversation",), session=self._session)
        for memory in memories_in(edits.writer, where._replace(since=since, before=before)):
            if memory.id != but:
                edits.change(edits.latest(memory), "forgotten", state="forgotten")
                forget_rules_from(edits, memory.id)


def _without_kept_out(edits: Edits, placed: list[Placed]) -> list[Placed]:
    """Nothing is learnt from a turn that was erased, forgotten or said while capture was off, nor
    from what the agent did about it."""
    stored = edits.writer.get([id for _, id in placed if id])
    kept, muted = [], False
    for entry, id in placed:
        is_out = False
        if isinstance(entry, Turn) and is_worth_keeping(entry):
            is_out = id not in stored or stored[id].state == "forgotten"
            muted = is_out if entry.role == "user" else muted
        if not (is_out or muted) and (isinstance(entry, Action) or entry.text):
            kept.append((entry, id))
    return kept
