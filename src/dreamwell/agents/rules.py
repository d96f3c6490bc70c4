"""Rules: the user's standing instructions, kept as preferences with the tag `rule`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo

from dreamwell.agents.tool_calls import marks_of_command, marks_of_file
from dreamwell.engine import Engine
from dreamwell.errors import StoreError
from dreamwell.ids import new_id
from dreamwell.records import GLOBAL, MEMORY_TYPES, RULE, STATEMENTS, Memory, is_rule
from dreamwell.store import ledger
from dreamwell.store.filters import Filter, Scopes, labels_of
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.paging import memories_in
from dreamwell.store.protocol import Reader, Writer
from dreamwell.text import commands, shell
from dreamwell.text.characters import canonical
from dreamwell.text.chatter import content_terms
from dreamwell.text.dates import own_date
from dreamwell.text.display import counted, one_line
from dreamwell.text.instructions import Instruction, clauses, has_cue
from dreamwell.text.passages import sentences
from dreamwell.text.terms import overlap
from dreamwell.text.words import pattern
from dreamwell.write.edits import Edits

_IN_REPLY = " (in reply to: "
_LONGEST_CONTEXT = 100
_A_WHILE = timedelta(days=7)
_SAME_RULE = 0.6
_MOST_ANNOUNCED = 3
_SAYS_HOW = "always never ever stop please straight directly again any every project repo remember"
_AN_ARGUMENT = r"(?:-|(?!(?:for|in|to|or|and|on|without|here|from|with)\b)[a-z])"
_A_PATH = re.compile(r"\w[\w.-]*/[\w./-]*\.\w+")


def rules_in(reader: Reader, scopes: Scopes, now: datetime) -> list[Memory]:
    """Those in force: the most often said first, and among equals the latest."""
    where = Filter(scopes, STATEMENTS, labels=labels_of([RULE], {}), unexpired_at=now)
    rules = memories_in(reader, where)
    return sorted(rules, key=lambda m: (m.pinned, times_said(m), m.said_at, m.id), reverse=True)


def times_said(rule: Memory) -> int:
    said = rule.metadata.get("said")
    return said if type(said) is int else 1


def keep_rule(
    edits: Edits, said: Instruction, turn: Memory, answered: Memory | None, zone: tzinfo
) -> None:
    """Make a rule, or strengthen the one that it repeats. `answered` is the turn before."""
    reach = tuple(s for s in (turn.scope, GLOBAL) if edits.scopes is None or s in edits.scopes)
    scope = reach[-1] if said.everywhere else turn.scope
    context, quoted = _context(said, turn, answered)
    text = said.text + (f'{_IN_REPLY}"{context}")' if context else "")
    edits.flush()
    known = rules_in(edits.writer, reach, turn.created_at)
    reversed_ = [each for each in known if _reverses(said, each)]
    repeated = next(
        (each for each in known if each not in reversed_ and _repeats(text, each)), None
    )
    if said.only_permits and not reversed_:
        return
    expires_at = _end_of(said, turn.created_at.astimezone(zone))
    if repeated and "reversed_by" not in repeated.metadata:
        lasting = expires_at and repeated.expires_at and max(expires_at, repeated.expires_at)
        metadata = repeated.metadata | {"said": times_said(repeated) + 1}
        wider = scope if said.everywhere else repeated.scope
        rule = edits.change(
            repeated, "repeated", metadata=metadata, expires_at=lasting, scope=wider
        )
        edits.use([rule], turn.session)
    else:
        importance, tier, *_ = MEMORY_TYPES["preference"]
        rule = replace(turn, id=new_id(), scope=scope, text=text, type="preference", tags=[RULE])
        rule = replace(rule, importance=importance, tier=tier, expires_at=expires_at, key=None)
        edits.put(replace(rule, metadata={"cites": [turn.id]}))
        edits.note(*(ledger.quote(rule, id) for id in (turn.id, *quoted)))
        edits.note(LedgerEntry(ledger.NEW_RULE, scope, rule.id, {}, (rule.id,)))
    for older in (each for each in reversed_ if each.said_at <= turn.created_at):
        edits.change(older, "reversed", metadata=older.metadata | {"reversed_by": rule.id})


def _context(said: Instruction, turn: Memory, answered: Memory | None) -> tuple[str, list[str]]:
    """Just enough of what the user answered, and the id of the turn that it is from."""
    if refused := turn.metadata.get("answers"):
        return one_line(refused, _LONGEST_CONTEXT), []
    if not (answered and said.needs_context):
        return "", []
    subject = _subject(said.text)
    subject |= {tool for group in commands.RIVALS if group & _words(said.text) for tool in group}
    parts = [each for each in sentences(answered.text[-2000:]) if each.strip()]
    best = max(parts, key=lambda each: len(subject & (content_terms(each) | _words(each))))
    code = [each for each in best.split("`")[1::2] if " " in each and subject & _words(each)]
    return one_line(code[0] if code else best, _LONGEST_CONTEXT), [answered.id]


def _end_of(said: Instruction, when: datetime) -> datetime | None:
    """When an instruction for a time lapses. "For now" is taken for a week."""
    phrase, lasts = own_date(said.text, when), re.search(pattern("LASTS"), said.text.lower())
    if phrase and phrase.period.end > when and not lasts:
        return phrase.period.end
    return when + _A_WHILE if said.for_a_while else None


def _own_words(rule: Memory) -> str:
    return rule.text.partition(_IN_REPLY)[0]


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z][\w-]*(?<!-)", text.lower(), re.ASCII))


def _subject(text: str) -> set[str]:
    return content_terms(text) - content_terms(_SAYS_HOW)


def _stances(text: str) -> tuple[set[str], set[str]]:
    """The terms that an instruction is for, and those that it is against."""
    sides: tuple[set[str], set[str]] = (set(), set())
    for clause, forbids in clauses(text):
        sides[forbids].update(_subject(clause))
    return sides[0] - sides[1], sides[1] - sides[0]


def _tools(text: str) -> tuple[set[str], set[str]]:
    """The same for the tools that it names. To be for one is to be against its rivals."""
    sides: tuple[set[str], set[str]] = (set(), set())
    for clause, forbids in clauses(text):
        named = _words(_A_PATH.sub(" ", clause))
        sides[forbids].update(tool for group in commands.RIVALS for tool in group & named)
    rivals = {tool for group in commands.RIVALS if group & sides[0] for tool in group}
    return sides[0] - sides[1], sides[1] | (rivals - sides[0])


def _repeats(text: str, rule: Memory) -> bool:
    said, own = text.partition(_IN_REPLY)[0], _own_words(rule)
    if not (_subject(said) and _subject(own)):
        return canonical(text) == canonical(rule.text)
    sides = zip(_stances(sentences(said)[0]), _stances(sentences(own)[0]), strict=True)
    if not any(ours and overlap(ours, theirs) >= _SAME_RULE for ours, theirs in sides):
        return False
    # Whatever it adds would be lost if it were only counted. "Not npm" adds nothing to "use pnpm".
    return _subject(said) <= _subject(rule.text) | _tools(own)[1]


def _reverses(said: Instruction, rule: Memory) -> bool:
    """Both are then shown, the later first, so a wrong guess hides nothing."""
    own = _own_words(rule)
    (for_now, against_now), (for_then, against_then) = _tools(said.text), _tools(own)
    if for_now & against_then or against_now & for_then:
        return True
    (wanted, unwanted), (allowed, banned) = _stances(said.text), _stances(own)
    if said.only_permits:
        # "You need not ask any more" allows what it names, whichever way it is put.
        return _share(wanted | unwanted, banned) >= 0.5 or (
            bool(unwanted) and _share(unwanted | wanted, allowed) >= 0.5
        )
    return max(_share(wanted, banned), _share(unwanted, allowed)) > 0.5


def _share(ours: set[str], theirs: set[str]) -> float:
    """How much of the smaller set both have. Three terms in common are a whole subject."""
    return len(ours & theirs) / max(min(len(ours), len(theirs), 3), 1)


def bearing_on(rules: Iterable[Memory], run: Sequence[str], files: Sequence[str]) -> list[Memory]:
    """The rules that name one of these commands or files."""
    marks = set[str]().union(*map(marks_of_command, run), *map(marks_of_file, files))
    return [rule for rule in rules if not marks.isdisjoint(marks_of_rule(rule))]


def marks_of_rule(rule: Memory) -> set[str]:
    own, _, context = rule.text.partition(_IN_REPLY)
    wanted, unwanted = _tools(own)
    spoken = _words(own) | {re.sub(r"(.)\1?ing$", r"\1", word) for word in _words(own)}
    named = set(filter(_subject, spoken - wanted))
    # A program alone counts if the rule says no more of it: "never use sudo", not "git push".
    with_more = set(re.findall(rf"(?<![\w-])([\w-]+) (?={_AN_ARGUMENT})", own.lower()))
    marks = {f"runs {word}" for word in unwanted | (named - with_more)}
    marks |= {f"word {word}" for word in unwanted | named}
    names = re.findall(r"[\w.-]*\w", rule.text.lower(), re.ASCII)
    marks |= {f"file {name.removesuffix('s')}" for name in names}
    if context and not wanted and has_cue("forbids", own.lower()):  # "Don't ever do that"
        marks.add("form " + shell.form_of(commands.main_step(context.strip('"`)'))))
    return marks


def forget_rules_from(edits: Edits, turn: str) -> None:
    """A prompt that was taken back takes its rules along."""
    links = edits.writer.ledger(ledger.QUOTE, about=[turn])
    for rule in filter(is_rule, edits.find_many([link.about[0] for link in links])):
        edits.change(rule, "forgotten", state="forgotten")


def announcements(engine: Engine) -> list[str]:
    """A word on the rules that the user has not been told of. Each comes once."""

    def take(writer: Writer) -> list[Memory]:
        entries = writer.ledger(ledger.NEW_RULE)
        writer.delete_ledger(entries)
        return [m for m in writer.get([e.key for e in entries]).values() if m.state == "live"]

    if engine.read_only or not engine.store.read(lambda reader: reader.ledger(ledger.NEW_RULE)):
        return []
    try:
        rules = engine.store.write(take, durable=False)
    except StoreError:
        return []  # it is locked, so they stay untold until the next time
    if len(rules) > _MOST_ANNOUNCED:
        return [f"Dreamwell keeps {counted(len(rules), 'new rule')}; `dreamwell rules` lists them."]
    return [
        f"Dreamwell keeps a new rule{' for all projects' * (each.scope == GLOBAL)}: "
        f'"{one_line(_own_words(each), 200)}" `dreamwell forget {each.id}` drops it.'
        for each in rules
    ]
