"""Text to search terms. The index and the query both come through here, so they cannot disagree."""

import re
from collections.abc import Collection, Iterator, Set
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from dreamwell.text import languages
from dreamwell.text.characters import fold, normalise, shape_of
from dreamwell.text.words import english, korean, stop_words

# These patterns run on the text's shape (see `shape_of`), not on the text.
_TOKEN = re.compile(
    r"(?P<spaced>[aA0][aA0m]*+(?:[-']{1,3}[aA0][aA0m]*+)*+(?:\+{1,2}(?![aA0+]))?)"
    r"|(?P<hangul>g[gm]*)|(?P<unspaced>[hk][hkm]*|t[tm]*)|(?P<symbol>s)"
)
_WORD = re.compile(r"[aA0m]+")
_WORD_PART = re.compile(r"A+(?![am])|A?[am]+|0+")
_CHARACTER = re.compile(r".m*")
_KOREAN_PARTICLES, _ENGLISH_CLITICS = korean.PARTICLES.split(), english.CLITICS.split()
_LONGEST_TERM = 64
# Five letters, except where short words take strings of suffixes.
_PREFIX_LENGTHS: dict[str, tuple[int, ...]] = dict.fromkeys(
    ("turkish", "finnish", "hungarian", "estonian"), (3, 4, 5)
)


class Token(NamedTuple):
    kind: str
    """`word` is stemmed; `identifier`, `gram` and `symbol` are terms as they stand."""
    text: str
    shouted: bool = False
    """In capitals, like IT or US: a name, not a stop word."""


class Word(NamedTuple):
    """One thing that a query looks for."""

    text: str
    terms: tuple[str, ...]
    """Its spellings in the index, one for each language that the store holds."""
    prefix: str | None = None
    """A weaker match, for the endings and compounds that a stemmer misses."""


class Analysis(NamedTuple):
    terms: list[str]
    length: int
    """The number of terms, prefixes aside."""
    language: str | None


def tokenise(text: str) -> list[Token]:
    tokens: list[Token] = []
    for piece in normalise(text).split():
        tokens += _short_piece_tokens(piece) if len(piece) < 24 else _piece_tokens(piece)
    return tokens


def words_of(text: str) -> list[str]:
    """The folded words in order, stop words included: for comparing wordings."""
    return [fold(token.text) for token in tokenise(text) if token.kind != "identifier"]


def overlap(ours: Set[str], theirs: Collection[str]) -> float:
    """The share of their words that two texts have in common, from 0 to 1 (Dice's coefficient)."""
    return 2 * sum(map(ours.__contains__, theirs)) / max(len(ours) + len(theirs), 1)


def language_of(tokens: list[Token], preferred: str = "auto") -> str | None:
    return languages.detect_language(
        [t.text for t in tokens if t.kind in ("word", "gram")], preferred
    )


def analyse(text: str, preferred: str = "auto", *, labels: str = "") -> Analysis:
    """The terms to index. `labels` are searchable too, but do not tell the language."""
    tokens = tokenise(text)
    language = language_of(tokens, preferred)
    terms: list[str] = []
    prefixes: list[str] = []
    for token in tokens + tokenise(labels):
        term, beginnings = _index_terms(token, language)
        if term:
            terms.append(term)
            prefixes += beginnings
    return Analysis(terms + prefixes, len(terms), language)


def query_words(tokens: list[Token], language: str | None, stored: Collection[str]) -> list[Word]:
    """What to look for in a store that holds the languages `stored`."""
    words: dict[str, Word] = {}
    languages = (None, *sorted(stored))
    for token in tokens:
        own, _ = _index_terms(token, language)
        if own and own not in words:
            words[own] = _word(token, languages)
    return [word for word in words.values() if word.terms]


@lru_cache(maxsize=16_384)
def _word(token: Token, languages: tuple[str | None, ...]) -> Word:
    spellings = [_index_terms(token, each) for each in languages]
    terms = tuple(dict.fromkeys(term for term, _ in spellings if term))
    prefix = next((beginnings[-1] for _, beginnings in spellings if beginnings), None)
    return Word(token.text, terms, prefix)


@lru_cache(maxsize=65_536)
def _index_terms(token: Token, language: str | None) -> tuple[str | None, tuple[str, ...]]:
    """A token's term and its prefix terms, in a text of the given language."""
    if token.kind != "word" or any(map(str.isdigit, token.text)):
        return fold(token.text)[:_LONGEST_TERM] or None, ()
    word, script = token.text[:_LONGEST_TERM], languages.script_of_word(token.text)
    own = (
        language
        if language and languages.SCRIPTS.get(language) == script
        else languages.default_language(script)
    )
    if word in stop_words(own) and not token.shouted:
        return None, ()
    plain = fold(word)
    lengths = _PREFIX_LENGTHS.get(own, (5,))
    if own == "vietnamese":  # its stems keep their accents; this finds them typed without
        lengths = (min(len(plain), 5),)
    return languages.stem(word, own) or None, tuple(
        plain[:n] + "~" for n in lengths if n <= len(plain)
    )


def _piece_tokens(piece: str) -> tuple[Token, ...]:
    shape = shape_of(piece)
    tokens: list[Token] = []
    for match in _TOKEN.finditer(shape):
        text = piece[match.start() : match.end()]
        if match.lastgroup == "spaced":
            tokens += _spaced(text, match[0])
        elif match.lastgroup == "hangul":
            tokens += _hangul(text)
        elif match.lastgroup == "unspaced":
            tokens += _unspaced(text, match[0])
        else:
            tokens.append(Token("symbol", text))
    return tuple(tokens)


_short_piece_tokens = lru_cache(maxsize=65_536)(_piece_tokens)


def _spaced(text: str, shape: str) -> Iterator[Token]:
    """`getUser_v2` gives itself, `getuser`, `get`, `user` and `v2`."""
    before, apostrophe, after = shape.rpartition("'")
    if apostrophe and text[len(before) + 1 :].lower() in _ENGLISH_CLITICS and "-" not in after:
        if text[len(before) - 1 :].lower() in ("n't", "n’t"):
            # Whole, since "don" and "won" are words of their own.
            yield Token("identifier", text.replace("’", "'"))
            return
        text, shape = text[: len(before)], before
    if "-" in shape or "+" in shape:
        yield Token("identifier", text.replace("’", "'"))
    for word in _WORD.finditer(shape):
        spelling = text[word.start() : word.end()]
        yield Token("word", _lower(spelling), shouted=word[0] in ("AA", "AAA"))
        if "aA" in word[0] or "AAaa" in word[0] or "aa0" in word[0] or "0aa" in word[0]:
            for part in _WORD_PART.finditer(word[0]):
                yield Token("word", _lower(spelling[part.start() : part.end()]))


def _lower(word: str) -> str:
    return word.replace("İ", "i").lower()  # Python would leave the dot behind as a mark


def _hangul(word: str) -> Iterator[Token]:
    """Syllable pairs, and the word without its particle, which puts 서울에서 above 서울대."""
    particle = next((p for p in _KOREAN_PARTICLES if word.endswith(p)), "")
    yield from (Token("gram", first + second) for first, second in pairwise(word))
    bare = word.removesuffix(particle)
    if bare:
        yield Token("gram", bare + "_")
    if len(word) == 2 and particle:  # 회의 is a word, not 회 with the particle 의
        yield Token("gram", word + "_")


def _unspaced(text: str, shape: str) -> Iterator[Token]:
    """Pairs of characters, each with its marks; Han characters carry meaning alone too."""
    found = list(_CHARACTER.finditer(shape))
    characters = [text[each.start() : each.end()] for each in found]
    yield from (Token("gram", first + second) for first, second in pairwise(characters))
    for character, each in zip(characters, found, strict=True):
        if each[0][0] == "h" or len(characters) == 1:
            yield Token("gram", character)
