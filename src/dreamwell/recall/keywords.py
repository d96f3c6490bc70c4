"""The keyword lane: BM25 (Robertson and Zaragoza, 2009) over whatever postings were gathered."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dreamwell.recall.ordered import starts
from dreamwell.store.corpus import Array, Corpus, Totals
from dreamwell.store.filters import Filter
from dreamwell.text.terms import Word

# Anserini's defaults: gentler on length and repetition than the textbook 1.2 and 0.75.
K1 = 0.9
B = 0.4
PREFIX_WORTH = 0.5
"""What a word's first letters are worth in a memory that lacks the word itself."""


class Matches(NamedTuple):
    """One item for each pair of a query word and a memory that matches it, by rising number."""

    word: Array
    number: Array
    frequency: Array
    length: Array
    place: Array
    wanted: Array
    exact: Array
    """False where only the prefix matched."""
    weight: Array
    """What the match is worth at most: its rarity, less for a prefix."""
    rarity: Array
    """One item for each word: its inverse document frequency."""


class KeywordScores(NamedTuple):
    """One item for each memory that matched, by rising number."""

    number: Array
    score: Array
    coverage: Array
    wanted: Array


def find_matches(
    corpus: Corpus, words: Sequence[Word], worth: Array, totals: Totals, where: Filter
) -> Matches:
    """`worth` scales each word's weight."""
    # Prefixes come last, so that after a stable sort a word's own match precedes its prefix's.
    terms = [(term, i) for i, word in enumerate(words) for term in word.terms]
    exact_terms = len(terms)
    terms += [(word.prefix, i) for i, word in enumerate(words) if word.prefix]
    postings = corpus.postings([term for term, _ in terms], where)
    word = np.array([i for _, i in terms], np.int64)[postings.term]
    exact = postings.term < exact_terms

    pair = postings.number * len(words) + word
    order = np.argsort(pair * 2 + ~exact, kind="stable")
    order = order[starts(pair[order])]
    word, exact = word[order], exact[order]

    holders = np.bincount(word[exact], minlength=len(words))
    loose_holders = np.bincount(word, minlength=len(words))
    rarity = worth * idf(holders, totals.memories)
    loose_rarity = worth * PREFIX_WORTH * idf(loose_holders, totals.memories)
    return Matches(
        word,
        postings.number[order],
        postings.frequency[order],
        postings.length[order],
        postings.place[order],
        postings.wanted[order],
        exact=exact,
        weight=np.where(exact, rarity[word], loose_rarity[word]),
        rarity=rarity,
    )


def keyword_scores(matches: Matches, totals: Totals) -> KeywordScores:
    if not len(matches.number):
        return KeywordScores(matches.number, matches.weight, matches.weight, matches.wanted)
    first = starts(matches.number)
    relative_length = matches.length * (max(totals.memories, 1) / max(totals.length, 1))
    score = np.add.reduceat(matches.weight * saturation(matches.frequency, relative_length), first)
    coverage = np.add.reduceat(matches.weight, first) / matches.rarity.sum()
    return KeywordScores(matches.number[first], score, coverage, matches.wanted[first])


def idf(holders: Array, memories: int) -> Array:
    """Lucene's form, which stays positive for a word that most memories hold."""
    rarity: Array = np.log1p((np.maximum(memories - holders, 0) + 0.5) / (holders + 0.5))
    return rarity


def saturation(frequency: Array, relative_length: Array | float) -> Array:
    """1 for one occurrence in a text of average length; at most 1 + K1."""
    saturated: Array = frequency * (K1 + 1) / (frequency + K1 * (1 - B + B * relative_length))
    return saturated
