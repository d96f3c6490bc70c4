"""The tools that look, and those that tidy."""

import json
import time
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from dreamwell import InvalidInput, ModelError, NotFound
from dreamwell.files import is_the_store, replacing
from dreamwell.integrations.moving_in import moving_in_hints
from dreamwell.integrations.prx.access import Access, Reply
from dreamwell.integrations.prx.arguments import EMBEDDING, STORAGE, Arguments, Refusal, clamped
from dreamwell.integrations.prx.entries import DELETED, category_of, entry_of
from dreamwell.integrations.prx.migration import DEFAULT_DATABASE
from dreamwell.integrations.relevance import relevant
from dreamwell.text.characters import canonical

_ALL = 2**31 - 1
# Recalled beyond the limit, since duplicates then count as one.
_SPARE = 30
_EXPORTED = "memory export completed"
# Each erase rewrites the store, and a client does not wait long for a reply.
_ERASING_SECS = 20


def recall(access: Access, arguments: Arguments) -> Reply:
    query, limit = arguments["query"], clamped(arguments, "limit", 5, 1, 20)
    denied = "scope" in arguments and not access.rules.allows(arguments["scope"])
    items: dict[tuple[str, ...], dict[str, object]] = {}
    warning = None
    if arguments.get("use_vector"):
        access.require_model(EMBEDDING)
    if not denied and (scopes := access.scopes(arguments)):
        result = access.well.recall(
            query,
            later=False,
            scope=scopes,
            metadata={"category": arguments["category"]} if "category" in arguments else None,
            limit=limit + _SPARE,
            deep=arguments.get("use_remote", False),
        )
        for hit in relevant(query, result, least_coverage=0):
            likeness = (hit.memory.scope, category_of(hit.memory), canonical(hit.memory.text))
            if likeness not in items and len(items) < limit:
                items[likeness] = {"entry": entry_of(hit.memory), "score": hit.score}
        # PRX's clients take a warning for a fault, so only those that asked for a model get one.
        if arguments.get("use_vector") or arguments.get("use_remote"):
            warning = " ".join(result.notices) or None
    content = {"count": len(items), "warning": warning, "agent_id": access.rules.agent}
    summary = " ".join([f"Recalled {len(items)} entries.", *_hints(access, items)])
    return Reply(summary, content | {"items": list(items.values())})


def list_(access: Access, arguments: Arguments) -> Reply:
    limit, offset = (
        clamped(arguments, "limit", 20, 1, 100),
        clamped(arguments, "offset", 0, 0, _ALL),
    )
    items = list(map(entry_of, islice(access.newest(arguments), offset, offset + limit)))
    content = {"count": len(items), "offset": offset, "limit": limit, "items": items}
    summary = " ".join([f"listed {len(items)} memories", *_hints(access, items)])
    return _counting_left_out(access, arguments, summary, content)


def _hints(access: Access, found: object) -> list[str]:
    return [] if found else moving_in_hints(access.well)


def stats(access: Access, arguments: Arguments) -> Reply:
    scopes, categories = Counter[str](), Counter[str]()
    for memory in access.newest(arguments):
        scopes[memory.scope] += 1
        categories[category_of(memory)] += 1
    count, rules, whole = scopes.total(), access.rules, access.well.stats()
    ratio = categories["decision"] / max(count, 1)
    profile = "governed" if rules.governed else "zero-config"
    content = {
        "count": count,
        "decision_ratio": ratio,
        "scope_counts": scopes,
        "category_counts": categories,
        "agent_id": rules.agent,
        "allowed_scopes": rules.rules,
        "standardization": {"profile": profile, "default_tags": rules.default_tags},
        "backend_stats": {"count": whole["memories"], "path": whole["store"]},
    }
    summary = f"stats count={count}, decision_ratio={ratio:.3f}"
    return _counting_left_out(access, arguments, summary, content)


def export(access: Access, arguments: Arguments) -> Reply:
    """A file is a backup, so it gets everything unless a limit is given."""
    to_file = "output_path" in arguments
    path = access.data_path(arguments["output_path"]) if to_file else None
    limit, memories = (
        clamped(arguments, "limit", _ALL if to_file else 500, 1, _ALL),
        access.newest(arguments),
    )
    items = list(map(entry_of, islice(memories, limit)))
    content = {"count": len(items), "truncated": next(memories, None) is not None}
    if path is None:
        return _counting_left_out(access, arguments, _EXPORTED, content | {"items": items})
    try:
        _require_replaceable(access, path)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
            json.dump({"entries": items}, file, ensure_ascii=False, indent=2)
    except (OSError, InvalidInput) as error:
        raise Refusal(f"cannot write {path}: {error}", STORAGE) from error
    return _counting_left_out(access, arguments, _EXPORTED, content | {"output_path": str(path)})


def compact(access: Access, arguments: Arguments) -> Reply:
    dry_run, seen, copies = arguments.get("dry_run", True), set(), []
    for memory in islice(access.newest(arguments), clamped(arguments, "limit", 50_000, 1, 200_000)):
        likeness = (memory.scope, category_of(memory), canonical(memory.text))
        if likeness in seen and not memory.key and memory.type != "conversation":
            copies.append(memory.id)
        seen.add(likeness)
    deleted = 0 if dry_run else len([access.well.forget(id) for id in copies])
    content = {"dry_run": dry_run, "duplicates": len(copies), "deleted": deleted}
    content["candidate_ids"] = copies
    summary = (
        f"compact {'preview' if dry_run else 'apply'}: duplicates={len(copies)}, deleted={deleted}"
    )
    # PRX's manual says that a call without arguments frees space, though it spares duplicates.
    if not arguments.get("dry_run", False):
        content |= (freed := _free_space(access, arguments))
        summary += ", erased={erased}, still_to_erase={still_to_erase}".format(**freed)
    return Reply(summary, content)


def _free_space(access: Access, arguments: Arguments) -> dict[str, int]:
    """Erase what `memory_forget` has deleted, and give the room back to the disk."""
    well, scopes = access.well, access.scopes(arguments)
    found = well.list(scope=scopes, state="forgotten", metadata={DELETED: True}) if scopes else ()
    ids = [m.id for m in found if arguments.get("category") in (None, category_of(m))]
    before, deadline, erased = well.stats()["bytes"], time.monotonic() + _ERASING_SECS, 0
    while erased < len(ids) and time.monotonic() < deadline:
        with suppress(NotFound):  # it went along with an earlier one
            well.erase(ids[erased])
        erased += 1
    sizes = well.compact() | {"bytes_before": before}
    return sizes | {"erased": erased, "still_to_erase": len(ids) - erased}


def _counting_left_out(
    access: Access, arguments: Arguments, summary: str, content: dict[str, Any]
) -> Reply:
    if not (count := access.left_out(arguments)):
        return Reply(summary, content)
    return Reply(f"{summary}; the scope rules leave out {count}", content | {"left_out": count})


def reembed(access: Access, arguments: Arguments) -> Reply:
    """A vector is stamped with its model and dropped with its text, so none can be stale."""
    memories = list(islice(access.newest(arguments), clamped(arguments, "limit", 200, 1, 5000)))
    try:
        access.well.embed()
        errors = []
    except ModelError as error:
        errors = [f"{memory.id}: embedding failed: {error}" for memory in memories]
    content = {"updated": len(memories) - len(errors), "failed": len(errors), "errors": errors}
    return Reply("reembed done: updated={updated}, failed={failed}".format(**content), content)


def _require_replaceable(access: Access, path: Path) -> None:
    """The name comes from an agent, and the data folder may be a project's."""
    original = (access.rules.database or DEFAULT_DATABASE).resolve()
    if is_the_store(path, access.well.location) or path == original:
        raise Refusal(f"invalid path: {path} is the store")
    if path.is_file():
        with path.open("rb") as file:
            head = b"".join(file.read(100).split())
        if head and not head.startswith((b'{"entries"', b"[]", b"{}")):
            raise Refusal(f"invalid path: {path} exists and is not an export")
