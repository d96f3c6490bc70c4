"""An agent of Pydantic AI that remembers a user across conversations.

pip install 'dreamwell[pydantic-ai]' && python examples/pydantic_ai_memory.py [PROVIDER:MODEL]

With a model's name and its key, that model answers. With no argument, a scripted model repeats the
notes that it was given, and nothing is sent anywhere.
"""

import re
import sys

from pydantic_ai import Agent, ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel

from dreamwell import Dreamwell
from dreamwell.integrations.pydantic_ai import DreamwellMemory


def scripted(messages, _info):
    given = "\n".join(str(part.content) for message in messages for part in message.parts)
    told = re.findall(r"user said: ([\w ]+\w)", given)
    return ModelResponse([TextPart(f"I remember {told}" if told else "Noted.")])


with Dreamwell(":memory:") as well:  # give a path to keep the memories
    model = sys.argv[1] if len(sys.argv) > 1 else FunctionModel(scripted)
    agent = Agent(model, capabilities=[DreamwellMemory(well)])
    for user, text in [
        ("ana", "I am allergic to peanuts"),
        ("ana", "What am I allergic to?"),
        ("bo", "What am I allergic to?"),
    ]:
        print(f"{user}: {text}\n  {agent.run_sync(text, user_id=user).output}")
