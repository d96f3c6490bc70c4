"""What each event does."""

import time
from dataclasses import replace
from typing import Any, NamedTuple

from dreamwell import Dreamwell, DreamwellError, Embedder, ModelError
from dreamwell.context.hook_log import log_hook_error, log_hook_notice
from dreamwell.embed.model import Model
from dreamwell.hooks.events import Event
from dreamwell.project import project_scope
from dreamwell.records import GLOBAL
from dreamwell.settings import Settings
from dreamwell.text.display import counted

# Claude Code swaps a text of over 10,000 characters for a preview.
_MOST_TOKENS = 3300
_TIME_TO_SEARCH = 0.15


class Store(NamedTuple):
    """The store as the command line names it."""

    db: str | None
    model: str | None
    settings: Settings

    def open(self, model: str | Embedder | None, patience: float) -> Dreamwell:
        hurried = replace(
            self.settings,
            sqlite=replace(self.settings.sqlite, busy_timeout_secs=patience),
            postgres=replace(self.settings.postgres, timeout_secs=patience),
            # One search never repays a resident index.
            recall=replace(self.settings.recall, deadline_secs=patience, resident="never"),
        )
        return Dreamwell(self.db, model=model, config=hurried)


def add_context(store: Store, event: Event, deadline: float) -> dict[str, Any] | None:
    """The reply to SessionStart or UserPromptSubmit, if there is anything to say."""
    prompt = event.text("prompt") if event.name == "UserPromptSubmit" else None
    settings = store.settings
    budget = settings.context.prompt_token_budget
    if prompt is None:
        budget = settings.consolidation.hot_token_budget
    model = _model_in_time(store, deadline) if prompt and _is_worth_a_model(prompt) else "none"
    with store.open(model, max(deadline - time.monotonic(), _TIME_TO_SEARCH)) as well:
        context = well.context(
            prompt,
            scope=(project_scope(event.folder), GLOBAL),
            session=event.session,
            budget=min(budget, _MOST_TOKENS),
            known=_loaded_texts(event),
            restart=prompt is None and event.text("source") in ("compact", "clear"),
        )
    for notice in context.notices:
        log_hook_notice(notice)
    if not context:
        return None
    reply: dict[str, Any] = {
        "hookSpecificOutput": {"hookEventName": event.name, "additionalContext": context.text}
    }
    if settings.context.announce:
        notes = counted(len(context.memories) + len(context.lessons), "note")
        reply["systemMessage"] = f"Dreamwell added {notes}; `dreamwell shown` lists them."
    return reply


def capture(store: Store, event: Event, deadline: float | None) -> bool:
    """Keep what the session has said. False if the deadline left some for later."""
    from dreamwell.exchange.capture import Capture

    patience = store.settings.sqlite.busy_timeout_secs
    if deadline is not None:
        patience = max(deadline - time.monotonic(), _TIME_TO_SEARCH)
    with store.open("none", patience) as well:
        session = Capture(well._engine, project_scope(event.folder), event.session)
        if event.transcript and not session.transcript(event.transcript, deadline):
            return False
        if event.name == "Stop" and (reply := event.text("last_assistant_message")):
            session.reply(reply)
        if store.settings.capture_compaction and (summary := event.text("compact_summary")):
            session.summary(summary)
    return True


def keep_up(store: Store, event: Event) -> None:
    """Due upkeep, with all the time that it needs."""
    from dreamwell.exchange.bridge.syncing import enrol

    with Dreamwell(store.db, model=store.model, config=store.settings) as well:
        if store.settings.bridge.sync_enabled:
            try:
                enrol(well._engine, event.folder)
            except DreamwellError as error:
                log_hook_error(error)
        for failure in well.upkeep()["errors"]:
            log_hook_error(failure)


def _is_worth_a_model(prompt: str) -> bool:
    from dreamwell.context.chatter import is_chatter

    return len(prompt) > 200 or not is_chatter(prompt)


def _model_in_time(store: Store, deadline: float) -> str | Embedder:
    """A server's model, else our own if it loads in time, else none. Never a download."""
    from dreamwell.hooks.lending import borrow

    with store.open(store.model, _TIME_TO_SEARCH) as well:
        engine = well._engine
        try:
            model = engine.models.peek()
            if model is None or model.name not in engine.store.read(lambda r: r.models()):
                return "none"
            if borrowed := borrow(engine, model, deadline):
                return borrowed
            patience = deadline - _TIME_TO_SEARCH - time.monotonic()
            if patience <= 0 or not model.is_cached():
                return "none"
            model.embed_query("ready", patience)
        except ModelError as error:
            if time.monotonic() < deadline - _TIME_TO_SEARCH:  # being late is no fault
                log_hook_error(error)
            return "none"
    return _Loaded(model)


class _Loaded:
    """A model that has been loaded for one opening of the store, as an embedder for the next."""

    def __init__(self, model: Model) -> None:
        self.name, self.languages = model.name, model.languages
        self.relevance_floor = model.relevance_floor()
        self.embed_documents = model.embed_documents
        self._model = model

    def embed_query(self, text: str) -> Any:
        return self._model.embed_query(text, 1.0)


def _loaded_texts(event: Event) -> list[str]:
    from dreamwell.exchange.bridge.syncing import loaded_texts

    try:
        return loaded_texts(event.folder)
    except DreamwellError as error:
        log_hook_error(error)
        return []
