"""The first NaN or infinity, traced to the op that made it.

NumPy reports each division by zero, overflow and NaN as it happens, so a healthy run pays nothing. Many are
harmless: a kernel may recover, as the sigmoid does, and a program may mask what it made on purpose.
"""

import ast
import re
from collections import Counter, deque
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine import hooks
from flowlab.engine.backward import Backward
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.origins.calls import Call
from flowlab.engine.planner import Plan
from flowlab.engine.run.float_flags import is_arithmetic
from flowlab.engine.run.program import inputs_at_work, node_at_work, running_plans
from flowlab.engine.state import Cell, State, eager_state
from flowlab.engine.tensors import EagerTensor, SymbolicTensor, Tensor
from flowlab.engine.values import Value
from flowlab.explain.naming.names import function_word, name_of
from flowlab.explain.naming.source import learner_sites
from flowlab.explain.walks import reachable
from flowlab.messages import say
from flowlab.mistakes import loops, operands, reading, when
from flowlab.mistakes.call_stack import call_now
from flowlab.mistakes.clues import clue
from flowlab.mistakes.silent import single_ops
from flowlab.mistakes.training_lines import training_clues
from flowlab.mistakes.warning import warn
from flowlab.ops.math.powers import EXP, EXPM1, LOG, LOG1P, POW, RSQRT, SIGMOID, SQRT
from flowlab.ops.math.reductions import MEAN
from flowlab.ops.nn.softmax import SOFTMAX
from flowlab.ops.random.sampling import MULTINOMIAL
from flowlab.ops.variables.access import VARIABLE_V2
from flowlab.scene.numbers import number

_MOST_LOOKS = 20  # At one op. After that, whatever it does costs the run nothing more.
_HUGE = 1e6  # No weight of a model that is learning gets this large.

_MASKING_WORDS = re.compile(r"where|is_?(nan|inf|finite)|mask|nan_to_num|no_nan|check_numerics")
_CLIPPING_WORDS = re.compile(r"clip|m(ax|in)imum|reduce_m(ax|in)|argm(ax|in)|softmax|exp$|categorical")
_REMEDIES = {SQRT: "root", RSQRT: "root", POW: "power", EXP: "exp", EXPM1: "exp", MEAN: "empty"}


class Event(NamedTuple):
    """An op that made a NaN or an infinity."""

    node: Node
    value: float
    inputs: list[Any]  # The inputs' elements at the same place, or None where they cannot be lined up.

    @property
    def forward(self) -> Node:
        """The op that the learner wrote, whose gradient this node may be a part of."""
        subject = getattr(self.node.gradient_of, "subject", None)
        return subject if isinstance(subject, Node) else self.node

    @property
    def is_first(self) -> bool:
        return all(x is None or np.isfinite(x) for x in self.inputs)


class _Trouble:
    """What is known of the NaNs in one graph, or in eager execution."""

    def __init__(self) -> None:
        self.looks: Counter[Hashable] = Counter()
        self.masked: Event | None = None  # The last one that seemed to be made on purpose.
        self.pending: Event | None = None  # One inside a tape's backward pass, whose result is not known yet.
        self.told: Hashable = None  # The program that has had its warning.


_eager = _Trouble()
# What the last few gradients were taken for, and in which cell. One loop may train several models.
_trained: deque[tuple[Sequence[Tensor], int | None]] = deque(maxlen=4)
_latest: tuple[Hashable, Node | None] = None, None  # The stretch of code that was last warned, and of what.


def note_told(now: Call, node: Node) -> None:
    global _latest
    _latest = _stretch(now), node


def is_told(now: Call, plans: Sequence[Plan]) -> bool:
    """Whether a bad value that turns up now is the one that the latest warning was about."""
    stretch, node = _latest
    if isinstance(node, Operation) and not node.graph.building_function and node.graph.outer is None:
        return any(node in plan.operations for plan in plans)
    return stretch == _stretch(now)


def _program(now: Call) -> Hashable:
    """This run of a cell or a script. Code that is compiled again is equal, so its id must tell them apart."""
    return hooks.cell, *((id(code), code) for code, _ in now.sites[-1:])


def _stretch(now: Call) -> Hashable:
    """The outermost loop around a call, or with no loop, its cell, script or function."""
    around = loops.around(now)
    return hooks.cell, *around[-1:], *(id(code) for code, _ in learner_sites(now)[-1:])


@when.float_error
def check_kernel() -> None:
    if (node := node_at_work()) is None:
        return
    runs = running_plans()
    plan = runs[0].plan if runs and isinstance(node, Operation) else None
    state = runs[0].state if runs else eager_state
    trouble = vars(node.graph).setdefault("trouble", _Trouble()) if isinstance(node, Operation) else _eager
    now = call_now()
    program = (hooks.cell, None) if plan else _program(now)
    place = node if plan else (node.type, program, *node.call.sites[:1])
    is_moot = trouble.told == program or trouble.looks[place] >= _MOST_LOOKS or state.hypothetical
    inputs = None if is_moot else inputs_at_work()
    trouble.looks[place] += 1
    if is_moot:
        return
    if isinstance(node, Operation) and plan is None:  # A value is being worked out while the graph is built.
        return
    event = None if inputs is None else _event(node, inputs)
    if (variable := _diverged(plan, state)) is not None and (event or node.definition.effect == "writes"):
        trouble.told = program
        _warn_of_divergence(variable, node, plan, now)
        return
    if event is None:
        return
    is_nan = bool(np.isnan(event.value))
    if plan is None and node.gradient_of is not None:
        trouble.pending = trouble.pending or event
    elif gets_out(node.outputs[0], plan, is_nan=is_nan) if plan else not _is_masked_later(now, is_nan):
        trouble.told = program
        _warn(event, trouble, now)
    elif event.is_first:
        trouble.masked = event


@when.each_backward_pass
def check_gradients(backward: Backward) -> None:
    """Note what is being trained, and see whether what a tape's backward pass made reached its result."""
    _trained.appendleft((backward.sources, hooks.cell))
    if _eager.pending is not None:
        event, _eager.pending = _eager.pending, None
        if not all(np.isfinite(g.value).all() for g in backward.gradients if isinstance(g, EagerTensor)):
            now = call_now()
            _eager.told = _program(now)
            _warn(event, _eager, now)


def _event(node: Node, inputs: Sequence[Value]) -> Event | None:
    """Run the kernel again, to see what it gives. One with effects cannot be, and is no arithmetic anyway."""
    if not is_arithmetic(node.definition):
        return None
    result = np.asarray(node.definition.kernel(*inputs, **node.attrs))
    if result.dtype.kind != "f" or np.isfinite(result).all():
        return None
    nans = np.isnan(result)
    index = np.unravel_index(np.argmax(nans if nans.any() else np.isinf(result)), result.shape)
    return Event(node, result[index], [_element(x, index, result.shape, node) for x in inputs])


def _element(value: Any, index: tuple[Any, ...], shape: tuple[int, ...], node: Node) -> Any:
    array = np.asarray(value)
    if array.dtype.kind not in "fiu" or not array.size:
        return None
    try:
        if not node.has("weighs"):
            return np.broadcast_to(array, shape)[index]
    except ValueError:
        pass
    return array.flat[np.argmax(abs(array))]  # Of a whole input, the largest. A NaN counts as that.


def gets_out(tensor: Tensor, plan: Plan, *, is_nan: bool) -> bool:
    """Whether a bad value gets to a fetch or a variable without passing an op that could mask it."""
    assert isinstance(tensor, SymbolicTensor)
    running = set(plan.operations)

    def passing(x: SymbolicTensor) -> list[Operation]:
        return [op for op in x.users if op in running and not _may_mask(op, x, is_nan)]

    for x in reachable(
        [tensor], lambda x: (y for op in passing(x) for y in op.outputs if y.dtype.is_floating)
    ):
        is_handled = any(op in running and _may_mask(op, x, is_nan) for op in x.users)
        if (x in plan.fetches and not is_handled) or any(op.effect == "writes" for op in passing(x)):
            return True
    return False


def _may_mask(op: Operation, x: Tensor, is_nan: bool) -> bool:
    """Whether a bad value in `x` may not survive the op. Many that pass a NaN can bring an infinity back."""
    if op.has("selects", "branches", "guards"):
        return True
    is_bounded = op.has("saturates", "rectifies", "keeps_extremes") or op.definition in (EXP, MULTINOMIAL)
    return not is_nan and (is_bounded or (op.has("divides") and all(y is not x for y in op.inputs[:-1])))


def _is_masked_later(call: Call, is_nan: bool) -> bool:
    """Eagerly the future is unknown, so the source must tell whether the result is bound for a mask."""

    def masks(node: ast.AST) -> bool:
        word = reading.word_of(node)
        is_divisor = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div) and is_tainted(node.right)
        clips = not is_nan and (is_divisor or _CLIPPING_WORDS.search(word))
        return bool(clips or _MASKING_WORDS.search(word)) and is_tainted(node)

    def is_tainted(node: ast.AST) -> bool:
        parts = (part for part in ast.walk(node) if part is not node or not isinstance(node, ast.Call))
        return any(part is origin or reading.is_one_of(part, names) for part in parts)

    for here in reading.excerpts_outwards(call):
        origin, names = here.node, set[str]()
        for statement in here.onwards():
            if any(masks(node) for node in ast.walk(statement) if node is not origin):
                return True
            if is_tainted(statement):
                names.update(reading.targets_of(statement))
    return False


def _diverged(plan: Plan | None, state: State) -> tuple[Tensor, float] | None:
    """A variable that training has blown up, and its size."""
    handles = [op.outputs[0] for op in plan.operations if op.definition is VARIABLE_V2] if plan else []
    trained = [x for x in handles if sum(user.effect == "writes" for user in x.users) > 1]
    recent = [x for age, (xs, where) in enumerate(_trained) if not age or where == hooks.cell for x in xs]
    for handle in (*trained, *(x.variable.edge for x in recent if x.variable is not None)):
        cell: Cell | None = handle.value if isinstance(handle, EagerTensor) else state.cells.get(handle)
        is_weight = handle.dtype.is_floating and operands.is_trainable(handle)
        value = None if cell is None else cell.value
        if is_weight and value is not None and (size := float(np.max(abs(value), initial=0))) > _HUGE:
            return handle, size
    return None


def _warn_of_divergence(diverged: tuple[Tensor, float], node: Node, plan: Plan | None, now: Call) -> None:
    handle, size = diverged
    note_told(now, handle.op if isinstance(handle, SymbolicTensor) else node)  # Of every run that uses it.
    clues = training_clues(handle, plan, now) + clue(Event(node, 0, []).forward.call, "overflows")
    warn("nan", now, say("nans.diverged", variable=handle, size=number(size)), clues)


def _warn(event: Event, trouble: _Trouble, now: Call) -> None:
    note_told(now, event.node)
    masked = trouble.masked
    is_second = masked is not None and (not event.is_first or masked.node.call is event.forward.call)
    first = masked if masked is not None and is_second else event
    forward, is_gradient = first.forward, first.node.gradient_of is not None
    inputs = zip(first.node.inputs, first.inputs, strict=True)
    facts = {
        "op": function_word(forward.call) or forward.type,
        "node": name_of(forward),
        "value": _spelt(first.value),
        "inputs": _both([_operand(forward, x, value) for x, value in inputs if value is not None]),
    }
    sentences = [say("nans.in_gradient" if is_gradient else "nans.made", **facts)]
    if first is not event:
        later = "nans.through_mask" if event.node.gradient_of else "nans.became"
        sentences.append(say(later, value=_spelt(event.value), node=name_of(event.forward)))
    sentences.append(say(f"nans.{_remedy(forward, first)}"))
    clues = clue(event.forward.call, "spreads") + clue(now, "ran")
    warn("nan", forward.call, " ".join(sentences), clues)


def _both(operands: Sequence[str]) -> str:
    if len(operands) < 2:
        return operands[0] if operands else say("nans.nothing")
    return say("nans.both", first=", ".join(operands[:-1]), second=operands[-1])


def _operand(node: Node, tensor: Tensor, value: Any) -> str:
    name = operands.input_name(node, tensor)
    return _spelt(value) if name in (number(value), "[…]") else f"`{name}` = {_spelt(value)}"


def _spelt(value: Any) -> str:
    return number(value) if np.isfinite(value) else "NaN" if np.isnan(value) else str(float(value))


def _is_multiplied(log: Node) -> bool:
    """As it is in a cross-entropy."""
    user = reading.excerpt(log.call).parent
    return isinstance(getattr(user, "op", None), ast.Mult) or reading.word_of(user) == "multiply"


def _remedy(forward: Node, event: Event) -> str:
    if forward.definition in (LOG, LOG1P):
        x = forward.inputs[0]
        near = [x, *x.op.inputs] if isinstance(x, SymbolicTensor) else [x]
        makers = {single_ops.maker_of(y) for y in near}
        is_zero = event.node is not forward or event.inputs[0] == 0
        if makers & {SOFTMAX, SIGMOID}:
            return "log_of_softmax" if SOFTMAX in makers else "log_of_sigmoid"
        return ("log_in_entropy" if _is_multiplied(forward) else "log_of_zero") if is_zero else "log"
    if not event.is_first:
        return "infinite_input"
    return "division" if forward.has("divides") else _REMEDIES.get(forward.definition, "other")
