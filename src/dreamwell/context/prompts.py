"""What to search for, given a prompt that may be a word, a request or a pasted log."""

import re
from collections import Counter

from dreamwell.context.notes import without_notes
from dreamwell.text.chatter import content_terms, subjects_of
from dreamwell.text.passages import sentences
from dreamwell.text.traits import asks, asks_memory, is_personal
from dreamwell.text.words import each, pattern

_LONGEST_READ = 100_000
_LONGEST_QUERY = 3000
_LONGEST_SENTENCE = 300
_SHORT_PROMPT = 200
_MOST_SENTENCES = 3
_FEWEST_WORDS = 3
_NUMBERED = re.compile(r"\b[a-f]*\d\w*")
_SIGNS_OF_CODE = re.compile(r"[{}=<>|\\\[\]]|\d\d:\d\d|^\s*(?:at|File) |^\W")


def readable(prompt: str) -> str:
    """The prompt without our notes or invalid Unicode, and cut to its two ends if it is huge."""
    return without_notes(_ends(prompt, _LONGEST_READ).encode(errors="replace").decode()).strip()


def queries_for(prompt: str) -> list[str]:
    """The prompt, and then those of its sentences that may ask for something else.

    None for chatter. A pasted log would otherwise drown the one line that the user typed.
    """
    whole = _ends(prompt, _LONGEST_QUERY)
    if not _has_subject(whole):
        return []
    pieces = list(dict.fromkeys(filter(None, map(str.strip, sentences(prompt)))))
    if len(pieces) < 2:
        return [whole]
    shapes = [_NUMBERED.sub("", piece) for piece in pieces]
    times = Counter(shapes)  # a log says the same again and again, with other numbers
    once = (piece for piece, shape in zip(pieces, shapes, strict=True) if times[shape] < 3)
    typed = list(filter(_looks_typed, once))
    pasted = len(typed) < len(pieces) / 2
    if len(prompt) > _SHORT_PROMPT and not pasted:
        return [whole]  # prose, which is about one thing
    # Questions first, and then what stands at either end, where people write.
    order = sorted(enumerate(typed), key=lambda e: (not asks(e[1]), min(e[0], len(typed) - e[0])))
    asking = (part for _, part in order[: 4 * _MOST_SENTENCES] if _has_subject(part))
    return [whole, *list(asking)[:_MOST_SENTENCES]]


def _looks_typed(sentence: str) -> bool:
    if len(sentence) > _LONGEST_SENTENCE or _SIGNS_OF_CODE.search(sentence.lstrip("¿¡")):
        return False
    return len(sentence.split()) >= _FEWEST_WORDS or not sentence.isascii()


def _has_subject(text: str) -> bool:
    """Some questions have no telling word: "where do I work?", "what is on today?"."""
    if terms := content_terms(text):
        return asks(text) or not terms <= content_terms(" ".join(each("CHORES")))
    when = re.search(pattern("RELATIVE"), text.lower())
    return asks_memory(text) and bool(when or (is_personal(text) and subjects_of(text)))


def _ends(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}\n{text[-most // 2 :]}"
