"""Bearer tokens. They live in the store, so every server of that store honours the same ones."""

import hashlib
import secrets
from collections.abc import Iterable
from datetime import datetime

from dreamwell.checks import check_flag, check_name, check_names, safe_repr
from dreamwell.engine import Engine
from dreamwell.errors import AccessDenied, InvalidInput, NotFound
from dreamwell.records import to_json
from dreamwell.results import Token
from dreamwell.store import ledger
from dreamwell.store.ledger import WHOLE_STORE, LedgerEntry
from dreamwell.store.protocol import Reader, Writer

_PREFIX = "dw_"
_ID_LENGTH = 12


def digest_of(secret: str) -> str:
    """A fast hash will do: 256 random bits cannot be guessed, however many tries are cheap."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create_token(
    engine: Engine,
    name: str | None = None,
    scopes: Iterable[str] | None = None,
    *,
    read_only: bool = False,
    replace: bool = False,
) -> tuple[Token, str]:
    """The token and its secret. `replace` revokes an earlier token of that name."""
    _require_owner(engine)
    secret = _PREFIX + secrets.token_hex(32)
    value = {
        "name": None if name is None else check_name("name", name),
        "scopes": None if scopes is None else check_names("scope", scopes),
        "read_only": check_flag("read_only", read_only),
        "created_at": to_json(engine.now()),
    }
    entry = LedgerEntry(ledger.TOKEN, WHOLE_STORE, digest_of(secret), value)

    def create(writer: Writer) -> None:
        namesakes = [each for each in _entries(writer) if name and each.value["name"] == name]
        if namesakes and not replace:
            raise InvalidInput(f"A token is already named {safe_repr(name)}; revoke it, or rename.")
        writer.delete_ledger(namesakes)
        writer.put_ledger([entry])

    engine.store.write(create)
    return _token(entry), secret


def list_tokens(engine: Engine) -> list[Token]:
    _require_owner(engine)
    return sorted(map(_token, engine.store.read(_entries)), key=lambda each: each.created_at)


def revoke_token(engine: Engine, id_or_name: str) -> Token:
    _require_owner(engine)
    check_name("id or name", id_or_name)  # None would name every token that has no name

    def revoke(writer: Writer) -> Token:
        for entry in _entries(writer):
            if id_or_name in (entry.key[:_ID_LENGTH], entry.value["name"]):
                writer.delete_ledger([entry])
                return _token(entry)
        raise NotFound("There is no token of that id or name; `dreamwell token list` shows them.")

    return engine.store.write(revoke)


def find_token(engine: Engine, secret: str) -> Token | None:
    found = engine.store.read(
        lambda r: r.ledger(ledger.TOKEN, (WHOLE_STORE,), keys=[digest_of(secret)])
    )
    return _token(found[0]) if found else None


def _require_owner(engine: Engine) -> None:
    if engine.scopes is not None or engine.read_only:
        raise AccessDenied("Tokens are the owner's; use one that writes to all scopes.")


def _entries(reader: Reader) -> list[LedgerEntry]:
    return reader.ledger(ledger.TOKEN, (WHOLE_STORE,))


def _token(entry: LedgerEntry) -> Token:
    value = entry.value
    return Token(
        entry.key[:_ID_LENGTH],
        value["name"],
        None if value["scopes"] is None else tuple(value["scopes"]),
        value["read_only"],
        datetime.fromisoformat(value["created_at"]),
    )
