"""Results and failures as HTTP responses."""

import json
from collections.abc import Mapping
from typing import Any

from starlette.responses import Response

from dreamwell import AccessDenied, DreamwellError, InvalidInput, NotFound
from dreamwell.records import to_json

_STATUSES = {InvalidInput: 400, AccessDenied: 403, NotFound: 404}
_UNAVAILABLE = 503


def reply(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """The same JSON as `--json` prints."""
    text = json.dumps(to_json(value), ensure_ascii=False, separators=(",", ":"))
    return Response(text.encode(errors="backslashreplace"), status, headers, "application/json")


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return reply({"error": message}, status, headers)


def failure(error: DreamwellError) -> Response:
    return refusal(status_of(error), str(error))


def status_of(error: DreamwellError) -> int:
    statuses = (status for kind, status in _STATUSES.items() if isinstance(error, kind))
    return next(statuses, _UNAVAILABLE)
