"""The calls that move memories in and out of files."""

from collections.abc import Iterable
from pathlib import Path

from dreamwell.recall.filtering import scopes_of
from dreamwell.records import Counts
from dreamwell.well.facet import AnyPath, Facet, path_or_stream


class Exchanging(Facet):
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
        from dreamwell.exchange.importing import import_file
        from dreamwell.exchange.sources import Reading

        reading = Reading(self._engine, scope, format, encoding, date_order, text_column)
        return import_file(reading, path_or_stream(path), mask=mask, dry_run=dry_run)

    def import_found(
        self, *, scope: str | None = None, dry_run: bool = False, mask: bool | None = None
    ) -> Counts:
        """Load what Oxios, claude-flow, PRX-Memory and Claude Code keep in their usual places."""
        from dreamwell.exchange.found import import_found
        from dreamwell.exchange.sources import Reading

        return import_found(Reading(self._engine, scope), Path.cwd(), mask=mask, dry_run=dry_run)

    def export(
        self, path: AnyPath, *, scope: str | Iterable[str] | None = None, format: str | None = None
    ) -> int:
        """Write the memories to a file; returns how many.

        `format` is jsonl, which loses nothing, or markdown, csv or tsv. By default the path's
        suffix tells, and otherwise it is jsonl.
        """
        from dreamwell.exchange.exporting import export

        return export(self._engine, path_or_stream(path), scopes_of(self._engine, scope), format)
