"""Making everything that is derived from the memories afresh. It can be stopped and run again."""

from datetime import datetime
from itertools import takewhile

from dreamwell.embed.model import Model
from dreamwell.embed.protocol import Embedder
from dreamwell.embed.runtime import Runtime
from dreamwell.embed.selfcheck import WITNESS
from dreamwell.engine import Engine, log
from dreamwell.models import (
    DAY_SECS,
    Choice,
    chosen_model,
    drop_model,
    passes,
    read_choice,
    write_choice,
)
from dreamwell.progress import progress
from dreamwell.store.filters import EVERYTHING
from dreamwell.store.protocol import Cursor, Writer
from dreamwell.write.edits import Edits, edit
from dreamwell.write.vectors import backfill_with

_BATCH = 500


def reindex(engine: Engine, named: str | Embedder | None = None) -> dict[str, object]:
    wanted = "auto" if named is None else chosen_model(named, engine.settings)
    memories = rebuild_terms(engine)
    embedder = wanted if not isinstance(wanted, str) else None
    if wanted == "auto":
        embedder = _unfinished(engine)
    by_name = embedder is not None or not engine.models.is_auto
    if wanted == "auto" and embedder is None:
        in_use = engine.models.for_writing(engine.now()) if memories else engine.models.peek()
        embedder = in_use.embedder if in_use else None
    if embedder is None:
        return {"memories": memories, "embedded": 0, "model": "none"}
    model = engine.models.afresh(embedder)
    model.prepare()
    tried_at = None if by_name else engine.store.read(read_choice).tried_at
    embedded = _move(engine, model, Choice(model.name, tried_at))
    return {"memories": memories, "embedded": embedded, "model": model.name}


def improve_model(engine: Engine) -> str | None:
    """Move a store from its fallback to a better model, if one can be had by now.

    Returns that model's name. The network is tried at most once a day.
    """
    if not engine.models.is_auto or engine.scopes is not None or engine.read_only:
        return None
    choice = engine.store.read(read_choice)
    if choice.tried_at is None:
        return None
    now = engine.now()
    due = _is_due(choice, now) and engine.store.write(lambda writer: _claim_the_day(writer, now))
    order = engine.models.auto_order()
    if choice.moving_to not in (None, order[0].name):
        return None  # its owner is moving it elsewhere
    for runtime in takewhile(lambda each: each.name != choice.name, order):
        if due or (runtime.is_cached() and not runtime.recent_failure(DAY_SECS)):
            model = engine.models.afresh(runtime)
            if passes(model):
                tried_at = None if runtime is order[0] else now.isoformat()
                _move(engine, model, Choice(model.name, tried_at))
                log.warning("This store now uses the model %s.", model.name)
                return model.name
    return None


def _is_due(choice: Choice, now: datetime) -> bool:
    if choice.tried_at is None:
        return False
    return abs((now - datetime.fromisoformat(choice.tried_at)).total_seconds()) >= DAY_SECS


def _claim_the_day(writer: Writer, now: datetime) -> bool:
    choice = read_choice(writer)
    if due := _is_due(choice, now):
        write_choice(writer, choice._replace(tried_at=now.isoformat()))
    return due


def _unfinished(engine: Engine) -> Embedder | None:
    name = engine.store.read(read_choice).moving_to if engine.models.is_auto else None
    return engine.models.stamped(name).embedder if name else None


def _move(engine: Engine, model: Model, choice: Choice) -> int:
    """Returns how many memories were embedded."""
    outdated = _has_changed(engine, model)
    can_resume = isinstance(model.embedder, Runtime) and not choice.tried_at

    def begin(writer: Writer) -> None:
        if outdated:
            drop_model(writer, model.name)
        moving_to = model.name if can_resume else None
        write_choice(writer, read_choice(writer)._replace(moving_to=moving_to))

    def finish(writer: Writer) -> None:
        for name in writer.models().keys() - {model.name}:
            drop_model(writer, name)
        write_choice(writer, choice)

    engine.store.write(begin)
    engine.models.record(model)
    lacking = engine.store.read(lambda r: r.count(EVERYTHING)[()] - r.count_vectors(model.name))
    embedded = backfill_with(engine, model, lacking)
    # Only now, so that recall with the earlier model goes on until the new one has every memory.
    engine.store.write(finish)
    engine.models.adopt(model)
    return embedded + backfill_with(engine, model)  # what others wrote meanwhile


def _has_changed(engine: Engine, model: Model) -> bool:
    """Whether the vectors stored under its name came from something else."""
    width = engine.store.read(lambda reader: reader.models()).get(model.name)
    if width is None:
        return False
    witness = model.embed_documents([WITNESS])[0]
    stored = engine.models.calibration_of(model.name)
    return width != len(witness) or bool(stored and not stored.matches(witness))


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
