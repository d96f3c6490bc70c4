"""Judging shell commands: how one differs from another, and whether it is safe to suggest."""

import re
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

from dreamwell.text.shell import RUNNERS, bare, looks, steps

_COMMAND_LINE = re.compile(r"[\w./=-]+(?: [^(){}\n]*)?")
_DESTROYS_OR_SKIPS = re.compile(
    r"\b(?:sudo|doas|su|rm|rmdir|shred|dd|mkfs\S*|truncate|dropdb|kill|pkill|killall|chown|prune"
    r"|destroy|uninstall|purge|flush(?:all|db)?|wipe|delete|drop|reset|clean|force-\w+"
    r"|remove-item)(?![\w./-])|--(?:force|no-verify|no-check|no-gpg|no-sandbox|no-preserve|insecure"
    r"|unsafe|skip|ignore|hard|break-system|legacy-peer|trusted-host|allow-|disable|dangerous"
    r"|accept-data-loss|deselect|fake|nogpg|no-strict|no-audit|no-frozen|delete|privileged)"
    r"|-auto-approve|-lock=false|\bgit\b.* (?:-f|-D|\+\S+|checkout (?:-- |\.)\S*|restore"
    r"|stash (?:drop|clear))(?!\S)|\bcommit\b.* -\w*n(?!\S)|\bcurl\b.* -\w*k|\bdown\b.* (?:-v"
    r"|--volumes)|\bchmod\b.* (?:-R|0?777)|\|\s*(?:(?:ba|z)?sh|true)\b|\b(?:SKIP\w*|\w*_SKIP\w*"
    r"|\w*NO_VERIFY|HUSKY|\w*REJECT_UNAUTHORIZED)=|(?:sslverify|strict-ssl|verify)[= ]false"
    r"|StrictHostKeyChecking|core\.hooksPath",
    re.IGNORECASE,
)
RIVALS = tuple(
    frozenset(group.split())
    for group in """npm pnpm yarn bun, npx pnpx bunx, pip pip3 uv poetry pipenv conda pdm,
    docker podman, terraform tofu, jest vitest mocha, pytest unittest, black ruff flake8 pylint,
    eslint biome, mvn gradle gradlew, make just, grep rg, rebase merge""".split(",")
)
"""Tools that do the same job, so that a rule for one is a rule against the others."""


class Change(NamedTuple):
    """The words that one command has in place of another's."""

    old: str
    new: str


def is_risky(command: str) -> bool:
    """Whether it destroys something or skips a check."""
    return _DESTROYS_OR_SKIPS.search(command) is not None


def quotes_a_risky_command(text: str) -> bool:
    """Prose has commands in backticks. A lone word there, such as `delete`, is a name."""
    quoted = (each for each in text.split("`")[1::2] if " " in each or each.startswith("--"))
    return any(is_risky(each) for each in quoted if _COMMAND_LINE.fullmatch(each))


def is_retry(failed: str, later: str) -> bool:
    """Whether a later command tries to do what the failed one did."""
    ours, theirs = _aims(failed), _aims(later)
    shared = len(ours & theirs)
    return (
        shared > 0
        and shared >= min(len(ours), len(theirs), 4) / 2
        and (shared > 1 or max(len(ours), len(theirs)) <= 2)
    )


def _aims(command: str) -> set[str]:
    """The words of its main step, with each path cut down to its last part."""
    words = (word for word in bare(main_step(command)) if not word.startswith("-"))
    return set(map(_last_part, words)) - RUNNERS


def _last_part(word: str) -> str:
    return word.rstrip("/").rpartition("/")[2]


def main_step(command: str) -> list[str]:
    """The step that the others lead up to, apart from where it sends its errors."""
    every = steps(command)
    acting = [step for step in every if not looks(bare(step))]
    first = [step for step in every if step[0] != "cd"][:1]
    return [word for word in (acting or first or every or [[]])[-1] if not word.startswith("2>")]


def changes(failed: str, later: str) -> list[Change]:
    """The steps that the later command drops or adds, and then the words of the main one."""
    old, new = main_step(failed), main_step(later)
    dropped, added = _lead_up(failed, old), _lead_up(later, new)
    found = [Change(f"{each} &&", "") for each in dropped if each not in added]
    found += [Change("", f"{each} &&") for each in added if each not in dropped]
    edits = SequenceMatcher(None, list(map(_last_part, old)), list(map(_last_part, new)), False)
    for tag, a, b, c, d in edits.get_opcodes():
        if b - a == d - c:
            pairs = zip(old[a:b], new[c:d], strict=True)
            found += [Change(*pair) for pair in pairs if pair[0] != pair[1]]
        elif tag != "equal":
            found.append(Change(" ".join(old[a:b]), " ".join(new[c:d])))
    return found


def _lead_up(command: str, main: list[str]) -> list[str]:
    before = takewhile(
        lambda step: [w for w in step if not w.startswith("2>")] != main, steps(command)
    )
    return [" ".join(step) for step in before if step[0] == "cd" or not looks(bare(step))]
