"""A recorded run as one flat list of nodes with values, as a tape would hold it had Python run every loop.

Each loop, branch and call gives way to copies of the nodes that ran inside it. Their values are those that it
saved for the backward pass, so random draws and reads of variables are the real run's.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine.definition import OpDef
from flowlab.engine.errors import OutOfRangeError
from flowlab.engine.gradient_rules import Joint
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.primitives import CONST
from flowlab.engine.state import State
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Value
from flowlab.explain.places import BodyRun, Place, PlacedNode, PlacedTensor, Purpose
from flowlab.explain.runs.backpropagation import computed
from flowlab.explain.runs.tensor_arrays import without_tensor_arrays
from flowlab.explain.walks import leading_to, makers
from flowlab.messages import fail
from flowlab.ops.control_flow.function_calls import CALL
from flowlab.ops.control_flow.loop_node import WHILE
from flowlab.ops.identity import IDENTITY

END_ITERATIONS = 64  # A long loop keeps this many at each end.
MOST_NODES = 50_000  # Once the list is this long, holders stay closed.

Scope = dict[int, PlacedTensor]  # What stands for each tensor at one place, by the original's key.


class Skipped(NamedTuple):
    """The iterations of a long loop, from `first` to `last`, for which one `node` stands."""

    node: PlacedNode
    first: int
    last: int


class Unrolled:
    """`nodes` come in the order they ran. `values` are theirs by key, and `results` are the tensors wanted.

    A holder stays closed if it saved nothing, or if the results depend on what it saved, as a gradient does.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        values: Mapping[int, Value],
        results: Sequence[Tensor],
        ends: int = END_ITERATIONS,
    ) -> None:
        self._ends = ends
        self.nodes: list[PlacedNode] = []
        self.skipped: list[Skipped] = []
        # What chose a branch, a number of iterations or a slot. With other values, other nodes would have run.
        self.decisions: list[PlacedTensor] = []
        self._values, self._top = values, Scope()
        self._copies = defaultdict[int, list[PlacedTensor]](list)
        self._add_all(nodes, results, values, self._top, ())
        self.results = [self._find(each, self._top) for each in results]
        self.nodes = without_tensor_arrays(self.nodes, self.results, self.decisions)
        tensors = (*self.results, *(each for node in self.nodes for each in (*node.inputs, *node.outputs)))
        self.values: dict[int, Value] = {each.key: each.value for each in tensors}
        self.made_by = makers(self.nodes)

    def copies(self, tensor: Tensor) -> list[PlacedTensor]:
        """The tensor at each place where it was computed, in order. A capture is the tensor that it stands for."""
        return self._copies.get(tensor.key, [])

    def _add_all(
        self,
        nodes: Sequence[Node],
        results: Sequence[Tensor],
        values: Mapping[int, Value],
        scope: Scope,
        place: Place,
    ) -> None:
        differentiated = {each.key for node in leading_to(results, nodes) for each in node.inputs}
        for node in nodes:
            inputs = [self._find(each, scope) for each in node.inputs]
            is_constant = node.definition is CONST
            found = [node.attrs["value"] if is_constant else values[each.key] for each in node.outputs]
            outputs = [self._place(x, value, place) for x, value in zip(node.outputs, found, strict=True)]
            scope.update({each.original.key: each for each in outputs})
            is_holder = node.definition.saves and found[-1] is not None
            if is_holder and node.outputs[-1].key not in differentiated and len(self.nodes) < MOST_NODES:
                self._open(node, inputs, outputs, place)
                continue
            definition = _on_values(node.definition) if node.definition.saves else node.definition
            self.nodes.append(copy := PlacedNode(node, place, "op", definition, inputs, outputs, node.attrs))
            if rule := vars(node).get("rule"):  # That of a `custom_gradient`.
                vars(copy)["rule"] = self._rule_at(rule, scope) if isinstance(node, Operation) else rule

    def _open(
        self, node: Node, inputs: list[PlacedTensor], outputs: list[PlacedTensor], place: Place
    ) -> None:
        if node.definition is WHILE:
            results = self._loop(node, inputs, outputs[-1], place)
        else:
            ((label, saved),) = entries(node, [each.value for each in inputs], outputs[-1].value)
            chosen_by = len(inputs) - len(node.attrs[label].inputs)
            self.decisions += inputs[:chosen_by]
            results = self._enter(inputs[chosen_by:], saved, inside := (*place, BodyRun(node, label)))
            for each in inputs[:chosen_by]:
                self._hand_over(node, inside, "test", each, PlacedTensor(each.original, each.value, inside))
        for result, output in zip(results, outputs[:-1], strict=True):
            self._hand_over(node, place, "outlet", result, output)

    def _loop(
        self, node: Node, inputs: list[PlacedTensor], saved: PlacedTensor, place: Place
    ) -> list[PlacedTensor]:
        body, total = node.attrs["body"], len(saved.value)
        carried, captured = inputs[: len(body.parameters)], inputs[len(body.parameters) :]
        done = 0
        while True:
            here = (*place, BodyRun(node, "body", done + 1))
            self._test(node, [*carried, *captured], done < total, here)
            if done == total:
                return carried
            if done == self._ends and (last := total - self._ends) > done:
                middle = saved.value[done:last]
                ends = [PlacedTensor(*pair, here) for pair in zip(body.results, middle[-1], strict=False)]
                outputs = [*ends, PlacedTensor(saved.original, middle, here)]
                counted = _counted(last - done)
                copy = PlacedNode(node, here, "skipped", counted, [*carried, *captured], outputs, node.attrs)
                self.nodes.append(copy)
                self.skipped.append(Skipped(copy, done + 1, last))
                carried, done = ends, last
            else:
                carried, done = self._enter([*carried, *captured], saved.value[done], here), done + 1

    def _test(self, loop: Node, inputs: list[PlacedTensor], outcome: bool, place: Place) -> None:
        """It is not joined to what it ignores, so that a change to those need not run it again."""
        test: Subgraph = loop.attrs["cond"]
        taken = [
            each if inlet in test.program.plan.used else PlacedTensor(each.original, each.value, place)
            for each, inlet in zip(inputs, test.inputs, strict=True)
        ]
        decision = PlacedTensor(test.results[0], np.bool_(outcome), place)
        outputs = [decision, PlacedTensor(loop.outputs[-1], None, place)]
        self.nodes.append(PlacedNode(loop, place, "test", CALL, taken, outputs, {"function": test}))
        self.decisions.append(decision)

    def _enter(self, inputs: list[PlacedTensor], saved: list[Value], place: Place) -> list[PlacedTensor]:
        body: Subgraph = place[-1].holder.attrs[place[-1].body]
        scope = {inlet.key: each for inlet, each in zip(body.inputs, inputs, strict=True)}
        for parameter in body.parameters:
            if (given := scope[parameter.key]).variable is None:
                scope[parameter.key] = inner = self._place(parameter, given.value, place)
                self._hand_over(parameter.op, place, "inlet", given, inner)
        values = {each.key: value for each, value in zip(body.kept, saved, strict=True)}
        self._add_all(body.program.plan.operations, body.results, values, scope, place)
        return [scope[each.key] for each in body.results]

    def _hand_over(
        self, original: Node, place: Place, purpose: Purpose, given: PlacedTensor, taken: PlacedTensor
    ) -> None:
        self.nodes.append(PlacedNode(original, place, purpose, IDENTITY, [given], [taken], {}))

    def _place(self, original: Tensor, value: Value, place: Place) -> PlacedTensor:
        copy = PlacedTensor(original, value, place)
        if not place:
            copy.key = original.key
        self._copies[original.key].append(copy)
        return copy

    def _find(self, tensor: Tensor, scope: Scope) -> PlacedTensor:
        """What no node made is a feed, or is from before the tape."""
        if tensor.key not in scope:
            scope[tensor.key] = self._place(tensor, self._values[tensor.key], ())
        return scope[tensor.key]

    def _rule_at(self, rule: Callable[..., Any], scope: Scope) -> Callable[..., list[Tensor | None]]:
        """A learner's rule refers to a graph's tensors. This one works with their values at one place."""

        def placed(upstreams: Sequence[Tensor]) -> list[Tensor | None]:
            here = {key: each.value for key, each in scope.items()}
            return computed(lambda: rule(upstreams), {**self._values, **here})

        return placed


def _on_values(holder: OpDef) -> OpDef:
    """A holder's rule builds subgraphs, and a session's can be built only inside a graph."""
    rule = holder.gradient
    assert isinstance(rule, Joint)
    pull = rule._replace(pull=lambda *arguments: computed(lambda: rule.pull(*arguments), {}))
    return replace(holder, gradient=pull)


def entries(holder: Node, inputs: Sequence[Value], saved: Value) -> list[tuple[str, list[Value]]]:
    """Each run of one of a node's subgraphs: the attribute that holds it, and the values of all that it keeps."""
    labels = list(holder.attrs)
    if not saved:
        return []
    if holder.definition is WHILE:
        return [("body", each) for each in saved]
    if holder.definition is CALL:
        return [("function", saved)]
    if "then_branch" in labels:
        return [("then_branch" if inputs[0] else "else_branch", saved)]
    chosen = f"branch_{inputs[0].item()}"
    return [(chosen if chosen in labels else f"branch_{len(labels) - 1}", saved)]


def _counted(times: int) -> OpDef:
    """A loop that stops after so many iterations. It fails if its own test would stop it sooner."""

    def repeat(state: State, node: Node, *args: Value, cond: Subgraph, body: Subgraph) -> list[Value]:
        values, captured = list(args[: len(body.parameters)]), args[len(body.parameters) :]
        for _ in range(times):
            if not cond.program(state, fed := [*values, *captured])[0]:
                raise fail(OutOfRangeError, "experiments.other_way")
            values = body.program(state, fed)
        return [*values, None]

    return _on_values(replace(WHILE, kernel=repeat))
