"""HTML and SVG in which a learner's text stays text: whatever is not already `Markup` is escaped."""

import base64
import html
import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache, partial
from typing import Any

from markupsafe import Markup as Markup

from flowlab.messages import get_language

Child = str | None | Iterable["Child"]
Json = dict[str, Any]

_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_NEEDS_CARE = re.compile(f"[&<>]|{_NOT_XML.pattern}")
_TONES = "plain|muted|forward|backward|feed|state|error|pruned"
_RICH = re.compile(rf"(`[^`]*`|\*\*|\[\[(?:{_TONES}):|\]\](?!\])|\n)")
_CHILDLESS = {"br", "img", "input", "wbr", "circle", "path", "rect"}
_trusted: Callable[[str], Markup] = partial(str.__new__, Markup)  # `Markup(text)`, several times as fast.


def printable(text: str) -> str:
    """The text with a visible stand-in for each character that XML forbids."""
    return _NOT_XML.sub("\ufffd", text)


def tag(selector: str, /, *children: Child, class_: str | None = None, **attributes: Any) -> Markup:
    """An element: "div.note" is a `div` of the class `fl-note`, to which `class_` adds.

    `data_id` gives the attribute `data-id`. None and False give nothing.
    """
    name, styles = _parsed(selector)
    styles = f"{styles} {class_}" if styles and class_ else styles or class_ or ""
    opening = f'{name} class="{_quoted(styles)}"' if styles else name
    for key, value in attributes.items():
        if value is not None and value is not False:
            opening += f' {_attribute_name(key)}="{_attribute(value)}"'
    if name in _CHILDLESS:
        return _trusted(f"<{opening}/>")
    return _trusted(f"<{opening}>{_joined(children)}</{name}>")


def unless_empty(selector: str, /, *children: Child, **attributes: Any) -> Markup | None:
    """An element, if there is anything to put in it."""
    content = join(children)
    return tag(selector, content, **attributes) if content else None


def join(*children: Child) -> Markup:
    return _trusted(_joined(children))


@lru_cache(maxsize=1024)
def classes(*names: str | bool | None) -> str:
    """A class attribute from those names that are given, each under flowlab's prefix."""
    return " ".join(f"fl-{name}" for name in names if name)


@lru_cache(maxsize=1024)
def rich(text: str) -> Markup:
    """A scene's sentence, with its `code`, **bold** and [[tone:spans]]."""
    parts: list[str] = []
    opened: list[str] = []
    tokens = _RICH.split(text)
    for index, token in enumerate(tokens):
        closes = opened and (token, opened[-1]) in (("**", "b"), ("]]", "span"))
        if closes:
            parts.append(f"</{opened.pop()}>")
        elif index % 2 == 0 or token == "]]" or (token == "**" and _is_power(tokens, index)):
            parts.append(_escaped(token))
        elif token == "\n":
            parts.append("<br/>")
        elif token == "**":
            parts.append("<b>")
            opened.append("b")
        elif token.startswith("`"):
            parts.append(f"<code>{_escaped(token[1:-1])}</code>")
        else:
            parts.append(f'<span class="fl-toned fl-{token[2:-1]}">')
            opened.append("span")
    return Markup("".join(parts) + "".join(f"</{name}>" for name in reversed(opened)))


def data_address(content: bytes | str, kind: str) -> str:
    """An address that holds an image of this kind, such as "png". Text is base 64 already, as in a notebook."""
    encoded = content if isinstance(content, str) else base64.b64encode(content).decode()
    return f"data:image/{kind};base64,{encoded}"


def image(svg: str, alt: str, **attributes: Any) -> Markup:
    """The SVG as an `<img>`, the one form that JupyterLab shows in a notebook that is not trusted."""
    return tag("img", src=data_address(svg.encode(), "svg+xml"), alt=alt, **attributes)


def html_page(title: str, body: Child, css: str = "", head: Child = None) -> str:
    """A whole HTML file, in the current language."""
    settings = Markup('<meta charset="utf-8"><meta name="viewport" content="width=device-width">')
    head = tag("head", settings, head, tag("title", title), tag("style", Markup(css)))
    return f"<!doctype html>\n{tag('html', head, tag('body', body), lang=get_language())}\n"


def _is_power(tokens: list[str], index: int) -> bool:
    """Whether this `**` is Python's, as in "err**2" or "x ** 2", and does not open bold text."""
    follows_operand = re.search(r"[A-Za-z0-9_)]$", tokens[index - 1])
    return bool(follows_operand) or tokens[index + 1][:1].isspace() or "**" not in tokens[index + 1 :]


def _escaped(text: str) -> str:
    return html.escape(printable(text), quote=False) if _NEEDS_CARE.search(text) else text


@cache
def _parsed(selector: str) -> tuple[str, str]:
    name, *styles = selector.split(".")
    return name, classes(*styles)


@cache
def _attribute_name(keyword: str) -> str:
    return keyword.rstrip("_").replace("_", "-")


def _attribute(value: Any) -> str:
    if isinstance(value, float):
        return f"{round(value, 1):g}"
    return "" if value is True else _quoted(str(value))


def _quoted(text: str) -> str:
    return _escaped(text).replace('"', "&quot;")


def _joined(children: Iterable[Child]) -> str:
    parts: list[str] = []
    for child in children:
        if isinstance(child, Markup):
            parts.append(child)
        elif isinstance(child, str):
            parts.append(_escaped(child))
        elif child is not None:
            parts.append(_joined(child))
    return "".join(parts)
