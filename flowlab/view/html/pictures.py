"""Pictures outside the graph: the larger one in a tip, and the pickers of an example and a channel."""

from flowlab.messages import say
from flowlab.scene.diagram import Diagram, Tone
from flowlab.scene.numbers import number
from flowlab.scene.pictures import MOST_TILES, Picture
from flowlab.scene.slices import SliceChoice
from flowlab.view.html.buttons import icon_button
from flowlab.view.keeping import kept
from flowlab.view.markup import Json, Markup, join, tag
from flowlab.view.signs import picture_key, thumbnails
from flowlab.view.svg.files import inline
from flowlab.view.svg.pen import Rect


def picture_svg(picture: Picture, tone: Tone, choice: SliceChoice, room: thumbnails.Room) -> Markup:
    width, height = (round(side) + 2 for side in thumbnails.size(picture, room))
    drawn = tag(f"g.{tone}", thumbnails.draw(picture, choice, room))
    return inline(drawn, Rect.around(0, 0, width, height), aria_hidden="true")


def tip_key(picture: Picture) -> str:
    return f"{picture.key} tip"


@kept
def in_tip(picture: Picture, tone: Tone) -> Markup:
    content = enlarged(picture, tone, SliceChoice())
    return tag("div.enlarged", content, data_picture=picture.key and tip_key(picture) or None)


def enlarged(picture: Picture, tone: Tone, choice: SliceChoice) -> Markup:
    """The picture, with which slices it shows and how."""
    tile, count = thumbnails.tile_of(picture, thumbnails.LARGE)
    index, notes, drawn = picture.index_text(choice, count), [], None
    if picture.form in ("tiles", "colour"):
        drawn = picture_svg(picture, tone, choice, thumbnails.LARGE)
        if picture.form == "colour":
            notes.append(say("pictures.in_colour"))
        else:
            key = "pictures.strongest" if picture.scale is None else "pictures.strongest_in_loop"
            notes.append(say(key, scale=number(picture.scale_for(picture.tiles(choice, count)))))
            notes += [say("pictures.shrunk")] * ((tile.rows, tile.columns) != picture.size)
    notes += [say("pictures.reshaped", shape=picture.array.shape)] * picture.is_reshaped
    notes += [say("pictures.whole_batch")] * picture.sums_batch
    slices = tag("div.note", tag("code", index)) if index else None
    return join(slices, drawn, [tag("div.note", each) for each in notes])


def pickers(diagram: Diagram) -> list[Markup]:
    """One for channels only if some of them have no tile."""
    examples, channels = picture_key.extent(picture_key.pictures_on(diagram.nodes))
    wanted = (("example", examples, 1), ("channel", channels, MOST_TILES))
    return [_picker(name, count) for name, count, in_sight in wanted if count > in_sight]


def _picker(name: str, count: int) -> Markup:
    label, width = say(f"pictures.{name}"), len(str(count - 1)) + 2
    limits: Json = {"data_count": count, "aria_label": f"{label}, 0–{count - 1}", "style": f"width:{width}ch"}
    field = tag("input", value=0, inputmode="numeric", data_choice=name, **limits)
    back = icon_button(f"previous{name.title()}", "back", f"pictures.previous_{name}")
    forth = icon_button(f"next{name.title()}", "next", f"pictures.next_{name}")
    picker = tag("span.picker", back, field, forth, role="group", aria_label=label)
    return tag("span.chooser", tag("span.note", label), picker)
