"""Scopes of a few memories, and prompts from elsewhere: what a new user's store is asked.

The labelled sets all have large scopes and prompts on their subject. An estimate of relevance that
had seen only those would not know what to make of a store with three facts.
"""

import json
import random
from pathlib import Path

from dreamwell.maintenance.evaluate import Question
from dreamwell.text.chatter import content_terms

OURS = json.loads(Path(__file__).with_name("context_prompts.json").read_text(encoding="utf-8"))
SIZES = (2, 5, 12, 40)
SOURCES = ("locomo-facts", "xquad-en", "xquad-ru", "klue-nli-ko", "gitbugs")
DRAWS = 6


def drawn(data, sets):
    """Memories for the small scopes, and their questions: about half have their answer there."""
    chance, memories, questions = random.Random(0), [], []

    def draw(name, texts, asked):
        for size in SIZES * DRAWS:
            scope = f"small-{name}-{len(memories)}"
            own = chance.sample([q for q in asked if q.relevant], min(size, 4))
            keys = {q.relevant[0] for q in own}
            keys |= set(chance.sample(sorted(texts), min(max(size - len(keys), 0), len(texts))))
            memories.extend(
                {"key": key, "text": texts[key], "scope": scope} for key in sorted(keys)
            )
            for each in own + chance.sample(asked, 6):
                relevant = tuple(key for key in each.relevant if key in keys)
                questions.append(each._replace(scope=scope, relevant=relevant, sessions=()))

            for key in chance.sample(sorted(keys), 2):
                words = _few_words(chance, texts[key])
                holders = (k for k in sorted(keys) if set(words) <= set(texts[k].split()))
                questions.append(Question(" ".join(words), tuple(holders), scope, None, None))

    for name in SOURCES:
        scope = sets[name][0].scope
        lines = map(json.loads, (Path(data) / name / "memories.jsonl").read_bytes().splitlines())
        texts = {each["key"]: each["text"] for each in lines if each["scope"] == scope}
        draw(name, texts, [q for q in sets[name] if q.scope == scope])
    ours = [
        Question(each["text"], tuple(each["relevant"]), None, None, None)
        for each in OURS["prompts"]
        if each["half"] == "tuning"
    ]
    for _ in range(3):
        draw("shop", OURS["notes"], ours)
    return memories, questions


def _few_words(chance, text):
    """What someone types into a search box who half remembers the text."""
    words = [word for word in dict.fromkeys(text.split()[:40]) if content_terms(word)]
    return sorted(chance.sample(words, min(chance.randint(1, 3), len(words))), key=words.index)


def from_elsewhere(sets):
    """Each set's scopes, asked the questions of the sets that are about something else."""
    chance, questions = random.Random(0), []
    subjects = {"locomo-facts": "xquad-en", "locomo-turns": "gitbugs", "gitbugs": "prefeval"}
    subjects |= {"swe-sessions": "locomo-facts", "sde-decisions": "xquad-en"}
    subjects |= {"xquad-en": "locomo-facts", "klue-nli-ko": "klue-sts-ko", "prefeval": "xquad-en"}
    for name, other in subjects.items():
        for each in chance.sample(sets[other], 60):
            scope = chance.choice(sets[name]).scope
            questions.append(each._replace(scope=scope, relevant=(), sessions=()))
    return questions
