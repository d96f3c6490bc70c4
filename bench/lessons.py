"""Does an agent that follows `suggest` find the best strategy, and find it again after a change?

python bench/lessons.py [--model minilm] [--seeds 2]

Fifty kinds of task are worded anew each time. Each has three strategies, whose hidden success
rates are 0.2, 0.45 and 0.85; halfway, the worst and the best swap. The strategies come from one
small pool, so what is best for one kind is worst for another, and mixing two kinds up is punished.
"""

import argparse
import random
import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from statistics import mean

from dreamwell import Dreamwell

RATES = (0.2, 0.45, 0.85)
ROUNDS = 40
FOLLOWS = 0.75
STEP = 10

# One word of each group in braces is drawn for each wording.
KINDS = """{fix|stabilise|repair} a {flaky|intermittent} {integration|end-to-end} test
{speed up|optimise|tune} a slow {database|SQL} query
{resolve|sort out|untangle} a merge conflict in a {feature|release} branch
{find|track down|diagnose} a memory leak in the {worker|daemon} process
{renew|replace|reissue} an expired {TLS|HTTPS} certificate
{shrink|slim down|reduce} an oversized {Docker|container} image
{upgrade|bump|update} an outdated {npm|JavaScript} dependency
{roll back|revert|undo} a {broken|failed} production deployment
{migrate|convert|move} the {customer|account} table to a new schema
{debug|investigate|explain} a deadlock between two {threads|locks}
{write|draft|prepare} the release notes for the {next|upcoming} version
{free|reclaim|recover} disk space on a full {volume|partition}
{rotate|revoke|change} a leaked {API|access} credential
{stop|throttle|block} {spam|bot} signups on the registration form
{translate|localise|adapt} the onboarding {emails|messages} into Spanish
{parse|read|load} a malformed {CSV|spreadsheet} upload
{restore|recover|retrieve} deleted files from last night's {backup|snapshot}
{silence|clear|address} {type checker|mypy} errors in a legacy module
{break|remove|eliminate} a circular import between {packages|libraries}
{lower|cut|trim} the monthly {cloud|hosting} bill
{handle|survive|respect} rate limits of the payment {provider|gateway}
{centre|align|position} a modal dialog with {CSS|flexbox}
{improve|raise|check} screen reader accessibility of the navigation {menu|bar}
{revive|diagnose|rescue} a crashing {Kubernetes|cluster} pod
{configure|set up|correct} DNS records for a new {subdomain|hostname}
{deduplicate|clean|merge} duplicate contacts in the {CRM|address book}
{invalidate|purge|flush} stale {CDN|edge} cache entries
{drain|clear|work off} a backlog in the {message|job} queue
{correct|mend|debug} daylight saving {bugs|errors} in the calendar
{tune|improve|adjust} the ranking of product search {results|hits}
{stop|prevent|curb} overfitting of the {image|vision} classifier
{label|annotate|tag} a {training|evaluation} dataset of support tickets
{reproduce|triage|analyse} a startup crash of the {Android|mobile} app
{shorten|accelerate|speed up} the {compile|build} time of the monorepo
{patch|close|mitigate} a cross-site scripting {vulnerability|hole}
{quieten|reduce|tame} noisy {on-call|pager} alerts
{document|describe|specify} the public REST {endpoints|routes}
{split|refactor|decompose} a {huge|sprawling} controller class
{repair|debug|restore} the OAuth login {redirect|callback}
{generate|render|produce} PDF invoices for {subscribers|clients}
{scrape|extract|collect} prices from a competitor's {website|catalogue}
{reconnect|keep alive|recover} dropped websocket {connections|sessions}
{compress|resize|convert} uploaded {photos|pictures} into thumbnails
{fix|repair|decode} garbled {Unicode|accented} characters in names
{reduce|remove|explain} replication lag on the read {replica|standby}
{schedule|automate|run} the weekly sales {report|summary}
{reconcile|repair|resolve} drift in the Terraform {state|plan}
{review|assess|vet} a {large|long} pull request from a contractor
{anonymise|redact|scrub} personal data in the {logs|audit trail}
{estimate|forecast|plan} server capacity for the {holiday|Christmas} peak""".splitlines()

FRAMES = (
    "{}",
    "Please {}",
    "I need to {} today",
    "Can you {} for the platform team?",
    "We have to {} before Friday",
    "Help me {}, it is urgent",
    "Ticket {number}: {}",
    "The next job is to {}",
)

STRATEGIES = (
    "reproduce it in isolation",
    "bisect the recent changes",
    "follow the official guide",
    "copy a working example",
    "add logging and watch",
    "rewrite the part from scratch",
    "write a script for it",
    "do not write a script for it",
    "work in small steps",
    "ask the previous owner",
    "use an existing library",
    "measure before changing anything",
)


def worded(kind: int, chance: random.Random) -> str:
    task = re.sub(r"\{(.+?)\}", lambda group: chance.choice(group[1].split("|")), KINDS[kind])
    return chance.choice(FRAMES).format(task, number=chance.randrange(100, 10_000))


class NoMemory:
    def advice(self, kind: int, task: str) -> str | None:
        return None

    def record(self, kind: int, task: str, strategy: str, worked: bool) -> None:
        pass

    def rest(self) -> None:
        pass


class LastSuccess(NoMemory):
    """It is told each task's kind, which Dreamwell has to work out from the words."""

    def __init__(self) -> None:
        self.last: dict[int, str] = {}

    def advice(self, kind: int, task: str) -> str | None:
        return self.last.get(kind)

    def record(self, kind: int, task: str, strategy: str, worked: bool) -> None:
        if worked:
            self.last[kind] = strategy


class Lessons(NoMemory):
    """With the default settings. A round takes an hour, so it distils every sixth."""

    def __init__(self, model: str) -> None:
        self.now = datetime(2026, 1, 1, tzinfo=UTC)
        self.well = Dreamwell(":memory:", model=model, config={}, clock=lambda: self.now)

    def advice(self, kind: int, task: str) -> str | None:
        return next((each.strategy for each in self.well.suggest(task) if not each.warning), None)

    def record(self, kind: int, task: str, strategy: str, worked: bool) -> None:
        self.well.learn(task, strategy, "success" if worked else "failure")

    def rest(self) -> None:
        self.now += timedelta(hours=1)
        self.well.upkeep()


def simulate(agent: NoMemory, seed: int) -> dict[int, tuple[float, float]]:
    """At every tenth round: the share of kinds whose best comes first, and of recent successes."""
    chance, probes = random.Random(seed), random.Random(-seed)
    kinds = range(len(KINDS))
    options = [chance.sample(STRATEGIES, len(RATES)) for _ in kinds]  # worst first

    def pick(kind: int, task: str) -> str:
        advice, at_random = agent.advice(kind, task), chance.choice(options[kind])
        return advice if chance.random() < FOLLOWS and advice in options[kind] else at_random

    curve, outcomes = {}, []
    for round in range(1, 2 * ROUNDS + 1):
        for kind in chance.sample(kinds, len(kinds)):
            task = worded(kind, chance)
            strategy = pick(kind, task)
            outcomes.append(chance.random() < RATES[options[kind].index(strategy)])
            agent.record(kind, task, strategy, outcomes[-1])
        agent.rest()
        if round % STEP == 0:
            first = [
                agent.advice(kind, worded(kind, probes)) == options[kind][-1] for kind in kinds
            ]
            curve[round], outcomes = (mean(first), mean(outcomes)), []
        if round == ROUNDS:
            options = [each[::-1] for each in options]
    return curve


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", action="append", help="may be repeated; none and minilm")
    parser.add_argument("--seeds", type=int, default=2, help="how many runs to average")
    parser.add_argument("--first-seed", type=int, default=1)
    arguments = parser.parse_args()
    agents = {"no memory": NoMemory, "repeat the last success": LastSuccess}
    for model in arguments.model or ("none", "minilm"):
        agents[f"lessons, model {model}"] = lambda model=model: Lessons(model)

    rounds = range(STEP, 2 * ROUNDS + 1, STEP)
    print("Best strategy advised first, in % of kinds (and successes, in % of attempts)\n")
    print("| Attempts a kind |", " | ".join(map(str, rounds)), "|")
    print("|---" * (len(rounds) + 1) + "|")
    by_seed = defaultdict(list)
    for name, agent in agents.items():
        seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
        curves = [simulate(agent(), seed) for seed in seeds]
        means = [[100 * mean(curve[at][n] for curve in curves) for n in (0, 1)] for at in rounds]
        print(f"| {name} |", " | ".join(f"{a:.0f} ({b:.0f})" for a, b in means), "|", flush=True)
        by_seed[name] += [f"{c[ROUNDS][0]:.0%} and {c[2 * ROUNDS][0]:.0%}" for c in curves]
    print(f"\nEach seed, after {ROUNDS} attempts and {ROUNDS} after the swap")
    for name, results in by_seed.items():
        print(f"{name}: {'; '.join(results)}")


if __name__ == "__main__":
    main()
