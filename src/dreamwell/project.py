"""The scope of a project: its git repository, whichever worktree or subfolder one is in."""

import os
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from unicodedata import normalize

from dreamwell.records import GLOBAL


def project_root(folder: Path) -> Path:
    """The repository's main working tree; outside git, the folder itself."""
    folder = folder.resolve()
    home = Path.home().resolve()
    for candidate in (folder, *folder.parents):
        # A home folder under git holds dotfiles: it does not make one project of all below it.
        if candidate != home and os.path.lexists(candidate / ".git"):
            return _main_tree(candidate)
    return folder


def project_scope(folder: Path) -> str:
    """A scope such as `project:shop-1a2b3c4d`. The path's hash keeps two `app` folders apart."""
    return project_scopes(folder)[0]


def project_scopes(folder: Path) -> tuple[str, ...]:
    """The project's scope, then `global`.

    macOS takes a path with composed or with decomposed accents. The composed one names the scope.
    The other's scope, which release 0.1 may have written to, comes last.
    """
    root = project_root(folder)
    composed, decomposed = (Path(normalize(form, str(root))) for form in ("NFC", "NFD"))
    if composed != decomposed:
        with suppress(OSError):
            if composed.samefile(root) and decomposed.samefile(root):
                return _scope_at(composed), GLOBAL, _scope_at(decomposed)
    return _scope_at(root), GLOBAL


def _scope_at(root: Path) -> str:
    name = os.fsencode(root.name).decode(errors="replace")[:100]
    digest = blake2b(os.fsencode(os.path.normcase(root)), digest_size=4).hexdigest()
    return f"project:{name}-{digest}"


def agent_scopes(folder: Path | None) -> tuple[str, ...]:
    """What an agent that works in the folder reads. It writes to the first.

    Clients that have no folder open start their servers at home or at the root of the disk.
    """
    if folder is None or folder.resolve() in (Path.home().resolve(), Path(folder.resolve().anchor)):
        return (GLOBAL,)
    return project_scopes(folder)


def branch_of(folder: Path) -> str | None:
    """The branch that is checked out there. None outside git, and for a detached head."""
    tree = _working_tree(folder.resolve())
    head = _read(_git_folder(tree) / "HEAD") if tree else ""
    return head.partition("ref: refs/heads/")[2].replace(".invalid", "") or None


def _working_tree(folder: Path) -> Path | None:
    # A home folder under git holds dotfiles: it does not make one project of all below it.
    home = Path.home().resolve()
    trees = (each for each in (folder, *folder.parents) if os.path.lexists(each / ".git"))
    return next((tree for tree in trees if tree != home), None)


def _git_folder(tree: Path) -> Path:
    """In a linked worktree or a submodule, `.git` is a file that names it."""
    return tree / (_read(tree / ".git").removeprefix("gitdir:").strip() or ".git")


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes()).strip()
    except (OSError, ValueError):
        return ""


def _main_tree(tree: Path) -> Path:
    """A linked worktree's `.git` is a file that leads, through `commondir`, to the shared one."""
    try:
        pointer = os.fsdecode((tree / ".git").read_bytes()).removeprefix("gitdir:").strip()
        common = os.fsdecode((tree / pointer / "commondir").read_bytes()).strip()
    except OSError:
        return tree  # an ordinary repository, or a submodule
    shared = (tree / pointer / common).resolve()
    return shared.parent if shared.name == ".git" else shared
