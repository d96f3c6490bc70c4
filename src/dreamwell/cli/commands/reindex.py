from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import field_lines, show


@subcommand("reindex")
def command() -> None:
    """Make the search terms afresh, and move every memory to the model in use.

    With `--model NAME`, the store moves to that model and stays with it. Recall goes on
    meanwhile, and a run that was stopped goes on where it was.
    """
    report = open_well().reindex()
    show(report, field_lines(report))
