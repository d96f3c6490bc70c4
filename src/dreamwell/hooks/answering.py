"""What a hook does for one event, in its own process or in a server."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from dreamwell import Dreamwell, DreamwellError, StoreError
from dreamwell.agents.clients import client_named
from dreamwell.agents.clients.client import DEFAULT_CLIENT, Client, Event, Fields, Moment
from dreamwell.agents.hook_log import log_hook_error, log_hook_notice
from dreamwell.context import files
from dreamwell.files import FileLock, typed_path
from dreamwell.hooks import quiet
from dreamwell.index_folder import IndexFolder
from dreamwell.processes import absolute, environment
from dreamwell.project import branch_of, path_in_project, working_tree
from dreamwell.remote.forwarding import is_server_address
from dreamwell.results import Context
from dreamwell.settings import (
    Settings,
    config_path,
    is_file_address,
    load_settings,
    run_folder,
    store_address,
)
from dreamwell.text.characters import hash_key
from dreamwell.text.display import counted

_TIME_TO_SEARCH = 0.15
_TIME_TO_REPLY = 0.05
_MOST_TOKENS = 3300  # Claude Code swaps a text of over 10,000 characters for a preview
CAPTURING = (Moment.PAUSE, Moment.END)
_AT_A_TOOL = (Moment.BEFORE_TOOL, Moment.AFTER_TOOL)


class StoreFlags(NamedTuple):
    """The store as the command line names it."""

    db: str | None
    model: str | None
    settings: Settings
    warm: Dreamwell | None = None
    """The same store, if a server has it open."""

    @classmethod
    def of(cls, flags: Mapping[str, Any]) -> "StoreFlags":
        return cls(flags.get("db"), flags.get("model"), load_settings(flags.get("config"))[0])

    @property
    def address(self) -> str:
        address = store_address(self.db, self.settings)
        is_a_path = is_file_address(address) and address.strip() not in ("", ":memory:")
        return str(absolute(typed_path(address))) if is_a_path else address

    @property
    def misses_an_index(self) -> bool:
        return bool((folder := IndexFolder.beside(self.address)) and folder.wishes())

    def open(self, model: str | None, timeout: float) -> Dreamwell:
        # One search never repays the building of an index.
        resident = "never" if self.settings.recall.resident == "never" else "saved"
        hurried = replace(
            self.settings,
            sqlite=replace(self.settings.sqlite, busy_timeout_secs=timeout),
            postgres=replace(self.settings.postgres, timeout_secs=timeout),
            remote=replace(self.settings.remote, timeout_secs=timeout, retries=0),
            recall=replace(self.settings.recall, deadline_secs=timeout, resident=resident),
        )
        return Dreamwell(self.address, model=model, config=hurried)

    def to_read(self, model: str | None, timeout: float) -> AbstractContextManager[Dreamwell]:
        return nullcontext(self.warm) if self.warm else self.open(model, timeout)


class Hook(NamedTuple):
    """One event that is to be answered."""

    flags: Mapping[str, Any]
    """The command line's `db`, `model`, `config`, `client` and `fallback`."""
    data: bytes
    store: StoreFlags
    client: Client
    event: Event

    @classmethod
    def of(cls, flags: Mapping[str, Any], data: bytes, store: StoreFlags) -> "Hook | None":
        """None if the event is not for us."""
        client = client_named(flags.get("client", DEFAULT_CLIENT))
        if not (event := client.read_event(data)):
            return None
        if flags.get("fallback") and client.has_users_hook(event):  # or all would be said twice
            return None
        return cls(flags, data, store, client, event)

    def answer(self, deadline: float) -> tuple[str, bool]:
        """What the hook is to print, and whether work is left for a detached process."""
        _, _, store, client, event = self
        reply, finished = {}, True
        if event.moment in CAPTURING:
            try:
                finished = capture(store, client, event, deadline)
            except StoreError as error:
                log_hook_error(error)
                # There may be no later event to try again.
                finished = event.moment is not Moment.END
        elif event.moment in _AT_A_TOOL:
            reply = advise(self, deadline)
        else:
            reply = add_context(store, client, event, deadline)
        output = json.dumps(reply) + "\n" if reply else ""
        return output, not finished or _upkeep_is_due(store, event)


def catch_up(store: StoreFlags, client: Client, event: Event) -> None:
    """The work of a detached process."""
    if event.moment in CAPTURING:
        capture(store, client, event, None)
    if not store.settings.context.upkeep_interval_secs:
        return
    # Before the other chores, which may take long while each prompt is slow.
    lock = FileLock(_upkeep_file(store).with_suffix(".index"))
    if store.misses_an_index and lock.try_acquire():
        with Dreamwell(store.db, model=store.model, config=store.settings) as well:
            well.warm(scope=well.project_scopes(event.folder))
        lock.release()
    # One runs and one waits its turn, or a long backlog would gather a process for each event.
    running, waiting = (FileLock(_upkeep_file(store).with_suffix(s)) for s in (".now", ".next"))
    if waiting.try_acquire():
        with running:
            waiting.release()
            keep_up(store, client, event)


def _upkeep_is_due(store: StoreFlags, event: Event) -> bool:
    """At a session's start and end, for replicas and vectors, and once an interval in between."""
    interval = store.settings.context.upkeep_interval_secs
    if interval and event.moment is Moment.PROMPT:
        return not store.warm and store.misses_an_index
    if not interval or event.moment not in (Moment.START, *CAPTURING):
        return False
    if is_server_address(store.address):  # which does its own
        return False
    stamp = _upkeep_file(store)
    recent = stamp.exists() and 0 <= time.time() - stamp.stat().st_mtime < interval
    if recent and event.moment is Moment.PAUSE:
        return False
    stamp.touch()
    return True


def _upkeep_file(store: StoreFlags) -> Path:
    """The file whose time is that of the last upkeep."""
    return run_folder(create=True) / f"upkeep-{hash_key(store.address)}"


def add_context(store: StoreFlags, client: Client, event: Event, deadline: float) -> Fields:
    """The briefing, or the notes for a prompt. Empty if there is nothing to say."""
    prompt = event.prompt if event.moment is Moment.PROMPT else None
    settings = store.settings
    is_heard = client.shows_messages and event.moment is not Moment.SUBAGENT
    with store.to_read(store.model if prompt else "none", _time_until(deadline)) as well:
        context = notes_for(
            well,
            prompt,
            well.project_scopes(event.folder),
            event.folder,
            session=event.session,
            handoff=event.moment is not Moment.SUBAGENT,
            known=_loaded_texts(client, event),
            restart=event.is_restart,
            timeout=max(deadline - _TIME_TO_REPLY - time.monotonic(), 0),
        )
        messages = well.announcements() if is_heard else []
    for notice in context.notices:
        log_hook_notice(notice)
    if context and is_heard and settings.context.announce:
        notes = counted(len(context.memories) + len(context.lessons), "note")
        messages.append(f"Dreamwell added {notes}; `dreamwell shown` lists them.")
    return client.reply(event, context.text, " ".join(messages))


def notes_for(
    well: Dreamwell, prompt: str | None, scopes: Sequence[str], folder: Path | None, **options: Any
) -> Context:
    """`context`, as a hook in the folder asks for it. The page's preview comes here too."""
    settings = well.settings
    budget = settings.context.prompt_token_budget
    if prompt is None:
        budget = settings.consolidation.hot_token_budget
    budget = max(min(budget, _MOST_TOKENS) - files.ROOM, min(budget, files.ROOM))
    branch = branch_of(folder) if folder else None
    context = well.context(prompt, scope=scopes, budget=budget, branch=branch, **options)
    if folder and settings.agents.files:
        return files.with_gone_files(context, working_tree(folder) or folder)
    return context


def advise(hook: Hook, deadline: float) -> Fields:
    """What bears on a tool call, or on its failure. It never blocks one."""
    _, _, store, client, event = hook
    call, watched = event.call, _watched_files(hook)
    warns = event.moment is client.warns_at and (call.command or call.files)
    error = call.output if call.command and call.failed else ""
    if not (warns or error or watched):
        return {}  # before the store is opened
    with store.to_read("none", _time_until(deadline)) as well:
        own: dict[str, Any] = {"scope": well.project_scopes(event.folder), "session": event.session}
        edited = [path_in_project(file, event.folder) for file in call.files]
        ask = partial(well.advise, command=call.command or None, files=edited, **own)
        # A client that asks only after the call may be due both its rules and its error's fix.
        advice = [ask()] if warns else []
        advice += [ask(error=error)] if error else []
        if watched and not any(advice):
            _leave_quiet_note(hook, watched, well.advice_marks(**own))
    for notice in (notice for each in advice for notice in each.notices):
        log_hook_notice(notice)
    return client.reply(event, "\n".join(each.text for each in advice if each.text), "")


def _watched_files(hook: Hook) -> quiet.Watched | None:
    """The files that decide a hook's advice. None if a change might not show in them."""
    if not os.path.isabs(store := hook.store.address):  # noqa: PTH117
        return None
    config = hook.flags.get("config") or environment().get("DREAMWELL_CONFIG") or config_path()
    real = os.path.realpath(store)
    return quiet.settled([store, f"{real}-wal", str(absolute(typed_path(config)))])


def _leave_quiet_note(hook: Hook, watched: quiet.Watched, marks: list[str]) -> None:
    flags, data, _, client, event = hook
    moments = {name: moment for name, moment in client.events.items() if moment in _AT_A_TOOL}
    note = {
        "watched": watched,
        "has_output": {name: moment is Moment.AFTER_TOOL for name, moment in moments.items()},
        "shell_tools": client.reader.shell_tools,
        "editing_tools": client.reader.editing_tools,
        "tree": str(working_tree(event.folder) or event.folder),
        "folder": str(event.folder),
        "marks": sorted(set(map(quiet.blurred, marks))),
    }
    name = quiet.note_name(flags, quiet.fields_in(data), environment(), str(absolute(Path())))
    with suppress(OSError):  # the next hook then comes this way too
        path = run_folder(create=True) / name
        draft = path.with_suffix(f".{os.urandom(4).hex()}")
        draft.write_text(json.dumps(note), encoding="ascii")
        draft.replace(path)


def capture(store: StoreFlags, client: Client, event: Event, deadline: float | None) -> bool:
    """Keep what the session has said and done. False if the deadline left some for later."""
    patience = store.settings.sqlite.busy_timeout_secs
    with store.open("none", patience if deadline is None else _time_until(deadline)) as well:
        return well.capture(
            event.session,
            scope=well.project_scopes(event.folder)[0],
            transcript=event.transcript,
            reply=event.last_reply,
            summary=event.summary if store.settings.capture_compaction else None,
            timeout=None if deadline is None else deadline - time.monotonic(),
            client=client.name,
        )


def keep_up(store: StoreFlags, client: Client, event: Event) -> None:
    """Due upkeep, with all the time that it needs."""
    with Dreamwell(store.db, model=store.model, config=store.settings) as well:
        if store.settings.bridge.sync_enabled and client.has_memory_folder:
            try:
                well.schedule_sync(event.folder)
            except DreamwellError as error:
                log_hook_error(error)
        for failure in well.upkeep(background=True)["errors"]:
            log_hook_error(failure)


def _time_until(deadline: float) -> float:
    return max(deadline - time.monotonic(), _TIME_TO_SEARCH)


def _loaded_texts(client: Client, event: Event) -> list[str]:
    """What the agent already has from MEMORY.md. A subagent is not given that file."""
    if not client.has_memory_folder or event.moment is Moment.SUBAGENT:
        return []
    from dreamwell.agents.memory_md.loaded import loaded_texts

    try:
        return loaded_texts(event.folder)
    except DreamwellError as error:
        log_hook_error(error)
        return []
