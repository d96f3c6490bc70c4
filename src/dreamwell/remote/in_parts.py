"""The calls that are not one request: streams, the caller's files, and the server's own chores.

Each takes the server, the front door that was called, and that call's arguments by name.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dreamwell import checks, project
from dreamwell.errors import InvalidInput
from dreamwell.files import AnyPath, path_of, path_or_stream, replacing, require_not_database
from dreamwell.records import Counts, Memory
from dreamwell.remote import wire
from dreamwell.store.confined import confine
from dreamwell.text.display import printable

if TYPE_CHECKING:
    from dreamwell.remote.server import Server

_PAGE = 500
_BATCH_BYTES = 1 << 20
_ERRORS_LISTED = 1000
_SUFFIXES = {".md": "markdown", ".markdown": "markdown", ".csv": "csv", ".tsv": "tsv"}


def _list(server: Server, _: Any, /, limit: int | None = None, **filters: Any) -> Iterator[Memory]:
    most = None if limit is None else checks.check_count("limit", limit)
    filters = wire.loads(wire.dumps(filters))  # an iterator among them must serve every page
    filters["limit"] = min(most or _PAGE, _PAGE)
    first = server.call("page", **filters)  # now, so that a bad filter fails where it is given

    def memories(page: Any) -> Iterator[Memory]:
        yield from page.memories
        while page.next:
            page = server.call("page", cursor=page.next, **filters)
            yield from page.memories

    return islice(memories(first), most)


def _remember_many(server: Server, _: Any, /, records: Any, **options: Any) -> Counts:
    if isinstance(records, str | bytes | Mapping) or not isinstance(records, Iterable):
        raise InvalidInput("remember_many takes an iterable of dicts; for one memory use remember.")
    total = Counts(ids=[] if options.get("ids") else None)
    for batch in _batches(records):
        try:
            counts = server.call("remember_many", records=batch, **options)
        except InvalidInput as error:  # one record that is too large to send
            if len(batch) > 1:
                raise
            counts = Counts(failed=1, errors=[f"record 1: {error}"], ids=[None])
        _add(total, counts)
    return total


def _batches(records: Iterable[Any]) -> Iterator[list[Any]]:
    batch: list[Any] = []
    size = 0
    try:
        for record in records:
            sent = wire.dumps(record)
            if batch and (len(batch) >= _PAGE or size + len(sent) > _BATCH_BYTES):
                yield batch
                batch, size = [], 0
            batch.append(wire.loads(sent))  # a copy, since a generator may reuse its dict
            size += len(sent)
    except Exception:
        # The source failed. What it gave before that is stored, and then the error goes on.
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def _add(total: Counts, counts: Counts) -> None:
    outcomes = ("created", "updated", "skipped", "failed")
    before = sum(getattr(total, name) for name in outcomes)
    for name in outcomes:
        setattr(total, name, getattr(total, name) + getattr(counts, name))
    for error in counts.errors[: _ERRORS_LISTED - len(total.errors)]:
        total.errors.append(re.sub(r"\d+", lambda n: str(int(n[0]) + before), error, count=1))
    total.notices += [notice for notice in counts.notices if notice not in total.notices]
    if total.ids is not None:
        total.ids += counts.ids or ()


def _remember_messages(
    server: Server, well: Any, /, messages: Any, extract: Any = None, **fields: Any
) -> Any:
    """Message objects and the caller's function stay here."""
    from dreamwell.write.messages import listed, plain_messages, with_facts

    if extract is not None:
        fields = dict.fromkeys(("scope", "session", "metadata")) | fields
        return with_facts(well, listed(messages), extract, fields, well._unfinished)
    plain = [*plain_messages(listed(messages)).values()]
    return server.call("remember_messages", messages=plain, **fields)


def _export(
    server: Server,
    well: Any,
    /,
    path: AnyPath,
    scope: Any = None,
    scope_prefix: str | None = None,
    format: str | None = None,
) -> int:
    """The server streams it, and the file is written on this machine."""
    target = path_or_stream(path)
    format = format or _SUFFIXES.get(target.suffix.lower() if target else "", "jsonl")
    checks.check_choice("format", format, ("jsonl", *dict.fromkeys(_SUFFIXES.values())))
    scopes = confine(None if scope is None else checks.check_names("scope", scope), server._scopes)
    if scopes == ():  # which a query cannot tell from all
        raise InvalidInput("Name at least one scope to export.")
    query = {"scope": scopes, "scope_prefix": scope_prefix, "format": format}
    query = {name: value for name, value in query.items() if value is not None}
    if target:
        require_not_database(target, server.location)
    with (
        server.connection.download("/api/export", query) as (headers, parts),
        replacing(target) if target else nullcontext() as draft,
        draft.open("wb") if draft else nullcontext(sys.stdout.buffer) as file,
    ):
        for part in parts():
            file.write(printable(part.decode(errors="replace")).encode() if file.isatty() else part)
        file.flush()
        return int(headers["x-memories"])


def _project_scopes(server: Server, _: Any, /, folder: AnyPath | None = None) -> Any:
    here = Path.cwd() if folder is None else path_of(folder)
    repository = project.repository_at(here)
    remote = next(iter(repository.remotes()), None) if repository else None
    by_path = project.path_scopes(project.project_root(here))
    return server.call("scopes_of_clone", remote=remote, by_path=by_path)


def _capture(
    server: Server, _: Any, /, session: str, scope: str, client: str = "claude-code", **what: Any
) -> bool:
    from dreamwell.remote.capture import SendingCapture

    return SendingCapture(server, scope, session, client).catch_up(**what)


IN_PARTS: dict[str, Callable[..., Any]] = {
    "list": _list,
    "dream_changes": lambda server, _, **given: iter(server.call("dream_changes", **given)),
    "remember_many": _remember_many,
    "remember_messages": _remember_messages,
    "export": _export,
    "project_scopes": _project_scopes,
    "capture": _capture,
    # A server does its own upkeep.
    "upkeep": lambda *_, **__: {"errors": []},
    "background_upkeep": lambda *_, **__: nullcontext(),
}
