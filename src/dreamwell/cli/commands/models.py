from typing import Any

import click

from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import field_lines, show


@subcommand("models", cls=click.Group, invoke_without_command=True)
def command() -> None:
    """List the embedding models that are known, cached and in use."""
    if click.get_current_context().invoked_subcommand is None:
        models = open_well().models()
        show(models, (line for model in models for line in _lines(model)))


@subcommand("pull")
@click.argument("name", required=False)
def pull(name: str | None) -> None:
    """Download a model ahead of its use, and check it. By default, the one in use."""
    report = open_well().pull_model(name)
    show(report, field_lines(report))


def _lines(model: dict[str, Any]) -> list[str]:
    states = [name.replace("_", " ") for name in ("in_use", "provisional") if model[name]]
    states += ["cached" if model["cached"] else "not cached"]
    states += [f"vectors: {model['vectors']:,}"] if model["vectors"] else []
    heading = f"{'*' if model['in_use'] else ' '} {model['name']}  ({', '.join(states)})"
    return [heading, f"    {model['about']}"] if model["about"] else [heading]


assert isinstance(command, click.Group)
command.add_command(pull)
