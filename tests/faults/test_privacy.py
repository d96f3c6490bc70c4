import subprocess
import sys

import pytest
from support import WordEmbedder

from dreamwell import Dreamwell

SECRET = "zebrawood"


def spread_everywhere(well, clock, folder):
    """Puts the word through all that copies text: history, dreams, lessons, briefings and sync."""
    fields = {"scope": "user:7", "session": "monday"}
    note = well.remember(f"The desk is {SECRET}", tags=[SECRET], metadata={SECRET: 1}, **fields)
    well.update(note.id, f"The desk is solid {SECRET}")
    for text in ("User likes {}", "The user likes {}.", "I love {}", "I hate {}"):
        well.used(well.remember(text.format(SECRET), **fields).id, session="monday")
    for n in range(30):
        well.remember(f"Plank {n} of {SECRET} timber is drying", **fields)
        well.remember(f"Invoice {n} for the harbour crane is paid", scope="user:7")
    turns = [f"I sanded the {SECRET} table for {n} hours in the workshop" for n in range(8)]
    well.remember_messages([{"role": "user", "content": turn} for turn in turns], **fields)
    well.learn(f"oil the {SECRET}", f"rub the {SECRET} twice", "success", **fields)
    clock.advance(days=400)
    well.upkeep()
    well.context(f"what is the {SECRET} desk made of?", **fields)
    well.sync(folder, scope="user:7")

    assert {"merged", "summarised"} <= {
        change.action for change in well.dream_report(well.dreams()[0].id).changes
    }
    assert any(SECRET in topic.label for topic in well.topics())


@pytest.mark.parametrize("way", ["scope", "session", "id"])
def test_after_erase_no_byte_remains(way, path, clock, tmp_path):
    def on_disk():
        return b"".join(file.read_bytes() for file in path.parent.glob(f"{path.name}*")).lower()

    with Dreamwell(path, model=WordEmbedder(), clock=clock) as well:
        kept = well.remember("We deploy on Fridays")
        spread_everywhere(well, clock, tmp_path / "notes")
        assert SECRET.encode() in on_disk()

        if way == "id":
            for memory in [*well.list(session="monday"), *well.lessons()]:
                if well.get(memory.id):
                    well.erase(memory.id)
        else:
            well.erase(**{way: {"scope": "user:7", "session": "monday"}[way]})

        assert SECRET[:5].encode() not in on_disk()  # nor its stem or prefix
        assert well.get(kept.id) and well.doctor().ok


WATCHED = """
import os, sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        os._exit(7)  # an exception could be caught
sys.addaudithook(refuse)
from dreamwell import Dreamwell
with Dreamwell(sys.argv[1]) as well:
    well.remember("Releases go out on Fridays")
    assert "vector" in well.recall("when do we ship?", deep=True).lanes
    well.learn("ship", "wait for Friday", "success")
    well.context("when do we ship?"), well.suggest("ship"), well.models(), well.doctor()
    assert not well.upkeep()["errors"]
    well.reindex()
"""


def test_with_its_model_cached_nothing_opens_a_connection(path):
    with Dreamwell(path, model="minilm") as well:
        assert not well.remember("The model is here now").notices
    done = subprocess.run([sys.executable, "-c", WATCHED, path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
