"""Replication."""

from dreamwell.engine import Engine


def replicate_when_due(engine: Engine) -> int:
    return 0
