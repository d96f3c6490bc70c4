"""The facts of a scope: those that the LLM is shown, and those that it adds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from dreamwell.dream.steps import Step, change_of
from dreamwell.engine import Engine
from dreamwell.extract.prompt import Claim, quoted_turn, role_of, shown
from dreamwell.recall.search import recall
from dreamwell.records import STATEMENTS, Memory
from dreamwell.results import Change
from dreamwell.store import ledger
from dreamwell.store.filters import Filter, labels_of
from dreamwell.store.ledger import LedgerEntry
from dreamwell.text.characters import canonical
from dreamwell.write.drafts import draft_of
from dreamwell.write.edits import Edits, fingerprint
from dreamwell.write.upsert import Upserter

SOURCE = "extraction"

_MOST_KNOWN = 20
_QUERY_LENGTH = 1000
_OF_THE_TURN_ALONE = ("role", "name", "actor_id", "message_id")
_OWNER_KEYS = ("user_id", "agent_id", "run_id")


def owner_of(memory: Memory) -> dict[str, Any]:
    """The metadata by which mem0's users tell one agent's memories from another's in a scope."""
    return {key: memory.metadata[key] for key in _OWNER_KEYS if key in memory.metadata}


def related_facts(engine: Engine, turns: Sequence[Memory]) -> list[Memory]:
    """The facts that best match the user's words, and then the latest, oldest first.

    "I moved to Berlin" has no word of "lives in Lisbon", so a small profile is shown whole.
    """
    labels = labels_of((), owner_of(turns[0]))
    where = Filter((turns[0].scope,), STATEMENTS, labels=labels, unexpired_at=engine.now())
    latest, more = engine.store.read(lambda reader: reader.page(where, _MOST_KNOWN, "newest"))
    queries = [shown(turn)[:_QUERY_LENGTH] for turn in turns if more and role_of(turn) == "user"]
    share, now = max(_MOST_KNOWN * 3 // 4 // max(len(queries), 1), 1), engine.local_now()
    hits = (
        h for text in queries for h in recall(engine, text, where, share, now=now, follow=False)
    )
    found = {fact.id: fact for fact in [*(hit.memory for hit in hits), *latest] if shown(fact)}
    return sorted([*found.values()][:_MOST_KNOWN], key=lambda fact: (fact.said_at, fact.id))


@dataclass
class Stored:
    """What the claims of one batch became."""

    steps: list[Step] = field(default_factory=list)
    added: list[Memory] = field(default_factory=list)
    replaced: list[Memory] = field(default_factory=list)
    dropped: int = 0


def store_claims(edits: Edits, turns: Sequence[Memory], claims: Sequence[Claim]) -> Stored:
    sourced = [(turn, claim) for claim in claims if (turn := quoted_turn(claim.quote, turns))]
    stored = Stored(dropped=len(claims) - len(sourced))
    for turn, claim in sorted(sourced, key=lambda pair: turns.index(pair[0])):
        _store(edits, turn, claim, stored)
    stored.added = [edits.latest(fact) for fact in stored.added]
    return stored


def _store(edits: Edits, turn: Memory, claim: Claim, stored: Stored) -> None:
    fields = draft_of(_record(turn, claim), masking=True).fields
    old = _outdated(edits, claim.updates, turn, stored)
    if old and canonical(old.text) == canonical(fields["text"]):
        return
    changes = []
    if (fact := _namesake(edits, fields["text"], turn, stored)) is None:
        # From the backlog: what is there is the later word.
        if old and claim.is_sure and old.said_at > turn.said_at:
            fields |= {"state": "superseded", "replaced_by": old.id, "updated_at": edits.now}
        upserter = Upserter(edits, [], turn.scope, dedupe=False, importing=False)
        stored.added.append(fact := upserter.upsert(draft_of(fields, masking=False))[1])
        left = {"state": fact.state}
        changes.append(
            Change("extracted", fact.id, fact.scope, "the user said so", turn.id, {}, left)
        )
    if old and fact.state == "live" and old.said_at <= turn.said_at:
        changes += _retire(edits, old, fact, stored, is_sure=claim.is_sure)
    if changes:
        stored.steps.append(Step(tuple(changes)))


def _record(turn: Memory, claim: Claim) -> dict[str, Any]:
    told = {name: value for name in ("subject", "date") if (value := getattr(claim, name))}
    inherited = {
        key: value
        for key, value in turn.metadata.items()
        if key not in _OF_THE_TURN_ALONE and not key.startswith("_")
    }
    return {
        "text": claim.text,
        "type": claim.type,
        "scope": turn.scope,
        "session": turn.session,
        "source": SOURCE,
        "created_at": turn.said_at,
        "expires_at": turn.expires_at,
        "metadata": told | inherited | {"cites": [turn.id]},
    }


def _outdated(edits: Edits, seen: Memory | None, turn: Memory, stored: Stored) -> Memory | None:
    """The fact to replace: the one that the model saw, or its heir from an earlier turn here."""
    fact = edits.find(seen.id) if seen else None
    if not (seen and fact) or (fact.text, fact.scope) != (seen.text, seen.scope):
        return None
    heirs = {each.id for each in stored.added if each.metadata["cites"] != [turn.id]}
    while fact.replaced_by in heirs:
        fact = edits.require(fact.replaced_by)
    return fact if fact.state == "live" else None


def _namesake(edits: Edits, text: str, turn: Memory, stored: Stored) -> Memory | None:
    """A fact with this text that holds, or that its owner has forgotten since the turn."""
    held = edits.writer.by_fingerprint([(turn.scope, fingerprint(text))]).values()
    for fact in map(edits.latest, [*stored.added, *held]):
        holds = fact.state == "live" and not fact.expired(edits.now)
        refused = fact.state == "forgotten" and fact.updated_at > turn.said_at
        same = canonical(fact.text) == canonical(text)
        if (
            same
            and (holds or refused)
            and all(fact.metadata.get(key) == value for key, value in owner_of(turn).items())
        ):
            return fact
    return None


def _retire(
    edits: Edits, old: Memory, fact: Memory, stored: Stored, *, is_sure: bool
) -> list[Change]:
    reason = "the user has said otherwise since"
    # Nothing is hidden on a guess, nor what its owner keeps on purpose. Both stand, with dates.
    if old.key or old.pinned or not is_sure:
        pair = (old.id, fact.id)
        key = ledger.pair_key(pair)
        edits.note(LedgerEntry(ledger.CONFLICT, old.scope, key, {"reason": reason}, pair))
        return []
    stored.replaced.append(edits.change(old, "replaced", state="superseded", replaced_by=fact.id))
    return [change_of("replaced", old, reason, fact.id, state="superseded", replaced_by=fact.id)]
