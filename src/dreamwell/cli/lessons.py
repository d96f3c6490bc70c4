"""Lessons as the commands print them."""

from collections.abc import Iterable, Iterator

from dreamwell.learn.results import Lesson
from dreamwell.text.display import one_line


def lesson_lines(lessons: Iterable[Lesson]) -> Iterator[str]:
    for lesson in lessons:
        heading = [lesson.id, lesson.scope, lesson.domain, f"confidence {lesson.confidence:.2f}"]
        heading += ["long-term"] if lesson.long_term else []
        yield "  ".join(one_line(each, 80) for each in heading if each)
        if lesson.task != lesson.strategy:
            yield f"    Task: {one_line(lesson.task, 300)}"
        yield f"    {lesson.line()}"
        for number, step in enumerate(lesson.steps, 1):
            yield f"      {number}. {one_line(step, 200)}"
