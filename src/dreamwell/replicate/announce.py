"""Upkeep runs where nobody looks, so what needs an answer is kept for the next session to say."""

from dreamwell.engine import Engine
from dreamwell.store import ledger


def announce(engine: Engine, subject: str, text: str) -> None:
    """The same text is told once. An empty one takes back what has not been told yet."""
    marks = engine.store.read(lambda r: ledger.read_marks(r, ledger.ANNOUNCEMENT, [subject]))
    if marks.get(subject, {}).get("text", "") != text:
        entry = ledger.mark(ledger.ANNOUNCEMENT, subject, {"text": text, "told": not text})
        engine.store.write(lambda writer: writer.put_ledger([entry]), durable=False)
