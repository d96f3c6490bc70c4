import threading
from concurrent.futures import ThreadPoolExecutor

from support import WordEmbedder


def test_a_write_leaves_alone_what_another_thread_is_embedding(open_well):
    started, go_on = threading.Event(), threading.Event()

    class Slow(WordEmbedder):
        def embed_documents(self, texts):
            if not started.is_set():
                started.set()
                go_on.wait(60)
            return super().embed_documents(texts)

    well = open_well(model := Slow())
    with ThreadPoolExecutor() as pool:
        first = pool.submit(well.remember, "one")
        assert started.wait(60)
        well.remember("two")
        go_on.set()
        first.result()
    assert model.documents == ["two", "one"]
