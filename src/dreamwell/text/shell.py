"""The syntax of shell commands: their steps and their forms. Every tool hook imports it."""

import re

_LONGEST = 300
_HERE_DOCUMENT = re.compile(r"<<-?\s*(['\"]?)(\w+)\1([^\n]*)\n.*?(?:\n\s*\2\b|\Z)", re.DOTALL)
_WORD = re.compile(r"""&&|\|\|?|[;\n]|(?:"(?:\\.|[^"\\])*"|'[^']*'|\d?>&\d|[^\s;|&]|&(?!&))+""")
_JOINS = ("&&", "||", "|", ";")
_ASSIGNMENT = re.compile(r"\w+=")
_SUBCOMMAND = re.compile(r"[a-z][a-z:_-]*")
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
RUNNERS = frozenset("run exec x dlx compose -m".split())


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
        if (len(named) > 1 and named[-1] not in RUNNERS) or not (
            word in RUNNERS or _SUBCOMMAND.fullmatch(word)
        ):
            break
        named.append(word)
    return " ".join(named)


def bare(step: list[str]) -> list[str]:
    """A step without the variables that are set before it."""
    return step[next((at for at, w in enumerate(step) if not _ASSIGNMENT.match(w)), len(step)) :]


def only_looks(command: str) -> bool:
    """Whether it changes and tests nothing, as `ls` and `git status` do."""
    return all(looks(bare(step)) for step in steps(command))


def looks(step: list[str]) -> bool:
    if not step or any(word.startswith(">") or word == "-i" for word in step):
        return not step
    return step[0] in _LOOKS or not _ASKS.isdisjoint(step[1:4])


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
