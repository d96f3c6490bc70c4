"""mem0's `AsyncMemory`: the calls of `Memory`, each in a worker thread."""

from __future__ import annotations

from collections.abc import Callable, Coroutine, Generator, Mapping
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from dreamwell import AsyncDreamwell, Dreamwell
from dreamwell.aio import plain_well
from dreamwell.awaiting import in_thread
from dreamwell.integrations.mem0.memory import Memory

P = ParamSpec("P")
T = TypeVar("T")


def _awaitable(
    call: Callable[Concatenate[Memory, P], T],
) -> Callable[Concatenate[AsyncMemory, P], Coroutine[Any, Any, T]]:
    @wraps(call)
    async def method(self: AsyncMemory, /, *args: P.args, **kwargs: P.kwargs) -> T:
        asks_the_llm = call is Memory.add
        return await in_thread(lambda: call(self._memory, *args, **kwargs), calls_back=asks_the_llm)

    return method


class AsyncMemory:
    """Takes the arguments of `Memory`."""

    def __init__(
        self, config: Any = None, *, well: Dreamwell | AsyncDreamwell | None = None
    ) -> None:
        self._memory = Memory(config, well=None if well is None else plain_well(well))
        self.config, self.well = self._memory.config, self._memory.well

    @classmethod
    def from_config(
        cls, config_dict: Mapping[str, Any], *, well: Dreamwell | AsyncDreamwell | None = None
    ) -> Self:
        return cls(config_dict, well=well)

    add = _awaitable(Memory.add)
    get = _awaitable(Memory.get)
    get_all = _awaitable(Memory.get_all)
    search = _awaitable(Memory.search)
    update = _awaitable(Memory.update)
    delete = _awaitable(Memory.delete)
    delete_all = _awaitable(Memory.delete_all)
    history = _awaitable(Memory.history)
    reset = _awaitable(Memory.reset)

    def close(self) -> None:
        self._memory.close()

    def __await__(self) -> Generator[Any, None, Self]:
        """Programs for mem0's version 1 await `from_config`."""
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
