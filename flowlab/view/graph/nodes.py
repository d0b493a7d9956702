"""One node as SVG: its glyph, the labels of its tensors, and whatever is pointed out on it."""

from collections.abc import Sequence
from dataclasses import dataclass

from flowlab.messages import say
from flowlab.scene.diagram import DiagramNode, Mark
from flowlab.scene.numbers import shorten
from flowlab.view.graph.wires import wire_tone
from flowlab.view.layout import node_sizes
from flowlab.view.layout.node_sizes import Label, NodeFootprint
from flowlab.view.markup import Json, Markup, classes, join, tag
from flowlab.view.signs import glyphs, tags
from flowlab.view.step_markup import Clock, at, before, since
from flowlab.view.svg import charts
from flowlab.view.svg.pen import LINE_HEIGHT, Rect, code_width, moved, path, rectangle, write

MOST_NAMED_STEPS = 80  # In one box. The panel names the op of a larger one.
PHASE_TONES = {"forward": "forward", "backward": "backward", "update": "state", "pass": "forward"}


@dataclass(frozen=True)
class Setting:
    """What a node's drawing depends on, besides the node."""

    clock: Clock
    now: Sequence[int]  # The steps at which it is the current node.
    marks: Sequence[Mark]  # On the node, or on anything inside it.
    opens: bool
    shaded: bool  # It stands on a group's grey ground.
    interactive: bool


def draw_node(footprint: NodeFootprint, setting: Setting) -> Markup:
    node, clock = footprint.node, setting.clock
    notes = [write(x, y, text, *style.split()) for x, y, text, style in footprint.notes]
    if node.kind in glyphs.SIGNPOSTS:
        return tag("g.signpost", notes)
    labelled = {label.output.id for label in footprint.labels}
    own_marks = [mark for mark in setting.marks if mark.on not in labelled and not mark.hides]
    backward = [step for step in setting.now if clock.steps[step].phase == "backward"]
    look = clock.styled(
        "glyph", glyphs.tone_of(node), node.status, ahead=before(node.step), returned=at(*backward)
    )
    ring = glyphs.ring(node, 7) if node.fetched and node.kind != "summary" else None
    glyph, named = tag("g", glyphs.draw(node, opens=setting.opens), ring, **look), node_sizes.title(node)
    handle: Json = {"data_id": node.id, "data_folds": setting.opens}
    ringed = [mark for mark in own_marks[:1] if not mark.steps]
    return join(
        [_stem(node, label, setting) for label in footprint.labels],
        tag("g", glyph, **handle if setting.interactive else {}),
        write(0, -glyphs.size(node)[1] / 2 - 14, named, "name") if named else None,
        notes,
        [moved(label.x, label.y, _label(node, label, setting)) for label in footprint.labels],
        _written(footprint, clock),
        _now(footprint, setting, None if own_marks else footprint.now),
        [tag("g.marked", glyphs.ring(node, 9), class_=classes(mark.tone)) for mark in ringed],
    )


def _stem(node: DiagramNode, label: Label, setting: Setting) -> Markup:
    """The wire from the glyph to a label, which a feed cuts."""
    start, end = glyphs.size(node)[0] / 2, label.x - label.room[0] / 2
    idle = node.status in glyphs.PRUNED
    bend = ("C", start + 14, 0, start + 4, label.y, start + 20, label.y) if label.y else ()
    tones = ("pruned", node.status) if idle else (wire_tone(node),)
    returned = since(label.output.gradients[-1].step) if label.output.gradients else []
    look = setting.clock.styled(*tones, ahead=before(node.step), returned=returned)
    wire = tag("g", path("M", start - 1, 0, *bend, "H", end, style="wire"), **look)
    cut = label.output.fed and idle
    return join(wire, path("M", end - 19, label.y + 7, "l5-14m5 0l-5 14", style="scissors") if cut else None)


def _label(node: DiagramNode, label: Label, setting: Setting) -> Markup:
    output, (name, shape) = label.output, label.heading
    marks = [mark for mark in setting.marks if mark.on == output.id]
    hidden = {mark.hides for mark in marks}
    x, y = label.heading_at
    dim = node.status in glyphs.PRUNED and not output.fed
    style = classes("name", dim and "dim") if output.named else classes("expression")
    name_span, shape_span = tag("tspan", name, class_=style), tag("tspan.dimensions", shape)
    if label.stacked:
        heading = join(write(x, y - LINE_HEIGHT, name_span), write(x, y, shape_span))
    else:
        heading = write(x, y, [name_span, " ", shape_span] if shape else name_span)
    frame = Rect.around(0, 0, *label.room)
    # The pointer must not fall through the gap between the name and the value.
    target = rectangle(frame._replace(top=y), 0, "target") if setting.interactive else None
    value = _value(node, label, setting, "value" in hidden)
    under = (say("view.fetched"), "words", "forward") if output.value else (output.dtype, "small")
    return join(
        tag("g", heading, target, value, data_id=setting.interactive and output.id),
        write(0, frame.bottom + 13, *under) if output.fetched and not output.gradients else None,
        _gradients(label, setting, "gradient" in hidden),
        [rectangle(frame.grown(4), 7, "ring", "marked", mark.tone) for mark in marks[:1] if not mark.hides],
    )


def _value(node: DiagramNode, label: Label, setting: Setting, hidden: bool) -> Markup:
    output, clock = label.output, setting.clock
    frame = Rect.around(0, 0, *label.room)
    unknown = tags.unknown_value(label.room)
    if hidden:
        return unknown
    if output.value is None:
        text = node_sizes.stand_in(node, output)
        if output.fetched:
            return tag("g.tag.awaited.plain", rectangle(frame, 4, "frame"), write(0, 0, text, "words"))
        return join(rectangle(frame, 0, "blank", setting.shaded and "shaded"), write(0, 0, text, "small"))
    direction = "backward" if node.backward else "forward"
    tone = "error" if output.value.broken else "feed" if output.fed else direction
    solid = output.fetched and not output.fed and not tags.is_grid(output.value)
    shown = tag(
        "g.tag",
        rectangle(frame.grown(3), 6, "frame", "outer") if output.fetched else None,
        tags.value_tag(output.value),
        path("M", frame.left - 4, frame.top - 4, "h11l-5.5 9z", style="ink") if output.fed else None,
        class_=classes(tone, solid and "solid", node.status == "explained" and "awaited"),
    )
    return join(clock.during(before(output.step), unknown), clock.during(since(output.step), shown))


def _gradients(label: Label, setting: Setting, hidden: bool) -> Markup:
    output, clock, room = label.output, setting.clock, label.gradient_room
    if not output.gradients or not room:
        return Markup()
    is_plain = not tags.is_grid(output.gradients[-1].value)
    unknown = tags.unknown_gradient(None if is_plain else room)
    if hidden:
        return moved(0, label.gradient_y, unknown)
    steps, beside = [each.step for each in output.gradients], node_sizes.beside_gradient(output)
    name = write(room[0] / 2 + 7 + code_width(beside) / 2, 0, beside, "number") if beside else None
    parts = [clock.during([(clock.first_backward, steps[0] - 1)], unknown)]
    for gradient, until in zip(output.gradients, [*(step - 1 for step in steps[1:]), None], strict=True):
        tone = "error" if gradient.value.broken else "backward"
        look = clock.styled("tag", is_plain and "gradient", tone, solid=at(gradient.step) * is_plain)
        shown = tag("g", tags.gradient_tag(gradient.value, room=room), name, **look)
        left, below = -room[0] / 2 - node_sizes.NOTE_OVERHANG, room[1] / 2 + 10
        note = write(left, below, gradient.note, "small", "start") if gradient.note else None
        parts.append(clock.during([(gradient.step, until)], shown, note))
    if label.so_far:
        words = write(0, room[1] / 2 + 9, say("rows.so_far"), "words", "backward")
        parts.append(clock.during([(steps[0], steps[-1] - 1)], words))
    return moved(0, label.gradient_y, parts, data_id=setting.interactive and output.id)


def _written(footprint: NodeFootprint, clock: Clock) -> Markup:
    write_, rect, y = footprint.node.write, footprint.written, footprint.under
    if footprint.badge and write_:
        words = write(0, footprint.badge.middle[1], say("view.updated"), "words")
        badge = tag("g.written.state", rectangle(footprint.badge, 4, "shape"), words)
        return clock.during(since(write_.step), badge)
    if not (rect and write_ and write_.value):
        return Markup()
    value = tag("tspan.strong", node_sizes.written_text(write_.value))
    words = value if tags.is_grid(write_.value) else join(say("view.now_holds"), " ", value)
    area = Rect(rect.left + 7, rect.top + 5, rect.left + node_sizes.STAIRS_WIDTH - 2, rect.bottom - 5)
    stairs = charts.staircase(write_.history, area) if write_.history else None
    x = (rect.left + rect.right + (node_sizes.STAIRS_WIDTH if write_.history else 0)) / 2
    tone = classes("error" if write_.value.broken else "state")
    shown = tag("g.written", rectangle(rect, 4, "shape"), stairs, write(x, y, words, "prose"), class_=tone)
    unknown = tag("g.tag.unknown.pruned", rectangle(rect, 4, "frame"), write(x, y, "?", "number"))
    return join(clock.during(before(write_.step), unknown), clock.during(since(write_.step), shown))


def _now(footprint: NodeFootprint, setting: Setting, words_at: float | None) -> Markup:
    node = footprint.node
    # The word stands aside for the spurs that come down.
    x = min((spur.points[-1][0] - 21 for spur in footprint.spurs if spur.points[-1][1] < 0), default=0)
    word = None if words_at is None else write(x, words_at, say("view.now"), "words")
    clock, rings = setting.clock, []
    # The timeline takes all the steps of a folded layer, call or turn as one.
    is_one_step = node.folds is not None and node.folds.kind in ("call", "layer", "turn")
    names_steps = setting.opens and node.caption and not is_one_step and len(setting.now) <= MOST_NAMED_STEPS
    for phase, tone in PHASE_TONES.items():
        if steps := [step for step in setting.now if clock.steps[step].phase == phase]:
            inner = [_inner_step(node, clock, step) for step in steps if names_steps]
            ring = tag("g.now", glyphs.ring(node, 8), word, inner, class_=classes(tone))
            rings.append(clock.during(at(*steps), ring))
    return join(rings)


def _inner_step(node: DiagramNode, clock: Clock, step: int) -> Markup:
    """A folded box stays folded while the run goes through it, so its caption names the current op."""
    width, height = glyphs.size(node)
    label = shorten(clock.steps[step].label, int((width - 8) / code_width("x")))
    ground = rectangle(Rect.around(0, height / 2 - 11, width - 5, 15), 3, "ink")
    return clock.during(at(step), ground, write(0, height / 2 - 11.5, label, "inverse"))
