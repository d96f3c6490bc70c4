"""Finding the standing instructions in what a user typed, such as "never commit to main".

A wrong rule is repeated in every briefing, so when in doubt there is none.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

from dreamwell.text.passages import sentences
from dreamwell.text.traits import asks
from dreamwell.text.words.instructions import LANGUAGES

_LONGEST_SENTENCE = 300
_LONGEST_TYPED = 700  # characters; of more, only the two ends are taken for the user's own
_LONGEST_REASON = 160
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)|<(\w[\w-]*)>.*?</\1>|\"\"\".*?\"\"\"", re.DOTALL)
_QUOTED = re.compile(r'"[^"\n]{12,}"|“[^”\n]+”|«[^»\n]+»|「[^」\n]{8,}」|`[^`\n]*`')
_ANY_QUOTE = re.compile(r'"[^"]*"|“[^”]*”|«[^»]*»|「[^」]*」')
_OPENS_A_QUOTE = re.compile('["“«「]')
_PASTED_LINE = re.compile(r"^(?:\s{2,}(?![-*•\d])|\t|[>#$|+]|//|/\*|\[|\w+(?:Error|Warning)\b)")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
_LEADS_RULES = re.compile(
    r"rules?\b|remember|from now|going forward|in future|my preferences"
    r"|규칙|правил|规则|ルール|regla|regel"
)
_CLAUSE_BREAK = re.compile(
    r"[.;!,] |[。，、；]|\s(?=(?:but|not|never|instead of|rather than|statt|вместо)\b)"
    r"|(?<=말고)|(?<=ではなく)|(?=而不是)"
)
_DESCRIBES_THE_WORK = re.compile(r"\b(?:so|that|to|and) (?:always|never)")
_ONLY_LOOKS_ASKED = re.compile(
    r"how many times|сколько раз|cuántas veces|wie oft (?:noch|soll|muss)|몇 ?번.* 말|说了.*[遍次]"
    r"|^(?:can|could|would) you (?:please )?(?:always|never|stop)\b"
    r"|^(?:can|could|would) you .*(?:in (?:the )?future|from (?:now|here) on|going forward)"
)
_WE = re.compile(r"we |wir |мы |우리|我们|うち|usamos")
_CITES = re.compile(r"\b(?:says?|their|his|her|pasted?|from the|docs?|readme|page|file|guide)\b")


class Instruction(NamedTuple):
    text: str
    """The user's own words."""
    needs_context: bool
    for_a_while: bool
    everywhere: bool
    only_permits: bool
    """It lifts a rule if there is one on its subject, and is nothing otherwise."""


def instructions_in(turn: str, *, refuses: bool = False) -> list[Instruction]:
    """`refuses` says that the words are the reason for refusing a tool call."""
    lines = list(_typed_lines(turn))
    parts = [(each, listed) for line, listed in lines for each in _sentences(line)]
    sets_a_task = any(_is_task(each) for each, listed in parts if not listed)
    instructs = partial(
        _instructs, in_a_task=sets_a_task and not refuses, is_brief=len(turn) <= _LONGEST_TYPED
    )
    found = []
    for line, listed in lines:
        for run, only_permits in _runs(_sentences(line), bool if listed else instructs):
            text = ("" if run[0].endswith(("。", "！")) else " ").join(run)
            plain = _plain(text)
            objects = refuses or _opening("objects").match(_plain(line)) is not None
            found.append(
                Instruction(
                    text,
                    needs_context=objects or has_cue("points_back", _plain(run[0])),
                    for_a_while=has_cue("for_a_while", plain),
                    everywhere=has_cue("everywhere", _plain(turn if listed else text)),
                    only_permits=only_permits,
                )
            )
    return found


def has_cue(name: str, text: str) -> bool:
    return _pattern(name).search(text) is not None


def clauses(text: str) -> Iterator[tuple[str, bool]]:
    """The parts of an instruction in lower case, each with whether it forbids what it names."""
    for part in _CLAUSE_BREAK.split(_bare(text.lower().replace("’", "'"))):
        yield part, has_cue("forbids", part)


def _typed_lines(turn: str) -> Iterator[tuple[str, bool]]:
    """The lines that were not pasted, each with whether it is in a list of rules."""
    text = _CODE_BLOCK.sub("\n\n", turn).strip()
    paragraphs = re.split(r"\n\s*\n", text)
    if len(text) > _LONGEST_TYPED and not _leads_rules(text.partition("\n")[0]):
        ends = dict.fromkeys([paragraphs[0], paragraphs[-1]])
        introduces = any(line.rstrip().endswith((":", "：")) for line in text.splitlines()[:3])
        paragraphs = [each for each in ends if len(each) <= _LONGEST_TYPED][: 2 - introduces]
    lead = ""
    for paragraph in paragraphs:
        lines = paragraph.splitlines()
        for line in lines:
            listed = _leads_rules(lead) and _BULLET.match(line) is not None
            if (not lead or _leads_rules(lead)) and not _PASTED_LINE.match(line):
                yield _BULLET.sub("", line).strip(), listed
            if not lead and line.rstrip().endswith((":", "：")):
                lead = line  # what follows it is pasted, unless it announces rules
        if lines and lead != lines[-1] and paragraph is not paragraphs[-1]:
            lead = "" if len(paragraphs) <= 3 and len(paragraphs[-1].splitlines()) == 1 else lead


def _sentences(line: str) -> list[str]:
    """A quotation stays in one piece, however many sentences it has."""
    found: list[str] = []
    for each in filter(None, map(str.strip, sentences(line))):
        is_quoting = found and _OPENS_A_QUOTE.search(_ANY_QUOTE.sub("", found[-1]))
        if is_quoting and _ANY_QUOTE.search(line):
            found[-1] += f" {each}"
        else:
            found.append(each)
    return found


def _leads_rules(line: str) -> bool:
    plain = line.lower().rstrip()
    return plain.endswith((":", "：")) and bool(
        _LEADS_RULES.search(plain) and not _CITES.search(plain)
    )


def _runs(parts: list[str], instructs: Callable[[str], bool]) -> Iterator[tuple[list[str], bool]]:
    """Each instruction's sentences, with the reasons that follow, and whether it only permits."""
    run: list[str] = []
    for before, sentence in pairwise(["", *parts]):
        if instructs(sentence) or (run and _is_a_reason(sentence)):
            if before and not run and has_cue("ratifies", _bare(_plain(sentence))):
                run.append(before)
            run.append(sentence)
            continue
        if run:
            yield run, False
            run = []
        if _permits(sentence):
            yield [sentence], True
    if run:
        yield run, False


def _is_a_reason(sentence: str) -> bool:
    return len(sentence) <= _LONGEST_REASON and not (_is_task(sentence) or asks(sentence))


def _permits(sentence: str) -> bool:
    is_statement = len(sentence) <= _LONGEST_SENTENCE and not asks(sentence)
    return is_statement and has_cue("permits", _plain(sentence))


def _instructs(sentence: str, *, in_a_task: bool, is_brief: bool) -> bool:
    """A custom counts only in a brief turn: a report is full of how things are and should be."""
    plain = _bare(_plain(sentence))
    if len(sentence) > _LONGEST_SENTENCE or sentence.endswith((":", "：")):
        return False
    if has_cue("remarks", plain) or (asks(sentence) and not _ONLY_LOOKS_ASKED.search(plain)):
        return False
    if has_cue("stands", plain):
        return not (_is_task(sentence) and _DESCRIBES_THE_WORK.search(plain))
    lasts_a_while = has_cue("for_a_while", plain)
    is_custom = is_brief and has_cue("customary", plain) and not has_cue("reports", plain)
    if is_custom and not (lasts_a_while or _is_task(sentence)):
        return True
    plain = _bare(_pattern("for_a_while").sub("", plain, count=1).lstrip(" ,，、"))
    if not has_cue("instructs", plain):
        return False
    if has_cue("everywhere", plain):
        return True
    first_clause = re.split(r"[,，;—]| because | since ", plain)[0]
    if has_cue("for_the_task", first_clause):
        return False
    # "We use pnpm" tells how things are done here, which no task at hand limits.
    return not in_a_task or (not lasts_a_while and _WE.match(plain) is not None)


def _is_task(sentence: str) -> bool:
    plain = _bare(_plain(sentence))
    is_rule = has_cue("instructs", plain) or (
        has_cue("stands", plain)
        and not plain.startswith(("fix", "make the", "change", "implement", "refactor"))
    )
    return has_cue("task", plain) and not is_rule


def _plain(text: str) -> str:
    """In lower case, with a word in the place of what it quotes."""
    return _QUOTED.sub("`x`", text.lower().replace("’", "'")).strip()


def _bare(plain: str) -> str:
    return _opening("opening", "objects").sub("", plain.lstrip("¡"), count=1)


@cache
def _opening(*names: str) -> re.Pattern[str]:
    words = "|".join(getattr(cues, name) for cues in LANGUAGES for name in names)
    return re.compile(rf"\A(?:(?:{words})[\s,.!:;—–，。、！-]+)+(?=\S)")


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile("|".join(getattr(cues, name) for cues in LANGUAGES))
