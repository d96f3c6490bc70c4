"""Tokens. Only an owner's token, which writes to all scopes, may see or change them."""

from dataclasses import dataclass

from fastapi import Response
from pydantic import Field

from dreamwell import Token
from dreamwell.records import to_json
from dreamwell.web.api.routing import Arguments, Router, Well
from dreamwell.web.replies import reply

router = Router("Tokens")


class Grant(Arguments):
    name: str | None = None
    scope: str | list[str] | None = Field(None, description="By default, all.")
    read_only: bool = False
    replace: bool = Field(False, description="Revoke an earlier token of that name.")


@dataclass(frozen=True)
class NewToken(Token):
    token: str


@router.takes("create_token", NewToken)
def create_token(well: Well, grant: Grant) -> Response:
    """A new token with its secret, which cannot be shown again."""
    token, secret = well.create_token(**grant.given())
    return reply(to_json(token) | {"token": secret})


@router.reads("tokens", list[Token])
def tokens(well: Well) -> Response:
    """Every token, the oldest first."""
    return reply(well.tokens())


class Revocation(Arguments):
    id_or_name: str


@router.takes("revoke_token", Token)
def revoke_token(well: Well, which: Revocation) -> Response:
    """Revoke a token. Every server of the store refuses it from the next request on."""
    return reply(well.revoke_token(which.id_or_name))
