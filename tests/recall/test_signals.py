"""A small labelled set, model-written, in which each ranking signal decides a case of its own.

The rival of the right memory is the last one written, so that a tie goes to it.
"""

import pytest

from dreamwell.recall.signals import WEIGHTS

FILLERS = ["The printer is jammed", "Lunch is at noon", "Ana plays violin", "Backups run nightly"]
MIGRATED = (
    "Staging got its database after a slow, noisy migration acros"
    "s three distant sites in cold, wet weather"
)
RAN = "The marathon took four hours, and the marathon crossed nine old bridges and two green parks"
NARRATED = "Let me check the cache."
# Each signal's query, the right memory, and the store. A list is a conversation.
CASES = {
    "keyword": (
        "invoice",
        "The invoice is late",
        ["The invoice is late", "Parking, lunch, badges, desks and an invoice were discussed"],
    ),
    "coverage": (
        "staging database",
        MIGRATED,
        [
            MIGRATED,
            "Staging is red",
            "Database, database",
        ],
    ),
    "vector": (
        "which pet do we have?",
        "Our dog is a beagle",
        ["Our dog is a beagle", "Our car is a hatchback"],
    ),
    "time": (
        "which release failed last week?",
        "The blue release failed",
        [{"text": "The blue release failed", "days_ago": 7}, "The green release failed"],
    ),
    "author": (
        "what did Priya say about the budget?",
        "The budget is fine",
        [
            {"text": "The budget is fine", "author": "Priya"},
            {"text": "Priya: budget?", "author": "Omar"},
        ],
    ),
    "asker": (
        "what bike do I ride?",
        "A gravel bike",
        [
            {"text": "A gravel bike", "author": "user"},
            {"text": "A racing bike", "author": "assistant"},
        ],
    ),
    "length": (
        "invoice",
        "Invoice sent",
        [
            "Invoice sent",
            "Invoice folder, invoice tray, invoice stamp, invoice pad, desks and pens",
        ],
    ),
    "sitting": (
        "lisbon hotel",
        "The hotel was quiet",
        [
            *({"text": f"Lisbon, day {n}", "days_ago": 20 + n} for n in range(4)),
            {"text": "Lisbon has a new hotel", "days_ago": 9},
            {"text": "The hotel was quiet", "days_ago": 9},
            {"text": "A loud hotel", "days_ago": 3},
        ],
    ),
    "interim": (
        "cache",
        "Let them check the cache.",
        [["Hi", "Let them check the cache."], ["Hi", {"text": NARRATED, "author": "assistant"}]],
    ),
    "window": (
        "lisbon hotel",
        "The hotel was quiet",
        [
            [
                "Hi",
                "Back from Lisbon",
                "The hotel was quiet",
                "Ah",
                "So",
                "Oslo",
                "The hotel was loud",
            ]
        ],
    ),
    "session": (
        "lisbon hotel",
        "The hotel was quiet",
        [
            ["Hi", "Lisbon trams, tiles, tarts, hills, fado", "Ah", "So", "The hotel was quiet"],
            ["Hi", "Oslo trams, fjords, buns, hills, jazz", "Ah", "So", "The hotel was loud"],
        ],
    ),
    "session_meaning": (
        "what did the vet charge?",
        "It came to ninety",
        [
            [
                "Hi",
                "The animal doctor sent her bill for the puppy",
                "Ah",
                "So",
                "It came to ninety",
            ],
            ["Hi", "The tulips flowered early", "Ah", "So", "It came to ninety!"],
        ],
    ),
    "answer": (
        "favourite composer",
        "Sibelius, always",
        [
            ["Hi", "Your favourite composer?", "Sibelius, always"],
            ["Hi", "Your favourite composer.", "Traffic, always"],
        ],
    ),
    "personal": (
        "marathon",
        "I ran the marathon",
        [["Hi", "I ran the marathon"], ["Hi", "They ran the marathon"]],
    ),
    "dated": (
        "marathon",
        "Ran the marathon yesterday",
        [["Hi", "Ran the marathon yesterday"], ["Hi", "Ran the marathon barefoot"]],
    ),
    "substance": (
        "marathon",
        RAN,
        [
            [
                "Hi",
                RAN,
            ],
            ["Hi", "Marathon talk bores"],
        ],
    ),
    "question": (
        "marathon",
        "Ran the marathon.",
        [["Hi", "Ran the marathon."], ["Hi", "Ran the marathon?"]],
    ),
    "exact": (
        '"cold start" lambda',
        "Lambda: cold start",
        ["Lambda: cold start", "Lambda: start cold"],
    ),
    "substring": ("cold start", "A cold start", ["A cold start", "Start cold"]),
}
NEED_A_MODEL = ("vector", "session_meaning")
# The priors only break ties, and `attention` is for `deep`. test_ranking.py covers them.
UNLABELLED = {"importance", "use", "centrality", "recency", "attention"}


def records(items, clock):
    for number, item in enumerate([*FILLERS, *items]):
        if isinstance(item, list):
            turn = {"type": "conversation", "session": str(number)}
            yield from (
                turn | (each if isinstance(each, dict) else {"text": each}) for each in item
            )
        else:
            record = {"type": "fact"} | (item if isinstance(item, dict) else {"text": item})
            yield {"created_at": clock.ago(days=record.pop("days_ago", 0))} | record


def test_every_weight_has_a_case():
    assert WEIGHTS.keys() - UNLABELLED == CASES.keys()


@pytest.mark.parametrize(
    "signal", [pytest.param(s, id=f"{s}-minilm" if s in NEED_A_MODEL else s) for s in CASES]
)
def test_the_right_memory_beats_its_rival_and_needs_the_signal(
    open_well, clock, monkeypatch, signal
):
    query, right, items = CASES[signal]
    well = open_well("minilm" if signal in NEED_A_MODEL else "none")
    well.remember_many(records(items, clock))
    stored = [memory.text for memory in well.list()]
    rival = stored[-1]

    def right_comes_first():
        found = [hit.memory.text for hit in well.recall(query, limit=50)]
        return [text for text in found if text in (right, rival)][:1] == [right]

    if signal != "length":  # it would break the tie that each case ends in
        monkeypatch.setitem(WEIGHTS, "length", 0)
    assert right_comes_first()
    monkeypatch.setitem(WEIGHTS, signal, 0)
    assert not right_comes_first()
