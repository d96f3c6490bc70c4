import subprocess
import sys

import crashes
import pytest

from dreamwell import Dreamwell


@pytest.mark.slow
def test_no_kill_loses_an_acknowledged_write(path, tmp_path):
    report = crashes.run(path, tmp_path, kills=30)

    assert report["faults"] == []
    assert report["acknowledged"] > 0
    assert report["killed"].keys() == {"write", *crashes.CHORES}


FILLING = """
import resource, sys
from dreamwell import Dreamwell, DreamwellError
well = Dreamwell(sys.argv[1], model="none")
_, unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, unlimited))
try:
    for n in range(1000):
        print(well.remember(f"note {n} " + "padding " * 1000).id)
except DreamwellError as error:
    print(error, file=sys.stderr)
assert well.recall("note 0")
resource.setrlimit(resource.RLIMIT_FSIZE, (unlimited, unlimited))
print(well.remember("There is room again").id)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.slow
def test_a_disk_that_takes_no_more_refuses_the_write_and_loses_nothing(path):
    done = subprocess.run([sys.executable, "-c", FILLING, path], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert "free space" in done.stderr
    with Dreamwell(path, model="none") as well:
        assert [memory.id for memory in well.list()] == done.stdout.split()
        assert well.doctor().ok
