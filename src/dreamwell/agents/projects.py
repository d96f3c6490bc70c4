"""Which scope a folder's repository has in this store.

A clone keeps the scope that it has memories in. Any other goes by its remote, or else by its path.
Two scopes that both have memories are never joined here: `twins` finds them for their owner.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dreamwell import project
from dreamwell.engine import Engine
from dreamwell.errors import StoreError
from dreamwell.records import GLOBAL
from dreamwell.store import ledger
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.protocol import Reader
from dreamwell.text.characters import hash_key

_MOST_LOCAL_REMOTES = 3


class Clone(NamedTuple):
    """A repository where it lies on this machine, as it was last seen."""

    id: str
    path: str
    remote: str
    """The canonical name. Empty if it has none."""
    scope: str


def scopes_for(engine: Engine, folder: Path, *, record: bool = True) -> tuple[str, ...]:
    """The project's scope, `global`, and any former scope of it that still has memories."""
    if engine.scopes is not None:  # a view cannot reach what the store knows of projects
        names = [project.project_scope(folder), *project.path_scopes(project.project_root(folder))]
        return _within_view(engine, names)
    record = record and not engine.read_only
    if record and (repository := project.repository_at(folder)):
        repository.id(create=True)

    def look_up(reader: Reader) -> tuple[tuple[str, ...], list[LedgerEntry]]:
        projects = Projects(reader)
        scope = projects.scope_of(folder)
        read = dict.fromkeys([scope, GLOBAL, *projects.former_scopes(scope, folder)])
        return tuple(read), projects.news

    scopes, news = engine.store.read(look_up)
    if news and record:
        with suppress(StoreError):  # the next call comes to the same answer, and records it
            engine.store.write(lambda writer: writer.put_ledger(news))
    return scopes


def scopes_from_afar(engine: Engine, remote: str | None, by_path: Sequence[str]) -> tuple[str, ...]:
    """`scopes_for` a clone on another machine. No folder is looked at, and nothing recorded."""

    def look_up(reader: Reader) -> tuple[str, ...]:
        projects = Projects(reader)
        names = [projects.scope_of_remote(remote, _MOST_LOCAL_REMOTES)] if remote else []
        own, *others = [*names, *map(projects.now, by_path), GLOBAL]
        return tuple(dict.fromkeys([own, GLOBAL, *filter(projects.has, others)]))

    scopes = engine.whole_store.read(look_up)
    if engine.scopes is None:
        return scopes
    return _within_view(engine, [name for name in scopes if name != GLOBAL])


def _within_view(engine: Engine, names: Sequence[str]) -> tuple[str, ...]:
    allowed = engine.scopes or ()
    own = next((name for name in names if name in allowed), engine.default_scope)
    return tuple(dict.fromkeys(name for name in (own, GLOBAL) if name in allowed))


def folders_of(reader: Reader, scope: str) -> list[str]:
    """The clones on this machine that are known to have the scope, and are still there."""
    projects = Projects(reader)
    paths = {each.path for each in projects.clones.values() if projects.now(each.scope) == scope}
    return sorted(path for path in paths if Path(path, ".git").exists())


def twins(engine: Engine, folder: Path) -> list[tuple[str, str]]:
    """Pairs of scopes with memories of one repository: a clone's own, and that of its remote."""

    def find(reader: Reader) -> list[tuple[str, str]]:
        projects = Projects(reader)
        projects.scope_of(folder)
        clones = (each for each in projects.clones.values() if each.remote)
        pairs = {(projects.now(c.scope), projects.scope_of_remote(c.remote)) for c in clones}
        return sorted(pair for pair in pairs if pair[0] != pair[1] and all(map(projects.has, pair)))

    return engine.store.read(find)


class Projects:
    """What one snapshot of the store knows. What it learns is collected in `news`."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._aliases: dict[str, str] = ledger.read_marks(reader, ledger.SCOPE_ALIAS)
        self._remotes: dict[str, str] = ledger.read_marks(reader, ledger.PROJECT_NAME)
        marks = ledger.read_marks(reader, ledger.PROJECT_PATH)
        self.clones = {key: Clone(**value) for key, value in marks.items()}
        self.news: list[LedgerEntry] = []

    def now(self, scope: str) -> str:
        return self._aliases.get(scope, scope)

    def has(self, scope: str) -> bool:
        """Whether a scope is in use: it has memories, or its owner has switched its capture."""
        if scope in self._reader.scope_names(scope):
            return True
        return bool(ledger.read_marks(self._reader, ledger.CAPTURE_SWITCH, [hash_key(scope)]))

    def former_scopes(self, scope: str, folder: Path) -> list[str]:
        """Older programs may still write under a former name."""
        renamed = [old for old, new in self._aliases.items() if new == scope]
        other_spellings = project.path_scopes(project.project_root(folder))[1:]
        return [name for name in (*other_spellings, *renamed) if name != scope and self.has(name)]

    def scope_of(self, folder: Path, depth: int = 0) -> str:
        if not (repository := project.repository_at(folder)):
            return self._scope_outside_git(folder.resolve())
        remotes = repository.remotes()
        here = Clone(repository.id(create=False), str(repository.root), (*remotes, "")[0], "")
        key = hash_key(here.id, here.path)
        own = self._own_scope(here, self.clones.get(key), remotes, depth)
        shared = here.remote and self.scope_of_remote(here.remote, depth)
        if own and own != shared and (not shared or self.has(own)):
            if shared and hash_key(here.remote) not in self._remotes and not self.has(shared):
                self._name(here.remote, own)
            here = here._replace(scope=own)
        else:
            here = here._replace(scope=shared or project.scope_named(repository.root.name, key))
        if self.clones.get(key) != here:
            self.clones[key] = here
            self.news.append(ledger.mark(ledger.PROJECT_PATH, key, here._asdict()))
        return here.scope

    def scope_of_remote(self, remote: str, depth: int = 0) -> str:
        if named := self._remotes.get(hash_key(remote)):
            return self.now(named)
        folder = Path(remote)
        if depth < _MOST_LOCAL_REMOTES and folder.is_absolute() and (folder / ".git").exists():
            return self.scope_of(folder, depth + 1)  # it is a clone of a clone
        return self.now(project.remote_scope(remote))

    def _own_scope(
        self, here: Clone, known: Clone | None, remotes: list[str], depth: int
    ) -> str | None:
        """The scope that this clone brings along, whatever its remote has."""
        same_id = [each for each in self.clones.values() if here.id and each.id == here.id]
        if not (earlier := known or next(iter(same_id), None)):
            by_path = self.now(project.path_scopes(Path(here.path))[0])
            is_taken = any(self.now(each.scope) == by_path for each in self.clones.values())
            return None if is_taken else by_path
        own = self.now(earlier.scope)
        if not (earlier.remote and here.remote) or earlier.remote == here.remote:
            return own
        # The remote has changed: the repository was renamed or forked, or began as a template.
        is_a_copy = not known and Path(earlier.path).exists()
        has_left = own != self.scope_of_remote(earlier.remote, depth) and any(
            self.now(scope) == own for scope in self._remotes.values()
        )
        if is_a_copy or has_left or self.has(self.scope_of_remote(here.remote, depth)):
            return None
        if earlier.remote not in remotes:  # the next clone of a template starts empty
            fresh = project.scope_named(Path(earlier.remote).name, f"{earlier.remote} {here.id}")
            self._name(earlier.remote, fresh)
        self._name(here.remote, own)
        return own

    def _scope_outside_git(self, folder: Path) -> str:
        """An old transcript may name a folder of a repository that has since moved."""
        clones = () if folder.exists() else self.clones.values()
        former = (each.scope for each in clones if folder.is_relative_to(each.path))
        return self.now(next(former, project.path_scopes(folder)[0]))

    def _name(self, remote: str, scope: str) -> None:
        self._remotes[hash_key(remote)] = scope
        self.news.append(ledger.mark(ledger.PROJECT_NAME, hash_key(remote), scope))
