"""Reading a query. Any string will do: nothing in it is syntax but a pair of quotation marks."""

import math
import re
from datetime import datetime
from typing import NamedTuple

from dreamwell.checks import MAX_QUERY_BYTES, safe_repr
from dreamwell.errors import InvalidInput
from dreamwell.text.characters import fold
from dreamwell.text.dates import find_time_phrase
from dreamwell.text.failures import error_messages
from dreamwell.text.periods import Period
from dreamwell.text.terms import Token, language_of, tokenise
from dreamwell.text.traits import asks_memory, is_personal
from dreamwell.text.words import pattern

_QUOTED = r'["“„«「]([^"“”„«»「」]+)["”“»」]'
# A hyphen alone does not make an identifier: "well-known" is two plain words.
_CODE_LIKE = re.compile(r"[\d_./:@+#]")
_SENTENCE, _REPORT = 16, 64  # distinct words


class Query(NamedTuple):
    text: str
    tokens: list[Token]
    language: str | None
    literals: list[str]
    """Quoted phrases, identifiers and error messages, folded: worth most as they are written."""
    period: Period | None
    period_words: frozenset[str]
    question: bool
    """Whether it asks memory what is so. Anything else is a request, or words to look for."""
    report: float
    """From 0 for a sentence to 1 for a pasted report."""

    @property
    def about_asker(self) -> bool:
        """Whether it asks about the asker: "where do I live?", not "what did you tell me?"."""
        return is_personal(self.text.replace(" i ", " I ")) and not re.search(
            pattern("SECOND_PERSON"), self.text, re.IGNORECASE
        )


def read_query(text: object, now: datetime, preferred_language: str) -> Query:
    if not isinstance(text, str):
        raise InvalidInput(f"The query must be a string, not {safe_repr(text)}.")
    if not text.isascii():
        text = re.sub("[\ud800-\udfff]", "\ufffd", text)
    text = text.replace("\0", " ").strip()
    if (size := len(text.encode())) > MAX_QUERY_BYTES:
        raise InvalidInput(
            f"The query is {size:,} bytes, over the limit of {MAX_QUERY_BYTES:,}; shorten it."
        )
    tokens = tokenise(text)
    identifiers = [t.text for t in tokens if t.kind == "identifier" and _CODE_LIKE.search(t.text)]
    quoted = re.findall(_QUOTED, text) if '"' in text or not text.isascii() else []
    literals = (
        " ".join(fold(each).split()) for each in [*quoted, *identifiers, *error_messages(text)]
    )
    phrase = find_time_phrase(text, now)
    return Query(
        text,
        tokens,
        language_of(tokens, preferred_language),
        list(dict.fromkeys(filter(None, literals))),
        phrase.period if phrase else None,
        frozenset(token.text for token in tokenise(phrase.text if phrase else "")),
        question=asks_memory(text),
        report=_how_long(len(set(tokens))),
    )


def _how_long(words: int) -> float:
    return min(math.log(max(words / _SENTENCE, 1), _REPORT / _SENTENCE), 1)
