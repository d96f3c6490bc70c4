"""The weights that `bench/fit.py` writes. docs/recall.md explains each name."""

RANKING = {
    "keyword": 0.305,
    "coverage": 0.258,
    "vector": 0.113,
    "time": 0.429,
    "author": 0.166,
    "asker": 0.443,
    "length": -0.059,
    "sitting": 0.511,
    "window": 0.295,
    "session": 0.112,
    "session_meaning": 0.053,
    "answer": 0.084,
    "personal": 0.041,
    "dated": 0.078,
    "substance": 0.218,
    "question": -0.108,
    "interim": -0.352,
}
FOR_A_REQUEST = {
    "asker": -0.289,
}
"""Added for a query that is not a question to memory."""
FOR_A_REPORT = {
    "keyword": 0.192,
    "best_of_session": 0.642,
}
"""Added as far as a query is a long one."""

RELEVANCE = {
    "base": (-3.43, -3.48),
    "question": (0.23, 0.52),
    "report": (-0.66, -0.86),
    "share_of_words": (1.03, 1.55),
    "rare_words": (0.85, 1.35),
    "words_above_crowd": (0.26, -0.11),
    "closeness": (1.72, 0.00),
    "closeness_above_crowd": (0.76, 0.00),
    "lead": (4.29, 6.03),
    "lag": (-4.50, -6.01),
    "length": (-0.36, -0.36),
    "lasting": (1.99, 1.64),
}
"""Log-odds for each unit of a feature: for a memory with a vector, and for one without."""
