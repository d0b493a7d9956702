"""Why a gradient is None: the first place on the way from a source to the targets where it cannot pass."""

import ast
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from flowlab.engine.backward import Backward, can_have_gradient
from flowlab.engine.gradient_rules import STATE_CHANGE, STOPPED, Blocked
from flowlab.engine.nodes import Node
from flowlab.engine.origins.calls import Call
from flowlab.engine.tensors import Tensor
from flowlab.explain.naming.names import function_word, name_of
from flowlab.explain.naming.source import learner_sites, locate
from flowlab.explain.walks import following, leading_to
from flowlab.messages import say
from flowlab.ops.math.casting import CAST

Cause = Literal[
    "integer_source",  # The source itself is not floating-point.
    "stopped",  # `stop_gradient`, or the argument `stop_gradients`.
    "integer_cast",
    "assigned",  # The path leads through an assignment.
    "no_slope",  # Any other op that passes no gradient, such as argmax.
    "not_watched",  # On a tape: a tensor that nobody asked it to watch,
    "not_trainable",  # a variable that it does not watch by itself,
    "outside_tape",  # a target that was computed outside its block,
    "not_used",  # a variable that nothing in its block used,
    "off_tape",  # or a target that none of the recorded ops lead to.
    "no_path",
]


class Blocker(NamedTuple):
    """What keeps a gradient from one source. `node` is the one to mark, where a node is to blame."""

    kind: Cause
    source: Tensor
    target: Tensor
    node: Node | None = None
    output: Tensor | None = None  # The one that the path takes, if the node has several.

    @property
    def call(self) -> Call | None:
        """The learner's call to look at."""
        if self.node is not None:
            return self.node.call
        is_target = self.kind in ("outside_tape", "not_used", "off_tape", "no_path")
        return self.target.call if is_target else self.source.call

    def sentence(self) -> str:
        """The cause and the fix, in the learner's names."""
        facts = {"source": self.source, "target": self.target, "dtype": self.source.dtype.base_dtype.name}
        if self.node is not None:
            rule = self.node.definition.gradient
            is_discrete = self.output is not None and not can_have_gradient(self.output)
            reason = "blockers.this_output" if is_discrete else "blockers.this_input"
            facts |= {
                "node": name_of(self.node if self.output is None else self.output),
                "op": function_word(self.node.call) or self.node.type,
                "dtype": self.node.outputs[0].dtype.base_dtype.name,
                "reason": say(rule.reason if isinstance(rule, Blocked) else reason),
            }
        return say(f"blockers.{self.kind}", **facts)


def blocker_of(backward: Backward, source: Tensor) -> Blocker:
    """Why this pass found no gradient for `source`, which is a tensor or a variable's handle."""
    target = backward.targets[0]
    if not can_have_gradient(source):
        return Blocker("integer_source", source, target)
    between = leading_to(backward.targets, following(source, backward.nodes))
    for node, output in _closed_gates(between, source, backward):
        return Blocker(_kind_of(node, backward.stops), source, target, node, output)
    unwatched = getattr(backward, "unwatched", None)  # Only a tape's pass has this.
    if unwatched is None:
        return Blocker("no_path", source, target)
    is_watched = all(tensor.key != source.key for tensor in unwatched)
    if not is_watched and source.variable is None:
        return Blocker("not_watched", source, target)
    if not is_watched and not getattr(source.variable, "trainable", True):
        return Blocker("not_trainable", source, target)
    if leading_to(backward.targets, backward.nodes):
        return Blocker("no_path", source, target)
    if _is_outside_tape(target.call):
        return Blocker("outside_tape", source, target)
    return Blocker("off_tape" if is_watched else "not_used", source, target)


def _closed_gates(
    between: Sequence[Node], source: Tensor, backward: Backward
) -> Iterator[tuple[Node, Tensor | None]]:
    """The nodes that the source reaches smoothly and that pass nothing back. Readers of a shape come last."""
    smooth, stopped, readers = {source.key}, {tensor.key for tensor in backward.stops}, []
    used = {tensor.key for tensor in (*backward.targets, *(x for node in between for x in node.inputs))}
    for node in between:
        arriving = [index for index, tensor in enumerate(node.inputs) if tensor.key in smooth]
        if not arriving:
            continue
        rule = node.definition.gradient
        is_closed = isinstance(rule, Blocked) or (
            isinstance(rule, list) and all(index >= len(rule) or rule[index] is None for index in arriving)
        )
        # The one result of a loop or a call that is used need not depend on the source at all.
        taken = [out for out in node.outputs if out.key in used or node.definition.saves]
        onward = [out.key for out in taken if can_have_gradient(out) and out.key not in stopped]
        if not is_closed and onward:
            smooth.update(onward)
        elif isinstance(rule, Blocked) and rule.reason == "blocked.shape_only":
            readers.append((node, None))
        else:
            yield node, taken[0] if node.outputs[1:] and not node.definition.saves else None
    yield from readers


def _kind_of(node: Node, stops: Sequence[Tensor]) -> Cause:
    rule = node.definition.gradient
    if rule is STOPPED or any(out.key == stop.key for out in node.outputs for stop in stops):
        return "stopped"
    if rule is STATE_CHANGE:
        return "assigned"
    return "integer_cast" if node.definition is CAST else "no_slope"


def _is_outside_tape(call: Call | None) -> bool:
    """Whether the source shows that no `with` block of a tape surrounds a call."""
    places = [locate(site) for site in learner_sites(call)]
    blocks = (x for syntax, _, node in places for x in syntax.around(node) if isinstance(x, ast.With))
    is_taped = any("tape" in ast.unparse(item).lower() for block in blocks for item in block.items)
    return bool(places) and not is_taped and all(place.node is not None for place in places)
