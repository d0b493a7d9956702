"""How a dataset was put together. An eager op leaves no node behind, so each dataset's edge keeps a link."""

import ast
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from flowlab.data import ops
from flowlab.data.stages import UNKNOWN
from flowlab.engine.definition import OpDef
from flowlab.engine.executor import execute
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.origins.calls import Call
from flowlab.engine.planner import plan
from flowlab.engine.primitives import CONST
from flowlab.engine.state import State
from flowlab.engine.static_values import constant_value
from flowlab.engine.tensors import EagerTensor, SymbolicTensor, Tensor
from flowlab.explain.naming.names import own_sites
from flowlab.explain.naming.targets import target_of
from flowlab.explain.walks import reachable
from flowlab.mistakes import reading

BATCHES = ops.BATCH, ops.PADDED_BATCH
_PLAIN = {ops.SLICES, ops.RANGE, ops.ZIP, ops.MAP, ops.SHUFFLE, ops.REPEAT, ops.CACHE, ops.PREFETCH}


@dataclass(eq=False)
class Link:
    """One step of a pipeline."""

    definition: OpDef
    inputs: Sequence[Tensor]
    attrs: dict[str, Any]
    call: Call
    notes: dict[Any, Any] = field(default_factory=dict)  # What the checks remember of it.

    @property
    def sources(self) -> list["Link"]:
        return [link for x in self.inputs if (link := link_of(x)) is not None]

    @property
    def count(self) -> int | None:
        """Its first argument, if that is known: a buffer's size, a batch's, or how many to take."""
        value = constant_value(self.inputs[1])
        return None if value is None else int(value)

    @property
    def reshuffles(self) -> bool:
        return self.definition is ops.SHUFFLE and self.attrs["reshuffle"] and self.count != 1

    @property
    def name(self) -> str:
        """What the learner calls the dataset that this step is written as a part of."""
        if (target := target_of(own_sites(self.call))) is not None:
            return target.name
        here = reading.excerpt(self.call)
        node = here.node
        for outer in here.around():
            if isinstance(outer, ast.Assign):
                return ast.unparse(outer.targets[0])
            if not (isinstance(outer, ast.Attribute) or getattr(outer, "func", None) is node):
                break
            node = outer
        while isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            node = node.func.value
        return node.id if isinstance(node, ast.Name) else "Dataset"

    def upstream(self, *, until: Sequence[OpDef] = ()) -> Iterator["Link"]:
        """This step and those that it reads from, nearest first, stopping short of some ops."""
        links = reachable([self], lambda link: () if link.definition in until else link.sources)
        return (link for link in links if link.definition not in until)

    def nearest(self, *kinds: OpDef, until: Sequence[OpDef] = ()) -> "Link | None":
        return next((link for link in self.upstream(until=until) if link.definition in kinds), None)

    def reshuffler(self, *, until: Sequence[OpDef] = ()) -> "Link | None":
        """The shuffle that gives each pass over this dataset an order of its own."""
        return next((link for link in self.upstream(until=(ops.CACHE, *until)) if link.reshuffles), None)

    def begins_with_a_part(self) -> bool:
        """Whether every pass begins with the same element, which holds only some of the examples."""
        links = list(self.upstream())
        if self.may_vary() or not {link.definition for link in links} <= {*_PLAIN, *BATCHES}:
            return False
        taken = math.prod(link.count or math.inf for link in links if "batches" in link.definition.traits)
        return all(link.rows > taken for link in links if not link.sources)

    @property
    def rows(self) -> int:
        """How many elements a pipeline's first step gives, or 0 if that is not known."""
        if self.definition is ops.RANGE:
            bounds = [constant_value(x) for x in self.inputs]
            known = [int(x) for x in bounds if x is not None]
            return len(range(*known)) if len(known) == len(bounds) else 0
        return (self.inputs[0].dims or [0])[0] or 0 if self.definition is ops.SLICES else 0

    def may_vary(self) -> bool:
        """Whether two passes may begin differently."""
        links = list(self.upstream())
        inner = (op for link in links if "function" in link.attrs for op in link.attrs["function"].operations)
        return any(x.reshuffles or x.definition is ops.GENERATOR for x in links) or any(map(_may_vary, inner))


def _may_vary(op: Operation) -> bool:
    kind = op.definition
    return kind.takes_state or kind.opaque or kind is ops.SHUFFLE or op.effect != "none"


def attach_link(node: Node) -> Link:
    """Leave a link on the edge of a dataset that has just been made."""
    made = Link(node.definition, node.inputs, node.attrs, node.call)
    vars(node.outputs[0])["link"] = made
    return made


def link_of(tensor: Tensor) -> Link | None:
    found: Link | None = vars(_outermost(tensor)).get("link")
    return found


def starts_of(get_next: Operation) -> list[Operation]:
    """The operations that start the iterator which this one reads."""
    handle = get_next.inputs[0]
    return [op for op in (handle.op, *handle.users) if op.has("starts_iterator")]


def length_of(tensor: Tensor) -> int:
    """A dataset's cardinality, as far as it can be told before anything is run."""
    tensor = _outermost(tensor)
    if isinstance(tensor, EagerTensor):
        return int(tensor.value.length())
    assert isinstance(tensor, SymbolicTensor)
    making = plan([tensor])
    if not all(op.definition is CONST or op.has("makes_dataset") for op in making.operations):
        return UNKNOWN
    return int(execute(making, State(), [])[0].length())


def _outermost(tensor: Tensor) -> Tensor:
    while isinstance(tensor, SymbolicTensor) and tensor.captured is not None:
        tensor = tensor.captured
    return tensor
