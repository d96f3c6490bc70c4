"""Cutting long text into passages that a model can read whole."""

from dreamwell.text.terms import analyse

_BREAKS = ("\n\n", "\n", ". ", "。", "? ", "! ", "; ", ", ", " ")


def chunks(text: str, size: int) -> list[str]:
    """Passages of at most `size` characters, cut at the strongest break in their second half."""
    passages = []
    start = 0
    while len(text) - start > size:
        end = _cut(text, start + size // 2, start + size)
        passages.append(text[start:end])
        start = end
    passages.append(text[start:])
    return [passage.strip() for passage in passages if not passage.isspace()]


def _cut(text: str, earliest: int, latest: int) -> int:
    for mark in _BREAKS:
        if (found := text.rfind(mark, earliest, latest)) >= 0:
            return found + len(mark)
    return latest


def best_passage(text: str, query: str, size: int) -> str:
    """The first of the passages that hold the most of the query's terms."""
    if len(text) <= size:
        return text
    asked = set(analyse(query).terms)
    return max(
        chunks(text, size), key=lambda passage: len(asked.intersection(analyse(passage).terms))
    )
