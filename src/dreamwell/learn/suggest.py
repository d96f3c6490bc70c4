"""What to try on a task, and what to avoid."""

from collections.abc import Sequence
from dataclasses import replace

from dreamwell.engine import Engine
from dreamwell.learn.confidence import lesson_of
from dreamwell.learn.matching import SAME_TASK, Match, likeness, matches, terms_of
from dreamwell.lesson_records import domain_of, is_shown, pooled, strategy_of, tally_of
from dreamwell.results import Lesson, Route, Suggestions
from dreamwell.store.filters import Filter, Scopes

DISABLED = "Learning is off; set memory.learning.enabled = true to turn it on."

# Of the fit of the closest lesson.
_LEAST_SHOWN = 0.5
_LEAST_POOLED = 0.9
_VOUCHERS = 3
_ROUTE_LESSONS = 3


def suggest(engine: Engine, task: str, scopes: Scopes, limit: int) -> Suggestions:
    if not engine.settings.learning.enabled:
        return Suggestions([], [DISABLED])
    found, notices = matches(engine, task, scopes)
    ranked = _ranked(engine, task, found)
    advice = [lesson for lesson in ranked if not lesson.warning]
    warnings = [lesson for lesson in ranked if lesson.warning]
    # Plenty of advice must not hide what to avoid, once there is room for a choice beside it.
    room = limit - 1 if warnings and limit > 2 else limit
    return Suggestions([*advice[:room], *warnings][:limit], notices)


def route(engine: Engine, task: str, scopes: Scopes) -> Route:
    if not engine.settings.learning.enabled:
        return Route(None, 0.0, [], [DISABLED])
    found, notices = matches(engine, task, scopes)
    domains: dict[str, list[Match]] = {}
    for match in found:
        if domain := domain_of(match.lesson):
            domains.setdefault(domain.casefold(), []).append(match)
    if not domains:
        return Route(None, 0.0, [], notices)
    best = next(iter(domains.values()))
    share = best[0].relevance ** 2 / sum(each[0].relevance ** 2 for each in domains.values())
    lessons = _ranked(engine, task, best)[:_ROUTE_LESSONS]
    return Route(domain_of(best[0].lesson), round(share * best[0].relevance, 4), lessons, notices)


def lessons(engine: Engine, scopes: Scopes, domain: str | None) -> list[Lesson]:
    """All of them, the most trusted first and warnings last."""
    every = (
        lesson_of(engine, memory)
        for memory in engine.memories(Filter(scopes, ("lesson",)))
        if is_shown(memory, engine.now())
        and (domain is None or domain.casefold() == (domain_of(memory) or "").casefold())
    )
    return sorted(every, key=lambda lesson: (lesson.warning, -lesson.confidence))


def _ranked(engine: Engine, task: str, found: Sequence[Match]) -> list[Lesson]:
    """One lesson for each strategy. `found` is closest first."""
    fits = {match.lesson.id: _fit(match, found) for match in found}

    def fit(match: Match) -> float:
        return fits[match.lesson.id]

    groups, others_of = [], {}
    for closest, *others in _by_strategy(
        engine, task, [m for m in found if fit(m) >= _LEAST_SHOWN]
    ):
        others_of[closest.lesson.id] = [each.lesson.id for each in others]
        alike = [each for each in others if fit(each) >= _LEAST_POOLED * fit(closest)]
        groups.append((closest, pooled([tally_of(each.lesson) for each in (closest, *alike)])))

    scored = []
    for match, tally in groups:
        rivals = [
            outcome
            for other, theirs in groups
            if other is not match and fit(other) >= _LEAST_POOLED
            for outcome in theirs.recent
        ]
        lesson = lesson_of(engine, match.lesson, tally, rivals)
        strength = 1 - lesson.confidence if lesson.warning else lesson.confidence
        never_worked = tally.failures > 0 and not tally.worth and not lesson.warning
        order = (lesson.warning, never_worked, -strength * fit(match) ** 3, -match.relevance)
        lesson = replace(lesson, stands_for=others_of[lesson.id])
        scored.append((order, replace(lesson, relevance=round(match.relevance, 4))))
    return [lesson for _, lesson in sorted(scored, key=lambda each: each[0])]


def _fit(match: Match, found: Sequence[Match]) -> float:
    """1 for every lesson of the closest kind of task: between those, only outcomes should decide.

    A strategy that was seldom tried has few wordings, and perhaps none like the asked one. So it
    also fits by being like the lessons that do.
    """
    enough = min(SAME_TASK, found[0].relevance)
    closest = (each for each in found[:_VOUCHERS] if each.relevance >= enough)
    kinship = max(likeness(each.profile, match.profile) for each in closest)
    return min(1, max(match.relevance / enough, kinship / SAME_TASK))


def _by_strategy(engine: Engine, task: str, found: Sequence[Match]) -> list[list[Match]]:
    """The lessons grouped by strategy. Until distilling merges them, it may have several."""
    terms = terms_of(task, engine.settings.language)
    groups: list[list[Match]] = []
    for match in found:
        strategy, domain = strategy_of(match.lesson), domain_of(match.lesson)
        for group in groups:
            if all(each.takes(strategy, domain, terms) for each in group):
                group.append(match)
                break
        else:
            groups.append([match])
    return groups
