"""What the compiler can work out before a run, once it knows the shapes of the feeds.

With those, every shape rule can be asked again. `tf.shape(x)` then becomes a constant, and so does all
that follows from constants alone, such as the 1/n with which the gradient of a mean begins.
"""

import operator
from collections.abc import Collection, Sequence

import numpy as np

from flowlab.engine import dtypes, shapes
from flowlab.engine.compile.listing import Instruction, Listing
from flowlab.engine.dtypes import DType
from flowlab.engine.nodes import Operation
from flowlab.engine.planner import Plan
from flowlab.engine.primitives import CONST
from flowlab.engine.run.float_flags import HAS_FLAGS, flag
from flowlab.engine.shapes import Dims
from flowlab.engine.tensors import EagerTensor, SymbolicTensor, Tensor
from flowlab.engine.values import settled

MOST_ELEMENTS_KEPT = 2**16  # A larger constant is cheaper to make again than to hold for ever.


class Unknown(Tensor):
    """A tensor of which only the dtype and perhaps the shape are known."""

    def __init__(self, dtype: DType, dims: Dims) -> None:
        self.dtype = dtype
        # Sizes are written into compiled plans, so they must be plain integers.
        self.dims = dims and tuple(None if size is None else operator.index(size) for size in dims)

    def learner_name(self) -> str:
        """For a shape rule's complaint, which nobody reads: the run makes its own."""
        return "?"


def foresee(
    plan: Plan | Listing, fed_dims: Sequence[Dims], doubted: Collection[SymbolicTensor] = ()
) -> dict[SymbolicTensor, Tensor]:
    """For each tensor of the plan, an EagerTensor if its value is certain, and otherwise an Unknown.

    Nothing is assumed of the shapes of the `doubted` tensors.
    """
    known: dict[SymbolicTensor, Tensor] = {
        feed: Unknown(feed.dtype, None if feed in doubted else dims)
        for feed, dims in zip(plan.feeds, fed_dims, strict=True)
    }
    for op in plan.operations:
        try:
            outputs = _outputs(op, [known[tensor] for tensor in op.inputs])
        except Exception:  # The run will fail here, and say why.
            outputs = [Unknown(tensor.dtype, None) for tensor in op.outputs]
        for tensor, output in zip(op.outputs, outputs, strict=True):
            known.setdefault(tensor, Unknown(tensor.dtype, None) if tensor in doubted else output)
    return known


def _outputs(op: Operation | Instruction, inputs: list[Tensor]) -> Sequence[Tensor]:
    definition = op.definition
    if definition is CONST:
        return [EagerTensor(op.attrs["value"], op.attrs["dtype"])]
    attrs = {name: x for name, x in op.attrs.items() if name != "save"} if definition.saves else op.attrs
    specs = definition.infer(*inputs, **attrs)
    unknowns = [Unknown(*spec) for spec in (specs if definition.many_outputs else [specs])]
    varies = op.effect != "none" or definition.takes_state or definition.opaque
    if varies or not all(map(_worth_keeping, unknowns)):
        return unknowns
    values = [tensor.value for tensor in inputs if isinstance(tensor, EagerTensor)]
    if len(values) == len(inputs):
        try:
            with np.errstate(all="raise", under="ignore"):
                result = definition.kernel(*values, **op.attrs)
                if not HAS_FLAGS:
                    flag(result, *values)
        except FloatingPointError:  # A NaN is left for the run to make, and to report.
            return unknowns
    elif definition.foresee is not None and (foreseen := definition.foresee(*inputs, **op.attrs)) is not None:
        if None in np.ravel(foreseen).tolist():
            return unknowns
        result = settled(np.asarray(foreseen, unknowns[0].dtype.storage))
    else:
        return unknowns
    results = result if definition.many_outputs else [result]
    return [EagerTensor(value, unknown.dtype) for value, unknown in zip(results, unknowns, strict=True)]


def _worth_keeping(tensor: Tensor) -> bool:
    count = shapes.element_count(tensor.dims)
    return count is not None and count <= MOST_ELEMENTS_KEPT and tensor.dtype is not dtypes.variant
