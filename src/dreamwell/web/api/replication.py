"""Other stores, and the team."""

from typing import Any

from fastapi import Response
from pydantic import Field

from dreamwell import InvalidInput, NotFound
from dreamwell.results import Exchanged, Replica, Shared
from dreamwell.web.api.routing import ById, InScopes, Router, Well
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


@router.reads("replicas", list[Replica])
def replicas(well: Well) -> Response:
    """Each target with its peers and what is pending. It needs a token for all scopes."""
    return reply(well.replicas())


class Sharing(ById):
    remove: bool = Field(False, description="Take it from the team instead, and keep the memory.")


@router.takes("share", Shared)
def share(well: Well, which: Sharing) -> Response:
    """Add a memory to the team's notes. It needs a token for all scopes.

    They are in the first folder that `project` gives: a request never names one.
    """
    if not (memory := well.get(which.id)):
        raise NotFound("There is no such memory; check the id.")
    if not (folders := well.project(memory.scope).folders):
        raise InvalidInput(
            f"No clone of {memory.scope} is known to this token on the server's machine; run "
            f"`dreamwell share {memory.id}` in one."
        )
    added, removed = ((), memory.id) if which.remove else (memory.id, ())
    return reply(well.share(added, project=folders[0], remove=removed))
