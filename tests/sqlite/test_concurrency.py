import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import WordEmbedder

from dreamwell import Dreamwell

WRITER = """
import sys
from dreamwell import Dreamwell
print("ready", flush=True)
sys.stdin.readline()
with Dreamwell(sys.argv[1], model="none") as well:
    for n in range(int(sys.argv[3])):
        well.remember("said by all")
        print(well.remember(f"note {n} of {sys.argv[2]}").id, flush=True)
"""


def start_writers(path, count, notes):
    """They all open the store at the same moment."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, path, str(n), str(notes)], **pipes)
        for n in range(count)
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        print(file=writer.stdin, flush=True)
    return writers


def acknowledged(writers):
    return {id for writer in writers for id in writer.communicate()[0].split()}


def test_eight_processes_create_and_fill_one_store(path):
    writers = start_writers(path, 8, 25)
    ids = acknowledged(writers)

    assert [writer.returncode for writer in writers] == [0] * 8
    with Dreamwell(path, model="none") as well:
        [shared] = [memory for memory in well.list() if memory.id not in ids]
        assert (len(ids), well.stats()["memories"], shared.access_count) == (200, 201, 199)
        assert well.doctor().ok


def test_backups_under_writes_open_whole(path, well, tmp_path):
    writers = start_writers(path, 2, 150)
    seen = writers[0].stdout.readline().strip()
    copies = [well.backup(tmp_path / f"copy{n}.db") for n in range(4)]
    acknowledged(writers)

    for copy in copies:
        with Dreamwell(copy, model="none") as restored:
            assert restored.get(seen) and restored.doctor().ok


@pytest.mark.parametrize("in_memory", [False, True])
def test_threads_share_one_object(path, in_memory):
    def work(n):
        memory = well.remember(f"item{n} on the shelf")
        return memory.id == well.recall(f"item{n}")[0].memory.id

    well = Dreamwell(":memory:" if in_memory else path, model=WordEmbedder())
    with well, ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(120)))
        assert well.stats()["vectors"] == {"words": 120}


STALLING_REINDEX = """
import sys, time
from dreamwell import Dreamwell
class Stalls:
    name, done = "flat", 0
    def embed_query(self, text): return [1, len(text)]
    def embed_documents(self, texts):
        self.done += len(texts)
        if self.done > 5000:
            print("halfway", flush=True)
            time.sleep(600)
        return [[1, len(text)] for text in texts]
Dreamwell(sys.argv[1], model=Stalls()).reindex()
"""


@pytest.mark.slow
def test_no_page_limit_hides_memories_and_a_killed_reindex_resumes(path, well, tmp_path):
    class Flat(WordEmbedder):
        def embed_documents(self, texts):
            self.documents += texts
            return [[1, len(text)] for text in texts]

    well.remember_many({"text": f"note {n}"} for n in range(10_050))
    with subprocess.Popen([sys.executable, "-c", STALLING_REINDEX, path], stdout=-1) as reindex:
        assert reindex.stdout.readline().strip() == b"halfway"
        reindex.kill()
    assert well.stats()["memories"] == 10_050

    with Dreamwell(path, model=(model := Flat("flat"))) as resumed:
        assert resumed.reindex()["memories"] == resumed.stats()["vectors"]["flat"] == 10_050
        assert len(model.documents) < 6500
    assert well.export(file := tmp_path / "all.jsonl") == 10_050
    with Dreamwell(":memory:", model="none") as copy:
        assert copy.import_file(file).created == sum(1 for _ in copy.list()) == 10_050
