"""`share`, and the chore of upkeep that reads what teammates have changed."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from dreamwell.checks import check_flag, check_names, safe_repr
from dreamwell.engine import Engine
from dreamwell.errors import DreamwellError, InvalidInput, NotFound, not_found
from dreamwell.files import FileLock
from dreamwell.project import Repository, repository_at, working_tree
from dreamwell.records import Memory, to_json
from dreamwell.replicate.announce import announce
from dreamwell.replicate.team.clone import Clone, mark_of, note_id
from dreamwell.replicate.team.note_files import FOLDER, require_fit
from dreamwell.replicate.team.notes import note_of
from dreamwell.replicate.team.reconcile import Pair, require_no_secret
from dreamwell.replicate.team.ties import Membership, memberships
from dreamwell.results import Shared
from dreamwell.settings import run_folder
from dreamwell.store import ledger
from dreamwell.store.protocol import Reader
from dreamwell.text.characters import hash_key
from dreamwell.text.display import counted
from dreamwell.write.erase import is_merged_away
from dreamwell.write.vectors import embed_written

ALL = "all"
Names = str | Iterable[str]


def share(
    engine: Engine,
    folder: Path,
    ids: Names,
    *,
    join: bool | None,
    trust: Names | None,
    accept: Names,
    decline: Names,
    remove: Names,
) -> Shared:
    engine.require_whole_store("Sharing")
    tree, repository = working_tree(folder.resolve()), repository_at(folder)
    if not (tree and repository and folder.is_dir()):
        raise InvalidInput(f"{folder} is in no git repository; run this in the project's folder.")
    with _lock(repository):
        clone = Clone(engine, tree, writes=True)
        # All that was asked for is checked before anything is changed.
        chosen = [_shareable(clone, id) for id in check_names("id", ids)]
        pairs, accept = _pairs(clone), check_names("code", accept)
        removed = [_named(clone, pairs, name) for name in check_names("id", remove)]
        stored = engine.store.read(memberships).get(repository.id(create=True))
        is_founder = bool(chosen) and not clone.folder.path.exists()
        is_member = (is_founder or bool(stored)) if join is None else check_flag("join", join)
        if is_member:
            clone.membership = _joined(clone, repository, stored, trust)
            clone.membership.declined += _blobs(clone, check_names("code", decline))
            clone.accepted = _blobs(clone, [code for code in accept if code != ALL])
        elif trust or accept or decline:
            raise InvalidInput("This clone takes nothing in yet; join first, with `--join`.")

        for pair in removed:
            pair.withdraw()
        for memory in chosen:
            _publish(clone, pairs, memory)
        _reconcile(clone, pairs)
        if ALL in accept:
            clone.accepted = _blobs(clone, _waiting(clone.report))
            _reconcile(clone, pairs)
        _record(clone, stored)
    if clone.report.written and clone.git.is_ignored(f"{FOLDER}/README.md"):
        clone.report.notices.append(f"Git ignores {FOLDER}, so nobody gets it; see .gitignore.")
    return clone.report


def read_when_due(engine: Engine) -> list[dict[str, Any]]:
    """The chore of upkeep, for each working tree whose notes or branch have changed."""
    if engine.scopes is not None or engine.read_only:
        return []
    reports, errors = [], []
    for id, membership in engine.store.read(memberships).items():
        for tree in map(Path, membership.trees):
            try:
                if report := _read(engine, id, tree):
                    reports.append(to_json(report))
                    errors += report.errors
            except DreamwellError as error:
                errors.append(str(error))
    if errors:
        raise InvalidInput(" ".join(errors))
    return reports


def _read(engine: Engine, id: str, tree: Path) -> Shared | None:
    repository = repository_at(tree) if (tree / ".git").exists() else None
    if not repository or repository.id(create=False) != id:
        return None
    with _lock(repository):
        membership = engine.store.read(memberships).get(id)
        if not membership or membership.trees.get(str(tree)) == mark_of(tree):
            return None
        clone = Clone(engine, tree, writes=False)
        clone.membership = membership
        _reconcile(clone, _pairs(clone))
        _record(clone, None)
    return clone.report


def _lock(repository: Repository) -> FileLock:
    return FileLock(run_folder(create=True) / f"share-{hash_key(str(repository.git_folder))}")


def _joined(
    clone: Clone, repository: Repository, stored: Membership | None, trust: Names | None
) -> Membership:
    if not (id := repository.id(create=True)):
        raise InvalidInput(f"Cannot write in {repository.git_folder} to join; check that folder.")
    membership = stored or Membership(id)
    if trust is not None:
        membership.trusted = [clone.git.ref_of(name) for name in check_names("branch", trust)]
    return membership


def _shareable(clone: Clone, id: str) -> Memory:
    if not (memory := clone.engine.store.read(lambda reader: reader.get([id])).get(id)):
        raise not_found(id)
    try:
        if memory.scope != clone.scope:
            raise InvalidInput(
                f"It is in the scope {safe_repr(memory.scope)}, and only this project's memories "
                "are shared; move it with `dreamwell update ID --scope .` if it belongs here."
            )
        if memory.state != "live":
            raise InvalidInput(f"It is {memory.state}; `restore` it first.")
        if not (note := note_of(memory)):
            fix = "; tag it `rule` if it holds for the team" * (memory.type == "preference")
            raise InvalidInput(
                f"Only rules, decisions, facts and fixes are shared, and its type is "
                f"{memory.type}{fix}."
            )
        require_no_secret(note)
        require_fit(note)
    except InvalidInput as error:
        raise InvalidInput(f"Nothing was shared, because of {id}. {error}") from None
    return memory


def _pairs(clone: Clone) -> dict[str, Pair]:
    def read(reader: Reader) -> tuple[list[ledger.LedgerEntry], dict[str, Memory]]:
        entries = reader.ledger(ledger.SHARED, (clone.scope,))
        return entries, reader.get([entry.about[0] for entry in entries])

    entries, memories = clone.engine.store.read(read)
    pairs = {e.key: Pair(clone, e.key, e, memories.get(e.about[0])) for e in entries}
    untied = sorted({*clone.folder.files, *clone.folder.stubs} - pairs.keys())
    return pairs | {id: Pair(clone, id, None, None) for id in untied}


def _named(clone: Clone, pairs: dict[str, Pair], name: str) -> Pair:
    """The shared note with this memory's id, or with this code."""
    for id, files in clone.folder.files.items():
        memory = pairs[id].memory
        if files and name in (memory and memory.id, *(each.code for each in files)):
            return pairs[id]
    raise NotFound(f"This branch has no note {safe_repr(name)}; `dreamwell share` lists them.")


def _blobs(clone: Clone, codes: Sequence[str]) -> set[str]:
    """A code names one wording, so what is accepted is what was shown."""
    blobs = {each.code: each.blob for files in clone.folder.files.values() for each in files}
    for code in (code for code in codes if code not in blobs):
        raise NotFound(
            f"No note has the code {safe_repr(code)} now; `dreamwell share` lists those that wait."
        )
    return {blobs[code] for code in codes}


def _publish(clone: Clone, pairs: dict[str, Pair], memory: Memory) -> None:
    """It takes the place of the shared notes that it has replaced here."""
    tied = [pair for pair in pairs.values() if pair.memory and pair.memory.id == memory.id]
    id = note_id(memory.id)
    if not tied:
        pairs[id] = Pair(clone, id, None, memory)
    (tied[0] if tied else pairs[id]).publish()
    olds = {
        p.memory.id: p for p in pairs.values() if p.memory and p.memory.replaced_by == memory.id
    }
    for old, history in clone.engine.store.read(lambda r: r.revisions(list(olds))).items():
        if not is_merged_away(history):
            olds[old].withdraw()


def _reconcile(clone: Clone, pairs: dict[str, Pair]) -> None:
    """A note that fails stops no other."""
    clone.report.notes = []
    for id, pair in pairs.items():
        try:
            clone.report.notes += pair.reconcile()
        except InvalidInput as error:
            files = clone.folder.files.get(id)
            message = f"Skipped {clone.folder.path / files[-1].name if files else id}. {error}"
            clone.report.errors += [message] * (message not in clone.report.errors)


def _waiting(report: Shared) -> list[str]:
    return [note.code for note in report.notes if note.state == "waiting" and note.code]


def _record(clone: Clone, stored: Membership | None) -> None:
    """Keep what the user has chosen, and have the next session say that notes wait."""
    engine, report, membership = clone.engine, clone.report, clone.membership
    report.notices += embed_written(engine, clone.changed) if clone.changed else []
    if not membership:
        if stored:
            engine.store.write(lambda writer: writer.delete_ledger([stored.entry()]))
        return
    report.joined, report.trusted = True, [ref.split("/", 2)[2] for ref in membership.trusted]
    trees = {tree: mark for tree, mark in membership.trees.items() if Path(tree).is_dir()}
    membership.trees = trees | {str(clone.git.tree): clone.mark}
    engine.store.write(lambda writer: writer.put_ledger([membership.entry()]))
    waiting = 0 if clone.writes else len(_waiting(report))
    text = f"{counted(waiting, 'note')} of the team must be accepted; run `dreamwell share`"
    announce(engine, f"team {membership.clone}", f"{text} in {clone.git.tree}." * bool(waiting))
