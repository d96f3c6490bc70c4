"""Where each chore last found nothing to do, so that it next looks only at what has changed."""

from datetime import datetime
from typing import NamedTuple

from dreamwell.records import Memory
from dreamwell.store.protocol import Reader

_MOST_READ = 2000


class Bookmark(NamedTuple):
    position: object
    """In the store's change log."""
    holds: tuple[datetime, datetime] | None = None
    """For a chore that also comes due with time: from when, and until when."""


class Bookmarks(dict[object, Bookmark]):
    """They last as long as the process. A new one looks at everything once."""

    def news(
        self, reader: Reader, chore: object, now: datetime
    ) -> tuple[object, list[Memory] | None]:
        """The log's position, and what has changed since the chore's bookmark. None if unknown."""
        since, holds = self.get(chore, Bookmark(None))
        position, numbers = reader.changes(since)
        if (
            numbers is None
            or len(numbers) > _MOST_READ
            or (holds and not holds[0] <= now < holds[1])
        ):
            return position, None
        return position, list(reader.by_number(numbers).values())
