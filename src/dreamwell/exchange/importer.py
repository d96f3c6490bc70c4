"""Importing. It streams, never writes to its source, and changes nothing the second time."""

import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from dreamwell.checks import check_choice, check_name
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput
from dreamwell.exchange.already_imported import AlreadyImported, Incoming, with_turn_hashes
from dreamwell.exchange.dry_run import copy_namesakes, scratch_copy
from dreamwell.exchange.imported_notes import ImportedNotes
from dreamwell.exchange.names import Trimmer
from dreamwell.exchange.native import in_scope, native_draft
from dreamwell.exchange.readers.recognise import FORMATS, read_file, read_path
from dreamwell.exchange.sources import Entry, ForeignRecord, ImportJob, NoteRecord, Skipped
from dreamwell.formats.text_files import check_encoding, explaining
from dreamwell.formats.values import DATE_ORDERS
from dreamwell.ids import stable_id
from dreamwell.records import Counts
from dreamwell.store.ledger import CAPTURED, mark
from dreamwell.text.display import counted
from dreamwell.write.drafts import Draft, draft_of
from dreamwell.write.remember import Located, batches, load, should_mask
from dreamwell.write.vectors import embed_backlog

_NAMED = 5


def import_file(job: ImportJob, path: Path | None, *, mask: bool | None, dry_run: bool) -> Counts:
    """A file, a folder, or standard input for None."""
    if path and (path.is_file() or path.is_dir() or not path.exists()):
        counts = import_entries(job, read_path(path, job), mask=mask, dry_run=dry_run)
        if not job.kinds and not counts.failed:
            counts.notices.append(f"{path} holds no memories.")
        return counts
    # A pipe can be read only once, and recognising takes a first look.
    name = str(path or "the input")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "input")
        with explaining(name), ExitStack() as stack:
            pipe = stack.enter_context(path.open("rb")) if path else sys.stdin.buffer
            shutil.copyfileobj(pipe, stack.enter_context(copy.open("wb")))
        entries = read_file(copy, name, job, piped=True)
        return import_entries(job, entries, mask=mask, dry_run=dry_run)


def import_entries(
    job: ImportJob, entries: Iterable[Entry], *, mask: bool | None, dry_run: bool
) -> Counts:
    _check(job)
    job.dry_run = dry_run
    engine, known = job.engine, AlreadyImported(job.engine)
    masking = should_mask(engine, mask)
    notes = ImportedNotes(engine, masking=masking, dry_run=dry_run)
    reasons: Counter[str] = Counter()
    incoming = with_turn_hashes(_incoming(entries, job, reasons, masking=masking))

    def drafts(target: Engine) -> Iterator[Located]:
        for page in map(known.unseen, map(notes.unseen, batches(incoming))):
            if dry_run:
                copy_namesakes(engine, target, page)
            yield from page

    with closing(job.sessions), ExitStack() as stack:
        target = stack.enter_context(scratch_copy(engine)) if dry_run else engine
        counts = load(target, drafts(target), dedupe=True, importing=True)
        # Capture's marks belong to the whole store, which a scoped view cannot reach.
        if not dry_run and engine.scopes is None and job.sessions.replay(engine):
            counts.notices += [n for n in embed_backlog(engine) if n not in counts.notices]
    met = known.skipped + notes.skipped + notes.updated
    if met and not (dry_run or counts.created or counts.updated or counts.skipped):
        counts.notices += embed_backlog(engine)  # an interrupted import resumes
    reasons["already in the store"] += counts.skipped + known.skipped + notes.skipped
    counts.updated += notes.updated
    counts.skipped = reasons.total()
    counts.notices += _notices(job, +reasons, dry_run)
    return counts


def _check(job: ImportJob) -> None:
    for name, value in (("scope", job.scope), ("text column", job.text_column)):
        if value is not None:
            check_name(name, value)
    if job.format is not None:
        check_choice("format", job.format, FORMATS)
    if job.date_order is not None:
        check_choice("date order", job.date_order, DATE_ORDERS)
    if job.encoding is not None:
        check_encoding(job.encoding)


def _incoming(
    entries: Iterable[Entry], job: ImportJob, reasons: Counter[str], *, masking: bool
) -> Iterator[Incoming]:
    """The drafts. What a reader has skipped is counted in `reasons`."""
    trimmer = Trimmer(job.engine)
    for place, record in entries:
        try:
            if isinstance(record, InvalidInput):
                raise record
            if isinstance(record, Skipped):
                reasons[record.reason] += 1
            elif isinstance(record, ForeignRecord):
                record = record._replace(fields=trimmer.trimmed(record.fields))
                yield Incoming(place, _moved(record, job, masking), moved=True)
            else:
                fields, note = record if isinstance(record, NoteRecord) else (record, None)
                draft = native_draft(trimmer.trimmed(fields), masking=masking)
                yield Incoming(place, in_scope(draft, job.scope) if job.scope else draft, note=note)
        except InvalidInput as error:
            yield Incoming(place, error)


def _moved(record: ForeignRecord, job: ImportJob, masking: bool) -> Draft:
    draft = draft_of(record.fields, masking=masking)
    fields = draft.fields
    if job.scope:
        fields["scope"] = job.scope
    if "created_at" in fields:
        fields.setdefault("updated_at", fields["created_at"])
    if record.origin:
        scope = fields.get("scope", job.engine.default_scope)
        fields["id"] = stable_id(fields.get("created_at"), record.origin, scope)
    # Marks belong to the whole store, which a scoped view cannot reach.
    keys = record.marks if job.engine.scopes is None else ()
    return draft._replace(ledger=tuple(mark(CAPTURED, key, fields["id"]) for key in keys))


def _notices(job: ImportJob, reasons: Counter[str], dry_run: bool) -> list[str]:
    notices = job.notices[:_NAMED]
    if len(job.notices) > _NAMED:
        notices.append(f"{counted(len(job.notices) - _NAMED, 'more notice')} like these.")
    if reasons:
        listed = "; ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
        notices.append(f"Skipped: {listed}.")
    if names := job.passed_over:
        more = ", …" if len(names) > _NAMED else "."
        listed = ", ".join(names[:_NAMED]).encode(errors="replace").decode()
        notices.append(f"Passed over {counted(len(names), 'file')}: {listed}{more}")
    if dry_run:
        kinds = "; ".join(f"{kind}: {count:,}" for kind, count in job.kinds.items())
        notices.append(f"A dry run: nothing was stored. Read {kinds or 'nothing'}.")
    return notices
