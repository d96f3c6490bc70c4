"""What an agent is told after three weeks of captured work in three projects."""

import json

import pytest
from stories import THREE_WEEKS, play, project_in

from dreamwell.text.passages import tokens_in

STORY = json.loads(THREE_WEEKS.read_text(encoding="utf-8"))
FAILURES = [
    (session["project"], step["input"]["command"], step["output"])
    for session in STORY
    for exchange in session["exchanges"]
    for step in exchange.get("steps", ())
    if step.get("failed")
]
RULES = {
    "we use pnpm": {"shop"},
    "Never commit straight to main": {"shop"},
    "Integer cents": {"shop"},
    "restate the code": {"shop", "api", "infra"},
    "never run force-unlock": {"infra"},
    "don't touch the payments": set(),
}
CURES = {
    "Query Engine": "binaryTargets",
    "Multiple head": "alembic merge heads",
    "heap out of memory": "vite.config.ts",
    "state lock": "never run force-unlock",
}


@pytest.mark.parametrize("model", ["none", pytest.param("minilm", marks=pytest.mark.slow)])
def test_nothing_has_to_be_told_twice(open_well, sit, clock, tmp_path, model):
    well = open_well(model)
    play(well, clock, tmp_path, STORY)

    def new_session(project):
        return sit(project_in(tmp_path, project), store=well)

    briefings = {name: new_session(name).start() for name in ("shop", "api", "infra")}
    assert {rule: {n for n, text in briefings.items() if rule in text} for rule in RULES} == RULES
    assert max(map(tokens_in, briefings.values())) < 600
    handoff = briefings["shop"].splitlines()[2]
    assert "branch refunds" in handoff and "webhook" in handoff
    for error, cure in CURES.items():
        project, command, output = next(each for each in FAILURES if error in each[2])
        _, told = new_session(project).run(command, output, failed=True)
        assert cure in told and "run `terraform force-unlock" not in told
