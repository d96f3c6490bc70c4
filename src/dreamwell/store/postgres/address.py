"""Reading a postgresql:// address, and speaking of it without its password."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict

from dreamwell.errors import InvalidInput

_DEFAULT_SCHEMA = "dreamwell"
_SCHEMA_NAME = re.compile(r"(?!pg_)[a-z_][a-z0-9_]{0,62}")
# A server that vanishes without a word is noticed within half a minute.
_DEFAULTS = {
    "fallback_application_name": "dreamwell",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}


@dataclass(frozen=True)
class Address:
    location: str
    schema: str
    options: dict[str, Any] = field(repr=False)
    """For libpq."""


def read_address(url: str) -> Address:
    """`schema=` is our own parameter. The others are libpq's."""
    base, _, query = url.partition("?")
    schema, others = _DEFAULT_SCHEMA, []
    for parameter in filter(None, query.split("&")):
        if parameter.startswith("schema="):
            schema = unquote(parameter.removeprefix("schema="))
        else:
            others.append(parameter)
    given = _options(f"{base}?{'&'.join(others)}")
    if not _SCHEMA_NAME.fullmatch(schema):
        raise InvalidInput(
            "The address has an unusable schema; name it in small letters, digits and underscores."
        )
    user, port = given.get("user"), given.get("port")
    location = "".join(
        [
            f"postgresql://{user}@" if user else "postgresql://",
            given.get("host", "") + (f":{port}" if port else ""),
            f"/{given.get('dbname', '')}",
            f"?schema={schema}" * (schema != _DEFAULT_SCHEMA),
        ]
    )
    return Address(location, schema, _DEFAULTS | given | {"client_encoding": "UTF8"})


def _options(url: str) -> dict[str, Any]:
    # No part of a bad address is quoted, nor is libpq's complaint: any part may be the password.
    try:
        given: dict[str, Any] | None = None if "\0" in url else conninfo_to_dict(url)
    except (ProgrammingError, UnicodeError):
        given = None
    if (
        given is None
        or "@" in given.get("host", "") + given.get("dbname", "")
        or not re.fullmatch(r"[0-9,]*", given.get("port", ""))
    ):
        raise InvalidInput(
            "The PostgreSQL address cannot be read; write it as "
            "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any of @ / ? % or a space in the "
            "password percent-encoded (@ is %40)."
        )
    return given
