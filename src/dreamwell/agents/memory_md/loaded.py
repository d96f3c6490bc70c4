"""What Claude Code has from MEMORY.md already, and so need not be told."""

from pathlib import Path

from dreamwell.agents.clients.claude_code import loads_memory_folder, memory_folder
from dreamwell.agents.memory_md import INDEX


def loaded_texts(project: Path) -> list[str]:
    if not (loads_memory_folder(project) and (file := memory_folder(project) / INDEX).exists()):
        return []
    # Only now, since every prompt's hook comes here.
    from dreamwell.agents.memory_md.block import loaded_part, take_apart
    from dreamwell.agents.memory_md.notes import items_of, wordings
    from dreamwell.formats.text_files import read_text_file

    layout = take_apart(loaded_part(read_text_file(file).lines))
    own = items_of(INDEX, [*layout.before, "", *layout.after])
    return [*wordings(own), *(line.text for line in layout.block)]
