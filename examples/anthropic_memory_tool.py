"""Claude's memory tool, kept in Dreamwell.

pip install 'dreamwell[anthropic]' && python examples/anthropic_memory_tool.py [CLAUDE_MODEL]

With a model's name and ANTHROPIC_API_KEY, Claude drives the tool. With no argument, the script
makes a call of the kind that Claude would, and sends nothing anywhere.
"""

import sys

from anthropic import Anthropic

from dreamwell import Dreamwell
from dreamwell.integrations.anthropic import DreamwellMemoryTool

with Dreamwell(":memory:") as well:  # give a path to keep the memories
    tool = DreamwellMemoryTool(well, scope="user:ana")
    if len(sys.argv) > 1:
        runner = Anthropic().beta.messages.tool_runner(
            model=sys.argv[1],
            max_tokens=1024,
            tools=[tool],
            messages=[{"role": "user", "content": "Remember that I am allergic to peanuts."}],
        )
        runner.until_done()
    else:
        note = {"path": "/memories/health.md", "file_text": "Ana is allergic to peanuts.\n"}
        print(tool.call({"command": "create", **note}))

    print(tool.call({"command": "view", "path": "/memories"}))
    # The files are memories, so every other door finds them too.
    for hit in well.recall("what is Ana allergic to?"):
        print(f"Recalled {hit.memory.key}: {hit.memory.text.strip()}")
