import click

from dreamwell.cli.options import subcommand
from dreamwell.context.hook_log import log_hook_error


@subcommand("hook", context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
@click.option("--detached", is_flag=True, hidden=True)
def command(detached: bool) -> None:
    """Handle one Claude Code event from standard input. It always exits with 0.

    `dreamwell setup claude-code` installs it, and `dreamwell doctor` shows its errors.
    """
    from dreamwell.hooks.running import run_hook

    ctx = click.get_current_context()
    if ctx.args:
        log_hook_error(f"The hook ignores {' '.join(ctx.args)}; remove that from its command.")
    run_hook(ctx.meta, detached=detached)
