"""The same calls for asyncio, each run by the one implementation in a worker thread."""

from __future__ import annotations

import builtins
import copy
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterable, Iterator
from contextlib import AbstractContextManager
from datetime import datetime, tzinfo
from functools import wraps
from itertools import islice
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack, overload

from dreamwell.awaiting import in_thread
from dreamwell.embed.protocol import Embedder
from dreamwell.files import AnyPath
from dreamwell.filters import Filters
from dreamwell.records import Memory
from dreamwell.settings import Config
from dreamwell.store.protocol import Order
from dreamwell.text.dates import When
from dreamwell.well import Dreamwell, Ids, Llm

P = ParamSpec("P")
T = TypeVar("T")

_PAGE = 500


def _awaitable(
    call: Callable[Concatenate[Dreamwell, P], T], *, calls_back: bool = False
) -> Callable[Concatenate[AsyncDreamwell, P], Coroutine[Any, Any, T]]:
    """`calls_back` is for a call that may run the caller's own function, which may be async."""

    @wraps(call)
    async def method(self: AsyncDreamwell, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await in_thread(lambda: call(self.well, *args, **kwargs), calls_back=calls_back)

    return method


class AsyncMemories:
    """What `AsyncDreamwell.list` returns: `async for` streams it, and `await` gives a list."""

    def __init__(self, start: Callable[[], Iterator[Memory]]) -> None:
        self._start = start

    async def __aiter__(self) -> AsyncIterator[Memory]:
        memories = await in_thread(self._start)
        while page := await in_thread(lambda: list(islice(memories, _PAGE))):
            for memory in page:
                yield memory

    def __await__(self) -> Generator[Any, None, list[Memory]]:
        return in_thread(lambda: list(self._start())).__await__()


class AsyncDreamwell:
    """Takes the arguments of `Dreamwell`, which it keeps as `well`."""

    def __init__(
        self,
        db: AnyPath | None = None,
        *,
        model: str | Embedder | None = None,
        config: Config = None,
        clock: Callable[[], datetime] | None = None,
        wait_for_model: bool = True,
        llm: Llm | None = None,
        token: str | None = None,
    ) -> None:
        self.well = Dreamwell(
            db,
            model=model,
            config=config,
            clock=clock,
            wait_for_model=wait_for_model,
            llm=llm,
            token=token,
        )
        self.settings = self.well.settings

    remember = _awaitable(Dreamwell.remember)
    remember_many = _awaitable(Dreamwell.remember_many)
    remember_messages = _awaitable(Dreamwell.remember_messages, calls_back=True)
    extract = _awaitable(Dreamwell.extract, calls_back=True)
    update = _awaitable(Dreamwell.update)
    restore = _awaitable(Dreamwell.restore)
    revise = _awaitable(Dreamwell.revise)
    actions = _awaitable(Dreamwell.actions)
    standing = _awaitable(Dreamwell.standing)
    project = _awaitable(Dreamwell.project)
    clients = _awaitable(Dreamwell.clients)
    erase = _awaitable(Dreamwell.erase)
    used = _awaitable(Dreamwell.used)
    recall = _awaitable(Dreamwell.recall)
    warm = _awaitable(Dreamwell.warm)
    history = _awaitable(Dreamwell.history)
    sources = _awaitable(Dreamwell.sources)
    scopes = _awaitable(Dreamwell.scopes)
    eval = _awaitable(Dreamwell.eval)
    context = _awaitable(Dreamwell.context)
    advise = _awaitable(Dreamwell.advise)
    project_scopes = _awaitable(Dreamwell.project_scopes)
    scopes_of_clone = _awaitable(Dreamwell.scopes_of_clone)
    rename_scope = _awaitable(Dreamwell.rename_scope)
    replicate = _awaitable(Dreamwell.replicate)
    replicas = _awaitable(Dreamwell.replicas)
    exchange_changes = _awaitable(Dreamwell.exchange_changes)
    share = _awaitable(Dreamwell.share)
    shown = _awaitable(Dreamwell.shown)
    advice_marks = _awaitable(Dreamwell.advice_marks)
    rules = _awaitable(Dreamwell.rules)
    sessions = _awaitable(Dreamwell.sessions)
    sync = _awaitable(Dreamwell.sync)
    dream = _awaitable(Dreamwell.dream)
    undo = _awaitable(Dreamwell.undo)
    dreams = _awaitable(Dreamwell.dreams)
    dream_report = _awaitable(Dreamwell.dream_report)
    conflicts = _awaitable(Dreamwell.conflicts)
    resolve = _awaitable(Dreamwell.resolve)
    topics = _awaitable(Dreamwell.topics)
    topic = _awaitable(Dreamwell.topic)
    related = _awaitable(Dreamwell.related)
    learn = _awaitable(Dreamwell.learn)
    suggest = _awaitable(Dreamwell.suggest)
    feedback = _awaitable(Dreamwell.feedback)
    route = _awaitable(Dreamwell.route)
    lessons = _awaitable(Dreamwell.lessons)
    distill = _awaitable(Dreamwell.distill)
    import_file = _awaitable(Dreamwell.import_file)
    import_found = _awaitable(Dreamwell.import_found)
    export = _awaitable(Dreamwell.export)
    stats = _awaitable(Dreamwell.stats)
    doctor = _awaitable(Dreamwell.doctor)
    reindex = _awaitable(Dreamwell.reindex)
    models = _awaitable(Dreamwell.models)
    pull_model = _awaitable(Dreamwell.pull_model)
    announcements = _awaitable(Dreamwell.announcements)
    upkeep = _awaitable(Dreamwell.upkeep, calls_back=True)
    backup = _awaitable(Dreamwell.backup)
    restore_backup = _awaitable(Dreamwell.restore_backup)
    copy_to = _awaitable(Dreamwell.copy_to)
    compact = _awaitable(Dreamwell.compact)
    remember_all = _awaitable(Dreamwell.remember_all)
    get_many = _awaitable(Dreamwell.get_many)
    page = _awaitable(Dreamwell.page)
    conversation = _awaitable(Dreamwell.conversation)
    similar = _awaitable(Dreamwell.similar)
    closeness = _awaitable(Dreamwell.closeness)
    scope_names = _awaitable(Dreamwell.scope_names)
    dream_changes = _awaitable(Dreamwell.dream_changes)
    schedule_sync = _awaitable(Dreamwell.schedule_sync)
    capture = _awaitable(Dreamwell.capture)
    capture_sent = _awaitable(Dreamwell.capture_sent)
    capturing = _awaitable(Dreamwell.capturing)
    capture_commands = _awaitable(Dreamwell.capture_commands)
    activity = _awaitable(Dreamwell.activity)
    growth = _awaitable(Dreamwell.growth)
    embed = _awaitable(Dreamwell.embed)
    load_model = _awaitable(Dreamwell.load_model)
    create_token = _awaitable(Dreamwell.create_token)
    tokens = _awaitable(Dreamwell.tokens)
    revoke_token = _awaitable(Dreamwell.revoke_token)
    find_token = _awaitable(Dreamwell.find_token)
    close = _awaitable(Dreamwell.close)

    @property
    def location(self) -> str:
        return self.well.location

    @property
    def allowed_scopes(self) -> tuple[str, ...] | None:
        return self.well.allowed_scopes

    @property
    def zone(self) -> tzinfo:
        return self.well.zone

    @property
    def read_only(self) -> bool:
        return self.well.read_only

    @property
    def has_llm(self) -> bool:
        return self.well.has_llm

    # `_awaitable` cannot pass overloads on to a type checker, so these two are spelt out.
    @overload
    async def get(
        self, id: str | None = None, *, key: str | None = None, scope: str | None = None
    ) -> Memory | None: ...
    @overload
    async def get(self, id: Ids, *, scope: str | None = None) -> builtins.list[Memory | None]: ...
    async def get(self, id: Any = None, *, key: Any = None, scope: str | None = None) -> Any:
        return await in_thread(lambda: self.well.get(id, key=key, scope=scope))

    @overload
    async def forget(self, id: str) -> Memory: ...
    @overload
    async def forget(self, id: Ids) -> builtins.list[Memory]: ...
    async def forget(self, id: Any) -> Any:
        return await in_thread(lambda: self.well.forget(id))

    def background_upkeep(self, *, warm: bool = False) -> AbstractContextManager[None]:
        return self.well.background_upkeep(warm=warm)

    def list(
        self,
        *,
        limit: int | None = None,
        order: Order = "written",
        now: When | None = None,
        **filters: Unpack[Filters],
    ) -> AsyncMemories:
        return AsyncMemories(lambda: self.well.list(limit=limit, order=order, now=now, **filters))

    def scoped(self, scope: str | Iterable[str] | None, *, read_only: bool = False) -> Self:
        view = copy.copy(self)
        view.well = self.well.scoped(scope, read_only=read_only)
        return view

    def once(self, key: str) -> Self:
        view = copy.copy(self)
        view.well = self.well.once(key)
        return view

    def in_zone(self, name: str | tzinfo | None) -> Self:
        view = copy.copy(self)
        view.well = self.well.in_zone(name)
        return view

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def plain_well(well: Dreamwell | AsyncDreamwell) -> Dreamwell:
    """The store behind either twin, for an adapter that takes both."""
    return well.well if isinstance(well, AsyncDreamwell) else well
