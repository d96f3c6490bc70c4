"""Everything Dreamwell raises. Each message names the cause and the fix.

DreamwellError
├── InvalidInput   a value that cannot be used; nothing was changed
├── NotFound       no such memory
├── AccessDenied   outside a `scoped` view, or a write through a read-only one
├── StoreError     the database cannot be opened, read or written
└── ModelError     the embedding model or the LLM cannot be had, or misbehaved
"""

import logging

log = logging.getLogger("dreamwell")
"""For notices that have no result to travel with."""


class DreamwellError(Exception):
    """The root of all our errors."""


class InvalidInput(DreamwellError, ValueError):
    """A value, file or setting cannot be used. Nothing was changed."""


class NotFound(DreamwellError, LookupError):
    """The id names nothing that the caller can see."""


class AccessDenied(DreamwellError):
    """The call reaches outside a scoped view, or writes through a read-only one."""


class StoreError(DreamwellError):
    """The database cannot be opened, read or written."""


class ModelError(DreamwellError):
    """The embedding model or the LLM cannot be had, or gave an unusable answer."""


KINDS = (InvalidInput, NotFound, AccessDenied, StoreError, ModelError)


def not_found(id: str) -> NotFound:
    return NotFound(f"There is no memory {id!r}; find its id with `recall` or `list`.")
