import asyncio

import pytest
from langchain_core.messages import (
    AIMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    messages_to_dict,
)
from support import texts

from dreamwell import AsyncDreamwell

CHAT = [
    {"role": "user", "content": "I moved to Oslo", "id": "1"},
    {"role": "assistant", "content": "Noted", "id": 2},
]


@pytest.mark.parametrize("session", ["monday", None])
def test_a_message_with_an_id_is_stored_once(well, session):
    first, second = well.remember_messages(CHAT, session=session)
    second = well.forget(second.id)
    more = [*CHAT, {"role": "user", "content": "Thanks", "id": "3"}]
    *again, third = well.remember_messages([*more, more[2]], session=session)
    assert again == [first, second, third]
    assert third.session == first.session and third.metadata == {"message_id": "3"}
    assert texts(well.list()) == ["I moved to Oslo", "Thanks"]


def test_an_id_counts_within_its_conversation(well):
    other = [{"role": "user", "content": "I like tea", "id": "1"}]
    [turn, _] = well.remember_messages(CHAT, session="a")
    well.remember_messages(CHAT, session="b")
    well.remember_messages(CHAT)
    well.remember_messages(other)
    assert well.stats()["memories"] == 7
    well.remember_messages(other, session="a")
    assert texts(well.history(turn.id)) == ["I moved to Oslo", "I like tea"]


def test_metadata_and_expiry_reach_the_turns_and_the_facts(well, clock):
    chat = [CHAT[0] | {"metadata": {"mood": "glad"}}]
    turn, fact = well.remember_messages(
        chat, metadata={"app": "web"}, expires_at="2026-07-01", extract=lambda _: "Lives in Oslo"
    )
    assert turn.metadata == {"app": "web", "mood": "glad", "message_id": "1"}
    assert fact.metadata == {"app": "web", "cites": [turn.id]}
    clock.advance(days=30)
    assert not list(well.list())


@pytest.mark.parametrize("form", [list, messages_to_dict, lambda c: [m.model_dump() for m in c]])
def test_langchains_messages(well, form):
    chat = [
        SystemMessage("Be brief"),
        HumanMessage([{"type": "text", "text": "Is it raining?"}], id="h", name="Ana"),
        AIMessage("", tool_calls=[{"name": "weather", "args": {}, "id": "c"}]),
        ToolMessage("rain", tool_call_id="c", name="weather"),
        AIMessage("Yes"),
    ]
    turns = well.remember_messages([*form(chat), ("human", "Oh")])
    assert [turn.author for turn in turns] == ["system", "Ana", "tool", "assistant", "user"]
    assert turns[1].metadata == {"role": "user", "message_id": "h"}
    assert turns[2].metadata["name"] == "weather"


def test_a_failing_extract_keeps_the_turns_and_its_retry_doubles_none(well):
    chat = [{"role": "user", "content": "I moved to Oslo"}]
    for failing in (lambda _: 1 / 0, lambda _: (1 / 0 for _ in chat)):
        with pytest.raises(ZeroDivisionError):
            well.remember_messages(chat, extract=failing)
    [turn] = well.list()
    again, fact = well.remember_messages(chat, extract=lambda _: ["Lives in Oslo"])
    assert again == turn and fact.metadata["cites"] == [turn.id]
    well.remember_messages(chat, extract=lambda _: [])
    assert len(list(well.list(type="conversation"))) == 2


def test_an_async_extract_serves_a_plain_caller(well):
    async def extract(messages):
        await asyncio.sleep(0)
        return ["Lives in Oslo"]

    async def within_a_loop():
        return well.remember_messages(CHAT, scope="b", extract=extract)

    for stored in (well.remember_messages(CHAT, extract=extract), asyncio.run(within_a_loop())):
        assert stored[-1].text == "Lives in Oslo"


def test_an_async_extract_runs_on_its_callers_loop_and_may_use_the_store(db):
    async def main():
        loop, crowd = asyncio.get_running_loop(), asyncio.Barrier(40)

        async def extract(messages):
            assert asyncio.get_running_loop() is loop
            await crowd.wait()
            return [f"There were {len(await well.list(type='conversation'))} turns"]

        async with AsyncDreamwell(db, model="none") as well:
            calls = (well.remember_messages(CHAT, scope=str(n), extract=extract) for n in range(40))
            return {stored[-1].text for stored in await asyncio.gather(*calls)}

    assert asyncio.run(asyncio.wait_for(main(), 60)) == {"There were 80 turns"}
