"""An exercise is a function that inspects an answer, with hints and a solution beside it."""

import ast
import inspect
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass
from html import escape
from textwrap import dedent
from types import FunctionType
from typing import Any, Literal, NamedTuple

from flowlab.learn import progress
from flowlab.learn.checks import require
from flowlab.learn.complaints import complaint_about
from flowlab.learn.notices import BLUE, GREEN, GREY, ORANGE, Notice, fold, note, panel, prose
from flowlab.messages import fail, say

Judge = Callable[..., object]
Outcome = Literal["right", "wrong", "not attempted"]


class Help(NamedTuple):
    hints: Sequence[str]
    explanation: str


class Achieved(NamedTuple):
    """What a judge may return for a right answer: something that it measured, to open the verdict."""

    text: str


@dataclass(frozen=True, repr=False)
class Verdict(Notice):
    """What `check` found. It is true for a right answer."""

    state: Outcome

    def __bool__(self) -> bool:
        return self.state == "right"


class _Passed(Verdict):
    """nbgrader gives full marks at a cell's first result, whatever fails below it. So this is only printed."""

    def _ipython_display_(self) -> None:
        print(self.text)


class Exercise:
    """Something to `check`, with a `hint` and a `solution` for whoever is stuck."""

    def __init__(self, judge: Judge, code: str, help: Callable[[], Help], lesson: str | None = None) -> None:
        self.name = judge.__name__
        self._judge = judge
        self._code = dedent(code).strip()
        self._help = help  # Called late, because the language may change.
        self._lesson = lesson
        self._hints_shown = 0

    def __repr__(self) -> str:
        arguments = ", ".join(inspect.signature(self._judge).parameters)
        return say("learn.exercise", name=self._spelling, arguments=arguments)

    @property
    def _spelling(self) -> str:
        return f"lesson.{self.name}" if self._lesson else self.name

    def check(self, *answers: Any, **named_answers: Any) -> Verdict:
        """Say whether the answer is right, wrong (and what is off), or not attempted.

        When nbgrader runs the notebook, an answer that is not right raises, as that is how a test fails there.
        """
        if not _is_being_graded():
            return self._judged(answers, named_answers)
        with redirect_stderr(sys.stdout):  # nbgrader would take a mere warning for a failure.
            verdict = self._judged(answers, named_answers)
        require(verdict, verdict.text)
        return _Passed(verdict.text, verdict.html, verdict.state)

    def _judged(self, answers: Sequence[Any], named_answers: dict[str, Any]) -> Verdict:
        try:
            inspect.signature(self._judge).bind(*answers, **named_answers)
        except TypeError:
            raise fail(TypeError, "learn.check_arguments", usage=repr(self)) from None
        everything = [*answers, *named_answers.values()]
        if _is_blank(everything):
            return self._verdict("not attempted", say("learn.fill_in"))
        try:
            outcome = self._judge(*answers, **named_answers)
            # A judge that is written as a predicate must not pass every answer.
            require(outcome is None or outcome, say("learn.not_as_asked"))
        except Exception as error:  # The learner's own code runs in there, and may raise anything.
            functions = list(filter(None, map(_python_function, everything)))
            if any(map(_is_unfinished, functions)):
                return self._verdict("not attempted", say("learn.fill_in"))
            return self._verdict("wrong", complaint_about(error, functions))
        result = outcome.text if isinstance(outcome, Achieved) else ""
        return self._verdict("right", f"{result} {self._help().explanation}".strip())

    def hint(self, number: int | None = None) -> Notice:
        """The next hint, or the one with this number. They go from a nudge to the method."""
        hints = self._help().hints
        if not hints:
            return note(BLUE, say("learn.no_hints"), "")
        if number is None:
            number = self._hints_shown = min(self._hints_shown + 1, len(hints))
        if not 1 <= number <= len(hints):
            raise fail(ValueError, "learn.no_such_hint", number=number, count=len(hints))
        return note(BLUE, say("learn.hint", number=number, total=len(hints)) + ":", hints[number - 1])

    def solution(self) -> Notice:
        """One right answer, and why it is right."""
        heading = say("learn.solution" if self._code else "learn.no_solution")
        why = self._help().explanation
        code = f'<pre style="margin:8px 0">{escape(self._code)}</pre>'
        return Notice(
            f"{heading}\n{self._code}\n{why}".strip(), panel(BLUE, f"<b>{heading}</b>{code}{prose(why)}")
        )

    def _verdict(self, state: Outcome, text: str) -> Verdict:
        colour, heading = {
            "right": (GREEN, say("learn.right")),
            "wrong": (ORANGE, say("learn.wrong")),
            "not attempted": (GREY, say("learn.not_attempted")),
        }[state]
        if self._lesson and state != "not attempted" and not _is_being_graded():
            try:
                progress.record(f"{self._lesson}.{self.name}", solved=state == "right")
            except OSError as error:
                text += "\n" + say("learn.progress_not_saved", error=str(error))
        offer = "" if state == "right" else self._offer_of_help()
        html = panel(colour, f"<b>{heading}</b> {prose(text)}{offer}")
        return Verdict(f"{heading} {text}".strip(), html, state)

    def _offer_of_help(self) -> str:
        hints = self._help().hints
        folds = [
            fold(say("learn.hint", number=number, total=len(hints)), prose(hint))
            for number, hint in enumerate(hints, 1)
        ]
        if self._code:
            folds.append(f"<div>{prose(say('learn.see_solution', name=self._spelling))}</div>")
        return "".join(folds)


def exercise(
    judge: Judge | None = None,
    /,
    *,
    hints: str | Sequence[str] = (),
    solution: str = "",
    explanation: str = "",
) -> Any:
    """Decorate a function that takes an answer, and raises `AssertionError` to say what is off in it."""
    help = Help([hints] if isinstance(hints, str) else list(hints), explanation)

    def decorate(judge: Judge) -> Exercise:
        return Exercise(judge, solution, lambda: help)

    return decorate(judge) if judge else decorate


def _is_being_graded() -> bool:
    """nbgrader sets this variable for `autograde` and for `validate`."""
    return bool(os.environ.get("NBGRADER_EXECUTION"))


def _is_blank(answer: Any) -> bool:
    """Whether a `...` still stands where the learner should have written something."""
    if isinstance(answer, dict):
        return _is_blank([*answer, *answer.values()])
    if isinstance(answer, list | tuple | set):
        return any(map(_is_blank, answer))
    return answer is ...


def _python_function(answer: Any) -> FunctionType | None:
    function = getattr(answer, "python_function", answer)  # What a `tf.function` wraps.
    return function if isinstance(function, FunctionType) else None


def _is_unfinished(function: FunctionType) -> bool:
    code, empty = function.__code__, _empty.__code__
    return _has_a_gap(function) or (code.co_code, code.co_consts) == (empty.co_code, empty.co_consts)


def _has_a_gap(function: FunctionType) -> bool:
    """Whether it has a `...` other than among the axes of an index, as in `images[..., row]`."""
    if ... not in function.__code__.co_consts:
        return False
    try:
        nodes = list(ast.walk(ast.parse(dedent(inspect.getsource(function)))))
    except (OSError, SyntaxError):  # There is no source, or it is a lambda in the middle of a statement.
        return True
    indices = (node.slice for node in nodes if isinstance(node, ast.Subscript))
    axes = {axis for index in indices if isinstance(index, ast.Tuple) for axis in index.elts}
    return any(isinstance(node, ast.Constant) and node.value is ... for node in nodes if node not in axes)


def _empty() -> None: ...  # Python compiles a lone `...` away, so such a body is known by its bytecode.
