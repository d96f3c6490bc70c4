"""Saying which of the files that notes speak of are no longer there."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from dreamwell.context.notes import GONE_LABEL, TAG, inert_line
from dreamwell.records import files_of
from dreamwell.results import Context

ROOM = 60
"""The most tokens that the remark adds."""
_PATH = re.compile(r"(?<![\w./~:@-])(?:\w[\w.-]*/)+[\w.-]*\w\.[a-z]{1,5}\b")


def with_gone_files(context: Context, tree: Path) -> Context:
    """It looks at the disk, so it runs beside the agent, wherever the store is."""
    gone = [
        file for file in dict.fromkeys(_named(context, tree)) if not os.path.lexists(tree / file)
    ]
    if not gone:
        return context
    names = inert_line(", ".join(gone)).encode()[: 3 * ROOM - len(GONE_LABEL) - 3]
    line = f"{GONE_LABEL} {names.decode(errors='ignore')}"
    return replace(context, text=context.text.replace(f"</{TAG}>", f"{line}\n</{TAG}>"))


def _named(context: Context, tree: Path) -> Iterator[str]:
    """The files that were edited, and other paths that start in a folder of this project."""
    for file in (file for memory in context.memories for file in files_of(memory)):
        path = PurePosixPath(file)
        if not (path.is_absolute() or ".." in path.parts or ":" in file or "\0" in file):
            yield file
    for file in _PATH.findall(context.text):
        if os.path.isdir(tree / file.partition("/")[0]):  # noqa: PTH112, as it never raises
            yield file
