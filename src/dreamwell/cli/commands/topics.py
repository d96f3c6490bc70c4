import click

from dreamwell.cli.options import open_well, scope_option, subcommand
from dreamwell.cli.output import memory_lines, show
from dreamwell.dream.results import Topic
from dreamwell.text.display import one_line


@subcommand("topics")
@click.argument("topic_id", required=False)
@scope_option("Only this scope's tree. May be repeated.", multiple=True)
@click.option("--depth", type=click.IntRange(0), help="The deepest level to show.")
@click.option("--limit", type=int, default=20, show_default=True, help="Memories of a topic.")
def command(topic_id: str | None, scope: list[str] | None, depth: int | None, limit: int) -> None:
    """Show the topic trees, or one topic with its subtopics and memories."""
    well = open_well()
    if topic_id is not None:
        view = well.topic(topic_id, limit=limit)
        lines = [_line(each) for each in (view.topic, *view.children)]
        show(view, lines + [line for memory in view.memories for line in memory_lines(memory)])
        return
    topics = [each for each in well.topics(scope) if depth is None or each.depth <= depth]
    show(topics, [_line(each) for each in topics] or ["No memories yet."])


def _line(topic: Topic) -> str:
    name = topic.label if topic.parent else f"{one_line(topic.scope, 80)}: {topic.label}"
    return f"{'  ' * topic.depth}{name} ({topic.size:,})  {topic.id}"
