"""The repository that a folder is in, read from its files without running git.

Only what lies under `.git` is read, and git lets nothing be committed there.
"""

import os
import re
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from dreamwell.records import GLOBAL

_ID_FILE = "dreamwell-id"
_SECTION = re.compile(r'\s*\[\s*([\w.-]+)(?:\s+"(.*?)")?\s*\]')
_URL_SETTING = re.compile(r'\s*url\s*=\s*(?:"([^"]*)"|([^#;]*))', re.IGNORECASE)
_URL = re.compile(r"([\w+]+)://(?:(.*)@)?(\[.*?\]|[^/:]*)(?::(\d*))?([^?#]*)")
_SCP_FORM = re.compile(r"()(?:([^/]*)@)?([^/:\\]{2,}):()(.*)")
_OTHER_DOORS = re.compile(r"\A(?:www|ssh|altssh)\.")
_IGNORING_CASE = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "dev.azure.com")


class Repository(NamedTuple):
    root: Path
    """The main working tree."""
    git_folder: Path
    """The one that all its worktrees share."""

    def remotes(self) -> list[str]:
        """Their canonical names, with `origin` first."""
        urls: dict[str, str] = {}
        remote = None
        for line in _read(self.git_folder / "config").splitlines():
            if section := _SECTION.match(line):
                remote = section[2] if section[1].lower() == "remote" else None
            elif remote and (url := _URL_SETTING.match(line)):
                urls.setdefault(remote, (url[1] or url[2] or "").strip().replace("\\\\", "\\"))
        names = sorted(filter(urls.get, urls), key=lambda name: name != "origin")
        return [canonical_remote(urls[name], self.root) for name in names]

    def id(self, *, create: bool) -> str:
        """A random name that moves with this clone. Empty if it has none and can get none."""
        file = self.git_folder / _ID_FILE
        if create and not file.exists():
            # By a link, so that two hooks that start together agree on it.
            draft = file.with_suffix(f".{os.getpid()}")
            with suppress(OSError):
                draft.write_text(os.urandom(16).hex() + "\n")
                try:
                    os.link(draft, file)
                finally:
                    draft.unlink()
        return _read(file)


def repository_at(folder: Path) -> Repository | None:
    if not (tree := working_tree(folder.resolve())):
        return None
    own = _git_folder(tree)
    if not (common := _read(own / "commondir")):
        return Repository(tree, own)
    shared = (own / common).resolve()  # it is a linked worktree
    return Repository(shared.parent if shared.name == ".git" else shared, shared)


def project_root(folder: Path) -> Path:
    """The repository's main working tree; outside git, the folder itself."""
    repository = repository_at(folder)
    return repository.root if repository else folder.resolve()


def branch_of(folder: Path) -> str | None:
    """The branch that is checked out there. None outside git, and for a detached head."""
    tree = working_tree(folder.resolve())
    branch = _read(_git_folder(tree) / "HEAD").partition("ref: refs/heads/")[2] if tree else ""
    return None if branch in ("", ".invalid") else branch  # the latter stands in for a reftable


def path_in_project(file: str, folder: Path) -> str:
    """A file that was named in a folder, as its working tree names it. Outside that, as given."""
    path = Path(os.path.normpath(folder / file))
    tree = working_tree(folder) or folder
    return path.relative_to(tree).as_posix() if path.is_relative_to(tree) else file


def canonical_remote(url: str, root: Path) -> str:
    """One name for a remote however it is spelt, such as `github.com/ana/shop`.

    It has no credentials. A remote on this machine is named by its absolute path.
    """
    found = None if url.startswith("file://") else _URL.match(url) or _SCP_FORM.match(url)
    if not found:
        path = Path(os.path.realpath(root / url.removeprefix("file://").replace("\0", "")))
        return str(path.parent if path.name == ".git" else path)
    scheme, user, host, port, given = found.groups()
    host = _OTHER_DOORS.sub("", host.lower())
    name = given.strip("/").removesuffix(".git").rstrip("/")
    if host == "dev.azure.com":
        name = name.removeprefix("v3/").replace("/_git/", "/")
    if not scheme and user not in (None, "git") and ("/" not in given or given.startswith("~/")):
        name = f"~{user}/{name.removeprefix('~/')}"  # it lies in that user's home folder
    if scheme.startswith("http") and port not in (None, "", "80", "443"):
        host = f"{host}:{port}"  # an SSH port is another door to one server; this may be another
    return f"{host}/{name.lower() if host in _IGNORING_CASE else name}"


def scope_named(label: str, identity: str) -> str:
    """A scope such as `project:shop-1a2b3c4d`. The hash keeps two called `app` apart."""
    name = os.fsencode(label).decode(errors="replace")[:100]
    return f"project:{name}-{blake2b(os.fsencode(identity), digest_size=4).hexdigest()}"


def remote_scope(remote: str) -> str:
    """The scope that every machine gives a repository which is new to its store."""
    return scope_named(Path(remote).name.removesuffix(".git"), f"remote {remote}")


def path_scopes(root: Path) -> list[str]:
    """The scope that goes by a project's path, as all did in release 0.1.

    macOS takes a path with composed or with decomposed accents. The composed one names the scope,
    and the other's follows it.
    """
    spellings = [
        Path(form) for form in dict.fromkeys(normalize(f, str(root)) for f in ("NFC", "NFD"))
    ]
    try:
        is_one_folder = len(spellings) > 1 and all(each.samefile(root) for each in spellings)
    except OSError:
        is_one_folder = False
    paths = spellings if is_one_folder else [root]
    return [scope_named(path.name, os.path.normcase(path)) for path in paths]


def project_scopes(folder: Path) -> tuple[str, ...]:
    """The project's scope in an empty store, then `global`. A store may know it by another."""
    repository = repository_at(folder)
    if repository and (remotes := repository.remotes()):
        return remote_scope(remotes[0]), GLOBAL
    scope, *others = path_scopes(project_root(folder))
    return scope, GLOBAL, *others


def project_scope(folder: Path) -> str:
    return project_scopes(folder)[0]


def is_a_project(folder: Path) -> bool:
    """Clients that have no folder open start their servers at home or at the root of the disk."""
    folder = folder.resolve()
    return folder not in (Path.home().resolve(), Path(folder.anchor))


def working_tree(folder: Path) -> Path | None:
    # A home folder under git holds dotfiles: it does not make one project of all below it.
    home = Path.home().resolve()
    trees = (each for each in (folder, *folder.parents) if _marks_a_tree(each / ".git"))
    return next((tree for tree in trees if tree != home), None)


def _marks_a_tree(path: Path) -> bool:
    """Codex's sandbox leaves an empty `.git` in each folder that it may write to, while it runs."""
    return os.path.lexists(path / "HEAD") or bool(_read(path))


def _git_folder(tree: Path) -> Path:
    """In a linked worktree or a submodule, `.git` is a file that names it."""
    return tree / (_read(tree / ".git").removeprefix("gitdir:").strip() or ".git")


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes()).strip()
    except (OSError, ValueError):
        return ""
