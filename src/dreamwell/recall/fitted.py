"""The weights that `bench/fit.py` writes. docs/recall.md explains each name."""

RANKING = {
    "keyword": 0.303,
    "coverage": 0.256,
    "vector": 0.114,
    "time": 0.433,
    "author": 0.168,
    "asker": 0.455,
    "length": -0.062,
    "sitting": 0.513,
    "window": 0.294,
    "session": 0.111,
    "session_meaning": 0.053,
    "answer": 0.085,
    "personal": 0.045,
    "dated": 0.076,
    "substance": 0.221,
    "question": -0.107,
    "interim": -0.363,
}
FOR_A_REQUEST = {
    "asker": -0.297,
}
"""Added for a query that is not a question to memory."""
FOR_A_REPORT = {
    "keyword": 0.193,
    "best_of_session": 0.665,
}
"""Added as far as a query is a long one."""

RELEVANCE = {
    "base": (-1.74, -1.87),
    "question": (-0.20, 0.57),
    "report": (-0.45, 0.06),
    "share_of_words": (0.32, 0.14),
    "support": (1.89, 1.77),
    "rare_words": (1.12, 1.38),
    "words_above_crowd": (0.29, 0.17),
    "closeness": (1.06, 0.00),
    "closeness_above_crowd": (0.96, 0.00),
    "lead": (3.87, 5.38),
    "lag": (-3.44, -4.55),
    "length": (-0.69, -0.49),
    "lasting": (2.57, 2.77),
}
"""Log-odds for each unit of a feature: for a memory with a vector, and for one without."""
