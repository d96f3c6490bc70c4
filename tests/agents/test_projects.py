"""A project is its repository, wherever it lies."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support import texts

from dreamwell import AccessDenied, Dreamwell, InvalidInput, NotFound
from dreamwell.project import canonical_remote, is_a_project, path_scopes

SSH, HTTPS = "git@github.com:ana/shop.git", "https://ana:hunter2@github.com/Ana/shop"


def git(folder, *arguments):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


@pytest.fixture
def clone(repository):
    def clone(name, remote):
        git(folder := repository(name), "remote", "add", "origin", remote)
        return folder

    return clone


@pytest.fixture
def tell(well):
    return lambda folder, text: well.remember(text, scope=well.project_scopes(folder)[0])


@pytest.fixture
def known(well):
    return lambda folder: texts(well.list(scope=well.project_scopes(folder)))


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("github.com/ana/shop", [SSH, HTTPS, "ssh://git@ssh.github.com:443/ana/shop.git/"]),
        ("example.com/a/Shop", ["ssh://git@example.com:2222/a/Shop", "http://example.com/a/Shop"]),
        ("example.com:3000/a/b", ["https://x:p@ss/w@example.com:3000/a/b.git?token=t"]),
        ("example.com/~ana/app", ["ana@example.com:app.git", "ssh://example.com/~ana/app"]),
        (
            "dev.azure.com/org/web/shop",
            [
                "git@ssh.dev.azure.com:v3/org/web/shop",
                "https://org@dev.azure.com/org/web/_git/shop",
            ],
        ),
    ],
)
def test_a_remote_has_one_name(name, spellings):
    assert {canonical_remote(each, Path()) for each in spellings} == {name}


def test_clones_worktrees_and_other_machines_share(well, clone, tell, known, stored_bytes):
    first, second = clone("shop", HTTPS), clone("again/store", SSH)
    tell(first, "Prices are in cents")
    git(first, "commit", "--allow-empty", "-m", "start")
    git(first, "worktree", "add", tree := first.parent / "tree")
    git(first.parent, "clone", first, local := first.parent / "local")
    (first / "src").mkdir()
    for folder in (second, tree, local, first / "src"):
        assert known(folder) == ["Prices are in cents"]
    with Dreamwell(":memory:", model="none") as elsewhere:
        assert elsewhere.project_scopes(second) == well.project_scopes(first)
    assert b"hunter2" not in stored_bytes()


def test_a_moved_repository_keeps_its_memories_and_its_old_place_has_none(shell, repository):
    bakery = repository("bakery")
    shell("remember", "I prefer metric weights", "--scope", ".", cwd=bakery)
    moved = bakery.rename(bakery.with_name("bakehouse"))
    assert shell.json("list", "--scope", ".", cwd=repository("bakery")) == []
    assert "metric" in shell("recall", "metric", "--scope", ".", cwd=moved).stdout


def test_unrelated_repositories_never_share(clone, repository, tell, known, home):
    shop = clone("shop", SSH)
    git(shop, "commit", "--allow-empty", "-m", "start")
    tell(shop, "Prices are in cents")
    copy = shutil.copytree(shop, shop.with_name("copy"))
    git(copy, "remote", "set-url", "origin", "git@github.com:ana/blog.git")
    namesake = clone("other/shop", "git@github.com:ben/shop.git")
    git(namesake, "remote", "add", "upstream", SSH)
    (namesake / "config").write_text(f'[remote "origin"]\nurl = {SSH}\n')
    assert known(copy) == known(namesake) == known(repository("third/shop")) == []
    shutil.rmtree(shop)
    assert known(clone("shop", "git@github.com:ana/games.git")) == []
    git(home, "init")
    tell(home / "a", "Dotfiles are no project")
    assert known(home / "b") == [] and not is_a_project(home)


def test_an_empty_git_folder_makes_no_repository(tmp_path, tell, known):
    (tmp_path / ".git").mkdir()
    tell(tmp_path / "a", "Prices are in cents")
    assert known(tmp_path / "b") == [] and not any((tmp_path / ".git").iterdir())


def test_memories_follow_a_new_remote_and_leave_a_template_empty(clone, repository, tell, known):
    first, second = clone("first", SSH), clone("second", SSH)
    tell(first, "Prices are in cents")
    assert known(second)
    git(first, "remote", "set-url", "origin", renamed := "git@github.com:ana/market.git")
    assert known(first) == known(clone("third", renamed)) == ["Prices are in cents"]
    git(second, "remote", "set-url", "origin", "git@github.com:ana/blog.git")
    assert known(second) == known(clone("fourth", SSH)) == []

    tell(young := repository("young"), "It had no remote")
    git(young, "remote", "add", "origin", published := "git@github.com:ana/young.git")
    assert known(young) == known(clone("fifth", published)) == ["It had no remote"]


def test_scopes_that_went_by_path_are_kept_and_merged_only_when_asked(well, shell, clone, known):
    first, second = clone("first", SSH), clone("second", HTTPS)
    [older], [newer] = path_scopes(first), path_scopes(second)
    well.remember("Prices are in cents", scope=older)
    well.remember("Ovens are off on Sunday", scope=newer)
    assert known(first) == known(clone("third", SSH)) == ["Prices are in cents"]
    assert known(second) == ["Ovens are off on Sunday"]
    [notice] = well.doctor().notices
    assert "Moved 1 memory" in shell(*notice.split("`")[1].split()[1:]).stdout
    assert len(known(first)) == 2 and known(first) == known(second) == texts(well.list(scope=newer))
    assert well.doctor().notices == []
    well.remember("An older program wrote this", scope=newer)
    assert len(known(first)) == 3


def test_a_project_follows_its_scope_through_names_of_your_own(well, shell, project, tell):
    tell(project, "Prices are in cents")
    shell("rename-scope", ".", "shop", cwd=project)
    assert well.project_scopes(project) == ("shop", "global")
    well.rename_scope("shop", "store")
    assert well.project_scopes(project) == ("store", "global")


def test_capture_stays_off_for_a_project_that_went_by_path(well, clone):
    shop = clone("shop", SSH)
    well.capturing(path_scopes(shop)[0], False)
    assert not well.capturing(well.project_scopes(shop)[0])


def test_a_merge_keeps_history_turns_lessons_and_the_later_of_two_keys(well, clock):
    well.remember("The port is 1", key="port", scope="b", created_at="2026-01-01")
    well.remember("The oven is gas", key="oven", scope="a", created_at="2026-01-01")
    well.remember("The port is 2", key="port", scope="a", created_at="2026-02-01")
    well.remember("The port is 3", key="port", scope="a", created_at="2026-04-01")
    well.remember("The oven is electric", key="oven", scope="b", created_at="2026-02-01")
    said = [{"role": "user", "content": text} for text in ("Is rye sour?", "Rye is sour")]
    question, _ = well.remember_messages(said, scope="a", session="s")
    well.learn("proof the dough", "wait a night", "success", scope="a")
    well.capturing("a", False)
    assert well.rename_scope("a", "b") == 6
    assert list(well.scopes()) == ["b"] and not well.capturing("b")
    assert well.get(key="port", scope="b").text == "The port is 3"
    assert well.get(key="oven", scope="b").text == "The oven is electric"
    assert texts(well.list(state="superseded")) == ["The port is 1", "The oven is gas"]
    assert "The port is 2" in texts(well.list(scope="b", as_of="2026-03-01"))
    assert texts(well.conversation(question.id)) == ["Is rye sour?", "Rye is sour"]
    assert well.suggest("proof the dough", scope="b")[0].uses == 1
    assert well.doctor().ok


def test_a_dream_can_be_undone_after_its_scope_has_moved(well):
    for text in ("My editor is Vim", "my editor is Vim!", "My editor is Zed"):
        well.remember(text, scope="a", dedupe=False)
    well.dream()
    well.rename_scope("a", "b")
    assert len(list(well.list())) == 2 and len(well.conflicts(scope="b")) == 1
    well.undo()
    assert well.scopes() == {"b": 3} and well.conflicts() == []


def test_what_cannot_be_renamed(well):
    well.remember("Prices are in cents", scope="a")
    with pytest.raises(NotFound, match="no scope 'b'"):
        well.rename_scope("b", "a")
    with pytest.raises(InvalidInput, match="already called"):
        well.rename_scope("a", "a")
    with pytest.raises(AccessDenied):
        well.scoped(["a", "b"]).rename_scope("a", "b")
