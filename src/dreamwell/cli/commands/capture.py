from pathlib import Path

import click

from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import show
from dreamwell.project import project_scope


@subcommand("capture")
@click.argument("switch", type=click.Choice(["on", "off"]), required=False)
def command(switch: str | None) -> None:
    """Tell whether hooks keep this project's conversations, or switch that on or off."""
    from dreamwell.exchange.capture import is_capturing, switch_capture

    engine, scope = open_well()._engine, project_scope(Path.cwd())
    if switch:
        switch_capture(engine, scope, on=switch == "on")
    on = is_capturing(engine, scope)
    show({"scope": scope, "capture": on}, [f"Capture is {'on' if on else 'off'} for {scope}."])
