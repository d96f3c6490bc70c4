"""`replicate`, `replicas`, and the chore of upkeep."""

import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from dreamwell.checks import check_choice, check_name, check_names
from dreamwell.engine import Engine
from dreamwell.errors import DreamwellError, InvalidInput, NotFound
from dreamwell.records import to_json
from dreamwell.replicate.announce import announce
from dreamwell.replicate.links import Link, Secrets, Unreachable, links_in, target_named
from dreamwell.replicate.settle import AfterErase, Erasure, count_held, held_notice, settle
from dreamwell.results import Peer, Replica, Replicated
from dreamwell.store.paging import PAGE
from dreamwell.write.vectors import embed_backlog, embed_written

Target = str | os.PathLike[str]

_OPEN_FOLDER = (
    "The files are not encrypted: whoever can reach this folder can read and change these "
    "memories. To prevent that, start with a passphrase in a new folder."
)


def replicate(
    engine: Engine,
    after_erase: AfterErase,
    target: Target | None,
    *,
    scope: str | Iterable[str] | None,
    passphrase: str | None,
    token: str | None,
    again: bool,
    erasure: Erasure | None,
) -> Replicated:
    engine.require_whole_store("Replication")
    if target is None and (scope, passphrase, token) != (None, None, None):
        raise InvalidInput("A scope, a passphrase or a token belongs to one target; name it.")
    named = None if target is None else _named(engine, target, scope, passphrase, token)
    report, links = Replicated(), [named] if named else list(_remembered(engine))
    if erasure is not None:
        check_choice("answer to an erasure", erasure, ("confirm", "decline"))
        report.erased += settle(engine, after_erase, erasure)
    elif not links:
        raise InvalidInput("This store replicates with nothing yet; name a folder or a server.")
    arrived: list[str] = []
    for link, secrets in links:
        try:
            with secrets.lock():
                arrived += _exchange(
                    engine, link, secrets, report, after_erase, named=bool(named), again=again
                )
        except DreamwellError as error:
            if named:
                raise
            report.errors.append(str(error))
    report.held = count_held(engine)
    announce(engine, "held", "")
    report.notices += held_notice(report.held) + _embed(engine, arrived)
    return report


def replicate_when_due(engine: Engine, after_erase: AfterErase) -> dict[str, Any] | None:
    """The chore of upkeep. An exchange with nothing new costs so little that it is always due."""
    if engine.scopes is not None or engine.read_only or not (links := list(_remembered(engine))):
        return None
    report = Replicated()
    for link, secrets in links:
        if not (lock := secrets.lock()).try_acquire():
            continue
        try:
            _exchange(engine, link, secrets, report, after_erase, named=False, again=False)
        except Unreachable as away:
            report.notices.append(str(away))
        except DreamwellError as error:
            report.errors.append(str(error))
        finally:
            lock.release()
    report.held = count_held(engine)
    announce(engine, "held", " ".join(held_notice(report.held)))
    if problems := report.errors + held_notice(report.held):
        raise InvalidInput(" ".join(problems))
    return dict(to_json(report))


def replicas(engine: Engine, stop: Target | None) -> list[Replica]:
    if stop is not None or engine.scopes is not None:
        engine.require_whole_store("Replication")
    links = engine.store.read(links_in)
    if stop is not None:
        if (link := links.pop(target_named(stop), None)) is None:
            raise NotFound("This store does not replicate with that; `--status` lists its targets.")
        engine.store.write(lambda writer: writer.delete_ledger([link.entry()]))
        Secrets(engine, link.target).forget()
    return [_status(engine, each) for each in links.values()]


def replica_notices(engine: Engine) -> list[str]:
    """For `doctor`: what keeps this store from being like its replicas."""
    paused = (t for t in engine.store.read(links_in) if not Secrets(engine, t).exist)
    return held_notice(count_held(engine)) + [
        f"This store is a copy or has moved, so it has stopped replicating with {target}; name "
        "that to `dreamwell replicate` to go on, or add `--stop` to forget it."
        for target in paused
    ]


def _named(
    engine: Engine,
    target: Target,
    scope: str | Iterable[str] | None,
    passphrase: str | None,
    token: str | None,
) -> tuple[Link, Secrets]:
    link = Link(target_named(target), None if scope is None else [*check_names("scope", scope)])
    if link.scopes == []:
        raise InvalidInput("No scope would travel; name at least one, or give none for all.")
    if link.is_server and passphrase is not None:
        raise InvalidInput("A passphrase is for a folder; a server takes a token, and https.")
    if not link.is_server and token is not None:
        raise InvalidInput("A token is for a server; a folder takes a passphrase.")
    if token is not None and not (check_name("token", token).isascii() and token.isprintable()):
        raise InvalidInput("That is no token; make one with `dreamwell token create`.")
    secrets = Secrets(engine, link.target)
    secret = token.strip() if token else passphrase
    if secret is not None and secret != secrets.secret:
        if not isinstance(secret, str) or not secret.strip() or not secret.isprintable():
            raise InvalidInput("The passphrase must be one line of text; choose several words.")
        secrets.secret, secrets.keys = secret, {}
    return link, secrets


def _remembered(engine: Engine) -> Iterator[tuple[Link, Secrets]]:
    for link in engine.store.read(links_in).values():
        if (secrets := Secrets(engine, link.target)).exist:
            yield link, secrets


def _exchange(
    engine: Engine,
    given: Link,
    secrets: Secrets,
    report: Replicated,
    after_erase: AfterErase,
    *,
    named: bool,
    again: bool,
) -> list[str]:
    """Returns the ids of the memories that came in."""
    from dreamwell.replicate.folder import FolderExchange
    from dreamwell.replicate.server import ServerExchange

    # Read under the lock, since another process may just have finished an exchange.
    stored = engine.store.read(links_in).get(given.target)
    link = stored or given
    if again or (named and given.scopes not in (None, link.scopes)):
        link.scopes = given.scopes or link.scopes
        link.start_again()
    kind = ServerExchange if link.is_server else FolderExchange
    exchange = kind(engine, link, secrets, report, after_erase)
    exchange.run(named=named)
    travelling = exchange.view.scopes or engine.store.read(lambda reader: reader.scope_names())
    report.targets.append(link.target)
    report.scopes = sorted({*report.scopes, *travelling})
    report.all_scopes |= exchange.view.scopes is None
    if not stored and not link.is_server and secrets.secret is None:
        report.notices.append(_OPEN_FOLDER)
    return exchange.arrived


def _embed(engine: Engine, ids: list[str]) -> list[str]:
    """Looking for all that lacks vectors reads the whole store, which only many repay."""
    if len(ids) > PAGE:
        return embed_backlog(engine)
    memories = engine.store.read(lambda reader: reader.get(ids)).values()
    live = [memory for memory in memories if memory.state == "live"]
    return embed_written(engine, live) if live else []


def _status(engine: Engine, link: Link) -> Replica:
    from dreamwell.replicate.folder import count_unread
    from dreamwell.replicate.outgoing import count_unsent

    secrets = Secrets(engine, link.target)
    scopes = link.progress.get("server", {}).get("scopes") or link.scopes
    peers = sorted(link.peers.items(), key=lambda peer: peer[1]["at"], reverse=True)
    return Replica(
        link.target,
        scopes,
        encrypted=link.target.startswith("https:") if link.is_server else bool(secrets.secret),
        active=secrets.exist,
        at=datetime.fromisoformat(link.at) if link.at else None,
        unsent=count_unsent(
            engine.confined(tuple(scopes) if scopes else None, True), link.sent, link.name
        ),
        unread=None if link.is_server else count_unread(link),
        held=count_held(engine),
        peers=[Peer(store, peer["machine"], peer["at"]) for store, peer in peers],
    )
