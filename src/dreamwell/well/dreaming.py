"""The calls that consolidate memories."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from dreamwell.checks import check_count, check_flag
from dreamwell.recall.filtering import scopes_of
from dreamwell.well.facet import Facet

if TYPE_CHECKING:
    from dreamwell.dream.results import Conflict, Dream, Related, Report, Topic, TopicView

_MOST = 1000


class Dreaming(Facet):
    def dream(self, dry_run: bool = False, *, scope: str | Iterable[str] | None = None) -> Report:
        """Merge duplicates, link contradictions, summarise, and sort memories into tiers.

        Nothing is destroyed, and `undo` reverses it. `dry_run` reports the plan and writes nothing.
        """
        from dreamwell.dream.dreaming import dream

        scopes = scopes_of(self._engine, scope)
        return dream(self._engine, scopes, dry_run=check_flag("dry_run", dry_run))

    def undo(self, dream_id: str | None = None) -> Report:
        """Reverse a dream, by default the latest. What it had merged is not merged again."""
        from dreamwell.dream.undoing import undo

        return undo(self._engine, dream_id)

    def dreams(self, *, scope: str | Iterable[str] | None = None, limit: int = 20) -> list[Dream]:
        """The dreams that changed something, the latest first."""
        from dreamwell.dream.journal import dreams

        return dreams(self._engine, scopes_of(self._engine, scope))[: _limit(limit)]

    def dream_report(self, dream_id: str) -> Report:
        """Every change of one dream, with its reason."""
        from dreamwell.dream.journal import report_of

        return report_of(self._engine, dream_id)

    def conflicts(self, *, scope: str | Iterable[str] | None = None) -> list[Conflict]:
        """The likely contradictions that dreams have found and nobody has resolved."""
        from dreamwell.dream.review import conflicts

        return conflicts(self._engine, scopes_of(self._engine, scope))

    def resolve(self, conflict_id: str, keep: str) -> Conflict:
        """Keep the "newer" or the "older", which replaces the other, or "both"."""
        from dreamwell.dream.review import resolve

        return resolve(self._engine, conflict_id, keep)

    def topics(self, scope: str | Iterable[str] | None = None) -> list[Topic]:
        """Each scope's topic tree as of its last dream, every topic before its subtopics."""
        from dreamwell.dream.topics import topics

        return topics(self._engine, scopes_of(self._engine, scope))

    def topic(self, id: str, *, limit: int = 20) -> TopicView:
        """One topic, with its subtopics and its latest memories."""
        from dreamwell.dream.topics import topic

        return topic(self._engine, id, _limit(limit))

    def related(self, id: str, *, limit: int = 10) -> list[Related]:
        """The memories that were used with this one or are linked to it, the nearest first."""
        from dreamwell.dream.related import related

        return related(self._engine, id, _limit(limit))


def _limit(limit: int) -> int:
    return check_count("limit", limit, 1, _MOST)
