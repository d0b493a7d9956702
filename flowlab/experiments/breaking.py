"""Backpropagation with one node's rule replaced, beside the right answer and the measured one."""

import copy
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

from flowlab.engine.backward import backpropagate
from flowlab.engine.gradient_rules import Joint
from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.experiments.checking import GradientCheck
from flowlab.experiments.declaring import Experiments, button, has_gradients, trace_method
from flowlab.experiments.forms import Setup
from flowlab.experiments.learner_rules import pull, takes, wants_output
from flowlab.experiments.objective import Objective
from flowlab.experiments.subjects import element_of
from flowlab.experiments.unrolled_objective import UnrolledObjective, opened_for
from flowlab.explain.outline.units import SOURCES
from flowlab.explain.places import PlacedTensor, original_node
from flowlab.messages import fail, say
from flowlab.ops.slopes import constant_slope, has_slopes
from flowlab.scene.blocks import Panel, Text
from flowlab.scene.numbers import number
from flowlab.scene.scene import Aside

FAULTS = {"flip": -1.0, "double": 2.0, "zero": 0.0}  # What each multiplies the right gradient by.


class BrokenGradient(GradientCheck):
    """The check of a backward pass in which `node` followed another rule.

    `right` has, for each of `rows`, the gradient that the node's own rule gives.
    """

    def __init__(self, objective: Objective, thing: Any, rule: Any = "flip", sources: Any = None) -> None:
        objective = opened_for(objective, thing, only_inside=True)
        nodes = _nodes_for(objective, thing)
        self.node, self._rule = original_node(nodes[0]), rule
        super().__init__(objective, sources, {node: _broken(node, rule) for node in nodes})
        self.right = [float(self._gradient(edge, right=True)[row.index]) for edge, row in self._in_order]

    def _aside(self) -> Aside:
        rule = self._rule
        if isinstance(rule, Real):
            fault = say("experiments.fault_slope", slope=number(rule))
        else:
            fault = say(f"experiments.fault_{rule if isinstance(rule, str) else 'own'}")
        compared = self._table({"right_rule": self.right, "broken_rule": [row.gradient for row in self.rows]})
        verdict = Text(say("experiments.break_unseen"), icon="ran") if self.passed else self._verdict()
        blocks = verdict, *compared, self._method()
        title = say("experiments.break_title", node=self._node_name(self.node), fault=fault)
        marks = self._marks(self.node, "error", say("experiments.broken_rule"))
        others = [mark for mark in self._flags() if mark.on not in {each.on for each in marks}]
        return Aside(Panel(title, blocks), (*marks, *others))


@trace_method
def break_gradient(
    self: Experiments, node: Any, rule: Any = "flip", *, sources: Any = None, of: Any = None
) -> BrokenGradient:
    """Backpropagate with one node's rule replaced, and let the numerical check find it.

    `rule` is "flip", "double" or "zero"; a number, as the local derivative; or `rule(upstream, *inputs)`.
    """
    return BrokenGradient(Objective(self._recorded, of), node, rule, sources)


@button("break", order=6, needs=has_gradients)
def _answer(setup: Setup) -> BrokenGradient:
    inside = [each for each in setup.edges if isinstance(each, PlacedTensor)]
    offered = [*inside, *filter(setup.outline.id_of, _breakable(setup.objective))]
    tensor = setup.tensor(offered, lambda: offered[len(offered) // 2], "node")
    rules = {name: say(f"experiments.fault_{name}") for name in FAULTS}
    rule = setup.choice("rule", rules | {"one": say("experiments.fault_slope", slope=1)}, "flip")
    return BrokenGradient(setup.objective, tensor, rule if rule in FAULTS else 1)


def _breakable(objective: Objective) -> list[Tensor]:
    """The drawn tensors whose nodes a gradient passes through."""
    reached = objective.backpropagate_to_feeds(objective.sources).backward
    maker = objective.outlined.outline.maker
    passed = {out.key for visit in reached.visits if visit.shares for out in visit.node.outputs}
    return [x for x in objective.edges if x.key in passed and (unit := maker(x)) and unit.role not in SOURCES]


def _broken(node: Node, rule: Any) -> Node:
    broken = copy.copy(node)
    broken.definition = copy.copy(node.definition)
    broken.definition.gradient = Joint("", _replacement(node, rule))
    return broken


def _nodes_for(objective: Objective, thing: Any) -> Sequence[Node]:
    """A node inside a loop is broken in every iteration."""
    if isinstance(objective, UnrolledObjective):
        made = [objective.unrolled.made_by[each.key] for each in objective.copies(thing)]
        if made[0].purpose != "op" or not made[0].inputs:
            raise fail(ValueError, "experiments.not_breakable", thing=made[0], target=objective.target_name)
        return made
    element = element_of(objective.recorded, thing)
    node = element if isinstance(element, Node) else objective.outlined.outline.made_by.get(element.key)
    if node is None or not node.inputs or node not in objective.nodes:
        raise fail(ValueError, "experiments.not_breakable", thing=element, target=objective.target_name)
    return [node]


def _replacement(node: Node, rule: Any) -> Callable[..., Sequence[Tensor | None]]:
    """The new rule, in the form that takes all of a node's inputs at once."""

    def own_shares(upstreams: Sequence[Any], wanted: Sequence[bool]) -> list[Tensor | None]:
        outputs = [out for out, g in zip(node.outputs, upstreams, strict=True) if g is not None]
        inputs = [each for each, is_wanted in zip(node.inputs, wanted, strict=True) if is_wanted]
        visits = backpropagate([node], outputs, inputs, [g for g in upstreams if g is not None]).visits
        shares = visits[0].shares if visits else {}
        return [shares[at].value if at in shares else None for at in range(len(wanted))]

    def scaled(upstreams: Sequence[Any], _: Node, wanted: Sequence[bool]) -> list[Tensor | None]:
        shares = own_shares(upstreams, wanted)
        return [x * FAULTS[rule] if x is not None and x.dtype.is_floating else x for x in shares]

    def sloped(upstreams: Sequence[Any], _: Node, wanted: Sequence[bool]) -> list[Tensor | None]:
        slope = constant_slope(float(rule))
        return [slope.share(upstreams[0], node, at).value if x else None for at, x in enumerate(wanted)]

    def written(upstreams: Sequence[Any], _: Node, wanted: Sequence[bool]) -> list[Tensor | None]:
        name, tensors = node.learner_name(), (*node.inputs, node.outputs[0])
        shares = own_shares(upstreams, wanted)
        for at, function in enumerate(functions):
            if function is not None and wanted[at]:
                shares[at] = pull(function, name, at, tensors[at].learner_name(), upstreams[0], *tensors)
        return shares

    if isinstance(rule, str) and rule in FAULTS:
        return scaled
    if isinstance(rule, Real) and not isinstance(rule, bool):
        if not has_slopes(node):
            raise fail(ValueError, "experiments.no_slope", node=node)
        return sloped
    functions = list(rule) if isinstance(rule, list | tuple) else [rule]
    if not all(each is None or callable(each) for each in functions) or not any(functions):
        raise fail(ValueError, "experiments.bad_rule", given=repr(rule))
    count = len(node.inputs) + 1
    fits = (takes(each, count + wants_output(each)) for each in functions if each)
    if len(functions) > len(node.inputs) or not all(fits):
        names = ", ".join(map(node.definition.input_name, range(len(node.inputs))))
        raise fail(TypeError, "experiments.rule_signature", node=node, inputs=names)
    return written
