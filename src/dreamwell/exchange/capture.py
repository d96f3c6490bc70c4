"""Keeping what is said in a running session: bit by bit, and each turn once."""

import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from dreamwell.context.chatter import is_chatter
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput
from dreamwell.exchange.marks import key_of, mark, read_marks
from dreamwell.exchange.transcripts import Turn, read_transcript, spoken
from dreamwell.store.protocol import LedgerEntry, Reader
from dreamwell.text.characters import canonical
from dreamwell.text.secrets import mask
from dreamwell.write.drafts import draft_of
from dreamwell.write.edits import Edits, edit
from dreamwell.write.placing import Placer

SOURCE = "claude-code"
TURN_MARK = "captured"

_OFFSET, _SWITCH = "capture-offset", "capture-switch"
_LINES_AT_ONCE = 500
_LONGEST_TURN = 20_000  # characters; more than that is a pasted file


def is_capturing(engine: Engine, scope: str) -> bool:
    return engine.store.read(lambda reader: _is_on(reader, scope))


def switch_capture(engine: Engine, scope: str, *, on: bool) -> None:
    engine.store.write(lambda writer: writer.put_ledger([mark(_SWITCH, key_of(scope), on)]))


class Capture:
    """Stores text only; upkeep adds the vectors."""

    def __init__(self, engine: Engine, scope: str, session: str) -> None:
        self._engine, self._scope, self._session = engine, scope, session
        self._prefix = key_of(session) + " "

    def transcript(self, path: Path, deadline: float | None = None) -> bool:
        """Take what was added since last time. False if `deadline` (monotonic) cut it short."""
        key = key_of(str(path), self._session)
        offset = self._engine.store.read(lambda r: read_marks(r, _OFFSET, [key])).get(key, 0)
        try:
            with path.open("rb") as file:
                file.seek(max(offset - 1, 0))
                if offset and file.read(1) not in (b"\n", b"}"):
                    file.seek(0)  # it was rewritten; the marks keep out what we have
                lines = read_transcript(file)
                while batch := list(islice(lines, _LINES_AT_ONCE)):
                    turns = [turn for _, turn in batch if turn]
                    self._keep(turns, mark(_OFFSET, key, batch[-1][0]))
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
            ids = list(read_marks(edits.writer, TURN_MARK, prefix=self._prefix).values())
            if None not in ids and len(edits.writer.get(ids)) == len(set(ids)):
                self._place(edits, [Turn("", spoken(text))], "session")

        edit(self._engine, keep)

    def _keep(self, turns: Sequence[Turn], *entries: LedgerEntry) -> None:
        def keep(edits: Edits) -> None:
            self._place(edits, turns, "conversation")
            edits.note(*entries)

        edit(self._engine, keep)

    def _place(self, edits: Edits, turns: Sequence[Turn], type: str) -> None:
        # While capture is off, turns are marked all the same: switching it on must not fetch them.
        on = _is_on(edits.writer, self._scope)
        keyed = [(turn, *self.keys_of(turn)) for turn in turns if not is_chatter(turn.text[:2000])]
        seen = read_marks(edits.writer, TURN_MARK, (key for _, *keys in keyed for key in keys))
        placer = Placer(edits, [], self._scope, dedupe=False, importing=True)
        for turn, in_session, anywhere in keyed:
            id = seen.get(in_session, seen.get(anywhere))
            if on and in_session not in seen and anywhere not in seen:
                draft = draft_of(self.record_of(turn, type), masking=False)
                id = placer.place(draft)[1].id
            seen[in_session] = seen[anywhere] = id
            edits.note(mark(TURN_MARK, in_session, id), mark(TURN_MARK, anywhere, id))

    def keys_of(self, turn: Turn) -> tuple[str, str]:
        """A turn is known by its words in this session, and by its time in a fork of it."""
        words = key_of(turn.role, canonical(turn.text))
        moment = str(turn.at or turn.uuid or self._session)
        return self._prefix + words, key_of(self._scope, moment, words)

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
    return all(read_marks(reader, _SWITCH, [key_of(scope)]).values())
