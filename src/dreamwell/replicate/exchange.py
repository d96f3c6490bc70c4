"""What an exchange with a folder and one with a server have in common."""

from collections.abc import Iterable
from typing import Any

from dreamwell.engine import Engine
from dreamwell.records import to_json
from dreamwell.replicate.changes import Change, changes_from
from dreamwell.replicate.incoming import take_in
from dreamwell.replicate.links import Link, Secrets
from dreamwell.replicate.settle import AfterErase, settle
from dreamwell.results import Replicated


class Exchange:
    """One exchange with one target. It can be stopped anywhere, and the next one goes on."""

    def __init__(
        self,
        engine: Engine,
        link: Link,
        secrets: Secrets,
        report: Replicated,
        after_erase: AfterErase,
    ) -> None:
        self.link, self.secrets, self.report = link, secrets, report
        self.whole = engine
        self.view = engine if link.scopes is None else engine.confined((*link.scopes,), False)
        """The store as far as it travels."""
        self._after_erase = after_erase
        self.arrived: list[str] = []
        """The ids of the memories that have come in."""

    def run(self, *, named: bool) -> None:
        """`named` is whether the user has just named the target, and so expects it to be there."""
        raise NotImplementedError

    def begin(self) -> str:
        """Remember the target, which has proved usable. Returns this store's name."""
        self.secrets.save()
        name = self.whole.store.number_changes()
        self.link.save(self.whole)
        return name

    def receive(self, records: Iterable[Any], source: str) -> list[Change]:
        changes = changes_from(records, source, self.report.errors)
        intake = take_in(self.view, changes, self.link.name)
        self.count("received", intake.changes)
        self.arrived += intake.ids
        return changes

    def settle(self) -> None:
        """Finish what came in, and number all that there is to send."""
        self.report.erased += settle(self.whole, self._after_erase)
        self.whole.store.number_changes()

    def count(self, what: str, changes: int) -> None:
        if changes:
            setattr(self.report, what, getattr(self.report, what) + changes)
            self.link.at = to_json(self.whole.now())
