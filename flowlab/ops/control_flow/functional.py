"""Loops over the rows of tensors: map, scan and fold.

Iterations run one after another, so `parallel_iterations` and `swap_memory` change nothing.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from flowlab.engine import dtypes, nest
from flowlab.engine.definition import UNTIED, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.errors import InvalidArgumentError
from flowlab.engine.gradient_rules import SHAPE_ONLY
from flowlab.engine.modes import current_graph, executing_eagerly, op_scope
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import EagerTensor, Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arrays.joining import stack
from flowlab.ops.control_flow.holding import require_function, sketch
from flowlab.ops.control_flow.loops import while_loop
from flowlab.ops.control_flow.tensor_array import TensorArray
from flowlab.ops.element_rules.pointwise import SHAPE_READ
from flowlab.ops.identity import stop_gradient
from flowlab.ops.signatures import described


def _count_rows(*values: Array) -> np.int32:
    (count,) = {len(value) for value in values}
    return np.int32(count)


def _known_rows(*values: Tensor) -> int | None:
    for value in values:
        if value.dims == ():
            raise fail(ValueError, "control.no_rows", value=value)
    counts = sorted({value.dims[0] for value in values if value.dims and value.dims[0] is not None})
    if len(counts) > 1:
        raise fail(ValueError, "control.row_counts", first=counts[0], second=counts[1])
    return counts[0] if counts else None


def _count_spec(*values: Tensor) -> Spec:
    _known_rows(*values)
    return dtypes.int32, ()


ROW_COUNT = OpDef(
    "RowCount",
    {"*values": UNTIED},
    kernel=_count_rows,
    infer=_count_spec,
    foresee=_known_rows,
    gradient=SHAPE_ONLY,
    formula="rows({values})",
    elements=SHAPE_READ,
)


class Rows:
    """The rows of some nested tensors. They are read from arrays, so a row's gradient costs only that row."""

    def __init__(self, elems: Any) -> None:
        self._structure = elems
        self.tensors = [convert(leaf, name="elem") for leaf in nest.flatten(elems)]
        _known_rows(*self.tensors)
        self.count = ROW_COUNT(*self.tensors)
        self._arrays = [TensorArray(tensor.dtype, self.count).unstack(tensor) for tensor in self.tensors]

    def __getitem__(self, index: Any) -> Any:
        return nest.pack(self._structure, [array.read(index) for array in self._arrays])


def _filled(arrays: list[TensorArray], index: Any, results: Any, like: Any) -> list[TensorArray]:
    """The arrays with one more row of results."""
    if nest.outline(results) != nest.outline(like):
        raise fail(ValueError, "control.map_structure", wanted=sketch(like), returned=sketch(results))
    written = []
    for array, result in zip(arrays, nest.flatten(results), strict=True):
        if (dtype := getattr(result, "dtype", array.dtype)) != array.dtype and dtype != array.dtype.ref_dtype:
            error_class = InvalidArgumentError if executing_eagerly() else ValueError
            raise fail(error_class, "control.map_dtype", wanted=array.dtype.name, returned=dtype.name)
        written.append(array.write(index, result))
    return written


def _finished(results: Any, back_prop: bool) -> Any:
    return results if back_prop else nest.map_structure(stop_gradient, results)


def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
    fn_output_signature: Any = None,
) -> Any:
    """`fn` of each row, stacked. If the results differ from `elems` in dtype or nesting, give `dtype`."""
    require_function(fn, "fn")
    with op_scope(name, "map"):
        rows = Rows(elems)
        like = dtype if fn_output_signature is None else fn_output_signature
        like = nest.pack(elems, rows.tensors) if like is None else like
        kinds = [leaf.dtype if hasattr(leaf, "dims") else leaf for leaf in nest.flatten(like)]
        _, arrays = while_loop(
            lambda index, arrays: index < rows.count,
            lambda index, arrays: (index + 1, _filled(arrays, index, fn(rows[index]), like)),
            (convert(0), [TensorArray(kind, rows.count, infer_shape=infer_shape) for kind in kinds]),
        )
        return _finished(nest.pack(like, [array.stack() for array in arrays]), back_prop)


def vectorized_map(
    fn: Callable[[Any], Any], elems: Any, fallback_to_while_loop: bool = True, warn: bool = True
) -> Any:
    """`fn` of each row, stacked. It is always a loop here, which gives the same values."""
    elems = nest.map_structure(convert, elems)
    graph = current_graph()
    if graph is None:
        rows = Rows(elems)
        return nest.map_structure(
            lambda *each: stack(list(each)),
            *(fn(rows[at]) for at in range(int(cast(EagerTensor, rows.count)))),
        )
    with Subgraph("trial", graph).building():  # Only to learn the dtypes of the results.
        like = nest.map_structure(convert, fn(Rows(elems)[0]))
    return map_fn(fn, elems, like)


def _accumulate(
    fn: Callable[[Any, Any], Any], elems: Any, initializer: Any, *, reverse: bool, keep_each: bool
) -> Any:
    """The last value of the accumulator, or all of its values. With no initializer, it starts as a row."""
    require_function(fn, "fn")
    rows = Rows(elems)

    def place(step: Any) -> Any:
        return rows.count - 1 - step if reverse else step

    def advance(step: Any, total: Any, arrays: list[TensorArray]) -> tuple[Any, ...]:
        index = place(step)
        total = fn(total, rows[index])
        return step + 1, total, _filled(arrays, index, total, start) if keep_each else []

    start = rows[place(0)] if initializer is None else nest.map_structure(convert, initializer)
    arrays = [TensorArray(leaf.dtype, rows.count) for leaf in nest.flatten(start)] if keep_each else []
    if keep_each and initializer is None:
        arrays = _filled(arrays, place(0), start, start)
    first_step = convert(int(initializer is None))
    _, total, arrays = while_loop(lambda step, *_: step < rows.count, advance, (first_step, start, arrays))
    return nest.pack(start, [array.stack() for array in arrays]) if keep_each else total


def scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    """Each value that `total = fn(total, row)` takes, stacked."""
    with op_scope(name, "scan"):
        return _finished(_accumulate(fn, elems, initializer, reverse=reverse, keep_each=True), back_prop)


def _fold(word: str, order: str, *, reverse: bool) -> Callable[..., Any]:
    def fold(
        fn: Callable[[Any, Any], Any],
        elems: Any,
        initializer: Any = None,
        parallel_iterations: int = 10,
        back_prop: bool = True,
        swap_memory: bool = False,
        name: str | None = None,
    ) -> Any:
        with op_scope(name, word):
            return _finished(_accumulate(fn, elems, initializer, reverse=reverse, keep_each=False), back_prop)

    return described(fold, word, f"The last value of `total = fn(total, row)`, {order}.")


foldl = _fold("foldl", "from the first row to the last", reverse=False)
foldr = _fold("foldr", "from the last row to the first", reverse=True)
