"""Writes the store that later releases must open whole. Run it once for each new format.

scripts/python tests/release/make_store.py
"""

import gzip
import json
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent))

from stories import Sitting, project_in
from support import Clock

from dreamwell import Dreamwell
from dreamwell.records import to_json
from dreamwell.store.sqlite.schema import MIGRATIONS

STORES = Path(__file__).with_name("stores")
ERROR = "ModuleNotFoundError: No module named 'exporter'"
QUERIES = ["deploying", "пароль", "배포를", "会議", "ERR_CONN_42", "Häuser", "sanded 0 hours"]


class Letters:
    """Frozen, since the stores hold its vectors."""

    name = "letters"

    def embed_query(self, text):
        return [1, *map(text.lower().count, "abcdefghijklmno")]

    def embed_documents(self, texts):
        return list(map(self.embed_query, texts))


def fill(well, clock):
    shop = {"scope": "project:shop"}
    deploy = well.remember(
        "We deploy on Fridays",
        **shop | {"key": "deploy", "type": "decision", "tags": ["ops"], "metadata": {"a": [1.5]}},
        **{"source": "wiki", "importance": 0.9, "pinned": True, "protection": "high"},
    )
    well.update(deploy.id, "We deploy on Tuesdays")
    well.remember("The office is in Bergen", replaces=well.remember("The office is in Oslo").id)
    well.forget(well.remember("A note that was forgotten").id)
    well.erase(well.remember("A note that was erased").id)
    well.remember("A note that has expired", expires_at="2026-07-01")
    notes = [
        *("Пароли меняем каждый квартал", "배포는 금요일에 한다", "明日は東京で会議があります"),
        *("ERR_CONN_42 means a dropped VPN", "Das Haus ist nicht mehr zu verkaufen"),
        *("User likes blue", "The user likes blue.", "I love jazz", "I hate jazz"),
        "A long text goes on. " * 100,
    ]
    well.used([well.remember(text).id for text in notes][:3], session="monday")
    turns = [f"I sanded the table for {n} hours in the workshop" for n in range(5)]
    well.remember_messages([{"role": "user", "content": t} for t in turns], session="tuesday")
    for outcome in ("success", "success", "failure"):
        well.learn("fix a flaky test", "mock the clock", outcome, domain="tests", steps=["freeze"])
    code(well, clock)
    well.revise(well.remember("A note that its owner hid").id, state="forgotten")
    clock.advance(days=30)
    well.dream()
    well.context(session="wednesday")
    well.create_token("reader", scope=["project:shop"], read_only=True)


def code(well, clock):
    """A session that leaves a rule, a fix and a handoff, and no path of the machine."""
    with tempfile.TemporaryDirectory() as folder, Dreamwell(":memory:", config={}) as nowhere:
        sitting = Sitting(nowhere, clock, project_in(Path(folder), "shop"), "coding", "refunds")
        sitting.well, sitting.scopes = well, ("project:shop", "global")
        sitting.ask("Mend the exporter. Never use npm, always use pnpm.")
        sitting.run("pytest", ERROR, failed=True)
        sitting.run("PYTHONPATH=src pytest")
        sitting.edit("src/exporter.py")
        sitting.answer("It is mended. Still to do: the refund route.")


def contents(well):
    """What a user can see of the store."""
    memories = list(well.list(state="all"))
    return to_json(
        {
            "history": [well.history(memory.id) for memory in memories],
            "found": [well.recall(query)[0].memory.text for query in QUERIES],
            "vectors": well.stats()["vectors"],
            "dreams": [well.dream_report(dream.id) for dream in well.dreams()],
            "conflicts": well.conflicts(),
            "topics": well.topics(),
            "related": [
                each.memory.id for each in well.related(well.recall("пароль")[0].memory.id)
            ],
            "lessons": [lesson.line() for lesson in well.lessons()],
            "shown": well.shown(),
            "tokens": well.tokens(),
            "rules": [(rule.text, well.sources(rule.id)) for rule in well.rules()],
            "sessions": well.sessions(),
            "advice": well.advise(command="pytest", error=ERROR).text,
            "actions": well.actions(),
        }
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path, clock = Path(folder, "memory.db"), Clock()
        with Dreamwell(path, model=Letters(), clock=clock, config={}) as well:
            fill(well, clock)
            expected = json.dumps(contents(well), ensure_ascii=False, indent=1)
        with (STORES / f"format-{len(MIGRATIONS)}.db.gz").open("xb") as file:
            file.write(gzip.compress(path.read_bytes(), mtime=0))
    (STORES / f"format-{len(MIGRATIONS)}.json").write_text(expected + "\n", encoding="utf-8")
