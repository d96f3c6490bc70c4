from dreamwell.cli.options import open_well, scope_option, subcommand
from dreamwell.cli.output import show
from dreamwell.text.display import one_line


@subcommand("conflicts")
@scope_option("Only this scope. May be repeated.", multiple=True)
def command(scope: list[str] | None) -> None:
    """List the likely contradictions that dreams have found. `resolve` settles one."""
    conflicts = open_well().conflicts(scope=scope)
    lines = []
    for each in conflicts:
        lines.append(f"{each.id}  {one_line(each.newer.scope, 80)}  {each.reason}")
        for side, memory in (("newer", each.newer), ("older", each.older)):
            lines.append(f"    {side}  {memory.id}  {one_line(memory.text, 200)}")
    show(conflicts, lines or ["No open contradictions."])
