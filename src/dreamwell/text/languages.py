"""Which language a text is in, and the stem of a word in that language."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain, filterfalse
from typing import Any

from dreamwell.processes import ForkSafeLock
from dreamwell.text.characters import fold, script_of
from dreamwell.text.words import languages_by_stop_word

# Script, then code and name. The first language of a script is assumed when nothing tells.
_LANGUAGES = {
    "latin": """en english de german fr french es spanish pt portuguese it italian nl dutch
        tr turkish ro romanian sv swedish da danish no norwegian fi finnish pl polish cs czech
        hu hungarian id indonesian vi vietnamese ca catalan et estonian eu basque ga irish
        lt lithuanian eo esperanto""",
    "cyrillic": "ru russian sr serbian",
    "arabic": "ar arabic fa persian",
    "devanagari": "hi hindi ne nepali",
    "greek": "el greek",
    "armenian": "hy armenian",
    "tamil": "ta tamil",
    "hangul": "ko korean",
    "han": "zh chinese",
    "kana": "ja japanese",
    "thai": "th thai",
}
_WITHOUT_SNOWBALL = {"vietnamese", "korean", "chinese", "japanese", "thai"}
_TELLING_LETTERS = {
    "german": "äöüß",
    "turkish": "ığşçöü",
    "french": "èêëçœùû",
    "spanish": "ñ",
    "portuguese": "ãõç",
    "romanian": "ășțşţî",
    "swedish": "åäö",
    "danish": "æøå",
    "finnish": "äö",
    "polish": "ąćęłńśźż",
    "czech": "čěřůž",
    "hungarian": "őű",
    "vietnamese": "ăđơưạảấầậắếềệịọỏốồộớờợụủứừữự",
    "persian": "پچژگکی",
}
_WORDS_TO_JUDGE_BY = 200

LANGUAGE_CODES = {
    code: name
    for names in map(str.split, _LANGUAGES.values())
    for code, name in zip(names[::2], names[1::2], strict=True)
}
SCRIPTS = {name: script for script, names in _LANGUAGES.items() for name in names.split()[1::2]}
_CODES = {name: code for code, name in LANGUAGE_CODES.items()}
_DEFAULTS = {script: names.split()[1] for script, names in _LANGUAGES.items()}

_snowball_lock = ForkSafeLock()  # a Stemmer keeps state between calls


def default_language(script: str) -> str:
    """The language assumed for a script; for a script we know no language of, its own name."""
    return _DEFAULTS.get(script, script)


def script_of_word(word: str) -> str:
    return "latin" if word.isascii() else script_of(word[0])


def detect_language(words: Sequence[str], preferred: str = "auto") -> str | None:
    """The language of lower-case words. None for Latin text that gives no clue."""
    words = [word for word in words[:_WORDS_TO_JUDGE_BY] if not word[0].isdigit()]
    script = _main_script(words)
    preferred = LANGUAGE_CODES.get(preferred, preferred)
    if SCRIPTS.get(preferred) == script:
        return preferred
    votes = {name: n for name, n in _votes(words).items() if SCRIPTS[name] == script}
    default = default_language(script)
    if not votes:
        return None if script == "latin" else default
    best = max(votes, key=lambda name: (votes[name], name == default))
    # One foreign-looking word ("die", "van", "Zoë") does not make a foreign text.
    if script == "latin" and best != default and votes[best] < 2:
        return default if default in votes else None
    return best


def _main_script(words: Sequence[str]) -> str:
    if all(map(str.isascii, words)):
        return "latin"
    letters: Counter[str] = Counter()
    for word in words:
        # Other scripts borrow Latin names far more often than the reverse.
        script = script_of_word(word)
        letters[script] += len(word) * (1 if script == "latin" else 3)
    script = letters.most_common(1)[0][0]
    return "kana" if script == "han" and letters["kana"] else script


def _votes(words: Sequence[str]) -> Counter[str]:
    by_stop_word = languages_by_stop_word()
    votes = Counter(chain.from_iterable(filter(None, map(by_stop_word.get, words))))
    for word in filterfalse(str.isascii, words):
        votes.update(n for n, telling in _TELLING_LETTERS.items() if set(telling) & set(word))
    return votes


def stem(word: str, language: str) -> str:
    """The index term of a lower-case word.

    Stems of a language other than its script's default carry its code, as in `de:haus`, so that
    a query can try every language in a store without one stemmer's output matching another's.
    """
    script = SCRIPTS.get(language)
    if script is None or language in _WITHOUT_SNOWBALL:
        # Vietnamese tells words apart by their accents, so it keeps them.
        return f"vi:{word}" if language == "vietnamese" else fold(word)
    if language == _DEFAULTS[script]:
        # Folded first, since café and CAFE must meet. Other stemmers need their accents.
        word, tag = fold(word), ""
    else:
        tag = f"{_CODES[language]}:"
    with _snowball_lock:
        stemmed: str = _snowball(language).stemWord(word)
    return tag + (fold(stemmed) or word)


@cache
def _snowball(language: str) -> Any:
    try:
        import Stemmer
    except ImportError:  # the same algorithms in pure Python
        import snowballstemmer

        return snowballstemmer.stemmer(language)
    return Stemmer.Stemmer(language, 0)
