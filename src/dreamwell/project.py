"""The scope of a project: its git repository, whichever worktree or subfolder one is in."""

import os
from hashlib import blake2b
from pathlib import Path


def project_root(folder: Path) -> Path:
    """The repository's main working tree; outside git, the folder itself."""
    folder = folder.resolve()
    for candidate in (folder, *folder.parents):
        if (candidate / ".git").exists():
            return _main_tree(candidate)
    return folder


def project_scope(folder: Path) -> str:
    """Such as `project:shop-1a2b3c4d`. The hash of the path keeps two `app` folders apart."""
    root = project_root(folder)
    name = os.fsencode(root.name).decode(errors="replace")[:100]
    return (
        f"project:{name}-{blake2b(os.fsencode(os.path.normcase(root)), digest_size=4).hexdigest()}"
    )


def _main_tree(tree: Path) -> Path:
    """A linked worktree's `.git` is a file that leads, through `commondir`, to the shared one."""
    try:
        pointer = os.fsdecode((tree / ".git").read_bytes()).removeprefix("gitdir:").strip()
        common = os.fsdecode((tree / pointer / "commondir").read_bytes()).strip()
    except OSError:
        return tree  # an ordinary repository, or a submodule
    shared = (tree / pointer / common).resolve()
    return shared.parent if shared.name == ".git" else shared
