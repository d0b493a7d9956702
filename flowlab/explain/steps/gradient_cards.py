"""The cards of one backward step, and what they share: the names, and one scale for all of its heat maps."""

import math
from dataclasses import replace

from flowlab.engine.backward import Backward
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.explain.naming.names import bracketed, derivative
from flowlab.explain.runs.outlined import NOT_COMPUTED, OutlinedRun
from flowlab.explain.runs.timeline import Arrival, Back
from flowlab.explain.steps.cards import row_of
from flowlab.explain.wording import abridged, circled, code, listed
from flowlab.messages import say
from flowlab.ops.linalg.matrix_product import MAT_MUL
from flowlab.scene.blocks import Card, Derivative
from flowlab.scene.numbers import SIGNIFICANT_DIGITS, number
from flowlab.scene.scale import largest_magnitude
from flowlab.scene.values import ShownValue

# In a longer run each gradient keeps its own scale, so that it is summarised once and the view comes quickly.
MOST_SCALED_STEPS = 120
NUDGE = 0.001
MOST_UPSTREAMS = 2


class GradientCards:
    def __init__(self, moment: Back, outlined: OutlinedRun) -> None:
        self.moment, self.outlined = moment, outlined
        self.target = outlined.target_name(moment.backward)
        pairs = (pair for x in moment.visits for pair in zip(x.node.outputs, x.upstreams, strict=True))
        reached = {output.key: (output, each) for output, each in pairs if each is not None}
        # The unit's outputs that a gradient comes back from, each with that gradient.
        at_outputs = [reached[x.key] for x in moment.unit.outputs if x.key in reached]
        self._upstreams = at_outputs if at_outputs[1:] else [*reached.values()][:1]
        self.outputs = [output for output, _ in self._upstreams]
        self.output, self.gradient = self._upstreams[0]
        tensors = self.gradient, *(arrival.share.value for arrival in moment.arrivals)
        arrays = [array for tensor in tensors if (array := outlined.value(tensor)) is not None and array.ndim]
        is_long = len(outlined.timeline.moments) > MOST_SCALED_STEPS
        self._scale = None if is_long else largest_magnitude(*arrays)

    def shown(self, gradient: Array | None, digits: int = SIGNIFICANT_DIGITS) -> ShownValue:
        return NOT_COMPUTED if gradient is None else self.outlined.summary(gradient, self._scale, digits)

    def upstreams(self, *, as_g: bool = False) -> list[Card | str]:
        """The gradient that arrives at each output."""
        return row_of(range(len(self.outputs)), lambda at: self.upstream(as_g=as_g, which=at), MOST_UPSTREAMS)

    def upstream(self, digits: int = SIGNIFICANT_DIGITS, *, as_g: bool = False, which: int = 0) -> Card:
        """The gradient that arrives at one output. A formula calls it G."""
        name, unit_of = self.outlined.name, self.outlined.outline.unit_of
        output, gradient = self._upstreams[which]
        users = list(dict.fromkeys(name(unit_of[each.visit.node]) for each in self.arrivals_at(output)))
        value = self.shown(self.outlined.value(gradient), digits)
        note = say("steps.came_from", names=listed(users, 2)) if users else say("steps.from_start")
        if as_g and value.cells:
            return upstream_card("`G`", value, code(derivative(self.target, name(output))))
        card = upstream_card(partial_of(self.target, name(output)), value, "" if value.cells else note)
        return replace(card, title=f"{card.title} `G`") if as_g else card

    def downstream(
        self, arrival: Arrival, gradient: Array, note: str = "", digits: int = SIGNIFICANT_DIGITS
    ) -> Card:
        """The share that leaves for one input."""
        via, value = self._via(arrival), self.shown(gradient, digits)
        if not value.cells:
            note = note or say("steps.one_share" if via else "steps.whole_gradient")
        card = downstream_card(partial_of(self.target, self.outlined.name(arrival.tensor), via), value, note)
        if not via or not value.cells or value.is_large:
            return card
        # Over a grid there is no room for "via", and a share is not the whole.
        own = self.moment.arrivals if self.moment.visits[1:] else [arrival]  # A call's shares leave as one.
        places = [at for at, x in enumerate(self.arrivals_at(arrival.tensor)) if any(x is y for y in own)]
        return replace(card, title=f"{card.title} {' + '.join(map(circled, places))}", symbol="")

    def fraction(self, arrival: Arrival) -> str:
        """A share in a line of text: "∂loss/∂pred via size"."""
        return f"{derivative(self.target, self.outlined.name(arrival.tensor))} {self._via(arrival)}".rstrip()

    def is_shared(self, tensor: Tensor) -> bool:
        """Whether the tensor's gradient is a sum that the learner can see."""
        arrivals = self.arrivals_at(tensor)
        is_inside_one_call = len(self.moment.visits) > 1 and arrivals[0].moment == arrivals[-1].moment
        return tensor.key in self.moment.backward.seeds or (len(arrivals) > 1 and not is_inside_one_call)

    def arrivals_at(self, tensor: Tensor) -> list[Arrival]:
        """Every share of the tensor's gradient, from this step and from others."""
        return self.outlined.timeline.arrivals_at(self.moment.backward, tensor)

    def _via(self, arrival: Arrival) -> str:
        names = abridged(list(map(self.outlined.name, self.outputs)), 1)
        return say("steps.via", name=names) * self.is_shared(arrival.tensor)


def partial_of(of: str, by: str, via: str = "") -> Derivative:
    return Derivative(bracketed(of), bracketed(by), via)


def upstream_card(symbol: Derivative | str, value: ShownValue, note: str = "") -> Card:
    return Card(say("steps.upstream"), symbol, value, note, "backward")


def downstream_card(symbol: Derivative, value: ShownValue, note: str = "") -> Card:
    return Card(say("steps.downstream"), symbol, value, note, "backward", solid=True)


def transposed_operand(arrival: Arrival, outlined: OutlinedRun) -> tuple[Array, Card] | None:
    """Back through a plain `a @ b` is G @ bᵀ or aᵀ @ G. This is that other matrix, and its card with no value."""
    node, upstream = arrival.visit.node, arrival.visit.upstreams[0]
    if node.definition is not MAT_MUL or any(node.attrs.values()) or upstream is None:
        return None
    other = node.inputs[1 - arrival.position]
    matrix, gradient = outlined.value(other), outlined.value(upstream)
    if matrix is None or gradient is None or not matrix.ndim == gradient.ndim == 2:
        return None
    return matrix.T, Card(say("steps.local"), code(f"{bracketed(outlined.name(other))}ᵀ"))


def slope_sentence(
    slope: float, tensor: Tensor, backward: Backward, outlined: OutlinedRun, **names: str
) -> str:
    """What one number of a whole gradient says about the target, if it is truly its slope."""
    weight = outlined.weight(backward, backward.targets[0])
    is_plain = len(backward.targets) == 1 and weight is not None and weight.size == 1 and weight == 1
    is_hidden = outlined.key(tensor) in outlined.timeline.partly_hidden(backward)
    if not is_plain or is_hidden or not math.isfinite(slope):
        return ""
    key = "steps.slope_up" if slope > 0 else "steps.slope_down" if slope < 0 else "steps.slope_flat"
    return say(key, nudge=NUDGE, change=number(abs(slope) * NUDGE), **names)
