"""Embedding what was written. The text is committed first, and no model runs in a transaction."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from dreamwell.embed.model import Model
from dreamwell.engine import Engine
from dreamwell.errors import ModelError, StoreError
from dreamwell.progress import progress
from dreamwell.records import Memory
from dreamwell.store.filters import EVERYTHING
from dreamwell.store.protocol import Chunk, Writer
from dreamwell.text.chunks import chunks
from dreamwell.write.edits import digest

# A write also looks this far back for memories that an earlier failure left without vectors.
_RECENT = 32
# But not every write: busy processes would all embed what the others are about to, and collide.
_LOOK_BACK_EVERY_SECS = 5
_BACKFILL_SPAN = 1024
_PASSAGES_AT_ONCE = 1024


def passages(memory: Memory, size: int) -> list[str]:
    """What the model reads. "I moved to Oslo" means little without its speaker."""
    speaker = f"{memory.author}: " if memory.author else ""
    return [speaker + passage for passage in chunks(memory.text, size)]


class _Underway:
    """The ids being embedded, or each of many threads that write would embed all the others'."""

    def __init__(self, _settings: object) -> None:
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
    underway = engine.shared(_Underway)
    due = time.monotonic() >= underway.look_back_at
    try:
        if memories and (model := engine.models.for_writing(engine.now())):
            ids = [memory.id for memory in memories]
            done, recent = engine.store.read(
                lambda reader: (
                    reader.vectors(model.name, ids),
                    reader.lacking_vectors(model.name, None, _RECENT)[0] if due else [],
                )
            )
            wanted = {m.id: m for m in (*recent, *memories) if m.id not in done}
            with underway.taking(wanted, own=ids) as taken:
                embed(engine, model, [wanted[id] for id in taken])
            if due:
                underway.look_back_at = time.monotonic() + _LOOK_BACK_EVERY_SECS
    except (ModelError, StoreError) as error:
        underway.look_back_at = 0.0
        return [_deferred(error)]
    return []


def embed_backlog(engine: Engine, expected: int) -> list[str]:
    """`backfill` after a bulk write, with a failure of the model as a notice."""
    try:
        backfill(engine, expected)
    except ModelError as error:
        return [_deferred(error)]
    return []


def backfill(engine: Engine, expected: int | None = None) -> int:
    """Embed every memory that has no vectors, latest first. Stopping it loses one batch at most."""
    if not engine.store.read(lambda reader: reader.page(EVERYTHING, 1)[0]):
        return 0  # a new store is not made to choose a model before it needs one
    model = engine.models.peek() if engine.read_only else engine.models.for_writing(engine.now())
    return backfill_with(engine, model, expected) if model else 0


def backfill_with(engine: Engine, model: Model, expected: int | None = None) -> int:
    model.try_again()
    embedded, cursor = 0, None
    with progress("Embedding", expected) as advance:
        while True:
            lacking, cursor = _lacking(engine, model, cursor)
            embed(engine, model, lacking)
            embedded += len(lacking)
            advance(len(lacking))
            if cursor is None:
                return embedded


def _lacking(engine: Engine, model: Model, before: int | None) -> tuple[list[Memory], int | None]:
    return engine.store.read(
        lambda reader: reader.lacking_vectors(model.name, None, _BACKFILL_SPAN, before)
    )


def embed(engine: Engine, model: Model, memories: Sequence[Memory]) -> None:
    group: list[tuple[Memory, list[str]]] = []
    size = 0
    for memory in memories:
        group.append((memory, passages(memory, model.chunk_size)))
        size += len(group[-1][1])
        if size >= _PASSAGES_AT_ONCE or memory is memories[-1]:
            _embed_group(engine, model, group)
            group, size = [], 0


def _embed_group(engine: Engine, model: Model, group: list[tuple[Memory, list[str]]]) -> None:
    digests = {text: digest(text) for _, texts in group for text in texts}
    vectors = engine.store.read(lambda r: r.cached_vectors(model.name, list(digests.values())))
    if new := [text for text, each in digests.items() if each not in vectors]:
        fresh = model.embed_documents(new).astype("<f4", copy=False)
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


def _deferred(error: Exception) -> str:
    return f"Stored, and found by keywords; vectors follow at the next `upkeep`. {error}"
