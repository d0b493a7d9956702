"""The numerical check for one op on its own, outside any run."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from flowlab.eager.tape import GradientTape
from flowlab.engine import dtypes
from flowlab.engine.tensors import EagerTensor, Operand, SymbolicTensor, Tensor
from flowlab.engine.values import Array, to_value
from flowlab.experiments.checking import GradientCheck
from flowlab.experiments.objective import Objective
from flowlab.explain.naming.names import Name
from flowlab.explain.runs.recorded import RecordedRun
from flowlab.explain.runs.rerunning import unobserved
from flowlab.messages import fail
from flowlab.scene.blocks import Panel
from flowlab.scene.scene import Scene


class OpCheck(GradientCheck):
    """It has no run to draw, so it displays as its table alone."""


def op_check_scene(check: OpCheck) -> Scene:
    panel = check._words()
    return Scene(repr(check), panel.title, overview=Panel("", panel.blocks))


def check_alone(op: Callable[..., Tensor], name: str, names: Sequence[str], inputs: Sequence[Any]) -> OpCheck:
    """`names` are those of the op's inputs."""
    tensors = [_floats(each, name) for each in inputs]
    with unobserved(), GradientTape(persistent=True) as tape:
        tape.watch(tensors)
        result = op(*tensors)
    rules = tape.nodes[-1].definition.gradient
    sources = [x for at, x in enumerate(tensors) if not isinstance(rules, list) or rules[at] is not None]

    def check(weights: Array) -> OpCheck:
        with unobserved():
            tape.gradient(result, sources, weights.astype(result.dtype.storage), unconnected_gradients="zero")
        recorded = RecordedRun(tape.backward_passes[-1])
        for tensor, label in zip((*tensors, result), (*names, name), strict=True):
            recorded.outlined.outline.rename(tensor, Name(label, given=True))
        return OpCheck(Objective(recorded), sources)

    shape = np.asarray(result).shape
    plain = check(np.ones(shape))
    # With every weight 1, a rule that forgets or shuffles its upstream gradient passes.
    weighted = check(np.asarray(np.random.default_rng(0).uniform(1.25, 2.75, shape).round(2)))
    return weighted if plain and not weighted else plain


def _floats(value: Any, op: str) -> Tensor:
    if isinstance(value, Operand) and isinstance(value.edge, SymbolicTensor):
        raise fail(TypeError, "own_ops.check_arguments", op=op)
    array, dtype = to_value(value)
    if dtype.is_integer and not hasattr(value, "dtype"):  # Whoever types `[1, 2]` here means 1.0 and 2.0.
        array, dtype = to_value(value, dtypes.float32)
    if not dtype.is_floating:
        raise fail(TypeError, "own_ops.check_arguments", op=op)
    return EagerTensor(array, dtype)
