"""Ask a learner's model about some points, and leave its variables and every random stream as they were."""

import gc
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine.context import overriding
from flowlab.engine.nodes import Node
from flowlab.engine.planner import ancestors
from flowlab.engine.primitives import PLACEHOLDER
from flowlab.engine.run.feeds import feed_tensor, feed_value, flat_feeds
from flowlab.engine.run.session import Session
from flowlab.engine.state import Cell, eager_state
from flowlab.engine.tensors import EagerTensor, Operand, SymbolicTensor, Tensor
from flowlab.engine.values import Array, Value, to_value
from flowlab.explain.runs.backpropagation import EveryOp
from flowlab.explain.runs.rerunning import rerun, unobserved
from flowlab.explain.runs.results import array_in
from flowlab.explain.runs.saved_values import values_on_tape
from flowlab.explain.runs.unrolling import Unrolled
from flowlab.messages import fail
from flowlab.ops.math.powers import SIGMOID


class Response(NamedTuple):
    output: Array
    is_probability: bool  # Whether a sigmoid made it.
    hidden: list[Array]  # Each of shape (points, units).


class SessionProbe:
    """It adds nothing to the graph, and runs on a copy of the session's state."""

    def __init__(self, output: Any, session: Session, feed_dict: Any) -> None:
        tensor = session.graph.as_graph_element(output)
        if not isinstance(tensor, SymbolicTensor):
            raise fail(TypeError, "runs.op_has_no_value", op=tensor)
        fed = {feed_tensor(session.graph, name): value for name, value in flat_feeds(feed_dict).items()}
        self._session, self._output, self._nodes = session, tensor, ancestors([tensor.op], set(fed))
        self._given = {each.key: feed_value(each, value) for each, value in fed.items()}
        unfed = [op.outputs[0] for op in self._nodes if op.definition is PLACEHOLDER]
        self._inputs = [each for each in unfed if each not in fed]
        widths = [each.dims[-1] if each.dims and each.dims[1:] else None for each in self._inputs]
        if widths not in ([2], [None], [1, 1], [None, None]) or any(x.dims == () for x in self._inputs):
            found = ", ".join(f"`{each.learner_name()}` {each.shape}" for each in self._inputs)
            raise fail(ValueError, "boundary.which_input", output=tensor, found=found or "–")
        self._nodes = [op for op in self._nodes if op.definition is not PLACEHOLDER]

    def __call__(self, points: Array) -> Response:
        if self._session.closed:
            raise fail(RuntimeError, "session.closed")
        # A placeholder of a fixed size, as in TensorFlow 1's XOR, takes the points a batch at a time.
        size = (self._inputs[0].dims or (None,))[0] or len(points)
        padded = np.resize(points, (-(-len(points) // size) * size, 2))
        answers = [self._answer(batch) for batch in padded.reshape(-1, size, 2)]
        columns = zip(*([each.output, *each.hidden] for each in answers), strict=True)
        output, *hidden = (np.concatenate(each)[: len(points)] for each in columns)
        return Response(output, answers[0].is_probability, hidden)

    def _answer(self, points: Array) -> Response:
        given = dict(self._given)
        for tensor, part in zip(self._inputs, np.hsplit(points, len(self._inputs)), strict=True):
            given[tensor.key] = feed_value(tensor, part.ravel() if len(tensor.dims or ()) == 1 else part)
        values = rerun(self._nodes, given, self._session.state).checked()
        return _read(self._nodes, values, self._output, len(points))


class FunctionProbe(EveryOp):
    """It listens as a tape does while the function runs, and then undoes what the function changed."""

    def __init__(self, function: Callable[[Any], Any], dtype: Any) -> None:
        self._function, self._dtype = function, dtype
        # Which variables the function writes is known only once it has run.
        self._cells = {each for each in gc.get_objects() if type(each) is Cell}

    def __call__(self, points: Array) -> Response:
        before, positions = {cell: cell.value for cell in self._cells}, dict(eager_state.positions)
        numpy_state, python_state = np.random.get_state(), random.getstate()  # noqa: NPY002
        try:
            with unobserved(), overriding(tapes=(self,)):
                output = self._function(EagerTensor(*to_value(points.astype(self._dtype), None)))
            if not isinstance(output, Operand):
                return Response(np.asarray(output), False, [])
            tensor = output.as_tensor()
            flat = Unrolled(self, values_on_tape(self, [tensor]), [tensor])
            return _read(flat.nodes, flat.values, flat.results[0], len(points))
        finally:
            inputs = (getattr(each, "value", None) for node in self for each in node.inputs)
            self._cells = {each for each in inputs if isinstance(each, Cell)}
            self.clear()
            for cell in self._cells & before.keys():
                cell.value = before[cell]
            if self._cells <= before.keys():  # A model that has just made its weights keeps those draws.
                eager_state.positions.clear()
                eager_state.positions.update(positions)
                np.random.set_state(numpy_state)  # noqa: NPY002
                random.setstate(python_state)


def _read(nodes: Sequence[Node], values: Mapping[int, Value], output: Tensor, count: int) -> Response:
    """A hidden layer is what one weighted sum has led to, and another takes in."""
    weighed, probabilities, hidden = set[int](), set[int](), dict[int, Array]()
    for node in nodes:
        keys, made = [each.key for each in node.inputs], [each.key for each in node.outputs]
        if node.has("weighs") and keys[0] in weighed:
            value = array_in(values[keys[0]])
            if value is not None and value.ndim == 2 and len(value) == count:
                hidden[keys[0]] = value
        if node.has("weighs") or not weighed.isdisjoint(keys):
            weighed.update(made)
        if node.definition is SIGMOID or (node.has("passes_on", "selects") and probabilities & {*keys[:1]}):
            probabilities.update(made)
    return Response(np.asarray(values[output.key]), output.key in probabilities, list(hidden.values()))
