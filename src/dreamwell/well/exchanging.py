"""The calls that move memories in and out of files."""

from collections.abc import Iterable

from dreamwell.recall.filtering import scopes_of
from dreamwell.records import Counts
from dreamwell.well.facet import AnyPath, Facet, path_or_stream


class Exchanging(Facet):
    def import_file(
        self, path: AnyPath, *, scope: str | None = None, mask: bool | None = None
    ) -> Counts:
        """Load a file of JSON Lines. A bad record is reported, and the rest load.

        With `scope`, everything goes there. Importing a file again changes nothing.
        """
        from dreamwell.exchange.importing import import_file

        return import_file(self._engine, path_or_stream(path), scope=scope, mask=mask)

    def export(self, path: AnyPath, *, scope: str | Iterable[str] | None = None) -> int:
        """Write every memory, in any state and with its history; returns how many."""
        from dreamwell.exchange.exporting import export

        return export(self._engine, path_or_stream(path), scopes_of(self._engine, scope))
