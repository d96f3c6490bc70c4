"""Lessons."""

from typing import Literal

from fastapi import Response
from pydantic import BaseModel

from dreamwell.results import Lesson, Route
from dreamwell.web.api.routing import Arguments, FromQuery, InScopes, Paged, Router, Well, page_of
from dreamwell.web.replies import reply

router = Router("Learning")


class Attempt(Arguments):
    task: str
    strategy: str
    outcome: Literal["success", "partial", "failure"]
    scope: str | None = None
    domain: str | None = None
    steps: list[str] | None = None
    session: str | None = None


@router.takes("learn", Lesson)
def learn(well: Well, attempt: Attempt) -> Response:
    """Record an attempt at a task; gives the lesson that it counts toward."""
    return reply(well.learn(**attempt.given()))


class Task(InScopes):
    task: str


class Asking(Task):
    limit: int = 3


class Suggestions(BaseModel):
    lessons: list[Lesson]
    notices: list[str]


@router.reads("suggest", Suggestions, Asking)
def suggest(well: Well, asking: FromQuery[Asking]) -> Response:
    """Strategies that worked on like tasks, best first, and then those to avoid."""
    found = well.suggest(**asking.given())
    return reply({"lessons": found, "notices": found.notices})


@router.reads("route", Route, Task)
def route(well: Well, task: FromQuery[Task]) -> Response:
    """The domain whose lessons fit a task best."""
    return reply(well.route(**task.given()))


class Feedback(Arguments):
    lesson_id: str
    success: bool


@router.takes("feedback", Lesson)
def feedback(well: Well, report: Feedback) -> Response:
    """Count one more use of a lesson."""
    return reply(well.feedback(**report.given()))


class LessonListing(InScopes, Paged):
    domain: str | None = None


class Lessons(BaseModel):
    lessons: list[Lesson]
    total: int
    next: str | None


@router.reads("lessons", Lessons)
def lessons(well: Well, which: FromQuery[LessonListing]) -> Response:
    """A page of the lessons, the most trusted first and warnings last."""
    found = well.lessons(scope=which.scope, domain=which.domain)
    page, next = page_of(found, which.limit, which.cursor)
    return reply({"lessons": page, "total": len(found), "next": next})


class Distilling(Arguments):
    scope: str | list[str] | None = None


@router.takes("distill", dict[str, int])
def distill(well: Well, within: Distilling) -> Response:
    """Merge lessons that are one, and drop old attempts."""
    return reply(well.distill(scope=within.scope))
