"""Storing one memory, or a stream of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from dreamwell.engine import Engine
from dreamwell.errors import AccessDenied, InvalidInput, NotFound
from dreamwell.progress import progress
from dreamwell.records import Counts, Memory, to_json
from dreamwell.store.confined import confine
from dreamwell.text.terms import language_of, tokenise
from dreamwell.write.drafts import Draft, draft_of, masking_notices
from dreamwell.write.edits import Edits, edit
from dreamwell.write.model_moves import announcements
from dreamwell.write.upsert import Upserter
from dreamwell.write.vectors import embed_backlog, embed_written

_ERRORS_LISTED = 1000

Located = tuple[str, Draft | InvalidInput]
"""Where a record came from, such as "line 7", and its draft or what is wrong with it."""

_Outcome = tuple[str | Exception, str | None]
"""What became of a record, and its id."""

T = TypeVar("T", bound=tuple[Any, ...])

# A batch holds the write lock, so it stays short enough for other writers not to notice.
_MOST_RECORDS = 1000
_MOST_CHARACTERS = 1_000_000


def should_mask(engine: Engine, mask: bool | None) -> bool:
    return engine.settings.mask_secrets if mask is None else mask


def remember_all(
    engine: Engine,
    records: Sequence[Mapping[str, Any]],
    *,
    dedupe: bool = True,
    mask: bool | None = None,
) -> list[Memory]:
    """All of the records or none."""
    drafts = [draft_of(record, masking=should_mask(engine, mask)) for record in records]

    def place(edits: Edits) -> list[Memory]:
        upserter = Upserter(edits, drafts, engine.default_scope, dedupe=dedupe, importing=False)
        return [upserter.upsert(draft)[1] for draft in drafts]

    return embedded(engine, edit(engine, place), drafts)


def embedded(engine: Engine, memories: list[Memory], drafts: Sequence[Draft]) -> list[Memory]:
    """Give the memories that were just written their vectors, and their notices."""
    trouble = embed_written(engine, memories)
    if engine.models.is_auto and any(map(_is_foreign, memories)):
        trouble += announcements(engine)
    return [
        replace(
            memory, notices=(*masking_notices(draft.masked), *_surprises(draft, memory), *trouble)
        )
        for memory, draft in zip(memories, drafts, strict=True)
    ]


def _surprises(draft: Draft, memory: Memory) -> Iterator[str]:
    """What a write to a key left as it was, though its caller may not expect that."""
    if "key" not in draft.fields or memory.state != "live":
        return
    if memory.text != draft.fields["text"]:
        yield "It is dated before what this key says now, so it went into the history."
    elif memory.expires_at and "expires_at" not in draft.fields:
        yield (
            f"It keeps its expiry of {to_json(memory.expires_at)}; `update` can change or clear it."
        )


def _is_foreign(memory: Memory) -> bool:
    return language_of(tokenise(memory.text[:2000])) not in (None, "english")


def remember_many(
    engine: Engine,
    records: Iterable[Mapping[str, Any]],
    *,
    dedupe: bool,
    mask: bool | None,
    ids: bool = False,
) -> Counts:
    if isinstance(records, str | bytes | Mapping) or not isinstance(records, Iterable):
        raise InvalidInput("remember_many takes an iterable of dicts; for one memory use remember.")

    def drafts() -> Iterator[Located]:
        for number, record in enumerate(records, 1):
            try:
                yield f"record {number}", draft_of(record, masking=should_mask(engine, mask))
            except InvalidInput as error:
                yield f"record {number}", error

    return load(engine, drafts(), dedupe=dedupe, importing=False, ids=ids)


def load(
    engine: Engine, drafts: Iterable[Located], *, dedupe: bool, importing: bool, ids: bool = False
) -> Counts:
    """Stream drafts in: all the text first, then the vectors. A bad one fails alone."""
    counts, masked = Counts(ids=[] if ids else None), set[str]()
    with progress("Storing") as advance:
        for batch in batches(drafts):
            outcomes = _load_batch(engine, [each for _, each in batch], dedupe, importing)
            for (location, draft), (outcome, id) in zip(batch, outcomes, strict=True):
                if counts.ids is not None:
                    counts.ids.append(id)
                if isinstance(outcome, str):
                    setattr(counts, outcome, getattr(counts, outcome) + 1)
                    masked |= draft.masked if isinstance(draft, Draft) else set()
                    continue
                counts.failed += 1
                if counts.failed <= _ERRORS_LISTED:
                    counts.errors.append(f"{location}: {outcome}")
            advance(len(batch))
    counts.notices += masking_notices(masked)
    if counts.failed > _ERRORS_LISTED:
        counts.notices.append(f"Only the first {_ERRORS_LISTED:,} errors are listed.")
    # Skipped records too: that is how an interrupted import resumes.
    if counts.created + counts.updated + counts.skipped:
        counts.notices += embed_backlog(engine) + announcements(engine)
    return counts


def _load_batch(
    engine: Engine, batch: Sequence[Draft | InvalidInput], dedupe: bool, importing: bool
) -> list[_Outcome]:
    def place(edits: Edits) -> list[_Outcome]:
        drafts = [each for each in batch if isinstance(each, Draft)]
        upserter = Upserter(edits, drafts, engine.default_scope, dedupe=dedupe, importing=importing)
        return [
            _outcome(engine, upserter, each) if isinstance(each, Draft) else (each, None)
            for each in batch
        ]

    return edit(engine, place)


def _outcome(engine: Engine, upserter: Upserter, draft: Draft) -> _Outcome:
    try:
        confine([draft.fields.get("scope", engine.default_scope)], engine.scopes)
        outcome, memory = upserter.upsert(draft)
    except (InvalidInput, NotFound, AccessDenied) as error:
        return error, None
    return outcome, memory.id


def batches(located: Iterable[T]) -> Iterator[list[T]]:
    """The drafts in batches. Each item is a place, then its draft or what is wrong with it."""
    batch: list[T] = []
    size = 0
    try:
        for each in located:
            batch.append(each)
            size += len(each[1].fields["text"]) if isinstance(each[1], Draft) else 0
            if len(batch) >= _MOST_RECORDS or size >= _MOST_CHARACTERS:
                yield batch
                batch, size = [], 0
    except Exception:
        # The source failed. What it gave before that is stored, and then the error goes on.
        if batch:
            yield batch
        raise
    if batch:
        yield batch
