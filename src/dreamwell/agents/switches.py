"""What the owner has allowed capture to keep."""

from dreamwell.engine import Engine


def records_commands(engine: Engine, on: bool | None) -> bool:
    return on is not False
