"""What an agent is told, and in which order."""

from collections.abc import Iterable
from datetime import datetime

from dreamwell.checks import safe_repr
from dreamwell.context.compose import Composer
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput
from dreamwell.results import Context
from dreamwell.store.filters import Filter


def context(
    engine: Engine,
    prompt: str | None,
    where: Filter,
    *,
    now: datetime,
    as_of: datetime | None = None,
    briefing: bool = False,
    session: str | None = None,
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
    if briefing:
        kept = room * for_prompt // (for_briefing + for_prompt or 1)
        composer.page.room -= kept
        composer.brief()
        composer.page.room += kept
    if prompt is not None:
        composer.answer(prompt, now=now, as_of=as_of, deep=deep, timeout=timeout)
    return composer.finish("briefing" if prompt is None else "prompt", explain=explain)
