"""A run of extraction: turns go to the LLM in batches, and each batch's facts are stored whole.

The LLM is asked outside any transaction. Its facts, their journal and the marks that the turns
were read are written together, so after a crash a batch is either done or offered again.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from dreamwell.checks import check_name, check_text
from dreamwell.dream import journal
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput, ModelError
from dreamwell.extract import queue
from dreamwell.extract.facts import Stored, owner_of, related_facts, store_claims
from dreamwell.extract.llm import Unavailable, ask
from dreamwell.extract.prompt import (
    LONGEST_TURN,
    Claim,
    prompt_for,
    read_claims,
    role_of,
    schema_for,
    shown,
)
from dreamwell.extract.usage import OverTheLimit, Reservation
from dreamwell.ids import new_id
from dreamwell.progress import progress
from dreamwell.recall.browse import conversation_around
from dreamwell.records import Memory
from dreamwell.results import Extraction
from dreamwell.store import ledger
from dreamwell.store.filters import Scopes
from dreamwell.store.lease import Busy, Lease
from dreamwell.store.paging import pages
from dreamwell.text.passages import tokens_in
from dreamwell.write.edits import Edits, edit
from dreamwell.write.vectors import embed_written

_MOST_FAILURES_IN_A_ROW = 3
_LONGEST_CHORE_SECS = 300
_LONGEST_INSTRUCTIONS = 16 * 1024


def extract(
    engine: Engine, scopes: Scopes, session: str | None, instructions: str | None
) -> Extraction:
    """Offer every turn that has not been read, at once, however its last try went."""
    settings = engine.settings.llm
    if not engine.has_llm:
        raise InvalidInput("No LLM is configured; set memory.llm.endpoint or memory.llm.command.")
    if scopes != engine.scopes and (barred := [s for s in scopes or () if not settings.reads(s)]):
        raise InvalidInput(f"The LLM may not read {barred[0]!r}; add it to memory.llm.scopes.")
    if instructions is not None:
        check_text("instructions", instructions, _LONGEST_INSTRUCTIONS)
    session = None if session is None else check_name("session", session)
    where = queue.TURNS._replace(session=session, unexpired_at=engine.now())
    names = engine.store.read(lambda reader: reader.scope_names()) if scopes is None else scopes
    run = _Run(engine, instructions, patience=settings.timeout_secs)
    return run.read(
        page
        for scope in filter(settings.reads, names)
        for page in pages(engine.store.read, where._replace(scopes=(scope,)))
    )


def extract_when_due(engine: Engine) -> dict[str, Any] | None:
    """Upkeep's share: the new turns, and those whose next try is due. None without an LLM."""
    if not engine.has_llm or engine.read_only:
        return None
    queue.enqueue_new(engine)
    by_scope: dict[str, list[Memory]] = {}
    for turn in queue.due_turns(engine):
        by_scope.setdefault(turn.scope, []).append(turn)
    done = _Run(engine, deadline=time.monotonic() + _LONGEST_CHORE_SECS).read(by_scope.values())
    if done.errors:
        raise ModelError(" ".join(done.errors))
    counts = {"added": len(done.added), "replaced": len(done.replaced), "dropped": done.dropped}
    return {"id": done.id, "turns": done.turns, **counts, "tokens": done.tokens}


class _Run:
    def __init__(
        self,
        engine: Engine,
        instructions: str | None = None,
        *,
        patience: float = 0,
        deadline: float = float("inf"),
    ) -> None:
        """`patience` is how long to wait for another run in the same scope."""
        self._engine, self._settings = engine, engine.settings.llm
        self._instructions = instructions or self._settings.instructions
        self._patience, self._deadline = patience, deadline
        self._id, self._result, self._failures = new_id(), Extraction(), 0

    def read(self, groups: Iterable[Sequence[Memory]]) -> Extraction:
        """Each group is turns of one scope."""
        with progress("Extracting") as advance:
            for turns in groups:
                if self._is_over:
                    break
                if self._unread(turns):
                    self._read_when_free(turns)
                advance(len(turns))
        for said in (self._result.errors, self._result.notices):
            said[:] = dict.fromkeys(said)
        return self._result

    @property
    def _is_over(self) -> bool:
        return self._failures >= _MOST_FAILURES_IN_A_ROW or time.monotonic() > self._deadline

    def _unread(self, turns: Sequence[Memory]) -> list[Memory]:
        return self._engine.store.read(partial(queue.unread, turns=turns))

    def _read_when_free(self, turns: Sequence[Memory]) -> None:
        scope, until = turns[0].scope, time.monotonic() + self._patience
        busy = f"Another extraction is running in {scope!r}; try again when it has ended."
        seconds = 4 * self._settings.timeout_secs + 60
        lease = Lease(ledger.EXTRACTION_LEASE, scope, seconds=seconds, busy=busy)
        while True:
            with suppress(Busy), lease.held(self._engine.store):
                for batch in self._batches(self._unread(turns)):
                    if not self._is_over:
                        self._read_batch(lease, batch)
                return
            if time.monotonic() >= until:
                self._result.errors += [busy] if self._patience else []
                return
            time.sleep(0.1)

    def _batches(self, turns: Sequence[Memory]) -> Iterator[list[Memory]]:
        """Turns of one conversation. Those that keep failing come fewer at a time, down to one."""
        failed = self._engine.store.read(partial(queue.failures, turns=turns))
        conversations: dict[str, list[Memory]] = {}
        for turn in turns:
            conversations.setdefault(repr((turn.session, owner_of(turn))), []).append(turn)
        for conversation in conversations.values():
            batch, size = list[Memory](), 0
            for turn in conversation:
                most = self._settings.batch_turns >> max(failed.get(turn.id, 0) - 1, 0)
                length = len(shown(turn)) if role_of(turn) else 0
                if batch and (len(batch) >= most or size + length > LONGEST_TURN):
                    yield batch
                    batch, size = [], 0
                batch.append(turn)
                size += length
            yield batch

    def _read_batch(self, lease: Lease, batch: list[Memory]) -> None:
        engine, result = self._engine, self._result
        # An earlier batch may have taken minutes, in which these were erased or forgotten.
        if not (turns := _as_now(engine.store.read(lambda r: r.get(_ids(batch))), batch)):
            return
        try:
            claims = self._claims(turns)
        except ModelError as error:
            self._note_failure(error, turns)
            return
        if (stored := edit(engine, partial(self._commit, lease, turns, claims))) is None:
            return
        result.turns += len(turns)
        result.dropped += stored.dropped
        result.added += stored.added
        result.replaced += stored.replaced
        result.id = self._id if stored.steps else result.id
        result.notices += embed_written(engine, stored.added) if stored.added else []

    def _claims(self, turns: list[Memory]) -> list[Claim]:
        if not any(role_of(turn) == "user" and shown(turn) for turn in turns):
            return []
        engine = self._engine
        known = related_facts(engine, turns)
        said = [*self._question_before(turns[0]), *turns]
        prompt = prompt_for(said, known, self._instructions, engine.zone)
        tokens = tokens_in(prompt)
        reservation = Reservation(engine, tokens + self._settings.reply_tokens)
        try:
            answer = ask(engine, prompt, schema_for(turns))
            tokens = answer.tokens or tokens + tokens_in(answer.text)
        except Unavailable:
            tokens = 0
            raise
        finally:
            reservation.settle(tokens)
            self._result.tokens += tokens
        claims = read_claims(answer.text, known)
        self._failures = 0
        return claims

    def _question_before(self, turn: Memory) -> list[Memory]:
        """The assistant's turn before a batch, without which a bare "Lisbon" means nothing."""
        with suppress(LookupError):
            before = conversation_around(self._engine, turn.id, 1)[0]
            if before.id != turn.id and role_of(before) == "assistant":
                return [before]
        return []

    def _note_failure(self, error: ModelError, turns: list[Memory]) -> None:
        self._result.errors.append(str(error))
        if isinstance(error, Unavailable):
            queue.pause(self._engine, error.wait)
        if isinstance(error, Unavailable | OverTheLimit):
            self._failures = _MOST_FAILURES_IN_A_ROW
        else:
            self._failures += 1
            queue.defer(self._engine, turns)

    def _commit(
        self, lease: Lease, turns: list[Memory], claims: list[Claim], edits: Edits
    ) -> Stored | None:
        """None if a turn has changed meanwhile: any claim may hold words of it."""
        writer = edits.writer
        if len(queue.unread(writer, _as_now(writer.get(_ids(turns)), turns))) < len(turns):
            return None
        lease.renew(writer)
        stored = store_claims(edits, turns, claims)
        queue.mark_read(writer, turns)
        if stored.steps:
            journal.record(writer, self._id, lease.scope, edits.now, stored.steps)
        return stored


def _ids(turns: Sequence[Memory]) -> list[str]:
    return [turn.id for turn in turns]


def _as_now(present: dict[str, Memory], turns: Sequence[Memory]) -> list[Memory]:
    """The turns that are still live, where they were and with their text."""
    return [
        turn
        for turn in turns
        if (now := present.get(turn.id))
        and (now.text, now.scope, now.state) == (turn.text, turn.scope, "live")
    ]
