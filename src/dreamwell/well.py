"""The front door. Every other door calls it, so each operation has one implementation.

A call checks its arguments and hands over to a capability, which it imports only then: a hook or a
one-shot command pays for nothing else.
"""

from __future__ import annotations

import builtins
import copy
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, TypeGuard, Unpack, cast, overload

from dreamwell import checks
from dreamwell.activity import Activity
from dreamwell.embed.protocol import Embedder
from dreamwell.engine import Engine
from dreamwell.errors import AccessDenied, InvalidInput, log
from dreamwell.files import AnyPath, path_of, path_or_stream
from dreamwell.filters import Filters, MemoryFilters, as_of, filter_of, scopes_of, scopes_under
from dreamwell.model_choice import Models, chosen_model
from dreamwell.records import Counts, Hit, Memory, Recall, TypeName, Version, to_json
from dreamwell.remote.forwarding import forwarding, is_server_address
from dreamwell.settings import Config, Settings, load_settings, store_address, with_llm
from dreamwell.store import open_store
from dreamwell.text.dates import When, read_moment
from dreamwell.text.zones import LOCAL, zone_named

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from dreamwell import results
    from dreamwell.fields import Fields
    from dreamwell.remote.server import Server
    from dreamwell.store.protocol import Order
    from dreamwell.write.messages import Extract, Message

Llm: TypeAlias = Callable[[str], Any] | Mapping[str, Any] | str
Ids: TypeAlias = list[str] | tuple[str, ...] | set[str] | frozenset[str] | Iterator[str]


@forwarding
class Dreamwell:
    """A store of memories. Safe to share between threads, and its file between processes.

    `db` is a path, ":memory:", "postgresql://…" or a server's "https://…", which needs a `token`.
    By default it is a file in the user's data folder.
    `model` is a name such as "auto", "minilm" or "none", or an `Embedder` of your own.
    `llm` switches extraction on: a function from a prompt to a reply, or keys of `[memory.llm]`.
    `config` is a TOML file, or a mapping of the same shape.
    `clock` returns an aware datetime.
    `wait_for_model=False` is for servers and hooks: calls go on by keywords while the model loads.
    """

    _server: Server | None = None

    def __init__(
        self,
        db: str | os.PathLike[str] | None = None,
        *,
        model: str | Embedder | None = None,
        config: Config = None,
        clock: Callable[[], datetime] | None = None,
        wait_for_model: bool = True,
        llm: Llm | None = None,
        token: str | None = None,
    ) -> None:
        settings, self._notices = load_settings(config)
        if not (llm is None or callable(llm)):
            settings, ignored = with_llm(settings, _llm_table(llm))
            self._notices += ignored
        for notice in self._notices:
            log.warning("%s", notice)
        self._is_view = False
        self._unfinished: dict[str, builtins.list[str]] = {}
        address, clock = store_address(db, settings), clock or _local_time
        if is_server_address(address):
            from dreamwell.remote.connection import Connection
            from dreamwell.remote.server import Server

            if llm is not None or not isinstance(model, str | None):
                raise InvalidInput("A server uses its own models; leave out `model` and `llm`.")
            self._server = Server(Connection(address, token, settings.remote), settings, clock)
            return
        choice = chosen_model(model, settings)
        store = open_store(address, settings)
        models = Models(choice, store, settings, wait=wait_for_model)
        self._engine = Engine(store, models, settings, clock, llm=llm if callable(llm) else None)
        if self._engine.has_llm:
            from dreamwell.extract.queue import switch_on

            switch_on(self._engine)

    @property
    def _backend(self) -> Engine | Server:
        return self._server or self._engine

    @property
    def settings(self) -> Settings:
        """The settings in force. For a store on a server, they are this machine's."""
        return self._backend.settings

    @property
    def location(self) -> str:
        """The store's path, or its address without the password."""
        return self._backend.location

    @property
    def allowed_scopes(self) -> tuple[str, ...] | None:
        """The scopes that a view or a token is confined to. None for the whole store."""
        return self._backend.scopes

    @property
    def read_only(self) -> bool:
        """Whether this is a view, or a token, that may not write."""
        return self._backend.read_only

    @property
    def has_llm(self) -> bool:
        """Whether an LLM is configured, so that `extract` can run."""
        return self._backend.has_llm

    @property
    def zone(self) -> tzinfo:
        """The time zone in which days are shown and bare dates are read: that of the clock."""
        return self._backend.zone

    def in_zone(self, name: str | tzinfo | None) -> Self:
        """The same interface for a user in another time zone, such as "Asia/Seoul"."""
        if name is None:
            return self
        zone, now = name if isinstance(name, tzinfo) else zone_named(name), self._backend.clock
        return self._view(replace(self._backend, clock=lambda: now().astimezone(zone)))

    def scoped(self, scope: str | Iterable[str] | None, *, read_only: bool = False) -> Self:
        """The same interface, confined: nothing outside can be read, counted or changed.

        A write that names no scope goes to the first. None keeps the scopes, for `read_only` alone.
        """
        scopes = None if scope is None else checks.check_names("scope", scope)
        if scopes == ():
            raise InvalidInput("A scoped view needs a scope; name at least one.")
        return self._view(self._backend.confined(scopes, read_only))

    def once(self, key: str) -> Self:
        """The same interface for one request that may be sent again, as a server's are.

        If a view with this key has written in the last day, a write raises StoreError instead.
        """
        from dreamwell.store.once import OnceStore

        engine = self._engine
        engine.require_whole_store("`once`")
        store: Any = OnceStore(engine.store, checks.check_name("key", key), to_json(engine.now()))
        return self._view(replace(engine, store=store))

    def close(self) -> None:
        """Close the store. Closing a scoped view leaves it open."""
        if not self._is_view:
            self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        scopes = self._server._scopes if self._server else self._engine.scopes
        return f"Dreamwell({self.location!r}{f', scopes={list(scopes)}' if scopes else ''})"

    # Writing

    def remember(
        self,
        text: str,
        *,
        replaces: str | None = None,
        dedupe: bool = True,
        mask: bool | None = None,
        **fields: Unpack[Fields],
    ) -> Memory:
        """Store a memory. Its `notices` tell of masked secrets and of a model that failed.

        With a `key` that exists in the scope, that memory is updated. Without one, the same text
        again reinforces the memory that has it, unless `dedupe` is off. `replaces` is the id of a
        memory that this one supersedes.
        """
        record = {"text": text, "replaces": replaces, **fields}
        return self.remember_all([record], dedupe=dedupe, mask=mask)[0]

    def remember_all(
        self, records: Iterable[Mapping[str, Any]], *, dedupe: bool = True, mask: bool | None = None
    ) -> builtins.list[Memory]:
        """Store a few dicts of `remember`'s fields in one transaction: all of them, or none."""
        from dreamwell.write.remember import remember_all

        return remember_all(self._engine, [*records], dedupe=dedupe, mask=mask)

    def remember_many(
        self,
        records: Iterable[Mapping[str, Any]],
        *,
        dedupe: bool = True,
        mask: bool | None = None,
        ids: bool = False,
    ) -> Counts:
        """Stream in dicts of `remember`'s fields. A bad record is counted, and the rest load.

        With `ids`, the result's `ids` has each record's id in turn, or None where one failed.
        """
        from dreamwell.write.remember import remember_many

        return remember_many(self._engine, records, dedupe=dedupe, mask=mask, ids=ids)

    def remember_messages(
        self,
        messages: Iterable[Message],
        *,
        scope: str | None = None,
        session: str | None = None,
        extract: Extract | None = None,
        metadata: Mapping[str, Any] | None = None,
        expires_at: When | None = None,
    ) -> builtins.list[Memory]:
        """Store chat messages as the next turns of a session; returns the turns, then the facts.

        A message with an "id" is stored once, however often it is given.
        `extract(messages)` may return facts, as strings or dicts of fields. Each is stored with
        `metadata["cites"]`: the ids of all the turns, or of those at the positions in its "turns".
        It may be async. If it raises, the turns stay, and a retry does not store them again.
        """
        from dreamwell.write.messages import listed, plain_messages, store_turns, with_facts

        fields: dict[str, Any] = {"scope": scope, "session": session}
        fields |= {"metadata": metadata, "expires_at": expires_at}
        if extract is not None:
            return with_facts(self, listed(messages), extract, fields, self._unfinished)
        return store_turns(self._engine, plain_messages(listed(messages)).values(), **fields)

    def extract(
        self,
        *,
        scope: str | Iterable[str] | None = None,
        session: str | None = None,
        instructions: str | None = None,
    ) -> results.Extraction:
        """Have the configured LLM draw facts from every turn that it has not read.

        `upkeep` does so for new turns. A failure loses nothing, and is told in `errors`. `undo`
        reverses the run. `instructions` stand in for the setting of that name.
        """
        from dreamwell.extract.run import extract

        return extract(self._engine, scopes_of(self._engine, scope), session, instructions)

    def update(
        self,
        id: str,
        text: str | None = None,
        *,
        mask: bool | None = None,
        **fields: Unpack[Fields],
    ) -> Memory:
        """Change the given fields, keeping the old version in the history.

        None clears `key`, `source`, `session`, `author` and `expires_at`, and leaves the others.
        """
        from dreamwell.write.lifecycle import update

        return update(self._engine, id, {"text": text, **fields}, mask)

    @overload
    def forget(self, id: str) -> Memory: ...
    @overload
    def forget(self, id: Ids) -> builtins.list[Memory]: ...
    def forget(self, id: str | Ids) -> Memory | builtins.list[Memory]:
        """Hide a memory, or all of a list or none. `restore` brings one back."""
        from dreamwell.write.edits import edit
        from dreamwell.write.lifecycle import forget

        if not _is_many(id):
            return forget(self._engine, checks.check_name("id", id))
        ids = checks.check_names("id", id)
        return edit(
            self._engine,
            lambda e: [e.change(e.require(each), "forgotten", state="forgotten") for each in ids],
        )

    def restore(self, id: str) -> Memory:
        """Make a forgotten, superseded or expired memory live again."""
        from dreamwell.write.lifecycle import restore

        return restore(self._engine, id)

    def revise(
        self,
        ids: str | Iterable[str],
        *,
        text: str | None = None,
        strategy: str | None = None,
        type: TypeName | None = None,
        scope: str | None = None,
        tags: Iterable[str] | None = None,
        add_tags: str | Iterable[str] = (),
        remove_tags: str | Iterable[str] = (),
        importance: float | None = None,
        pinned: bool | None = None,
        state: Literal["live", "forgotten"] | None = None,
        outcome: str | None = None,
        expected: Mapping[str, Any] | None = None,
    ) -> results.Action:
        """Change memories as their owner: it counts as no use, and `undo` takes it back.

        `strategy` rewords a lesson, and `outcome` counts one more try of it. `expected` has fields
        as they were last seen, such as {"text": …}; a memory that differs raises InvalidInput.
        """
        from dreamwell.write.revise import Wish, revise

        fields: dict[str, Any] = {"text": text, "type": type, "scope": scope, "tags": tags}
        fields |= {"importance": importance, "pinned": pinned}
        added, removed = (checks.check_names("tag", each) for each in (add_tags, remove_tags))
        wish = Wish(fields, strategy, added, removed, state, outcome, expected or {})
        return revise(self._engine, checks.check_names("id", ids), wish)

    def actions(
        self, *, scope: str | Iterable[str] | None = None, limit: int = 20
    ) -> builtins.list[results.Action]:
        """What `revise` and `resolve` have done in the last 90 days, the latest first."""
        from dreamwell.write.actions import actions

        return actions(self._engine, scopes_of(self._engine, scope), _limit(limit))

    def erase(
        self,
        id: str | Iterable[str] | None = None,
        *,
        scope: str | Iterable[str] | None = None,
        scope_prefix: str | None = None,
        session: str | None = None,
    ) -> int:
        """Destroy every trace of memories, scopes or a session; returns how many memories went.

        It rewrites the store, so its time grows with the store's size: name all in one call.
        """
        from dreamwell.maintenance.backups import scrub_backups
        from dreamwell.write.erase import erase

        if (id is None) == (scope is None and scope_prefix is None and session is None):
            raise InvalidInput("Say what to erase: either an id, or a scope, a session or both.")
        ids = None if id is None else checks.check_names("id", id)
        scopes = scopes_under(self._engine, scope, scope_prefix)
        if (erased := erase(self._engine, ids, scopes, session)) is not None:
            scrub_backups(self._engine)
        return erased or 0

    def used(
        self, ids: str | Iterable[str], *, session: str | None = None
    ) -> builtins.list[Memory]:
        """Report that these memories helped. Being recalled does not count as use; this does."""
        from dreamwell.write.lifecycle import used

        return used(self._engine, ids, session)

    # Finding

    def recall(
        self,
        query: str,
        *,
        limit: int | None = None,
        deep: bool = False,
        later: bool = True,
        now: When | None = None,
        **filters: Unpack[Filters],
    ) -> Recall:
        """The memories that best answer a query, among those that pass the filters.

        `limit` is 10 unless set otherwise. `deep` re-ranks the best candidates token by token.
        `later=False` saves the time of finding each hit's `later` and `outdated`.
        `now` anchors phrases such as "last week".
        """
        from dreamwell.recall.past import recall_in_time

        engine, moment = self._engine, self._moment(now)
        limit = engine.settings.max_recall if limit is None else _limit(limit)
        where, then = filter_of(engine, filters, moment), as_of(filters, moment)
        started = time.perf_counter()
        found = recall_in_time(
            engine, query, where, limit, now=moment, deep=deep, as_of=then, follow=later
        )
        engine.shared(Activity).note_recall(len(found), found.notices, started)
        return found

    def warm(self, *, scope: str | Iterable[str] | None = None) -> bool:
        """Load the model and the scopes' resident index now, rather than over the first recalls.

        False if the settings allow no such index; recall then searches in the database.
        """
        from dreamwell.recall.search import warm

        return warm(self._engine, scopes_of(self._engine, scope))

    @overload
    def get(
        self, id: str | None = None, *, key: str | None = None, scope: str | None = None
    ) -> Memory | None: ...
    @overload
    def get(self, id: Ids, *, scope: str | None = None) -> builtins.list[Memory | None]: ...
    def get(
        self, id: str | Ids | None = None, *, key: str | None = None, scope: str | None = None
    ) -> Memory | builtins.list[Memory | None] | None:
        """The memory with that id, or that key in that scope, whatever its state; else None.

        For a list of ids, a list of the same length.
        """
        from dreamwell.text.secrets import mask_name

        store = self._engine.store
        if scope is not None:
            checks.check_name("scope", scope)
        if id is not None and key is None:
            ids = [checks.check_name("id", each) for each in (id if _is_many(id) else [id])]
            held = {n: m for n, m in self.get_many(ids).items() if scope in (None, m.scope)}
            return [held.get(each) for each in ids] if _is_many(id) else held.get(ids[0])
        if id is None and key is not None:
            home, key = scope or self._engine.default_scope, checks.check_name("key", key)
            names = [(home, key), (home, mask_name(key, set()))]
            found = store.read(lambda reader: reader.by_key(names))
            return next((found[name] for name in names if name in found), None)
        raise InvalidInput("Say which memory to get: either an id or a key.")

    def get_many(self, ids: Iterable[str]) -> dict[str, Memory]:
        """The memories with those ids, whatever their state. Unknown ids are left out."""
        names = checks.check_names("id", ids)
        return self._engine.store.read(lambda reader: reader.get(names))

    def list(
        self,
        *,
        limit: int | None = None,
        order: Order = "written",
        now: When | None = None,
        **filters: Unpack[Filters],
    ) -> Iterator[Memory]:
        """Every memory that passes the filters: in the order `written`, or `newest` first."""
        where = filter_of(self._engine, filters, self._moment(now))
        most = None if limit is None else checks.check_count("limit", limit)
        memories = self._engine.memories(where, _order(order))
        return islice(self._in_force(memories, filters, now), most)

    def page(
        self,
        *,
        limit: int = 50,
        cursor: str | None = None,
        order: Order = "written",
        now: When | None = None,
        **filters: Unpack[Filters],
    ) -> results.Page:
        """One page of `list`. Its `next` is the `cursor` of the page after it."""
        from dreamwell.recall.browse import page

        where = filter_of(self._engine, filters, self._moment(now))
        found = page(self._engine, where, _order(order), _limit(limit), cursor)
        return replace(found, memories=[*self._in_force(found.memories, filters, now)])

    def conversation(self, id: str, *, reach: int = 4) -> builtins.list[Memory]:
        """A memory among the `reach` turns on either side of it. Empty if it has no session."""
        from dreamwell.recall.browse import conversation_around

        return conversation_around(self._engine, id, checks.check_count("reach", reach))

    def similar(
        self, memory: Memory, *, scope: str | Iterable[str] | None = None, limit: int = 3
    ) -> builtins.list[Memory]:
        """Other memories on the same matter, which this one may have made outdated."""
        from dreamwell.context.relevant import similar

        if not isinstance(memory, Memory):
            raise InvalidInput(f"Give a Memory, as `get` returns, not {checks.safe_repr(memory)}.")
        return similar(self._engine, memory, scopes_of(self._engine, scope), _limit(limit))

    def closeness(self, hits: Iterable[Hit]) -> builtins.list[float | None]:
        """Each hit's cosine on the model's own scale, or None where it has no cosine.

        Unrelated texts are near 0 and paraphrases near 1, under any model.
        """
        closeness = self._engine.models.closeness()
        return [closeness(hit.similarity) for hit in hits]

    def history(self, id: str) -> builtins.list[Version]:
        """Every version of a memory, from the first to the present one."""
        from dreamwell.write.lifecycle import history

        return history(self._engine, id)

    def sources(self, id: str) -> builtins.list[Memory]:
        """The turns that a fact or a summary came from, oldest first."""
        from dreamwell.write.lifecycle import sources

        return sources(self._engine, id)

    def standing(self, id: str) -> results.Standing:
        """The later word on a memory, and whether that outdates it, as a hit would have them."""
        from dreamwell.recall.browse import standing_of

        return standing_of(self._engine, id)

    def scopes(self) -> dict[str, int]:
        """Each scope with its number of live memories."""
        from dreamwell.maintenance.stats import scope_counts

        return scope_counts(self._engine)

    def scope_names(self, prefix: str = "") -> builtins.list[str]:
        """The scopes that hold a memory in any state and begin with `prefix`, sorted."""
        return self._engine.store.read(lambda reader: reader.scope_names(prefix))

    def eval(self, queries: AnyPath, *, deep: bool = False) -> dict[str, Any]:
        """Recall@1/5/10, MRR, latency and the quality of `context`, for labelled queries."""
        from dreamwell.maintenance.evaluate import evaluate, read_questions

        return evaluate(self._engine, read_questions(path_or_stream(queries)), deep=deep)

    # Working with agents

    def context(
        self,
        prompt: str | None = None,
        *,
        session: str | None = None,
        budget: int | None = None,
        deep: bool = False,
        known: Iterable[str] = (),
        restart: bool = False,
        timeout: float | None = None,
        briefing: bool = False,
        explain: bool = False,
        branch: str | None = None,
        handoff: bool = True,
        now: When | None = None,
        **filters: Unpack[MemoryFilters],
    ) -> results.Context:
        """A briefing, or with a prompt the memories that bear on it, within `budget` tokens.

        A prompt gets nothing that its `session` was shown before; `restart` says that the agent
        has lost all that, as after a compaction. `known` are texts that it has from elsewhere.
        With a `timeout` in seconds, the answer is by keywords if the model cannot give it by then.
        `briefing` puts the briefing before a prompt's notes, in one block.
        `explain` fills `candidates` with why each was given or held back, and records no showing.
        With `handoff`, a briefing opens with the last coding session, by choice one on `branch`.
        """
        from dreamwell.agents.telling import context

        moment, given = self._moment(now), cast("Filters", filters)
        return context(
            self._engine,
            prompt,
            filter_of(self._engine, given, moment),
            now=moment,
            as_of=as_of(given, moment),
            briefing=checks.check_flag("briefing", briefing),
            explain=checks.check_flag("explain", explain),
            branch=None if branch in (None, "") else checks.check_name("branch", branch),
            with_handoff=checks.check_flag("handoff", handoff),
            session=session,
            budget=budget,
            deep=deep,
            known=checks.check_strings("known text", known),
            restart=restart,
            timeout=timeout,
        )

    def advise(
        self,
        *,
        command: str | None = None,
        files: Iterable[str] = (),
        error: str | None = None,
        scope: str | Iterable[str] | None = None,
        session: str | None = None,
    ) -> results.Context:
        """What an agent should know as it runs a command or edits files, or after an `error`."""
        from dreamwell.agents.telling import advise

        for name, text in (("command", command), ("error", error)):
            if text is not None and not isinstance(text, str):
                raise InvalidInput(f"The {name} must be a string, not {checks.safe_repr(text)}.")
        paths = [checks.check_text("file", each) for each in checks.check_strings("file", files)]
        return advise(self._engine, scopes_of(self._engine, scope), session, command, paths, error)

    def advice_marks(
        self, *, scope: str | Iterable[str] | None = None, session: str | None = None
    ) -> builtins.list[str]:
        """For hooks: the marks, as in `agents.tool_calls`, without which a call gets no advice."""
        from dreamwell.agents.telling import marks

        return marks(self._engine, scopes_of(self._engine, scope), session)

    def rules(self, *, scope: str | Iterable[str] | None = None) -> builtins.list[Memory]:
        """The standing instructions in force, as a briefing orders them. Their tag is `rule`."""
        from dreamwell.agents.rules import rules_in

        scopes, now = scopes_of(self._engine, scope), self._engine.now()
        return self._engine.store.read(lambda reader: rules_in(reader, scopes, now))

    def sessions(
        self,
        *,
        scope: str | Iterable[str] | None = None,
        session: str | None = None,
        limit: int = 20,
    ) -> builtins.list[results.Session]:
        """Past sessions, the latest first: what was asked, how it ended, and the files changed."""
        from dreamwell.agents.sessions import sessions

        most = checks.check_count("limit", limit, 1)
        only = None if session is None else checks.check_name("session", session)
        return sessions(self._engine, scopes_of(self._engine, scope), most, only)

    def project(self, scope: str) -> results.Project:
        """Where a scope's repository lies on this machine, and what of it the team has.

        A scoped view is told no folders.
        """
        from dreamwell.agents.projects import folders_of
        from dreamwell.replicate.team.ties import shared_ids
        from dreamwell.results import Project

        checks.check_name("scope", scope)
        read, sees_machine = self._engine.store.read, self._engine.scopes is None
        folders = read(lambda reader: folders_of(reader, scope)) if sees_machine else []
        return Project(folders, read(lambda reader: shared_ids(reader, scope)))

    def clients(self) -> builtins.list[results.ClientStatus]:
        """The coding clients on this machine, and how each is set up."""
        from dreamwell.agents.setup import client_statuses

        if self._engine.scopes is not None:
            raise AccessDenied("That tells of the whole machine; ask outside the scoped view.")
        return [*client_statuses(self.location, Path.cwd())]

    def project_scopes(self, folder: AnyPath | None = None) -> tuple[str, ...]:
        """What an agent in a folder reads: its project's scope, where it writes, and `global`."""
        from dreamwell.agents.projects import scopes_for

        return scopes_for(self._engine, Path.cwd() if folder is None else path_of(folder))

    def scopes_of_clone(self, remote: str | None, by_path: Iterable[str]) -> tuple[str, ...]:
        """A server's side of `project_scopes`, from a clone's remote and its path's scopes."""
        from dreamwell.agents.projects import scopes_from_afar

        remote = None if remote is None else checks.check_name("remote", remote)
        return scopes_from_afar(self._engine, remote, checks.check_names("scope", by_path))

    def rename_scope(self, old: str, new: str) -> int:
        """Move a scope, or merge it into another; returns how many memories moved."""
        from dreamwell.maintenance.rename import rename_scope

        return rename_scope(self._engine, old, new)

    def shown(
        self,
        *,
        scope: str | Iterable[str] | None = None,
        session: str | None = None,
        limit: int = 10,
    ) -> builtins.list[results.Showing]:
        """The latest times that `context` gave notes to a session, oldest first."""
        from dreamwell.context.shown import showings

        if session is not None:
            checks.check_name("session", session)
        scopes = scopes_of(self._engine, scope)
        return showings(self._engine, scopes, session, checks.check_count("limit", limit, 1))

    def sync(
        self, folder: AnyPath | None = None, *, scope: str | Iterable[str] | None = None
    ) -> results.SyncReport:
        """Sync both ways with the MEMORY.md in a folder: by default, Claude Code's for the project.

        `folder` may also be one file, such as AGENTS.md. It writes out the given scopes and imports
        into the first. By default they are the project and, outside a repository, `global`.
        """
        from dreamwell.agents.memory_md.sync import sync

        scopes = None if scope is None else scopes_of(self._engine, scope)
        return sync(self._engine, None if folder is None else path_of(folder), scopes)

    def schedule_sync(self, project: AnyPath) -> None:
        """Have `upkeep` sync Claude Code's memory folder for this project from now on."""
        from dreamwell.agents.memory_md.sync import schedule

        schedule(self._engine, path_of(project))

    def capture(
        self,
        session: str,
        *,
        scope: str,
        transcript: AnyPath | None = None,
        reply: str | None = None,
        summary: str | None = None,
        timeout: float | None = None,
        client: str = "claude-code",
    ) -> bool:
        """Keep what is new in a client's session, as the hooks do. `upkeep` adds the vectors.

        `reply` is the last answer, which the transcript may lack, and `summary` a compaction's.
        Returns False if `timeout`, in seconds, left some of the transcript for the next call.
        """
        from dreamwell.agents.capture import Capture

        scope, session = checks.check_name("scope", scope), checks.check_name("session", session)
        capture = Capture(self._engine, scope, session, client)
        return capture.catch_up(transcript, reply, summary, timeout)

    def capture_sent(self, part: Mapping[str, Any]) -> int:
        """A server's side of `capture`: what a client has read from a transcript of its own."""
        from dreamwell.remote.capture import receive

        return receive(self._engine, part)

    def capturing(self, scope: str, on: bool | None = None) -> bool:
        """Whether `capture` keeps this scope's conversations. With `on`, that is switched first."""
        from dreamwell.agents.switches import captures, switch_capture

        checks.check_name("scope", scope)
        if on is not None:
            switch_capture(self._engine, scope, on=checks.check_flag("on", on))
        return captures(self._engine, scope)

    def capture_commands(self, on: bool | None = None) -> bool:
        """Whether `capture` also records commands. In a store from 0.1, `setup` switches it on."""
        from dreamwell.agents.switches import captures_commands, switch_commands

        if on is not None:
            switch_commands(self._engine, on=checks.check_flag("on", on))
        return captures_commands(self._engine)

    # Dream

    def dream(
        self, dry_run: bool = False, *, scope: str | Iterable[str] | None = None
    ) -> results.Report:
        """Merge duplicates, link contradictions, summarise, and sort memories into tiers.

        Nothing is destroyed, and `undo` reverses it. `dry_run` reports the plan and writes nothing.
        """
        from dreamwell.dream.run import dream

        scopes = scopes_of(self._engine, scope)
        return dream(self._engine, scopes, dry_run=checks.check_flag("dry_run", dry_run))

    def undo(
        self, dream_id: str | None = None, *, scope: str | Iterable[str] | None = None
    ) -> results.Report:
        """Reverse a dream or an extraction, by default the latest. What it did is not done again.

        Given the id of an action, it takes that back, and a resolved conflict is open again.
        `scope` leaves what was done in other scopes standing.
        """
        from dreamwell.dream.undo import undo

        return undo(self._engine, dream_id, scopes_of(self._engine, scope))

    def dreams(
        self, *, scope: str | Iterable[str] | None = None, limit: int = 20
    ) -> builtins.list[results.Dream]:
        """The dreams that changed something, the latest first."""
        from dreamwell.dream.journal import dreams

        return dreams(self._engine, scopes_of(self._engine, scope))[: _limit(limit)]

    def dream_report(self, dream_id: str, *, changes: bool = True) -> results.Report:
        """One dream's counts and, unless `changes` is off, every change with its reason."""
        from dreamwell.dream.journal import report_of

        return report_of(self._engine, dream_id, with_changes=changes)

    def dream_changes(self, dream_id: str) -> Iterator[results.Change]:
        """The changes of `dream_report`, decoded as they are read: there may be 100,000."""
        from dreamwell.dream.journal import changes_of

        return changes_of(self._engine, dream_id)

    def conflicts(
        self, *, scope: str | Iterable[str] | None = None
    ) -> builtins.list[results.Conflict]:
        """The likely contradictions that dreams have found and nobody has resolved."""
        from dreamwell.dream.conflicts import conflicts

        return conflicts(self._engine, scopes_of(self._engine, scope))

    def resolve(self, conflict_id: str, keep: str) -> results.Conflict:
        """Keep the "newer" or the "older", which replaces the other, or "both"."""
        from dreamwell.dream.conflicts import resolve

        return resolve(self._engine, conflict_id, keep)

    def topics(self, scope: str | Iterable[str] | None = None) -> builtins.list[results.Topic]:
        """Each scope's topic tree as of its last dream, every topic before its subtopics."""
        from dreamwell.topics.read import topics

        return topics(self._engine, scopes_of(self._engine, scope))

    def topic(self, id: str, *, limit: int = 20) -> results.TopicView:
        """One topic, with its subtopics and its latest memories."""
        from dreamwell.topics.read import topic

        return topic(self._engine, id, _limit(limit))

    def related(self, id: str, *, limit: int = 10) -> builtins.list[results.Related]:
        """The memories that were used with this one or are linked to it, the nearest first."""
        from dreamwell.dream.graph import related

        return related(self._engine, id, _limit(limit))

    # Lessons

    def learn(
        self,
        task: str,
        strategy: str,
        outcome: str,
        *,
        scope: str | None = None,
        domain: str | None = None,
        steps: Iterable[str] | None = (),
        session: str | None = None,
    ) -> results.Lesson:
        """Record an attempt at a task; returns the lesson that it counts toward.

        `outcome` is "success", "partial" or "failure". `domain` is a label for `route`.
        """
        from dreamwell.learn.attempts import learn

        return learn(
            self._engine,
            *(task, strategy, outcome),
            scope=scope,
            domain=domain,
            steps=steps,
            session=session,
        )

    def suggest(
        self, task: str, *, scope: str | Iterable[str] | None = None, limit: int = 3
    ) -> results.Suggestions:
        """Strategies that worked on like tasks, best first, and then those to avoid."""
        from dreamwell.learn.suggest import suggest

        checks.check_text("task", task, checks.MAX_QUERY_BYTES)
        return suggest(self._engine, task, scopes_of(self._engine, scope), _limit(limit))

    def feedback(self, lesson_id: str, success: bool) -> results.Lesson:
        """Count one more use of a lesson. Report a use with this or with `learn`, not both."""
        from dreamwell.learn.attempts import feedback

        return feedback(self._engine, lesson_id, success)

    def route(self, task: str, *, scope: str | Iterable[str] | None = None) -> results.Route:
        """The domain whose lessons fit a task best."""
        from dreamwell.learn.suggest import route

        checks.check_text("task", task, checks.MAX_QUERY_BYTES)
        return route(self._engine, task, scopes_of(self._engine, scope))

    def lessons(
        self, *, scope: str | Iterable[str] | None = None, domain: str | None = None
    ) -> builtins.list[results.Lesson]:
        """Every lesson, the most trusted first and warnings last."""
        from dreamwell.learn.suggest import lessons

        if domain is not None:
            checks.check_name("domain", domain)
        return lessons(self._engine, scopes_of(self._engine, scope), domain)

    def distill(self, *, scope: str | Iterable[str] | None = None) -> dict[str, int]:
        """Merge lessons that are one, and drop old attempts. `upkeep` does so when it is due.

        Returns the `lessons` and `attempts` that remain, and how many were `merged`, `dropped`,
        or `adopted` because they had no lesson.
        """
        from dreamwell.learn.distill import distill

        return distill(self._engine, scopes_of(self._engine, scope))

    # Import and export

    def import_file(
        self,
        path: AnyPath,
        *,
        scope: str | None = None,
        dry_run: bool = False,
        mask: bool | None = None,
        format: str | None = None,
        encoding: str | None = None,
        date_order: str | None = None,
        text_column: str | None = None,
    ) -> Counts:
        """Load a file or a folder, whose format is told by its content.

        A bad record is reported, and the rest load. Importing again changes nothing. With `scope`,
        everything goes there. The last four settle what a file leaves open: its `format` (jsonl,
        json, csv, markdown), a legacy `encoding`, a `date_order` (dmy, mdy), and the column or
        field that holds the text.
        """
        from dreamwell.exchange.importer import import_file
        from dreamwell.exchange.sources import ImportJob

        job = ImportJob(scope, format, encoding, date_order, text_column, engine=self._engine)
        return import_file(job, path_or_stream(path), mask=mask, dry_run=dry_run)

    def import_found(
        self, *, scope: str | None = None, dry_run: bool = False, mask: bool | None = None
    ) -> Counts:
        """Load what Oxios, claude-flow, PRX-Memory and coding clients keep in the usual places."""
        from dreamwell.exchange.discover import import_found
        from dreamwell.exchange.sources import ImportJob

        return import_found(
            ImportJob(scope, engine=self._engine), Path.cwd(), mask=mask, dry_run=dry_run
        )

    def export(
        self,
        path: AnyPath,
        *,
        scope: str | Iterable[str] | None = None,
        scope_prefix: str | None = None,
        format: str | None = None,
    ) -> int:
        """Write the memories to a file; returns how many.

        `format` is jsonl, which loses nothing, or markdown, csv or tsv. By default the path's
        suffix tells, and otherwise it is jsonl.
        """
        from dreamwell.exchange.exporter import export

        scopes = scopes_under(self._engine, scope, scope_prefix)
        # A prefix that matches nothing leaves no scope, which must never be taken for all.
        engine = self._engine.confined((), read_only=True) if scopes == () else self._engine
        return export(engine, path_or_stream(path), scopes, format)

    # Other machines and the team

    def replicate(
        self,
        target: AnyPath | None = None,
        *,
        scope: str | Iterable[str] | None = None,
        passphrase: str | None = None,
        token: str | None = None,
        again: bool = False,
        erasure: Literal["confirm", "decline"] | None = None,
    ) -> results.Replicated:
        """Exchange changes with a folder or a server's address, now and at every `upkeep`.

        The target is remembered with its `scope`, and its `passphrase` or `token`. With no target,
        it exchanges with all that are remembered. `again` reads and sends everything once more.
        `erasure` answers a large erase that came in, and has so far only hidden its memories.
        """
        from dreamwell.maintenance.backups import scrub_backups
        from dreamwell.replicate.run import replicate

        secrets = {"passphrase": passphrase, "token": token}
        return replicate(
            self._engine,
            scrub_backups,
            target,
            scope=scope,
            again=again,
            erasure=erasure,
            **secrets,
        )

    def replicas(self, *, stop: AnyPath | None = None) -> builtins.list[results.Replica]:
        """Each target with its peers and what is pending. The target `stop` is forgotten first."""
        from dreamwell.replicate.run import replicas

        return replicas(self._engine, stop)

    def exchange_changes(
        self,
        changes: Iterable[Mapping[str, Any]] = (),
        *,
        after: int | None = None,
        peer: str = "anybody",
        format: int = 1,
    ) -> results.Exchanged:
        """A server's side of `replicate`: take in `changes`, and give those `after` a number."""
        from dreamwell.maintenance.backups import scrub_backups
        from dreamwell.replicate.server import answer

        return answer(
            self._engine, scrub_backups, format=format, changes=[*changes], after=after, peer=peer
        )

    def share(
        self,
        ids: str | Iterable[str] = (),
        *,
        project: AnyPath = ".",
        join: bool | None = None,
        trust: str | Iterable[str] | None = None,
        accept: str | Iterable[str] = (),
        decline: str | Iterable[str] = (),
        remove: str | Iterable[str] = (),
    ) -> results.Shared:
        """Add memories to the team's notes in the project's repository, and bring all in step.

        Nothing is taken in before `join`. Rules and fixes then wait, unless they are on a branch
        in `trust`: `accept` and `decline` take their codes, and `accept` also "all". `remove`
        takes a note from the team and keeps its memory.
        """
        from dreamwell.replicate.team.share import share

        answers = {"accept": accept, "decline": decline, "remove": remove}
        return share(self._engine, path_of(project), ids, join=join, trust=trust, **answers)

    # Maintenance

    def stats(self, *, scope: str | Iterable[str] | None = None) -> dict[str, Any]:
        """Counts by state, scope, type and tier. "memories" is the number of live ones."""
        from dreamwell.maintenance.stats import stats

        return stats(self._engine, scopes_of(self._engine, scope))

    def activity(self) -> dict[str, int]:
        """How many `recalls` this process has made since it opened the store, and how many of
        them were `degraded`: they came with a notice."""
        if self._engine.scopes is not None:
            raise AccessDenied("That counts the whole store; ask outside the scoped view.")
        return self._engine.shared(Activity).counts()

    def growth(
        self, *, scope: str | Iterable[str] | None = None, local: bool = False
    ) -> dict[str, int]:
        """How many of the live memories date from each day: in UTC, or with `local` in `zone`."""
        from dreamwell.maintenance.stats import growth

        return growth(self._engine, scopes_of(self._engine, scope), self.zone if local else UTC)

    def doctor(self, *, repair: bool = False) -> results.Diagnosis:
        """Check the store and its indexes. `repair` rebuilds what can be made from the memories."""
        from dreamwell.maintenance.doctor import doctor

        diagnosis = doctor(self._engine, repair=repair)
        diagnosis.notices += self._notices
        return diagnosis

    def reindex(self, *, model: str | Embedder | None = None) -> dict[str, Any]:
        """Make the search terms afresh, and move every memory to `model` or the one in use.

        Recall goes on meanwhile. If it is stopped, the next call goes on from there.
        """
        from dreamwell.maintenance.reindex import reindex

        return reindex(self._engine, model)

    def models(self) -> builtins.list[dict[str, Any]]:
        """The embedding models that are known, cached or in use. Nothing is loaded."""
        from dreamwell.maintenance.models import catalogue

        return catalogue(self._engine)

    def pull_model(self, name: str | None = None) -> dict[str, Any]:
        """Download a model ahead of its use, and check it. By default, the one in use."""
        from dreamwell.maintenance.models import pull

        return pull(self._engine, name)

    def embed(self) -> int:
        """Load the model, embed the memories that have no vectors, and return their number.

        Unlike a write, it waits for a download, and raises ModelError if there is no model.
        """
        from dreamwell.write.vectors import backfill

        self.load_model()
        return backfill(self._engine)

    def load_model(self) -> str:
        """Wait until the model is ready, and return its name. Raises ModelError if it cannot be."""
        return self._engine.models.require().name

    def background_upkeep(self, *, warm: bool = False) -> AbstractContextManager[None]:
        """A block for a server, in which a thread loads the model and runs `upkeep` when due.

        A read-only view gets no upkeep. `warm` also loads the resident index of all scopes.
        """
        from dreamwell.maintenance.upkeep import background_upkeep

        return background_upkeep(self._engine, warm=warm)

    def upkeep(self, *, background: bool = False) -> dict[str, Any]:
        """Do whatever is due, such as embedding memories that have no vectors yet.

        `background` says that nobody reads the log, so `announcements` are kept for later.
        """
        from dreamwell.maintenance.upkeep import upkeep

        return upkeep(self._engine, background=background)

    def announcements(self) -> builtins.list[str]:
        """What the owner has yet to be told, such as a new rule. Each comes once."""
        from dreamwell.agents import rules
        from dreamwell.write.model_moves import announcements

        return announcements(self._engine, look_ahead=False) + rules.announcements(self._engine)

    def backup(self, path: AnyPath, *, overwrite: bool = False) -> Path:
        """Copy the store to a new file, safely while others write to it."""
        from dreamwell.maintenance.copy import backup

        return backup(self._engine, path_of(path), overwrite=overwrite)

    def restore_backup(self, path: AnyPath) -> int:
        """Put a backup in the store's place, safely while others have it open.

        Returns the number of memories that the store then holds.
        """
        from dreamwell.maintenance.backups import restore_backup

        return restore_backup(self._engine, path_of(path))

    def copy_to(self, db: AnyPath) -> results.Copied:
        """Copy the whole store, with vectors and history, to an empty file or PostgreSQL database.

        If it is stopped, the next call goes on from there. The counts are verified at the end.
        """
        from dreamwell.maintenance.copy import copy_to

        return copy_to(self._engine, db)

    def compact(self) -> dict[str, int]:
        """Give free space back to the disk; returns the size in bytes before and after."""
        store = self._engine.store
        before = store.size()
        store.compact()
        return {"bytes_before": before, "bytes_after": store.size()}

    # Access tokens

    def create_token(
        self,
        name: str | None = None,
        *,
        scope: str | Iterable[str] | None = None,
        read_only: bool = False,
        replace: bool = False,
    ) -> tuple[results.Token, str]:
        """A new token for `dreamwell serve`, and its secret, which is kept nowhere.

        `replace` revokes an earlier token of that name.
        """
        from dreamwell.maintenance.tokens import create_token

        return create_token(self._engine, name, scope, read_only=read_only, replace=replace)

    def tokens(self) -> builtins.list[results.Token]:
        """Every token, the oldest first."""
        from dreamwell.maintenance.tokens import list_tokens

        return list_tokens(self._engine)

    def revoke_token(self, id_or_name: str) -> results.Token:
        """Revoke a token. Every server of the store refuses it from the next request on."""
        from dreamwell.maintenance.tokens import revoke_token

        return revoke_token(self._engine, id_or_name)

    def find_token(self, secret: str) -> results.Token | None:
        """The token that has this secret, or None if it is unknown or revoked."""
        from dreamwell.maintenance.tokens import find_token

        return find_token(self._engine, secret)

    def _view(self, backend: Engine | Server) -> Self:
        view = copy.copy(self)
        setattr(view, "_server" if self._server else "_engine", backend)
        view._is_view = True
        return view

    def _moment(self, now: When | None) -> datetime:
        engine = self._engine
        return engine.local_now() if now is None else read_moment("now", now, engine.zone)

    def _in_force(
        self, memories: Iterable[Memory], filters: Filters, now: When | None
    ) -> Iterable[Memory]:
        from dreamwell.store.timeline import in_force

        then = as_of(filters, self._moment(now))
        return memories if then is None else in_force(self._engine.store, memories, then)


def _local_time() -> datetime:
    return datetime.now(LOCAL)


def _llm_table(llm: object) -> Mapping[str, Any]:
    if not isinstance(llm, str | Mapping):
        raise InvalidInput('Give `llm` a function, or a dict like {"endpoint": …, "model": …}.')
    return {"endpoint": llm} if isinstance(llm, str) else llm


def _is_many(ids: object) -> TypeGuard[Iterable[object]]:
    return isinstance(ids, Iterable) and not isinstance(ids, str | bytes | Mapping)


def _order(order: Order) -> Order:
    checks.check_choice("order", order, ("written", "newest"))
    return order


def _limit(limit: int) -> int:
    return checks.check_count("limit", limit, 1, checks.MAX_HITS)
