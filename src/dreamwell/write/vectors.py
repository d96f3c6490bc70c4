"""Embedding what was written. The text is committed first, and no model runs in a transaction."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from dreamwell.embed.model import Model
from dreamwell.engine import Engine
from dreamwell.errors import ModelError, StoreError
from dreamwell.progress import progress
from dreamwell.records import Memory
from dreamwell.store import ledger
from dreamwell.store.bookmarks import Bookmark, Bookmarks
from dreamwell.store.filters import EVERYTHING
from dreamwell.store.lease import Busy, Lease
from dreamwell.store.ledger import WHOLE_STORE
from dreamwell.store.protocol import Chunk, Reader, Writer
from dreamwell.text.characters import digest
from dreamwell.text.passages import chunks
from dreamwell.text.traits import is_narration

# A write also looks this far back for memories that an earlier failure left without vectors.
_RECENT = 32
# But not every write: busy processes would all embed what the others are about to, and collide.
_LOOK_BACK_EVERY_SECS = 5
_LISTED_AT_ONCE = 100_000
_SAVE_EVERY_SECS = 3
_FIRST_SLICE, _LARGEST_SLICE = 4_000, 1_000_000
_MOST_IN_A_SLICE = 1024
_COST_OF_A_PASSAGE = 100  # in bytes: its prompt, and its share of a run
_LEASE_SECS = 60


def passages(memory: Memory, size: int) -> list[str]:
    """What the model reads. "I moved to Oslo" means little without its speaker."""
    speaker = f"{memory.author}: " if memory.author else ""
    return [speaker + passage for passage in chunks(memory.text, size)]


class _Underway:
    """The ids being embedded, or each of many threads that write would embed all the others'."""

    def __init__(self) -> None:
        self._ids: set[str] = set()
        self.look_back_at = 0.0

    @contextmanager
    def taking(self, ids: Iterable[str], own: Iterable[str]) -> Iterator[list[str]]:
        others = self._ids.difference(own)
        taken = [id for id in ids if id not in others]
        self._ids.update(taken)
        try:
            yield taken
        finally:
            self._ids.difference_update(taken)


def embed_written(engine: Engine, memories: Sequence[Memory]) -> list[str]:
    """Embed memories that were just written. Returns notices: the write stands whatever happens."""
    memories = [memory for memory in memories if not is_narration(memory)]
    underway = engine.shared(_Underway)
    due = time.monotonic() >= underway.look_back_at
    try:
        if memories and (model := engine.models.for_writing(engine.now())):
            ids = [memory.id for memory in memories]
            done, recent = engine.store.read(
                lambda reader: (
                    reader.vectors(model.name, ids),
                    _recent_without_vectors(reader, model) if due else [],
                )
            )
            wanted = {m.id: m for m in (*recent, *memories) if m.id not in done}
            with underway.taking(wanted, own=ids) as taken:
                for _ in _embed(engine, model, (wanted[id] for id in taken), urgent=True):
                    pass
            if due:
                underway.look_back_at = time.monotonic() + _LOOK_BACK_EVERY_SECS
    except (ModelError, StoreError) as error:
        underway.look_back_at = 0.0
        return [_deferred(error)]
    return []


def embed_backlog(engine: Engine) -> list[str]:
    """`backfill` after a bulk write, with a failure of the model as a notice."""
    try:
        backfill(engine)
    except ModelError as error:
        return [_deferred(error)]
    return []


def backfill(engine: Engine) -> int:
    """Embed every memory that has no vectors. Returns how many this process embedded."""
    if not engine.store.read(lambda reader: reader.page(EVERYTHING, 1)[0]):
        return 0  # a new store is not made to choose a model before it needs one
    model = engine.models.in_use() if engine.read_only else engine.models.for_writing(engine.now())
    if model and model.expected and not model.expected.scale and not engine.read_only:
        engine.models.record(model)  # it has been measured since, if it has been loaded
    return backfill_with(engine, model) if model else 0


def backfill_with(engine: Engine, model: Model) -> int:
    """Newest first, at low priority, and saved every few seconds.

    One process works at a time. The others wait, and go on from there if that one is stopped.
    """
    model.try_again()
    store, embedded, pause = engine.models.store, 0, 0.02
    busy = "Another process is embedding this store's memories."
    lease = Lease(ledger.BACKLOG_LEASE, WHOLE_STORE, seconds=_LEASE_SECS, busy=busy)
    if engine.store.read(lambda reader: _is_complete(engine, reader, model)):
        return 0
    engine.store.write(lambda _: None, durable=False)  # a view that may not write is refused here
    while True:
        try:
            with lease.held(store):
                for count in _embed_backlog(engine, model):
                    embedded += count
                    store.write(lease.renew, durable=False)
            return embedded
        except Busy:
            time.sleep(pause := min(2 * pause, 2))


def _embed_backlog(engine: Engine, model: Model) -> Iterator[int]:
    """Yields a number of memories at each save. What is written meanwhile is embedded too."""
    tried: list[int] = []
    while (numbers := _lacking(engine, model, _LISTED_AT_ONCE)) and numbers != tried:
        tried, memories = numbers, (memory for _, memory in engine.by_number(numbers))
        with progress("Embedding", len(numbers)) as advance:
            for count in _embed(engine, model, memories, urgent=False):
                advance(count)
                yield count


def _is_complete(engine: Engine, reader: Reader, model: Model) -> bool:
    """Whether every memory has its vectors."""
    bookmarks, chore = engine.shared(Bookmarks), ("embed", engine.scopes, model.name)
    position, news = bookmarks.news(reader, chore, engine.now())
    ids = [memory.id for memory in news or () if not is_narration(memory)]
    is_known = news is not None and len(reader.vectors(model.name, ids)) == len(ids)
    if complete := is_known or not reader.lacking_vectors(model.name, None, 1):
        bookmarks[chore] = Bookmark(position)
    return complete


def _lacking(engine: Engine, model: Model, limit: int) -> list[int]:
    return engine.store.read(lambda reader: reader.lacking_vectors(model.name, None, limit))


def _recent_without_vectors(reader: Reader, model: Model) -> list[Memory]:
    numbers = reader.lacking_vectors(model.name, None, _RECENT, among_last=_RECENT)
    return list(reader.by_number(numbers).values())


def _embed(
    engine: Engine, model: Model, memories: Iterable[Memory], *, urgent: bool
) -> Iterator[int]:
    """Embed and save in slices that take a few seconds each, yielding their numbers of memories."""
    group: list[tuple[Memory, list[str]]] = []
    size, allowed = 0, _LARGEST_SLICE if urgent else _FIRST_SLICE
    for memory in memories:
        group.append((memory, passages(memory, model.chunk_size)))
        size += sum(map(_cost, group[-1][1]))
        if size >= allowed or len(group) >= _MOST_IN_A_SLICE:
            began = time.monotonic()
            done = _embed_group(engine, model, group, urgent)
            pace = done / max(time.monotonic() - began, 1e-3)
            # Text whose vectors were at hand says nothing of the model's pace.
            allowed = min(int(pace * _SAVE_EVERY_SECS), 4 * allowed, _LARGEST_SLICE) or allowed
            yield len(group)
            group, size = [], 0
    if group:
        _embed_group(engine, model, group, urgent)
        yield len(group)


def _cost(passage: str) -> int:
    """A text's cost in bytes, since other scripts take more tokens for each character."""
    return len(passage.encode()) + _COST_OF_A_PASSAGE


def _embed_group(
    engine: Engine, model: Model, group: list[tuple[Memory, list[str]]], urgent: bool
) -> int:
    """Returns the cost of the passages that the model had to read."""
    digests = {text: digest(text) for _, texts in group for text in texts}
    vectors = engine.store.read(lambda r: r.cached_vectors(model.name, list(digests.values())))
    if new := [text for text, each in digests.items() if each not in vectors]:
        fresh = model.embed_documents(new, urgent=urgent).astype("<f4", copy=False)
        if vectors and len(next(iter(vectors.values()))) != fresh[0].nbytes:
            raise ModelError(
                f"The model {model.name} has changed its width; run `dreamwell reindex`."
            )
        if not engine.read_only:
            engine.models.record(model)
        vectors |= {digests[text]: row.tobytes() for text, row in zip(new, fresh, strict=True)}

    def store(writer: Writer) -> None:
        # Another writer may have changed or erased a memory while the model ran.
        current = writer.get([memory.id for memory, _ in group])
        writer.put_vectors(
            model.name,
            {
                memory.id: [Chunk(digests[text], vectors[digests[text]]) for text in texts]
                for memory, texts in group
                if (now := current.get(memory.id))
                and (now.text, now.author) == (memory.text, memory.author)
            },
        )

    engine.store.write(store, durable=False)
    return sum(map(_cost, new))


def _deferred(error: Exception) -> str:
    return f"Stored, and found by keywords; vectors follow at the next `upkeep`. {error}"
