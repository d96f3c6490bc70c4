"""From the files to the store: the user's own notes, and edits and deletions in our block."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache, partial
from pathlib import Path
from typing import Any

from dreamwell.agents.memory_md import INDEX
from dreamwell.agents.memory_md.block import (
    LINE_LENGTH,
    Layout,
    Line,
    hash_of,
    read_line,
    text_for,
)
from dreamwell.agents.memory_md.carry_over import CarryOver, Stored, apply
from dreamwell.agents.memory_md.former_notes import Former
from dreamwell.agents.memory_md.notes import Item, items_of
from dreamwell.errors import InvalidInput
from dreamwell.formats.text_files import is_decoded
from dreamwell.records import Memory
from dreamwell.store.ledger import SYNCED, mark, read_marks
from dreamwell.text.characters import canonical, hash_key
from dreamwell.write.drafts import Draft, draft_of
from dreamwell.write.edits import Edits
from dreamwell.write.upsert import Upserter, with_type

_LIKE_AN_EDIT = 0.75


class Pull:
    """One transaction's worth of changes."""

    def __init__(self, edits: Edits, file: Path, scopes: Sequence[str], *, masking: bool) -> None:
        """`file` is the one with our block."""
        self.counts: Counter[str] = Counter()
        self.errors: list[str] = []
        self.changed: list[Memory] = []
        self._edits, self._scopes, self._masking = edits, scopes, masking
        self._folder, self._name = file.parent, file.name
        # Cached, since every row of a long table asks for the key of the whole.
        self._key = cache(lambda text: hash_key(scopes[0], canonical(text)))

    def take_notes(self, items: Sequence[Item], earlier: Sequence[str]) -> list[str]:
        """Import what is new. `earlier` is what this returned last time: a key for each note."""
        keyed = {self._key(item.text): item for item in items}
        earlier = self._carry_over(keyed, earlier)
        marks = read_marks(self._edits.writer, SYNCED, [*keyed, *earlier])
        gone = {
            memory: marks[key].get("body_at", 0)
            for key in earlier
            if key not in keyed and (memory := self._untouched(marks.get(key)))
        }
        known = set(earlier)
        for key, item in keyed.items():
            moved = read_line(item.body).id
            if key in marks and key not in known:
                self._revive(marks[key]["id"], list(gone))
            if key in marks or (moved and self._is_ours(moved)):
                continue
            source = str(self._folder / item.file)
            try:
                memory = self._add(item.text, {**item.fields, "source": source})
            except InvalidInput as error:
                self.errors.append(f"{item.file}, line {item.line}: {error}")
                continue
            self._mark(key, item, memory.id, hash_of(memory.text))
            others = {each: body_at for each, body_at in gone.items() if each.id != memory.id}
            if old := _rewritten(item, source, others):
                del gone[old]
                self._edits.change(old, "replaced", state="superseded", replaced_by=memory.id)
        return list(keyed)

    def take_block(self, lines: Sequence[Line]) -> None:
        """Store the edits in our block. Raises InvalidInput for a line that would be lost."""
        taken: set[str] = set()
        for line in lines:
            if line.id is None:
                continue
            memory = self._edits.find(line.id)
            if memory is None:
                # A line of ours with no memory behind it was erased.
                if not self._is_ours(line.id):
                    self._add(line.text, {"source": self._name})
            elif line.edited and line.text != text_for(memory):
                self._take_edit(line, memory, copied=line.id in taken)
            taken.add(line.id)
        for item in items_of(INDEX, [line.typed for line in lines]):
            self._add(item.text, {**item.fields, "source": self._name})

    def take_deletions(self, written: dict[str, str], layout: Layout, items: list[Item]) -> None:
        """Forget what we wrote and is gone, unless it has moved in the file or changed here."""
        lines = [*layout.block, *map(read_line, layout.before + layout.after)]
        ids = {line.id for line in lines}
        texts = {canonical(line.text) for line in lines} | {canonical(item.body) for item in items}
        for id, version in written.items():
            memory = None if id in ids else self._edits.find(id)
            if memory is None or canonical(text_for(memory)) in texts:
                continue
            if self._is_as_written(memory, version):
                self._edits.change(memory, "forgotten", state="forgotten")
                self.counts["forgotten"] += 1

    def _carry_over(self, keyed: dict[str, Item], earlier: Sequence[str]) -> list[str]:
        """Give the notes that are stored under other headings, or none, their present ones.

        Returns `earlier`, with the new keys in place of theirs.
        """
        texts = (each.text for item in keyed.values() for each in (*item.formers, *item.scraps))
        marks = read_marks(self._edits.writer, SYNCED, {*keyed, *earlier, *map(self._key, texts)})
        left = {key: value for key, value in marks.items() if key not in keyed}
        by_body = {left[key].get("body", key): key for key in earlier if key in left}
        found: dict[str, str] = {}

        def find(item: Item, text: str) -> Stored | None:
            key = by_body.get(self._key(text), self._key(text))
            stored = self._stored(left[key], item) if key in left else None
            if stored and stored.memory:
                found[stored.memory.id] = key
            return stored

        carry_over, plans = CarryOver(masking=self._masking), {}
        for key, item in keyed.items():
            if key not in marks and is_decoded(item.text):
                if self._key(item.body) in by_body:
                    formers = [each for each in item.formers if each.text != item.body]
                    item = item._replace(formers=(Former(item.start, item.body), *formers))
                plans[key] = item, carry_over.plan(item, partial(find, item))
        renamed = {}
        for key, (item, plan) in plans.items():
            changed = apply(self._edits, plan)
            self.changed += changed
            self.counts["updated"] += len(changed)
            if plan.holder and (memory := plan.holder.memory):
                renamed[found[memory.id]] = key
                # One that only was set aside may come back, and must then count as unedited.
                as_read = self._edits.latest(memory).text == item.text or plan.holder.is_untouched
                version = hash_of(self._edits.latest(memory).text) if as_read else ""
                self._mark(key, item, memory.id, version)
            elif plan.holder:
                self._mark(key, item, "", "")
        self._edits.writer.delete_ledger([mark(SYNCED, key, None) for key in renamed])
        self._edits.flush()
        return [renamed.get(key, key) for key in earlier]

    def _stored(self, imported: dict[str, Any], item: Item) -> Stored | None:
        """None for a memory that was there before the file said the same."""
        memory = self._edits.find(imported["id"])
        if memory is None:
            return Stored(None)
        source = Path(memory.source or "")
        if source.parent != self._folder and source.name != item.file:
            return None
        is_untouched = memory.state == "live" and memory.text == item.text
        is_untouched = is_untouched or bool(self._untouched(imported))
        return Stored(memory, is_untouched, has_prefix=bool(imported.get("body_at")))

    def _mark(self, key: str, item: Item, id: str, version: str) -> None:
        body = {"body": self._key(item.body), "body_at": len(item.prefix)}
        self._edits.note(mark(SYNCED, key, {"id": id, "version": version, **body}))

    def _take_edit(self, line: Line, memory: Memory, *, copied: bool) -> None:
        # An edit of a shortened line must not cost the memory its end.
        whole = len(" ".join(memory.text.split())) <= LINE_LENGTH
        if whole and not copied and self._is_as_written(memory, line.written):
            text = self._draft(line.text, {}).fields["text"]
            changes = with_type(self._edits, memory, {"text": text})
            self.changed.append(self._edits.change(memory, "updated", **changes))
            self.counts["updated"] += 1
        elif memory.scope in self._scopes:
            fields = {name: getattr(memory, name) for name in ("scope", "type", "importance")}
            metadata = {"edited_from": memory.id}
            self._add(line.text, fields | {"source": self._name, "metadata": metadata}, "conflicts")
        else:
            self._add(line.text, {"source": self._name})

    def _revive(self, id: str, gone: Sequence[Memory]) -> None:
        """A note that was edited and is then edited back is the current one again."""
        memory = self._edits.find(id)
        successor = next((each for each in gone if memory and each.id == memory.replaced_by), None)
        if memory and successor:
            self._edits.change(memory, "restored", state="live", replaced_by=None)
            self._edits.change(successor, "replaced", state="superseded", replaced_by=id)
            self.counts["updated"] += 1

    def _is_as_written(self, memory: Memory, version: str | None) -> bool:
        here = memory.state == "live" and memory.scope in self._scopes
        return here and hash_of(text_for(memory)) == version

    def _is_ours(self, id: str) -> bool:
        return bool(read_marks(self._edits.writer, SYNCED, [hash_key(id)]))

    def _untouched(self, imported: dict[str, Any] | None) -> Memory | None:
        memory = self._edits.find(imported["id"]) if imported else None
        if imported and memory and memory.state == "live":
            return memory if hash_of(memory.text) == imported["version"] else None
        return None

    def _draft(self, text: str, fields: dict[str, Any]) -> Draft:
        return draft_of({"text": text, **fields}, masking=self._masking)

    def _add(self, text: str, fields: dict[str, Any], count: str = "imported") -> Memory:
        draft = self._draft(text, fields)
        upserter = Upserter(self._edits, [draft], self._scopes[0], dedupe=True, importing=True)
        outcome, memory = upserter.upsert(draft)
        self._edits.flush()  # so that the next one's duplicate check sees it
        if outcome == "created":
            self.counts[count] += 1
            self.changed.append(memory)
        return memory


def _rewritten(item: Item, source: str, gone: dict[Memory, int]) -> Memory | None:
    """The note that has left the same file and that this one is a new wording of.

    `gone` tells where each one's own words begin: shared headings make no two notes alike.
    """
    likeness = {
        memory: 1 if item.whole_file else _likeness(memory.text[body_at:], item.body)
        for memory, body_at in gone.items()
        if memory.source == source
    }
    best = max(likeness, key=lambda memory: likeness[memory], default=None)
    return best if best and likeness[best] >= _LIKE_AN_EDIT else None


def _likeness(old: str, new: str) -> float:
    """An item that has grown long is read as its sub-items, each of which the old one holds."""
    is_a_part = "\n" in old and any(line.endswith(f" {new}") for line in old.split("\n"))
    return _LIKE_AN_EDIT if is_a_part else SequenceMatcher(None, old, new).ratio()
