from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import show


@subcommand("compact")
def command() -> None:
    """Give the store's free space back to the disk."""
    sizes = open_well().compact()
    show(sizes, [f"From {sizes['bytes_before']:,} bytes to {sizes['bytes_after']:,}."])
