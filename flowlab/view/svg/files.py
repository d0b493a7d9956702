"""A picture as an element of a page, or as a file of its own."""

from flowlab.view import theme
from flowlab.view.markup import Child, Markup, image, join, tag
from flowlab.view.svg.pen import Rect, outline, rectangle
from flowlab.view.svg.pieces import Piece

NAMESPACE = "http://www.w3.org/2000/svg"
SKETCH_MARGIN = 6


def inline(content: Child, page: Rect, **attributes: str) -> Markup:
    """For a page, which supplies the style sheet."""
    width, height = round(page.width), round(page.height)
    view = outline(page.left, page.top, width, height)
    return tag("svg.svg", content, width=width, height=height, viewBox=view, **attributes)


def standalone(content: Markup, page: Rect, description: str) -> Markup:
    """With its own style and ground. It is dark wherever the page that shows it is."""
    content = join(rectangle(page, 0, "blank"), content)
    style = _style(f'class="fl-svg" {content}', "graph", "paper")
    return inline([tag("desc", description), style, content], page, xmlns=NAMESPACE, role="img")


def chart(content: Markup, page: Rect, description: str, *, live: bool) -> Markup:
    """For the explorer, or else for a still picture, whose page may strip an `<svg>`."""
    if live:
        return inline(content, page, role="img", aria_label=description)
    return image(standalone(content, page, description), description)


def sketch(piece: Piece) -> Markup:
    """A file in the styles of `arrays.css`. A script may put it in a page, where those meet no graph's."""
    width, height = (round(side) + 2 * SKETCH_MARGIN for side in piece[:2])
    body = join(tag("rect.paper", width=width, height=height), piece.at(SKETCH_MARGIN, SKETCH_MARGIN))
    style = _style(f'class="fl-sketch" {body}', "arrays")
    return tag("svg.sketch", style, body, xmlns=NAMESPACE, width=width, height=height)


def _style(markup: str, *sheets: str) -> Markup:
    rules = theme.without_variables(theme.rules_for(markup, *sheets))
    return tag("style", Markup(f":root{{color-scheme:light dark}}{rules}"))
