"""What the owner has allowed capture to keep."""

from dreamwell.engine import Engine
from dreamwell.errors import AccessDenied
from dreamwell.store import ledger
from dreamwell.store.protocol import Reader
from dreamwell.text.characters import hash_key


def is_capturing(reader: Reader, scope: str) -> bool:
    return all(ledger.read_marks(reader, ledger.CAPTURE_SWITCH, [hash_key(scope)]).values())


def captures(engine: Engine, scope: str) -> bool:
    """`is_capturing` in a transaction of its own, also from a scoped view."""
    return engine.with_marks(scope).store.read(lambda reader: is_capturing(reader, scope))


def records_commands(reader: Reader) -> bool:
    return all(ledger.read_marks(reader, ledger.COMMANDS_SWITCH, [""]).values())


def captures_commands(engine: Engine) -> bool:
    """`records_commands` in a transaction of its own. Any view may ask: it holds for all."""
    return engine.whole_store.read(records_commands)


def switch_capture(engine: Engine, scope: str, *, on: bool) -> None:
    mark = ledger.mark(ledger.CAPTURE_SWITCH, hash_key(scope), on)
    engine.with_marks(scope).store.write(lambda writer: writer.put_ledger([mark]))


def switch_commands(engine: Engine, *, on: bool) -> None:
    if engine.scopes is not None:
        raise AccessDenied(
            "Commands are recorded in all scopes or in none; switch that with access to all."
        )
    mark = ledger.mark(ledger.COMMANDS_SWITCH, "", on)
    engine.store.write(lambda writer: writer.put_ledger([mark]))
