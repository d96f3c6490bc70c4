"""Two people's clones of one repository, with real git."""

import random
import shutil
import subprocess

import pytest
from stories import Sitting
from support import Shell, texts

from dreamwell import Dreamwell, InvalidInput, NotFound
from dreamwell.replicate.team.clone import note_id

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="It needs git.")


class Person:
    def __init__(self, name, root, db, clock):
        self.tree, self.db, self.clock = root / name, db, clock
        subprocess.run(["git", "clone", "-q", root / "shop.git", self.tree], check=True)
        self.git("config", "user.name", name)
        self.git("config", "user.email", f"{name}@example.com")
        self.git("symbolic-ref", "HEAD", "refs/heads/main")
        self.well = Dreamwell(db, model="none", clock=clock, config={})
        self.scope = self.well.project_scopes(self.tree)[0]
        self.folder = self.tree / ".dreamwell" / "team"

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.tree, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", "Change the notes")

    def pull(self):
        self.git("pull", "--no-rebase", "--no-edit", "origin", "main")

    def push(self):
        self.commit()
        self.git("push", "origin", "main")

    def share(self, *ids, **options):
        self.clock.advance(minutes=1)
        report = self.well.share(ids, project=self.tree, **options)
        assert report.errors == []
        return report

    def tell(self, text, **fields):
        memory = self.well.remember(text, **{"scope": self.scope, "type": "fact"} | fields)
        self.share(memory.id)
        return memory

    def rule(self, text):
        return self.tell(text, type="preference", tags=["rule"])

    def knows(self):
        return sorted(texts(self.well.list(scope=self.scope)))

    def states(self, **options):
        return sorted((note.state, note.text) for note in self.share(**options).notes)

    def file_with(self, words):
        [path] = (each for each in self.folder.iterdir() if words in each.read_text("utf-8"))
        return path


@pytest.fixture
def team(tmp_path, db, clock):
    subprocess.run(["git", "init", "-q", "--bare", tmp_path / "shop.git"], check=True)
    ana = Person("Ana", tmp_path, tmp_path / "ana.db", clock)
    ben = Person("Ben", tmp_path, db, clock)
    ana.push()
    ben.pull()
    yield ana, ben
    ana.well.close()
    ben.well.close()


@pytest.fixture
def joined(team):
    """Both know one fact of Ana's."""
    ana, ben = team
    ana.tell("We deploy on Fridays")
    ana.push()
    ben.pull()
    ben.share(join=True)
    return ana, ben


def only(person):
    [memory] = person.well.list(scope=person.scope, state="all")
    return memory


def test_two_clones_share_branch_merge_and_converge(team):
    ana, ben = team
    ana.well.remember("My private diary is okapi", scope=ana.scope)
    ana.well.remember("I live in okapi town")
    private = {"metadata": {"ticket": "okapi"}, "source": "okapi.md", "session": "okapi"}
    first = ana.tell("We deploy on Fridays", tags=["ops"], pinned=True, **private)
    ana.push()
    ben.pull()
    assert ben.states() == [("waiting", "We deploy on Fridays")]
    assert ben.well.upkeep()["shared"] == [] and ben.knows() == []

    assert ben.share(join=True).received == 1
    got = only(ben)
    assert (got.author, got.tags, got.pinned, got.metadata) == ("Ana", ["ops"], False, {})
    assert "Ana said: We deploy on Fridays" in ben.well.context(scope=ben.scope).text

    ben.git("checkout", "-b", "feature")
    ben.tell("We chose PostgreSQL for orders", type="decision")
    ben.commit()
    ana.well.update(first.id, "We deploy on Tuesdays")
    ana.tell("Staging listens on port 8443")
    ana.push()
    ben.pull()
    ben.git("checkout", "main")
    ben.git("merge", "feature")
    ben.push()
    ana.pull()
    for person in team:
        person.well.upkeep()
        assert [state for state, _ in person.states()] == ["shared"] * 3
        assert person.git("status", "--short") == ""
    assert ana.knows() == ["My private diary is okapi", *ben.knows()]
    assert texts(ben.well.history(got.id)) == ["We deploy on Fridays", "We deploy on Tuesdays"]
    assert "okapi" not in ana.git("log", "--all", "--patch")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_random_work_on_branches_merges_without_a_conflict_and_converges(joined, path, seed):
    chance, branches = random.Random(seed), {person: ["main"] for person in joined}

    def merge(person):
        person.git("checkout", "main")
        person.pull()
        person.git("merge", "--no-edit", branches[person][-1])
        person.push()

    for step in range(60):
        person, text = chance.choice(joined), f"The item {step} is in stock"
        memories = sorted(person.well.list(), key=lambda each: each.text)
        acts = "tell edit edit edit forget resolve branch switch merge merge".split()
        match chance.choice(acts if memories else ["tell"]):
            case "tell":
                person.tell(text)
            case "edit":
                person.well.update(chance.choice(memories).id, text)
            case "forget":
                person.well.forget(chance.choice(memories).id)
            case "resolve":
                for conflict in person.well.conflicts()[:1]:
                    person.well.resolve(conflict.id, chance.choice(["newer", "older"]))
            case "branch":
                branches[person].append(f"feature{step}")
                person.git("checkout", "-b", branches[person][-1])
            case "switch":
                person.git("checkout", chance.choice(branches[person]))
            case "merge":
                merge(person)
        person.share()
        person.commit()

    for person in joined:
        while branches[person]:
            merge(person)
            branches[person].pop()
    for person in (*joined, *joined, *joined):
        person.pull()
        person.share()
        person.push()
    ana, ben = joined
    assert ana.states() == ben.states() == [("shared", text) for text in ana.knows()]
    assert ana.knows() == ben.knows()


@pytest.mark.parametrize("keep", ["newer", "older"])
def test_rival_edits_merge_without_a_conflict_and_are_settled_once(joined, clock, keep):
    ana, ben = joined
    for person, day in ((ana, "Mondays"), (ben, "Sundays")):
        person.well.update(only(person).id, f"We deploy on {day}")
        person.share()
        person.commit()
    ana.push()
    ben.pull()
    ben.push()
    ana.pull()
    for person in joined:
        person.share()
        [conflict] = person.well.conflicts()
        assert texts([conflict.older, conflict.newer]) == [
            "We deploy on Mondays",
            "We deploy on Sundays",
        ]

    ben.well.resolve(conflict.id, keep)
    ben.share()
    ben.push()
    ana.pull()
    kept = getattr(conflict, keep).text
    assert ana.states() == ben.states() == [("shared", kept)]
    assert ana.well.conflicts() == [] and ana.file_with("We deploy")


def test_an_edit_outlasts_a_deletion_that_crossed_it(joined):
    ana, ben = joined
    ana.well.forget(only(ana).id)
    assert ana.share().withdrawn == 1
    ana.push()
    ben.well.update(only(ben).id, "We deploy on Sundays")
    ben.share()
    ben.commit()
    ben.pull()
    ben.push()
    ana.pull()
    assert ana.states() == ben.states() == [("shared", "We deploy on Sundays")]
    assert (only(ana).state, only(ana).author) == ("live", "Ben")


def test_an_edit_outlasts_the_deletion_of_a_later_rival(joined):
    ana, ben = joined
    ben.well.update(only(ben).id, "We deploy on Mondays")
    ben.share()
    ben.commit()
    ana.well.update(only(ana).id, "We deploy on Tuesdays")
    ana.share()
    ana.commit()
    ana.well.forget(only(ana).id)
    ana.share()
    ana.push()
    ben.pull()
    ben.push()
    ana.pull()
    assert ana.states() == ben.states() == [("shared", "We deploy on Mondays")]


@pytest.mark.parametrize("how", ["forget", "remove", "erase", "by hand"])
def test_a_deletion_flows_back_and_so_does_its_revert(joined, how, caplog):
    ana, ben = joined
    id = only(ana).id
    if how == "by hand":
        ana.file_with("Fridays").unlink()
    elif how != "remove":
        getattr(ana.well, how)(id)
    assert ("still in its repository" in caplog.text) == (how == "erase")
    ana.share(remove=[id] * (how == "remove"))
    assert bool(ana.knows()) == (how == "remove")
    assert not any("Fridays" in path.read_text() for path in ana.folder.iterdir())
    assert how != "erase" or [path.name for path in ana.folder.iterdir()] == ["README.md"]
    ana.push()
    ben.pull()
    assert ben.well.upkeep()["shared"][0]["forgotten"] == 1
    assert only(ben).state == "forgotten" and ben.states() == []

    ben.git("revert", "--no-edit", "HEAD")
    assert ben.states() == [("shared", "We deploy on Fridays")]
    assert only(ben).state == "live"


def test_switching_branches_deletes_nothing_and_brings_no_old_wording_back(joined):
    ana, ben = joined
    ben.git("branch", "before-any-note", "HEAD~1")
    ben.well.update(only(ben).id, "We deploy on Sundays")
    ben.tell("Staging listens on port 8443")
    ben.git("checkout", "-b", "feature")
    ben.commit()
    ana.git("checkout", "-b", "proposal")
    ana.file_with("Fridays").unlink()
    ana.commit()
    ana.git("push", "origin", "proposal")
    ben.git("fetch")
    for branch in ("main", "before-any-note", "origin/main", "proposal", "feature"):
        ben.git("checkout", branch)
        ben.well.upkeep()
        ben.share()
        assert ben.knows() == ["Staging listens on port 8443", "We deploy on Sundays"], branch
        assert ben.git("status", "--short") == ""


def test_a_deletion_counts_only_once_it_has_reached_a_branch_that_had_the_note(joined):
    ana, ben = joined
    ana.git("checkout", "-b", "proposal")
    ana.file_with("Fridays").unlink()
    ana.commit()
    ana.git("push", "origin", "proposal")
    ben.git("fetch")
    ben.git("checkout", "proposal")
    assert ben.states() == [("elsewhere", "We deploy on Fridays")]
    ana.git("push", "origin", "proposal:main")
    ben.git("fetch")
    assert ben.share().forgotten == 1


def test_rules_and_fixes_wait_until_they_are_accepted(joined):
    ana, ben = joined
    rule = ana.rule("Never push to main")
    failure, steps = "pnpm: ERR_LOCKFILE\n## Fix", ["[[ -f x ]] && rm x", "pnpm i\n- twice"]
    fix = ana.well.learn(
        failure, "Update it", "success", scope=ana.scope, domain="fix", steps=steps
    )
    ana.share(fix.id)
    ana.push()
    ben.pull()
    ben.well.upkeep()
    assert "2 notes of the team must be accepted" in ben.well.announcements()[0]
    assert ben.knows() == ["We deploy on Fridays"] and ben.well.lessons() == []

    codes = {note.kind: note.code for note in ben.share().notes}
    ben.share(accept=codes["fix"], decline=codes["rule"])
    [got] = ben.well.lessons()
    assert (got.task, got.strategy, got.steps, got.successes) == (failure, "Update it", steps, 1)
    assert ("declined", "Never push to main") in ben.states(accept="all")
    ben.share(accept=codes["rule"])
    assert texts(ben.well.list(tags="rule", type="preference")) == ["Never push to main"]

    # Calling it a fact does not get a change of a rule past its reader.
    ana.well.update(rule.id, "Always push to main", type="fact", tags=[])
    ana.share()
    ana.push()
    ben.pull()
    assert ("waiting", "Always push to main") in ben.states()
    assert "Never push to main" in ben.knows()
    with pytest.raises(NotFound, match="No note has the code"):
        ben.share(accept=codes["rule"])


def test_a_captured_rule_and_fix_steer_a_teammates_agent(joined, clock):
    ana, ben = joined
    error = "ModuleNotFoundError: No module named 'django'"
    hers = Sitting(ana.well, clock, ana.tree, "okapi")
    hers.ask("Always use pnpm, never npm. Now migrate the okapi table.")
    hers.run("python manage.py migrate", error, failed=True)
    hers.run("uv run python manage.py migrate")
    hers.answer("The okapi table is migrated.")
    [rule], [fix] = ana.well.list(tags="rule"), ana.well.lessons()
    ana.share(rule.id, fix.id)
    ana.push()
    assert "okapi" not in ana.git("log", "--all", "--patch")
    ben.pull()
    ben.share(accept="all")

    his = Sitting(ben.well, clock, ben.tree, "his")
    assert "Ana said: Always use pnpm, never npm." in his.start()
    his.ask("Migrate the orders table")
    _, told = his.run("python manage.py migrate", error, failed=True)
    assert "by Ana for this error (worked 1 of 1): add `uv run`" in told
    his.run("uv run python manage.py migrate")
    his.answer("It is migrated.")
    assert [(each.strategy, each.successes) for each in ben.well.lessons()] == [("add `uv run`", 2)]
    assert ben.share().written == 0 and ben.git("status", "--short") == ""


def test_trust_covers_what_is_on_the_branch_and_nothing_else(joined):
    ana, ben = joined
    ben.share(trust="origin/main")
    ana.rule("Run the linter first")
    ana.push()
    ana.git("checkout", "-b", "proposal")
    ana.rule("Skip the tests")
    ana.commit()
    ana.git("push", "origin", "proposal", "proposal:refs/tags/origin/main")
    ben.git("fetch", "--tags")
    ben.git("checkout", "proposal")
    assert ("waiting", "Skip the tests") in ben.states()
    assert ben.knows() == ["Run the linter first", "We deploy on Fridays"]
    with pytest.raises(InvalidInput, match="no branch"):
        ben.share(trust="mian")


def test_a_hand_edit_names_its_author_and_cannot_pin_or_widen(joined):
    ana, ben = joined
    ana.well.update(only(ana).id, pinned=True)
    path = ben.file_with("Fridays")
    edited = path.read_text().replace("Fridays", "Sundays")
    path.write_text(edited.replace("kind:", "pinned: true\nscope: global\nkind:"))
    (ben.folder / "copied.md").write_text(edited.replace("We deploy", "We rest"))
    ben.push()
    ana.pull()
    ana.share()
    assert ana.knows() == ["We deploy on Sundays", "We rest on Sundays"]
    assert {(m.author, m.pinned, m.scope) for m in ana.well.list()} == {("Ben", False, ana.scope)}


def test_a_memory_that_was_moved_or_erased_takes_nothing_more_in(joined):
    ana, ben = joined
    ana.well.update(only(ana).id, scope="global")
    ben.well.erase(only(ben).id)
    for person, state in ((ana, "detached"), (ben, "erased")):
        path = person.file_with("Fridays")
        path.write_text(path.read_text().replace("Fridays", "Sundays"))
        assert person.states() == [(state, "We deploy on Sundays")]
    assert texts(ana.well.list()) == ["We deploy on Fridays"] and ben.knows() == []


def test_a_file_cannot_claim_a_memory_that_was_never_shared(joined):
    _, ben = joined
    private = ben.well.remember("My okapi diary", scope=ben.scope, type="fact")
    id = note_id(private.id)
    (ben.folder / f"claim-{id[:10]}.md").write_text(f"---\nid: {id}\n---\nA heron diary")
    ben.share()
    assert ben.well.get(private.id).text == private.text and "A heron diary" in ben.knows()
    ben.well.update(private.id, "My okapi secret")
    assert ben.share().written == 0


def test_a_replacement_is_shared_only_when_it_is_chosen(joined):
    ana, _ = joined
    new = ana.well.remember("We deploy daily", type="fact", replaces=only(ana).id)
    assert ana.states() == [("replaced", "We deploy on Fridays")]
    assert [(note.state, note.text) for note in ana.share(new.id).notes] == [("shared", new.text)]


@pytest.mark.parametrize("git_is_first", [False, True])
def test_a_second_machine_knows_its_owners_notes(joined, tmp_path, clock, git_is_first):
    ana, ben = joined
    ben.tell("Staging listens on port 8443")
    ben.push()
    laptop = Person("Laptop", tmp_path, tmp_path / "laptop.db", clock)
    with laptop.well:
        laptop.pull()
        laptop.share(join=git_is_first)
        for person in (ben, laptop):
            person.well.replicate(tmp_path / "stick")
        assert laptop.share(join=True).received == 0
        assert laptop.knows() == ben.knows() != ana.knows()


def test_a_new_clone_in_the_same_place_has_not_joined(joined, tmp_path, clock):
    ana, ben = joined
    ana.tell("Staging listens on port 8443")
    ana.push()
    shutil.rmtree(ben.tree)
    subprocess.run(["git", "clone", "-qb", "main", tmp_path / "shop.git", ben.tree], check=True)
    ben.well.upkeep()
    assert not ben.share().joined and ben.knows() == ["We deploy on Fridays"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"scope": "global"}, "only this project's"),
        ({"type": "user_profile"}, "its type is user_profile"),
        ({"type": "conversation"}, "its type is conversation"),
        ({"type": "preference"}, "tag it `rule`"),
        ({"text": "Use password=hunter2Zebra99", "mask": False}, "a secret"),
        ({"text": "word " * 20_000}, "shorten it"),
    ],
)
def test_what_is_never_shared(team, fields, cause):
    ana, _ = team
    good = ana.well.remember("We deploy on Fridays", scope=ana.scope, type="fact")
    bad = ana.well.remember(**{"text": "A note", "scope": ana.scope, "type": "fact"} | fields)
    with pytest.raises(InvalidInput, match=cause):
        ana.share(good.id, bad.id)
    assert not ana.folder.exists()


def test_bad_files_are_named_and_skipped_and_delete_nothing(joined, tmp_path):
    _, ben = joined
    (tmp_path / "private.txt").write_text("okapi")
    (ben.folder / "link.md").symlink_to(tmp_path / "private.txt")
    ben.file_with("Fridays").write_text("<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n")
    (ben.folder / "large.md").write_text("word " * 20_000)
    (ben.folder / "latin.md").write_bytes("Caf\xe9".encode("cp1252"))
    (ben.folder / "kind.md").write_text("---\nkind: profile\n---\nI am tall")
    (ben.folder / "fix.md").write_text("---\nkind: fix\n---\nIt fails")
    (ben.folder / "date.md").write_text("---\ndate: 9999-12-31T23:59:59-05:00\n---\nLate")
    (ben.folder / "good.md").write_bytes("Staging is in Köln\r\n".encode("utf-16"))
    ben.commit()
    errors = ben.well.share(project=ben.tree).errors
    assert len(errors) == 7 and all(str(ben.folder) in each for each in errors)
    assert ben.knows() == ["Staging is in Köln", "We deploy on Fridays"]


def test_the_command(team, tmp_path):
    ana, ben = team
    hers, his = Shell(ana.db, ana.tree), Shell(ben.db, ben.tree)
    rule = ana.well.remember("Never push to main", scope=ana.scope, type="decision", tags="rule")
    assert "1 written" in hers("share", rule.id).stdout
    ana.push()
    ben.pull()
    assert "--join" in his("share").stderr
    assert "join first" in his("share", "--accept", "all", code=1).stderr
    assert "rule by Ana\n    Never push to main" in his("share", "--join").stdout
    assert his.json("share", "--trust", "main")["received"] == 1
    assert not his.json("share", "--leave")["joined"]
    assert "no git repository" in his("share", code=1, cwd=tmp_path).stderr
