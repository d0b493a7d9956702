"""The room that a node needs: its glyph, and to the right of that the label of each tensor that it makes.

Lengths are measured from the middle of the glyph. A box has room for every step, so stepping moves nothing.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

from flowlab.messages import say
from flowlab.scene.diagram import DiagramNode, Output
from flowlab.scene.numbers import shorten
from flowlab.scene.values import ShownValue
from flowlab.view.layout.taps import Tap
from flowlab.view.signs import glyphs, tags
from flowlab.view.svg.pen import LINE_HEIGHT, SHAPE_SIZE, Point, Rect, code_width, prose_width, wrap

NOTE_OVERHANG = 30  # A note under a gradient begins beneath the glyph, where there is room to spare.
LONGEST_NAME = 22
NOW_WIDTH = 28.0
LONGEST_REASON = 120
REASON_WIDTH = 165.0
STAIRS_WIDTH = 36.0
WRITE_HEIGHT = 23.0
GRADIENT_GAP = 4.0
NOTE_GAP = 4.0  # Between a tag and words under it.
UNDER = 32.5


@dataclass(frozen=True)
class Style:
    """What is decided for a whole picture."""

    captioned: bool
    spare_line: bool  # Keep room for a reason, in case an edited feed prunes a node.
    numbered: frozenset[str]  # The nodes that have numbers beside their inputs.
    badged: frozenset[str]  # The variables that say "updated" under their glyph, with no double line.
    writers: frozenset[str]  # The nodes that a double line leaves.
    summed: frozenset[str]  # The tensors whose gradient has a few shares, each with a tag.
    tapped: frozenset[str]  # The turns that a spur comes down to.
    railed: frozenset[str]  # The tensors that run along a loop.
    tight: bool = False  # To save width, a long name may stand over its glyph.


@dataclass(frozen=True)
class Label:
    """One tensor's name, value and gradient."""

    output: Output
    x: float
    y: float
    room: Point  # Of the value's tag.
    gradient_room: Point | None
    heading: tuple[str, str]  # The name and the shape.
    stacked: bool  # The shape has a line of its own, under the name.
    heading_at: Point  # The middle of its last line, from the middle of the tag.
    heading_width: float
    bounds: Rect = Rect(0, 0, 0, 0)
    so_far: bool = False  # An unfinished sum of shares says so.

    @property
    def gradient_y(self) -> float:
        assert self.gradient_room
        return self.room[1] / 2 + GRADIENT_GAP + (3 if self.output.fetched else 0) + self.gradient_room[1] / 2


class Spur(NamedTuple):
    """The upright wire from a rail to a turn."""

    tensor: str
    tap: Tap
    points: tuple[Point, ...]  # From the rail to the arrow's tip.
    room: Rect | None  # Of its tag.


@dataclass(frozen=True)
class NodeFootprint:
    node: DiagramNode
    bounds: Rect
    words: tuple[Rect, ...]  # What is written around the glyph, apart from its labels and the word "now".
    notes: tuple[tuple[float, float, str, str], ...]  # Lines under the glyph: x, y, text, style.
    labels: tuple[Label, ...] = ()
    written: Rect | None = None  # The tag under a variable that says what it holds now.
    badge: Rect | None = None  # Or else the one that says only that it was updated.
    now: float | None = None  # The height of the word "now", if there is room for it.
    spurs: tuple[Spur, ...] = ()

    @property
    def ports(self) -> list[float]:
        """The height of each wire that leaves it: its own, and then the rails that pass it."""
        return ([label.y for label in self.labels] or [0.0]) + [spur.points[0][1] for spur in self.spurs]

    def spur(self, tensor: str) -> Spur | None:
        return next((spur for spur in self.spurs if spur.tensor == tensor), None)

    def rail_port(self, tensor: str) -> int:
        return max(len(self.labels), 1) + [spur.tensor for spur in self.spurs].index(tensor)

    @property
    def under(self) -> float:
        """The height at which a double line passes under it."""
        if self.written:
            return self.written.middle[1]
        return min(max(UNDER, glyphs.size(self.node)[1] / 2 + 12), self.bounds.bottom - 3)

    @property
    def labelled_to(self) -> float:
        """Where its labels end, whatever is written under them."""
        return max((label.bounds.right for label in self.labels), default=self.bounds.right)

    def exit(self, port: int) -> float:
        """Where that wire comes out from behind its label."""
        if (rail := port - max(len(self.labels), 1)) >= 0:
            return self.spurs[rail].points[0][0]
        if not self.labels:
            return glyphs.size(self.node)[0] / 2
        return self.labels[port].x + self.labels[port].room[0] / 2


def stand_in(node: DiagramNode, output: Output) -> str:
    """What a wire shows when it has no value."""
    if node.status not in ("symbolic", "leftover") and output.dtype:
        return "–"
    return say("view.no_value") if output.fetched else output.dtype


def written_text(value: ShownValue) -> str:
    return say("view.updated") if tags.is_grid(value) else shorten(value.text, tags.LONGEST_TEXT)


def measure(node: DiagramNode, style: Style, lead: float = 0) -> NodeFootprint:
    """`lead` lengthens the wire between the glyph and its labels."""
    if node.kind in glyphs.SIGNPOSTS:
        return _signpost(node)
    width, height = glyphs.size(node)
    parts = [Rect.around(0, 0, width, height).grown(5)]
    if node.kind != "summary":
        parts.append(Rect.around(0, -height / 2 - 13, code_width(title(node)) or NOW_WIDTH, LINE_HEIGHT + 2))
    written_around = parts[1:] if title(node) else []
    y = height / 2 + (9 if node.id in style.numbered else 6)  # Clear of a ring.

    # A double line leaves from under a writer and arrives under its variable, where a caption would be.
    lined = node.kind == "state" or node.write is not None or node.id in style.writers
    lined &= node.status in ("ran", "symbolic")
    badged = node.id in style.badged
    lined &= not badged
    is_captioned = style.captioned and not lined and not badged and node.kind not in ("box", "summary")
    captions = [node.caption * is_captioned, _device(node), node.device and say("view.requested")]
    centred = [(shorten(text, LONGEST_NAME), "small") for text in captions if text]
    reason = shorten(node.reason, LONGEST_REASON)
    badge = Rect.around(0, y + 10, prose_width(say("view.updated"), bold=True) + 6, 18) if badged else None
    if badge:
        y, lead = badge.bottom + 1, lead + max(badge.right - width / 2 + 5, 0)
        parts.append(badge)
    overhangs = style.tight and node.id not in style.tapped
    labels, taken = _labels(node, width / 2 + lead, overhangs)
    if max((rect.bottom for rect in taken), default=0) > y + 2 * LINE_HEIGHT + 6:
        # Under so tall a label, words would be far from their glyph. They go beside it, in a narrow column.
        centred += [(line, "reason") for line in wrap(reason, REASON_WIDTH / 2)]
        reason = ""
        words = max((prose_width(text, bold=True) for text, _ in centred), default=0)
        labels, taken = _labels(node, max(width, words - 6) / 2 + lead, overhangs)
    # Under the gradient of a loop's weight, there is room to say "so far".
    so_far = any(label.output.id in style.railed and label.output.gradients[1:] for label in labels[-1:])
    if so_far and not any(each.note for each in labels[-1].output.gradients):
        taken[-1] = taken[-1]._replace(bottom=taken[-1].bottom + LINE_HEIGHT + 2)
        bounds = labels[-1].bounds._replace(bottom=taken[-1].bottom)
        labels = *labels[:-1], replace(labels[-1], so_far=True, bounds=bounds)
    written = None if badged else _written(node, max((rect.bottom for rect in taken), default=0))
    parts += [*taken, *filter(None, [written])]
    if lined:
        clearance = WRITE_HEIGHT / 2 if node.status == "ran" and node.kind != "op" else 5
        y = written.bottom if written else UNDER + clearance
        parts.append(Rect(0, 0, 0, y))

    now = None if node.kind == "summary" or title(node) else -height / 2 - (17 if node.kind == "box" else 14)
    if labels and labels[0].x + labels[0].heading_at[0] - labels[0].heading_width / 2 < NOW_WIDTH / 2 - 4:
        now = None if lined or badged or centred or reason else y + 8
        parts.append(Rect(0, 0, 0, y + 15 if now else 0))

    notes, reason_lines = [], wrap(reason, REASON_WIDTH * (0.6 if style.tight else 1))
    for text, look in [*centred, *((line, "reason start") for line in reason_lines)]:
        length = prose_width(text, bold=look != "small")
        x = min(rect.left for rect in parts) if "start" in look else 0.0
        left = x if "start" in look else -length / 2
        in_the_way = filter(Rect(left, y + 2, left + length + 2, y + LINE_HEIGHT).meets, taken)
        y = max([y, *(rect.bottom + NOTE_GAP for rect in in_the_way)])
        notes.append((x, y + LINE_HEIGHT / 2, text, look))
        written_around.append(Rect(left, y, left + length, y + LINE_HEIGHT))
        y += LINE_HEIGHT
        parts.append(Rect(left, 0, left + length, y))
    if style.spare_line and not node.reason:
        parts.append(Rect(0, 0, 0, y + LINE_HEIGHT))

    around = *written_around, *filter(None, [written, badge])
    return NodeFootprint(node, Rect.covering(parts), around, tuple(notes), labels, written, badge, now)


def _signpost(node: DiagramNode) -> NodeFootprint:
    """Its words stand over the end of its wire."""
    lines = node.symbol.split("\n")
    length, top = max(map(prose_width, lines)), -5 - LINE_HEIGHT * len(lines)
    words = Rect(-length, top, 0, -5) if node.kind == "to" else Rect(0, top, length, -5)
    look = "small end" if node.kind == "to" else "small start"
    notes = tuple((0.0, top + LINE_HEIGHT * (index + 0.5), line, look) for index, line in enumerate(lines))
    return NodeFootprint(node, words._replace(bottom=6), (words,), notes)


def _device(node: DiagramNode) -> str:
    """Its requested device. Of a long name, the end says most."""
    name = node.device if len(node.device) <= LONGEST_NAME else node.device.replace("device:", "")
    return name if len(name) <= LONGEST_NAME else f"…{name[1 - LONGEST_NAME :]}"


def title(node: DiagramNode) -> str:
    """The name above a glyph that has no tensor to carry it."""
    is_said = node.outputs or node.kind in ("box", "summary") or node.name == node.symbol
    return "" if is_said else shorten(node.name, LONGEST_NAME)


def _labels(node: DiagramNode, start: float, tight: bool) -> tuple[tuple[Label, ...], list[Rect]]:
    """The labels, stacked about the glyph's middle, and the room that they take."""
    if node.kind == "summary":
        return (), []
    several = len(node.outputs) > 1
    measured = [_label(node, output, start + 14 * several, tight and not several) for output in node.outputs]
    heights, y = [], 0.0
    for index, (_, rect) in enumerate(measured):
        y += measured[index - 1][1].bottom - rect.top + 2 if index else 0
        heights.append(y)
    labels, taken = [], []
    for (label, rect), height in zip(measured, heights, strict=True):
        shift = height - y / 2
        heading_left = label.x + label.heading_at[0] - label.heading_width / 2
        taken.append(rect.shifted(0, shift))
        labels.append(replace(label, y=shift, bounds=taken[-1]._replace(left=min(rect.left, heading_left))))
    return tuple(labels), taken


def _label(node: DiagramNode, output: Output, start: float, tight: bool) -> tuple[Label, Rect]:
    if output.value:
        room = tags.size(output.value)
    else:
        text = stand_in(node, output)
        length = prose_width(text, bold=output.fetched) + (18 if output.fetched else 8)
        room = (max(24.0, length), tags.HEIGHT) if text else (0, 4)
    sizes = [tags.size(gradient.value) for gradient in output.gradients]
    gradient_room = (max(w for w, _ in sizes), max(h for _, h in sizes)) if sizes else None
    name, shape = shorten(output.name, LONGEST_NAME), shorten(output.shape, LONGEST_NAME + 6)
    if node.folds and len(node.outputs) == 1 and node.folds.shape == output.shape != "":
        # The box says so already.
        name, shape = name if output.named and output.name != node.folds.label else "", ""
    name_width, shape_width = code_width(name), code_width(shape, SHAPE_SIZE)
    stacked = bool(shape and name) and name_width + shape_width > max(room[0] + 20, 64 if tight else 96)
    heading = max(name_width, shape_width) if stacked else name_width + (shape_width + 6 if shape else 0)

    border = 3 if output.fetched else 0
    bare_lead = 11 if node.fetched else 6  # A name with no tag under it has only to clear a double border.
    usual_lead = (
        (bare_lead if not room[0] else 10 if tight else 14) + border + (4 if node.kind == "box" else 0)
    )
    lead = 30 if output.fed and node.status == "cut" else usual_lead  # Room for the scissors.
    pointing = gradient_room[0] / 2 + max(tags.POINT, gradient_room[1] / 5) if gradient_room else 0
    width, height = glyphs.size(node)
    # A heading may overhang a low glyph a little, since it sits above it, unless wires fan out there.
    is_clear_above = height <= glyphs.SIDE + 1 and len(node.outputs) == 1
    overhang = width if tight else 6 if is_clear_above else -8
    # A wide gradient may reach under a variable that has nothing written there.
    is_clear_below = tight and node.kind == "variable" and not (node.write or node.reason or node.device)
    tucked = width if is_clear_below and room[1] > height else 0
    past_glyph = 0 if tight else heading / 2 - overhang
    x = start + max(lead + room[0] / 2, pointing - tucked + (2 if tight else 5), past_glyph)
    half = max(room[0] / 2 + border, gradient_room[0] / 2 if gradient_room else 0)
    heading_x, heading_y = 0.0, -room[1] / 2 - 12 - (3 if output.fed else border)
    if tight and heading / 2 > half + 4:
        heading_x = max(half + 4 - heading / 2, start - overhang + heading / 2 - x)
    if tight and x + heading_x - heading / 2 < width / 2 + 2:
        heading_y = min(heading_y, -height / 2 - (15 if node.kind == "box" else 12))
    label = Label(output, x, 0, room, gradient_room, (name, shape), stacked, (heading_x, heading_y), heading)

    bottom = room[1] / 2 + border
    if gradient_room:
        bottom = label.gradient_y + gradient_room[1] / 2
    elif output.fetched:
        bottom += LINE_HEIGHT + 3
        half = max(half, prose_width(say("view.fetched") if output.value else output.dtype, bold=True) / 2)
    right = x + max(half, heading_x + heading / 2)
    if gradient_room and beside_gradient(output):
        right = max(right, x + gradient_room[0] / 2 + 8 + code_width(beside_gradient(output)))
    if gradient_room and (notes := {each.note for each in output.gradients if each.note}):
        bottom += LINE_HEIGHT + 2
        right = max(right, x - gradient_room[0] / 2 - NOTE_OVERHANG + max(map(prose_width, notes)))
    top = heading_y - 9 - (LINE_HEIGHT if stacked else 0) if heading else -room[1] / 2 - 4
    return label, Rect(x - max(pointing, room[0] / 2), top, right, bottom)


def beside_gradient(output: Output) -> str:
    """A matrix of numbers is named, because the panel's formulas refer to it."""
    last = output.gradients[-1]
    return shorten(last.label, LONGEST_NAME) if last.value.shows_numbers else ""


def _written(node: DiagramNode, labels_bottom: float) -> Rect | None:
    if not (node.write and node.write.value):
        return None
    now = "" if tags.is_grid(node.write.value) else say("view.now_holds")
    width = prose_width(f"{now} ") + prose_width(written_text(node.write.value), bold=True) + 8
    width += STAIRS_WIDTH if node.write.history else 0
    top = max(labels_bottom + 5, 21)
    return Rect(17, top, 17 + width, top + WRITE_HEIGHT)
