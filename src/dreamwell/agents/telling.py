"""What an agent is told, and in which order."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from dreamwell.agents import handoff
from dreamwell.agents.fixes import Fix, doomed, fixes_for, marks_of_fixes
from dreamwell.agents.rules import bearing_on, marks_of_rule, rules_in
from dreamwell.agents.sessions import log_of
from dreamwell.agents.switches import captures
from dreamwell.checks import safe_repr
from dreamwell.context.compose import Composer
from dreamwell.context.prompts import readable
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput
from dreamwell.records import Memory, files_of
from dreamwell.results import Context
from dreamwell.store.filters import Filter, Scopes
from dreamwell.text.failures import is_failed_test
from dreamwell.text.shell import compact

_BEFORE, _AFTER = "tool call", "failure"
_HANDOFF = "it tells where an earlier session left off"
_ADVICE_TOKENS = 400
_MOST_REMINDERS = 3
_FIX_CHARACTERS = 400


def context(
    engine: Engine,
    prompt: str | None,
    where: Filter,
    *,
    now: datetime,
    as_of: datetime | None = None,
    briefing: bool = False,
    session: str | None = None,
    branch: str | None = None,
    with_handoff: bool = True,
    budget: int | None = None,
    deep: bool = False,
    known: Iterable[str] = (),
    restart: bool = False,
    timeout: float | None = None,
    explain: bool = False,
) -> Context:
    if prompt is not None and not isinstance(prompt, str):
        raise InvalidInput(f"The prompt must be a string, not {safe_repr(prompt)}.")
    briefing = briefing or prompt is None
    if briefing and as_of:
        raise InvalidInput("A briefing tells what holds now; use `as_of` with a prompt alone.")
    for_briefing = engine.settings.consolidation.hot_token_budget * briefing
    for_prompt = engine.settings.context.prompt_token_budget * (prompt is not None)
    room = for_briefing + for_prompt if budget is None else budget
    composer = Composer(engine, where, room, session=session, known=known, restart=restart)
    teller = _Teller(composer, session)
    if briefing:
        kept = room * for_prompt // (for_briefing + for_prompt or 1)
        composer.page.room -= kept
        if with_handoff and teller.is_first():
            teller.hand_off("", branch, now)
        teller.brief_rules()
        composer.brief()
        composer.page.room += kept
    if prompt is not None:
        typed = readable(prompt)
        resumes = with_handoff and handoff.asks_where_we_were(typed, is_first=teller.is_first())
        if not (resumes and teller.hand_off(typed, branch, now)):
            teller.offer_fixes(teller.fixes(typed, typed=True), "prompt")
            composer.answer(prompt, now=now, as_of=as_of, deep=deep, timeout=timeout)
    return composer.finish("briefing" if prompt is None else "prompt", explain=explain)


def advise(
    engine: Engine,
    scopes: Scopes,
    session: str | None,
    command: str | None,
    files: Sequence[str],
    error: str | None,
) -> Context:
    """Before a call, the rules and the warning that bear on it. After an error, its fix."""
    composer = Composer(engine, Filter(scopes), _ADVICE_TOKENS, session=session)
    teller, run = _Teller(composer, session), compact(command or "")
    if error is None and teller.is_on and engine.settings.agents.reminders:
        teller.remind([run], files, _BEFORE)
        teller.warn(run, _BEFORE)
    elif error is not None and not is_failed_test(error):
        if fixes := teller.fixes(error):
            teller.offer_fixes(fixes, _AFTER)
        else:
            teller.warn(run, _AFTER)
    return composer.finish(_BEFORE if error is None else _AFTER)


def marks(engine: Engine, scopes: Scopes, session: str | None) -> list[str]:
    """`advise` has nothing to say of a call that has none of these."""
    composer = Composer(engine, Filter(scopes), _ADVICE_TOKENS, session=session)
    return sorted(_Teller(composer, session).marks())


class _Teller:
    """Adds what capture has learnt to a block of notes, as far as the switches allow."""

    def __init__(self, composer: Composer, session: str | None) -> None:
        self._composer, self._session = composer, session
        self._engine, self._scopes = composer.engine, composer.where.scopes
        self._read, self._allowed = self._engine.store.read, self._engine.settings.agents
        own = self._scopes[0] if self._scopes else None
        self.is_on = not composer.is_narrowed and (own is None or captures(self._engine, own))
        self._has_fixes = (
            self.is_on and self._allowed.fixes and self._engine.settings.learning.enabled
        )

    def is_first(self) -> bool:
        """Whether the session has yet to finish its first turn."""
        session = self._session
        return not (session and self._read(lambda reader: log_of(reader, self._scopes, session)))

    def hand_off(self, prompt: str, branch: str | None, now: datetime) -> bool:
        if not (self.is_on and self._allowed.handoff):
            return False
        scopes, own, page = self._scopes, self._session, self._composer.page
        past = self._read(
            lambda reader: (
                handoff.sessions_asked_for(reader, scopes, own, prompt, now)
                or handoff.last_sessions(reader, scopes, own, branch or "")
            )
        )
        for each in past:
            line, turns = each.line(self._engine.zone), dict.fromkeys(each.turns.values())
            if line not in page.text:
                page.add_line(line, *(turns if each.in_full else ()))
                self._composer.reasons |= {turn.id: _HANDOFF for turn in turns}
        return bool(past)

    def brief_rules(self) -> None:
        rules = self._read(lambda reader: rules_in(reader, self._scopes, self._engine.now()))
        if not self._allowed.rules:
            for rule in rules:
                self._composer.page.assume_known(rule)
        elif not self._composer.is_narrowed:
            self._composer.insist(rules, "it is a rule")

    def remind(self, commands: Sequence[str], files: Sequence[str], occasion: str) -> None:
        rules = [rule for rule in self._rules_on(commands, files) if self._is_news(rule, occasion)]
        self._composer.insist(rules[:_MOST_REMINDERS], "it names a command or a file")

    def warn(self, command: str, occasion: str) -> None:
        for record, fix in doomed(self._engine, self._scopes, command) if self._has_fixes else ():
            if self._is_news(fix.memory, occasion):
                line = fix.line(self._engine.zone, f"since {record}")
                self._composer.teach(*fix, line, "the command has nearly always failed here")
                self.remind(fix.lesson.steps, (), occasion)
                return

    def fixes(self, text: str, *, typed: bool = False) -> list[Fix]:
        return fixes_for(self._engine, self._scopes, text, typed=typed) if self._has_fixes else []

    def offer_fixes(self, fixes: list[Fix], occasion: str) -> None:
        """The best fix, and the next if it is short. A risky one brings only its rules."""
        page, safe = self._composer.page, [fix for fix in fixes if not fix.is_risky]
        given: list[Fix] = []
        for fix in safe[:2] if safe and self._is_news(safe[0].memory, occasion) else ():
            line = fix.line(self._engine.zone)
            if not given or len(page.text) + len(line) < _FIX_CHARACTERS:
                self._composer.teach(*fix, line, "it got past this error before")
                given.append(fix)
        for fix in [*given, *(fix for fix in fixes if fix.is_risky)]:
            self.remind(fix.lesson.steps, files_of(fix.memory), occasion)

    def marks(self) -> set[str]:
        rules = self._read(lambda reader: rules_in(reader, self._scopes, self._engine.now()))
        untold = (rule for rule in rules if self._is_news(rule, _BEFORE))
        return marks_of_fixes(self._engine, self._scopes).union(*map(marks_of_rule, untold))

    def _rules_on(self, commands: Sequence[str], files: Sequence[str]) -> list[Memory]:
        if not self._allowed.rules:
            return []
        rules = self._read(lambda reader: rules_in(reader, self._scopes, self._engine.now()))
        return bearing_on(rules, commands, files)

    def _is_news(self, memory: Memory, occasion: str) -> bool:
        seen = self._composer.seen
        return not (seen and seen.was_told(memory, occasion))
