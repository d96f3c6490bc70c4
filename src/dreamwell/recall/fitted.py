"""The weights that `bench/fit.py` writes. docs/recall.md explains each name."""

RANKING = {
    "keyword": 0.304,
    "coverage": 0.257,
    "vector": 0.113,
    "time": 0.433,
    "author": 0.167,
    "asker": 0.442,
    "length": -0.058,
    "sitting": 0.513,
    "window": 0.294,
    "session": 0.112,
    "session_meaning": 0.052,
    "answer": 0.085,
    "personal": 0.042,
    "dated": 0.076,
    "substance": 0.218,
    "question": -0.108,
    "interim": -0.361,
}
FOR_A_REQUEST = {
    "asker": -0.284,
}
"""Added for a query that is not a question to memory."""
FOR_A_REPORT = {
    "keyword": 0.197,
    "best_of_session": 0.660,
}
"""Added as far as a query is a long one."""

RELEVANCE = {
    "base": (-1.76, -1.92),
    "question": (-0.21, 0.57),
    "report": (-0.42, 0.04),
    "share_of_words": (0.32, 0.14),
    "support": (1.90, 1.76),
    "rare_words": (1.10, 1.37),
    "words_above_crowd": (0.35, 0.13),
    "closeness": (1.06, 0.00),
    "closeness_above_crowd": (0.99, 0.00),
    "lead": (3.79, 5.38),
    "lag": (-3.43, -4.56),
    "length": (-0.64, -0.43),
    "lasting": (2.58, 2.78),
}
"""Log-odds for each unit of a feature: for a memory with a vector, and for one without."""
