"""The command line. A module of `commands` is imported only when one of its commands runs."""

import atexit
import gc
import io
import logging
import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from dreamwell import DreamwellError, __version__
from dreamwell.cli.options import store_options
from dreamwell.cli.output import tell
from dreamwell.processes import exit_now

# Under each heading of `--help`: the modules of `commands`, each with the commands that it defines.
COMMANDS = {
    "Everyday": {
        "setup": "setup",
        "memories": "remember",
        "search": "recall list",
        "servers": "serve",
        "maintenance": "doctor",
        "demo": "demo",
    },
    "Memories": {
        "memories": "get update forget restore erase history sources used remember-messages",
        "extract": "extract",
        "search": "scopes stats",
        "projects": "rename-scope",
    },
    "Agents": {"agents": "context shown rules sessions capture sync hook", "servers": "mcp token"},
    "Other machines and your team": {"replicas": "replicate share"},
    "Import and export": {"exchange": "import export backup copy", "maintenance": "restore-backup"},
    "Dream": {"dream": "dream dreams undo conflicts resolve topics related"},
    "Lessons": {"lessons": "learn suggest feedback route lessons distill"},
    "Maintenance": {"maintenance": "upkeep models reindex compact", "search": "eval"},
    "Stand-ins for other tools": {"claude_flow": "memory", "servers": "prx"},
}
_MODULES = {
    name: module
    for section in COMMANDS.values()
    for module, names in section.items()
    for name in names.split()
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if (name := cmd_name.replace("_", "-")) not in _MODULES:
            return None
        defined = vars(import_module(f"dreamwell.cli.commands.{_MODULES[name]}"))
        function = name.replace("-", "_")
        command: click.Command = defined.get(function) or defined[function + "_"]
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _MODULES))
        for heading, section in COMMANDS.items():
            found = (self.get_command(ctx, name) for name in " ".join(section.values()).split())
            room = formatter.width - width - 6
            rows = [(f"{c.name:<{width}}", c.get_short_help_str(room)) for c in found if c]
            with formatter.section(heading):
                formatter.write_dl(rows)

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
            if ctx.meta.get("debug") or ctx.invoked_subcommand == "hook":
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
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    logging.getLogger("dreamwell").addHandler(_Notices())
    logging.getLogger("dreamwell").propagate = False
    if _is_hook(sys.argv[1:]):
        _run_hook()
    cli(prog_name="dreamwell")


def _is_hook(args: list[str]) -> bool:
    """Whether the command is `hook`, even among flags that do not parse."""
    if "hook" not in args:
        return False
    for before, word in zip(["", *args], args, strict=False):
        if word.startswith("-") or before in ("--db", "--model", "--config"):
            continue
        if word in _MODULES or not before.startswith("-"):
            return word == "hook"
    return True


def _run_hook() -> NoReturn:
    """Run the hook and exit with 0. click's code 2 would tell Claude Code to block the prompt."""
    from dreamwell.agents.hook_log import log_hook_error

    try:
        cli(prog_name="dreamwell", standalone_mode=False)
    except click.ClickException as error:
        log_hook_error(error.format_message())
    except BaseException as error:  # noqa: BLE001
        log_hook_error(error)
    finally:
        exit_now()
