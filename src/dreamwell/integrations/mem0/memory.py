"""mem0's `Memory`. A user's memories are the scope `user:ID`, and the other ids are metadata."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, Self

from dreamwell import Dreamwell, InvalidInput, records
from dreamwell.checks import MAX_HITS
from dreamwell.errors import log
from dreamwell.integrations.mem0 import arguments, configuration, items
from dreamwell.integrations.mem0.arguments import IDS, PROCEDURAL, LLMError, ValidationError
from dreamwell.integrations.mem0.conditions import ANY, moment_of, predicate_of
from dreamwell.integrations.mem0.items import FOR_THE_LLM, UPDATES, Item
from dreamwell.records import types_with

Results = dict[str, list[Item]]

_UNSET: Any = object()
_THRESHOLD = 0.1
_TYPES = types_with("statement", "turn")
_OWNED = re.compile(r"(user|agent|run):")


class Memory:
    """`config` is mem0's. With `well`, that store and its LLM are used instead."""

    def __init__(self, config: Any = None, *, well: Dreamwell | None = None) -> None:
        self.config = config = configuration.plain(config)
        self.custom_instructions = config.get("custom_instructions")
        self._collection = configuration.collection_of(config)
        self.well = configuration.open_well(config) if well is None else well
        self._is_own_well = well is None
        self._said: set[str] = set()

    @classmethod
    def from_config(cls, config_dict: Mapping[str, Any], *, well: Dreamwell | None = None) -> Self:
        return cls(config_dict, well=well)

    def add(
        self,
        messages: str | dict[str, Any] | list[dict[str, Any]],
        *,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        timestamp: Any = None,
        expiration_date: Any = None,
        infer: bool = True,
        memory_type: str | None = None,
        prompt: str | None = None,
    ) -> Results:
        """Store the facts that the LLM finds in the messages, or else the messages themselves."""
        arguments.refuse_hosted("timestamp", timestamp, 'put "created_at" in the metadata')
        expiry = {"expiration_date": day} if (day := arguments.day_of(expiration_date)) else {}
        ids = arguments.ids_in({"user_id": user_id, "agent_id": agent_id, "run_id": run_id})
        if not ids:
            message = "The memory is nobody's; give a user_id, an agent_id or a run_id."
            raise ValidationError(message, "VALIDATION_001")
        if memory_type not in (None, PROCEDURAL):
            message = f"There is no memory_type {memory_type!r}; give {PROCEDURAL!r} or none."
            raise ValidationError(message, "VALIDATION_002")
        if not (said := arguments.messages_of(messages)):
            return {"results": []}
        own = arguments.own_metadata(metadata, {}) | ids | expiry
        place: dict[str, Any] = {"scope": self._scope(ids), "session": ids.get("run_id")}
        place["expires_at"] = items.expiry_of(own)
        if agent_id is not None and memory_type:
            return self._add_procedure(said, own, place)
        if infer and self.well.has_llm:
            return self._add_facts(said, own, place, prompt or self.custom_instructions)
        return self._add_messages(said, own, place, as_turns=infer)

    def get(self, memory_id: str) -> Item | None:
        memory = self._find(memory_id)
        return self._item(memory) | {"score": None} if memory and memory.state == "live" else None

    def get_all(
        self,
        /,
        *,
        filters: Mapping[str, Any] | None = None,
        top_k: int = 20,
        show_expired: bool = False,
        **kwargs: Any,
    ) -> Results:
        """The oldest first. Like `search`, it also takes version 1's `user_id=` and `limit=`."""
        most = arguments.count_of(kwargs.get("limit", top_k))
        found = self._matching(_with_ids(filters, kwargs), show_expired)
        return {"results": [*map(self._item, islice(found, most))]}

    def search(
        self,
        /,
        query: str,
        *,
        top_k: int = 20,
        filters: Mapping[str, Any] | None = None,
        threshold: float | None = _THRESHOLD,
        rerank: bool = False,
        explain: bool = False,
        reference_date: Any = None,
        show_expired: bool = False,
        **kwargs: Any,
    ) -> Results:
        """`score` is the relevance. That or, as in mem0, the cosine must reach `threshold`."""
        arguments.refuse_hosted("reference_date", reference_date, "use `well.recall(now=…)`")
        least = arguments.threshold_of(_THRESHOLD if threshold is None else threshold)
        most = min(arguments.count_of(kwargs.get("limit", top_k)), MAX_HITS)
        if not isinstance(query, str) or not query.strip():
            raise InvalidInput("The query is empty; give some words, or use `get_all`.")
        filters = _with_ids(filters, kwargs)
        where = self._where(filters, show_expired)
        if show_expired or filters.keys() - IDS or "scope" not in where:
            where["ids"] = [memory.id for memory in self._matching(filters, show_expired)]
        if not most:
            return {"results": []}
        found = self.well.recall(query, limit=most, deep=bool(rerank), later=False, **where)
        self._say_once(*found.notices)
        hits = [hit for hit in found if max(hit.relevance, hit.similarity or 0) >= least]
        return {
            "results": [
                self._item(hit.memory)
                | {"score": hit.relevance}
                | ({"score_details": hit.why | {"final_score": hit.relevance}} if explain else {})
                for hit in sorted(hits, key=lambda hit: -hit.relevance)
            ]
        }

    def update(
        self,
        memory_id: str,
        text: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        expiration_date: Any = _UNSET,
        data: str | None = None,
    ) -> dict[str, str]:
        """The metadata is merged into what is there. `data` is the old name of `text`."""
        text = data if text is None else text
        if text is None and metadata is None and expiration_date is _UNSET:
            raise InvalidInput("Nothing would change; give a text, metadata or expiration_date.")
        memory = self._require(memory_id)
        changes = arguments.own_metadata(metadata, items.fields_of(memory, self._collection))
        changes.pop("created_at", None)
        if expiration_date is not _UNSET:
            changes["expiration_date"] = arguments.day_of(expiration_date)
        merged = memory.metadata | changes | {UPDATES: memory.metadata.get(UPDATES, 0) + 1}
        expiry = items.expiry_of(merged) if "expiration_date" in changes else memory.expires_at
        self._written([self.well.update(memory.id, text, metadata=merged, expires_at=expiry)])
        return {"message": "Memory updated successfully!"}

    def delete(self, memory_id: str) -> dict[str, str]:
        """Forget it. As in mem0, its history stays; `well.erase` destroys."""
        self.well.forget(self._require(memory_id).id)
        return {"message": "Memory deleted successfully!"}

    def delete_all(
        self, user_id: str | None = None, agent_id: str | None = None, run_id: str | None = None
    ) -> dict[str, str]:
        """Forget all that has these ids, with the turns that it came from."""
        ids = arguments.ids_in({"user_id": user_id, "agent_id": agent_id, "run_id": run_id})
        if not ids or ANY in ids.values():
            raise InvalidInput("Give a user_id, an agent_id or a run_id; `reset` deletes all.")
        where = self._where(ids, show_expired=True)
        del where["metadata"][FOR_THE_LLM], where["type"]
        held = self.well.list(**where)
        self.well.forget([m.id for m in held if m.state == "live" and self._owns(m.scope)])
        return {"message": "Memories deleted successfully!"}

    def history(self, memory_id: str) -> list[Item]:
        memory = self._find(memory_id)
        return [*items.history_of(self.well.history(memory.id), self._collection)] if memory else []

    def reset(self) -> None:
        """Erase what was added through this interface. The store's other memories stay."""
        scopes = [name for name in self.well.scope_names(self._collection) if self._owns(name)]
        held = self.well.list(scope=scopes, state="all")
        self.well.erase([memory.id for memory in held if memory.metadata.keys() & IDS])

    def close(self) -> None:
        if self._is_own_well:
            self.well.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _add_messages(self, said: list[Item], own: Item, place: Item, *, as_turns: bool) -> Results:
        """Turns are there for an LLM to read later. The others are facts in the caller's words."""
        created = {"created_at": moment_of(own.get("created_at"))}
        each_own = [
            own | {"role": each["role"]} | ({"actor_id": each["name"]} if each["name"] else {})
            for each in said
        ]
        pairs = [*zip(said, each_own, strict=True)]
        if as_turns:
            self._say_once(
                "No LLM is configured, so `add` stores the turns themselves and draws no facts; "
                'give the config an "llm", or pass infer=False.'
            )
            turns = [each | created | {"metadata": metadata} for each, metadata in pairs]
            stored = self.well.remember_messages(turns, **place)
        else:
            shared = place | created | {"source": "mem0"}
            facts = (
                shared | {"text": each["content"], "author": each["role"], "metadata": metadata}
                for each, metadata in pairs
            )
            stored = self.well.remember_all(facts, dedupe=False)
        return {
            "results": [
                event | {"actor_id": each["name"] or None, "role": each["role"]}
                for event, each in zip(self._written(stored), said, strict=True)
            ]
        }

    def _add_facts(self, said: list[Item], own: Item, place: Item, prompt: str | None) -> Results:
        dated = [each | {"created_at": moment_of(own.get("created_at"))} for each in said]
        turns = self.well.remember_messages(dated, metadata=own | {FOR_THE_LLM: True}, **place)
        self._written(turns)
        run = self.well.extract(scope=place["scope"], session=turns[0].session, instructions=prompt)
        if run.errors:
            raise LLMError(" ".join(run.errors), "LLM_001")
        self._say_once(*run.notices)
        added = self._written([fact for fact in run.added if fact.state == "live"])
        gone = [{"id": old.id, "memory": old.text, "event": "DELETE"} for old in run.replaced]
        return {"results": added + gone}

    def _add_procedure(self, said: list[Item], own: Item, place: Item) -> Results:
        text = "\n".join(f"{each['role']}: {each['content']}" for each in said)
        fields: Item = place | {"type": "skill", "metadata": own | {"memory_type": PROCEDURAL}}
        return {"results": self._written([self.well.remember(text, dedupe=False, **fields)])}

    def _written(self, memories: list[records.Memory]) -> list[Item]:
        self._say_once(*(notice for memory in memories for notice in memory.notices))
        return [{"id": memory.id, "memory": memory.text, "event": "ADD"} for memory in memories]

    def _say_once(self, *notices: str) -> None:
        """mem0's results have no place for a notice."""
        for notice in notices:
            if notice not in self._said:
                self._said.add(notice)
                log.warning("%s", notice)

    def _scope(self, ids: Mapping[str, str]) -> str:
        name = next(name for name in IDS if name in ids)
        return f"{self._collection}{name.removesuffix('_id')}:{ids[name]}"

    def _where(self, filters: Mapping[str, Any], show_expired: bool) -> Item:
        """The store's own filters for the ids. For one user, they leave nothing to test."""
        ids = {name: filters[name] for name in IDS if filters.get(name, ANY) != ANY}
        where: Item = {"state": "all" if show_expired else "live", "type": _TYPES}
        if "user_id" in ids:
            where["scope"] = self._scope({"user_id": ids.pop("user_id")})
        else:
            where["scope_prefix"] = self._collection
        return where | {"metadata": ids | {FOR_THE_LLM: {"ne": True}}}

    def _matching(self, filters: Item, show_expired: bool) -> Iterator[records.Memory]:
        passes = predicate_of(filters)
        return (
            memory
            for memory in self.well.list(**self._where(filters, show_expired))
            if memory.state == "live"
            and self._owns(memory.scope)
            and passes(items.fields_of(memory, self._collection))
        )

    def _owns(self, scope: str) -> bool:
        own = scope.startswith(self._collection)
        return own and bool(_OWNED.match(scope, len(self._collection)))

    def _find(self, memory_id: str) -> records.Memory | None:
        """By its id, or by the one that it had in mem0 before an import."""
        id = str(memory_id)
        memory = self.well.get(id) if id.strip() else None
        memory = memory or next(self.well.list(metadata={"mem0_id": id}, state="all"), None)
        return memory if memory and self._owns(memory.scope) else None

    def _require(self, memory_id: str) -> records.Memory:
        if (memory := self._find(memory_id)) and memory.state == "live":
            return memory
        raise InvalidInput(f"Memory with id {memory_id} not found; find it with `get_all`.")

    def _item(self, memory: records.Memory) -> Item:
        return items.item_of(memory, self._collection)


def _with_ids(filters: Mapping[str, Any] | None, named: Mapping[str, Any]) -> Item:
    given = dict(filters or {})
    if not (ids := arguments.ids_in(given) | arguments.ids_in(named)):
        raise InvalidInput(
            "The filters must contain at least one of user_id, agent_id and run_id; give them "
            'like filters={"user_id": "ana"}.'
        )
    return {key: value for key, value in given.items() if key not in IDS} | ids
