"""Making everything that is derived from the memories afresh. It can be stopped and run again."""

from dreamwell.embed.model import Model
from dreamwell.engine import Engine
from dreamwell.progress import progress
from dreamwell.store.filters import EVERYTHING
from dreamwell.store.protocol import Cursor
from dreamwell.write.edits import Edits, edit
from dreamwell.write.vectors import backfill

_BATCH = 500


def reindex(engine: Engine) -> dict[str, object]:
    model = engine.models.current()
    memories = rebuild_terms(engine)
    if model is None or not memories:
        return {"memories": memories, "embedded": 0, "model": model.name if model else "none"}
    model.prepare()
    _drop_if_reshaped(engine, model)
    embedded = backfill(engine, expected=memories)
    # Last, so that recall with the earlier model goes on until the new one has every memory.
    for name in engine.store.read(lambda reader: reader.models()).keys() - {model.name}:
        _drop(engine, name)
    return {"memories": memories, "embedded": embedded, "model": model.name}


def rebuild_terms(engine: Engine) -> int:
    """Returns the number of memories."""
    # First, since a damaged index could not take the changes that follow.
    engine.store.rebuild_indexes()
    total, cursor = 0, None
    with progress("Indexing") as advance:
        while True:
            count, cursor = _rewrite_page(engine, cursor)
            total += count
            advance(count)
            if cursor is None:
                return total


def _rewrite_page(engine: Engine, after: Cursor | None) -> tuple[int, Cursor | None]:
    def rewrite(edits: Edits) -> tuple[int, Cursor | None]:
        memories, cursor = edits.writer.page(EVERYTHING, _BATCH, after=after)
        for memory in memories:
            edits.put(memory)
        return len(memories), cursor

    return edit(engine, rewrite)


def _drop_if_reshaped(engine: Engine, model: Model) -> None:
    stored = engine.store.read(lambda reader: reader.models()).get(model.name)
    if stored and stored != model.embed_documents(["width"]).shape[1]:
        _drop(engine, model.name)


def _drop(engine: Engine, name: str) -> None:
    engine.store.write(lambda writer: writer.drop_vectors(name))
