import pytest

from dreamwell import Dreamwell


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "carried"


@pytest.fixture
def machine(tmp_path, clock):
    """Opens a further store, by name."""
    opened = []

    def machine(name, clock=clock, model="none"):
        opened.append(Dreamwell(tmp_path / f"{name}.sqlite", model=model, clock=clock, config={}))
        return opened[-1]

    yield machine
    for well in opened:
        well.close()


@pytest.fixture
def other(machine):
    return machine("other")


@pytest.fixture
def meet(well, other, folder):
    """Lets the test's store and the other one exchange until both have everything."""

    def meet():
        for each in (well, other, well, other):
            assert each.replicate(folder).errors == []

    return meet
