"""How much memory a target takes to compute, and to differentiate, if each value is freed after its last use."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine import slices
from flowlab.engine.gradient_rules import SHAPE_ONLY
from flowlab.engine.nodes import Node
from flowlab.engine.primitives import CONST
from flowlab.engine.state import Cell
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Value
from flowlab.experiments.declaring import Experiments, button, has_gradients, trace_method
from flowlab.experiments.finding import Finding, table
from flowlab.experiments.forms import Setup
from flowlab.experiments.objective import Objective
from flowlab.explain.runs.bytes_held import memory_behind
from flowlab.explain.runs.unrolling import entries
from flowlab.explain.walks import leading_to
from flowlab.explain.wording import code
from flowlab.messages import fail, say
from flowlab.ops.control_flow.slots import Slots
from flowlab.scene.blocks import Block, Card, Equation, Panel, Row, Text
from flowlab.scene.numbers import byte_size, number
from flowlab.scene.scene import Aside
from flowlab.scene.values import ShownValue

MOST_HELD = 6
MOST_FLAGS = 3


class HeldValue(NamedTuple):
    """A computed value that waits for the backward pass, which reads it to go back through `needed_by`."""

    tensor: Tensor
    name: str
    bytes: int
    needed_by: Node


class _Moment(NamedTuple):
    """One run of `owner`, or of a node inside it. Blocks of memory go by their identities."""

    owner: Node
    reads: set[int]
    makes: dict[int, int]  # With their sizes.
    holders: set[int]  # The TensorArrays that it makes, which keep alive what it read.


class Footprint(Finding):
    """The peaks for `inference` and for `training`, in bytes. Both include the `resident` variables and feeds.

    `held` lists the values that are kept for the backward pass, the costliest first.
    """

    def __init__(self, objective: Objective) -> None:
        super().__init__(objective.recorded)
        self._objective, back = objective, objective.backpropagate(objective.sources)
        gradients = [x for x in slices.flatten(slices.handed_out(back.backward.gradients)) if x is not None]
        if not gradients:
            raise fail(ValueError, "experiments.no_training", target=objective.target_name)
        forward = [node for node in objective.nodes if node.inputs or node.definition.effect != "none"]
        backward = [node for node in leading_to(gradients, back.made) if node.inputs]
        values = {each.key: back.raw(each) for node in backward for each in node.outputs} | objective.values
        self._values, self._same = values, dict[int, int]()
        computed = {each.key for node in (*forward, *backward) for each in node.outputs}
        used = (*objective.targets, *(each for node in forward for each in node.inputs))
        kept = (values[each.key] for each in used if each.key not in computed or each.variable is not None)
        self._resident = self._blocks(each.value if isinstance(each, Cell) else each for each in kept)
        going, coming = (self._moments(nodes, resident=nodes is forward) for nodes in (forward, backward))
        self.resident = sum(self._resident.values())
        self.inference = self._peak(going, objective.targets)
        self.training = self._peak([*going, *coming], [*objective.targets, *gradients])
        self.held = sorted(self._held(going, coming), key=lambda each: -each.bytes)

    def _blocks(self, values: Iterable[Value]) -> dict[int, int]:
        """The size of each block of memory behind some values, by its identity. A view costs nothing more."""
        blocks = (memory_behind(each) for each in values if isinstance(each, np.ndarray | np.generic | Slots))
        return {self._same.get(id(each), id(each)): getattr(each, "nbytes", 0) for each in blocks}

    def _moments(self, nodes: Sequence[Node], *, resident: bool) -> list[_Moment]:
        """With calls, branches and loops opened. If `resident`, the constants inside them count as that."""
        moments = []
        for owner in nodes:
            for node, inputs, outputs in _worked(owner, self._values):
                if node.definition is CONST:
                    self._resident |= self._blocks(outputs) if resident else {}
                    continue
                # Saving may have taken a second run, with new arrays.
                if node.definition.saves and outputs[-1]:
                    pairs, blocks = zip(outputs, inputs, strict=False), self._blocks
                    self._same |= {new: old for x, y in pairs for new in blocks([x]) for old in blocks([y])}
                reads = self._blocks(() if node.definition.gradient is SHAPE_ONLY else inputs)
                holders = self._blocks(each for each in outputs if isinstance(each, Slots))
                holders = {} if node.definition.saves else holders
                moments.append(_Moment(owner, set(reads), self._blocks(outputs), set(holders)))
        return moments

    def _peak(self, moments: Sequence[_Moment], results: Sequence[Tensor]) -> int:
        """While a node runs, its inputs and its outputs are both in memory."""
        last = {block: now for now, moment in enumerate(moments) for block in moment.reads}
        last |= dict.fromkeys(self._blocks(self._values.get(each.key) for each in results), len(moments) - 1)
        for moment in reversed(moments):
            for holder in moment.holders & last.keys():
                last |= {block: max(last[block], last[holder]) for block in moment.reads}
        changes, counted = [0] * (len(moments) + 1), set(self._resident)
        for now, moment in enumerate(moments):
            for block in moment.makes.keys() - counted:
                counted.add(block)
                changes[now] += moment.makes[block]
                changes[max(now, last.get(block, now)) + 1] -= moment.makes[block]
        return self.resident + max(accumulate(changes))

    def _held(self, going: Sequence[_Moment], coming: Sequence[_Moment]) -> Iterator[HeldValue]:
        """What is held inside a call or a loop counts as one value, its last output."""
        readers = {
            block: tag.subject
            for moment in coming
            if (tag := moment.owner.gradient_of) and isinstance(tag.subject, Node)
            for block in moment.reads
            if block not in self._resident
        }
        for node, moments in groupby(going, lambda each: each.owner):
            blocks = [self._blocks([self._values.get(each.key)]) for each in node.outputs]
            if node.definition.saves:
                blocks[-1] = {block: size for each in moments for block, size in each.makes.items()}
            for tensor, made in zip(node.outputs, blocks, strict=True):
                if sizes := {block: size for block, size in made.items() if block in readers and size}:
                    reader = [readers.pop(block) for block in sizes][0]
                    yield HeldValue(tensor, self._name(tensor, node), sum(sizes.values()), reader)

    def _name(self, tensor: Tensor, node: Node) -> str:
        if self._objective.outlined.outline.id_of(tensor):
            return self._objective.name(tensor)
        return say("experiments.inside", name=self._node_name(node))

    def _aside(self) -> Aside:
        inference, training = (ShownValue(byte_size(each)) for each in (self.inference, self.training))
        before = Card(say("experiments.inference"), value=inference)
        after = Card(say("experiments.training"), value=training, tone="backward", solid=True)
        times = number(round(self.training / max(self.inference, 1), 1))
        ratio = say("experiments.memory_times", times=times, resident=byte_size(self.resident))
        blocks: list[Block] = [Equation((before, "→", after)), Text(f"{ratio} {self._costliest()}")]
        if self.held:
            headings = say("experiments.shape"), say("experiments.size"), say("experiments.needed_by")
            blocks += table(say("experiments.held"), headings, list(map(self._row, self.held)), MOST_HELD)
        blocks.append(Text(say("experiments.memory_method"), muted=True))
        marks = []
        for each in self.held[:MOST_FLAGS]:
            marks += self._marks(each.tensor, "backward", byte_size(each.bytes))
        title = say("experiments.memory_title", target=self._objective.target_name)
        return Aside(Panel(title, tuple(blocks)), tuple(marks))

    def _row(self, held: HeldValue) -> Row:
        shape = str(getattr(self._objective.values[held.tensor.key], "shape", "–"))
        return Row(code(held.name), (shape, byte_size(held.bytes), code(self._node_name(held.needed_by))))

    def _costliest(self) -> str:
        if not self.held:
            return say("experiments.none_held")
        total, first = byte_size(sum(each.bytes for each in self.held)), self.held[0]
        is_even = len(self.held) > 1 and first.bytes == self.held[-1].bytes
        key = "experiments.none_costliest" if is_even else "experiments.costliest"
        return say(key, total=total, name=first.name, size=byte_size(first.bytes))


@trace_method
def memory(self: Experiments, *, of: Any = None) -> Footprint:
    """The peak memory for inference and for training, and the values that are held for the backward pass."""
    return Footprint(Objective(self._recorded, of))


@button("memory", order=8, needs=has_gradients)
def _answer(setup: Setup) -> Footprint:
    return Footprint(setup.objective)


def _worked(node: Node, values: Mapping[int, Value]) -> Iterator[tuple[Node, list[Value], list[Value]]]:
    """The node with its inputs and outputs, after every run of a node inside it. A holder's inputs are its results."""
    inputs, outputs = ([values.get(each.key) for each in side] for side in (node.inputs, node.outputs))
    for label, saved in entries(node, inputs, outputs[-1]) if node.definition.saves else ():
        body = node.attrs[label]
        inner = dict(zip((each.key for each in body.kept), saved, strict=True))
        for op in body.program.plan.operations:
            if op.definition is CONST:
                inner[op.outputs[0].key] = op.attrs["value"]
            yield from _worked(op, inner)
        inputs = saved[: len(body.results)]
    yield node, inputs, outputs
