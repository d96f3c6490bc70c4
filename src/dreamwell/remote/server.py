"""What a `Dreamwell` holds in place of an engine when its store is on a server."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

from dreamwell.errors import AccessDenied, InvalidInput, StoreError
from dreamwell.ids import new_id
from dreamwell.remote import calls, wire
from dreamwell.remote.connection import Connection
from dreamwell.remote.in_parts import IN_PARTS
from dreamwell.settings import Settings
from dreamwell.store.confined import confine
from dreamwell.text.zones import LOCAL, zone_named

_TIME_TO_TRAVEL = 1.0


@dataclass(frozen=True)
class Server:
    """It has the attributes of `Engine` that the front door's views and properties use."""

    connection: Connection
    settings: Settings
    clock: Callable[[], datetime]
    """Only its zone counts: the server tells the time."""
    _scopes: tuple[str, ...] | None = None
    _read_only: bool = False
    _reach: dict[str, Any] = field(default_factory=dict)
    """What the token allows, once the server has been asked."""

    @property
    def location(self) -> str:
        return self.connection.url

    @property
    def scopes(self) -> tuple[str, ...] | None:
        scopes: tuple[str, ...] | None = self._scopes or self._token_allows("scopes")
        return scopes

    @property
    def read_only(self) -> bool:
        return self._read_only or bool(self._token_allows("read_only"))

    @property
    def has_llm(self) -> bool:
        return bool(self._token_allows("has_llm"))

    @property
    def zone(self) -> tzinfo:
        return self.clock().tzinfo or LOCAL

    def confined(self, scopes: Iterable[str] | None, read_only: bool) -> Server:
        """It asks the server nothing. A scope beyond the token is refused at the first call."""
        within = confine(scopes, self._scopes)
        return replace(self, _scopes=within, _read_only=read_only or self._read_only)

    def close(self) -> None:
        self.connection.close()

    def answer(self, well: Any, method: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """What a method of `well` gives, called with these arguments."""
        name, signature = method.__name__, inspect.signature(method)
        _, *given = signature.bind(well, *args, **kwargs).arguments.items()
        arguments: dict[str, Any] = {}
        for key, value in given:
            is_rest = signature.parameters[key].kind is inspect.Parameter.VAR_KEYWORD
            arguments |= value if is_rest else {key: value}
        if name in IN_PARTS:
            return IN_PARTS[name](self, well, **arguments)
        if name not in calls.SERVED:
            raise AccessDenied(
                f"A server does not do `{name}` for its clients; run that on the server's machine."
            )
        stay = calls.paths_in(signature)
        return self.call(name, **{key: arguments[key] for key in arguments.keys() - stay})

    def call(self, name: str, /, **arguments: Any) -> Any:
        view = {"scopes": self._scopes, "read_only": self._read_only, "zone": self._zone_name()}
        payload = wire.dumps({"arguments": arguments, "view": view, "request": new_id()})
        timeout = arguments.get("timeout")
        within = max(timeout, 0) + _TIME_TO_TRAVEL if isinstance(timeout, int | float) else None
        body = self.connection.post(
            calls.PATH + name, payload, may_write=name in calls.WRITES, within=within
        )
        try:
            return wire.loads(body)["result"]
        except (InvalidInput, LookupError, TypeError):
            raise StoreError(
                f"The reply of {self.location} cannot be read; check the address, and that "
                "`dreamwell serve` of this release runs there."
            ) from None

    def _token_allows(self, what: str) -> Any:
        if not self._reach:
            self._reach.update(replace(self, _scopes=None, _read_only=False).call(calls.ACCESS))
        return self._reach[what]

    def _zone_name(self) -> str | float:
        """The zone's name, by which the server knows its daylight saving, or else its offset."""
        now = self.clock()
        offset = now.utcoffset()
        name = _local_zone_name() if now.tzinfo is LOCAL else getattr(now.tzinfo, "key", None)
        try:
            if name and now.astimezone(zone_named(name)).utcoffset() == offset:
                return name
        except InvalidInput:
            pass
        return offset.total_seconds() if offset else 0


def _local_zone_name() -> str:
    setting = os.environ.get("TZ") or str(Path("/etc/localtime").resolve())
    return setting.removeprefix(":").rpartition("zoneinfo/")[2]
