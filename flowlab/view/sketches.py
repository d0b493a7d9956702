"""What the views of an array, a decision boundary and a board share: a card for a sketch, and saving."""

import os
from collections.abc import Callable
from pathlib import Path

from flowlab.messages import fail
from flowlab.view.markup import Child, Markup, image, tag
from flowlab.view.svg.files import sketch
from flowlab.view.svg.pieces import Piece
from flowlab.view.theme import styled


def sketch_card(header: Child, piece: Piece, description: str) -> Markup:
    """It shows even in an untrusted notebook. A script may then add buttons to its header."""
    body = tag("div.array-body", image(sketch(piece), description))
    buttons = tag("template.tools.switch.button")  # Keeps the rules for those.
    return styled(tag("div.card", tag("div.header", header), body, class_="fl") + buttons, "card", "arrays")


def save_as(path: str | os.PathLike[str], *, svg: Callable[[], str], html: Callable[[], str]) -> None:
    """Write the one that the path's suffix names."""
    write = {".svg": svg, ".html": html}.get(Path(path).suffix.lower())
    if write is None:
        raise fail(ValueError, "view.svg_or_html", path=path)
    Path(path).expanduser().write_text(write(), encoding="utf-8", errors="replace")
