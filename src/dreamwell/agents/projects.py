"""Which scope a folder's repository has in this store."""

from pathlib import Path

from dreamwell.engine import Engine
from dreamwell.project import project_scopes


def scopes_for(engine: Engine, folder: Path) -> tuple[str, ...]:
    return project_scopes(folder)
