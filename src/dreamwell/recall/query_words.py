"""The words to look up for a query, and how much each of them counts."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from dreamwell.recall.query import Query
from dreamwell.store.corpus import Array, Corpus
from dreamwell.text.chatter import content_words, subjects_of
from dreamwell.text.terms import Word, query_words, tokenise

_CHATTER_WORTH = 0.3
_PERIOD_WORD_WORTH = 0.3
_TITLE_WORTH = 2
_FEW_WORDS = 2
_ALWAYS_KEPT = 24
_MOST_MATCHES = 40_000


class WeighedWords(NamedTuple):
    """Arrays have one item for each word."""

    words: list[Word]
    worth: Array
    """What its rarity is multiplied by."""
    telling: Array
    """Whether it says what the query is about."""
    of_asker: Array
    """Whether it stands for a subject in the asker's life, as "live" also does for "moved"."""


def weigh_words(query: Query, languages: Collection[str], *, dated: bool) -> WeighedWords:
    """`dated` says that the query's period has picked out memories, so its words are spent."""
    words = query_words(query.tokens, query.language, languages)
    spent = np.array([dated and word.text in query.period_words for word in words], bool)
    content = set(content_words(words))
    telling = np.array([word in content for word in words], bool) & ~spent
    # A report repeats what it is about, and says it in its first line.
    counts = Counter(token.text for token in query.tokens)
    title, _, body = query.text.partition("\n")
    titled = {token.text for token in tokenise(title)} if body else set()
    worth = np.array(
        [counts[w.text] ** 0.5 * (_TITLE_WORTH if w.text in titled else 1) for w in words]
    )
    worth *= np.where(spent, _PERIOD_WORD_WORTH, np.where(telling, 1, _CHATTER_WORTH))
    personal = query.question and query.about_asker and len(words) <= _FEW_WORDS
    subjects = subjects_of(query.text) if personal else []
    ones = np.ones(len(subjects), bool)
    if subjects:
        telling &= [not subjects_of(word.text) for word in words]
    return WeighedWords(
        words + subjects,
        np.concatenate([worth, ones]),
        np.concatenate([telling, ones]),
        np.concatenate([np.zeros(len(words), bool), ones]),
    )


def within_reach(weighed: WeighedWords, corpus: Corpus) -> WeighedWords:
    """A long query less its commonest words, if a large scope has too many matches for them.

    Those words weigh the least, and their matches are most of the work.
    """
    words = weighed.words
    if len(words) <= _ALWAYS_KEPT:
        return weighed
    # A prefix is held at least as often as its word.
    holders = corpus.holders([word.prefix or word.terms[0] for word in words])
    if holders is None or holders.sum() <= _MOST_MATCHES:
        return weighed
    rarest = np.argsort(holders, kind="stable")
    unknown, affordable = np.count_nonzero(holders == 0), holders[rarest].cumsum() <= _MOST_MATCHES
    kept = np.sort(rarest[: max(unknown + _ALWAYS_KEPT, np.count_nonzero(affordable))])
    return WeighedWords([words[at] for at in kept.tolist()], *(each[kept] for each in weighed[1:]))
