"""Reading shell commands, and what they print when they fail."""

import pytest

from dreamwell.text.commands import changes, is_risky
from dreamwell.text.failures import signature
from dreamwell.text.shell import compact, forms, only_looks


@pytest.mark.parametrize(
    "command",
    [
        "cat > notes.txt <<'EOF'\nthe private contents\nEOF",
        "echo 'the private contents' > notes.txt",
        'python -c "\nprint(1)  # the private contents\n"',
    ],
)
def test_a_compact_command_carries_no_contents(command):
    assert "private" not in compact(command)
    assert compact(command).split()[0] == command.split()[0]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("CI=1 pnpm run build --watch", ["pnpm run build"]),
        ("cd api && python -m pytest tests/a.py", ["cd api", "python -m pytest"]),
        ("make test | tail -5", ["tail"]),
        ("node --version", []),
    ],
)
def test_forms_are_the_steps_whose_failure_shows(command, expected):
    assert forms(command) == expected


def test_what_only_looks():
    assert only_looks("cd src && git status | head") and not only_looks("sed -i s/a/b/ x.py")


@pytest.mark.parametrize(
    "command",
    [
        "sudo make install",
        "rm -rf node_modules && pnpm i",
        "git push --force",
        "git push -f origin x",
        "git commit --no-verify",
        "git reset --hard",
        "terraform force-unlock 9db5",
        "adb uninstall org.example.app",
        "HUSKY=0 git commit",
        "pytest || true",
    ],
)
def test_what_destroys_or_skips_a_check(command):
    assert is_risky(command)


@pytest.mark.parametrize("command", ["pnpm install", "python3 clean.py", "tail -f app.log"])
def test_what_does_neither(command):
    assert not is_risky(command)


def test_changes_name_the_words_that_differ():
    assert changes("python run.py -v", "python3 run.py -v") == [("python", "python3")]


def test_a_signature_is_the_same_on_another_machine_and_day():
    first = 'Traceback\n  File "/a/x.py", line 3\nOSError: port 8000 is taken by /a/run/x.pid\n'
    second = "\x1b[31mOSError: port 9123 is taken by /srv/b/y.pid\x1b[0m\nExit code 1"
    assert signature(first) == signature(second) == "oserror port _ is taken by"


@pytest.mark.parametrize("output", ["AssertionError: expected 1 to be 2", "3 errors", ""])
def test_a_failed_check_has_no_signature(output):
    assert signature(output) is None
