"""The `memory` commands of claude-flow: a namespace is a scope, and confidence is importance."""

import heapq
import json
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

from dreamwell import Counts, Dreamwell, InvalidInput, Memory, ModelError
from dreamwell.checks import MAX_HITS, MAX_QUERY_BYTES, check_count, check_text
from dreamwell.exchange.readers import claude_flow
from dreamwell.exchange.readers.documents import read_document
from dreamwell.exchange.sources import ForeignRecord, ReadOptions, Record, Skipped, file_source
from dreamwell.files import replacing, require_not_database
from dreamwell.integrations.relevance import relevant
from dreamwell.text.characters import normalise

_LEAST_CONFIDENCE = 0.3
_LEAST_COVERAGE = 0.5

Scored = tuple[Memory, float | None]


class Answer(NamedTuple):
    found: list[Scored]
    notices: list[str]
    abandoned: bool = False
    """Whether a search is still running in another thread."""


def store(well: Dreamwell, key: str, value: str, namespace: str, *, redact: bool) -> Memory:
    return well.remember(
        value,
        key=key,
        scope=namespace,
        importance=claude_flow.DEFAULT_CONFIDENCE,
        source=claude_flow.SOURCE,
        mask=redact or None,
    )


def query(well: Dreamwell, text: str, namespace: str | None, limit: int) -> Answer:
    """Search by meaning or, if that is late, fails or finds nothing, in keys and values."""
    check_text("query", text, MAX_QUERY_BYTES)
    check_count("limit", limit, 1, MAX_HITS)
    search: Future[tuple[list[Scored], bool, list[str]]] = Future()

    def run() -> None:
        try:
            result = well.recall(text, scope=namespace, limit=limit, later=False)
            hits = relevant(text, result, _LEAST_COVERAGE)
            pairs = zip(hits, well.closeness(hits), strict=True)
            scored: list[Scored] = [(h.memory, min(max(c or 0, h.coverage), 1)) for h, c in pairs]
            search.set_result((scored, "vector" in result.lanes, result.notices))
        except Exception as error:  # noqa: BLE001  (raised again by `result`)
            search.set_exception(error)

    # Recall's own deadline leaves out a first download or load. This one does not.
    thread = Thread(target=run, daemon=True)
    thread.start()
    try:
        found, by_meaning, notices = search.result(well.settings.recall.deadline_secs)
        why = "found nothing" if by_meaning else "is not available"
    except TimeoutError:
        found, by_meaning, notices, why = [], False, [], "timed out"
    except ModelError as error:
        found, by_meaning, notices, why = [], False, [str(error)], "failed"
    if found and by_meaning:
        return Answer(found, notices)
    literal: list[Scored] = [(memory, None) for memory in _containing(well, text, namespace, limit)]
    notices = [f"Semantic search {why}; falling back to a text search.", *notices]
    return Answer(literal or found, notices, abandoned=not search.done())


def most_trusted(well: Dreamwell, namespace: str | None, limit: int) -> list[Memory]:
    memories = (m for m in well.list(scope=namespace) if m.importance >= _LEAST_CONFIDENCE)
    return _best(memories, check_count("limit", limit, 1))


def figures(well: Dreamwell, namespace: str | None) -> dict[str, Any]:
    stats = well.stats(scope=namespace)
    total = sum(memory.importance for memory in well.list(scope=namespace))
    return {
        "memories": stats["memories"],
        "namespaces": stats["scopes"],
        "mean_confidence": round(total / max(stats["memories"], 1), 4),
        "embeddings": max(stats["vectors"].values(), default=0),
        "trajectories": sum(1 for _ in well.list(scope=namespace, type="attempt")),
        "bytes": stats["bytes"],
        "store": stats["store"],
    }


def export(well: Dreamwell, path: Path, namespace: str | None) -> int:
    """The entries in the shape of `memory-store.json`."""
    namespaces: dict[str, list[Record]] = {}
    for memory in well.list(scope=namespace):
        entry = {
            "key": memory.key or memory.id,
            "value": memory.text,
            "namespace": memory.scope,
            "timestamp": round(memory.updated_at.timestamp() * 1000),
            "redacted": memory.metadata.get("redacted") is True,
        }
        namespaces.setdefault(memory.scope, []).append(entry)
    require_not_database(path, well.location)
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        json.dump(namespaces, file, ensure_ascii=False, indent=2)
    return sum(map(len, namespaces.values()))


def merge(well: Dreamwell, path: Path) -> Counts:
    """Unlike `dreamwell import`, a key that is here wins even over a newer value."""
    unread = Counts()

    def new_records() -> Iterator[Record]:
        for place, entry in read_document(file_source(path, str(path)), ReadOptions()):
            if isinstance(entry, Skipped):
                unread.skipped += 1
                continue
            try:
                if (
                    not isinstance(entry, ForeignRecord)
                    or entry.fields["source"] != claude_flow.SOURCE
                ):
                    other = "It is no entry of claude-flow; use `dreamwell import` for this file."
                    raise entry if isinstance(entry, InvalidInput) else InvalidInput(other)
                if _is_here(well, entry.fields):
                    unread.skipped += 1
                else:
                    yield entry.fields
            except InvalidInput as error:
                unread.errors.append(f"{place}: {error}")

    counts = well.remember_many(new_records())
    # What `clear` had hidden comes back as an update.
    counts.created, counts.updated = counts.created + counts.updated, 0
    counts.skipped += unread.skipped
    counts.failed += len(unread.errors)
    counts.errors += unread.errors
    return counts


def clear(well: Dreamwell, namespace: str) -> int:
    """Forgets, so `restore` or an import brings it back."""
    return len([well.forget(id) for id in [memory.id for memory in well.list(scope=namespace)]])


def _is_here(well: Dreamwell, record: Record) -> bool:
    key, scope = record["key"], record["scope"]
    memory = well.get(key=key, scope=scope) or well.get(key, scope=scope)
    return memory is not None and memory.state == "live"


def _containing(well: Dreamwell, text: str, namespace: str | None, limit: int) -> list[Memory]:
    needle, memories = normalise(text).lower(), well.list(scope=namespace)
    return _best((m for m in memories if needle in f"{m.key or ''}\n{m.text}".lower()), limit)


def _best(memories: Iterable[Memory], limit: int) -> list[Memory]:
    return heapq.nlargest(limit, memories, lambda m: (m.importance, m.access_count, m.updated_at))
