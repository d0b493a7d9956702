"""The nodes and values that an element is looked up in, and the walk back from it to all that it depends on."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.backward import Backward, Visit
from flowlab.engine.element_rule import ElementRule, Numbers, Site
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.tensors import EagerTensor, Operand, Tensor
from flowlab.explain.elements.implied_rules import Chosen, FromGradient
from flowlab.explain.naming.names import bracketed
from flowlab.explain.outline.ownership import is_handed_on
from flowlab.explain.places import PlacedNode, original_tensor
from flowlab.explain.runs.backpropagation import Backpropagation
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.runs.rerunning import unobserved
from flowlab.explain.runs.results import array_in
from flowlab.explain.walks import birth, collected, following, makers, tensors_of
from flowlab.ops.control_flow.slots import THROUGH_SLOTS, Slots
from flowlab.ops.element_rules.pointwise import ELEMENTWISE, SHAPE_READ
from flowlab.ops.identity import IDENTITY, NO_OP
from flowlab.ops.math.arithmetic import ADD_N
from flowlab.ops.slopes import has_slopes
from flowlab.ops.variables.access import READ

Index = tuple[int, ...]
Use = tuple[Visit, int]  # A visit, and the position of the input that got a share.
Marks = dict[int, Any]  # A mask over each of some tensors, by key. That of a TensorArray may be a Slots.

UNDECLARED, FROM_GRADIENT = ElementRule(), FromGradient()
_CHOICE = replace(IDENTITY, elements=Chosen())
_NO_ARRAY = np.zeros(())  # Stands for what only kernels can read, and for a variable with no value.


class Computation:
    """A run as it is outlined. A loop or a call in it is one op, which can show only its formula."""

    def __init__(self, outlined: OutlinedRun) -> None:
        self.outlined, self.results = outlined, outlined.results

    @cached_property
    def nodes(self) -> Sequence[Node]:
        """Each after those that it takes from. A gradient that ran took nothing from what was only explained."""
        ran, explained = self.results.ran, self.results.explained
        return sorted([*ran, *explained], key=birth) if explained else list(ran)

    def find(self, thing: Any, iteration: Any = None) -> Tensor:
        tensor: Tensor = thing.edge if isinstance(thing, Operand) else thing
        return tensor

    def name(self, tensor: Tensor, index: Index = ()) -> str:
        return subscripted(self.outlined.name(tensor), index)

    def array(self, tensor: Tensor) -> Numbers | None:
        """A variable's is what the run found in it, though a tape's may have been updated since."""
        if tensor.variable is not None and not self.results.is_planned:
            writes = (x for each in self.results.writes.values() for x in each if x.handle.key == tensor.key)
            if first := next(writes, None):
                return array_in(first.old)
        return self.outlined.value(tensor)

    def operand(self, node: Node, tensor: Tensor) -> Numbers | None:
        """An input's value as the node found it."""
        if tensor.variable is None:
            return self.array(tensor)
        if node.definition is READ:
            return self.array(node.outputs[0])
        if own := [each for each in self.results.writes.get(node, ()) if each.handle.key == tensor.key]:
            return array_in(own[0].old)
        is_in_order = self.results.is_planned and node in self.results.ran
        return self.results.operand(node, tensor) if is_in_order else self.array(tensor)

    def gradients(self, backward: Backward, tensor: Tensor) -> tuple["Gradients", Tensor]:
        """One of the run's own passes, in the form that says most about a tensor, and that tensor in it."""
        return Gradients(self, backward, self.outlined.target_name(backward)), tensor

    def maker(self, tensor: Tensor) -> Node | None:
        is_given = tensor.variable is not None or self.results.is_fed(tensor)
        return None if is_given else self._makers.get(tensor.key)

    def is_literal(self, tensor: Tensor) -> bool:
        """Whether it is a number or a shape that was written into a call, and is not drawn."""
        return original_tensor(tensor).key in self.outlined.outline.literals

    def origin(self, tensor: Tensor) -> Tensor:
        """The tensor itself, or the one that it was copied from on the way into or out of a subgraph."""
        while (node := self.maker(tensor)) and is_handed_on(node) and node.inputs[0].variable is None:
            tensor = node.inputs[0]
        return tensor

    def whole(self, tensor: Tensor) -> Numbers:
        """A mask of all its elements."""
        return np.ones(getattr(self.array(tensor), "shape", ()), bool)

    def site(self, node: Node, which: int = 0) -> Site:
        inputs = [self._raw(x) if x.dtype is dtypes.variant else self.operand(node, x) for x in node.inputs]
        return site_of(node, inputs, list(map(self.array, node.outputs)), which)

    def _raw(self, tensor: Tensor) -> Any:
        return tensor.value if isinstance(tensor, EagerTensor) else self._recorded.get(tensor.key)

    @cached_property
    def _recorded(self) -> dict[int, Any]:
        return self.results.by_key()

    def marked(
        self,
        marks: Marks,
        earlier: Tensor,
        after: Iterable[Site] = (),
        before: Node | None = None,
        ends: Collection[int] = (),
    ) -> Numbers | None:
        """The elements of an earlier tensor that some marked elements depend on.

        `after` are further nodes to go back through. `before` is where to begin, if not at the end.
        It goes no further back from the tensors whose keys are `ends`.
        """
        marks, sites = dict(marks), {each.node: each for each in after}
        own = takewhile(lambda node: node is not before, self.nodes)
        nodes = [*(self._choices.get(node, node) for node in own), *sites]
        for node in reversed(following(earlier, nodes)):
            for which, output in enumerate(node.outputs):
                is_end = output.key == earlier.key or output.key in ends
                if output.key in marks and not is_end and not self.results.is_fed(output):
                    site = sites[node]._replace(which=which) if node in sites else self.site(node, which)
                    with unobserved():
                        mark(marks, node.inputs, rule_of(node).reads(site, marks.pop(output.key)))
            handles = (each.key for each in node.inputs if each.variable is not None)
            if node.definition.effect == "writes" and not marks.keys().isdisjoint(handles):
                values = [each for each in node.inputs if each.variable is None]  # A later read may see them.
                mark(marks, values, list(map(self.whole, values)))
        return marks.get(earlier.key)

    def conditions_after(self, tensor: Tensor) -> Marks:
        """What chose the branches that a tensor's gradient comes back through, or would have."""
        nodes = (self._choices.get(x, x) for x in following(tensor, self.nodes) if x.gradient_of is None)
        conditions = (x.inputs[0] for x in nodes if x.definition is _CHOICE or x.has("branches"))
        return {each.key: self.whole(each) for each in conditions}

    @cached_property
    def _choices(self) -> dict[Node, Node]:
        """For each node that hands on the result of an opened branch, one that also takes the condition."""
        placed = [x for x in self.nodes if isinstance(x, PlacedNode) and x.original.has("branches")]
        tested = {(x.original, x.place[:-1]): x.inputs[0] for x in placed if x.purpose == "test"}
        outlets = (node for node in placed if node.purpose == "outlet")
        return {x: x.instead(_CHOICE, [tested[x.original, x.place], *x.inputs], *x.outputs) for x in outlets}

    @cached_property
    def _makers(self) -> dict[int, Node]:
        return makers(self.nodes)


class Gradients:
    """One backward pass. `again` is that pass, if it was made for this purpose and not by the run."""

    def __init__(
        self, computation: Computation, backward: Backward, target: str, again: Backpropagation | None = None
    ) -> None:
        self.computation, self.backward, self.target, self._again = computation, backward, target, again
        self.is_idle = False  # Whether it is known to come only from branches and loops that did not run.

    def name(self, tensor: Tensor, index: Index = ()) -> str:
        return f"∂{bracketed(self.target)}/∂{bracketed(self.computation.name(tensor, index))}"

    def array(self, gradient: Tensor | None) -> Numbers | None:
        if gradient is None:
            return None
        return self._again.value(gradient) if self._again else self.computation.results.value(gradient)

    def total(self, tensor: Tensor) -> Numbers | None:
        return self.array(self.backward.totals.get(tensor.key))

    def summed(self, *uses: Use) -> Numbers:
        """The shares that some uses gave."""
        first, *others = (self.array(visit.shares[position].value) for visit, position in uses)
        assert first is not None
        return np.asarray(sum((each for each in others if each is not None), first))

    @cached_property
    def uses(self) -> Mapping[int, list[Use]]:
        """Those that gave each tensor a share, in order."""
        return collected((x.node.inputs[at].key, (x, at)) for x in self.backward.visits for at in x.shares)

    @cached_property
    def order(self) -> Mapping[Node, int]:
        return {visit.node: at for at, visit in enumerate(self.backward.visits)}

    @cached_property
    def with_nodes(self) -> tuple[Backward, list[Site]]:
        """The pass, and those of its nodes that the computation lacks. A tape keeps none, so it goes again."""
        backward, again = self.backward, self._again
        if again is None and self.computation.results.is_planned:
            return backward, []
        if again is None:
            weights = (self.computation.outlined.weight(backward, each) for each in backward.targets)
            seeds = [np.ones(()) if each is None else each for each in weights]
            again = Backpropagation(backward.nodes, backward.targets, backward.sources, backward.stops)
            again.run(seeds, {})

        nodes = sorted([*again.made, *_unseen(again.backward)], key=birth)
        return again.backward, [
            site_of(x, map(again.raw, x.inputs), map(again.raw, x.outputs)) for x in nodes
        ]


def site_of(node: Node, inputs: Iterable[Any], outputs: Iterable[Any], which: int = 0) -> Site:
    def shown(value: Any) -> Any:
        array = value if isinstance(value, Slots) else array_in(value)
        return _NO_ARRAY if array is None else array

    return Site(node, list(map(shown, inputs)), list(map(shown, outputs)), which)


def rule_of(node: Node) -> ElementRule:
    """An op's gradient rule says much of what it reads, and the op need not say that twice."""
    if any(each.dtype is dtypes.variant for each in tensors_of([node])) and node.definition is not _CHOICE:
        moves = node.definition.elements is THROUGH_SLOTS or node.definition in (IDENTITY, ADD_N)
        return THROUGH_SLOTS if moves else UNDECLARED
    if node.definition.elements or node.has("measures"):
        return node.definition.elements or SHAPE_READ
    if node.definition.opaque:  # A learner's rule may be wrong.
        return UNDECLARED
    return ELEMENTWISE if has_slopes(node) else FROM_GRADIENT


def mark(marks: Marks, tensors: Sequence[Tensor], masks: Sequence[Any]) -> None:
    for tensor, mask in zip(tensors, masks, strict=True):
        if isinstance(mask, Slots):
            earlier = marks.get(tensor.key, Slots())
            marks[tensor.key] = earlier + mask if isinstance(earlier, Slots) else earlier
        elif mask is not None and mask.any():
            earlier = marks.get(tensor.key)
            marks[tensor.key] = np.asarray(earlier | mask if isinstance(earlier, np.ndarray) else mask)


def subscripted(name: str, index: Sequence[Any]) -> str:
    return f"{bracketed(name)}[{', '.join(map(str, index))}]" if index else name


def _unseen(backward: Backward) -> Iterator[Node]:
    """A node in place of each rule that was worked out of sight, as that of a closed loop is."""
    for node, upstreams, shares in backward.visits:
        is_eager_rule = "rule" in vars(node) and not isinstance(node, Operation)  # It may use NumPy.
        if is_eager_rule or (isinstance(node, PlacedNode) and node.definition.saves):
            unseen = Node(NO_OP, [*node.inputs, *(each for each in upstreams if each is not None)], {})
            unseen.outputs = [each.value for each in shares.values()]
            yield unseen
