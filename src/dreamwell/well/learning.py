"""The calls that learn which strategies work."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from dreamwell.checks import MAX_HITS, MAX_QUERY_BYTES, check_count, check_name, check_text
from dreamwell.recall.filtering import scopes_of
from dreamwell.well.facet import Facet

if TYPE_CHECKING:
    from dreamwell.learn.results import Lesson, Route, Suggestions


class Learning(Facet):
    def learn(
        self,
        task: str,
        strategy: str,
        outcome: str,
        *,
        scope: str | None = None,
        domain: str | None = None,
        steps: Iterable[str] | None = (),
        session: str | None = None,
    ) -> Lesson:
        """Record an attempt at a task; returns the lesson that it counts toward.

        `outcome` is "success", "partial" or "failure". `domain` is a label for `route`.
        """
        from dreamwell.learn.attempts import learn

        return learn(
            self._engine,
            *(task, strategy, outcome),
            scope=scope,
            domain=domain,
            steps=steps,
            session=session,
        )

    def suggest(
        self, task: str, *, scope: str | Iterable[str] | None = None, limit: int = 3
    ) -> Suggestions:
        """Strategies that worked on like tasks, best first, and then those to avoid."""
        from dreamwell.learn.suggest import suggest

        check_text("task", task, MAX_QUERY_BYTES)
        check_count("limit", limit, 1, MAX_HITS)
        return suggest(self._engine, task, scopes_of(self._engine, scope), limit)

    def feedback(self, lesson_id: str, success: bool) -> Lesson:
        """Count one more use of a lesson. Report a use with this or with `learn`, not both."""
        from dreamwell.learn.attempts import feedback

        return feedback(self._engine, lesson_id, success)

    def route(self, task: str, *, scope: str | Iterable[str] | None = None) -> Route:
        """The domain whose lessons fit a task best."""
        from dreamwell.learn.suggest import route

        check_text("task", task, MAX_QUERY_BYTES)
        return route(self._engine, task, scopes_of(self._engine, scope))

    def lessons(
        self, *, scope: str | Iterable[str] | None = None, domain: str | None = None
    ) -> list[Lesson]:
        """Every lesson, the most trusted first and warnings last."""
        from dreamwell.learn.suggest import lessons

        if domain is not None:
            check_name("domain", domain)
        return lessons(self._engine, scopes_of(self._engine, scope), domain)

    def distill(self, *, scope: str | Iterable[str] | None = None) -> dict[str, int]:
        """Merge lessons that are one, and drop old attempts. `upkeep` does so when it is due.

        Returns the `lessons` and `attempts` that remain, and how many were `merged`, `dropped`,
        or `adopted` because they had no lesson.
        """
        from dreamwell.learn.distill import distill

        return distill(self._engine, scopes_of(self._engine, scope))
