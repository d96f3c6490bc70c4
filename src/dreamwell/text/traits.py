"""What ranking knows of a text's manner without reading it again: bits of one integer."""

import re

ASKS = 1
"""It poses a question near its end, which the next turn probably answers."""
ENDS_ASKING = 2
PERSONAL = 4
"""The speaker is telling of their own affairs."""
SUMMARY = 8
"""Dream made it from other memories."""

_QUESTION_MARKS = ("?", "？", "؟")
_FIRST_PERSON = (
    r"\b(?:I|[Mm]y|[Ww]e|[Яя]|[Мм](?:ой|оя|ои|еня|не|ы)|[나저]는|[내제]가?|ich|je|yo)\b|我|私"
)


def traits_of(text: str) -> int:
    ending = text[-200:].rstrip()
    return (
        ASKS * any(mark in ending for mark in _QUESTION_MARKS)
        | ENDS_ASKING * ending.endswith(_QUESTION_MARKS)
        | PERSONAL * is_personal(text)
    )


def is_personal(text: str) -> bool:
    return re.search(_FIRST_PERSON, text) is not None
