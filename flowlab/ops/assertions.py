"""The `assert_*` family. What is already certain is checked while the graph is built, and the rest by each run."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.dispatch import convert
from flowlab.engine.errors import InvalidArgumentError
from flowlab.engine.modes import op_scope
from flowlab.engine.nodes import Node
from flowlab.engine.static_values import constant_value
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import to_value
from flowlab.messages import fail, say
from flowlab.ops.arrays import reshaping
from flowlab.ops.debugging import Assert, first_few
from flowlab.ops.elementwise import as_pair
from flowlab.ops.identity import no_op
from flowlab.ops.math import comparisons
from flowlab.ops.math.reductions import reduce_all
from flowlab.ops.shape_rules import shape_error
from flowlab.ops.signatures import described, respelt

Check = Callable[..., Node | None]
Test = Callable[..., Tensor]
_DOC = "An operation that stops the run unless `{claim}` for every element."


def _require(
    claim: str, holds: Tensor, shown: dict[str, Tensor], data: Any, summarize: int | None, message: str | None
) -> Node | None:
    if data is None:
        data = [*filter(None, [message]), say("debugging.claim", claim=claim)]
        for letter, tensor in shown.items():
            data += [f"{letter} =", tensor]
    certain = constant_value(holds)
    if certain is not None and not certain.all():
        values = (constant_value(item) if isinstance(item, Tensor) else to_value(item)[0] for item in data)
        text = " ".join(first_few(value, summarize) for value in values if value is not None)
        raise fail(InvalidArgumentError, "debugging.assertion", data=text)
    return Assert(reduce_all(holds), data, summarize)


def _comparing(function: str, sign: str, test: Test) -> Check:
    def check(
        x: Any,
        y: Any,
        data: Any = None,
        summarize: int | None = None,
        message: str | None = None,
        name: str | None = None,
    ) -> Node | None:
        with op_scope(name, function):
            x, y = as_pair(x, y)
            return _require(f"x {sign} y", test(x, y), {"x": x, "y": y}, data, summarize, message)

    return described(check, function, _DOC.format(claim=f"x {sign} y"))


def _signed(function: str, sign: str, test: Test) -> Check:
    def check(
        x: Any,
        data: Any = None,
        summarize: int | None = None,
        message: str | None = None,
        name: str | None = None,
    ) -> Node | None:
        with op_scope(name, function):
            x = convert(x, name="x")
            return _require(f"x {sign} 0", test(x, 0), {"x": x}, data, summarize, message)

    return described(check, function, _DOC.format(claim=f"x {sign} 0"))


assert_equal = _comparing("assert_equal", "==", comparisons.equal)
assert_none_equal = _comparing("assert_none_equal", "!=", comparisons.not_equal)
assert_less = _comparing("assert_less", "<", operator.lt)
assert_less_equal = _comparing("assert_less_equal", "<=", operator.le)
assert_greater = _comparing("assert_greater", ">", operator.gt)
assert_greater_equal = _comparing("assert_greater_equal", ">=", operator.ge)
assert_positive = _signed("assert_positive", ">", operator.gt)
assert_negative = _signed("assert_negative", "<", operator.lt)
assert_non_negative = _signed("assert_non_negative", ">=", operator.ge)
assert_non_positive = _signed("assert_non_positive", "<=", operator.le)


def assert_near(
    x: Any,
    y: Any,
    rtol: Any = None,
    atol: Any = None,
    data: Any = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Node | None:
    """An operation that stops the run unless x and y are close. Each tolerance defaults to ten roundings."""
    with op_scope(name, "assert_near"):
        x, y = as_pair(x, y)
        rtol, atol = (
            10 * float(np.finfo(x.dtype.storage).eps) if given is None else given for given in (rtol, atol)
        )
        close = abs(x - y) < atol + rtol * abs(y)
        return _require("|x - y| < atol + rtol * |y|", close, {"x": x, "y": y}, data, summarize, message)


def _lead(message: str | None) -> str:
    return f"{message}: " if message else ""


def _ranking(function: str, sign: str, test: Test, doc: str) -> Check:
    def check(
        x: Any,
        rank: Any,
        data: Any = None,
        summarize: int | None = None,
        message: str | None = None,
        name: str | None = None,
    ) -> Node | None:
        with op_scope(name, function):
            x, claim = convert(x, name="x"), f"rank {sign} {rank}"
            holds = test(reshaping.rank(x), rank)
            if (certain := constant_value(holds)) is None:
                return _require(claim, holds, {"shape(x)": reshaping.shape(x)}, data, summarize, message)
            if not certain:
                raise shape_error("debugging.rank", x, message=_lead(message), claim=claim)
            return no_op("static_checks_determined_all_ok")

    return described(check, function, f"An operation that stops the run unless `x` has {doc}.")


def _is_among(has: Tensor, ranks: Sequence[Any]) -> Tensor:
    return reduce(operator.or_, [comparisons.equal(has, rank) for rank in ranks])


assert_rank = _ranking("assert_rank", "==", comparisons.equal, "this rank")
assert_rank_at_least = _ranking("assert_rank_at_least", ">=", operator.ge, "this rank or more")
assert_rank_in = respelt(
    _ranking("assert_rank_in", "in", _is_among, "one of these ranks"),
    "x ranks data summarize message name",
    ranks="rank",
)


def assert_type(
    tensor: Any, tf_type: Any, message: str | None = None, name: str | None = None
) -> Node | None:
    """Raise now unless `tensor` has this dtype."""
    tensor, wanted = convert(tensor), dtypes.as_dtype(tf_type)
    return _typed(tensor, tensor.dtype.base_dtype is wanted.base_dtype, wanted.name, message, name)


def assert_integer(x: Any, message: str | None = None, name: str | None = None) -> Node | None:
    """Raise now unless `x` holds integers."""
    x = convert(x)
    return _typed(x, x.dtype.is_integer, say("kinds.integers"), message, name)


def _typed(x: Tensor, right: bool, wanted: str, message: str | None, name: str | None) -> Node | None:
    if not right:
        raise fail(TypeError, "debugging.dtype", message=_lead(message), x=x, has=x.dtype.name, wanted=wanted)
    return no_op(name or "statically_determined_correct_type")


def assert_scalar(tensor: Any, name: str | None = None, message: str | None = None) -> Tensor:
    """Raise now if `tensor` is known not to be a scalar."""
    x = convert(tensor, name=name)
    if x.dims:
        raise shape_error("debugging.rank", x, message=_lead(message), claim="rank == 0")
    return x
