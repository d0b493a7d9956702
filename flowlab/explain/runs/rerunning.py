"""The one way to run something again: for an explanation, a what-if or an experiment."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from flowlab.engine.blocks import block, stacked
from flowlab.engine.context import context, overriding
from flowlab.engine.errors import OpError
from flowlab.engine.kernels import run_kernel
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.run.recording import Recording
from flowlab.engine.state import Cell, State
from flowlab.engine.values import Value
from flowlab.explain.walks import with_insides
from flowlab.messages import fail
from flowlab.ops.math.casting import CAST


class Rerun(NamedTuple):
    values: dict[int, Value]  # Given or computed, by their tensors' keys.
    errors: dict[Node, Exception]

    def checked(self, needed: Container[Node] | None = None) -> dict[int, Value]:
        """The values, if no node failed, or none of those `needed`."""
        for node, error in self.errors.items():
            if needed is None or node in needed:
                raise error
        return self.values


def rerun(
    nodes: Iterable[Node],
    given: Mapping[int, Value],
    state: State,
    *,
    wide: bool = False,
    recording: Recording | None = None,
) -> Rerun:
    """Run the nodes in order, on copies of the state and of every variable, where nothing can hear of it.

    A given value stands, as a feed does. A write changes the copy, and later nodes read that. A node gives no
    values if it lacks an input, if it fails, or if it would call a learner's stateful Python, which no copy can
    contain. `wide` computes in float64.
    """
    values = {key: _own_copy(value, wide) for key, value in given.items()}
    state, errors = state.fork(), dict[Node, Exception]()
    with unobserved(), overriding(recording=recording):
        for node in nodes:
            if any(each.key not in values for each in node.inputs):
                continue
            if python := next(filter(_calls_python, with_insides(node)), None):
                errors[node] = fail(ValueError, "experiments.calls_python", node=python)
                continue
            inputs = [values[each.key] for each in node.inputs]
            try:
                outputs = _outputs(node, inputs, state, wide, recording)
            except OpError as error:
                errors[node] = error
                continue
            for tensor, value in zip(node.outputs, outputs, strict=True):
                values.setdefault(tensor.key, widened(value) if wide else value)
    return Rerun(values, errors)


@block
def unobserved() -> Iterator[None]:
    """A block that no tape or recorder hears of, and in which an op with no symbolic input is computed at once."""
    with (
        stacked(context.graphs, None),
        overriding(tapes=(), recorders=(), recording=None, is_explaining=True),
        np.errstate(all="ignore"),
    ):
        yield


def writes(node: Node) -> bool:
    """Whether the node, or any inside it, changes something."""
    return any(each.definition.effect == "writes" for each in with_insides(node))


def widened(value: Value) -> Value:
    is_float = isinstance(value, np.ndarray | np.generic) and value.dtype.kind == "f"
    return value.astype(np.float64, copy=False) if is_float else value


def _outputs(
    node: Node, inputs: list[Value], state: State, wide: bool, recording: Recording | None
) -> Sequence[Value]:
    if wide and node.definition is CAST and node.outputs[0].dtype.is_floating:
        return [inputs[0].real.astype(np.float64)]
    if recording is None or not isinstance(node, Operation):
        return run_kernel(node, inputs, node.attrs, state)
    recording.before(node, inputs)
    outputs = run_kernel(node, inputs, recording.plan.attrs(node), state)
    recording.after(node, outputs)
    return outputs


def _own_copy(value: Value, wide: bool) -> Value:
    if isinstance(value, Cell):
        return Cell(value.handle, _own_copy(value.value, wide))
    return widened(value) if wide else value


def _calls_python(node: Node) -> bool:
    return node.definition.opaque and node.definition.effect == "writes"
