"""What a store holds."""

from collections import Counter
from datetime import tzinfo
from typing import Any

from dreamwell.engine import Engine
from dreamwell.errors import ModelError
from dreamwell.extract.usage import tokens_by_day
from dreamwell.records import STATES
from dreamwell.store.filters import Filter, Scopes
from dreamwell.store.protocol import Reader
from dreamwell.text.dates import from_microseconds


def scope_counts(engine: Engine) -> dict[str, int]:
    live = Filter(unexpired_at=engine.now())
    counts = engine.store.read(lambda reader: reader.count(live, ["scope"]))
    return {scope: count for (scope,), count in sorted(counts.items())}


def stats(engine: Engine, scopes: Scopes) -> dict[str, Any]:
    live = Filter(scopes, unexpired_at=engine.now())
    try:
        model = engine.models.in_use()
    except ModelError:
        model = None  # "vectors" names the model that is missing

    def read(reader: Reader) -> dict[str, Any]:
        groups = reader.count(live, ["scope", "type", "tier"])
        states = reader.count(Filter(scopes, states=STATES), ["state"])
        by_scope, by_type, by_tier = (_summed(groups, axis) for axis in range(3))
        vectors = {name: reader.count_vectors(name, scopes) for name in reader.models()}
        embeddable = reader.corpus(scopes, None).totals().embeddable if model else 0
        return {
            "memories": sum(groups.values()),
            "expired": states.get(("live",), 0) - sum(groups.values()),
            "superseded": states.get(("superseded",), 0),
            "forgotten": states.get(("forgotten",), 0),
            "scopes": by_scope,
            "types": by_type,
            "tiers": by_tier,
            "model": model.name if model else "none",
            "vectors": vectors,
            "lacking_vectors": max(embeddable - vectors.get(model.name, 0), 0) if model else 0,
        }

    figures = engine.store.read(read)
    if engine.scopes is None:
        figures |= {"store": engine.store.location, "bytes": engine.store.size()}
        if engine.has_llm:
            figures["llm_tokens"] = tokens_by_day(engine)
    return figures


def _summed(groups: dict[tuple[Any, ...], int], axis: int) -> dict[str, int]:
    totals: Counter[str] = Counter()
    for group, count in groups.items():
        totals[group[axis]] += count
    return dict(sorted(totals.items()))


def growth(engine: Engine, scopes: Scopes, zone: tzinfo) -> dict[str, int]:
    """How many of the live memories date from each day."""
    where = Filter(scopes, unexpired_at=engine.now())
    days: Counter[str] = Counter()
    for (start,), count in engine.store.read(lambda r: r.count(where, ["quarter"])).items():
        days[from_microseconds(start).astimezone(zone).date().isoformat()] += count
    return dict(sorted(days.items()))
