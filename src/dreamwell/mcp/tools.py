"""The tools. Every word of a description is paid for in every conversation, so they are terse.

The library checks the values; here only their form is eased, and their names are checked.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from dreamwell import InvalidInput, Memory, NotFound
from dreamwell.checks import check_count, safe_repr
from dreamwell.context.notes import inert_line
from dreamwell.integrations.moving_in import moving_in_hints
from dreamwell.integrations.typed_names import typed_fields, typed_filters
from dreamwell.mcp import replies
from dreamwell.mcp.access import Access
from dreamwell.mcp.arguments import Schema, is_unused, understood
from dreamwell.records import TYPES, to_json
from dreamwell.text.passages import passage

_MOST_LESSONS = 20
_MOST_TOPICS = 200
_MEMORIES_OF_A_TOPIC = 10


class Tool(NamedTuple):
    run: Callable[..., replies.Reply]
    effect: Literal["reads", "adds", "changes"]
    description: str
    required: dict[str, Schema]
    optional: dict[str, Schema]

    def schema(self) -> Schema:
        required = {"required": list(self.required)} if self.required else {}
        return {"type": "object", "properties": self.required | self.optional, **required}

    def call(self, access: Access, arguments: Mapping[str, Any]) -> replies.Reply:
        names = self.required | self.optional
        for name in arguments.keys() - names.keys():
            raise InvalidInput(f"There is no argument {safe_repr(name)}; use {', '.join(names)}.")
        given = {
            name: understood(name, value, names[name])
            for name, value in arguments.items()
            if not is_unused(value)
        }
        # An empty list clears the tags in an update. Of scopes or types it would match nothing.
        given = {name: value for name, value in given.items() if value != [] or name == "tags"}
        for name in self.required.keys() - given.keys():
            raise InvalidInput(f"The argument {name} is missing; add it.")
        return self.run(access, **given)


def remember(access: Access, text: str, scope: Any = None, **fields: Any) -> replies.Reply:
    # A replacement stays where the old memory was.
    if scope is not None or "replaces" not in fields or fields.get("type") == "user_profile":
        fields["scope"] = access.writing(scope, fields.get("type"))
    memory = access.well.remember(text, **typed_fields(access.well, fields))
    query = passage(memory.text)
    close = access.well.similar(memory, scope=[memory.scope, *(access.scopes or ())])
    lines = [f"Remembered [{memory.id}] as {memory.type} in {memory.scope}."]
    lines += [replies.line(each, access.well.zone, query, "similar") for each in close]
    data = replies.brief(memory) | {"similar": [replies.brief(each, query) for each in close]}
    advice = "If a similar memory is now outdated, remember again with replaces=its id."
    notices = [*_misplaced(access, memory), *memory.notices]
    return replies.reply(lines, data, notices, advice if close else "")


def _misplaced(access: Access, memory: Memory) -> list[str]:
    move = f'To move this one, call update with id "{memory.id}" and scope ".".'
    return [f"{notice} {move}" for notice in access.unread(memory.scope)]


def recall(access: Access, query: str, scope: Any = None, **filters: Any) -> replies.Reply:
    filters = typed_filters(access.well, filters | {"scope": access.reading(scope)})
    result = access.well.recall(query, **filters)
    lines, hits, notices, room = [], [], list(result.notices), replies.REPLY_LENGTH
    for hit in result:
        lines.append(replies.hit_lines(hit, access.well.zone, query))
        hits.append(replies.brief_hit(hit, query))
        room -= len(lines[-1].encode())
        if room < 0 and len(hits) < len(result):
            notices.append(f"Only {len(hits)} of {len(result)} hits fit; narrow the query.")
            break
    notices += [] if hits else [*access.unsearched(scope), *moving_in_hints(access.well)]
    data = {"hits": hits, "lanes": result.lanes}
    advice = replies.advice_on(list(result)[: len(hits)])
    return replies.reply(lines or ["Nothing found."], data, notices, advice)


def context(access: Access, prompt: Any = None, scope: Any = None, **options: Any) -> replies.Reply:
    options |= {"scope": access.reading(scope), "branch": access.branch}
    found = access.well.context(prompt, **options)
    data = {
        "memories": [{"id": memory.id} for memory in found.memories],
        "lessons": [{"id": lesson.id} for lesson in found.lessons],
    }
    hints = [] if found.text else [*access.unsearched(scope), *moving_in_hints(access.well)]
    result = replies.reply([] if found.text else ["No notes fit."], data, [*found.notices, *hints])
    return replies.with_notes(result, found.text)


def get(
    access: Access, id: Any = None, key: Any = None, scope: Any = None, offset: Any = 0
) -> replies.Reply:
    start = check_count("offset", offset)
    places = [None] if id is not None and scope is None else access.reading(scope) or [None]
    places = places if isinstance(places, list | tuple) else [places]
    memory = next(filter(None, (access.well.get(id, key=key, scope=each) for each in places)), None)
    if memory is None:
        missing = f"There is no memory {safe_repr(id or key)}; find its id with recall."
        raise NotFound(" ".join([missing, *moving_in_hints(access.well)]))
    if not access.read_only and not start:
        [memory] = access.well.used(memory.id)
    text = memory.text[start:].encode()[: replies.REPLY_LENGTH].decode(errors="ignore")
    end = start + len(text)
    more = [f"The text goes on; get it with offset={end}."] if end < len(memory.text) else []
    day = memory.said_at.astimezone(access.well.zone).date()
    facts = (day, memory.type, f"[{memory.id}]", memory.scope, memory.state)
    said = [f"{memory.author} said"] if memory.author else []
    lines = [inert_line(" ".join([*map(str, facts), *replies.labels(memory), *said])), text]
    lines += [f"Metadata: {inert_line(json.dumps(memory.metadata))}"] * bool(memory.metadata)
    return replies.reply(lines, to_json(memory) | {"text": text}, more)


def update(access: Access, id: str, **fields: Any) -> replies.Reply:
    if "scope" in fields:
        fields["scope"] = access.writing(fields["scope"])
    memory = access.well.update(id, **typed_fields(access.well, fields))
    notices = [*(_misplaced(access, memory) if "scope" in fields else ()), *memory.notices]
    lines = ["Updated:", replies.line(memory, access.well.zone)]
    return replies.reply(lines, replies.brief(memory), notices)


def forget(access: Access, id: str) -> replies.Reply:
    memory = access.well.forget(id)
    advice = "The user can restore it."
    return replies.reply([f"Forgot [{memory.id}]."], replies.brief(memory), advice=advice)


def topics(access: Access, id: Any = None, scope: Any = None) -> replies.Reply:
    memories = []
    if id is None:
        found = [each for each in access.well.topics(access.reading(scope)) if each.depth <= 1]
    else:
        view = access.well.topic(id, limit=_MEMORIES_OF_A_TOPIC)
        found, memories = [view.topic, *view.children], view.memories
    listed = [{"id": t.id, "label": t.label, "size": t.size} for t in found[:_MOST_TOPICS]]
    lines = [
        f"{'  ' * t.depth}[{t.id}] {inert_line(t.label)} ({t.size})" for t in found[:_MOST_TOPICS]
    ]
    cut = [f"Only {_MOST_TOPICS} topics are listed; name a scope."] * (len(found) > _MOST_TOPICS)
    lines += [replies.line(memory, access.well.zone) for memory in memories]
    data = {"topics": listed, "memories": list(map(replies.brief, memories))}
    return replies.reply(lines, data, cut, "" if lines else "No topics yet; use recall.")


def learn(access: Access, scope: Any = None, **attempt: Any) -> replies.Reply:
    lesson = access.well.learn(scope=access.writing(scope), **attempt)
    notices = [*access.unread(lesson.scope), *lesson.notices]
    lines = ["Counted:", replies.lesson_lines(lesson)[0]]
    return replies.reply(lines, replies.brief_lesson(lesson), notices)


def suggest(access: Access, task: str, scope: Any = None, limit: Any = 3) -> replies.Reply:
    limit = check_count("limit", limit, 1, _MOST_LESSONS)
    found = access.well.suggest(task, scope=access.reading(scope), limit=limit)
    lines = [each for lesson in found for each in replies.lesson_lines(lesson)] or [
        "No lesson fits."
    ]
    advice = "Avoid a strategy that has been failing." * any(each.warning for each in found)
    data = {"lessons": list(map(replies.brief_lesson, found))}
    return replies.reply(lines, data, found.notices, advice)


def feedback(access: Access, lesson_id: str, success: bool) -> replies.Reply:
    lesson = access.well.feedback(lesson_id, success)
    return replies.reply(
        ["Counted:", replies.lesson_lines(lesson)[0]], replies.brief_lesson(lesson), lesson.notices
    )


def _of(type: str, description: str = "", **rest: Any) -> Schema:
    return {"type": type, **({"description": description} if description else {}), **rest}


_STRING, _INTEGER, _BOOLEAN = _of("string"), _of("integer"), _of("boolean")
_STRINGS = _of("array", items=_STRING)
_DATE = _of("string", 'ISO date, or like "last week"')
_FIELDS = {
    "key": _STRING,
    "tags": _STRINGS,
    "metadata": _of("object"),
    "importance": _of("number", "0 to 1"),
    "pinned": _BOOLEAN,
    "expires_at": _of("string", "ISO date"),
}

TOOLS = {
    "remember": Tool(
        remember,
        "adds",
        "Store one self-contained fact, preference or decision for later sessions. Returns "
        "similar memories. The same key again updates; pinned ones are in every briefing.",
        {"text": _STRING},
        {
            "type": _of("string", enum=list(TYPES)),
            "scope": _of("string", 'Default: this project. "global" for all projects'),
            "replaces": _of("string", "Id of the memory that this makes outdated"),
            **_FIELDS,
            **dict.fromkeys(("source", "session", "author"), _STRING),
        },
    ),
    "recall": Tool(
        recall,
        "reads",
        "Search memories and past conversations by words and meaning, in any language. Long ones "
        "come as the matching passage.",
        {"query": _STRING},
        {
            "scope": _of("string", "Default: this project and global"),
            "type": _STRING,
            "tags": _STRINGS,
            "since": _DATE,
            "until": _DATE,
            "as_of": _of("string", "What held at that date"),
            "limit": _INTEGER,
            "deep": _of("boolean", "Slower, finer ranking"),
            "metadata": _of("object"),
            "tags_any": _STRINGS,
            "pinned": _BOOLEAN,
            **dict.fromkeys(("session", "author", "state", "source", "tier"), _STRING),
        },
    ),
    "context": Tool(
        context,
        "reads",
        "With no prompt, the briefing: pinned memories, preferences and decisions. With one, only "
        "what bears on it, which may be nothing.",
        {},
        {
            "prompt": _STRING,
            "scope": _STRING,
            "session": _of("string", "Any name for this conversation; avoids repeats"),
            "budget": _of("integer", "Tokens"),
        },
    ),
    "get": Tool(
        get,
        "reads",
        "Read one memory in full, by id or key. This counts as using it.",
        {},
        {"id": _STRING, "key": _STRING, "scope": _STRING, "offset": _INTEGER},
    ),
    "update": Tool(
        update,
        "changes",
        "Correct a memory. Its history is kept.",
        {"id": _STRING},
        {"text": _STRING, "type": _STRING, "scope": _STRING, **_FIELDS},
    ),
    "topics": Tool(
        topics,
        "reads",
        "Browse what is known by topic. With a topic's id: its subtopics and latest memories.",
        {},
        {"id": _STRING, "scope": _STRING},
    ),
    "forget": Tool(
        forget, "changes", "Hide a wrong or unwanted memory, restorably.", {"id": _STRING}, {}
    ),
    "suggest": Tool(
        suggest,
        "reads",
        "Before a task: the strategies that worked on like tasks, and those that failed.",
        {"task": _STRING},
        {"scope": _STRING, "limit": _INTEGER},
    ),
    "learn": Tool(
        learn,
        "adds",
        "After a task: record the strategy that was tried and how it went, failures too.",
        {
            "task": _of("string", "The kind of task, in general words"),
            "strategy": _STRING,
            "outcome": _of("string", enum=["success", "partial", "failure"]),
        },
        {"steps": _STRINGS, **dict.fromkeys(("domain", "scope", "session"), _STRING)},
    ),
    "feedback": Tool(
        feedback,
        "adds",
        "Report whether a suggested lesson worked, instead of learning it again.",
        {"lesson_id": _STRING, "success": _BOOLEAN},
        {},
    ),
}
