"""Each language's words, in one file for that language. This module joins them.

A language file may leave out any list. Words are separated by spaces, and groups by commas.

| List | Holds |
|---|---|
| `STOP_WORDS` | Function words. They are not indexed, and they tell languages apart |
| `CHATTER` | Assent, thanks, and the words of any request, which say nothing of its subject |
| `CHORES` | Words for the routine of any project. A request of only these needs no notes |
| `VAGUE` | Words that make no topic label |
| `TYPE_CUES` | For each type, a pattern that suggests it. The first type with a match wins |
| `FIRST_PERSON`, `SECOND_PERSON`, `SAYS_WHEN` | Patterns for a text's traits, for ranking |
| `THE_USER` | How a fact names the person who says "I" in a turn |
| `RELATIVE` | A pattern for the time phrases that count from when they were said |
| `ORDERS`, `LASTS` | Patterns for an instruction, and for one that outlasts the time it names |
| `LOOKS_BACK` | A pattern for a question about what is no longer so |
| `CORRECTS`, `CHANGES` | Patterns for a turn that objects, and for news of a change |
| `ANNOUNCES` | A pattern for an assistant's word on the step that it is about to take |
| `ASKS_ADVICE` | A pattern that tells a request from a question to memory |
| `STILL_FAILS` | A pattern for a turn that carries on the task of the one before |
| `RESUMES`, `GOES_ON` | Patterns for asking what was done, and for "continue" |
| `LEFT_TO_DO` | A pattern for unfinished work |
| `SUBJECTS` | Groups of words that speak of one thing in a life, such as "lives" and "moved" |
| `MONTH_NAMES`, `YES`, `NO` | How imported files begin a month's name, and spell a flag |
| `SYNONYMS` to `SHORT_FORMS` | How statements are compared; see `text.wording` |
| `time_rules(text)` | The rules for time phrases that are worth trying on a text |

The cues for standing instructions are in `instructions`, with their languages side by side.

Search terms and traits are stored, so a change to the lists behind them needs a migration.
"""

from functools import cache
from typing import Any

from dreamwell.text.words import english, korean, others, russian

LANGUAGES = (english, korean, russian, others)

_STOP_WORDS = {"english": english.STOP_WORDS, "russian": russian.STOP_WORDS}
_STOP_WORDS |= others.STOP_WORDS_BY_LANGUAGE


def each(name: str) -> list[Any]:
    """What each language has under that name."""
    return [getattr(language, name) for language in LANGUAGES if hasattr(language, name)]


@cache
def listed(name: str) -> frozenset[str]:
    """The words of that list in all languages."""
    return frozenset(" ".join(each(name)).split())


def groups(name: str) -> list[list[str]]:
    return [group.split() for text in each(name) for group in text.split(",")]


@cache
def pattern(name: str) -> str:
    """A regular expression that matches where any language's does."""
    return "|".join(each(name))


@cache
def stop_words(language: str) -> frozenset[str]:
    return frozenset(_STOP_WORDS.get(language, "").split())


@cache
def languages_by_stop_word() -> dict[str, list[str]]:
    languages: dict[str, list[str]] = {}
    for language, words in _STOP_WORDS.items():
        for word in words.split():
            languages.setdefault(word, []).append(language)
    return languages
