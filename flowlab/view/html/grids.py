"""A slice of a tensor as a table of numbers, with its indices, its outlines and its pickers."""

import json
from functools import lru_cache
from typing import Any

from flowlab.messages import say
from flowlab.scene.numbers import shorten
from flowlab.scene.sheets import Grid
from flowlab.scene.slices import index_text
from flowlab.view.html.buttons import switch
from flowlab.view.html.cells import GridCell, cells_in, heading
from flowlab.view.html.maps import map_html
from flowlab.view.html.windows import LONGEST_NAME, Window
from flowlab.view.markup import Child, Json, Markup, classes, join, rich, tag, unless_empty

MOST_BUTTONS = 4  # Along a longer axis, the position is typed,
MOST_OPTIONS = 64  # or chosen from a list if it has labels.


def compact(data: Any) -> str:
    return json.dumps(data, separators=(",", ":"))


def grid_html(grid: Grid, window: Window, key: str, *, live: bool) -> Markup:
    """The browser tells it from the sheet's other grids by its `key`."""
    name = tag("b.toned", shorten(grid.name, LONGEST_NAME)), unless_empty("span.slice", grid.slice_text)
    caption = join(tag("code", name), " " if grid.role else None, rich(grid.role))
    is_whole = window.shows_all(grid)
    own = (axis for axis in grid.pickers if axis != grid.axes.example)  # The sheet has one for the example.
    remarks = [
        None if is_whole else tag("div", say("sheets.part_of", size=grid.size_text)),
        unless_empty("div", rich(grid.note)),
        tag("div", say("sheets.click")) if live and grid.chosen and grid.array.size > 1 else None,
        [picker_html(grid, axis, grid.index[axis] or 0, key) for axis in own] if live else None,
    ]
    facts: Json = {
        "data_key": key,
        "data_plane": compact(grid.axes.plane),
        "data_subject": grid.subject,
        "data_index": compact(grid.index),
        "data_shape": compact(grid.matrix.shape),
        "data_window": compact([len(each) for each in window]),
        "data_corner": None if is_whole else compact([each.start for each in window]),
    }
    return tag(
        "div.numbers",
        tag("div.grid-name", caption, title=grid.name if grid.name[LONGEST_NAME:] else None),
        _table(grid, window, live),
        tag("div.beneath", None if is_whole else map_html(grid, window), tag("div", remarks)),
        class_=classes(grid.tone, grid.chosen and "outcome-grid", grid.is_partial and "partial"),
        **facts if live else {},
    )


def picker_html(grid: Grid, axis: int, position: int, key: str = "") -> Markup:
    """One without a grid's `key` is the sheet's own, and keeps in step with the explorer's example or channel."""
    axes, size = grid.axes, grid.axes.shape[axis]
    follows = "example" if axis == axes.example else "channel" if axis == axes.channel else None
    planar = dict(zip(axes.plane[::-1], ("column", "row"), strict=False))
    is_filter = axes.is_image and axes.example is None and axes.channel == axis + 1
    kind = follows or planar.get(axis) or ("input_channel" if is_filter else "axis")
    label = say(f"sheets.{kind}", axis=axis)
    names, control = axes.labels_of(axis), f"{key}/{axis}"
    if size <= MOST_BUTTONS:
        buttons = [
            option(heading(grid, axis, at), at == position, f"{control}/{at}", data_position=at)
            for at in range(size)
        ]
        field = switch(label, buttons)
    elif names and size <= MOST_OPTIONS:
        options = [tag("option", name, value=at, selected=at == position) for at, name in enumerate(names)]
        field = tag("select", options, aria_label=label, data_control=control)
    else:
        limits: Json = {"min": 0, "max": size - 1, "style": f"width:{len(str(size)) + 5}ch"}
        field = tag("input", type="number", value=position, aria_label=label, data_control=control, **limits)
    own: Json = {} if key else {"data_follows": follows, "data_of_operand": grid.chosen is None}
    return tag("span.slicer", label, field, data_axis=axis, data_size=size, data_now=position, **own)


def option(content: Child, is_chosen: bool, control: str, **data: Any) -> Markup:
    """One button of a switch. When the sheet is replaced, the focus goes to the one of the same `control`."""
    return tag("button.button", content, aria_pressed=str(is_chosen).lower(), data_control=control, **data)


def _table(grid: Grid, window: Window, live: bool) -> Markup:
    cells, plane = cells_in(grid, window), grid.axes.plane
    read = [cell.at for row in cells for cell in row if cell.is_read]
    entry = grid.chosen or (grid.focus if grid.focus in read else next(iter(read), cells[0][0].at))

    def th(axis: int, at: int) -> Markup:
        names = grid.axes.labels_of(axis)
        return tag("th", heading(grid, axis, at), title=f"{at}: {names[at]}" if names else None)

    corner = tag("th") if len(plane) > 1 else None
    head = tag("tr", corner, [th(plane[-1], x) for x in window.columns]) if plane else None
    body = [
        tag("tr", corner and th(plane[0], y), [_td(cell, cell.at == entry, live) for cell in row])
        for y, row in zip(window.rows, cells, strict=True)
    ]
    roles: Json = {"role": "grid", "aria_label": grid.name + index_text(grid.index)}
    return tag("table.grid", tag("tbody", head, body), **roles if live else {})


@lru_cache(maxsize=4096)  # The sheets of one step differ in only a few cells.
def _td(cell: GridCell, is_tab_stop: bool, live: bool) -> Markup:
    shade = f"level{cell.level}", cell.is_negative and "negative", cell.is_broken and "error"
    marks = cell.is_read and "read", *cell.sides, cell.is_chosen and "chosen", cell.is_idle and "idle"
    is_rounded = cell.exact.removesuffix(".0").replace("-", "−") != cell.text
    keys: Json = {"data_at": compact(cell.at), "tabindex": 0 if is_tab_stop else -1}
    keys["aria_selected"] = cell.is_chosen and "true"
    text = tag("span.winner", cell.text) if cell.is_winner else cell.text
    title = shorten(cell.exact, 80) if is_rounded else None
    return tag("td", text, class_=classes(*shade, *marks), title=title, **keys if live else {})
