"""Reading what a failed command printed."""

import re

_ERROR = re.compile(
    r"(?:Error|Exception|\bERROR|\berror|\bFATAL|\bfatal|\bpanic|\bFAILED)"
    r"(?:\[\w+\]| TS\d+)?: +(.+)"
)
_SHORTEST, _LONGEST = 12, 160


def error_messages(text: str) -> list[str]:
    """What follows "TypeError:" and its like, where that is long enough to tell errors apart."""
    found = (match[1].strip()[:_LONGEST] for match in _ERROR.finditer(text))
    return [message for message in found if len(message) >= _SHORTEST]
