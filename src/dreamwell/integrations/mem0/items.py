"""A memory as mem0 shows it, and mem0's fields as a memory's."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from hashlib import md5
from itertools import pairwise
from typing import Any

from dreamwell import Memory, Version
from dreamwell.integrations.mem0.arguments import IDS
from dreamwell.integrations.mem0.conditions import moment_of

Item = dict[str, Any]

FOR_THE_LLM = "_for_llm"
"""Marks a turn that was stored to draw facts from. mem0 shows the facts alone."""
UPDATES = "_updates"
"""Counts the updates, since mem0's history also has those that change nothing."""

_OURS = (FOR_THE_LLM, UPDATES, "cites", "merged", "mem0_id")
_BESIDE_THE_METADATA = (*IDS, "actor_id", "role", "attributed_to", "expiration_date")
_LAST_YEAR = 9999


def fields_of(memory: Memory, collection: str) -> Item:
    """All that a filter can ask about. Whichever door wrote to `user:ana`, it is Ana's."""
    fields = {key: value for key, value in memory.metadata.items() if key not in _OURS}
    kind, _, id = memory.scope.removeprefix(collection).partition(":")
    created = fields.get("created_at") or memory.created_at.isoformat()
    is_changed = UPDATES in memory.metadata or memory.reworded_at or "mem0_id" in memory.metadata
    return fields | {
        f"{kind}_id": id,
        "data": memory.text,
        "hash": md5(memory.text.encode(), usedforsecurity=False).hexdigest(),
        "created_at": created,
        "updated_at": memory.updated_at.isoformat() if is_changed else created,
    }


def item_of(memory: Memory, collection: str) -> Item:
    fields = fields_of(memory, collection)
    item = {"id": memory.id, "memory": fields.pop("data")}
    for name in ("hash", "created_at", "updated_at", *_BESIDE_THE_METADATA):
        if name in fields:
            item[name] = fields.pop(name)
    return item | {"metadata": fields or None}


def expiry_of(metadata: Mapping[str, Any]) -> datetime | None:
    """mem0 hides a memory from the day after its `expiration_date`, in UTC."""
    day = moment_of(metadata.get("expiration_date"))
    return day + timedelta(days=1) if day and day.year < _LAST_YEAR else None


def history_of(versions: Sequence[Version], collection: str) -> Iterator[Item]:
    states = [None, *(each.memory if each.memory.state == "live" else None for each in versions)]
    for number, (version, (old, new)) in enumerate(zip(versions, pairwise(states), strict=True)):
        if _wording(old) == _wording(new):
            continue
        fields = fields_of(version.memory, collection)
        yield {
            "id": f"{version.memory.id}-{number}",
            "memory_id": version.memory.id,
            "old_memory": old and old.text,
            "new_memory": new and new.text,
            "event": "UPDATE" if old and new else "ADD" if new else "DELETE",
            "created_at": fields["created_at"],
            "updated_at": version.at.isoformat() if number else fields["created_at"],
            "is_deleted": new is None,
            "actor_id": fields.get("actor_id"),
            "role": fields.get("role"),
        }


def _wording(memory: Memory | None) -> object:
    """What an event changes. Dream's ranking, for one, is no event."""
    return memory and (memory.text, memory.metadata.get(UPDATES))
