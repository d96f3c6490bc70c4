"""Extraction."""

from dreamwell.engine import Engine


def extract_when_due(engine: Engine) -> int:
    return 0
