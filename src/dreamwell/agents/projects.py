"""Which scope a folder's repository has in this store."""

from pathlib import Path

from dreamwell.engine import Engine
from dreamwell.project import agent_scopes


def scopes_for(engine: Engine, folder: Path) -> tuple[str, ...]:
    return agent_scopes(folder)
