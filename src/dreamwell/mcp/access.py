"""What one request may reach, and where it reads and writes when it names no scope."""

from typing import Any, NamedTuple

from dreamwell import Dreamwell
from dreamwell.integrations.typed_names import typed_scope
from dreamwell.records import GLOBAL


class Access(NamedTuple):
    well: Dreamwell
    """A scoped view confines the request; `scopes` are only defaults."""
    scopes: tuple[str, ...] | None = None
    """Read together, and written to the first. None: as the library does."""
    branch: str | None = None
    """The one that the client has checked out, where that is known."""

    @property
    def read_only(self) -> bool:
        return self.well.read_only

    def reading(self, scope: Any) -> Any:
        return self.scopes if scope is None else self._named(scope)

    def writing(self, scope: Any, type: object = None) -> Any:
        """The scope to write to. Only a named scope or `user_profile` leaves the project."""
        if scope is not None:
            return self._named(scope[0] if isinstance(scope, list) and len(scope) == 1 else scope)
        reachable = self.scopes or self.well.allowed_scopes or (GLOBAL,)
        return GLOBAL if type == "user_profile" and GLOBAL in reachable else reachable[0]

    def unread(self, scope: str) -> list[str]:
        """The notice for a write to a scope that no briefing and no plain recall will read."""
        if not self.scopes or scope in self.scopes:
            return []
        return [
            f"Nothing here reads the scope {scope!r} unless it is named. This project's scope is "
            f"{self.scopes[0]!r}: leave scope out to write there."
        ]

    def unsearched(self, scope: Any) -> list[str]:
        """The notice for an empty answer from named scopes other than the usual ones."""
        named = self.reading(scope)
        names = named if isinstance(named, list | tuple) else [named]
        if not self.scopes or self.scopes[0] in names:
            return []
        return [f"Leave scope out to search {' and '.join(map(repr, self.scopes))}."]

    def _named(self, scope: Any) -> Any:
        if isinstance(scope, list):
            return [self._named(each) for each in scope]
        return self.writing(None) if scope == "." else typed_scope(self.well, scope)
