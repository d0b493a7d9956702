"""What a module did when it was first called, kept without its values, so that it can be drawn and not run again."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowlab.engine import nest
from flowlab.engine.blocks import block
from flowlab.engine.context import context
from flowlab.engine.dialects import V2
from flowlab.engine.nodes import Node
from flowlab.engine.origins.calls import Call
from flowlab.engine.primitives import PLACEHOLDER
from flowlab.engine.tensors import EagerTensor, SymbolicTensor, Tensor

MOST_NODES = 4000


class FirstCall:
    """It listens as a tape does. A graph keeps its own operations, so of those only the `start` is noted."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.inputs: dict[str, Tensor] = {}  # By the name of the argument.
        self.outputs: list[Tensor] = []
        self.start = 0
        self.parts: list[int] = []  # The identities of the module's variables and submodules.
        self._arrays: dict[str, Any] = {}  # The NumPy arguments, while the call lasts.
        self._blanks: dict[int, Tensor] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of a module has other variables, and has not been called."""
        return type(None), ()

    @property
    def is_whole(self) -> bool:
        return len(self.nodes) < MOST_NODES

    @block
    def listening(self, arguments: Mapping[str, Any]) -> Iterator[None]:
        leaves = dict(arguments)
        for name, value in arguments.items():
            if isinstance(value, list | tuple) and all(isinstance(each, Tensor) for each in value):
                leaves.update({f"{name}[{index}]": each for index, each in enumerate(value)})
        given = {name: each for name, each in leaves.items() if isinstance(each, Tensor)}
        graphs = [
            *(each.graph for each in given.values() if isinstance(each, SymbolicTensor)),
            *context.graphs,
        ]
        graph = graphs[-1] if graphs else None
        if graph is not None:
            self.inputs, self.start = given, len(graph.operations)
            yield
            return
        self.inputs = {name: self._input(tensor) for name, tensor in given.items()}
        self._arrays = {name: each for name, each in leaves.items() if isinstance(each, np.ndarray)}
        context.tapes += (self,)
        try:
            yield
        finally:
            self._arrays = {}
            context.tapes = tuple(tape for tape in context.tapes if tape is not self)

    def finish(self, result: Any, parts: list[int]) -> None:
        returned = (each for each in nest.flatten(result) if isinstance(each, Tensor))
        kept = (each if isinstance(each, SymbolicTensor) else self._blanks.get(each.key) for each in returned)
        self.outputs, self.parts = [each for each in kept if each is not None], parts

    def record(self, node: Node) -> None:
        if self.is_whole and all(isinstance(each, EagerTensor) for each in node.outputs):
            kept = copy.copy(node)
            kept.inputs = [self._stand_in(each) for each in node.inputs]
            self.nodes.append(kept)
            kept.outputs = list(map(self._blank, node.outputs))
            vars(kept).pop("rule", None)

    def _stand_in(self, tensor: Tensor) -> Tensor:
        """Variables and the model's own constants stand for themselves. An array is converted anew for each use."""
        if tensor.key in self._blanks:
            return self._blanks[tensor.key]
        for name, array in self._arrays.items() if tensor.variable is None else ():
            value = getattr(tensor, "value", None)
            if isinstance(value, np.ndarray) and _is_conversion(value, array):
                if name not in self.inputs:
                    self.inputs[name] = self._input(tensor)
                return self.inputs[name]
        return tensor

    def _input(self, tensor: Tensor) -> Tensor:
        if tensor.key not in self._blanks:
            self.nodes.append(node := Node(PLACEHOLDER, [], {}))
            node.call = Call("", V2, None)  # An input is no part of whichever op first used it.
            node.outputs = [self._blank(tensor)]
        return self._blanks[tensor.key]

    def _blank(self, tensor: Tensor) -> Tensor:
        blank = self._blanks[tensor.key] = EagerTensor(None, tensor.dtype)
        blank.key, blank.dims, blank.call = tensor.key, tensor.dims, tensor.call
        return blank


def _is_conversion(value: NDArray[Any], array: NDArray[Any]) -> bool:
    is_alike = value.shape == array.shape and value.dtype.kind in "biuf" and array.dtype.kind in "biuf"
    return is_alike and np.array_equal(value, array.astype(value.dtype), equal_nan=value.dtype.kind == "f")
