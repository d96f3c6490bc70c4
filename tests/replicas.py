"""Machines with folders of their own, a faulty carrier between them, and a random life on them.

The tests run a few seeds, and `bench/replication.py` many.
"""

import gzip
import random
import re
import shutil
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import count, pairwise
from types import SimpleNamespace
from unittest.mock import patch

from support import Clock

from dreamwell import Dreamwell, InvalidInput

SCOPES = ("global", "work")
_WORD = re.compile(r"zq\d+x")


def change_files(folder):
    return sorted((folder / "dreamwell-changes").glob("*.changes"))


def folder_text(folder):
    """All that a folder without a passphrase holds."""
    bodies = (path.read_bytes().partition(b"\0")[2] for path in change_files(folder))
    return b"".join(map(gzip.decompress, bodies)).decode()


def everything(well):
    return [*well.list(state="all"), *well.list(state="all", type=["lesson", "attempt"])]


def seen(well):
    """All that has to be equal on every machine. What Dream works out for itself is left out."""
    memories = everything(well)
    local = {"tier": "", "protection": "", "centrality": 0}
    turns = {}
    for memory in (each for each in memories if each.type == "conversation"):
        turns.setdefault((memory.scope, memory.session), []).append(memory.id)
    return {
        "memories": {each.id: replace(each, **local) for each in memories},
        "history": {m.id: [(v.change, v.text) for v in well.history(m.id)] for m in memories},
        "turns": turns,
        "sources": {m.id: [turn.id for turn in well.sources(m.id)] for m in memories},
        "conflicts": sorted(each.id for each in well.conflicts()),
    }


def words_in(well, memories=everything):
    return {word for m in memories(well) for word in _WORD.findall(repr(well.history(m.id)))}


def originals(well):
    """A summary may arrive before the turns that it quotes, and its erase leaves those alone."""
    return [each for each in everything(well) if each.source != "dream"]


def write_and_exchange(db, folder, log):
    """Until it is killed. A line of the log counts only if it has its semicolon."""
    with Dreamwell(db, model="none", config={}) as well, log.open("a", buffering=1) as lines:
        for n in count():
            made = well.remember_many(
                ({"text": f"Note {n} {i} of {log}"} for i in range(20)), ids=True
            )
            print(*("kept " + id for id in made.ids[1:]), "", sep=" ;\n", file=lines)
            well.erase(made.ids[0])
            print("erased", made.ids[0], ";", file=lines)
            print("begins - ;", file=lines)
            well.replicate(folder)
            print("ends - ;", file=lines)


class Carrier:
    """A sync tool on a bad line: files come late, cut short, twice and after their deletion."""

    def __init__(self, chance):
        self._chance, self._files, self._deleted, self._had = chance, {}, set(), {}

    def carry(self, folder, *, faulty):
        here = folder / "dreamwell-changes"
        here.mkdir(parents=True, exist_ok=True)
        names = {path.name for path in here.glob("*.changes")}
        self._deleted |= self._had.get(folder, set()) - names
        self._files |= {name: (here / name).read_bytes() for name in names - self._files.keys()}
        for name, data in sorted(self._files.items()):
            luck = self._chance.random() if faulty else 1
            if luck < 0.4:
                continue
            if name in self._deleted and luck > 0.45:
                (here / name).unlink(missing_ok=True)
            elif luck > 0.55 or name in self._deleted:
                (here / name).write_bytes(data)
            elif name not in names:
                (here / name).write_bytes(data[: int(self._chance.random() * len(data))])
        self._had[folder] = {path.name for path in here.glob("*.changes")}


class Machine:
    def __init__(self, db, folder, skew_days):
        self.db, self.folder, self.clock = db, folder, Clock()
        self.clock.advance(days=skew_days)
        self.open()

    def open(self):
        self.well = Dreamwell(self.db, model="none", clock=self.clock, config={})


def seeded_ids(seed):
    """Ids and names decide ties, so a life can be repeated only if they follow its seed too."""
    milliseconds = count(1_700_000_000_000)
    ticking = SimpleNamespace(time_ns=lambda: next(milliseconds) * 1_000_000)
    patches = ExitStack()
    patches.enter_context(patch("os.urandom", random.Random(f"ids {seed}").randbytes))
    patches.enter_context(patch.multiple("dreamwell.ids", time=ticking, _last=0))
    return patches


class World:
    def __init__(self, seed, root, first_db):
        self._patches = seeded_ids(seed)
        self.chance, self.root, self._numbers = random.Random(seed), root, count()
        self.carrier = Carrier(self.chance)
        self.machines = [
            Machine(first_db if n == 0 else root / f"{n}.sqlite", root / f"folder{n}", skew)
            for n, skew in enumerate((0, -400, 400))
        ]
        self.written = {}
        """For each word, the memory that it went into."""
        self.kin = {}
        """For each memory, the key or text that may make it one with others."""
        self.erased_words, self.erased_ids, self.erased_kin = set(), set(), set()
        self.said_twice = set()
        self.uses, self.turns = {}, []

    def close(self):
        for machine in self.machines:
            machine.well.close()
        self._patches.close()

    def live(self, steps):
        acts = [self.remember] * 4 + [self.edit] * 4 + [self.exchange] * 7 + [self.erase] * 2
        acts += [self.tag, self.use, self.use, self.forget, self.write_key, self.write_key]
        acts += [self.say_twice, self.talk, self.talk, self.learn, self.dream, self.copy]
        acts += [self.resolve, self.erase_session, self.back_up_and_restore]
        for _ in range(steps):
            machine = self.chance.choice(self.machines)
            machine.clock.advance(seconds=self.chance.randrange(1, 100_000))
            self.chance.choice(acts)(machine)

    def come_to_rest(self):
        for _ in range(10):
            moved = 0
            for machine in self.machines:
                for each in (*self.machines, machine):
                    self.carrier.carry(each.folder, faulty=False)
                before = change_files(machine.folder)
                report = machine.well.replicate(machine.folder, erasure="confirm")
                assert report.errors == []
                moved += report.received + report.erased + report.held
                moved += change_files(machine.folder) != before
            if not moved:
                return
        raise AssertionError("The stores go on sending each other changes.")

    def check(self, first_stores_bytes=bytes):
        first, *others = (seen(each.well) for each in self.machines)
        for other in others:
            for name in first:
                assert first[name] == other[name], name
        well, memories = self.machines[0].well, first["memories"]
        words = words_in(well)
        for word, id in self.written.items():
            excused = word in self.erased_words or self.kin[id] in self.erased_kin
            assert word in words or excused, f"{word} was lost"
        assert not self.erased_ids & memories.keys()
        for machine in self.machines:
            assert machine.well.doctor().problems == []
            machine.well.close()  # reading an open store's file would drop its locks
            files = () if isinstance(machine.db, str) else self.root.glob(f"{machine.db.name}*")
            data = b"".join([first_stores_bytes(), *(path.read_bytes() for path in files)])
            machine.open()
            for place, found in {
                "memories": words_in(machine.well),
                "folder": _WORD.findall(folder_text(machine.folder)),
                "bytes": _WORD.findall(data.decode("latin-1")),
            }.items():
                back = (self.erased_words - self.said_twice).intersection(found)
                assert not back, f"{back} came back in the {place} of {machine.folder.name}"
        for id, uses in self.uses.items():
            assert id not in memories or memories[id].access_count == uses
        order = [id for ids in first["turns"].values() for id in ids]
        for earlier, later in self.turns:
            assert not {earlier, later} <= {*order} or order.index(earlier) < order.index(later)

    def _text(self):
        return f"The item zq{next(self._numbers)}x is in stock"

    def _note(self, memory, text, kin=None):
        self.kin[memory.id] = kin or self.kin.get(memory.id, memory.id)
        self.written[_WORD.search(text)[0]] = memory.id
        self._count_use(memory.id)

    def _count_use(self, id):
        if id in self.uses:
            self.uses[id] += 1

    def _some(self, machine, **filters):
        memories = sorted(machine.well.list(**filters), key=lambda each: each.text)
        return self.chance.sample(memories, min(len(memories), 1))

    def _origin(self):
        return {"scope": self.chance.choice(SCOPES), "session": f"s{self.chance.randrange(6)}"}

    def remember(self, machine):
        memory = machine.well.remember(text := self._text(), **self._origin())
        self._note(memory, text)
        self.uses[memory.id] = 0

    def write_key(self, machine):
        key, text = f"key{self.chance.randrange(3)}", self._text()
        session = self._origin()["session"]
        self._note(machine.well.remember(text, key=key, session=session), text, key)

    def say_twice(self, machine):
        text = self._text()
        self.said_twice.add(_WORD.search(text)[0])
        for each in (machine, self.chance.choice(self.machines)):
            self._note(each.well.remember(text), text, text)

    def edit(self, machine):
        for memory in self._some(machine, type="fact"):
            self._note(machine.well.update(memory.id, text := self._text()), text)

    def tag(self, machine):
        for memory in self._some(machine, type="fact"):
            tags = self.chance.sample("abcd", 2)
            machine.well.update(memory.id, tags=tags, metadata={tags[0]: tags[1]})
            self._count_use(memory.id)

    def use(self, machine):
        for memory in self._some(machine):
            machine.well.used(memory.id, session=self._origin()["session"])
            self._count_use(memory.id)

    def forget(self, machine):
        for memory in self._some(machine):
            machine.well.forget(memory.id)

    def talk(self, machine):
        origin = self._origin()
        earlier = [each.id for each in machine.well.list(type="conversation", **origin)][-1:]
        texts = [f"{self._text()} at the harbour warehouse" for _ in range(3)]
        turns = machine.well.remember_messages(
            [{"role": "user", "content": text} for text in texts], **origin
        )
        for turn in turns:
            self._note(turn, turn.text)
        ids = [*earlier, *(turn.id for turn in turns)]
        self.turns += pairwise(ids)

    def learn(self, machine):
        outcome = self.chance.choice(["success", "failure"])
        machine.well.learn("mend the flaky test", "mock the clock", outcome, **self._origin())

    def dream(self, machine):
        machine.clock.advance(days=8)
        machine.well.dream()
        machine.well.distill()

    def resolve(self, machine):
        for conflict in machine.well.conflicts()[:1]:
            machine.well.resolve(conflict.id, keep := self.chance.choice(["newer", "older"]))
            if keep == "older" and conflict.older.id == conflict.newer.id:
                self.said_twice |= {*_WORD.findall(conflict.older.text)}

    def erase(self, machine):
        for memory in self._some(machine, state="all"):
            self._erasing(machine, id=memory.id)

    def erase_session(self, machine):
        self._erasing(machine, session=self._origin()["session"])

    def _erasing(self, machine, **what):
        words = words_in(machine.well, originals)
        ids = {each.id for each in everything(machine.well)}
        machine.well.erase(**what)
        gone = ids - {each.id for each in everything(machine.well)}
        self.erased_words |= words - words_in(machine.well)
        self.erased_ids |= gone
        self.erased_kin |= {self.kin.get(id) for id in gone}

    def exchange(self, machine):
        self.carrier.carry(machine.folder, faulty=True)
        with suppress(InvalidInput):
            machine.well.replicate(machine.folder)
        self.carrier.carry(machine.folder, faulty=True)

    def copy(self, machine):
        """One machine's file becomes a further machine."""
        if isinstance(machine.db, str) or len(self.machines) > 3:
            return
        machine.well.close()
        shutil.copy(machine.db, db := self.root / "copy.sqlite")
        machine.open()
        self.machines.append(Machine(db, self.root / "copied", 0))

    def back_up_and_restore(self, machine):
        """What is written after a backup has to have left the machine to outlast the restore."""
        self.exchange(machine)
        backup = machine.well.backup(self.root / "backup.file", overwrite=True)
        self.edit(machine)
        self.erase(machine)
        machine.well.replicate(machine.folder)
        self.carrier.carry(machine.folder, faulty=False)
        machine.well.restore_backup(backup)
        for former in self.root.glob("*.before-restore-*"):
            former.unlink()
