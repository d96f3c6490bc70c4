from typing import Any

import click

from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import show


@subcommand("eval")
@click.argument("queries")
@click.option("--deep", is_flag=True, help="Measure deep recall.")
def command(queries: str, deep: bool) -> None:
    """Measure recall on your own labelled queries.

    Each line of QUERIES is {"text": …, "relevant": [keys or ids]}, and may have "scope", "kind"
    and "now".
    """
    report = open_well().eval(queries, deep=deep)
    rows = [*report["kinds"].items(), ("all", report)]
    width = max(4, *(len(kind) for kind, _ in rows))
    heading = f"{'kind':<{width}}  queries    R@1    R@5   R@10    MRR  median ms  p95 ms"
    show(
        report,
        [heading, *(f"{kind:<{width}}  {_row(each)}" for kind, each in rows)],
        report["notices"],
    )


def _row(figures: dict[str, Any]) -> str:
    shares = "".join(f"{figures[n]:7.3f}" for n in ("recall@1", "recall@5", "recall@10", "mrr"))
    return f"{figures['queries']:7}{shares}{figures['median_ms']:11.1f}{figures['p95_ms']:8.1f}"
