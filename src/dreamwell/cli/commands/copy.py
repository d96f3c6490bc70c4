import click

from dreamwell import InvalidInput
from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import show
from dreamwell.files import typed_path
from dreamwell.store import is_file_address
from dreamwell.text.display import counted, memories


@subcommand("copy")
@click.argument("source")
@click.argument("target")
def command(source: str, target: str) -> None:
    """Copy a whole store, with vectors and history, to an empty one.

    SOURCE and TARGET are each a file or a postgresql:// address. If the copy is stopped, the same
    command goes on from there. The counts are verified at the end.
    """
    if is_file_address(source) and not typed_path(source).exists():
        raise InvalidInput(f"There is no store {source}; name the source first, then the target.")
    copied = open_well(db=source, model="none").copy_to(target)
    parts = counted(copied.revisions, "earlier version"), counted(copied.vectors, "vector")
    line = f"Copied {memories(copied.memories)}, {' and '.join(parts)} to {copied.target}."
    show(copied, [f"{line} The counts agree."], copied.notices)
