"""Ops that look at values while a graph runs: printing them, and stopping the run when a condition fails."""

import sys
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import ANY, BOOL, FLOATS, UNTIED, OpDef, Spec
from flowlab.engine.errors import InvalidArgumentError
from flowlab.engine.gradient_rules import DISCRETE, NO_INPUTS, Joint, Pullback
from flowlab.engine.modes import op_scope
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.state import State
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arguments import either
from flowlab.ops.element_rules.pointwise import ELEMENTWISE, PassedOn
from flowlab.ops.identity import IDENTITY
from flowlab.ops.shape_rules import like_input, require_rank


def first_few(value: Array, summarize: int | None) -> str:
    """The first elements of a value (three by default, all for -1), as `[1 2 3...]`."""
    count = 3 if summarize is None else value.size if summarize < 0 else summarize
    shown = " ".join(map(_spell, np.ravel(value)[:count].tolist()))
    return f"[{shown}{'...' if value.size > count else ''}]"


def _spell(element: Any) -> str:
    if isinstance(element, bytes):
        return element.decode(errors="backslashreplace")
    return f"{element:g}" if isinstance(element, float | complex) else str(int(element))


def _print(
    state: State, node: Node, input: Array, *data: Array, message: str, first_n: int, summarize: int | None
) -> Array:
    printed = state.positions.get(node, 0)
    if not state.hypothetical and not 0 <= first_n <= printed:
        print(message + "".join(first_few(value, summarize) for value in data), file=sys.stderr)
        if first_n > 0 and isinstance(node, Operation):
            state.positions[node] = printed + 1
    return input


PRINT = OpDef(
    "Print",
    {"input": ANY, "*data": UNTIED},
    kernel=_print,
    infer=like_input,
    gradient=Joint("{g}", lambda gradients, node, wanted: [*gradients, *[None] * (len(wanted) - 1)]),
    formula="{input}",
    symbol="print",
    elements=PassedOn(),
    effect="reads",
    takes_state=True,
)


def Print(
    input_: Any,
    data: Sequence[Any],
    message: str | None = None,
    first_n: int | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`input_` again, from an op that prints `data` on standard error when it runs. Unused, it is pruned."""
    if not isinstance(data, list | tuple):
        raise fail(TypeError, "ops.needs_list", function="Print")
    first_n = -1 if first_n is None else first_n
    return PRINT(input_, *data, message=message or "", first_n=first_n, summarize=summarize, name=name)


def _assert(condition: Array, *data: Array, summarize: int | None) -> tuple[()]:
    if condition.ndim:
        raise ValueError
    if not condition:
        spelt = " ".join(first_few(value, summarize) for value in data)
        raise fail(InvalidArgumentError, "debugging.assertion", data=spelt)
    return ()


def _assert_specs(condition: Tensor, *data: Tensor, summarize: int | None) -> list[Spec]:
    require_rank(condition, 0)
    return []


ASSERT = OpDef(
    "Assert",
    {"condition": BOOL, "*data": UNTIED},
    kernel=_assert,
    infer=_assert_specs,
    gradient=DISCRETE,
    formula="assert {condition}",
    symbol="assert",
    many_outputs=True,
    effect="writes",  # So that a traced function runs it, though nothing uses its result.
)


def Assert(
    condition: Any, data: Sequence[Any], summarize: int | None = None, name: str | None = None
) -> Operation | None:
    """An operation that stops the run and shows `data` if `condition` is False. Make it a control dependency."""
    with op_scope(name, "Assert"):
        node = ASSERT.node(condition, *data, summarize=summarize)
    return node if isinstance(node, Operation) else None


def _check_numerics(state: State, node: Node, tensor: Array, *, message: str) -> Array:
    if not np.isfinite(tensor).all():
        found = " + ".join(
            word for word, test in (("Inf", np.isinf), ("NaN", np.isnan)) if test(tensor).any()
        )
        raise fail(
            InvalidArgumentError, "debugging.not_finite", message=message, x=node.inputs[0], found=found
        )
    return tensor


CHECK_NUMERICS: OpDef = OpDef(
    "CheckNumerics",
    {"tensor": FLOATS},
    kernel=_check_numerics,
    infer=like_input,
    gradient=[Pullback("{g}", lambda g, tensor, out, message: CHECK_NUMERICS(g, message=f"∂ {message}"))],
    formula="{tensor}",
    symbol="finite?",
    effect="reads",
    takes_state=True,
    elements=ELEMENTWISE,
).having("guards")


def check_numerics(tensor: Any, message: str, name: str | None = None) -> Tensor:
    """`tensor` again, from an op that stops the run if it, or its gradient, holds a NaN or an infinity."""
    return CHECK_NUMERICS(tensor, message=message, name=name)


def assert_all_finite(
    t: Any = None, msg: str | None = None, name: str | None = None, x: Any = None, message: str | None = None
) -> Tensor:
    """`check_numerics`, under another name."""
    with op_scope(name, "VerifyFinite"):
        checked = check_numerics(either("x", x, "t", t), either("message", message, "msg", msg) or "")
        return IDENTITY(checked, name="control_dependency")


TIMESTAMP = OpDef(
    "Timestamp",
    {},
    kernel=lambda: np.float64(time.time()),
    infer=lambda: (dtypes.float64, ()),
    gradient=NO_INPUTS,
    formula="now()",
    effect="reads",
)


def timestamp(name: str | None = None) -> Tensor:
    """The seconds since 1970 began, at the moment that the op runs."""
    return TIMESTAMP(name=name)
