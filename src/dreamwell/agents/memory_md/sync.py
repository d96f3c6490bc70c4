"""One sync: first from the files to the store, then from the store to our block."""

import math
from datetime import datetime
from pathlib import Path
from typing import Any

from dreamwell.agents.clients.claude_code import memory_folder
from dreamwell.agents.memory_md import INDEX
from dreamwell.agents.memory_md.block import (
    LOADED_LINES,
    put_together,
    stamp_of,
    take_apart,
)
from dreamwell.agents.memory_md.carry_over import with_formers
from dreamwell.agents.memory_md.former_notes import former_notes
from dreamwell.agents.memory_md.notes import Item, items_of, wordings
from dreamwell.agents.memory_md.pull import Pull
from dreamwell.agents.projects import scopes_for
from dreamwell.context.briefing import NOT_COLD, most_important
from dreamwell.engine import Engine
from dreamwell.errors import DreamwellError, InvalidInput
from dreamwell.files import replacing
from dreamwell.formats.text_files import TextFile, read_text_file
from dreamwell.project import working_tree
from dreamwell.records import GLOBAL, Memory, to_json
from dreamwell.results import SyncReport
from dreamwell.store import ledger
from dreamwell.store.filters import Scopes
from dreamwell.store.ledger import SYNCED, mark, read_marks
from dreamwell.text.characters import canonical, hash_key
from dreamwell.write.edits import Edits, edit
from dreamwell.write.vectors import embed_written


def sync(engine: Engine, place: Path | None, scopes: Scopes) -> SyncReport:
    """`place` is a folder with its MEMORY.md and topic files, or one other file."""
    engine.require_whole_store("Sync")
    place = place or memory_folder(Path.cwd())
    place = (place.parent if place.name == INDEX else place).resolve()
    path, state = _file_of(place), _state(engine, place)
    report = SyncReport(str(path))
    # A folder stays with its project, from wherever it is synced next.
    scopes = scopes or tuple(state.get("scopes", ())) or _first_scopes(engine, path, report)
    file = read_text_file(path)
    layout = take_apart(file.lines)
    own = [*layout.before, "", *layout.after]
    if path == place:
        items = [item._replace(file=path.name) for item in items_of(INDEX, own)]
    else:
        items = _notes(INDEX, own) + _topics(place, report.errors)
    written = state.get("written", {})

    def pull_in(edits: Edits) -> tuple[Pull, list[str]]:
        pull = Pull(edits, path, scopes, masking=engine.settings.mask_secrets)
        notes = pull.take_notes(items, state.get("notes", ()))
        pull.take_block(layout.block)
        # Only in the block that we wrote last does a missing line mean a deleted one.
        if layout.stamp == stamp_of(written):
            pull.take_deletions(written, layout, items)
        return pull, notes

    pull, notes = edit(engine, pull_in)
    memories = _to_export(engine, place, scopes, items)
    most_lines = math.inf if path == place else LOADED_LINES
    updated, written = put_together(file, layout, memories, most_lines)
    exported = [mark(SYNCED, hash_key(id), None) for id in written]
    engine.store.write(lambda writer: writer.put_ledger(exported))
    _write(path, file, updated)
    _save(engine, place, scopes, at=to_json(engine.now()), written=written, notes=notes)

    for name, count in pull.counts.items():
        setattr(report, name, count)
    report.exported = len(written)
    report.errors += pull.errors
    report.notices += embed_written(engine, pull.changed) if pull.changed else []
    if memories and not written:
        lines = f"{LOADED_LINES} lines and " * (path != place)
        report.notices.append(
            f"{path.name} has no room within the {lines}25 KB that agents load; "
            "move some of it to topic files."
        )
    return report


def sync_when_due(engine: Engine) -> list[dict[str, Any]]:
    """A chore of upkeep. A folder that fails stops no other."""
    bridge = engine.settings.bridge
    if not bridge.sync_enabled or engine.scopes is not None:
        return []
    reports, errors = [], []
    for state in engine.store.read(lambda reader: read_marks(reader, ledger.SYNC_FOLDER)).values():
        folder = Path(state["folder"])
        if "at" in state:
            age = engine.now() - datetime.fromisoformat(state["at"])
            if age.total_seconds() < bridge.interval_secs or not folder.exists():
                continue
        try:
            reports.append(to_json(sync(engine, folder, None)))
        except DreamwellError as error:
            errors.append(str(error))
    if errors:
        raise InvalidInput(" ".join(errors))
    return reports


def schedule(engine: Engine, project: Path) -> None:
    """Have upkeep sync Claude Code's folder for this project from now on."""
    folder = memory_folder(project).resolve()
    if not _state(engine, folder):
        _save(engine, folder, scopes_for(engine, project))


def _file_of(place: Path) -> Path:
    """The file that holds our block."""
    if place.suffix.lower() in (".md", ".mdc", ".markdown", ".txt") and not place.is_dir():
        return place
    if place.is_file():
        raise InvalidInput(f"{place} is no Markdown file; name one like AGENTS.md, or a folder.")
    return place / INDEX


def _first_scopes(engine: Engine, path: Path, report: SyncReport) -> tuple[str, ...]:
    scopes = scopes_for(engine, Path.cwd())
    if not working_tree(path.parent):
        return scopes
    report.notices.append(
        f"{path.name} lies in a repository, where others may read it, so your global notes stay "
        "out. To have them there, sync with `--scope . --scope global`."
    )
    return tuple(scope for scope in scopes if scope != GLOBAL)


def _notes(name: str, lines: list[str]) -> list[Item]:
    lines = [line.rstrip() for line in lines]
    formers = former_notes(lines, is_index=name == INDEX, is_topic=True)
    return with_formers(items_of(name, lines), formers)


def _topics(folder: Path, errors: list[str]) -> list[Item]:
    items = []
    for path in sorted(folder.glob("[!.]*.md")):
        if path.name.lower() != INDEX.lower() and path.is_file():
            try:
                items += _notes(path.name, read_text_file(path).lines)
            except InvalidInput as error:
                errors.append(str(error))
    return items


def _to_export(engine: Engine, place: Path, scopes: Scopes, items: list[Item]) -> list[Memory]:
    theirs = set(map(canonical, wordings(items)))

    def wanted(memory: Memory) -> bool:
        # What the user wrote here and has taken out again must not return in our block.
        if memory.source and place in (Path(memory.source), Path(memory.source).parent):
            return False
        current = memory.pinned or memory.type != "session"
        return current and canonical(memory.text) not in theirs

    return most_important(engine, scopes, NOT_COLD, engine.settings.bridge.max_memories, wanted)


def _write(path: Path, read: TextFile, updated: TextFile) -> None:
    if updated.to_bytes() == read.to_bytes():
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidInput(f"Cannot create {path.parent} ({error.strerror}); check it.") from error
    with replacing(path) as draft:
        draft.write_bytes(updated.to_bytes())
        if read_text_file(path) != read:
            raise InvalidInput(f"{path} changed during the sync and was left alone; sync again.")


def _state(engine: Engine, folder: Path) -> dict[str, Any]:
    key = hash_key(str(folder))
    state: dict[str, Any] = engine.store.read(
        lambda r: read_marks(r, ledger.SYNC_FOLDER, [key])
    ).get(key, {})
    return state


def _save(engine: Engine, folder: Path, scopes: tuple[str, ...], **rest: Any) -> None:
    entry = mark(
        ledger.SYNC_FOLDER, hash_key(str(folder)), {"folder": str(folder), "scopes": scopes, **rest}
    )
    engine.store.write(lambda writer: writer.put_ledger([entry]))
