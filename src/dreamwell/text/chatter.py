"""Telling words that are about something from words that only steer a conversation."""

from functools import cache

from dreamwell.text.terms import Token, Word, language_of, query_words, tokenise
from dreamwell.text.words import each, groups, listed


def content_terms(text: str) -> set[str]:
    """The search terms of a text, without stop words and chatter."""
    if not text.isascii():
        text = " ".join(piece for piece in text.split() if not _is_chatter_piece(piece))
    return _terms(tokenise(text)) - _chatter_terms()


def content_words(words: list[Word]) -> list[Word]:
    """The words of a query, without chatter."""
    return [
        w for w in words if w.terms[0] not in _chatter_terms() and not _is_chatter_piece(w.text)
    ]


def is_chatter(text: str) -> bool:
    """Whether it only steers a conversation, as "ok, go on" and "fix the test" do."""
    return not content_terms(text)


def subjects_of(text: str) -> list[Word]:
    """The subjects that a text speaks of, each as one word that any of its group matches."""
    held = _terms(tokenise(text))
    return [subject for subject in _subjects() if not held.isdisjoint(subject.terms)]


@cache
def _subjects() -> list[Word]:
    def term(word: str) -> str:
        return query_words(tokenise(word), None, ())[0].terms[0]

    return [Word(" ".join(g), tuple(dict.fromkeys(map(term, g)))) for g in groups("SUBJECTS")]


def _terms(tokens: list[Token]) -> set[str]:
    words = [token for token in tokens if token.kind != "symbol"]
    # The first spelling is the one in the script's default language, so any two texts compare.
    return {word.terms[0] for word in query_words(words, language_of(words), ())}


def _is_chatter_piece(piece: str) -> bool:
    if piece.isascii():
        return False
    parts = "".join(c if c.isalnum() else " " for c in piece).split()
    whole, stems = listed("UNSTEMMED_CHATTER"), tuple(listed("CHATTER_STEMS"))
    return all(part in whole or part.startswith(stems) for part in parts)


@cache
def _chatter_terms() -> set[str]:
    return {term for words in each("CHATTER") for term in _terms(tokenise(words))}
