"""The calls that change memories."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Unpack

from dreamwell.records import Counts, Memory
from dreamwell.well.facet import Facet

if TYPE_CHECKING:
    from dreamwell.write.drafts import Fields
    from dreamwell.write.messages import Extract, Message


class Writing(Facet):
    def remember(
        self,
        text: str,
        *,
        replaces: str | None = None,
        dedupe: bool = True,
        mask: bool | None = None,
        **fields: Unpack[Fields],
    ) -> Memory:
        """Store a memory. Its `notices` tell of masked secrets and of a model that failed.

        With a `key` that exists in the scope, that memory is updated. Without one, the same text
        again reinforces the memory that has it, unless `dedupe` is off. `replaces` is the id of a
        memory that this one supersedes.
        """
        from dreamwell.write.remember import remember_all

        record = {"text": text, "replaces": replaces, **fields}
        return remember_all(self._engine, [record], dedupe=dedupe, mask=mask)[0]

    def remember_many(
        self, records: Iterable[Mapping[str, Any]], *, dedupe: bool = True, mask: bool | None = None
    ) -> Counts:
        """Stream in dicts of `remember`'s fields. A bad record is counted, and the rest load."""
        from dreamwell.write.remember import remember_many

        return remember_many(self._engine, records, dedupe=dedupe, mask=mask)

    def remember_messages(
        self,
        messages: Iterable[Message],
        *,
        scope: str | None = None,
        session: str | None = None,
        extract: Extract | None = None,
    ) -> list[Memory]:
        """Store chat messages as the next turns of a session; returns the turns, then the facts.

        `extract(messages)` may return facts, as strings or dicts of fields. Each is stored with
        `metadata["cites"]`: the ids of all the turns, or of those at the positions in its "turns".
        """
        from dreamwell.write.messages import remember_messages

        return remember_messages(self._engine, messages, scope, session, extract)

    def update(
        self,
        id: str,
        text: str | None = None,
        *,
        mask: bool | None = None,
        **fields: Unpack[Fields],
    ) -> Memory:
        """Change the given fields, keeping the old version in the history.

        None clears `key`, `source`, `session`, `author` and `expires_at`, and leaves the others.
        """
        from dreamwell.write.lifecycle import update

        return update(self._engine, id, {"text": text, **fields}, mask)

    def forget(self, id: str) -> Memory:
        """Hide a memory. `restore` brings it back."""
        from dreamwell.write.lifecycle import forget

        return forget(self._engine, id)

    def restore(self, id: str) -> Memory:
        """Make a forgotten, superseded or expired memory live again."""
        from dreamwell.write.lifecycle import restore

        return restore(self._engine, id)

    def erase(
        self, id: str | None = None, *, scope: str | None = None, session: str | None = None
    ) -> int:
        """Destroy every trace of a memory, a scope or a session; returns how many memories went.

        It rewrites the store, so its time grows with the store's size.
        """
        from dreamwell.write.erase import erase

        return erase(self._engine, id, scope, session)

    def used(self, ids: str | Iterable[str], *, session: str | None = None) -> list[Memory]:
        """Report that these memories helped. Being recalled does not count as use; this does."""
        from dreamwell.write.lifecycle import used

        return used(self._engine, ids, session)
