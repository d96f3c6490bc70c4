"""Chat messages as turns, and the facts that the caller's function draws from them."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Protocol, TypeAlias

from dreamwell.awaiting import awaited
from dreamwell.checks import check_count, check_metadata, check_name, safe_repr
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput
from dreamwell.ids import new_id
from dreamwell.records import Memory
from dreamwell.store.paging import batched
from dreamwell.text.characters import hash_key
from dreamwell.text.dates import When
from dreamwell.write.drafts import Draft, draft_of
from dreamwell.write.edits import Edits, edit
from dreamwell.write.remember import embedded, should_mask
from dreamwell.write.upsert import Upserter


class MessageObject(Protocol):
    """A message of LangChain's or of an SDK's. It also has a `role` or a `type`."""

    @property
    def content(self) -> Any: ...


Message: TypeAlias = Mapping[str, Any] | MessageObject | tuple[str, Any]
Facts: TypeAlias = Iterable[str | Mapping[str, Any]] | None
Extract: TypeAlias = Callable[[list[Any]], Facts | Awaitable[Facts]]

MACHINE_ROLES = ("system", "developer", "tool")
"""Their turns always bear the role as their author, by which `context` leaves them out."""

_ROLES_OF_TYPES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool"}
_ROLES_OF_TYPES |= {"function": "tool", "aimessagechunk": "assistant"}
_PARTS = ("role", "type", "content", "tool_calls", "name", "id", "created_at", "metadata")
_MOST_CITED = 1000  # keeps a fact's metadata within its limit
_MOST_UNFINISHED = 1000


def listed(messages: Iterable[Message]) -> list[Message]:
    if isinstance(messages, str | Mapping) or not isinstance(messages, Iterable):
        raise InvalidInput('Give the messages as a list of {"role": …, "content": …} objects.')
    return list(messages)


def plain_messages(messages: Sequence[Message]) -> dict[int, dict[str, Any]]:
    """The messages that have words, by position, as dicts with a role and a text for content."""
    plain = (_plain(message, position) for position, message in enumerate(messages))
    return {position: each for position, each in enumerate(plain) if each["content"].strip()}


def text_of(content: object) -> str:
    """The text of a message's content: a string, or blocks of which only text ones count."""
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list | tuple):
        raise InvalidInput(f"A message's content must be text or blocks, not {safe_repr(content)}.")
    texts = (b.get("text") if isinstance(b, Mapping) else getattr(b, "text", b) for b in content)
    return "\n".join(text for text in texts if isinstance(text, str))


def _plain(message: object, position: int) -> dict[str, Any]:
    given = _parts(message)
    kind = str(given.get("type", "")).lower()
    if not (role := given.get("role") or _ROLES_OF_TYPES.get(kind)):
        raise InvalidInput(f'Message {position + 1} has no "role"; give it a role and a content.')
    if "content" not in given and "tool_calls" not in given:
        raise InvalidInput(f'Message {position + 1} has no "content"; add it.')
    rest = {name: given.get(name) for name in ("name", "id", "created_at", "metadata")}
    role = "tool" if role == "function" else role
    return {"role": role, "content": text_of(given.get("content")), **rest}


def _parts(message: object) -> Mapping[str, Any]:
    match message:
        case {"type": str(kind), "data": Mapping() as data}:  # as LangChain serialises one
            return {**data, "type": kind}
        case Mapping():
            return message
        case (str(role), content):
            return {"role": _ROLES_OF_TYPES.get(role, role), "content": content}
    return {name: getattr(message, name) for name in _PARTS if hasattr(message, name)}


def store_turns(
    engine: Engine,
    messages: Iterable[Mapping[str, Any]],
    *,
    scope: str | None,
    session: str | None,
    metadata: Mapping[str, Any] | None,
    expires_at: When | None,
) -> list[Memory]:
    """A turn for each of `plain_messages`. One whose id is known gives the turn that is there."""
    shared = {
        "scope": engine.default_scope if scope is None else scope,
        "session": new_id() if session is None else session,
        "expires_at": expires_at,
    }
    common = {} if metadata is None else check_metadata(metadata)
    # All are checked before any is stored. Batches then keep the write lock short.
    drafts = [
        draft_of(_turn(message, session, common) | shared, masking=should_mask(engine, None))
        for message in messages
    ]
    if session is None and (names := _names(drafts)):
        # A history that has grown goes on in the session that it began.
        for known in [*engine.store.read(lambda reader: reader.by_key(names)).values()][:1]:
            for draft in drafts:
                draft.fields["session"] = known.session or shared["session"]
    return [
        turn
        for batch in batched(drafts)
        for turn in embedded(engine, edit(engine, partial(_place, batch)), batch)
    ]


def _turn(
    message: Mapping[str, Any], session: str | None, common: dict[str, Any]
) -> dict[str, Any]:
    role, name, text, own = (message[part] for part in ("role", "name", "content", "metadata"))
    metadata = common | (check_metadata(own) if isinstance(own, Mapping) else {})
    if name:
        metadata |= {"name": name} if role in MACHINE_ROLES else {"role": role}
    record = {"text": text, "type": "conversation", "created_at": message["created_at"]}
    if message["id"] not in (None, ""):
        id = metadata["message_id"] = check_name("message id", str(message["id"]))
        # With no session to tell them apart, two conversations may both have a message "1".
        within = repr((role, text) if session is None else session)
        record["key"] = "#" + hash_key(id, within)
    author = role if role in MACHINE_ROLES else name or role
    return record | {"author": author, "metadata": metadata}


def _names(drafts: Sequence[Draft]) -> list[tuple[str, str]]:
    return [(each.fields["scope"], each.fields["key"]) for each in drafts if "key" in each.fields]


def _place(drafts: Sequence[Draft], edits: Edits) -> list[Memory]:
    """A message that comes again is no use of its turn, and does not revive it."""
    upserter = Upserter(edits, [], drafts[0].fields["scope"], dedupe=False, importing=False)
    known = {key: turn for (_, key), turn in edits.writer.by_key(_names(drafts)).items()}
    turns = []
    for draft in drafts:
        key, text = draft.fields.get("key", ""), draft.fields["text"]
        if turn := known.get(key):
            turn = edits.change(turn, "updated", text=text)
        else:
            turn = upserter.upsert(draft)[1]
        if key:
            known[key] = turn
        turns.append(turn)
    return turns


def with_facts(
    well: Any,
    messages: list[Message],
    extract: Extract,
    fields: dict[str, Any],
    unfinished: dict[str, list[str]],
) -> list[Memory]:
    """Store the turns through `well`, and then the facts.

    `unfinished` has the turns of the calls whose `extract` failed, so a retry stores none twice.
    """
    if not callable(extract):
        raise InvalidInput(f"`extract` must be a function, not {safe_repr(extract)}.")
    plain = plain_messages(messages)
    call = hash_key(ascii((well.allowed_scopes, fields["scope"], fields["session"], plain)))
    ids = unfinished.pop(call, [])
    stored = [*map(well.get_many(ids).get, ids)] if ids else []
    if not stored or None in stored:
        stored = well.remember_messages([*plain.values()], **fields)
    if not (turns := dict(zip(plain, stored, strict=True))):
        return []
    try:
        facts = awaited(extract(messages))
        facts = [facts] if isinstance(facts, str | Mapping) else facts or ()
        shared = fields | {"scope": stored[0].scope, "session": stored[0].session}
        records = [_fact(fact, shared, turns, len(messages)) for fact in facts]
        return [*stored, *(well.remember_all(records) if records else ())]
    except BaseException:
        if len(unfinished) >= _MOST_UNFINISHED:
            unfinished.clear()
        unfinished[call] = [turn.id for turn in stored]
        raise


def _fact(
    fact: object, shared: dict[str, Any], turns: dict[int, Memory], messages: int
) -> dict[str, Any]:
    if not isinstance(fact, str | Mapping):
        raise InvalidInput(
            f"`extract` must give strings or dicts of fields, not {safe_repr(fact)}."
        )
    record = {"text": fact} if isinstance(fact, str) else dict(fact)
    positions = [check_count("turn", n, high=messages - 1) for n in record.pop("turns", turns)]
    cited = [turns[position] for position in positions if position in turns][-_MOST_CITED:]
    if cited and record.get("created_at") is None:
        record["created_at"] = max(turn.created_at for turn in cited)
    metadata = {**(shared["metadata"] or {}), **check_metadata(record.get("metadata") or {})}
    return shared | record | {"metadata": metadata | {"cites": [turn.id for turn in cited]}}
