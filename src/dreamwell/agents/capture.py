"""Keeping what is said in a running session: bit by bit, and each turn once."""

import time
from collections.abc import Sequence
from pathlib import Path

from dreamwell.agents.clients.claude_code import Turn, read_transcript, spoken
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput
from dreamwell.store import ledger
from dreamwell.store.paging import batched
from dreamwell.store.protocol import Reader
from dreamwell.text.characters import canonical, hash_key
from dreamwell.text.chatter import is_chatter
from dreamwell.text.secrets import mask
from dreamwell.write.drafts import draft_of
from dreamwell.write.edits import Edits, edit
from dreamwell.write.upsert import Upserter

SOURCE = "claude-code"
_LINES_AT_ONCE = 500
_LONGEST_TURN = 20_000  # characters; more than that is a pasted file


def is_capturing(engine: Engine, scope: str) -> bool:
    return engine.store.read(lambda reader: _is_on(reader, scope))


def switch_capture(engine: Engine, scope: str, *, on: bool) -> None:
    engine.store.write(
        lambda writer: writer.put_ledger([ledger.mark(ledger.CAPTURE_SWITCH, hash_key(scope), on)])
    )


class Capture:
    """Stores text only; upkeep adds the vectors."""

    def __init__(self, engine: Engine, scope: str, session: str, client: str = SOURCE) -> None:
        self._engine, self._scope, self._session = engine, scope, session
        self._prefix = hash_key(session) + " "

    def transcript(self, path: Path, timeout: float | None = None) -> bool:
        """Take what was added since last time. Returns False if the timeout cut that short."""
        deadline = None if timeout is None else time.monotonic() + timeout
        key = hash_key(str(path), self._session)
        offset = self._engine.store.read(
            lambda r: ledger.read_marks(r, ledger.CAPTURE_OFFSET, [key])
        ).get(key, 0)
        try:
            with path.open("rb") as file:
                file.seek(max(offset - 1, 0))
                if offset and file.read(1) not in (b"\n", b"}"):
                    file.seek(0)  # it was rewritten; the marks keep out what we have
                for batch in batched(read_transcript(file), _LINES_AT_ONCE):
                    turns = [turn for _, turn in batch if turn]
                    self._keep(turns, ledger.mark(ledger.CAPTURE_OFFSET, key, batch[-1][0]))
                    if len(batch) == _LINES_AT_ONCE and deadline and time.monotonic() > deadline:
                        return False
        except FileNotFoundError:
            pass  # a session that has had no prompt has no transcript
        except OSError as error:
            raise InvalidInput(f"Cannot read {path} ({error.strerror}); check it.") from error
        return True

    def reply(self, text: str) -> None:
        """The last reply, which the transcript may not have yet."""
        self._keep([Turn("assistant", spoken(text))])

    def summary(self, text: str) -> None:
        """A compaction's summary, unless it could retell a turn that was erased or kept out."""

        def keep(edits: Edits) -> None:
            ids = list(
                ledger.read_marks(edits.writer, ledger.CAPTURED, prefix=self._prefix).values()
            )
            if None not in ids and len(edits.writer.get(ids)) == len(set(ids)):
                self._place(edits, [Turn("", spoken(text))], "session")

        edit(self._engine, keep)

    def _keep(self, turns: Sequence[Turn], *entries: ledger.LedgerEntry) -> None:
        def keep(edits: Edits) -> None:
            self._place(edits, turns, "conversation")
            edits.note(*entries)

        edit(self._engine, keep)

    def _place(self, edits: Edits, turns: Sequence[Turn], type: str) -> None:
        # While capture is off, turns are marked all the same: switching it on must not fetch them.
        on = _is_on(edits.writer, self._scope)
        keyed = [(turn, *self.keys_of(turn)) for turn in turns if not is_chatter(turn.text[:2000])]
        seen = ledger.read_marks(
            edits.writer, ledger.CAPTURED, (key for _, *keys in keyed for key in keys)
        )
        if any(turn.had_private for turn in turns):  # so that no summary retells those words
            edits.note(ledger.mark(ledger.CAPTURED, self._prefix + "private", None))
        upserter = Upserter(edits, [], self._scope, dedupe=False, importing=True)
        for turn, in_session, anywhere in keyed:
            id = seen.get(in_session, seen.get(anywhere))
            if on and in_session not in seen and anywhere not in seen:
                draft = draft_of(self.record_of(turn, type), masking=False)
                id = upserter.upsert(draft)[1].id
            seen[in_session] = seen[anywhere] = id
            edits.note(
                ledger.mark(ledger.CAPTURED, in_session, id),
                ledger.mark(ledger.CAPTURED, anywhere, id),
            )

    def keys_of(self, turn: Turn) -> tuple[str, str]:
        """A turn is known by its words in this session, and by its time in a fork of it."""
        words = hash_key(turn.role, canonical(turn.text))
        moment = str(turn.at or turn.uuid or self._session)
        return self._prefix + words, hash_key(self._scope, moment, words)

    def record_of(self, turn: Turn, type: str) -> dict[str, object]:
        # Masked before it is cut, so that no secret loses the end by which it is known.
        text = mask(turn.text, set()) if self._engine.settings.mask_secrets else turn.text
        if len(text) > _LONGEST_TURN:
            text = f"{text[: _LONGEST_TURN // 2]}\n…\n{text[-_LONGEST_TURN // 2 :]}"
        return {
            "text": text,
            "type": type,
            "author": turn.role or None,
            "session": self._session,
            "source": SOURCE,
            "created_at": turn.at,
        }


def _is_on(reader: Reader, scope: str) -> bool:
    return all(ledger.read_marks(reader, ledger.CAPTURE_SWITCH, [hash_key(scope)]).values())
