import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.fixture
def sample(tmp_path):
    """Copies a fixture to a place of the test's choice. SQL becomes the database that it makes."""

    def sample(name, to=None):
        target = Path(to or tmp_path / "samples" / name.replace(".sql", ".db"))
        target.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".sql"):
            with closing(sqlite3.connect(target)) as database:
                database.executescript((FIXTURES / name).read_text(encoding="utf-8"))
        elif (FIXTURES / name).is_dir():
            shutil.copytree(FIXTURES / name, target)
        else:
            shutil.copy(FIXTURES / name, target)
        return target

    return sample


@pytest.fixture
def moved_in(well):
    """Imports, and checks what holds for every format: the dry run, the source, the repeat."""

    def tally(counts):
        return counts.created, counts.updated, counts.skipped, counts.failed

    def everything():
        return [*well.list(state="all"), *well.list(state="all", type="lesson")]

    def moved_in(path, **options):
        def files():
            paths = path.rglob("*") if path.is_dir() else path.parent.glob(path.name + "*")
            return {each: each.read_bytes() for each in paths if each.is_file()}

        source, before = files(), everything()
        rehearsed = well.import_file(path, dry_run=True, **options)
        assert everything() == before
        counts = well.import_file(path, **options)
        assert (tally(rehearsed), rehearsed.errors) == (tally(counts), counts.errors)
        after = everything()
        for dry_run in (True, False):
            again = well.import_file(path, dry_run=dry_run, **options)
            assert tally(again) == (0, 0, sum(tally(counts)[:3]), counts.failed)
        assert (everything(), files()) == (after, source)
        return counts

    return moved_in
