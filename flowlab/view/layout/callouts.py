"""What is set beside a wire or a node once the layout is done: a gradient's share, and the flags of marks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from flowlab.messages import say
from flowlab.scene.diagram import Gradient, Mark
from flowlab.scene.numbers import shorten
from flowlab.scene.values import ShownValue
from flowlab.view.layout.folding import Folded
from flowlab.view.layout.placement import PlacedRow
from flowlab.view.layout.routing import Routing, WireRoute
from flowlab.view.signs import glyphs, tags
from flowlab.view.svg.pen import Rect, prose_width

# The same tensor as both operands, as in `x @ x`, has its two edges named.
SIDES = {"1": "view.left_input", "2": "view.right_input"}
LONGEST_FLAG = 40
FLAG_HEIGHT, FLAG_PITCH = 18.0, 20.0
NOTE_DISTANCE = 19.0


@dataclass(frozen=True, eq=False)
class Callout:
    """A share, or a stack of flags. It is about an edge, or else about a node or one of its labels."""

    node: str  # For an edge, its target.
    edge: int | None = None
    output: str | None = None
    flags: tuple[Mark, ...] = ()
    share: Gradient | None = None
    side: int = -1  # The share's label goes above it (-1) or below it (1).

    @cached_property
    def frames(self) -> list[Rect]:
        """Of each tag or flag, around the callout's spot."""
        if self.share:
            frame = Rect.around(0, 0, *tags.size(self.share.value))
            return [frame._replace(left=frame.left + 3 - tags.POINT)]
        top = -FLAG_PITCH * (len(self.flags) - 1) / 2
        widths = [prose_width(flag_words(mark), bold=True) + 12 for mark in self.flags]
        return [Rect.around(0, top + FLAG_PITCH * at, width, FLAG_HEIGHT) for at, width in enumerate(widths)]

    @cached_property
    def room(self) -> Rect:
        if self.share and self.share.label:
            note = Rect.around(0, self.side * NOTE_DISTANCE, prose_width(self.share.label), 12)
            return Rect.covering([*self.frames, note])
        return Rect.covering(self.frames)


def marks_in(row: Folded, marks: Iterable[Mark]) -> list[Mark]:
    """A mark on an edge is in the row where the edge ends."""

    def is_here(name: str) -> bool:
        return name in row.shown_by and row.source_of(name).kind not in glyphs.SIGNPOSTS

    return [mark for mark in marks if mark.on in row.shown_by and is_here(mark.to or mark.on)]


def callouts_of(placement: PlacedRow, routes: list[WireRoute], marks: Sequence[Mark]) -> list[Callout]:
    """Those on edges come first, since they have the fewest places to go. A flag takes a share's place."""
    on_edges: dict[int, list[Mark]] = defaultdict(list)
    on_nodes: dict[tuple[str, str | None], list[Mark]] = defaultdict(list)
    for mark in (mark for mark in marks if mark.label):
        name = placement.folded.shown_by[mark.on]
        if mark.brief is not None and name in placement.folded.contents:
            if not mark.brief:
                continue
            mark = replace(mark, label=mark.brief)
        if mark.to is None:
            is_labelled = any(label.output.id == mark.on for label in placement.footprints[name].labels)
            said = on_nodes[name, mark.on if is_labelled else None]
        elif (index := _marked_edge(placement, routes, mark)) is not None:
            said = on_edges[index]
        else:
            continue
        if all(mark.label != other.label for other in said):  # A folded box says each thing once.
            said.append(mark)
    hidden = {mark.on for mark in marks if mark.hides == "gradient"}
    found = [Callout(routes[index].edge.target, index, flags=tuple(said)) for index, said in on_edges.items()]
    for index, value in placement.folded.shares.items():
        route = routes[index]
        if index not in on_edges and route.edge.gradient:
            shown = ShownValue("?") if route.edge.source in hidden else value
            share = Gradient(shown, route.edge.gradient.step, _note(route))
            found.append(Callout(route.edge.target, index, share=share, side=route.side or -1))
    found += [Callout(name, output=output, flags=tuple(said)) for (name, output), said in on_nodes.items()]
    return found


def numbered(placement: PlacedRow, routing: Routing, callouts: Iterable[Callout]) -> list[WireRoute]:
    """The edges whose label stands at their arrow, and not with their share."""
    noted = {each.edge for each in callouts if each.share and each.share.label}
    labelled = (route for at, route in enumerate(routing.edges) if route.edge.label and at not in noted)
    return [each for each in labelled if placement.folded.nodes[each.edge.target].status not in glyphs.PRUNED]


def flag_words(mark: Mark) -> str:
    return shorten(mark.label, LONGEST_FLAG)


def _note(route: WireRoute) -> str:
    label = route.edge.label
    if route.twin and route.side and label in SIDES:
        return say(SIDES[label])
    return label if route.twin or label[2:] else ""


def _marked_edge(placement: PlacedRow, routes: list[WireRoute], mark: Mark) -> int | None:
    """The edge of the marked tensor, or else one from the box that hides it."""
    shown_by = placement.folded.shown_by
    ends = shown_by[mark.on], shown_by.get(mark.to or "")
    between = [at for at, each in enumerate(routes) if (shown_by[each.edge.source], each.edge.target) == ends]
    return min(between, key=lambda index: routes[index].edge.source != mark.on, default=None)
