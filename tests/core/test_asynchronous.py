import asyncio

import pytest
from support import texts

from dreamwell import AccessDenied, AsyncDreamwell, Dreamwell


def test_it_offers_every_call():
    calls = {name for name in dir(Dreamwell) if not name.startswith("_")}
    assert calls - set(dir(AsyncDreamwell(":memory:", model="none"))) == set()


def test_calls_work_side_by_side(db):
    async def main():
        async with AsyncDreamwell(db, model="none") as well:
            await asyncio.gather(*(well.remember(f"note {n}", scope="a") for n in range(20)))
            assert texts(await well.recall("7")) == ["note 7", "note 17"]
            assert [memory async for memory in well.list()] == await well.list(scope="a")
            assert len(await well.list()) == 20
            with pytest.raises(AccessDenied):
                await well.scoped("a", read_only=True).remember("x")

    asyncio.run(main())
