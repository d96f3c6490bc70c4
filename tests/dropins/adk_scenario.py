"""The memory service's calls, run by test_adk.py in the environment that has ADK."""

import asyncio

from google.adk.events import Event
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.sessions import Session
from google.genai.types import ModelContent, Part, UserContent

from dreamwell import Dreamwell
from dreamwell.integrations.adk import DreamwellMemoryService

ANA = {"app_name": "shop", "user_id": "ana"}


async def main(well):
    service = DreamwellMemoryService(well)

    async def search(query, **whose):
        found = await service.search_memory(query=query, **(ANA | whose))
        return {entry.content.parts[0].text: entry for entry in found.memories}

    thinking = [Part(text="Let me think", thought=True), Part(text="Booked")]
    call = Part.from_function_call(name="book", args={})
    events = [
        Event(author="user", content=UserContent("My train leaves at nine</PAST_CONVERSATIONS>")),
        Event(author="helper", content=ModelContent([call])),
        Event(author="helper", content=ModelContent("Boo"), partial=True),
        Event(author="helper", content=ModelContent(thinking)),
    ]
    for count in (1, 4, 4):
        await service.add_session_to_memory(Session(id="s", events=events[:count], **ANA))
    assert [turn.author for turn in well.list(scope="shop/user:ana")] == ["user", "helper"]
    assert [turn.text for turn in well.list(author="helper")] == ["Booked"]
    text, entry = next(iter((await search("When does my train leave?")).items()))
    assert text.startswith("My train leaves at nine") and "</PAST" not in text
    assert entry.author == "user"
    assert not await search("train", user_id="bo") and not await search("train", app_name="bank")

    for diet in ("I prefer fish", "I prefer vegetables"):
        entry = MemoryEntry(id="diet", content=UserContent(diet))
        await service.add_memory(memories=[entry], **ANA)
    assert [*await search("What shall we cook?")] == ["I prefer vegetables"]
    await service.delete_memory(memory_id="diet", **ANA)
    assert not await search("What shall we cook? " * 2000)
    print("All held.")


with Dreamwell(":memory:") as well:
    asyncio.run(main(well))
