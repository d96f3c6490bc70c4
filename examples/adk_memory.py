"""An agent of Google's ADK that remembers a user across sessions.

pip install 'dreamwell[adk]' && python examples/adk_memory.py [GEMINI_MODEL]

With a model's name and GOOGLE_API_KEY, Gemini answers. With no argument, a scripted model repeats
the memories that it was given, and nothing is sent anywhere.
"""

import asyncio
import sys

from google.adk import Agent, Runner
from google.adk.models import BaseLlm, LlmResponse
from google.adk.sessions import InMemorySessionService
from google.adk.tools import preload_memory
from google.genai.types import ModelContent, UserContent

from dreamwell import AsyncDreamwell
from dreamwell.integrations.adk import DreamwellMemoryService


class Scripted(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        given = "\n".join(part.text or "" for each in llm_request.contents for part in each.parts)
        told = [line for line in given.splitlines() if line.startswith("user: ")]
        yield LlmResponse(content=ModelContent(f"I remember {told}" if told else "Noted."))


async def keep_the_session(callback_context):
    await callback_context.add_session_to_memory()


agent = Agent(
    name="helper",
    model=sys.argv[1] if len(sys.argv) > 1 else Scripted(model="scripted"),
    tools=[preload_memory],
    after_agent_callback=keep_the_session,
)


async def main():
    async with AsyncDreamwell(":memory:") as well:  # give a path to keep the memories
        runner = Runner(
            app_name="shop",
            agent=agent,
            session_service=InMemorySessionService(),
            memory_service=DreamwellMemoryService(well),
        )
        for user, text in [
            ("ana", "I am allergic to peanuts"),
            ("ana", "What am I allergic to?"),
            ("bo", "What am I allergic to?"),
        ]:
            session = await runner.session_service.create_session(app_name="shop", user_id=user)
            message = UserContent(text)
            async for event in runner.run_async(
                user_id=user, session_id=session.id, new_message=message
            ):
                if event.is_final_response() and event.content:
                    print(f"{user}: {text}\n  {event.content.parts[0].text}")


asyncio.run(main())
