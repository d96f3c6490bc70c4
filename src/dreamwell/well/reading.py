"""The calls that find memories. None of them changes one."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Unpack

from dreamwell.checks import MAX_HITS, check_choice, check_count, check_name
from dreamwell.errors import InvalidInput
from dreamwell.recall.filtering import Filters, filter_of, scopes_of
from dreamwell.records import Memory, Recall, Version
from dreamwell.text.dates import When, read_moment
from dreamwell.well.facet import AnyPath, Facet, path_or_stream

if TYPE_CHECKING:
    from dreamwell.store.protocol import Order


class Reading(Facet):
    def recall(
        self,
        query: str,
        *,
        limit: int | None = None,
        deep: bool = False,
        now: When | None = None,
        **filters: Unpack[Filters],
    ) -> Recall:
        """The memories that best answer a query, among those that pass the filters.

        `limit` is 10 unless set otherwise. `deep` re-ranks the best candidates token by token.
        `now` anchors phrases such as "last week".
        """
        from dreamwell.recall.search import recall

        engine = self._engine
        limit = (
            engine.settings.max_recall
            if limit is None
            else check_count("limit", limit, 1, MAX_HITS)
        )
        moment = engine.local_now() if now is None else read_moment("now", now)
        return recall(
            engine, query, filter_of(engine, filters, moment), limit, now=moment, deep=deep
        )

    def warm(self, *, scope: str | Iterable[str] | None = None) -> bool:
        """Load the model and the scopes' resident index now, rather than over the first recalls.

        False if the settings allow no such index; recall then searches in the database.
        """
        from dreamwell.recall.search import warm

        return warm(self._engine, scopes_of(self._engine, scope))

    def get(
        self, id: str | None = None, *, key: str | None = None, scope: str | None = None
    ) -> Memory | None:
        """The memory with that id, or that key in that scope, whatever its state; else None."""
        store = self._engine.store
        if scope is not None:
            check_name("scope", scope)
        if id is not None and key is None:
            memory = store.read(lambda reader: reader.get([check_name("id", id)])).get(id)
            return memory if memory and scope in (None, memory.scope) else None
        if id is None and key is not None:
            name = (scope or self._engine.default_scope, check_name("key", key))
            return store.read(lambda reader: reader.by_key([name])).get(name)
        raise InvalidInput("Say which memory to get: either an id or a key.")

    def list(
        self,
        *,
        limit: int | None = None,
        order: Order = "written",
        now: When | None = None,
        **filters: Unpack[Filters],
    ) -> Iterator[Memory]:
        """Every memory that passes the filters: in the order `written`, or `newest` first."""
        engine = self._engine
        check_choice("order", order, ("written", "newest"))
        moment = engine.local_now() if now is None else read_moment("now", now)
        pages = engine.pages(filter_of(engine, filters, moment), order)
        return islice(
            chain.from_iterable(pages), None if limit is None else check_count("limit", limit)
        )

    def history(self, id: str) -> builtins.list[Version]:
        """Every version of a memory, from the first to the present one."""
        from dreamwell.write.lifecycle import history

        return history(self._engine, id)

    def scopes(self) -> dict[str, int]:
        """Each scope with its number of live memories."""
        from dreamwell.care.stats import scope_counts

        return scope_counts(self._engine)

    def eval(self, queries: AnyPath, *, deep: bool = False) -> dict[str, Any]:
        """Recall@1/5/10, MRR and latency, in all and by kind, for a file of labelled queries."""
        from dreamwell.recall.evaluate import CUTOFFS, evaluate, read_questions

        return evaluate(
            read_questions(path_or_stream(queries)),
            lambda q: self.recall(q.text, scope=q.scope, now=q.now, limit=max(CUTOFFS), deep=deep),
        )
