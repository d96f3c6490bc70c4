"""The command line. Each module of `commands` is one command, imported only when it runs."""

import io
import logging
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from dreamwell import DreamwellError, __version__
from dreamwell.cli.options import store_options
from dreamwell.cli.output import tell


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = Path(__file__).with_name("commands").glob("[a-z]*.py")
        return sorted(module.stem.strip("_").replace("_", "-") for module in modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("_", "-")
        if name not in self.list_commands(ctx):
            return None
        module = "import_" if name == "import" else name.replace("-", "_")
        command: click.Command = import_module(f"dreamwell.cli.commands.{module}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (
            click.ClickException,
            click.Abort,
            click.exceptions.Exit,
            BrokenPipeError,
            EOFError,
        ):
            raise  # click has its own way with these
        except Exception as error:
            if ctx.meta.get("debug"):
                raise
            unexpected = f"Unexpected {type(error).__name__}: {error}. Add --debug for the details."
            tell(f"Error: {error if isinstance(error, DreamwellError) else unexpected}")
            ctx.exit(1)


@click.group("dreamwell", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@store_options(hidden=False)
@click.version_option(__version__, message="%(prog)s %(version)s")
def cli() -> None:
    """Long-term memory for AI agents. Try `dreamwell demo`."""


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


def main() -> None:
    # Starting BLAS threads takes longer than the small products of one command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    logging.getLogger("dreamwell").addHandler(_Notices())
    logging.getLogger("dreamwell").propagate = False
    cli(prog_name="dreamwell")
