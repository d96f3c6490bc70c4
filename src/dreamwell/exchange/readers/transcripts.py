"""Clients' transcripts, kept as the hooks keep them: each turn once, whichever came first."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from dreamwell.agents import transcript
from dreamwell.agents.capture import Capture, is_worth_keeping
from dreamwell.agents.clients import all_clients, claude_code, opencode
from dreamwell.agents.clients.client import Client
from dreamwell.agents.projects import scopes_for
from dreamwell.agents.switches import is_capturing
from dreamwell.errors import InvalidInput
from dreamwell.exchange.sources import Entry, ForeignRecord, ImportJob, Skipped, Source, file_source
from dreamwell.formats.json_files import json_lines
from dreamwell.project import is_a_project
from dreamwell.store.foreign import ForeignDatabase

_NOT_SAID = Skipped("of tool calls and bookkeeping")

Read = tuple[str, transcript.Entry | Skipped | InvalidInput]
"""A place in a transcript, and what is there."""


def client_of(first_records: list[object], job: ImportJob) -> Client | None:
    """The client whose transcript begins so."""
    records = [] if job.text_column else [each for each in first_records if isinstance(each, dict)]
    return next((c for each in records for c in all_clients() if c.reader.recognises(each)), None)


def read_lines(client: Client, source: Source, job: ImportJob) -> Iterator[Entry]:
    def lines() -> Iterator[Read]:
        reader, fault = client.reader(source.path), None
        with source.text(job) as file:
            for number, record in json_lines(file):
                if fault:  # only the last line may be one that is still being written
                    yield fault
                fault = (source.at(number), record) if isinstance(record, InvalidInput) else None
                if not fault:
                    found = reader.read(record)
                    yield from ((source.at(number), each) for each in found or (_NOT_SAID,))
        if fault:
            yield fault[0], Skipped("still being written")

    scope = _scope_of(job.scope is None and _first_folder(client, source, job), job)
    return _session(client, scope, Path(source.name).stem, source.name, lines(), job)


def read_opencode(database: ForeignDatabase, name: str, job: ImportJob) -> Iterator[Entry]:
    for row in list(database.rows("session")):
        place = f"{name}, session {row['id']}"
        entries = ((place, each) for each in opencode.read_session(database, row))
        scope = _scope_of(row.get("directory"), job)
        yield from _session(opencode.CLIENT, scope, row["id"], place, entries, job)


def _session(
    client: Client, scope: str, session: str, name: str, read: Iterable[Read], job: ImportJob
) -> Iterator[Entry]:
    """Its turns as records. All of it waits in the job, to be learnt from when they are stored."""
    if job.engine.scopes is None and not job.engine.store.read(lambda r: is_capturing(r, scope)):
        job.passed_over.append(f"{name} (capture is off for {scope})")
        return
    entries: dict[str, list[transcript.Entry]] = {}
    for place, each in read:
        if isinstance(each, Skipped | InvalidInput):
            yield place, each
            continue
        session = each.session or session
        entries.setdefault(session, []).append(each)
        if isinstance(each, transcript.Action):
            yield place, _NOT_SAID
        elif is_worth_keeping(each):
            capture = Capture(job.engine, scope, session, client.name)
            marks = capture.keys_of(each)
            fields = capture.record_of(each, "conversation") | {"scope": scope}
            job.kinds[f"{client.title} turns"] += 1
            yield place, ForeignRecord(fields, origin=marks[0], marks=marks)
        else:
            yield place, Skipped("of chatter")
    for session, its_entries in entries.items():
        job.sessions.add(scope, session, client.name, its_entries)


def _first_folder(client: Client, source: Source, job: ImportJob) -> str | None:
    """The folder in which the session began."""
    reader = client.reader(source.path)
    with source.text(job) as file:
        for _, record in json_lines(file):
            reader.read(record)
            if reader.cwd:
                break
    return reader.cwd


def _scope_of(folder: object, job: ImportJob) -> str:
    is_named = isinstance(folder, str) and folder.isprintable() and folder
    if job.scope is None and is_named and is_a_project(Path(str(folder))):
        return scopes_for(job.engine, Path(str(folder)), record=not job.dry_run)[0]
    return job.scope or job.engine.default_scope


def project_of_notes(path: Path, job: ImportJob) -> str | None:
    """For Claude Code's `projects/NAME/memory/*.md`. NAME cannot be turned back into a path, but
    it may be the current project's, and otherwise the transcripts beside it tell."""
    folder = path.resolve().parent
    if folder.name != "memory" or folder.parent.parent.name != "projects":
        return None
    with suppress(InvalidInput):
        if claude_code.memory_folder(Path.cwd()).resolve() == folder:
            return _scope_of(str(Path.cwd()), job)
    sources = (file_source(each, each.name) for each in sorted(folder.parent.glob("*.jsonl")))
    folders = filter(None, (_first_folder(claude_code.CLIENT, each, job) for each in sources))
    return next((_scope_of(each, job) for each in folders), f"project:{folder.parent.name}")
