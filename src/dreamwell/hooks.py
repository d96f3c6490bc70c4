"""The hook's process: it answers one event by its deadline, and detaches what is slow."""

import json
import os
import sys
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from dreamwell import Dreamwell, DreamwellError, StoreError
from dreamwell.agents.clients import client_named
from dreamwell.agents.clients.client import Client, Event, Fields, Moment
from dreamwell.agents.hook_log import log_hook_error, log_hook_notice
from dreamwell.context import files
from dreamwell.files import FileLock
from dreamwell.processes import start_detached
from dreamwell.progress import MIGRATING
from dreamwell.project import branch_of, path_in_project, working_tree
from dreamwell.remote.forwarding import is_server_address
from dreamwell.settings import Settings, load_settings, run_folder, store_address
from dreamwell.text.characters import hash_key
from dreamwell.text.display import counted

_GRACE = 4.0
_LONGEST_COUNTED_START = 0.5
_TIME_TO_SEARCH = 0.15
_TIME_TO_REPLY = 0.05
_MOST_TOKENS = 3300  # Claude Code swaps a text of over 10,000 characters for a preview
_CAPTURING = (Moment.PAUSE, Moment.END)
_AT_A_TOOL = (Moment.BEFORE_TOOL, Moment.AFTER_TOOL)


class StoreFlags(NamedTuple):
    """The store as the command line names it."""

    db: str | None
    model: str | None
    settings: Settings

    def open(self, model: str | None, timeout: float) -> Dreamwell:
        hurried = replace(
            self.settings,
            sqlite=replace(self.settings.sqlite, busy_timeout_secs=timeout),
            postgres=replace(self.settings.postgres, timeout_secs=timeout),
            remote=replace(self.settings.remote, timeout_secs=timeout, retries=0),
            # One search never repays a resident index.
            recall=replace(self.settings.recall, deadline_secs=timeout, resident="never"),
        )
        return Dreamwell(self.db, model=model, config=hurried)


def run_hook(flags: Mapping[str, Any], client_name: str, *, fallback: bool, detached: bool) -> None:
    """`flags` are the command line's `db`, `model` and `config`."""
    # So far the process has only computed, so its processor time is about its age.
    started = time.monotonic() - min(time.process_time(), _LONGEST_COUNTED_START)
    settings, _ = load_settings(flags.get("config"))
    if not settings.enabled:
        return
    store = StoreFlags(flags.get("db"), flags.get("model"), settings)
    deadline = started + settings.context.hook_deadline_secs
    if not detached:
        _end_by(deadline + _GRACE)
    client, data = client_named(client_name), sys.stdin.buffer.read()
    if not (event := client.read_event(data)):
        return
    if fallback and client.has_users_hook(event):  # or the agent would be told everything twice
        return
    if detached:
        _catch_up(store, client, event)
        return
    detach = partial(_detach, flags, client, data)
    _hand_over(deadline, detach, when=MIGRATING.is_set)
    finished = True
    if event.moment in _CAPTURING:
        # A write is not cut short by the deadline, and on a slow store may outlast the grace too.
        _hand_over(deadline + _GRACE / 2, detach)
        try:
            finished = capture(store, client, event, deadline)
        except StoreError as error:
            log_hook_error(error)
            # There may be no later event to try again.
            finished = event.moment is not Moment.END
    else:
        speak = advise if event.moment in _AT_A_TOOL else add_context
        if reply := speak(store, client, event, deadline):
            print(json.dumps(reply), flush=True)
    if not finished or _upkeep_is_due(store, event):
        detach()


def _catch_up(store: StoreFlags, client: Client, event: Event) -> None:
    if event.moment in _CAPTURING:
        capture(store, client, event, None)
    if not store.settings.context.upkeep_interval_secs:
        return
    # One runs and one waits its turn, or a long backlog would gather a process for each event.
    running, waiting = (FileLock(_upkeep_file(store).with_suffix(s)) for s in (".now", ".next"))
    if waiting.try_acquire():
        with running:
            waiting.release()
            keep_up(store, client, event)


def _end_by(moment: float) -> None:
    """Whatever hangs, be it the disk or the input, the host gets its turn back."""

    def end() -> None:
        log_hook_error("The hook ran out of time; raise memory.context.hook_deadline_secs.")
        os._exit(0)

    timer = threading.Timer(moment - time.monotonic(), end)
    timer.daemon = True
    timer.start()


def _hand_over(
    moment: float, detach: Callable[[], None], when: Callable[[], bool] = lambda: True
) -> None:
    """At that moment, give up the work in hand to a detached process."""

    def leave() -> None:
        if when():
            detach()
            os._exit(0)

    timer = threading.Timer(moment - time.monotonic(), leave)
    timer.daemon = True
    timer.start()


def _upkeep_is_due(store: StoreFlags, event: Event) -> bool:
    """At a session's start and end, for replicas and vectors, and once an interval in between."""
    interval = store.settings.context.upkeep_interval_secs
    if not interval or event.moment not in (Moment.START, *_CAPTURING):
        return False
    if is_server_address(store_address(store.db, store.settings)):  # which does its own
        return False
    stamp = _upkeep_file(store)
    recent = stamp.exists() and 0 <= time.time() - stamp.stat().st_mtime < interval
    if recent and event.moment is Moment.PAUSE:
        return False
    stamp.touch()
    return True


def _upkeep_file(store: StoreFlags) -> Path:
    """The file whose time is that of the last upkeep."""
    return run_folder(create=True) / f"upkeep-{hash_key(store_address(store.db, store.settings))}"


def _detach(flags: Mapping[str, Any], client: Client, event: bytes) -> None:
    # By variable, since other users can read a command line and an address may hold a password.
    chosen = {name: flags[name] for name in ("db", "model", "config") if flags.get(name)}
    variables = {f"DREAMWELL_{name.upper()}": value for name, value in chosen.items()}
    start_detached(["hook", "--client", client.name, "--detached"], variables, event)


def add_context(store: StoreFlags, client: Client, event: Event, deadline: float) -> Fields:
    """The briefing, or the notes for a prompt. Empty if there is nothing to say."""
    prompt = event.prompt if event.moment is Moment.PROMPT else None
    settings = store.settings
    budget = settings.context.prompt_token_budget
    if prompt is None:
        budget = settings.consolidation.hot_token_budget
    is_heard = client.shows_messages and event.moment is not Moment.SUBAGENT
    with store.open(store.model if prompt else "none", _time_until(deadline)) as well:
        context = well.context(
            prompt,
            scope=well.project_scopes(event.folder),
            session=event.session,
            budget=max(min(budget, _MOST_TOKENS) - files.ROOM, min(budget, files.ROOM)),
            branch=branch_of(event.folder),
            handoff=event.moment is not Moment.SUBAGENT,
            known=_loaded_texts(client, event),
            restart=event.is_restart,
            timeout=max(deadline - _TIME_TO_REPLY - time.monotonic(), 0),
        )
        messages = well.announcements() if is_heard else []
    if settings.agents.files:
        context = files.with_gone_files(context, working_tree(event.folder) or event.folder)
    for notice in context.notices:
        log_hook_notice(notice)
    if context and is_heard and settings.context.announce:
        notes = counted(len(context.memories) + len(context.lessons), "note")
        messages.append(f"Dreamwell added {notes}; `dreamwell shown` lists them.")
    return client.reply(event, context.text, " ".join(messages))


def advise(store: StoreFlags, client: Client, event: Event, deadline: float) -> Fields:
    """What bears on a tool call, or on its failure. It never blocks one."""
    call = event.call
    warns = event.moment is client.warns_at and (call.command or call.files)
    error = call.output if call.command and call.failed else ""
    if not (warns or error):
        return {}  # before the store is opened
    with store.open("none", _time_until(deadline)) as well:
        ask = partial(
            well.advise,
            command=call.command or None,
            files=[path_in_project(file, event.folder) for file in call.files],
            scope=well.project_scopes(event.folder),
            session=event.session,
        )
        # A client that asks only after the call may be due both its rules and its error's fix.
        advice = [ask()] if warns else []
        advice += [ask(error=error)] if error else []
    for notice in (notice for each in advice for notice in each.notices):
        log_hook_notice(notice)
    return client.reply(event, "\n".join(each.text for each in advice if each.text), "")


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
    from dreamwell.agents.memory_md.sync import loaded_texts

    try:
        return loaded_texts(event.folder)
    except DreamwellError as error:
        log_hook_error(error)
        return []
