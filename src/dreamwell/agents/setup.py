"""Planning and making the changes to clients' settings, and finding what is amiss in them."""

import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from dreamwell.agents.clients import all_clients
from dreamwell.agents.clients.client import Client, Wiring
from dreamwell.agents.setup_edits import Edit, server_in
from dreamwell.errors import InvalidInput
from dreamwell.files import is_the_store, replacing
from dreamwell.formats.text_files import TextFile, lines_of, read_text_file
from dreamwell.results import ClientStatus
from dreamwell.settings import is_file_address


class FileChange(NamedTuple):
    path: Path
    before: TextFile
    after: TextFile


def our_program() -> list[str]:
    """Our command by its full path, since a desktop client lacks the shell's PATH."""
    name = "dreamwell.exe" if os.name == "nt" else "dreamwell"
    script = Path(sysconfig.get_path("scripts"), name)
    if script.is_file():
        return [script.as_posix()]
    return [Path(sys.executable).as_posix(), "-P", "-m", "dreamwell"]


def plan(clients: Iterable[Client], wiring: Wiring) -> list[FileChange]:
    """Every file is read and edited before any is written, so one bad file stops them all."""
    changes: dict[Path, FileChange] = {}
    for client in clients:
        for path, edit in client.edits(wiring):
            if path not in changes:
                changes[path] = FileChange(path, file := read_text_file(path), file)
            changes[path] = _edited(changes[path], edit)
    return [
        change
        for change in changes.values()
        if change.after != change.before
        and ("".join(change.before.lines).strip() or not wiring.remove)
    ]


def apply(change: FileChange) -> None:
    try:
        if not any(change.after.lines) and change.path.stem == "dreamwell":
            change.path.unlink()  # the whole file was ours
            return
        change.path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidInput(f"Cannot change {change.path} ({error.strerror}); check it.") from error
    with replacing(change.path) as draft:
        draft.write_bytes(change.after.to_bytes())
        if read_text_file(change.path) != change.before:
            raise InvalidInput(f"{change.path} has just changed and was left alone; try again.")


def wired_command(client: Client, project: Path | None) -> list[str] | None:
    """Our program and its flags, as the client's settings have them. None if they do not."""
    path = client.server_file(project)
    if not path or not path.is_file():
        return None
    try:
        text = "".join(read_text_file(path).lines)
        entry = server_in(text, client.server_table, is_toml=path.suffix == ".toml")
        command = entry.get("command", [])
        words = [*([command] if isinstance(command, str) else command), *entry.get("args", ())]
    except (ValueError, TypeError, RecursionError) as error:
        raise InvalidInput(f"Cannot understand {path} ({error}); mend it.") from error
    return [str(word) for word in words[: words.index("mcp")]] if "mcp" in words[1:] else None


def client_statuses(store: str, folder: Path) -> Iterator[ClientStatus]:
    """Each client that is installed, or has been set up for the user or for the folder."""
    for client in all_clients():
        wired, problems = False, list[str]()
        for project in (None, folder):
            if project and client.server_file(project) == client.server_file(None):
                continue
            try:
                if command := wired_command(client, project):
                    wired = True
                    problems += _faults(client, Wiring(command, project), store)
            except InvalidInput as error:
                problems.append(f"{client.title} could not be checked. {error}")
        if wired or problems or client.is_installed():
            yield ClientStatus(client.name, client.title, wired, problems)


def _faults(client: Client, wiring: Wiring, store: str) -> Iterator[str]:
    program, theirs = wiring.command[0], wiring.flag("--db")
    flags = wiring.command[next((i for i, w in enumerate(wiring.command) if w[:2] == "--"), 99) :]
    again = ["dreamwell", *flags, "setup", client.name, *["--project"] * bool(wiring.project)]
    if not shutil.which(program):
        yield f"{client.title} starts {program}, which is not found; run `{shlex.join(again)}`."
    elif theirs and is_file_address(theirs) and not is_the_store(Path(theirs), store):
        yield f"{client.title} uses another store, {theirs}; `dreamwell setup` changes that."
    elif changes := plan([client], wiring):
        files = " and ".join(str(change.path) for change in changes)
        yield f"{client.title} lacks part of its set-up, in {files}; run `{shlex.join(again)}`."
    elif client.awaits_consent(wiring):
        yield from client.advice(wiring)


def _edited(change: FileChange, edit: Edit) -> FileChange:
    try:
        text = edit("".join(change.after.lines))
    except (ValueError, RecursionError) as error:
        raise InvalidInput(
            f"Cannot understand {change.path} ({error}), so nothing was changed; mend it and try "
            "again."
        ) from error
    return change._replace(after=change.before._replace(lines=lines_of(text)))
