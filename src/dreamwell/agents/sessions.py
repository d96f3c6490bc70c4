"""The log of each coding session. It names its turns by id, so it holds no erased word."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime

from dreamwell.engine import Engine
from dreamwell.records import Memory
from dreamwell.results import Session
from dreamwell.store import ledger
from dreamwell.store.filters import Filter, Scopes
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.protocol import Reader
from dreamwell.text.characters import hash_key
from dreamwell.text.passages import gist, passage
from dreamwell.text.traits import is_narration, is_user
from dreamwell.text.words import pattern

_LONGEST_LEFT = 450
_TURNS_READ = 50


@dataclass
class Log:
    session: str
    client: str
    started: str
    at: str
    branch: str = ""
    reported: str = ""
    """The branch that the client last named. A command may have left it since."""
    turns: dict[str, str] = field(default_factory=dict)
    """The ids of the `first` prompt, the last one `asked`, how it `ended`, and what is `left`."""
    files: list[str] = field(default_factory=list)

    def entry(self, scope: str) -> LedgerEntry:
        return LedgerEntry(ledger.SESSION, scope, hash_key(self.session), asdict(self))


def log_of(reader: Reader, scopes: Scopes, session: str) -> Log | None:
    entries = reader.ledger(ledger.SESSION, scopes, keys=[hash_key(session)])
    return _log(entries[0]) if entries else None


def logs_in(reader: Reader, scopes: Scopes) -> list[Log]:
    """The latest first."""
    logs = map(_log, reader.ledger(ledger.SESSION, scopes))
    return sorted(logs, key=lambda log: datetime.fromisoformat(log.at), reverse=True)


def _log(entry: LedgerEntry) -> Log:
    return Log(**{each.name: entry.value[each.name] for each in fields(Log)})


def key_turns(reader: Reader, log: Log) -> dict[str, Memory]:
    """Those that have not been forgotten or erased."""
    found = reader.get(list(log.turns.values()))
    live = {id: turn for id, turn in found.items() if turn.state == "live"}
    return {part: live[id] for part, id in log.turns.items() if id in live}


def left_to_do(text: str) -> str | None:
    """What a turn says from the sentence on in which it tells of unfinished work."""
    text = text[-4000:]
    if not (cue := re.search(pattern("LEFT_TO_DO"), text.replace("’", "'"), re.IGNORECASE)):
        return None
    before = text[: cue.start()]
    if re.search(r"\b(?:no|nothing|none)\b[^.\n]*$", before, re.IGNORECASE):
        return None
    rest = text[max(before.rfind("\n"), before.rfind(". "), before.rfind("。")) + 1 :]
    rest = re.sub(r"\n+\s*(?:[-*•]|\d+[.)])\s+(?:\[ \] )?", " • ", re.sub(r"\*\*|#+ ", "", rest))
    return passage(re.sub(r"\n\n+", " • ", rest.strip()), "", _LONGEST_LEFT)


def sessions(engine: Engine, scopes: Scopes, limit: int, only: str | None) -> list[Session]:
    """The latest first. A session that no client logged is told from its turns alone."""
    latest: dict[tuple[str, str], Memory] = {}
    for turn in engine.memories(Filter(scopes, ("conversation",), session=only), "newest"):
        if turn.session and (turn.scope, turn.session) not in latest:
            if len(latest) == limit:
                break
            latest[turn.scope, turn.session] = turn
    return engine.store.read(lambda r: [_session(r, id, last) for (_, id), last in latest.items()])


def _session(reader: Reader, id: str, last: Memory) -> Session:
    where = Filter((last.scope,), ("conversation",), session=id)
    first, _ = reader.page(where, _TURNS_READ, "written")
    log = log_of(reader, where.scopes, id)
    turns = dict(_ends(reader, where, first)) | (key_turns(reader, log) if log else {})
    activity = reader.ledger(ledger.ACTIVITY, where.scopes, keys=[hash_key(id)])
    return Session(
        id=id,
        scope=last.scope,
        started=min(turn.created_at for turn in first),
        ended=datetime.fromisoformat(log.at) if log else last.created_at,
        client=log.client if log else last.source,
        branch=(log.branch or None) if log else None,
        asked=passage(turns["first"].text) if "first" in turns else None,
        outcome=gist(turns["ended"].text) if "ended" in turns else None,
        left_to_do=left_to_do(turns["left"].text) if "left" in turns else None,
        files=log.files if log else [],
        commands=activity[0].value["commands"] if activity else [],
    )


def _ends(reader: Reader, where: Filter, first: list[Memory]) -> Iterator[tuple[str, Memory]]:
    yield from [("first", turn) for turn in first if is_user(turn.author)][:1]
    answers, _ = reader.page(where._replace(author="assistant"), _TURNS_READ, "newest")
    yield from [("ended", turn) for turn in answers if not is_narration(turn)][:1]
