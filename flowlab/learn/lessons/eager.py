"""Lesson 10: static and dynamic graphs."""

from collections.abc import Callable
from typing import Any

from flowlab.engine import dtypes
from flowlab.engine.dialects import V2
from flowlab.engine.graph import Graph
from flowlab.engine.origins.calls import public
from flowlab.engine.primitives import PLACEHOLDER
from flowlab.learn.checks import evaluate, expect, only, require
from flowlab.learn.course import lesson_exercise
from flowlab.learn.update_checks import descent, name_the_mistake
from flowlab.messages import problem_of, say
from flowlab.ops.sources import constant
from flowlab.ops.variables.variable import Variable

# As `flowlab.v2` makes them. Called directly, these would add nodes to the default graph.
eager_constant = public(constant, V2)
eager_variable = public(lambda value: Variable(value), V2, "Variable")


@lesson_exercise(
    solution="""
    def slope(f, point):
        with tf.GradientTape() as tape:
            tape.watch(point)
            height = f(point)
        return tape.gradient(height, point)
    """
)
def slope(slope: Any) -> None:
    cases: list[tuple[str, Callable[[Any], Any], float, float]] = [
        ("x * x", lambda x: x * x, 3, 6),
        ("x**3 - x", lambda x: x**3 - x, -2, 11),
        ("1 / x", lambda x: 1 / x, 0.5, -4),
    ]
    for formula, f, point, expected in cases:
        found = only(slope(f, eager_constant(point, dtypes.float32)))
        require(found is not None, say("lesson_eager.no_slope"))
        expect(found, expected, say("lesson_eager.slope_of", formula=formula, point=point))


@lesson_exercise(
    solution="""
    def descend(w, target):
        with tf.GradientTape() as tape:
            loss = (w - target) ** 2
        w.assign_sub(0.25 * tape.gradient(loss, w))
    """
)
def descend(descend: Any) -> None:
    for start, target in ((0.0, 4.0), (3.0, -5.0)):
        w, values = eager_variable(start), []
        path, mistakes = descent(start, target)
        for _ in path:
            descend(w, target)
            values.append(w.numpy())
        name_the_mistake(values, {say("lesson_eager.unchanged"): [start] * len(path), **mistakes})
        for calls, (actual, expected) in enumerate(zip(values, path, strict=True), 1):
            expect(actual, expected, say("lesson_eager.after", count=calls, start=start, target=target))


@lesson_exercise(
    solution="""
    def postage(weight):
        return tf.where(weight < 2, 5.0, 3 * weight)
    """
)
def postage(postage: Any) -> None:
    prices = {0.5: 5, 1.9: 5, 2.0: 6, 4.0: 12}
    for weight, price in prices.items():
        expect(postage(eager_constant(weight)), price, say("lesson_eager.eagerly", weight=weight))
    with Graph().as_default():
        placeholder = PLACEHOLDER(dtype=dtypes.float32, shape=())
        try:
            fetch = postage(placeholder)
        except Exception as error:
            if not _asks_for_a_value(error):
                raise
            raise AssertionError(say("lesson_eager.needs_a_value")) from error
    for weight, price in prices.items():
        expect(evaluate(fetch, {placeholder: weight}), price, say("lesson_eager.in_a_graph", weight=weight))


def _asks_for_a_value(error: Exception) -> bool:
    if isinstance(error, AttributeError):
        return "numpy" in str(error)
    problem = problem_of(error)
    return problem is not None and problem.key.startswith("tensors.as_")
