"""Results of a caller's function, which may be a coroutine, for code that is not."""

from __future__ import annotations

import os
import threading
from collections.abc import Awaitable, Callable
from contextvars import ContextVar, copy_context
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

T = TypeVar("T")

# asyncio is imported late throughout, since it costs synchronous callers a fifth of their start-up.
_callers_loop: ContextVar[AbstractEventLoop | None] = ContextVar("loop", default=None)


async def in_thread(work: Callable[[], T], *, calls_back: bool = False) -> T:
    """Run `work` off the event loop. With `calls_back`, it may wait for coroutines on that loop."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    if not calls_back:
        return await asyncio.to_thread(work)
    loop, context = asyncio.get_running_loop(), copy_context()
    context.run(_callers_loop.set, loop)
    # A thread of its own: the coroutine may need the loop's pool, which waiting calls could fill.
    thread = ThreadPoolExecutor(1, "dreamwell")
    try:
        return await loop.run_in_executor(thread, context.run, work)
    finally:
        thread.shutdown(wait=False)


def awaited(value: T | Awaitable[T], timeout: float | None = None) -> T:
    """The value, or what it gives when awaited: on the caller's loop if that is free, else ours."""
    if not isinstance(value, Awaitable):
        return value
    import asyncio

    async def result() -> T:
        _callers_loop.set(None)  # from here on, waiting for that loop would block it
        return await asyncio.wait_for(value, timeout)

    loop = _callers_loop.get() or _own_loop(os.getpid())
    return asyncio.run_coroutine_threadsafe(result(), loop).result()


@cache
def _own_loop(_process: int) -> AbstractEventLoop:
    """One for all calls, since an async client keeps its connections on the loop that made them."""
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="dreamwell-loop", daemon=True).start()
    return loop
