"""The card that shows an array, and its plain-text form."""

import os
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from flowlab.engine.tensors import Operand
from flowlab.explain.runs.axes.labels import LabelsByAxis, labels_on
from flowlab.messages import fail, say
from flowlab.scene.numbers import byte_size, exact, number, shorten
from flowlab.view.arrays.boxes import NestedBoxes, describe_axis, legend
from flowlab.view.arrays.images import Images, image_axes
from flowlab.view.arrays.spread import Spread
from flowlab.view.markup import Markup, html_page, tag
from flowlab.view.scripts import script
from flowlab.view.sketches import save_as, sketch_card
from flowlab.view.svg.files import sketch
from flowlab.view.svg.pieces import Piece, across, down, label, wrapped
from flowlab.view.svg.portable import portable

WIDTH = 820
SIDE_WIDTH = 200
MOST_AXES = 10
LONGEST_TEXT = 4000
NUMBERS_IN_FULL_TEXT = 200


class ArrayView:
    """A picture of an array as it is now. `name` goes before its shape."""

    def __init__(self, value: ArrayLike, name: str | None = None) -> None:
        try:
            array = np.asarray(value)
        except ValueError:
            raise fail(ValueError, "array_view.ragged") from None
        is_text = array.dtype.kind in "SU" or all(isinstance(item, bytes | str) for item in array.reshape(-1))
        if array.dtype.kind not in "biufc" and not is_text:
            raise fail(TypeError, "array_view.not_numbers", kind=type(value).__name__)
        self._shape: tuple[int, ...] = array.shape
        self._title = f"{name} {array.shape}" if name else str(array.shape)
        self._dtype = array.dtype.name if array.dtype.kind in "biufc" else "string"
        self._size = _describe_size(array)
        self._numbers = shorten(_as_text(array), LONGEST_TEXT) if array.ndim <= MOST_AXES else "…"
        self._forms: dict[str, Piece] = {}
        self._choices: list[Any] = []
        self._facts = [describe_axis(array.shape, axis) for axis in range(array.ndim)]
        if array.ndim > MOST_AXES:
            self._forms["grids"] = label(say("array_view.too_many_axes", limit=MOST_AXES), "sentence")
        elif array.size:
            self._draw(array, labels_on(value.edge) if isinstance(value, Operand) else {})
        else:
            self._forms["grids"] = label(say("array_view.empty", axis=array.shape.index(0)), "sentence")

    def _draw(self, array: Any, labels: LabelsByAxis) -> None:
        spread = Spread(array)
        boxes = NestedBoxes(array, spread.scale, WIDTH, labels)
        if not boxes.is_whole:
            boxes = NestedBoxes(array, spread.scale, WIDTH - SIDE_WIDTH, labels)
            self._facts += spread.sentences()
        keys = legend(array.shape) or [label(say("array_view.scalar"), "sentence")]
        if not boxes.is_whole:
            grids = down([across([boxes.figure, spread.figure()], 24), wrapped(keys, 8, WIDTH)], 10)
        elif boxes.figure.width + max(key.width for key in keys) + 24 <= WIDTH:
            grids = across([boxes.figure, down(keys, 2)], 24)
        else:
            grids = down([boxes.figure, wrapped(keys, 8, WIDTH)], 10)
        self._forms["grids"] = grids

        if axes := image_axes(array):
            images = Images(array, axes, spread)
            self._choices = images.choices
            beside = across([images.figure, spread.figure()], 24)
            below = down([images.figure, label("; ".join(spread.sentences()), "sentence")], 6)
            picture = {"images": beside if beside.width <= WIDTH + 40 else below}
            # A matrix, or a stack of oblong ones, is more often weights or sequences than pictures.
            is_square = array.shape[axes.index("h")] == array.shape[axes.index("w")]
            is_likely = axes[-1] == "c" or (is_square and not boxes.is_whole and spread.low >= 0)
            if is_likely and not labels:
                self._forms = picture | self._forms
                meanings = [f"{where}: {what}" for what, where in images.meanings().values()]
                self._facts = meanings + spread.sentences()
            else:
                self._forms |= picture

    @cached_property
    def svg(self) -> str:
        """The picture as the text of an SVG file."""
        heading = across(
            [label(f"{self._title} {self._dtype}", "heavy"), label(self._size, "sentence", "quiet")], 12
        )
        return portable(sketch(down([heading, next(iter(self._forms.values()))], 8)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an `.svg` picture, or an `.html` page that also has the other forms."""
        save_as(path, svg=lambda: self.svg, html=lambda: html_page(self._title, Markup(self._repr_html_())))

    def _repr_html_(self) -> str:
        """A picture that even an untrusted notebook shows, and a script that adds the other forms."""
        first, *others = self._forms.values()
        header = tag("code", tag("b", self._title), f" {self._dtype}"), " ", tag("span.note", self._size)
        card = sketch_card(header, first, "; ".join([self._size, *self._facts]))
        if not self._shape:
            return str(card)
        data = {
            "labels": [say(f"array_view.as_{form}") for form in (*self._forms, "text")],
            "pictures": [sketch(figure) for figure in others],
            "text": self._numbers,
            "choices": self._choices,
        }
        return str(card + script("view/static/arrays.js", "showArray", data))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/html": self._repr_html_(), "text/plain": repr(self)}

    def __repr__(self) -> str:
        return "\n".join([f"{self._title} {self._dtype}: {self._size}", *self._facts, self._numbers])


def _as_text(array: Any) -> str:
    write = number if array.dtype.kind in "biufc" else lambda item: shorten(exact(item), 200)
    ends = 3 if array.ndim <= 2 else 1
    return np.array2string(
        array, 100, separator=", ", formatter={"all": write}, threshold=NUMBERS_IN_FULL_TEXT, edgeitems=ends
    )


def _describe_size(array: Any) -> str:
    """For example "4 × 3 = 12 numbers, 48 B"."""
    product = f"{' × '.join(map(str, array.shape))} = " if array.ndim > 1 else ""
    if array.dtype.kind not in "biufc":
        return product + say("array_view.strings", count=array.size)
    key = "array_view.truths" if array.dtype.kind == "b" else "array_view.numbers"
    return product + say(key, count=array.size, size=byte_size(array.nbytes))
