"""A matrix product as boxes, with the two sides that must be equally long drawn thick."""

import math

from flowlab.mistakes.diagnosis import Matrix, Product
from flowlab.scene.numbers import shorten
from flowlab.view.markup import Markup, classes, tag

_SHORTEST, _LONGEST = 30, 104  # Pixels. Between them a side grows with the log of its size.
_LEAST_RATIO = 4  # Between the sizes that those two stand for, so that 3 and 4 do not look far apart.
_LONGEST_NAME = 14


def product_picture(product: Product) -> Markup:
    left, right = product.left, product.right
    sizes = [size for size in (left.rows, left.columns, right.rows, right.columns) if size]
    scale = math.log(min(sizes, default=1)), math.log(max(sizes, default=1))
    terms = [_box(left, scale, "top"), tag("span.sign", "@"), _box(right, scale, "left")]
    if product.fits:
        terms += [tag("span.sign", "="), _box(Matrix("", left.rows, right.columns), scale, None)]
    verdict = f"{left.columns} = {right.rows} ✓" if product.fits else f"{left.columns} ≠ {right.rows}"
    outcome = "fits" if product.fits else "clashes"
    return tag(f"div.product.{outcome}", tag("div.terms", terms), tag("b", verdict))


def _box(matrix: Matrix, scale: tuple[float, float], thick: str | None) -> Markup:
    width, height = _length(matrix.columns, scale), _length(matrix.rows, scale)
    look = classes("state" if matrix.is_variable else "forward", thick and f"thick-{thick}")
    return tag(
        "span.term-box",
        tag("span.across", str(matrix.columns), class_=classes(thick == "top" and "meets")),
        tag("span.down", str(matrix.rows), class_=classes(thick == "left" and "meets")),
        tag("span.block", class_=look, style=f"width:{width}px;height:{height}px"),
        tag("span.under", shorten(matrix.name, _LONGEST_NAME)),
    )


def _length(size: int | None, scale: tuple[float, float]) -> int:
    least, most = scale
    share = (math.log(size) - least) / max(most - least, math.log(_LEAST_RATIO)) if size else 0.25
    return round(_SHORTEST + share * (_LONGEST - _SHORTEST))
