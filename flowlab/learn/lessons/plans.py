"""Lesson 18: what the passes do to a graph."""

from collections.abc import Callable
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.compile.placement import HOST
from flowlab.engine.compile.switches import Switches
from flowlab.engine.errors import OpError
from flowlab.engine.graph import Graph
from flowlab.engine.run.optimized_plan import OptimizedPlan
from flowlab.engine.run.session import Session
from flowlab.engine.tensors import SymbolicTensor
from flowlab.learn.checks import expect, operation_of, require, session_for, spelt_feeds, unfed
from flowlab.learn.course import lesson_exercise
from flowlab.messages import problem_of, say
from flowlab.ops.sources import placeholder

PASS_NAMES = "prune", "fold constants", "merge duplicates", "simplify"
# Each node of the lesson's program: the pass that rewrites it, and what a learner who thinks otherwise should see.
FATES = {
    "j": ("fold constants", "lesson_plans.about_j"),
    "f": ("merge duplicates", "lesson_plans.about_f"),
    "h": (None, "lesson_plans.about_h"),
    "m": ("simplify", "lesson_plans.about_m"),
    "r2": (None, "lesson_plans.about_r2"),
    "w": ("prune", "lesson_plans.about_w"),
}
SIZE = 1000

# Programs to try a learner's pass on, each with the number of its ops that must be left.
NEGATIONS: dict[str, tuple[Callable[[Any, Any], list[Any]], int]] = {
    "-(-x) * y": (lambda x, y: [_twice_negated(x) * y], 1),
    "-x * y": (lambda x, y: [-x * y], 2),
    "-(-x * y)": (lambda x, y: [-(-x * y)], 3),
    "-(-(x * y)) / -(-y)": (lambda x, y: [_twice_negated(x * y) / _twice_negated(y)], 2),
    "-(-(-x))": (lambda x, y: [-_twice_negated(x)], 1),
    "-(-(-(-x))) * y": (lambda x, y: [_twice_negated(_twice_negated(x)) * y], 1),
    "n = -x; [n, -n * y]": (lambda x, y: [(n := -x), -n * y], 2),
    "x - (x - y)": (lambda x, y: [x - (x - y)], 2),
}


@lesson_exercise(
    solution="""
    fates = {
        "j": "fold constants",
        "f": "merge duplicates",
        "h": None,
        "m": "simplify",
        "r2": None,
        "w": "prune",
    }
    """
)
def fates(fates: Any) -> None:
    is_whole = isinstance(fates, dict) and fates.keys() == FATES.keys()
    require(is_whole, say("lesson_plans.not_fates", names=", ".join(f"`{name}`" for name in FATES)))
    for name, given in fates.items():
        is_pass = given is None or (isinstance(given, str) and given in PASS_NAMES)
        require(is_pass, say("lesson_plans.not_a_pass", name=name, passes=", ".join(map(repr, PASS_NAMES))))
    for name, (fate, complaint) in FATES.items():
        require(fates[name] == fate, say(complaint))


@lesson_exercise(solution="radians = degrees * (2 * pi / 360)")
def radians(degrees: Any, radians: Any) -> None:
    values = [np.array(each) for each in ([180.0, -45.0, 0.0], [1.0, 720.5], [1e4])]
    plan = _plan_giving(radians, degrees, values, np.radians)
    count = sum(op.does_work for op in plan.operations)
    require(count == 1, say("lesson_plans.ops_left", count=count))


@lesson_exercise(
    solution="""
    with tf.device("/gpu:0"):
        energy = tf.reduce_sum(signal * signal) / 2
    """
)
def energy(signal: Any, energy: Any) -> None:
    values = list(np.random.default_rng(0).normal([[0], [3], [-1]], size=(3, SIZE)))
    plan = _plan_giving(energy, signal, values, lambda value: np.sum(value**2) / 2)
    for device, operations in plan.devices.items():
        for op in operations:
            require(signal not in op.inputs or "GPU" in device, say("lesson_plans.on_the_cpu", node=op.node))
    for each in plan.transfers:
        is_needed = each.tensor is signal if each.source == HOST else each.bytes == energy.dtype.size
        require(is_needed, say("lesson_plans.travels", transfer=each.text))
    require(len(plan.transfers) == 2, say("lesson_plans.transfers", count=len(plan.transfers)))


@lesson_exercise(
    solution="""
    def drop_double_negation(plan):
        for op in plan.operations:
            if op.type == "Neg":
                inner = plan.maker(op.inputs[0])
                if inner.type == "Neg":
                    plan = plan.replace(op, inner.inputs[0], why="-(-x) is x")
        return plan
    """
)
def negation(drop_double_negation: Any) -> None:
    require(callable(drop_double_negation), say("lesson_plans.not_a_function"))
    for program, (build, count) in NEGATIONS.items():
        with Graph().as_default() as graph:
            x, y = (placeholder(dtypes.float32, [2], name) for name in "xy")
            fetches = build(x, y)
        _try_pass(drop_double_negation, program, _with_every_pass(Session(graph=graph)), fetches, x, y, count)
    with Graph().as_default() as graph:
        x, y = (placeholder(dtypes.float32, [2], name) for name in "xy")
        fed = -x
        fetches = [-fed * y]
    session = _with_every_pass(Session(graph=graph))
    _try_pass(drop_double_negation, say("lesson_plans.fed_negation"), session, fetches, fed, y, 2)


def _twice_negated(tensor: Any) -> Any:
    negated = -tensor
    return -negated


def _try_pass(rewrite: Any, program: str, session: Session, fetches: Any, x: Any, y: Any, count: int) -> None:
    trials = {x: [1.0, 2.0], y: [3.0, 4.0]}, {x: [-0.5, 7.0], y: [2.5, -6.0]}
    try:
        plan = session.plan(fetches, trials[0]).with_pass(rewrite)
        results = [plan.run(feeds) for feeds in trials]
    except (TypeError, ValueError, OpError) as error:
        if problem_of(error) is None:  # Python's own errors are shown with the learner's line.
            raise
        raise AssertionError(say("lesson_plans.refused", program=program, cause=error)) from None
    for feeds, result in zip(trials, results, strict=True):
        what = say("lesson_plans.result", program=program, feeds=spelt_feeds(feeds))
        expect(result, session.run(fetches, feeds), what)
    _refuse_hidden_work(plan)
    left = sum(op.does_work for op in plan.operations)
    complaint = say("lesson_plans.pass_leaves", program=program, left=left, count=count)
    require(left <= count, complaint if plan.passes[1].changes else f"{complaint} {say('lesson_plans.idle')}")


def _plan_giving(answer: Any, x: Any, values: list[Any], formula: Callable[[Any], Any]) -> OptimizedPlan:
    """The plan for an answer, once that has proved to be this function of `x`."""
    operation_of(answer)
    require(isinstance(answer, SymbolicTensor), say("lesson_plans.not_a_tensor"))
    require(answer.graph is x.graph and not unfed(answer, [x]), say("lesson_plans.other_input", x=x))
    session = _with_every_pass(session_for(answer))
    plans = [session.plan(answer, {x: value}) for value in values]
    _refuse_hidden_work(plans[0])
    for value in values:
        feeds = {x: value}
        expect(session.run(answer, feeds), formula(value), say("learn.fed", feeds=spelt_feeds(feeds)))
    return plans[0]


def _with_every_pass(session: Session) -> Session:
    """The learner may have left a pass switched off."""
    session.state.switches = Switches()
    return session


def _refuse_hidden_work(plan: OptimizedPlan) -> None:
    for op in plan.operations:
        require(not (op.definition.opaque or op.definition.saves), say("lesson_plans.hidden", node=op.node))
