"""The course's exercises, predictions, progress and data, and what a lecturer needs to write more."""

from flowlab import wiring
from flowlab.learn.boundaries import decision_boundary
from flowlab.learn.checks import evaluate, expect, expect_run
from flowlab.learn.course import contents, lesson
from flowlab.learn.datasets import circles, digits, moons, spiral, xor
from flowlab.learn.exercises import exercise
from flowlab.learn.predictions import predict
from flowlab.learn.stopwatch import stopwatch
from flowlab.learn.surfaces import surface
from flowlab.learn.tuning import sliders

wiring.connect()

__all__ = [
    "circles",
    "contents",
    "decision_boundary",
    "digits",
    "evaluate",
    "exercise",
    "expect",
    "expect_run",
    "lesson",
    "moons",
    "predict",
    "sliders",
    "spiral",
    "stopwatch",
    "surface",
    "xor",
]
