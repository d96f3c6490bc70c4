"""What the routes have in common."""

import re
from collections.abc import Callable, Iterable
from functools import partial, wraps
from itertools import islice
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Query, Request
from fastapi.security import HTTPBearer
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    create_model,
    model_validator,
)

from dreamwell import Dreamwell, InvalidInput
from dreamwell.mcp.threads import in_thread

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

MOST_ON_A_PAGE = 1000
_MOST_UNKNOWN = 3


class Error(BaseModel):
    error: str = Field(description="The cause and the fix.")


class Router(APIRouter):
    def __init__(self, tag: str) -> None:
        super().__init__(
            prefix="/api",
            tags=[tag],
            # Only for the description. The guard has checked the token by now.
            dependencies=[Depends(HTTPBearer(auto_error=False))],
            responses={"4XX": {"model": Error}, 503: {"model": Error}},
        )

    def reads(
        self, name: str, result: Any, body: type["Arguments"] | None = None
    ) -> Callable[[F], F]:
        """`result` describes the reply, which `to_json` makes, as at every other door.

        With `body`, a POST may bring those arguments too, which keeps them out of proxies' logs.
        """

        def register(route: F) -> F:
            self.get(f"/{name}", responses={200: {"model": result}})(route)
            if body is not None:

                def from_body(well: Well, arguments: in_body(body)) -> Any:  # type: ignore[valid-type]
                    return route(well, arguments)

                self.post(
                    f"/{name}",
                    name=name,
                    operation_id=f"{name}_from_body",
                    description=route.__doc__,
                    response_model=None,
                    responses={200: {"model": result}},
                )(from_body)
            return route

        return register

    def takes(self, name: str, result: Any) -> Callable[[F], F]:
        """A route that may write, and so may wait for the write lock."""

        def register(route: F) -> F:
            @wraps(route)
            async def among_writers(**arguments: Any) -> Any:
                return await in_thread(partial(route, **arguments), may_write=True)

            self.post(f"/{name}", responses={200: {"model": result}})(among_writers)
            return route

        return register


def _fail_fast(schema: Any) -> None:
    """Make each list in a schema of pydantic's stop at its first bad item."""
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "tuple"):
            schema["fail_fast"] = True
        schema = list(schema.values())
    for part in schema if isinstance(schema, list | tuple) else ():
        _fail_fast(part)


class Arguments(BaseModel):
    """A call's arguments. A misspelt one is an error; the library checks the values."""

    model_config = ConfigDict(extra="forbid")

    # Pydantic describes every fault, each at a thousand times its size, so these stop at the first.
    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> Any:
        schema = handler(source)
        _fail_fast(schema)
        return schema

    @model_validator(mode="before")
    @classmethod
    def _few_unknown_names(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        unknown = islice((name for name in given if name not in cls.model_fields), _MOST_UNKNOWN)
        return {name: given[name] for name in (*cls.model_fields, *unknown) if name in given}

    def given(self, *left_out: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set - {*left_out}}


def in_body(arguments: type[Arguments]) -> Any:
    """The arguments as JSON has them: one name needs no list, and metadata is an object."""
    declared: dict[str, Any] = {
        name: (str | list[str] | None, Field(None, description=field.description))
        for name, field in arguments.model_fields.items()
        if field.annotation == list[str] | None
    }
    if "metadata" in arguments.model_fields:
        declared["metadata"] = (dict[str, Any] | None, None)
    return create_model(f"{arguments.__name__}Body", __base__=arguments, **declared)


class ById(Arguments):
    id: str


class InScopes(Arguments):
    scope: list[str] | None = Field(None, description="By default, all that the token reaches.")


class Paged(Arguments):
    limit: int = Field(50, ge=1, le=MOST_ON_A_PAGE)
    cursor: str | None = Field(None, description='The "next" of the page before.')


async def _view(request: Request) -> Dreamwell:
    well: Dreamwell = request.state.well
    return well


Well = Annotated[Dreamwell, Depends(_view)]
"""The store as far as the request's token reaches."""

FromQuery = Annotated[T, Query()]


def page_of(items: Iterable[T], limit: int, cursor: str | None) -> tuple[list[T], str | None]:
    """A page of a result that has no order in the store. The cursor counts from the start."""
    if cursor and not re.fullmatch("at_[0-9]{1,18}", cursor):
        raise InvalidInput('The cursor is not from this listing; pass its "next" unchanged.')
    start = int(cursor[3:]) if cursor else 0
    found = list(islice(items, start, start + limit + 1))
    return found[:limit], f"at_{start + limit}" if len(found) > limit else None
