"""An objective with its loops, branches and calls opened, so that an experiment can reach inside them."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from flowlab.engine.errors import OpError
from flowlab.engine.nodes import Node
from flowlab.engine.primitives import CONST
from flowlab.engine.tensors import Operand, Tensor
from flowlab.engine.values import Array, Value
from flowlab.experiments.objective import Objective
from flowlab.experiments.subjects import element_of, is_inside
from flowlab.explain.boxes.local_names import repeat_marks
from flowlab.explain.elements.computation import Index
from flowlab.explain.naming.names import path_in_result
from flowlab.explain.outline.ownership import is_handed_on
from flowlab.explain.outline.units import Unit
from flowlab.explain.places import Place, PlacedNode, PlacedTensor, iterations_in, original_tensor
from flowlab.explain.runs.counterparts import drawn_names, turns_of
from flowlab.explain.runs.results import array_in
from flowlab.explain.runs.turn_names import stem_of
from flowlab.explain.runs.unrolling import END_ITERATIONS, Unrolled
from flowlab.explain.walks import tensors_of
from flowlab.messages import fail
from flowlab.ops.variables.access import READ


def opened_for(objective: Objective, thing: Any, *, only_inside: bool = False) -> Objective:
    """The objective in the form that says most about a tensor. `only_inside` opens it only if it must."""
    opened = None if isinstance(objective, UnrolledObjective) else _opened(objective)
    if opened is None or not (copies := opened.copies(thing)):
        return objective
    if (edge := copies[0]).place:
        return opened
    if only_inside or objective.iteration is not None:
        return objective
    # A branch that was not taken gives zeros, and is the reason for them.
    return opened if _has_gradient(opened, edge) or not _has_gradient(objective, edge.original) else objective


def _opened(objective: Objective) -> "UnrolledObjective | None":
    """None if there is nothing to open, or if some value is not to be had."""
    with suppress(ValueError, OpError):
        nodes = objective.way_back
        has_holders = any(node.definition.saves for node in nodes)
        if has_holders and all(each.key in objective.values for each in tensors_of(nodes)):
            return UnrolledObjective(objective)
    return None


def _has_gradient(objective: Objective, edge: Tensor) -> bool:
    return objective.backpropagate([edge]).backward.gradients[0] is not None


class UnrolledObjective(Objective):
    """Its tensors and nodes are placed copies. Those of the top level have their originals' keys."""

    def __init__(self, closed: Objective, ends: int = END_ITERATIONS) -> None:
        vars(self).update({name: x for name, x in vars(closed).items() if not hasattr(Objective, name)})
        self._closed, self._baselines = closed, {}
        self.unrolled = Unrolled(closed.way_back, closed.values, closed.targets, ends)
        self.targets, self.values = list(self.unrolled.results), self.unrolled.values
        self.way_back, before_feeds = self.unrolled.nodes, set(closed.nodes)
        self.nodes = [node for node in self.unrolled.nodes if node.outermost in before_feeds]
        self.sources = [self.unrolled.copies(each)[0] for each in closed.sources]
        self.skipped = [(each.first, each.last) for each in self.unrolled.skipped]

    # Names and values.

    def name(self, tensor: Tensor, index: Index = ()) -> str:
        name, turns = self.name_and_turns(tensor)
        return f"{name}{list(index) if index else ''}{turns}"

    def name_and_turns(self, tensor: Tensor) -> tuple[str, str]:
        """The picture's name for it. If that leaves the turn open, also what follows an index: " (t = 2)"."""
        name = self._names.get(tensor.key) or super().name(original_tensor(tensor))
        if not isinstance(tensor, PlacedTensor) or not iterations_in(place := self._place(tensor)):
            return name, ""
        if drawn := self._drawn_names.get((tensor.original.key, place)):
            return drawn, ""
        return stem_of(tensor) or name, f" ({turns_of(place)})"

    @cached_property
    def _drawn_names(self) -> dict[tuple[int, Place], str]:
        return drawn_names(self.recorded.outlined)

    @property
    def target_name(self) -> str:
        return self._closed.target_name

    def array(self, tensor: Tensor) -> Array:
        value = array_in(tensor.value) if is_inside(tensor) else None
        return self._closed.array(original_tensor(tensor)) if value is None else value

    def copies(self, thing: Any) -> list[PlacedTensor]:
        """The tensor that an object or a name stands for, at each place where it was computed."""
        if isinstance(thing, PlacedTensor):  # It may be the picture's, which was unrolled by itself.
            alike = (each for each in self.unrolled.copies(thing.original) if each.place == thing.place)
            return [thing] if thing.key in self.values else list(alike)[-1:]
        if isinstance(thing, str) and (named := self._named(thing)):
            top = [x for x in self._closed.edges if self._closed.name(x) == thing]
            return self.unrolled.copies(top[0]) if top else named
        with suppress(ValueError, KeyError, TypeError):
            element = thing.edge if isinstance(thing, Operand) else element_of(self.recorded, thing)
            tensors = element.outputs[:1] if isinstance(element, Node) else [element]
            return [copy for each in tensors for copy in self.unrolled.copies(each)]
        return [each for each in self._inner if self._names[each.key] == thing]

    def _named(self, name: str) -> list[PlacedTensor]:
        """The picture also names what a cell keeps to itself, such as its gates."""
        made = (each for node in self.unrolled.nodes if node.place for each in node.outputs)
        drawn = (each for each in made if self._drawn_names.get((each.original.key, each.place)) == name)
        return [each for each in self._inner if self.name(each) == name] or list(drawn)[-1:]

    def tensor(self, thing: Any) -> Tensor:
        """By default, as it was computed last."""
        copies = self.copies(thing)
        if not copies or isinstance(thing, Node):
            return self._closed.tensor(thing)
        if self.iteration is None or not copies[0].place:
            return copies[-1]
        numbers = list(map(self._iterations, copies))
        wanted = tuple(self.iteration) if isinstance(self.iteration, tuple | list) else (self.iteration,)
        if found := [each for each, at in zip(copies, numbers, strict=True) if at == wanted]:
            return found[-1]
        if not numbers[0]:
            raise fail(ValueError, "experiments.not_in_loop", tensor=copies[0])
        if any(first <= each <= last for first, last in self.skipped for each in wanted if type(each) is int):
            first, last = self.skipped[0]
            raise fail(ValueError, "experiments.iterations_skipped", first=first, last=last)
        low, high = (str(each if each[1:] else each[0]) for each in (numbers[0], numbers[-1]))
        facts = {"tensor": copies[0], "given": repr(self.iteration), "first": low, "last": high}
        raise fail(ValueError, "experiments.bad_iteration", **facts)

    def _iterations(self, tensor: PlacedTensor) -> tuple[int, ...]:
        return iterations_in(self._place(tensor))

    def _place(self, tensor: PlacedTensor) -> Place:
        """What skipped iterations give is what the last of them gave."""
        place, maker = tensor.place, self.unrolled.made_by.get(tensor.key)
        last = next((x.last for x in self.unrolled.skipped if x.node is maker), None)
        return place if last is None else (*place[:-1], place[-1]._replace(iteration=last))

    @cached_property
    def _names(self) -> dict[int, str]:
        """Numbered where iterations do not tell them apart, as in two calls of one function."""
        labels = {x.key: (self._closed.name(x.original), self._iterations(x)) for x in self._inner}
        marks = repeat_marks(list(labels.values()))
        return {key: name + mark for (key, (name, _)), mark in zip(labels.items(), marks, strict=True)}

    # What lies on the way to the targets.

    @cached_property
    def edges(self) -> list[Tensor]:
        top = (copy for each in self._closed.edges for copy in self.unrolled.copies(each))
        return sorted([*top, *self._inner], key=self.position)

    @cached_property
    def _inner(self) -> list[PlacedTensor]:
        """The floats inside that the learner's calls gave, and those that one iteration hands to the next."""
        inlets = (node for node in self.unrolled.nodes if node.purpose in ("inlet", "outlet", "skipped"))
        handed = {self.edge(each).key for node in inlets for each in node.inputs}
        return [
            each
            for node in self.unrolled.nodes
            if node.place and node.definition is not CONST and not _passes_on(node)
            for each in node.outputs
            if each.dtype.is_floating and each.value.size
            if each.key in handed or path_in_result(each.original) is not None
        ]

    def stands_for(self, tensor: Tensor) -> Tensor | None:
        node = self.unrolled.made_by.get(tensor.key)
        if node is not None and node.place:
            return node.inputs[0] if _passes_on(node) else None
        drawn = super().stands_for(tensor)
        return None if drawn is None else next(iter(self.unrolled.copies(drawn)), None)

    def maker(self, tensor: Tensor) -> Unit | None:
        return self._units.get(self.edge(tensor).key)

    @cached_property
    def _units(self) -> dict[int, Unit]:
        """By the keys of what they make. Inside, each of the learner's calls is one at each place."""
        units, makers, drawn = dict[object, Unit](), dict[int, Unit](), {each.key for each in self.edges}
        for node in self.unrolled.nodes:
            if node.outputs and not (node.place and _passes_on(node)):
                group = (node.place, node.call) if node.place else super().maker(node.outputs[0])
                unit = units.setdefault(group, Unit("op", node.call))
                unit.main = node
                unit.nodes.append(node)
                unit.outputs += [each for each in node.outputs if each.key in drawn]
                makers |= {each.key: unit for each in node.outputs}
        return makers

    def position(self, tensor: Tensor) -> int:
        return self._positions.get(tensor.key, -1)

    @cached_property
    def _positions(self) -> dict[int, int]:
        return {key: at for at, key in enumerate(self.unrolled.made_by)}

    def rerun(self, edge: Tensor, index: Index, step: float, **how: Any) -> dict[int, Value]:
        """Where the change leads down another branch, or to more iterations, only the graph itself can follow."""
        if is_inside(edge) or not self.skipped:
            with suppress(*[] if is_inside(edge) else [OpError]):
                changed = super().rerun(edge, index, step, **how)
                decided = (each for each in self.unrolled.decisions if each.key in changed)
                if all(np.array_equal(changed[each.key], each.value) for each in decided):
                    return changed
        if is_inside(edge):
            raise fail(ValueError, "experiments.other_way")
        if how.get("only") is not None:
            how["only"] = [node.outermost for node in how["only"]]
        return self._closed.rerun(original_tensor(edge), index, step, **how)


def _passes_on(node: PlacedNode) -> bool:
    """Whether it is a read, or a copy that the learner did not ask for."""
    return node.definition is READ or is_handed_on(node)
