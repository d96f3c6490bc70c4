"""Which models are known, cached and in use, and fetching one ahead of its use."""

from pathlib import Path
from typing import Any

from dreamwell.embed.model import Model
from dreamwell.embed.registry import (
    KNOWN_MODELS,
    downloaded_names,
    embedder_named,
    embedder_stamped,
)
from dreamwell.embed.runtime import Runtime
from dreamwell.engine import Engine, log
from dreamwell.errors import InvalidInput, ModelError
from dreamwell.models import chosen_model, read_choice


def catalogue(engine: Engine) -> list[dict[str, Any]]:
    settings = engine.settings.embedding
    vectors = engine.store.read(lambda r: {name: r.count_vectors(name) for name in r.models()})
    try:
        model = engine.models.peek()
    except ModelError:
        model = None  # its row below says that it has vectors and is not at hand
    provisional = engine.scopes is None and engine.store.read(read_choice).tried_at is not None

    def row(name: str, stamp: str, cached: bool, about: str = "") -> dict[str, Any]:
        in_use = model is not None and model.name == stamp
        return {
            "name": name,
            "cached": cached,
            "in_use": in_use,
            "provisional": in_use and provisional and engine.models.is_auto,
            "vectors": vectors.get(stamp, 0),
            "about": about,
        }

    known = {name: embedder_named(name, settings) for name in KNOWN_MODELS}
    rows = {
        each.name: row(name, each.name, each.is_cached(), KNOWN_MODELS[name])
        for name, each in known.items()
    }
    if model and model.name not in rows:
        rows[model.name] = row(model.name, model.name, model.is_cached())
    rows |= {name: row(name, name, _is_at_hand(engine, name)) for name in vectors.keys() - rows}
    listed = {_weights(each) for each in (*known.values(), model.embedder if model else None)}
    for name in downloaded_names():
        if name not in rows and _weights(embedder_stamped(name, settings)) not in listed:
            rows[name] = row(name, name, True)
    return list(rows.values())


def pull(engine: Engine, name: str | None) -> dict[str, Any]:
    wanted = None if name is None else chosen_model(name, engine.settings)
    if wanted is None and not _may_choose(engine):
        in_use = engine.models.peek()
        wanted = in_use.embedder if in_use else "none"
    if wanted == "none":
        raise InvalidInput("Keyword search needs no model; name one from `dreamwell models`.")
    if wanted is None or isinstance(wanted, str):
        *better, wanted = engine.models.auto_order()
        for runtime in better:
            try:
                return _checked(engine.models.afresh(runtime))
            except ModelError as error:
                runtime.note_failure(error)
                log.warning("%s", error)
    return _checked(engine.models.afresh(wanted))


def _may_choose(engine: Engine) -> bool:
    if not engine.models.is_auto:
        return False
    return engine.models.peek() is None or (
        engine.scopes is None and engine.store.read(read_choice).tried_at is not None
    )


def _checked(model: Model) -> dict[str, Any]:
    try:
        model.prepare()
        return {
            "model": model.name,
            "width": model.embed_documents(["width"]).shape[1],
            "languages": sorted(model.languages or ["all"]),
            "relevance_floor": model.relevance_floor(),
        }
    finally:
        model.close()


def _is_at_hand(engine: Engine, name: str) -> bool:
    try:
        return engine.models.stamped(name).is_cached()
    except ModelError:
        return False


def _weights(embedder: object) -> Path | None:
    return embedder.weights() if isinstance(embedder, Runtime) and embedder.is_cached() else None
