"""The route by which another store exchanges changes with this one."""

from typing import Any

from fastapi import Response
from pydantic import Field

from dreamwell.results import Exchanged
from dreamwell.web.api.routing import InScopes, Router, Well
from dreamwell.web.replies import reply

router = Router("Replication")


class Exchanging(InScopes):
    changes: list[dict[str, Any]] = Field([], description="The client's changes.")
    after: int | None = Field(
        None, description='Asks for changes: 0, or the last reply\'s "after".'
    )
    peer: str = Field("anybody", description="What was sent under this name is not sent back.")
    format: int = 1


@router.takes("exchange_changes", Exchanged)
def exchange_changes(well: Well, request: Exchanging) -> Response:
    """Take in a replica's changes, or give it ours. `dreamwell replicate` calls this."""
    view = well if request.scope is None else well.scoped(request.scope)
    return reply(view.exchange_changes(**request.given("scope")))
