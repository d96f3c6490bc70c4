"""The commands that find and count memories."""

from typing import Any

import click

from dreamwell.cli import options, output
from dreamwell.integrations.moving_in import moving_in_hints
from dreamwell.integrations.typed_names import typed_filters


@options.subcommand("recall")
@click.argument("query")
@options.filter_options
@click.option("--limit", type=int, help="How many hits; 10 unless set otherwise.")
@click.option("--deep", is_flag=True, help="Re-rank the best candidates token by token.")
@click.option("--explain", is_flag=True, help="Show each signal's share of the score.")
def recall(query: str, explain: bool, **flags: Any) -> None:
    """Find the memories that best answer a query. QUERY may be `-`."""
    well = options.open_well()
    result = well.recall(options.text_argument(query), **typed_filters(well, options.given(flags)))
    output.show(
        result,
        (line for hit in result for line in output.hit_lines(hit, explain=explain)),
        result.notices,
    )
    if not result and not output.wants_json():
        output.tell("Nothing found.")
    elif all(hit.weak for hit in result) and not output.wants_json():
        output.tell("Nothing fits well; these are only the nearest.")
    for hint in [] if result else moving_in_hints(well):
        output.tell(hint)


@options.subcommand("list")
@options.filter_options
@click.option("--limit", type=int, help="Stop after this many. By default, all.")
@click.option("--order", type=click.Choice(["written", "newest"]), help="By default, as written.")
def list_(**flags: Any) -> None:
    """List every memory that passes the filters."""
    well = options.open_well()
    memories = well.list(**typed_filters(well, options.given(flags)))
    for hint in moving_in_hints(well):
        output.tell(hint)
    if not output.wants_json():
        output.show(None, (line for memory in memories for line in output.memory_lines(memory)))
        return
    click.echo("[", nl=False)  # piece by piece, since the store may not fit in memory
    for position, memory in enumerate(memories):
        click.echo(",\n" * bool(position) + output.as_json(memory), nl=False)
    click.echo("]")


@options.subcommand("scopes")
def scopes() -> None:
    """List the scopes with their numbers of live memories."""
    well = options.open_well()
    counts = well.scopes()
    output.show(counts, output.field_lines(counts), moving_in_hints(well))


@options.subcommand("stats")
@options.scopes_option
def stats(scope: list[str] | None) -> None:
    """Count what the store holds."""
    well = options.open_well()
    figures = well.stats(scope=scope)
    lines = output.field_lines(figures | {"scopes": len(figures["scopes"])})
    output.show(figures, lines, moving_in_hints(well))


@options.subcommand("eval")
@click.argument("queries")
@click.option("--deep", is_flag=True, help="Measure deep recall.")
def eval_(queries: str, deep: bool) -> None:
    """Measure recall on your own labelled queries.

    Each line of QUERIES is {"text": …, "relevant": [keys or ids]}, and may have "scope", "kind"
    and "now". With "relevant": [], `context` should say nothing. Any turn of the sessions in
    "relevant_sessions" counts as a right note.
    """
    report = options.open_well().eval(queries, deep=deep)
    rows = [*report["kinds"].items(), ("all", report)]
    width = max(4, *(len(kind) for kind, _ in rows))
    columns = "queries    R@1    R@5   R@10    MRR  right  prec. silent  median ms  p95 ms"
    output.show(
        report,
        [
            f"{'kind':<{width}}  {columns}",
            *(f"{kind:<{width}}  {_row(each)}" for kind, each in rows),
        ],
        report["notices"],
    )


def _row(figures: dict[str, Any]) -> str:
    names = ("recall@1", "recall@5", "recall@10", "mrr", "right", "precision", "silent")
    shares = "".join("      -" if figures[n] is None else f"{figures[n]:7.3f}" for n in names)
    return f"{figures['queries']:7}{shares}{figures['median_ms']:11.1f}{figures['p95_ms']:8.1f}"
