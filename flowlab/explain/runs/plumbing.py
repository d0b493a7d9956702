"""From an unrolled run to the nodes that are worth drawing: without counters, copies and hand-overs."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from flowlab.engine import dtypes
from flowlab.engine.gradient_rules import DISCRETE, SHAPE_ONLY, Joint
from flowlab.engine.nodes import Node
from flowlab.engine.origins.calls import Call
from flowlab.engine.primitives import CONST
from flowlab.engine.tensors import EagerTensor, Tensor
from flowlab.explain.naming.names import is_returned
from flowlab.explain.outline.ownership import is_handed_on
from flowlab.explain.places import Place, PlacedNode, PlacedTensor, is_row
from flowlab.ops.arrays.filled import FILL
from flowlab.ops.arrays.joining import PACK
from flowlab.ops.arrays.reshaping import TRANSPOSE
from flowlab.ops.control_flow.loop_node import WHILE
from flowlab.ops.variables.access import READ


class Tidied:
    """`nodes` are wired straight from one turn to the next. The `wanted` keys of the top level are all still made.

    The `library` calls are those that made the holders. Whatever else they made is not the learner's own.
    """

    def __init__(
        self, nodes: Sequence[PlacedNode], wanted: Collection[int], library: Collection[Call]
    ) -> None:
        self._wanted, self._library = wanted, library
        # For each holder's output that a node inside now makes, by key: what that node made before.
        self.inner_of: dict[int, PlacedTensor] = {}
        self._same: dict[int, PlacedTensor] = {}  # What stands for a tensor that is gone.
        self._counts: set[int] = set()  # The keys of the library's whole numbers that depend on nothing else.
        self._made_by: dict[int, PlacedNode] = {}
        self._choices: dict[tuple[Node, Place], PlacedNode] = {}
        self._last_tests: list[PlacedNode] = []
        kept = [each for node in nodes if (each := self._kept(node))]
        for node in kept:
            node.inputs, node.outputs = self._found(node.inputs), self._found(node.outputs)
        self.nodes = self._with_literals(self._alive(kept))

    def _kept(self, node: PlacedNode) -> PlacedNode | None:
        node.inputs = self._found(node.inputs)
        if node.purpose == "test":
            return self._loop_test(node) if node.original.definition is WHILE else self._choice(node)
        if node.purpose == "outlet":
            return self._outlet(node)
        if node.place and is_handed_on(node):
            self._same[node.outputs[0].key] = node.inputs[0]
            return None
        if self._is_librarys(node) and self._is_foregone(node):
            node = self._as_constant(node)
        node = self._along_time(node)
        self._made_by.update({each.key: node for each in node.outputs})
        return node

    def _is_librarys(self, node: PlacedNode) -> bool:
        return node.call in self._library

    def _is_foregone(self, node: PlacedNode) -> bool:
        """Whether it follows from shapes and counts alone, as a counter or a first state of zeros does."""
        is_pure = node.definition.effect == "none"
        if not is_pure or len(node.outputs) != 1 or node.outputs[0].dtype is dtypes.variant:
            return False
        if node.definition is CONST or node.definition.gradient is SHAPE_ONLY:
            return True
        makers = (self._made_by.get(each.key) for each in node.inputs if each.key not in self._counts)
        are_fixed = (x and x.definition is CONST and (node.place or self._is_librarys(x)) for x in makers)
        is_counting = node.outputs[0].dtype.is_integer or node.definition is FILL
        return bool(node.inputs) and is_counting and not is_row(node) and all(are_fixed)

    def _as_constant(self, node: PlacedNode) -> PlacedNode:
        (output,) = node.outputs
        if output.dtype.is_integer and len(output.dims or ()) <= 1:
            self._counts.add(output.key)
        return node if node.definition is CONST or is_returned(output) else node.as_constant(output)

    def _along_time(self, node: PlacedNode) -> PlacedNode:
        """A recurrent layer puts time first for its loop, and back afterwards. Unrolled, it needs neither."""
        maker = self._made_by.get(node.inputs[0].key) if node.inputs else None
        if maker is None or not self._is_librarys(maker) or not self._is_librarys(node):
            return node
        if is_row(node) and _swaps_first_axes(maker):
            node.inputs = [maker.inputs[0], node.inputs[1], node.index(1)]
        elif _swaps_first_axes(node) and maker.definition is PACK and maker.attrs["axis"] == 0:
            return node.instead(PACK, maker.inputs, node.outputs[0], axis=1)
        return node

    def _loop_test(self, test: PlacedNode) -> PlacedNode | None:
        """The one that stopped the loop stands after it. `_alive` keeps it if it alone reads something."""
        decision = test.outputs[0]
        if decision.value or decision.original.call in self._library:
            return None
        graph = test.attrs["function"]
        pairs = zip(test.inputs, graph.inputs, strict=True)
        inputs = [each for each, inlet in pairs if inlet in graph.program.plan.used]
        definition = replace(WHILE, formula="", gradient=DISCRETE, saves=False)
        node = PlacedNode(test.original, test.place[:-1], "test", definition, inputs, [decision], {})
        node.call = decision.original.call or node.call
        self._last_tests.append(node)
        return node

    def _choice(self, test: PlacedNode) -> PlacedNode:
        """A `cond` stays, after its branch, as the node that takes the predicate and hands the results on."""
        holder, place = test.original, test.place[:-1]
        rule = Joint("{g}", _handed_back)
        definition = replace(holder.definition, gradient=rule, saves=False)
        node = PlacedNode(holder, place, "op", definition, test.inputs, [], {"taken": test.place[-1].body})
        self._choices[holder, place] = node
        return node

    def _outlet(self, node: PlacedNode) -> PlacedNode | None:
        (result,), (output,) = node.inputs, node.outputs
        is_flow = output.dtype is dtypes.variant
        if (choice := self._choices.get((node.original, node.place))) and not is_flow:
            choice.inputs, choice.outputs = [*choice.inputs, result], [*choice.outputs, output]
            self._made_by[output.key] = choice
            return None
        maker = self._made_by.get(result.key)
        is_computed = maker and maker.definition not in (CONST, READ) and result.key not in self._counts
        if maker and is_computed and node.holds(maker.place) and len(result.place) > len(node.place):
            self._same[result.key], self._made_by[output.key] = output, maker
            self.inner_of[output.key] = result
            return None
        if node.place:
            self._same[output.key] = result
            return None
        return node

    def _found(self, tensors: Sequence[PlacedTensor]) -> list[PlacedTensor]:
        found = []
        for tensor in tensors:
            while tensor.key in self._same:
                tensor = self._same[tensor.key]
            found.append(tensor)
        return found

    def _alive(self, nodes: list[PlacedNode]) -> list[PlacedNode]:
        """Without what the library made for nothing that is drawn."""
        tests = set(self._last_tests)
        read = {each.key for node in nodes if node not in tests for each in node.inputs}
        needed, alive = set(self._wanted), []
        for node in reversed(nodes):
            if node in tests:
                outer = (x for x in node.inputs if x.key not in self._counts and x.key not in self.inner_of)
                if all(each.key in read or len(each.place) > len(node.place) for each in outer):
                    continue
            elif self._is_spare(node) and needed.isdisjoint(each.key for each in node.outputs):
                continue
            alive.append(node)
            needed.update(each.key for each in node.inputs if not self._is_literal(each, node))
        return alive[::-1]

    def _is_spare(self, node: PlacedNode) -> bool:
        if node.purpose == "outlet" or (node.place and node.definition in (CONST, READ)):
            return True
        is_given = any(each.variable is not None or is_returned(each) for each in node.outputs)
        has_effect = node.definition.effect == "writes" or node.has("branches") or node.purpose == "skipped"
        return self._is_librarys(node) and not (is_given or has_effect or not node.outputs)

    def _is_literal(self, tensor: PlacedTensor, user: PlacedNode) -> bool:
        """A count, or the index that a TensorArray's read became. A node of the top level stays as it was."""
        is_index = isinstance(tensor.original, EagerTensor) and tensor.key != tensor.original.key
        return (is_index or tensor.key in self._counts) and not is_unchanged(user)

    def _with_literals(self, nodes: list[PlacedNode]) -> list[PlacedNode]:
        listed = []
        for node in nodes:
            inputs = list(node.inputs)
            for at, tensor in enumerate(inputs):
                if self._is_literal(tensor, node):
                    plain = EagerTensor(tensor.value, tensor.dtype)
                    plain.call = None
                    inputs[at] = PlacedTensor(plain, tensor.value, node.place)
                    listed.append(node.as_constant(inputs[at]))
                    listed[-1].call = node.call
            node.inputs = inputs
            listed.append(node)
        return listed


def is_unchanged(node: PlacedNode) -> bool:
    """Whether it is of the top level, and its original can be drawn in its place."""
    original = node.original
    is_same = node.definition is original.definition or node.definition.saves
    keeps_outputs = [each.key for each in node.outputs] == [each.key for each in original.outputs]
    return not node.place and node.purpose == "op" and is_same and keeps_outputs


def _swaps_first_axes(node: PlacedNode) -> bool:
    order = node.inputs[1].value.tolist() if node.definition is TRANSPOSE else []
    return bool(order == [1, 0, *range(2, len(order))])


def _handed_back(upstreams: Sequence[Any], node: Node, wanted: Sequence[bool]) -> list[Tensor | None]:
    return [None, *upstreams]
