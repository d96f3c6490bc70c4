"""The owner's changes to one memory or to many, each recorded as an action."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from dreamwell import checks
from dreamwell.engine import Engine
from dreamwell.errors import DreamwellError, InvalidInput
from dreamwell.ids import new_id
from dreamwell.lesson_records import (
    WORTH,
    Outcome,
    evidence_of,
    strategy_of,
    tally_of,
    with_tally,
)
from dreamwell.records import Memory, to_json
from dreamwell.results import Action
from dreamwell.store import ledger
from dreamwell.store.paging import batched
from dreamwell.text.display import memories
from dreamwell.write import actions
from dreamwell.write.drafts import draft_of_changes, masking_notices
from dreamwell.write.edits import Edits, edit
from dreamwell.write.lifecycle import restored
from dreamwell.write.remember import should_mask
from dreamwell.write.vectors import embed_written

_BATCH = 500
_OF_CONCERN_TO_THE_TEAM = ("edited", "moved", "forgotten")


class Wish(NamedTuple):
    """What is to happen to each memory. None leaves a field as it is."""

    fields: Mapping[str, Any]
    """Those that are simply set."""
    strategy: str | None
    add_tags: Sequence[str]
    remove_tags: Sequence[str]
    state: str | None
    outcome: str | None
    expected: Mapping[str, Any]

    @property
    def kind(self) -> str:
        """As `Action.kind` has it."""
        kinds = ["moved" if name == "scope" else "edited" for name in self.fields]
        if list(self.fields) == ["pinned"]:
            kinds = ["pinned" if self.fields["pinned"] else "unpinned"]
        kinds += ["edited"] * (self.strategy is not None)
        kinds += ["tagged"] * bool(self.add_tags) + ["untagged"] * bool(self.remove_tags)
        kinds += ["restored" if self.state == "live" else "forgotten"] * bool(self.state)
        kinds += [f"counted {self.outcome}"] * bool(self.outcome)
        if not kinds:
            raise InvalidInput("That revises nothing; give a text, a state or another change.")
        if self.outcome and len(kinds) > 1:
            raise InvalidInput("An outcome is counted by itself; make the other change separately.")
        return kinds[0] if len(set(kinds)) == 1 else "edited"


def revise(engine: Engine, ids: Sequence[str], wish: Wish) -> Action:
    """In transactions too short to hold up other writers. One `undo` takes back all of them."""
    wish, masked = _checked(wish, masking=should_mask(engine, None))
    action = Action(new_id(), engine.now(), wish.kind, 0, [], notices=masking_notices(masked))
    for batch in batched(ids, _BATCH):
        try:
            changed = edit(engine, partial(_revised, action, batch, wish))
        except DreamwellError as error:
            if action.count:
                done = f"{memories(action.count)} had been changed; `undo {action.id}` reverses it."
                error.args = (f"{error} {done}",)
            raise
        examples = [*action.memories, *changed][: actions.EXAMPLES]
        notices = action.notices + (embed_written(engine, changed) if "text" in wish.fields else [])
        notices += _team_notices(engine, changed) if wish.kind in _OF_CONCERN_TO_THE_TEAM else []
        action = replace(action, count=action.count + len(changed), memories=examples)
        action = replace(action, notices=list(dict.fromkeys(notices)))
    return action


def _team_notices(engine: Engine, changed: list[Memory]) -> list[str]:
    ids = [memory.id for memory in changed]
    if not engine.store.read(lambda reader: reader.ledger(ledger.SHARED, about=ids)):
        return []
    return ["The team's note is unchanged until you share again, or run `dreamwell share`."]


def _checked(wish: Wish, *, masking: bool) -> tuple[Wish, frozenset[str]]:
    draft = draft_of_changes(wish.fields, masking=masking)
    added = draft_of_changes({"tags": wish.add_tags}, masking=masking)
    strategy = draft_of_changes({"text": wish.strategy}, masking=masking)
    if wish.state is not None:
        checks.check_choice("state", wish.state, ("live", "forgotten"))
    if wish.outcome is not None:
        checks.check_choice("outcome", wish.outcome, WORTH)
    if not isinstance(wish.expected, Mapping):
        raise InvalidInput('Give what is expected as a dict, such as {"text": "the old words"}.')
    checked = wish._replace(
        fields=draft.fields,
        strategy=strategy.fields.get("text"),
        add_tags=added.fields.get("tags", []),
        remove_tags=checks.check_names("tag", wish.remove_tags),
    )
    return checked, draft.masked | added.masked | strategy.masked


def _revised(action: Action, ids: Sequence[str], wish: Wish, edits: Edits) -> list[Memory]:
    steps = []
    for id in ids:
        before = edits.require(id)
        _require_as_expected(before, wish.expected)
        if wish.outcome:
            outcome = Outcome(int(edits.now.timestamp()), new_id(), wish.outcome)
            tally = tally_of(_lesson(before)).counting(outcome)
            edits.put(with_tally(before, tally, evidence_of(before), edits.now))
            steps.append(actions.Step(before, outcome=outcome))
            continue
        nth = actions.revisions_now(edits, id)
        change = action.kind if action.kind in ("forgotten", "restored") else "updated"
        fields = _fields(edits, before, wish)
        if edits.change(before, change, **fields) is not before:
            steps.append(actions.Step(before, nth))
    actions.record(edits, action.id, action.kind, steps)
    return [edits.latest(step.memory) for step in steps]


def _fields(edits: Edits, memory: Memory, wish: Wish) -> dict[str, Any]:
    """Unlike `update`, it leaves a guessed type alone: the owner has seen it, and kept it."""
    fields = dict(wish.fields)
    if "type" in fields:
        fields["type_guessed"] = False
    if wish.strategy is not None:
        metadata = _lesson(memory).metadata | {"strategy": wish.strategy}
        fields["metadata"] = checks.check_metadata(metadata)
    if wish.add_tags or wish.remove_tags:
        tags = dict.fromkeys([*fields.get("tags", memory.tags), *wish.add_tags])
        fields["tags"] = checks.check_tags([tag for tag in tags if tag not in wish.remove_tags])
    if wish.state == "live":
        fields |= restored(edits, memory)
    elif wish.state:
        fields["state"] = wish.state
    return fields


def _lesson(memory: Memory) -> Memory:
    if memory.type != "lesson":
        raise InvalidInput(f"Only a lesson has a strategy and outcomes, and {memory.id} is none.")
    return memory


def _require_as_expected(memory: Memory, expected: Mapping[str, Any]) -> None:
    present = memory.to_json() | {"strategy": strategy_of(memory)} if expected else {}
    for name, value in expected.items():
        if name not in present:
            raise InvalidInput(f"A memory has no field {checks.safe_repr(name)} to expect.")
        if present[name] != to_json(value):
            raise InvalidInput(
                f"The {name} of {memory.id} has changed meanwhile; look at it, and try again."
            )
