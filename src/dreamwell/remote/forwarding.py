"""How one class serves both a store of its own and one on a server."""

from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any, TypeVar

T = TypeVar("T", bound=type)

_SAME_EVERYWHERE = ("scoped", "in_zone", "close")


def is_server_address(address: str) -> bool:
    return address.lstrip().lower().startswith(("http://", "https://"))


def forwarding(front_door: T) -> T:
    """Hand each public method to the object's `_server`, if it has one."""
    for name, method in list(vars(front_door).items()):
        if isinstance(method, FunctionType) and name[0] != "_" and name not in _SAME_EVERYWHERE:
            setattr(front_door, name, _forwarded(method))
    return front_door


def _forwarded(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(well: Any, /, *args: Any, **kwargs: Any) -> Any:
        if well._server is None:
            return method(well, *args, **kwargs)
        return well._server.answer(well, method, args, kwargs)

    return call
