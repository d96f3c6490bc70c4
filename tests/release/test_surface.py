import runpy
from pathlib import Path


def test_no_public_name_goes_and_none_comes_unrecorded():
    module = runpy.run_path(str(Path(__file__).with_name("surface.py")))
    assert module["surface"]() == module["recorded"]()
