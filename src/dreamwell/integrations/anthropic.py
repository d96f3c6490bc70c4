"""A back end for Anthropic's memory tool. Each file is a memory, whose key is its path.

The replies keep the wording that the tool's documentation gives, since Claude is used to it.
"""

import threading
from pathlib import PurePosixPath

from dreamwell import AsyncDreamwell, Dreamwell, DreamwellError, Memory
from dreamwell.aio import plain_well
from dreamwell.awaiting import in_thread
from dreamwell.checks import check_name
from dreamwell.records import GLOBAL

try:
    from anthropic.lib.tools import (
        BetaAbstractMemoryTool,
        BetaAsyncAbstractMemoryTool,
        BetaFunctionToolResultType,
        ToolError,
    )
    from anthropic.types import beta
except ImportError as error:
    raise ImportError("This needs Anthropic's SDK: pip install 'dreamwell[anthropic]'.") from error

ROOT = PurePosixPath("/memories")

_LEVELS_LISTED = 2
_EXCERPT_MARGIN = 2


class DreamwellMemoryTool(BetaAbstractMemoryTool):
    """Pass it in `tools` to the SDK's tool runner. Every edit keeps its history."""

    def __init__(
        self,
        well: Dreamwell,
        *,
        scope: str | None = None,
        cache_control: beta.BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self.well = well
        self.scope = check_name(
            "scope", (well.allowed_scopes or [GLOBAL])[0] if scope is None else scope
        )
        self._turn = threading.Lock()

    def execute(self, command: beta.BetaMemoryTool20250818Command) -> BetaFunctionToolResultType:
        try:
            with self._turn:  # an edit reads and then writes
                return super().execute(command)
        except DreamwellError as error:
            raise ToolError(str(error)) from error

    def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        path = _path(command.path)
        files = {} if self._file(path) else self._files_in(path)
        if files or path == ROOT:
            heading = f"Here're the files and directories up to 2 levels deep in {command.path}"
            return f"{heading}, excluding hidden items:\n" + _listing(path, files)
        lines = _content(self._require(path)).split("\n")
        span = command.view_range or ()
        first, last = span if len(span) == 2 else (1, -1)
        shown = _numbered(lines, first, len(lines) if last == -1 else last)
        return f"Here's the content of {command.path} with line numbers:\n{shown}"

    def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        path = self._vacant(_path(command.path))
        self._write(path, command.file_text)
        return f"File created successfully at: {command.path}"

    def str_replace(self, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
        path, old = _path(command.path), command.old_str
        content = _content(self._require(path))
        if old not in content:
            raise ToolError(
                f"No replacement was performed, old_str `{old}` did not appear verbatim in {path}."
            )
        if (count := content.count(old)) > 1:
            raise ToolError(
                f"No replacement was performed. Multiple occurrences of old_str `{old}` ({count}). "
                "Please ensure it is unique"
            )
        line = content.count("\n", 0, content.index(old)) + 1
        lines = self._write(path, content.replace(old, command.new_str or "")).split("\n")
        return (
            "The memory file has been edited. Here is the snippet showing the change (with line "
            f"numbers):\n{_numbered(lines, line - _EXCERPT_MARGIN, line + _EXCERPT_MARGIN)}"
        )

    def insert(self, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
        path = _path(command.path)
        content = _content(self._require(path))
        lines = content.removesuffix("\n").split("\n") if content else []
        if not 0 <= command.insert_line <= len(lines):
            raise ToolError(
                f"Invalid `insert_line` parameter: {command.insert_line}. "
                f"It should be within the range [0, {len(lines)}]."
            )
        lines.insert(command.insert_line, command.insert_text.rstrip("\n"))
        self._write(path, "\n".join(lines).removesuffix("\n") + "\n")
        return f"The file {command.path} has been edited."

    def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        for memory in self._at_or_below(_path(command.path)).values():
            self.well.forget(memory.id)
        return f"Successfully deleted {command.path}"

    def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        old = _path(command.old_path)
        files, new = self._at_or_below(old), self._vacant(_path(command.new_path))
        if old in new.parents:
            raise ToolError(f"Cannot move {old} into itself.")
        keys = {m.id: check_name("path", str(new / p.relative_to(old))) for p, m in files.items()}
        for id, key in keys.items():
            if deleted := self.well.get(key=key, scope=self.scope):
                self.well.update(deleted.id, key=None)
            self.well.update(id, key=key)
        return f"Successfully renamed {command.old_path} to {command.new_path}"

    def clear_all_memory(self) -> str:
        for memory in self._files_in(ROOT).values():
            self.well.forget(memory.id)
        return "All memory cleared"

    def _file(self, path: PurePosixPath) -> Memory | None:
        memory = self.well.get(key=str(path), scope=self.scope)
        return memory if memory and memory.state == "live" else None

    def _require(self, path: PurePosixPath) -> Memory:
        if memory := self._file(path):
            return memory
        raise ToolError(f"The path {path} does not exist. Please provide a valid path.")

    def _files_in(self, folder: PurePosixPath) -> dict[PurePosixPath, Memory]:
        memories = self.well.list(scope=self.scope, type="knowledge")
        return {
            PurePosixPath(m.key): m for m in memories if m.key and m.key.startswith(f"{folder}/")
        }

    def _at_or_below(self, path: PurePosixPath) -> dict[PurePosixPath, Memory]:
        if path == ROOT:
            raise ToolError(f"Cannot delete or rename {ROOT} itself.")
        return self._files_in(path) or {path: self._require(path)}

    def _vacant(self, path: PurePosixPath) -> PurePosixPath:
        if path == ROOT or self._file(path) or self._files_in(path):
            raise ToolError(f"{path} already exists.")
        if blocking := next(filter(self._file, path.parents), None):
            raise ToolError(f"{blocking} is a file, not a directory.")
        return path

    def _write(self, path: PurePosixPath, content: str) -> str:
        """Returns it as stored, which is with secrets masked. A file may be blank; no memory is."""
        text, metadata = content, {}
        if isinstance(content, str) and not content.strip("\0\u200b\ufeff").strip():
            text, metadata = str(path), {"blank": content}
        memory = self.well.remember(
            text,
            key=str(path),
            scope=self.scope,
            type="knowledge",
            source="memory-tool",
            metadata=metadata,
        )
        return _content(memory)


class AsyncDreamwellMemoryTool(BetaAsyncAbstractMemoryTool):
    """The same tool for the runner of `AsyncAnthropic`."""

    def __init__(
        self,
        well: Dreamwell | AsyncDreamwell,
        *,
        scope: str | None = None,
        cache_control: beta.BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._tool = DreamwellMemoryTool(plain_well(well), scope=scope)

    async def _run(self, command: beta.BetaMemoryTool20250818Command) -> BetaFunctionToolResultType:
        return await in_thread(lambda: self._tool.execute(command))

    view = create = str_replace = insert = delete = rename = _run

    async def clear_all_memory(self) -> str:
        return await in_thread(self._tool.clear_all_memory)


def _path(given: object) -> PurePosixPath:
    path = PurePosixPath(check_name("path", given))
    if not path.is_relative_to(ROOT) or ".." in path.parts:
        raise ToolError(f"The path must be inside {ROOT}, with no `..`, not {given}.")
    return path


def _content(memory: Memory) -> str:
    return str(memory.metadata.get("blank", memory.text))


def _numbered(lines: list[str], first: int, last: int) -> str:
    first = max(first, 1)
    return "\n".join(f"{n:>6}\t{line}" for n, line in enumerate(lines[first - 1 : last], first))


def _listing(folder: PurePosixPath, files: dict[PurePosixPath, Memory]) -> str:
    sizes = {str(folder): 0}
    for path, memory in sorted(files.items()):
        parts, size = path.relative_to(folder).parts, len(_content(memory).encode())
        sizes[str(folder)] += size
        for depth, part in enumerate(parts[:_LEVELS_LISTED], 1):
            if part.startswith("."):
                break
            name = str(folder.joinpath(*parts[:depth])) + "/" * (depth < len(parts))
            sizes[name] = sizes.get(name, 0) + size
    return "\n".join(f"{_size(size)}\t{name}" for name, size in sizes.items())


def _size(size: int) -> str:
    power = min(2, max(0, size.bit_length() - 1) // 10)
    return f"{round(size / 1024**power, 1):g}{'BKM'[power]}"
