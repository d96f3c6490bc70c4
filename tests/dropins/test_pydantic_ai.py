"""The capability inside a real agent, with a scripted model."""

import runpy
import sys
from pathlib import Path

import pytest
from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from support import texts

from dreamwell import InvalidInput
from dreamwell.integrations.pydantic_ai import DreamwellMemory


class Model:
    """Makes one of `calls` for each request, and then answers."""

    def __init__(self, *calls):
        self.calls, self.seen = list(calls), []

    def agent(self, well, **options):
        return Agent(FunctionModel(self.reply), capabilities=[DreamwellMemory(well, **options)])

    def reply(self, messages, info):
        self.seen.append(repr([message.parts for message in messages]))
        self.instructions, self.tools = info.instructions, [t.name for t in info.function_tools]
        return ModelResponse([ToolCallPart(*self.calls.pop(0)) if self.calls else TextPart("Done")])


def test_a_run_gets_its_users_notes_and_leaves_its_turns(well):
    well.remember("The user is vegetarian", type="preference", scope="user:ana")
    well.remember("The user loves steak", type="preference", scope="user:bo")
    agent = (model := Model()).agent(well)
    first = agent.run_sync("My train leaves at nine", user_id="ana")
    agent.run_sync("Thanks", user_id="ana", message_history=first.all_messages())
    agent.run_sync(["When does my train leave?"], user_id="ana")
    assert all(seen.count("vegetarian") == 1 and "steak" not in seen for seen in model.seen)
    assert "user said: My train leaves at nine" in model.seen[2] and not model.instructions
    turns = well.list(scope="user:ana", session=first.conversation_id)
    assert texts(turns) == ["My train leaves at nine", "Done", "Thanks", "Done"]
    with pytest.raises(InvalidInput, match="user_id"):
        agent.run_sync("Hello")


def test_the_tools_keep_to_the_user(well):
    old = well.remember("The user lives in Lisbon", scope="ana")
    theirs = well.remember("The other user lives in Oslo", scope="bo")
    model = Model(
        ("remember", {"text": "The user lives in Berlin", "replaces": old.id}),
        ("forget", {"id": theirs.id}),
        ("recall", {"query": "lives in Berlin"}),
    )
    result = model.agent(well, scope="ana", capture=False).run_sync("I moved")
    assert texts(well.list()) == [theirs.text, "The user lives in Berlin"]
    found = result.all_messages()[-2].parts[0].content
    assert "lives in Berlin" in found and "Oslo" not in model.seen[-1]
    assert "There is no memory" in model.seen[2]


def test_a_view_that_only_reads_gets_no_tool_that_writes(well):
    (model := Model()).agent(well.scoped(None, read_only=True)).run_sync("Hello", user_id="ana")
    assert model.tools == ["recall"] and not well.scopes()


def test_the_example(monkeypatch, capsys):
    example = str(Path(__file__).parents[2] / "examples" / "pydantic_ai_memory.py")
    monkeypatch.setenv("DREAMWELL_MODEL", "none")
    monkeypatch.setattr(sys, "argv", [example])
    runpy.run_path(example)
    answers = capsys.readouterr().out.splitlines()[1::2]
    assert answers == ["  Noted.", "  I remember ['I am allergic to peanuts']", "  Noted."]
