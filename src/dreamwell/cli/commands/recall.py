from typing import Any

import click

from dreamwell.cli.options import filter_options, given, open_well, subcommand, text_argument
from dreamwell.cli.output import hit_lines, show, tell, wants_json


@subcommand("recall")
@click.argument("query")
@filter_options
@click.option("--limit", type=int, help="How many hits; 10 unless set otherwise.")
@click.option("--deep", is_flag=True, help="Re-rank the best candidates token by token.")
@click.option("--explain", is_flag=True, help="Show each signal's share of the score.")
def command(query: str, explain: bool, **options: Any) -> None:
    """Find the memories that best answer a query. QUERY may be `-`."""
    result = open_well().recall(text_argument(query), **given(options))
    show(
        result, (line for hit in result for line in hit_lines(hit, explain=explain)), result.notices
    )
    if not result and not wants_json():
        tell("Nothing found.")
