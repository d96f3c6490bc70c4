"""Planning a memory's standing: its protection, how far it has faded, its tier and its end."""

import math
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from dreamwell.dream.fading import HOT_FRESHNESS, freshness, habit, idle_days
from dreamwell.dream.snapshot import Snapshot
from dreamwell.dream.steps import LONGEST_TEXT, Plan, change_of
from dreamwell.records import MEMORY_TYPES, PROTECTIONS, TIERS, Memory, is_summary
from dreamwell.settings.tables import ConsolidationSettings
from dreamwell.store import ledger
from dreamwell.store.ledger import LedgerEntry
from dreamwell.text.passages import tokens_in
from dreamwell.text.traits import is_scrap

IMPORT_GRACE_DAYS = 30

_CENTRALITY_WEIGHT = 1.0
_DAY = timedelta(days=1)


def earned_protection(
    memory: Memory, sessions: int, now: datetime, rules: ConsolidationSettings
) -> tuple[str, str]:
    """The level and the reason. It depends on the time since the last use, not on past dreams."""
    if memory.pinned or MEMORY_TYPES[memory.type].half_life_days == math.inf:
        return "permanent", "pinned" if memory.pinned else f"a {memory.type} does not fade"
    uses = memory.access_count
    if uses >= rules.protection_high_access or sessions >= rules.protection_high_sessions:
        level = 3
    elif uses >= rules.protection_medium_access or sessions >= rules.protection_medium_sessions:
        level = 2
    else:
        level = int(uses >= rules.protection_low_access)
    idle = int(idle_days(memory, now))
    stale = idle // rules.protection_demotion_stale_days if rules.protection_demotion_enabled else 0
    if level and stale:
        level = max(level - stale * rules.protection_demotion_max_step, 0)
        return PROTECTIONS[level], f"unused for {idle} days"
    return PROTECTIONS[level], f"uses: {uses}, sessions: {sessions}"


def protect(
    plan: Plan, snapshot: Snapshot, heirs: Mapping[str, str], rules: ConsolidationSettings
) -> None:
    """Plan a memory's protection. A level that the owner set is a floor, and never fades."""
    sessions: dict[str, set[str]] = {}
    for use in snapshot.uses:
        if use.session and use.id in heirs:
            sessions.setdefault(heirs[use.id], set()).add(use.session)
    earlier = {entry.key: entry for entry in snapshot.entries[ledger.EARNED]}
    for memory in plan.live():
        entry = earlier.get(memory.id)
        ours = entry and entry.value["level"] == memory.protection
        floor = entry.value["floor"] if entry and ours else memory.protection
        earned, reason = earned_protection(
            memory, len(sessions.get(memory.id, ())), plan.now, rules
        )
        level = max(floor, earned, key=PROTECTIONS.index)
        if level != memory.protection:
            rises = PROTECTIONS.index(level) > PROTECTIONS.index(memory.protection)
            value = {"level": level, "floor": floor}
            note = LedgerEntry(ledger.EARNED, memory.scope, memory.id, value, (memory.id,))
            plan.add(
                change_of(
                    "protected" if rises else "unprotected", memory, reason, protection=level
                ),
                noted=[note] if level != floor else [],
                dropped=[entry] if entry else [],
            )


def forget_unused(plan: Plan, snapshot: Snapshot, days: int, cited: Collection[str]) -> None:
    """Imported memories come with old dates, and have had no chance to be used yet."""
    imports = (datetime.fromisoformat(entry.value) for entry in snapshot.entries[ledger.IMPORTED])
    if any((plan.now - at) / _DAY < IMPORT_GRACE_DAYS for at in imports):
        return
    for memory in plan.live():
        kept = memory.pinned or memory.protection != "none" or memory.id in cited
        # A summary goes when its sources do.
        ageless = MEMORY_TYPES[memory.type].half_life_days == math.inf or is_summary(memory)
        if not kept and not ageless and (idle := int(idle_days(memory, plan.now))) >= days:
            reason = f"unused for {idle} days, and retention_days is {days}"
            plan.add(change_of("forgotten", memory, reason, state="forgotten", updated_at=plan.now))


def place_in_tiers(plan: Plan, rules: ConsolidationSettings) -> list[str]:
    """Fill hot, then warm, strongest first. Returns those placed there and the next in line."""
    fresh = {memory.id: freshness(memory, plan.now, rules) for memory in plan.live()}

    def strength(memory: Memory) -> tuple[bool, float, datetime, str]:
        prior = 1 + _CENTRALITY_WEIGHT * memory.centrality
        score = memory.importance * habit(memory) * fresh[memory.id] * prior
        return memory.pinned, score, memory.created_at, memory.id

    room = {"hot": rules.hot_max_entries, "warm": rules.warm_max_entries}
    tokens, reserve = rules.hot_token_budget, sum(room.values())
    contenders = []
    for memory in sorted(plan.live(), key=strength, reverse=True):
        cost = tokens_in(memory.text)
        tier, reason = _highest_tier(memory, fresh[memory.id], plan.now, rules)
        if not memory.pinned:
            if tier == "hot" and (room["hot"] == 0 or cost > tokens):
                tier, reason = "warm", "stronger memories fill the hot tier"
            if tier == "warm" and room["warm"] == 0:
                tier, reason = "cold", "stronger memories fill the warm tier"
                reserve -= 1
            if tier in room:
                room[tier] -= 1
        if tier == "hot":
            tokens -= cost
        if tier != "cold" or (reserve >= 0 and fresh[memory.id] >= rules.decay_threshold):
            contenders.append(memory.id)
        if TIERS.index(tier) > TIERS.index(memory.tier):
            plan.add(change_of("demoted", memory, reason, tier=tier))
        elif tier != memory.tier:
            reason = "pinned" if memory.pinned else f"strong enough for the {tier} tier"
            plan.add(change_of("promoted", memory, reason, tier=tier))
    return contenders


def _highest_tier(
    memory: Memory,
    fresh: float,
    now: datetime,
    rules: ConsolidationSettings,
) -> tuple[str, str]:
    """The tier that a memory would have with no budgets, and why it is no higher."""
    if memory.expired(now):
        return "cold", "expired"
    if memory.pinned:
        return "hot", ""
    if fresh < rules.decay_threshold:
        return "cold", "faded from disuse"
    if is_summary(memory) and not memory.access_count:
        return "cold", "a summary takes no room from its sources"
    if fresh < HOT_FRESHNESS:
        return "warm", "fading from disuse"
    if len(memory.text) >= LONGEST_TEXT or is_scrap(memory.text):
        return "warm", "too long or too bare for a briefing"
    starts_hot = "hot" in (memory.tier, MEMORY_TYPES[memory.type].tier)
    return ("hot" if starts_hot or memory.access_count else "warm"), ""
