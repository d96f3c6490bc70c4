"""A simulated year of an agent's use, without Dream, with Dream but no PageRank, and with both.

    python bench/dream_year.py [--seeds 3] [--days 365] [--model none]

A team runs services, each with settings such as a port and an owner. Every day the agent learns a
few more and does one task. A task needs some settings of one service, more often a favourite or the
one in focus that month, and some of a few shared services. The agent reads its briefing, recalls
what it needs and reports it as used. Now and then it says a thing again, in any of three wordings,
or learns a new value. It never gives a key or `replaces`. All three runs live the same year.
"""

import argparse
import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import product
from statistics import fmean

from sets import table

from dreamwell import Dreamwell

SERVICES = [
    f"{area}-{part}"
    for part, area in product(
        ["api", "worker", "web", "sync", "cron", "proxy", "store", "report"],
        """billing search login mail media orders stock chat maps audit feeds quota ads tax
        fraud""".split(),
    )
]
PEOPLE = "Ana Bo Chen Dara Emil Farah Goran Hana Ivo Jun".split()
# A question, the values, and three wordings, the last of which changes more than the order.
SETTINGS = [
    ("which port does {s} use", range(8000, 9000), "The {s} port is {v}", "{s} port is {v}.",
     "{s} listens on port {v}"),
    ("who is the owner of {s}", PEOPLE, "The owner of {s} is {v}", "{v} is the owner of {s}",
     "{s} has {v} as its owner"),
    ("what is the {s} timeout", range(11, 99), "The {s} timeout is {v} seconds",
     "The {s} timeout is {v} secs", "Calls to {s} hit a timeout after {v} seconds"),
    ("when do we deploy {s}", ["Mondays", "Tuesdays", "Wednesdays", "Thursdays", "Fridays"],
     "We deploy {s} on {v}", "On {v} we deploy {s}", "{v} are the deploy days of {s}"),
    ("where is {s} hosted", ["Dublin", "Oregon", "Seoul", "Mumbai", "Paris"],
     "{s} is hosted in {v}", "Note that {s} is hosted in {v}", "We keep {s} hosted out of {v}"),
    ("which database does {s} have", ["MySQL", "Redis", "SQLite", "MongoDB", "Cassandra"],
     "The {s} database is {v}", "The {s} db is {v}", "{s} keeps its data in a {v} database"),
    ("how many replicas has {s}", range(11, 40), "{s} runs {v} replicas",
     "{s} currently runs {v} replicas", "There are {v} replicas of {s}"),
    ("what is {s} written in", ["Rust", "Java", "Python", "Elixir", "Kotlin"],
     "{s} is written in {v}", "{s} is actually written in {v}", "{s} code is written with {v}"),
]  # fmt: skip
LEARNED_A_DAY, REPEATS, CORRECTIONS = 2, 0.15, 0.04
SHARED, FOCUS_DAYS = 4, 30
RUNS = {
    "without Dream": {"dream_enabled": False},
    "Dream, no PageRank": {"pagerank": False},
    "Dream": {},
}


class Year:
    def __init__(self, well, seed):
        self.well, self.chance = well, random.Random(seed)
        self.truth = {}  # the value of each (service, setting)
        self.claims = {}  # the (service, setting) and the value that each memory states
        self.counts = Counter()

    def say(self, fact, session, *, anew):
        _, values, *wordings = SETTINGS[fact[1]]
        if anew:
            self.truth[fact] = self.chance.choice([v for v in values if v != self.truth.get(fact)])
        text = self.chance.choice(wordings).format(s=fact[0], v=self.truth[fact])
        self.claims[self.well.remember(text, session=session).id] = fact, self.truth[fact]

    def needs(self, focus):
        favourites = [1 / rank for rank in range(1, len(SERVICES) + 1)]
        [favourite] = self.chance.choices(SERVICES[SHARED:], favourites[:-SHARED])
        own = focus if self.chance.random() < 0.4 else favourite
        settings = range(len(SETTINGS))
        shared = self.chance.sample(list(product(SERVICES[:SHARED], settings)), 2)
        return [(own, setting) for setting in self.chance.sample(settings, 4)] + shared

    def day(self, session, focus):
        briefed = [self.claims[memory.id] for memory in self.well.context().memories]
        self.counts["briefed"] += len(briefed)
        stale = [fact for fact, value in briefed if self.truth[fact] != value]
        self.counts["briefed stale"] += len(stale)
        self.counts["alone"] += sum((fact, self.truth[fact]) not in briefed for fact in stale)
        for fact in self.needs(focus):
            if fact in self.truth:
                self.counts["needed"] += 1
                self.counts["at hand"] += (fact, self.truth[fact]) in briefed
                self.look_up(fact, session)
            luck = self.chance.random()
            if fact not in self.truth or luck < CORRECTIONS + REPEATS:
                self.say(fact, session, anew=fact not in self.truth or luck < CORRECTIONS)
        unknown = [f for f in product(SERVICES, range(len(SETTINGS))) if f not in self.truth]
        for fact in self.chance.sample(unknown, min(LEARNED_A_DAY, len(unknown))):
            self.say(fact, session, anew=True)

    def look_up(self, fact, session):
        hits = self.well.recall(SETTINGS[fact[1]][0].format(s=fact[0]))
        answers = [hit.memory.id for hit in hits if self.claims[hit.memory.id][0] == fact]
        true = [id for id in answers if self.claims[id][1] == self.truth[fact]]
        if any(about == fact and v != self.truth[fact] for about, v in self.claims.values()):
            self.counts["corrected"] += 1
            self.counts["stale first"] += bool(answers) and answers[:1] != true[:1]
        if true:
            self.well.used(true[0], session=session)

    def figures(self):
        live = [self.claims[memory.id] for memory in self.well.list()]
        counts = self.counts
        return {
            "Live memories": len(live),
            "Live duplicates": len(live) - len(set(live)),
            "Stale answer first, % of questions on corrected facts": 100
            * counts["stale first"]
            / max(counts["corrected"], 1),
            "Stale notes, % of the briefing": 100 * counts["briefed stale"] / counts["briefed"],
            "The same, without the true one beside it": 100 * counts["alone"] / counts["briefed"],
            "Notes in a briefing": counts["briefed"] / counts["days"],
            "Needed next and in the briefing, %": 100 * counts["at hand"] / counts["needed"],
        }


def live(rules, seed, options):
    now = datetime(2026, 1, 1, 9, tzinfo=UTC)

    def clock():
        nonlocal now
        now += timedelta(seconds=1)
        return now

    config = {"memory": {"consolidation": rules}}
    with Dreamwell(":memory:", model=options.model, clock=clock, config=config) as well:
        year = Year(well, seed)
        for day in range(options.days):
            if day % FOCUS_DAYS == 0:
                focus = year.chance.choice(SERVICES[SHARED:])
            year.day(f"day-{day}", focus)
            year.counts["days"] += 1
            now += timedelta(days=1)
            assert not well.upkeep()["errors"]
        return year.figures()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--model", default="none")
    options = parser.parse_args()
    runs = [[live(rules, n, options) for n in range(options.seeds)] for rules in RUNS.values()]

    def cell(years, name):
        values = [year[name] for year in years]
        return f"{fmean(values):.1f} ({min(values):.1f} to {max(values):.1f})"

    rows = [[name, *(cell(years, name) for years in runs)] for name in runs[0][0]]
    print(table([["Mean (range over seeds)", *RUNS], *rows]))


if __name__ == "__main__":
    main()
