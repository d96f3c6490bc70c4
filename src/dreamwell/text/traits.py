"""What kind of text it is: its likely type, and the traits that ranking reads as bits."""

import re

from dreamwell.records import Memory, is_summary
from dreamwell.text.words import each, english, listed, pattern

ASKS = 1
"""It poses a question near its end, which the next turn probably answers."""
ENDS_ASKING = 2
PERSONAL = 4
"""The speaker is telling of their own affairs."""
SUMMARY = 8
"""Dream made it from other memories."""
DATED = 16
"""It says when something happened or will happen."""
NARRATION = 32
"""An assistant only tells what it is about to do."""
LASTING = 64
"""It states a preference, a decision or something of who the user is."""
ABOUT_USER = 128
FINAL = 256
"""An answer after which the user said only something like "commit it", which is not stored."""

NARRATED = "narration"
"""What narration is counted under in place of a language, since it is to have no vectors."""

_LASTING_TYPES = ("preference", "decision", "user_profile")
_LONGEST_NARRATION = 300
_LONGEST_QUESTION = 30  # words
_QUESTION_MARKS = ("?", "？", "؟")
_OPENING = 400  # a cue deep in a long text says little about the whole


def traits_of(memory: Memory) -> int:
    whose = ABOUT_USER * is_about_user(memory)
    if memory.type != "conversation":
        return whose | SUMMARY * is_summary(memory) | LASTING * (memory.type in _LASTING_TYPES)
    text, ending = memory.text, memory.text[-200:].rstrip()
    return (
        whose
        | ASKS * any(mark in ending for mark in _QUESTION_MARKS)
        | ENDS_ASKING * ending.endswith(_QUESTION_MARKS)
        | PERSONAL * is_personal(text)
        | DATED * bool(re.search(pattern("SAYS_WHEN"), text.lower()))
        | NARRATION * is_narration(memory)
        | FINAL * (memory.metadata.get("final") is True)
        | LASTING * (is_user(memory.author) and guess_type(text) in _LASTING_TYPES)
    )


def is_narration(memory: Memory) -> bool:
    """Whether it is a turn like "Let me check the status:", which matters only in its place."""
    if memory.type != "conversation" or memory.author != "assistant":
        return False
    return len(memory.text) <= _LONGEST_NARRATION and announces(memory.text)


def announces(text: str) -> bool:
    """Whether an assistant's text ends by leading into its next step."""
    last = re.split(r"(?<=[.!。！])\s+|\n", text[-_OPENING:].strip())[-1]
    return last.endswith((":", "：")) or (not asks(last) and _has_cue("ANNOUNCES", last))


def asks(text: str) -> bool:
    return text.rstrip().endswith(_QUESTION_MARKS)


def asks_memory(prompt: str) -> bool:
    """Whether it asks what is so, as "which port does staging use?" does, and not for work."""
    short = len(prompt.split(maxsplit=_LONGEST_QUESTION)) <= _LONGEST_QUESTION
    return short and asks(prompt) and not _has_cue("ASKS_ADVICE", prompt)


def carries_on(text: str) -> bool:
    """Whether a user's turn says that the task before it is not done yet."""
    return _has_cue("STILL_FAILS", text[:80])


def is_personal(text: str) -> bool:
    return re.search(pattern("FIRST_PERSON"), text) is not None


def is_user(author: str | None) -> bool:
    return author in ("user", "User", "human", "Human")


def is_about_user(memory: Memory) -> bool:
    opening = memory.text[:_OPENING]
    named = not listed("THE_USER").isdisjoint(opening.lower().replace("'s", "").split())
    return named or is_user(memory.author) or (memory.author is None and is_personal(opening))


def is_correction(text: str) -> bool:
    """Whether it objects to what came just before, as "no, we use pnpm" does."""
    return _has_cue("CORRECTS", text[:_OPENING])


def tells_of_change(text: str) -> bool:
    return _has_cue("CHANGES", text) or is_correction(text)


def looks_back(question: str) -> bool:
    """Whether it asks for what is no longer so, as "where did I live before?" does."""
    return _has_cue("LOOKS_BACK", question)


def _has_cue(name: str, text: str) -> bool:
    return re.search(pattern(name), text.lower().replace("’", "'").strip()) is not None


def guess_type(text: str) -> str:
    """The first type with a cue. Never `conversation`, which would turn off deduplication."""
    opening = text[:_OPENING].lower().replace("’", "'")
    cues = ((type, own.get(type)) for type in english.TYPE_CUES for own in each("TYPE_CUES"))
    return next((type for type, cue in cues if cue and re.search(cue, opening)), "fact")


_COMMAND = re.compile(
    r"(?:\$ |\.{0,2}/|~/|(?:sudo|cd|ls|cat|rm|cp|mv|mkdir|echo|grep|find|curl|ssh|git|npm|npx|pnpm"
    r"|yarn|pip|uv|python3?|pytest|node|cargo|go|make|docker|kubectl|export|chmod|tail|sed) )"
)


def is_scrap(text: str) -> bool:
    """A bare command, path or word: findable, but it tells a reader nothing unasked."""
    line = text.strip().strip("`")
    if not line.isascii():
        return False
    return len(line.split(maxsplit=1)) < 2 or bool(
        _COMMAND.match(line) and not re.search(english.PROSE_CUE, line)
    )
