"""A memory service for Google's Agent Development Kit."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from dreamwell import AsyncDreamwell, Dreamwell, Memory
from dreamwell.aio import plain_well
from dreamwell.awaiting import in_thread
from dreamwell.checks import MAX_QUERY_BYTES
from dreamwell.context.notes import inert_line
from dreamwell.errors import log
from dreamwell.text.passages import NOTE_LENGTH, labelled_passage

try:
    from google.adk.events import Event
    from google.adk.memory.base_memory_service import BaseMemoryService, SearchMemoryResponse
    from google.adk.memory.memory_entry import MemoryEntry
    from google.adk.sessions import Session
    from google.genai.types import Content, Part
except ImportError as error:
    raise ImportError("This needs Google's ADK: pip install 'dreamwell[adk]'.") from error


def scope_of_user(app_name: str, user_id: str) -> str:
    return f"{quote(app_name, safe='')}/user:{user_id}"


class DreamwellMemoryService(BaseMemoryService):
    """Pass it as a runner's `memory_service`.

    `scope` names the scope of an app's user. A search gives the user's briefing, unless that is
    off, and up to `limit` memories that bear on the query.
    """

    def __init__(
        self,
        well: Dreamwell | AsyncDreamwell,
        *,
        scope: Callable[[str, str], str] = scope_of_user,
        briefing: bool = True,
        limit: int = 10,
    ) -> None:
        self.well = plain_well(well)
        self._scope, self._briefing, self._limit = scope, briefing, limit

    async def add_session_to_memory(self, session: Session) -> None:
        """It may be called after every turn: each event is stored once."""
        await self.add_events_to_memory(
            app_name=session.app_name,
            user_id=session.user_id,
            events=session.events,
            session_id=session.id,
        )

    async def add_events_to_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        events: Sequence[Event],
        session_id: str | None = None,
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        well = self._view(app_name, user_id)
        messages = [_message(event) for event in events if not event.partial]
        await in_thread(
            lambda: well.remember_messages(messages, session=session_id, metadata=custom_metadata)
        )

    async def add_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        memories: Sequence[MemoryEntry],
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        """An entry's `id` is its key, so the same id again updates that memory."""
        records = [
            {"text": _text(entry.content), "key": entry.id, "author": entry.author}
            | {"created_at": entry.timestamp}
            | {"metadata": {**(custom_metadata or {}), **entry.custom_metadata}}
            for entry in memories
        ]
        await in_thread(lambda: self._view(app_name, user_id).remember_all(records))

    async def search_memory(
        self, *, app_name: str, user_id: str, query: str
    ) -> SearchMemoryResponse:
        # The query may be all that the user has pasted.
        start = query.encode(errors="ignore")[:MAX_QUERY_BYTES].decode(errors="ignore")
        found = await in_thread(lambda: self._search(self._view(app_name, user_id), start))
        return SearchMemoryResponse(memories=found)

    async def delete_memory(
        self, *, app_name: str, user_id: str, memory_id: str | None = None
    ) -> None:
        """Forget one memory, by its id or its key."""
        well, name = self._view(app_name, user_id), memory_id or ""
        await in_thread(lambda: well.forget(keyed.id if (keyed := well.get(key=name)) else name))

    def _view(self, app_name: str, user_id: str) -> Dreamwell:
        return self.well.scoped(self._scope(app_name, user_id))

    def _search(self, well: Dreamwell, query: str) -> list[MemoryEntry]:
        briefed = well.context().memories if self._briefing else []
        entries = {memory.id: _entry(memory, query) for memory in briefed}
        hits = well.recall(query, limit=self._limit) if query.strip() else None
        for notice in hits.notices if hits is not None else ():
            log.warning("%s", notice)
        for hit in (hit for hit in hits or () if not hit.weak):
            remark = "(outdated) " if hit.outdated else "(earlier) " if hit.later else ""
            if hit.later:
                entries.setdefault(hit.later.id, _entry(hit.later, query))
            if not (hit.later and hit.later.id == hit.memory.id):
                entries[hit.memory.id] = _entry(hit.memory, query, remark)
        return [*entries.values()]


def _message(event: Event) -> dict[str, Any]:
    is_users = event.author == "user"
    return {
        "role": "user" if is_users else "assistant",
        "name": None if is_users else event.author,
        "content": _text(event.content),
        "id": event.id,
        "created_at": datetime.fromtimestamp(event.timestamp, UTC),
    }


def _text(content: Content | None) -> str:
    """What was said: no thought, tool call or tool output."""
    parts = (content and content.parts) or ()
    return "\n".join(part.text for part in parts if part.text and not part.thought)


def _entry(memory: Memory, query: str, remark: str = "") -> MemoryEntry:
    # ADK pastes the text between tags of its own, which it must not be able to close.
    text = remark + inert_line(labelled_passage(memory.text, query, NOTE_LENGTH))
    return MemoryEntry(
        id=memory.id,
        content=Content(parts=[Part(text=text)]),
        author=memory.author and inert_line(memory.author, 40),
        timestamp=memory.said_at.isoformat(timespec="seconds"),
        custom_metadata=memory.metadata,
    )
