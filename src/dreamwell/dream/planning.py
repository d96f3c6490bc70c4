"""The third phase: from a scope's signals to its steps. Nothing here reads or writes a store."""

from collections.abc import Mapping
from typing import Any

from dreamwell.dream import standing
from dreamwell.dream.graph import Edge, centralities, co_use, renamed
from dreamwell.dream.signals import Signals, links_of, retention_of, settings_print
from dreamwell.dream.statements import Statements
from dreamwell.dream.steps import Plan, Step, change_of
from dreamwell.dream.summaries import Summaries
from dreamwell.records import Memory, to_json
from dreamwell.settings import Settings
from dreamwell.write.kinds import guess_type


def plan_of(signals: Signals, settings: Settings) -> tuple[list[Step], dict[str, Any]]:
    """The steps, and the roster for the next dream.

    Each part sees the memories as the parts before it leave them, so one dream settles a scope.
    """
    plan, rules = Plan(signals.memories, signals.now), settings.consolidation
    if rules.auto_classification:
        _retype(plan)
    statements = Statements(plan, signals)
    statements.merge()
    if rules.auto_protection:
        standing.protect(plan, signals, heirs_of(plan.memories), rules)
    if signals.whole and (days := retention_of(settings)):
        cited = {id for ids in _links(plan).values() for id in ids}
        standing.forget_unused(plan, signals, days, cited)
    doubted = statements.link()

    summaries = Summaries(plan, signals, making=settings.auto_summarize)
    summaries.of_conversations()
    summaries.of_periods()

    links = _links(plan)
    edges = renamed(co_use(signals.uses) + link_edges(links), heirs_of(plan.memories))
    _rank(plan, centralities(edges) if rules.pagerank else {})
    roster = {
        "contenders": standing.place_in_tiers(plan, doubted, rules),
        "links": links,
        "swept": to_json(signals.now) if signals.whole else signals.roster["swept"],
        "settings": settings_print(settings),
    }
    return plan.steps, roster


def heirs_of(memories: Mapping[str, Memory]) -> dict[str, str]:
    """The live memory that stands for each: itself, or what it was merged into or replaced by."""
    heirs = {}
    for id, memory in memories.items():
        passed = set()
        while (heir := memories.get(memory.replaced_by or "")) and memory.id not in passed:
            passed.add(memory.id)
            memory = heir
        if memory.state == "live":
            heirs[id] = memory.id
    return heirs


def link_edges(links: Mapping[str, list[str]]) -> list[Edge]:
    """A memory has one link's worth of weight to share among those that it cites."""
    return [Edge((id, other), 1 / len(others)) for id, others in links.items() for other in others]


def _links(plan: Plan) -> dict[str, list[str]]:
    return {memory.id: ids for memory in plan.live() if (ids := links_of(memory))}


def _retype(plan: Plan) -> None:
    for memory in plan.live():
        if memory.type_guessed and memory.type not in ("session", "conversation"):
            guess = guess_type(memory.text)
            # "fact" only means that no cue was found, which is no reason to drop an earlier guess.
            if guess not in ("fact", memory.type):
                plan.add(change_of("retyped", memory, f"worded like a {guess}", type=guess))


def _rank(plan: Plan, centrality: Mapping[str, float]) -> None:
    for memory in plan.live():
        if (value := centrality.get(memory.id, 0.0)) != memory.centrality:
            reason = "its PageRank among memories used together"
            plan.add(change_of("ranked", memory, reason, centrality=value))
