"""Learning the project from a client's roots, since an editor may start its servers anywhere."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext

from dreamwell.mcp.access import Access
from dreamwell.project import project_root

Locate = Callable[[Access, list[Path]], Access]
"""Gives an access its scopes and branch, from the client's roots. There may be no roots."""

_PATIENCE_SECS = 3


async def roots_of(
    request: ServerRequestContext[Any, Any], responses: Mapping[str, Any] | None
) -> list[Path] | types.InputRequiredResult:
    """The client's folders, asked for each time because they can change.

    Where the protocol lets a server ask nothing, the question is the result, and the client calls
    again with its answer among the `responses`.
    """
    capabilities = request.session.client_capabilities
    if not capabilities or capabilities.roots is None:
        return []
    answer = None
    if request.session.can_send_request:
        with anyio.move_on_after(_PATIENCE_SECS), suppress(MCPError, ValueError):
            question = types.ListRootsRequest()
            answer = await request.session.send_request(question, types.ListRootsResult)
    elif responses is None:
        return types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()})
    else:
        answer = responses.get("roots")
    roots = answer.roots if isinstance(answer, types.ListRootsResult) else []
    return [Path(url2pathname(urlsplit(str(root.uri)).path)) for root in roots]


def working_folder(started_in: Path, roots: list[Path]) -> Path:
    """The first root, unless the server was started in one of their projects."""
    projects = [project_root(root) for root in roots]
    return roots[0] if roots and project_root(started_in) not in projects else started_in
