"""Figures as files. Typst, the extra `figures`, turns SVG into PNG and PDF."""

import json
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from flowlab.messages import fail
from flowlab.view.svg.files import standalone
from flowlab.view.svg.pen import Rect
from flowlab.view.svg.pieces import Piece
from flowlab.view.svg.portable import HANGUL, KOREAN_FONTS, portable

MARGIN = 14.0
PIXELS_PER_INCH = 216

# The pictures arrive as data, so a learner's text is never read as Typst's code.
_PAGES = b'#for svg in json(bytes(sys.inputs.pages)) { page(fitted(bytes(svg), format: "svg")) }'
_FITTED = b"""#set page(width: auto, height: auto, margin: 0pt)
#let fitted = image
"""
_ON_A4 = b"""#set page("a4", margin: 10mm)
#let fitted = image.with(width: 100%, height: 100%, fit: "contain")
"""


def svg_of(figure: Piece, description: str) -> str:
    page = Rect(0, 0, figure.width + 2 * MARGIN, figure.height + 2 * MARGIN)
    return portable(standalone(figure.at(MARGIN, MARGIN), page, description))


def write_pages(file: Path, svgs: Iterable[str], *, on_a4: bool = False) -> None:
    """Only a PDF takes more than one SVG. The file is not touched until all is ready."""
    suffix = file.suffix.lower()
    if suffix == ".svg":
        (page,) = svgs
        file.write_bytes(page.encode(errors="replace"))
        return
    if find_spec("typst") is None:  # A live site raises an error of its own here.
        raise fail(ImportError, "figures.needs_extra", suffix=file.suffix)
    import typst

    pages, fonts = list(svgs), typst.Fonts()
    if any(map(HANGUL.search, pages)) and not set(KOREAN_FONTS) & set(fonts.families()):
        raise fail(RuntimeError, "figures.no_korean_font", fonts=", ".join(KOREAN_FONTS))
    kind: Literal["png", "pdf"] = "png" if suffix == ".png" else "pdf"
    source, inputs = (_ON_A4 if on_a4 else _FITTED) + _PAGES, {"pages": json.dumps(pages)}
    content = typst.compile(source, format=kind, ppi=PIXELS_PER_INCH, font_paths=fonts, sys_inputs=inputs)
    file.write_bytes(content)
