"""Lessons that other systems have learned, as records for an import."""

from collections.abc import Mapping
from typing import Any

from dreamwell.checks import check_count, check_text
from dreamwell.text.dates import When


def lesson_record(
    strategy: str,
    *,
    key: str,
    task: str | None = None,
    domain: str | None = None,
    successes: int = 0,
    failures: int | None = None,
    partials: int = 0,
    uses: int | None = None,
    created_at: When | None = None,
    last_used: When | None = None,
    scope: str | None = None,
    source: str | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Without a task it is found by the words of its strategy. `failures` are the other `uses`."""
    check_text("strategy", strategy)
    check_count("number of successes", successes)
    if failures is None:
        failures = max(0, check_count("number of uses", uses or 0) - successes)
    counts = {"successes": successes, "failures": check_count("number of failures", failures)}
    reserved = ("lesson", "first", "recent", "evidence")
    return {
        "type": "lesson",
        "key": key,
        "text": task if task and task.strip() else strategy,
        "scope": scope,
        "source": source,
        "created_at": created_at,
        "updated_at": last_used or created_at,
        "accessed_at": last_used,
        "metadata": {
            **{f"their_{k}" if k in reserved else k: v for k, v in (metadata or {}).items()},
            "strategy": strategy,
            "domain": domain or None,
            "partials": check_count("number of partial successes", partials),
            **counts,
        },
    }
