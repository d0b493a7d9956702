"""The rails of an unrolled loop. A tensor that every turn reads runs past them all, and each taps it.

Inputs run above the turns and weights below. The rails pass through the room that a turn takes, so the layout
keeps them level and clear as it does any wire.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from flowlab.explain.walks import collected
from flowlab.scene.numbers import shorten
from flowlab.view.layout.folding import Folded
from flowlab.view.layout.node_sizes import LONGEST_NAME, NodeFootprint, Spur
from flowlab.view.layout.taps import Tap
from flowlab.view.signs import glyphs, tags
from flowlab.view.svg.pen import Rect, code_width

RAIL_PITCH = 17.0
TIP_PITCH = 16.0
SWERVE = 22.0  # The height in which several spurs close in on their turn.
BESIDE = 6.0
TAG_GAP = 9.0


def with_spurs(folded: Folded, footprints: Mapping[str, NodeFootprint]) -> dict[str, NodeFootprint]:
    """The boxes, with room for the rails. In one loop, every turn has them at the same heights."""
    sides: dict[tuple[str, int], dict[tuple[str, str], Tap]] = defaultdict(dict)
    for (tensor, turn), tap in folded.taps.items():
        if turn in footprints:
            sides[tap.loop, tap.side][tensor, turn] = tap
    spurs = collected(each for (_, side), taps in sides.items() for each in _spurs(taps, side, footprints))
    return {name: holding(footprint, spurs[name]) for name, footprint in footprints.items()}


def holding(footprint: NodeFootprint, spurs: Collection[Spur]) -> NodeFootprint:
    if not spurs:
        return footprint
    rooms = [spur.room for spur in spurs if spur.room]
    corners = [Rect.around(*spur.points[0], 18, 18) for spur in spurs]
    bounds = Rect.covering([footprint.bounds, *rooms, *corners])
    return replace(footprint, spurs=tuple(spurs), bounds=bounds, words=(*footprint.words, *rooms))


def _spurs(
    taps: dict[tuple[str, str], Tap], side: int, footprints: Mapping[str, NodeFootprint]
) -> list[tuple[str, Spur]]:
    """Those on one side of a loop. Each tensor has a slot for its tag, and beyond the slots its rail."""
    slots: dict[str, Rect] = {}
    for (tensor, _), tap in taps.items():
        slots[tensor] = Rect.covering([_room(tap), slots.get(tensor, _room(tap))])
    turns = [footprints[turn] for _, turn in taps]
    clear = max(footprint.bounds.bottom if side > 0 else -footprint.bounds.top for footprint in turns)
    near = clear + (SWERVE if len(slots) > 1 else 0)
    height = max(slot.height for slot in slots.values())
    places, x = {}, 0.0
    for tensor, slot in slots.items():
        places[tensor] = x - slot.left
        x += slot.width + 10
    # They start where the glyph does, since there is room to spare under its labels.
    shift = 0 if len(slots) == 1 else max(footprint.bounds.left for footprint in turns)
    found = []
    for (tensor, turn), tap in taps.items():
        index = list(slots).index(tensor)
        x, tip = places[tensor] + shift if shift else 0.0, (index - (len(slots) - 1) / 2) * TIP_PITCH
        edge = glyphs.size(footprints[turn].node)[1] / 2 + (1 if side > 0 else 4.5)
        rail = round(near + TAG_GAP + height + RAIL_PITCH * (index + (1 if height else 0.3)))
        swerve = [(x, side * near), (tip, side * clear)] if abs(x - tip) > 0.1 else []
        room = _room(tap).shifted(x, side * (near + TAG_GAP + height / 2)) if tap.share or tap.part else None
        if room and not tap.part and len(slots) == 1:
            # A wide share slides along under the turn's labels, so that it takes no width of its own.
            room = room.shifted(max(min(footprints[turn].bounds.left - room.left, room.width / 4), 0), 0)
        found.append((turn, Spur(tensor, tap, ((x, side * rail), *swerve, (tip, side * edge)), room)))
    return found


def _room(tap: Tap) -> Rect:
    if tap.part and tap.part.value:
        frame = Rect.around(0, 0, *tags.size(tap.part.value))
        return frame._replace(right=frame.right + BESIDE + code_width(shorten(tap.part.name, LONGEST_NAME)))
    if tap.share:
        width, height = tags.size(tap.share.value)
        return Rect.around(0, 0, width, height)._replace(left=-width / 2 - max(tags.POINT, height / 5))
    return Rect.around(0, 0, TIP_PITCH - 10, 0)
