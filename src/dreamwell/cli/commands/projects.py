"""The commands about projects."""

import click

from dreamwell.cli import options
from dreamwell.cli.output import show
from dreamwell.text.display import memories


@options.subcommand("rename-scope")
@click.argument("old")
@click.argument("new")
def rename_scope(old: str, new: str) -> None:
    """Move a scope, or merge it into another. `.` is the current project.

    Where both have a memory under one key, the later replaces the earlier. A merge is not undone by
    renaming back.
    """
    well = options.open_well()
    old, new = (well.project_scopes()[0] if name == "." else name for name in (old, new))
    moved = well.rename_scope(old, new)
    confined = [each.name or each.id for each in well.tokens() if old in (each.scopes or ())]
    show(
        {"old": old, "new": new, "moved": moved},
        [f"Moved {memories(moved)} from {old} to {new}."],
        [f"The token {name} is still confined to {old}; create a new one." for name in confined],
    )
