"""Branches and loops."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from keras.src import tree

from flowlab.engine.modes import executing_eagerly
from flowlab.engine.tensors import Operand
from flowlab.keras_backend.operands import refuse, tensor
from flowlab.keras_backend.sweep import sweep
from flowlab.ops.arrays import ranges, reordering
from flowlab.ops.arrays.reshaping import size_along
from flowlab.ops.control_flow import branches as branching
from flowlab.ops.control_flow import loops
from flowlab.ops.math import clipping

Function = Callable[..., Any]


def cond(pred: Any, true_fn: Function, false_fn: Function) -> Any:
    if executing_eagerly() or not isinstance(pred, Operand):
        return true_fn() if pred else false_fn()
    return branching.cond(tensor(pred, "bool"), true_fn, false_fn, strict=True)


def switch(index: Any, branches: Sequence[Function], *operands: Any) -> Any:
    chosen = clipping.clip_by_value(tensor(index, "int32"), 0, len(branches) - 1)
    return branching.switch_case(chosen, [partial(branch, *operands) for branch in branches])


def while_loop(cond: Function, body: Function, loop_vars: Any, maximum_iterations: Any = None) -> Any:
    several = isinstance(loop_vars, list | tuple)

    def step(*values: Any) -> tuple[Any, ...]:
        result = body(*values)
        return tuple(result) if several and isinstance(result, list | tuple) else (result,)

    starts = tree.map_structure(tensor, tuple(loop_vars) if several else (loop_vars,))
    ends = loops.while_loop(
        cond, step, starts, maximum_iterations=maximum_iterations, return_same_structure=True
    )
    return tuple(ends) if several else ends[0]


def fori_loop(lower: Any, upper: Any, body_fun: Function, init_val: Any) -> Any:
    return while_loop(lambda i, _: i < upper, lambda i, x: (i + 1, body_fun(i, x)), (lower, init_val))[1]


def map(f: Function, xs: Any) -> Any:
    return sweep(lambda nothing, x: (nothing, f(x)), (), tree.map_structure(tensor, xs))[1]


def vectorized_map(function: Function, elements: Any) -> Any:
    return map(function, elements)


def scan(
    f: Function, init: Any, xs: Any = None, length: Any = None, reverse: bool = False, unroll: Any = 1
) -> tuple[Any, Any]:
    refuse("scan", length=xs is None and length is None)
    elements = ranges.range_(length) if xs is None else tree.map_structure(tensor, xs)
    if xs is not None and isinstance(length, int):
        refuse("scan", length=size_along(tree.flatten(elements)[0], 0) != length)

    def step(carry: Any, x: Any) -> Any:
        return f(carry, None if xs is None else x)

    def ordered(structure: Any) -> Any:
        return tree.map_structure(lambda x: reordering.reverse(x, [0]), structure) if reverse else structure

    carry, ys = sweep(step, tree.map_structure(tensor, init), ordered(elements))
    return carry, None if ys is None else ordered(ys)
