"""The former names of projects' scopes, which `rename_scope` leaves behind."""

from collections.abc import Sequence

from dreamwell.store import ledger
from dreamwell.store.protocol import Reader

PROJECT = "project:"


def with_present_names(reader: Reader, scopes: Sequence[str]) -> tuple[str, ...]:
    """The scopes, each after the name that it has now if that is another."""
    aliases = ledger.read_marks(reader, ledger.SCOPE_ALIAS, scopes)
    return tuple(dict.fromkeys(name for old in scopes for name in (aliases.get(old, old), old)))
