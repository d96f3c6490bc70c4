"""Importing what other tools keep in their usual places."""

import os
from collections.abc import Iterator
from pathlib import Path

from dreamwell.agents.clients import all_clients
from dreamwell.agents.clients.claude_code import claude_folder
from dreamwell.exchange.importer import import_entries
from dreamwell.exchange.readers import oxios
from dreamwell.exchange.readers.recognise import failing_alone, read_file
from dreamwell.exchange.sources import Entry, ImportJob
from dreamwell.exchange.usual_places import Found as Found
from dreamwell.exchange.usual_places import replaced_stores
from dreamwell.records import Counts
from dreamwell.store import foreign


def found_sources(folder: Path) -> list[Found]:
    """Other tools' files in the home folder, and in the project that `folder` is in."""
    return [*replaced_stores(folder), *_histories()]


def import_found(job: ImportJob, folder: Path, *, mask: bool | None, dry_run: bool) -> Counts:
    sources = [*replaced_stores(folder, but=job.engine.store.location), *_histories()]

    def entries() -> Iterator[Entry]:
        for source in sources:
            if source.path.is_dir() and not source.files:
                yield from oxios.read_tree(source.path, Path(source.path.anchor), job)
                continue
            for path in source.files or (source.path,):
                yield from failing_alone(str(path), read_file(path, str(path), job))

    counts = import_entries(job, entries(), mask=mask, dry_run=dry_run)
    counts.notices[:0] = [f"Found {each.what} in {each.path}" for each in sources] or [
        "Found nothing of Oxios, claude-flow, PRX-Memory or a coding client; name a path to import."
    ]
    return counts


def _histories() -> Iterator[Found]:
    for client in all_clients():
        if files := client.past_transcripts():
            yield Found(Path(os.path.commonpath(files)), f"{client.title}'s sessions", tuple(files))
    projects = claude_folder() / "projects"
    if notes := sorted(projects.glob("*/memory/[!.]*.md")):
        yield Found(projects, "Claude Code's notes", tuple(notes))


def is_a_store(path: Path) -> bool:
    """Whether a file that another tool's settings name is already a store of ours."""
    return foreign.is_a_store(path)
