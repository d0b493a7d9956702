"""What stands beside wires and nodes: shares of gradients, the flags of marks, and the tags on a loop's spurs."""

from collections.abc import Collection, Iterator

from flowlab.scene.diagram import Mark
from flowlab.scene.numbers import shorten
from flowlab.view.layout.callouts import NOTE_DISTANCE, Callout, flag_words
from flowlab.view.layout.node_sizes import LONGEST_NAME, NodeFootprint
from flowlab.view.layout.rails import BESIDE
from flowlab.view.markup import Markup, classes, join, tag
from flowlab.view.signs import tags
from flowlab.view.step_markup import ALWAYS, Clock, at, before, since
from flowlab.view.svg.pen import Point, Rect, moved, rectangle, write


def draw_callout(callout: Callout, spot: Point, clock: Clock) -> Markup:
    if share := callout.share:
        look = clock.styled("tag", "gradient", "backward", solid=at(share.step))
        x, y = spot
        return join(
            clock.during(since(share.step), moved(x, y, tags.gradient_tag(share.value), **look)),
            write(x, y + callout.side * NOTE_DISTANCE, share.label, "small", "halo") if share.label else None,
        )
    return join(
        _flag(mark, frame.shifted(*spot), clock)
        for mark, frame in zip(callout.flags, callout.frames, strict=True)
    )


def _flag(mark: Mark, frame: Rect, clock: Clock) -> Markup:
    look = clock.styled("tag", mark.tone, solid=at(*mark.steps) if mark.steps else ALWAYS)
    return tag("g", rectangle(frame, 4, "frame"), write(*frame.middle, flag_words(mark), "words"), **look)


def draw_spur_tags(
    turn: NodeFootprint, centre: Point, clock: Clock, hidden: Collection[str]
) -> Iterator[Markup]:
    """The `hidden` ones show `?`."""
    for tensor, (_, _, share, part), points, room in turn.spurs:
        if room and part and part.value:
            size, step, waiting = tags.size(part.value), part.step, before(part.step)
            x, y, is_hidden = centre[0] + points[0][0], centre[1] + room.middle[1], part.id in hidden
            unknown = tags.unknown_value(size)
            known = moved(x, y, tags.value_tag(part.value), class_=classes("tag", "forward"))
            yield write(x + size[0] / 2 + BESIDE, y, shorten(part.name, LONGEST_NAME), "dimensions", "start")
        elif room and share:
            size, step, waiting = tags.size(share.value), share.step, [(clock.first_backward, share.step - 1)]
            x, y = centre[0] + room.right - size[0] / 2, centre[1] + room.middle[1]
            is_hidden = tensor in hidden
            unknown, is_plain = tags.unknown_gradient(size), not tags.is_grid(share.value)
            solid = at(step) * is_plain
            look = clock.styled("tag", "share", is_plain and "gradient", "backward", solid=solid)
            known = moved(x, y, tags.gradient_tag(share.value), **look)
        else:
            continue
        unknown = moved(x, y, unknown)
        yield unknown if is_hidden else join(clock.during(waiting, unknown), clock.during(since(step), known))
