"""The team's folder: one Markdown file for each wording of a note.

Dreamwell never edits a wording. It writes the next one to a new file, and leaves a stub in the old
one, which is the same whoever writes it. So git finds nothing to conflict: where two people have
reworded one note, the merge simply holds both files.
"""

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from dreamwell.checks import check_choice
from dreamwell.errors import InvalidInput
from dreamwell.files import replacing
from dreamwell.formats.front_matter import Properties, as_words, split_front_matter
from dreamwell.formats.text_files import as_text, is_decoded
from dreamwell.lesson_records import FIX
from dreamwell.records import RULE, to_json
from dreamwell.replicate.team.git import Git
from dreamwell.replicate.team.notes import KINDS, Note, tidy
from dreamwell.text.characters import hash_key
from dreamwell.text.dates import read_moment

FOLDER = ".dreamwell/team"
MOST_BYTES = 64 * 1024

_README = """# Team memory

These notes are for the coding agents that work on this project. Run `dreamwell share --join` to
take them into your own Dreamwell, and `dreamwell share ID` to add one of your memories.

You may also edit, add or delete a file by hand. Its `kind` is rule, decision, fact or fix.
"""
_STUB = "This wording was replaced or withdrawn."
_HEADING = r"#+ *(fix|steps):? *$"
_CONFLICT_MARK = re.compile(r"^<{7} .*^={7}$.*^>{7} ", re.M | re.S)
_PLAIN = re.compile(r"\w[\w .-]*(?<! )")
_UNDATED = datetime.min.replace(tzinfo=UTC)


class NoteFile(NamedTuple):
    name: str
    blob: str
    """Git's name for its content, by which a wording is known."""
    id: str
    """The note's, which all its wordings share."""
    note: Note

    @property
    def code(self) -> str:
        return self.blob[:8]

    @property
    def date(self) -> datetime:
        return self.note.date or _UNDATED

    @property
    def is_as_written(self) -> bool:
        """False once somebody has edited it by hand, so that its `by` may name the wrong person."""
        return self.name == _name(self.id, self.note)


class TeamFolder:
    """The folder as it is in one working tree."""

    def __init__(self, git: Git) -> None:
        self.path, self._git = path_in(git.tree), git
        self.files: dict[str, list[NoteFile]] = {}
        """Each note's wordings, the latest last."""
        self.stubs: dict[str, list[str]] = {}
        self.errors: list[str] = []
        found = {}
        for path in listing(self.path):
            try:
                found[path.name] = _parsed(path.name, _text_of(path))
            except InvalidInput as error:
                self.errors.append(f"Skipped {path}. {error}")
        blobs = git.blobs_of([f"{FOLDER}/{name}" for name in found])
        for (name, (id, note)), blob in zip(found.items(), blobs, strict=True):
            self._list(name, blob, id, note)

    def add(self, id: str, note: Note) -> NoteFile:
        if not self.path.exists():
            try:
                self.path.mkdir(parents=True)
            except OSError as error:
                raise InvalidInput(
                    f"Cannot create {self.path} ({error.strerror}); check that folder."
                ) from error
            self._write("README.md", _README)
        self._write(name := _name(id, note), _rendered(id, note))
        [blob] = self._git.blobs_of([f"{FOLDER}/{name}"])
        self.files[id] = [each for each in self.files.get(id, ()) if each.name != name]
        self._list(name, blob, id, note)
        return NoteFile(name, blob, id, note)

    def retire(self, file: NoteFile) -> None:
        self._write(file.name, f"---\nid: {file.id}\n---\n\n{_STUB}\n")
        self.files[file.id].remove(file)
        self._list(file.name, "", file.id, None)

    def delete(self, id: str) -> None:
        """Stubs go too, since a file's name has the note's first words."""
        for name in [*(each.name for each in self.files.pop(id, ())), *self.stubs.pop(id, ())]:
            try:
                (self.path / name).unlink(missing_ok=True)
            except OSError as error:
                raise InvalidInput(
                    f"Cannot delete {self.path / name} ({error.strerror}); delete it by hand."
                ) from error

    def _list(self, name: str, blob: str, id: str, note: Note | None) -> None:
        if note is None:
            self.stubs.setdefault(id, []).append(name)
            return
        files = self.files.setdefault(id, [])
        files.append(NoteFile(name, blob, id, note))
        files.sort(key=lambda each: (each.date, each.name))

    def _write(self, name: str, text: str) -> None:
        _refuse_link(self.path / name)
        with replacing(self.path / name) as draft:
            draft.write_bytes(text.encode())
            draft.chmod(0o644)


def path_in(tree: Path) -> Path:
    for each in ((tree / FOLDER).parent, tree / FOLDER):
        _refuse_link(each)
    return tree / FOLDER


def listing(folder: Path) -> list[Path]:
    paths = folder.glob("[!.]*.[mM][dD]")
    return sorted(path for path in paths if path.name.lower() != "readme.md")


def require_fit(note: Note) -> None:
    if (size := len(_rendered("0" * 24, note).encode())) > MOST_BYTES - 1024:
        raise InvalidInput(
            f"It has {size:,} bytes, and a team's note at most {MOST_BYTES - 1024:,}; shorten it."
        )


def _refuse_link(path: Path) -> None:
    """Whoever wrote the repository could point one at any file of this machine."""
    if path.is_symlink():
        raise InvalidInput(f"{path} is a symbolic link, which is not followed; remove it.")


def _text_of(path: Path) -> str:
    _refuse_link(path)
    try:
        if not path.is_file() or path.stat().st_size > MOST_BYTES:
            raise InvalidInput(f"A note is a file of at most {MOST_BYTES:,} bytes; shorten it.")
        with path.open("rb") as file:
            text = as_text(file).read()
    except OSError as error:
        raise InvalidInput(f"It cannot be read ({error.strerror}); check it.") from error
    except UnicodeError:
        text = "\0"
    if not is_decoded(text) or "\0" in text:
        raise InvalidInput("It is not UTF-8 text, or has a zero byte; save it as UTF-8.")
    return text


def _name(id: str, note: Note) -> str:
    words = re.findall(r"[^\W_]+", note.text[:200].lower())[:8]
    # Some file systems and archives spell other letters in more than one way.
    slug = "-".join(word for word in words if word.isascii())[:50].strip("-") or note.kind
    return f"{slug}-{id[:6]}{hash_key(note.gist, note.by, str(note.date))[:4]}.md"


def _rendered(id: str, note: Note) -> str:
    properties = {
        "kind": note.kind,
        "by": _scalar(note.by),
        "date": to_json(note.date),
        "expires": to_json(note.expires),
        "tags": note.tags and f"[{', '.join(map(_scalar, note.tags))}]",
        "worked": note.worked,
        "id": id,
    }
    front = "".join(f"{name}: {value}\n" for name, value in properties.items() if value)
    if note.kind != FIX:
        return f"---\n{front}---\n\n{note.text}\n"
    steps = "\n".join("- " + step.replace("\n", "\n  ") for step in note.steps)
    parts = [_escaped(note.text), "## Fix", _escaped(note.fix), *["## Steps", steps] * bool(steps)]
    return f"---\n{front}---\n\n" + "\n\n".join(parts) + "\n"


def _scalar(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else json.dumps(text, ensure_ascii=False)


def _escaped(text: str) -> str:
    return re.sub(rf"(?im)^(?=\\*{_HEADING})", r"\\", text)


def _unescaped(text: str) -> str:
    return re.sub(rf"(?im)^\\(?=\\*{_HEADING})", "", text.strip())


def _parsed(name: str, text: str) -> tuple[str, Note | None]:
    """The note's id, and the note unless the file is a stub. Raises InvalidInput."""
    if _CONFLICT_MARK.search(text := tidy(text)):
        raise InvalidInput("It holds the marks of a merge conflict; settle that first.")
    found, start = split_front_matter(lines := text.split("\n"))
    properties = {key.strip().lower(): value for key, value in found.items()}
    words = {key: as_words(value) for key, value in properties.items()}
    id, body = words.get("id", "").lower(), "\n".join(lines[start:]).strip()
    # A file that was written by hand, or copied as a pattern for a new note, goes by its name.
    if not (re.fullmatch("[0-9a-f]{24}", id) and re.search(rf"-{id[:6]}\w{{4}}\.md$", name)):
        id = hash_key(name)
    if body in ("", _STUB):
        return id, None
    kind = check_choice("kind", words.get("kind", "fact").lower(), KINDS)
    tags = _tags(properties)
    note = Note(
        RULE if RULE in map(str.lower, tags) and kind != FIX else kind,
        body,
        tuple(tag for tag in tags if tag.lower() != RULE),
        expires=_moment("expiry", words.get("expires")),
        by=words.get("by", ""),
        date=_moment("date", words.get("date")),
    )
    return id, _with_fix(note, words.get("worked", "0")) if kind == FIX else note


def _tags(properties: Properties) -> list[str]:
    given = properties.get("tags", [])
    tags = given if isinstance(given, list) else [each.strip() for each in given.split(",")]
    return list(dict.fromkeys(filter(None, tags)))


def _moment(what: str, text: str | None) -> datetime | None:
    moment = read_moment(what, text) if text else None
    if moment and not 1900 < moment.year < 9000:
        raise InvalidInput(f"Its {what} is in the year {moment.year}; correct that.")
    return moment and moment.astimezone(UTC)


def _with_fix(note: Note, worked: str) -> Note:
    failure, *rest = re.split(rf"(?im)^{_HEADING}", note.text)
    sections = {"fix": "", "steps": ""}
    for heading, text in zip(rest[::2], rest[1::2], strict=True):
        sections[heading.lower()] += text
    if not (failure.strip() and sections["fix"].strip()):
        raise InvalidInput('A fix needs the failure, and then the remedy under "## Fix"; add that.')
    if not re.fullmatch("[0-9]{1,9}", worked):
        raise InvalidInput('Its "worked" is no count; give a whole number, or leave it out.')
    steps = re.split(r"(?m)^(?:[-*+]|[0-9]+[.)]) +", sections["steps"])
    return note._replace(
        text=_unescaped(failure),
        fix=_unescaped(sections["fix"]),
        steps=tuple(step.strip().replace("\n  ", "\n") for step in steps if step.strip()),
        worked=int(worked),
    )
