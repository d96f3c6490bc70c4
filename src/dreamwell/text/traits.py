"""What ranking knows of a text's manner without reading it again: bits of one integer."""

import re

ASKS = 1
"""It poses a question near its end, which the next turn probably answers."""
ENDS_ASKING = 2
PERSONAL = 4
"""The speaker is telling of their own affairs."""
SUMMARY = 8
"""Dream made it from other memories."""
DATED = 16
"""It says when something happened or will happen."""

_QUESTION_MARKS = ("?", "？", "؟")
_FIRST_PERSON = (
    r"\b(?:I|[Mm]y|[Ww]e|[Яя]|[Мм](?:ой|оя|ои|еня|не|ы)|[나저]는|[내제]가?|ich|je|yo)\b|我|私"
)
# Cheaper than finding the period, which ranking does not need.
_SAYS_WHEN = (
    r"\b(?:yesterday|today|tomorrow|tonight|ago|since|recently|(?:19|20)\d\d"
    r"|(?:last|next|this|past) (?:night|morning|week|weekend|month|year|[a-z]{3,6}day"
    r"|spring|summer|autumn|fall|winter)|for (?:\w{1,12} ){1,2}(?:years|months|weeks)"
    r"|(?:поза)?вчера|сегодня|завтра|назад|недавно|(?:прошл|следующ)\w\w)\b"
    r"|어제|오늘|내일|작년|최근|(?:지난|이번|다음) ?[주달해]"
)


def traits_of(text: str) -> int:
    ending = text[-200:].rstrip()
    return (
        ASKS * any(mark in ending for mark in _QUESTION_MARKS)
        | ENDS_ASKING * ending.endswith(_QUESTION_MARKS)
        | PERSONAL * is_personal(text)
        | DATED * bool(re.search(_SAYS_WHEN, text.lower()))
    )


def is_personal(text: str) -> bool:
    return re.search(_FIRST_PERSON, text) is not None
