"""Importing a file. It streams, and a second import of the same file changes nothing."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from dreamwell.checks import check_name
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput
from dreamwell.exchange.lines import json_lines, open_text
from dreamwell.exchange.native import in_scope, native_draft
from dreamwell.records import Counts
from dreamwell.write.drafts import Draft
from dreamwell.write.edits import digest
from dreamwell.write.remember import Located, load, should_mask


def import_file(
    engine: Engine, path: Path | None, *, scope: str | None, mask: bool | None
) -> Counts:
    if scope is not None:
        check_name("scope", scope)
    drafts = _drafts(path, scope, should_mask(engine, mask))
    return load(engine, with_turn_prints(drafts), dedupe=True, importing=True)


def _drafts(path: Path | None, scope: str | None, masking: bool) -> Iterator[Located]:
    with open_text(path) as file:
        for number, record in json_lines(file):
            try:
                if isinstance(record, InvalidInput):
                    raise record
                draft = native_draft(record, masking=masking)
                yield f"line {number}", in_scope(draft, scope) if scope else draft
            except InvalidInput as error:
                yield f"line {number}", error


def with_turn_prints(drafts: Iterable[Located]) -> Iterator[Located]:
    """Know each turn by its words and by all that its session said before it.

    So the fifth "Thanks!" differs from the fourth, and is itself again in the next import.
    """
    chains: dict[tuple[str | None, str | None], int] = {}
    for location, draft in drafts:
        if isinstance(draft, Draft) and draft.fields.get("type") == "conversation":
            fields = draft.fields
            thread = (fields.get("scope"), fields.get("session"))
            turn = [fields.get(name) for name in ("session", "author", "created_at", "text")]
            chains[thread] = digest("\0".join(map(str, [chains.get(thread), *turn])))
            draft = draft._replace(turn_print=chains[thread])
        yield location, draft
