"""A value in a panel: a chip, a grid of numbers or a heat map."""

from flowlab.scene.diagram import Tone
from flowlab.scene.slices import SliceChoice
from flowlab.scene.values import NumberCell, ShownValue
from flowlab.view.html.pictures import picture_svg
from flowlab.view.markup import Markup, classes, tag, unless_empty
from flowlab.view.signs import thumbnails


def value_html(value: ShownValue, tone: Tone, *, solid: bool = False) -> Markup:
    if value.picture:
        index = value.picture.index_text(SliceChoice(), thumbnails.tile_of(value.picture)[1])
        drawn = picture_svg(value.picture, tone, SliceChoice(), thumbnails.SMALL)
        parts = unless_empty("code.note", index), drawn, tag("code", value.text)
        return tag("span.sample", parts, title=value.exact)
    if value.shows_numbers:
        return grid_html(value, tone)
    style = classes("error" if value.broken else tone, solid and "solid", len(value.text) > 10 and "long")
    return tag("span.chip", value.text, class_=style, title=value.exact or None)


def grid_html(value: ShownValue, tone: Tone) -> Markup:
    return tag(f"table.grid.{tone}", tag("tbody", [tag("tr", map(_cell, line)) for line in value.cells]))


def _cell(cell: NumberCell) -> Markup:
    style = classes(f"level{cell.level}", cell.negative and "negative", cell.broken and "error")
    is_rounded = cell.exact.removesuffix(".0") != cell.text
    return tag("td", cell.text, class_=style, title=cell.exact if is_rounded else None)
