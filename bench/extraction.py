"""How well your LLM keeps a profile up to date, on the histories of change.

    python bench/extraction.py --endpoint URL --llm NAME [--language english] [--cases N] [--show]

Without --endpoint it takes `[memory.llm]` from your settings. The user says one thing, and five
weeks later another that ends it or, in the pairs that are both true, one that does not. A fact is
"noted" if it has a word that only its own side of the history has. No model judges.
"""

import argparse
import time
from collections import Counter
from datetime import timedelta

from changes import OURS, SCOPES, START
from sets import table

from dreamwell import Dreamwell
from dreamwell.text.terms import analyse


def own_terms(side, *others):
    """The terms that all texts of a side share, and that the others lack."""
    shared = set.intersection(*(set(analyse(text).terms) for text in side))
    return shared.difference(*(analyse(text).terms for text in others))


def has(facts, terms):
    return any(terms.intersection(analyse(fact.text).terms) for fact in facts)


def told(well, old, new, costs, show):
    """The facts that came from each of the two turns, as they stand in the end."""
    scope, added = next(SCOPES), []
    for n, text in enumerate((old, new)):
        turn = {"role": "user", "content": text, "created_at": START + timedelta(weeks=5 * n)}
        [stored] = well.remember_messages([turn], scope=scope)
        run = well.extract(scope=scope, session=stored.session)
        if not run.tokens:
            raise SystemExit(" ".join(run.errors))
        costs.update(requests=1, tokens=run.tokens, dropped=run.dropped, failed=len(run.errors))
        added.append([fact.id for fact in run.added])
    sides = [well.get(ids) for ids in added]
    for text, facts in zip((old, new), sides, strict=True) if show else ():
        print(text, *(f"  {fact.state}: {fact.text}" for fact in facts), sep="\n", flush=True)
    return sides


def live(facts):
    return [fact for fact in facts if fact.state == "live"]


def changes(well, tell, histories):
    for question, old_turn, new_turn, old_fact, new_fact in histories:
        was = own_terms((old_turn, old_fact), question, new_fact)
        now = own_terms((new_turn, new_fact), question, old_turn, old_fact)
        if was and now:  # otherwise no word tells the two apart
            old, new = tell(old_turn, new_turn)
            noted = has(old, was), has(live(new), now)
            replaced = all(noted) and not has(live(old), was)
            yield *noted, replaced, all(noted) and bool(well.conflicts(scope=new[0].scope))


def both_true(tell, pairs):
    for first, second in pairs:
        old, new = tell(first, second)
        kept = has(live(old), own_terms([first], second)), has(new, own_terms([second], first))
        yield all(kept), len(live(old)) < len(old)


def rows(names, outcomes):
    counts = map(sum, zip(*outcomes, strict=True))
    return [[name, f"{n} of {len(outcomes)}"] for name, n in zip(names, counts, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--endpoint")
    parser.add_argument("--llm", default="", help="the model's name")
    parser.add_argument("--key-variable", default="")
    parser.add_argument("--half", choices=["first", "second"], default="second")
    parser.add_argument("--language", choices=OURS["second"], default="english")
    parser.add_argument("--cases", type=int, help="the first so many of each kind")
    parser.add_argument("--show", action="store_true", help="print each turn's facts")
    options = parser.parse_args()
    llm = {"scopes": [], "timeout_secs": 600}
    if options.endpoint:
        llm |= {"endpoint": options.endpoint, "model": options.llm}
        llm |= {"api_key_env": options.key_variable}
    costs, started = Counter(), time.monotonic()
    with Dreamwell(":memory:", model="none", llm=llm) as well:

        def tell(old, new):
            return told(well, old, new, costs, options.show)

        changed = [*changes(well, tell, OURS[options.half][options.language][: options.cases])]
        kept = [*both_true(tell, OURS["both true"][options.language][: options.cases])]
    of_changes = ["Old fact noted", "New fact noted", "Both noted, and the old replaced"]
    of_changes += ["Both noted, and left as a conflict"]
    of_pairs = ["Both true: both kept", "Both true: one replaced"]
    print(table([["", "Cases"], *rows(of_changes, changed), *rows(of_pairs, kept)]))
    requests = costs["requests"]
    print(
        f"{requests} requests, of {costs['tokens'] // requests} tokens and "
        f"{(time.monotonic() - started) / requests:.1f} s each; {costs['failed']} failed. "
        f"{costs['dropped']} facts were dropped for their quotes."
    )


if __name__ == "__main__":
    main()
