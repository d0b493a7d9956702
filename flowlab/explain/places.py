"""A node or a tensor at one place among a run's calls, branches and iterations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import OpDef
from flowlab.engine.nodes import Node
from flowlab.engine.primitives import CONST
from flowlab.engine.state import Cell
from flowlab.engine.tensors import EagerTensor, Tensor
from flowlab.engine.values import Value
from flowlab.ops.arrays.gathering import GATHER


class BodyRun(NamedTuple):
    """One run of a subgraph. `body` is the name of the holder's attribute, and `iteration` counts from 1."""

    holder: Node
    body: str
    iteration: int | None = None


Place = tuple[BodyRun, ...]  # Outermost first. The top level is ().

Purpose = Literal[
    "op",  # It stands for its original. A TensorArray's read is a plain slice or stack.
    "inlet",  # It hands a value to a parameter.
    "outlet",  # It hands a result to the holder's output.
    "test",  # A loop's test, just before the iteration of its place; or what chose a branch, just after it.
    "skipped",  # All the middle iterations of a long loop.
]


class PlacedTensor(EagerTensor):
    """The value that `original` had at one place. At the top level, it has the original's key."""

    def __init__(self, original: Tensor, value: Value, place: Place) -> None:
        super().__init__(value, original.dtype.base_dtype)
        self.original, self.place = original, place
        self.call, self.variable = original.call, original.variable
        if isinstance(value, Cell):
            self.dims = getattr(value.value, "shape", original.dims)

    def as_tensor(self) -> Tensor:
        """A variable as the run found it, whatever it holds now."""
        return EagerTensor(self.value.value, self.dtype) if isinstance(self.value, Cell) else self

    def learner_name(self) -> str:
        return self.original.learner_name()


@dataclass(eq=False, repr=False)
class PlacedNode(Node):
    """One run of `original`. That of an outlet, a test or skipped iterations is the holder."""

    original: Node
    place: Place
    purpose: Purpose
    definition: OpDef
    inputs: Sequence[PlacedTensor]
    outputs: Sequence[PlacedTensor]
    attrs: dict[str, Any]

    def __post_init__(self) -> None:
        self.call, self.gradient_of = self.original.call, self.original.gradient_of
        self.enclosure = self.original.enclosure

    @property
    def outermost(self) -> Node:
        """The node of the top level that it is, or is inside."""
        return self.place[0].holder if self.place else self.original

    def holds(self, place: Place) -> bool:
        """Whether a place is inside this run of its original."""
        depth = len(self.place)
        return place[:depth] == self.place and len(place) > depth and place[depth].holder is self.original

    def instead(
        self, definition: OpDef, inputs: Sequence[PlacedTensor], output: PlacedTensor, **attrs: Any
    ) -> "PlacedNode":
        """A plainer op that does its work, or a part of that."""
        return PlacedNode(self.original, self.place, "op", definition, inputs, [output], attrs)

    def as_constant(self, output: PlacedTensor) -> "PlacedNode":
        return self.instead(CONST, [], output, value=output.value, dtype=output.dtype)

    def index(self, number: int) -> PlacedTensor:
        """A literal for such an op."""
        return PlacedTensor(EagerTensor(np.int32(number), dtypes.int32), np.int32(number), self.place)

    def learner_name(self) -> str:
        return self.original.learner_name()


def iterations_in(place: Place) -> tuple[int, ...]:
    return tuple(entry.iteration for entry in place if entry.iteration is not None)


def place_of(node: Node | None) -> Place:
    return node.place if isinstance(node, PlacedNode) else ()


def originals_of(node: Node) -> list[Node]:
    """The holders around a node, outermost first, and then the node as it was written."""
    return [*(entry.holder for entry in place_of(node)), original_node(node)]


def is_row(node: Node) -> bool:
    """Whether it takes the row of a tensor that a loop over rows hands to a turn."""
    return bool(place_of(node)) and node.definition is GATHER and original_node(node).definition is not GATHER


def is_skipped(node: Node | None) -> bool:
    return isinstance(node, PlacedNode) and node.purpose == "skipped"


def original_node(node: Node) -> Node:
    return node.original if isinstance(node, PlacedNode) else node


def original_tensor(tensor: Tensor) -> Tensor:
    return tensor.original if isinstance(tensor, PlacedTensor) else tensor
