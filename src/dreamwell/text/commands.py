"""Reading shell commands: their steps, their forms, and whether they are safe to suggest."""

import re
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

_LONGEST = 300
_HERE_DOCUMENT = re.compile(r"<<-?\s*(['\"]?)(\w+)\1([^\n]*)\n.*?(?:\n\s*\2\b|\Z)", re.DOTALL)
_WORD = re.compile(r"""&&|\|\|?|[;\n]|(?:"(?:\\.|[^"\\])*"|'[^']*'|\d?>&\d|[^\s;|&]|&(?!&))+""")
_JOINS = ("&&", "||", "|", ";")
_ASSIGNMENT = re.compile(r"\w+=")
_SUBCOMMAND = re.compile(r"[a-z][a-z:_-]*")
_COMMAND_LINE = re.compile(r"[\w./=-]+(?: [^(){}\n]*)?")
_WRITERS = ("echo", "printf")
_LOOKS = frozenset(
    """ls pwd cd cat head tail less grep rg find fd which whereis type echo printf wc file stat
    tree du df ps env printenv sed awk sort uniq diff true sleep date whoami uname lsof jq
    test""".split()
)
_ASKS = frozenset(
    """--version -V version --help -h help status log diff show list ls ps logs heads history info
    branch remote current get describe inspect""".split()
)
_RUNNERS = frozenset("run exec x dlx compose -m".split())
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


def compact(command: str) -> str:
    """The command on one line, without the scripts and file contents that it carries."""
    words: list[str] = []
    program = ""
    for word in _WORD.findall(_HERE_DOCUMENT.sub(r"<<…\3", command.replace("\\\n", " "))):
        word = ";" if word == "\n" else word
        program = "" if word in _JOINS else program or word
        is_content = word[0] in "'\"" and ("\n" in word or len(word) > 80 or program in _WRITERS)
        if word != ";" or (words and words[-1] not in _JOINS):
            words.append('"…"' if is_content else word)
    line = " ".join(words).removesuffix(" ;")
    return line if len(line) <= _LONGEST else line[: _LONGEST - 1] + "…"


def steps(command: str) -> list[list[str]]:
    """The words of each program that it runs."""
    return [words for words, _ in _joined(command)]


def forms(command: str) -> list[str]:
    """A short name for each step whose failure would fail the whole, such as `npm test`."""
    found: list[str] = []
    for words, join in _joined(command):
        if join == "|" or words[-1] in ("--version", "--help"):
            continue  # its exit code is lost, or says nothing of real work
        found = [] if join in (";", "||") else [*found, form_of(words)]
    return list(dict.fromkeys(filter(None, found)))


def form_of(step: list[str]) -> str:
    """The program, with the words that choose what it does."""
    program, *rest = bare(step) or [""]
    if program == "cd":
        return " ".join([program, *rest[:1]])
    named = [program]
    for word in rest[:3]:
        if (len(named) > 1 and named[-1] not in _RUNNERS) or not (
            word in _RUNNERS or _SUBCOMMAND.fullmatch(word)
        ):
            break
        named.append(word)
    return " ".join(named)


def bare(step: list[str]) -> list[str]:
    """A step without the variables that are set before it."""
    return step[next((at for at, w in enumerate(step) if not _ASSIGNMENT.match(w)), len(step)) :]


def only_looks(command: str) -> bool:
    """Whether it changes and tests nothing, as `ls` and `git status` do."""
    return all(_looks(bare(step)) for step in steps(command))


def _looks(step: list[str]) -> bool:
    if not step or any(word.startswith(">") or word == "-i" for word in step):
        return not step
    return step[0] in _LOOKS or not _ASKS.isdisjoint(step[1:4])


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
    return set(map(_last_part, words)) - _RUNNERS


def _last_part(word: str) -> str:
    return word.rstrip("/").rpartition("/")[2]


def main_step(command: str) -> list[str]:
    """The step that the others lead up to, apart from where it sends its errors."""
    every = [words for words, _ in _joined(command)]
    acting = [step for step in every if not _looks(bare(step))]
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
    return [" ".join(step) for step in before if step[0] == "cd" or not _looks(bare(step))]


def _joined(command: str) -> list[tuple[list[str], str]]:
    """Each step, with the operator that follows it."""
    found: list[tuple[list[str], str]] = []
    words: list[str] = []
    for word in _WORD.findall(command):
        if word in _JOINS:
            found.append((words, word))
            words = []
        else:
            words.append(word)
    return [each for each in [*found, (words, "")] if each[0]]
