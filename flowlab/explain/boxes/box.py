"""A box, and all the boxes of one outline."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from flowlab.engine.tensors import Tensor
from flowlab.explain.boxes.stints import Stint
from flowlab.explain.outline.units import Unit
from flowlab.explain.walks import grouped
from flowlab.scene.diagram import GroupKind

CALL_KINDS = "call", "layer", "turn"


@dataclass(eq=False)
class Box:
    """Some units that fold into one. Its group in a diagram has the same `id`."""

    id: str
    label: str  # "fc1", "t = 2"
    kind: GroupKind
    parent: "Box | None" = None
    folded: bool = False
    reason: str = ""
    holds_gradients: bool = False
    applies_gradients: bool = False  # Of a loop that does an optimizer's work.
    subtitle: str = ""  # "Dense, relu"
    turn: int | None = None  # Of a turn: the number that the names of its values take.
    stints: list[Stint] = field(default_factory=list)  # What it stands for, outermost first.
    is_shared: bool = False  # Whether a box beside it reads the same weights.
    stem: str = ""  # The label that it has in common with such boxes: the `critic` of `critic(real)`.
    units: list[Unit] = field(default_factory=list)  # In order, with those of the boxes inside it.
    outputs: list[Tensor] = field(default_factory=list)  # What it computes for others. The chief one is last.
    weights: list[Tensor] = field(default_factory=list)  # The variables that it reads, wherever drawn.

    @property
    def is_update(self) -> bool:
        return any(box.applies_gradients for box in boxes_to(self))

    @cached_property
    def declared_weights(self) -> list[Tensor] | None:
        """The weights that its layer says it has, if it says."""
        enclosure = next((stint.enclosure for stint in self.stints if stint.kind in ("call", "layer")), None)
        weights = enclosure.weights() if enclosure and enclosure.weights else None
        return None if weights is None else [each.edge for each in weights]


def boxes_to(box: Box | None) -> list[Box]:
    """A box and those around it, outermost first."""
    return [] if box is None else [*boxes_to(box.parent), box]


class Boxes:
    """Iterating gives every box, each before those inside it, in the order they were made."""

    def __init__(self, innermost: Mapping[Unit, Box | None]) -> None:
        self._around = {unit: boxes_to(box) for unit, box in innermost.items()}
        self._all = {box: None for around in self._around.values() for box in around}
        self._inside = grouped(self._all, lambda box: box.parent)

    def turns_around(self, unit: Unit) -> list[Box]:
        return [box for box in self.around(unit) if box.kind == "turn"]

    def __iter__(self) -> Iterator[Box]:
        return iter(self._all)

    def around(self, unit: Unit) -> list[Box]:
        """The boxes that a unit is in, outermost first."""
        return self._around.get(unit, [])

    def inside(self, box: Box | None) -> list[Box]:
        """The boxes directly inside one, such as a loop's turns. None stands for the whole picture."""
        return list(self._inside.get(box, ()))
