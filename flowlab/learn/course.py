"""The lessons' exercises by name, and the contents page."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from html import escape
from importlib import import_module
from typing import Any

from flowlab.learn import progress
from flowlab.learn.exercises import Exercise, Help, Judge
from flowlab.learn.folder import clean_copy, course_folder_here, find_lesson, lesson_notebooks
from flowlab.learn.notices import GREEN, Notice, note, prose, table
from flowlab.messages import fail, get_language, say, set_language

MARKS = {True: "●", False: "◐", None: "○"}


class Lesson:
    """A lesson's exercises, as attributes."""

    def __init__(self, name: str) -> None:
        self.name = name
        members = vars(import_module(f"flowlab.learn.lessons.{name}")).values()
        self.exercises = {member.name: member for member in members if isinstance(member, Exercise)}

    def __getattr__(self, name: str) -> Exercise:
        exercises: dict[str, Exercise] = vars(self).get("exercises", {})
        if name not in exercises:
            raise fail(AttributeError, "learn.no_such_exercise", name=name, known=", ".join(exercises))
        return exercises[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.exercises]

    def __repr__(self) -> str:
        return say("learn.lesson", name=self.name, exercises=", ".join(self.exercises))

    def clean_copy(self) -> Notice:
        """Write an untouched copy of this lesson beside your own."""
        path = clean_copy(self.name, course_folder_here(), get_language())
        return note(GREEN, say("learn.clean_copy", path=os.path.relpath(path)), "")


def lesson(name: str | int) -> Lesson:
    """The lesson with this name or number."""
    return Lesson(find_lesson(name))


def lesson_exercise(*, solution: str) -> Callable[[Judge], Exercise]:
    """Declare an exercise of the course. For `cut` in `lessons/feeds.py`, the words are `cut_hint1`, `cut_hint2` and
    `cut_why` in `messages/learn/lesson_feeds.toml`."""

    def decorate(judge: Judge) -> Exercise:
        lesson = judge.__module__.rpartition(".")[2]
        key = f"lesson_{lesson}.{judge.__name__}"

        def help() -> Help:
            return Help([say(f"{key}_hint{number}") for number in (1, 2)], say(f"{key}_why"))

        return Exercise(judge, solution, help, lesson)

    return decorate


def contents() -> Notice:
    """Every lesson, with a link to it and the learner's progress in it."""
    tried = progress.read()
    lines, rows, all_states = [], [], []
    for name, path in lesson_notebooks(get_language()).items():
        states = [tried.get(f"{name}.{exercise}") for exercise in Lesson(name).exercises]
        all_states += states
        title = title_of(json.loads(path.read_bytes()), name)
        marks = " ".join(MARKS[state] for state in states)
        score = f"{states.count(True)}/{len(states)}"
        # The page ships with its output, where "0/3" would be false for whoever comes from the tour.
        standing = (marks, score) if tried else ()
        lines.append("  ".join([title, *standing]))
        rows.append([f'<a href="{escape(path.name)}">{prose(title)}</a>', *standing])
    if tried:
        total = say("learn.total", solved=all_states.count(True), total=len(all_states))
    else:
        total = say("learn.no_progress", total=len(all_states))
    return Notice("\n".join([*lines, total]), f"{table(rows)}<p>{total}</p>")


def title_of(notebook: Mapping[str, Any], default: str) -> str:
    """A notebook's first heading."""
    texts = ("".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "markdown")
    headings = (line for text in texts for line in text.splitlines() if line.startswith("#"))
    return next(headings, default).lstrip("# ")


@contextmanager
def speaking(language: str) -> Iterator[None]:
    before = get_language()
    set_language(language)
    try:
        yield
    finally:
        set_language(before)
