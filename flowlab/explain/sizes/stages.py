"""The stages that a backward pass goes through: the turns of a loop, or the layers of a model."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.explain.boxes.box import Box
from flowlab.explain.boxes.local_names import repeat_marks
from flowlab.explain.naming.names import name_of
from flowlab.explain.outline.units import Unit
from flowlab.explain.places import is_skipped, original_node, original_tensor, place_of
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.sizes.recurrence import turns_by_shared_weight
from flowlab.explain.sizes.routes import Routes
from flowlab.ops.variables.access import READ

LAYER_KINDS = "layer", "call", "scope"
_STATE_NAME = re.compile(r"[\w.]+(\[\d+\])?")


class SizeStage(NamedTuple):
    name: str
    tensors: list[Tensor]  # Whose gradient is measured: a turn's state, or a layer's weights.
    units: set[Unit]  # Those that are drawn for it.
    turn: int | None = None  # What a loop starts from is the state of turn −1.


class Stages:
    """The pass need not be the outline's own: a node is known by its original and its place."""

    def __init__(self, outlined: OutlinedRun, routes: Routes) -> None:
        self._outlined, self.routes = outlined, routes
        self._nodes = [visit.node for visit in reversed(routes.backward.visits)]
        self._drawn = {_identity(node): node for node in outlined.outline.unit_of}

    @cached_property
    def loops(self) -> list[list[SizeStage]]:
        """Those that carry a state, the longest first."""
        turns: dict[Hashable, dict[int, list[Node]]] = defaultdict(lambda: defaultdict(list))
        for node in self._nodes:
            for loop, turn in self._turns_around(node):
                turns[loop][turn].append(node)
        candidates = [*turns.values()] or [turns_by_shared_weight(self._nodes, self.routes)]
        return sorted(filter(None, map(self._states, candidates)), key=len, reverse=True)

    @cached_property
    def layers(self) -> list[SizeStage]:
        """In the order of the forward pass. Those between that have no weights have no tensors."""
        first_use: dict[int, tuple[Tensor, Node]] = {}
        for node in self._nodes:
            for weight in self._weights_of(node):
                first_use.setdefault(weight.key, (weight, node))
        around = {key: self._boxes(node, LAYER_KINDS) for key, (_, node) in first_use.items()}
        innermost = {key: boxes[-1] for key, boxes in around.items() if boxes}
        holding = Counter(box for boxes in around.values() for box in boxes)
        own = Counter(innermost.values())
        found: list[tuple[Box | None, Node, list[Tensor]]] = []
        for key, (weight, node) in first_use.items():
            box = innermost.get(key)
            products = sum(innermost.get(x) is box and use.has("weighs") for x, (_, use) in first_use.items())
            # A box that holds other layers, or the whole model, is no layer itself.
            if box and (holding[box] > own[box] or (own[box] == len(first_use) and products > 1)):
                box = None
            begins = node.has("multiplies") or len(weight.dims or ()) > 1
            if same := [each for each in (found if box else [] if begins else found[-1:]) if each[0] is box]:
                same[0][2].append(weight)
            else:
                found.append((box, node, [weight]))
        found += [(box, node, []) for box, node in self._weightless(found, set(holding)).items()]
        order = {node: at for at, node in enumerate(self._nodes)}
        layers = [self._layer(*each) for each in sorted(found, key=lambda each: order[each[1]])]
        marks = repeat_marks([each.name for each in layers])
        return [each._replace(name=each.name + mark) for each, mark in zip(layers, marks, strict=True)]

    def is_recurrent(self, loop: Sequence[SizeStage]) -> bool:
        """Unlike a loop over layers, whose every turn has weights of its own."""
        later = set[Unit]().union(*(each.units for each in loop if (each.turn or 0) > 0))
        turn_of = {unit: each.turn for each in loop for unit in each.units}
        # A shared weight may be met first in a later turn, if no gradient is asked of the first state.
        turns = defaultdict[int, set[int | None]](set)
        for node in self._nodes:
            for weight in self._weights_of(node):
                turns[weight.key].update(map(turn_of.get, self._units([node])))
        unshared = (each for each in self.layers if any(len(turns[x.key]) < 2 for x in each.tensors))
        return not any(each.units and each.units <= later for each in unshared)

    def _weights_of(self, node: Node) -> Iterator[Tensor]:
        if node.definition is not READ and not node.has("passes_on"):
            origins = map(self.routes.origin, node.inputs)
            yield from (x for x in origins if x.dtype.is_floating and getattr(x.variable, "trainable", False))

    def _weightless(
        self, layers: Sequence[tuple[Box | None, Node, list[Tensor]]], weighted: set[Box]
    ) -> dict[Box, Node]:
        """The layers and calls beside the weighted ones that lead on to one of them."""
        parents, found = {box.parent for box, _, _ in layers if box}, dict[Box, Node]()
        for node in self._nodes if parents else ():
            if node is layers[-1][1]:
                return found
            for box in self._boxes(node, ("layer", "call")):
                if box.parent in parents and box not in weighted and not box.weights:
                    found.setdefault(box, node)
        return found

    def _layer(self, box: Box | None, node: Node, weights: list[Tensor]) -> SizeStage:
        if box is not None:
            return SizeStage(box.label, weights, set(box.units))
        return SizeStage(self._outlined.name(original_tensor(weights[0])), weights, self._units([node]))

    def _turns_around(self, node: Node) -> Iterator[tuple[Hashable, int]]:
        place, is_middle = place_of(node), is_skipped(node)
        for depth, entry in enumerate(place):
            if entry.iteration is not None and not (is_middle and depth == len(place) - 1):
                yield (place[:depth], entry.holder), entry.iteration - 1
        for box in () if is_middle else self._boxes(node, ("turn",)):
            yield box.parent, box.turn or 0

    def _states(self, turns: dict[int, list[Node]]) -> list[SizeStage]:
        """Of all that each turn hands to the next, the largest, and of those the last that is not a running total."""
        roles = {turn: _roles(nodes) for turn, nodes in turns.items()}
        taken = {turn: {x.key for node in nodes for x in node.inputs} for turn, nodes in turns.items()}
        carried = defaultdict[Hashable, list[Tensor]](list)
        for turn, following in pairwise(turns):
            for role, tensor in roles[turn].items():
                if tensor.key in taken[following] and tensor.dtype.is_floating and tensor.variable is None:
                    carried[role].append(tensor)
        if not carried:
            return []

        def rank(role: Hashable) -> tuple[int, int, bool, int]:
            tensors = carried[role]
            varies = len(set(map(self.routes.size, tensors))) > 1
            elements = math.prod(size or 1 for size in tensors[0].dims or ())
            return len(tensors), elements, varies, list(carried).index(role)

        role = max(carried, key=rank)
        states = {turn: each[role] for turn, each in roles.items() if role in each}
        if len(states) < len(turns) - 1 and len(carried[role]) < 2:
            return []
        names = self._state_names(states)
        stages = [SizeStage(names[turn], [x], self._units(turns[turn]), turn) for turn, x in states.items()]
        return [*self._start(stages, turns), *stages]

    def _start(self, stages: Sequence[SizeStage], turns: dict[int, list[Node]]) -> list[SizeStage]:
        """What the first turn takes, where the second takes the first's state."""
        (first, second), (state,) = list(turns.values())[:2], stages[0].tensors
        uses = ((node, at) for node in second for at, x in enumerate(node.inputs) if x.key == state.key)
        node, position = next(uses, (None, 0))
        role = next((role for role, x in _roles(second).items() if node and x is node.outputs[0]), None)
        twin = _roles(first).get(role)
        maker = next((each for each in first if each.outputs[0] is twin), None)
        if maker is None or position >= len(maker.inputs):
            return []
        start = self.routes.origin(maker.inputs[position])
        if start.key not in self.routes.backward.totals:
            return []
        return [SizeStage(self._outlined.name(original_tensor(start)), [start], set(), -1)]

    def _state_names(self, states: dict[int, Tensor]) -> dict[int, str]:
        """As they are drawn. If any is not, or is drawn as an expression, all go by one name and their turns."""
        names = {}
        for turn, tensor in states.items():
            maker = self.routes.made_by[tensor.key]
            drawn = self._drawn.get(_identity(maker))
            twin = (drawn or maker).outputs[[each.key for each in maker.outputs].index(tensor.key)]
            names[turn] = self._outlined.name(twin) if drawn and self._outlined.outline.id_of(twin) else ""
        if all(map(_STATE_NAME.fullmatch, names.values())) and len(set(names.values())) == len(names):
            return names
        candidates = *names.values(), name_of(original_tensor(tensor))
        known = next(filter(_STATE_NAME.fullmatch, candidates), "state")
        stem = known.rstrip("0123456789") if "[" not in known else "state"
        return {turn: f"{stem}{turn}" for turn in states}

    def _units(self, nodes: Sequence[Node]) -> set[Unit]:
        drawn = (self._drawn.get(_identity(node)) for node in nodes)
        return {self._outlined.outline.unit_of[each] for each in drawn if each is not None}

    def _boxes(self, node: Node, kinds: Sequence[str]) -> list[Box]:
        around = (box for unit in self._units([node]) for box in self._outlined.boxes.around(unit))
        return [box for box in around if box.kind in kinds]


def _identity(node: Node) -> Hashable:
    return original_node(node), place_of(node), getattr(node, "purpose", "op")


def _roles(nodes: Sequence[Node]) -> dict[Hashable, Tensor]:
    """A turn's tensors, each under a key that its counterpart in another turn has too.

    They are counted from the end, because no gradient may go through the first nodes of the first turn.
    """
    left, roles = Counter(node.type for node in nodes), dict[Hashable, Tensor]()
    for node in nodes:
        left[node.type] -= 1
        roles |= {(node.type, left[node.type], at): each for at, each in enumerate(node.outputs)}
    return roles
