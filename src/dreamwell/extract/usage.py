"""The LLM's tokens, counted by the day for the whole store, and the limit on them."""

from dreamwell.engine import Engine
from dreamwell.errors import ModelError
from dreamwell.records import to_json
from dreamwell.store import ledger
from dreamwell.store.protocol import Writer


class OverTheLimit(ModelError):
    """A request could take the day's tokens past the limit."""


class Reservation:
    """The most that a request can cost, booked ahead so that all processes keep one limit."""

    def __init__(self, engine: Engine, tokens: int) -> None:
        self._engine, self._at, self._booked = engine, engine.now(), 0
        self.settle(tokens, limit=engine.settings.llm.daily_tokens)

    def settle(self, tokens: int, *, limit: int = 0) -> None:
        day = self._at.date().isoformat()

        def book(writer: Writer) -> None:
            used = ledger.read_marks(writer, ledger.LLM_USAGE, [day]).get(day, {}).get("tokens", 0)
            total = used + tokens - self._booked
            if limit and total > limit:
                raise OverTheLimit(
                    f"The LLM has used {used:,} of its {limit:,} tokens a day, and the next "
                    f"request may take {tokens:,}; the turns wait until tomorrow, unless you raise "
                    "memory.llm.daily_tokens."
                )
            value = {"at": to_json(self._at), "tokens": total}
            writer.put_ledger([ledger.mark(ledger.LLM_USAGE, day, value)])

        self._engine.whole_store.write(book, durable=False)
        self._booked = tokens


def tokens_by_day(engine: Engine) -> dict[str, int]:
    days = engine.store.read(lambda reader: ledger.read_marks(reader, ledger.LLM_USAGE))
    return {day: value["tokens"] for day, value in days.items()}
