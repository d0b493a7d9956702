"""SVG for other programs. Converters and slide programs know little CSS, so each element gets its own attributes."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring, tostring

from flowlab.view.svg.files import NAMESPACE
from flowlab.view.svg.pen import code_width, prose_width

# Some converters use only the first font, whatever it lacks. So the first for prose has Hangul.
KOREAN_FONTS = ("Noto Sans CJK KR", "Noto Sans KR", "Malgun Gothic", "Apple SD Gothic Neo", "NanumGothic")
PROSE_FONTS = ", ".join((*KOREAN_FONTS[:2], "Noto Sans, Segoe UI, Helvetica, Arial", *KOREAN_FONTS[2:]))
CODE_FONTS = "DejaVu Sans Mono, Menlo, Consolas"
HANGUL = re.compile("[\u1100-\u11ff\u3130-\u318f\uac00-\ud7a3]")
_NOT_IN_KOREAN_FONTS = re.compile("([ᵀ⁰-₉∖∗⋮▾✗]+)")
_SYMBOL_FONTS = "DejaVu Sans, Segoe UI Symbol, sans-serif"

_SELECTOR = re.compile(r"[\w .-]+")  # Any other kind is about the pointer, the keyboard or the theme.
_INHERITED = ("color", "font-family", "font-size", "font-weight", "text-anchor")
_FOR_BROWSERS = ("color", "cursor", "image-rendering", "white-space")

TagAndClasses = frozenset[str]  # An element's tag and classes, or those that a part of a selector asks for.


class _Rule(NamedTuple):
    parts: list[TagAndClasses]
    declarations: dict[str, str]

    @property
    def specificity(self) -> tuple[int, int]:
        names = [name for part in self.parts for name in part]
        return sum(name.startswith(".") for name in names), len(names)

    def matches(self, own: TagAndClasses, ancestors: Sequence[TagAndClasses]) -> bool:
        inwards = iter(ancestors)
        return self.parts[-1] <= own and all(
            any(part <= each for each in inwards) for part in self.parts[:-1]
        )


def portable(svg: str) -> str:
    """One of our standalone pictures, in its light colours and with no style sheet."""
    root = fromstring(str(svg).replace(f' xmlns="{NAMESPACE}"', "", 1))
    sheet = root.find("style")
    assert sheet is not None
    root.remove(sheet)
    _dress(root, [], {}, _rules(sheet.text or ""))
    root.set("xmlns", NAMESPACE)
    root.attrib.setdefault("viewBox", f"0 0 {root.get('width')} {root.get('height')}")
    return tostring(root, encoding="unicode")


def _rules(css: str) -> list[_Rule]:
    """The weakest first."""
    rules = []
    for selectors, body in re.findall(r"([^{}]+)\{([^{}]*)\}", css):
        for selector in filter(_SELECTOR.fullmatch, selectors.split(",")):
            parts = [frozenset(re.findall(r"\.?[\w-]+", part)) for part in selector.split()]
            rules.append(_Rule(parts, _declarations(body)))
    return sorted(rules, key=lambda rule: rule.specificity)


def _declarations(css: str) -> dict[str, str]:
    light = re.sub(r"light-dark\((#\w+),[^)]*\)", r"\1", css)
    return {name: value.removesuffix("px") for name, value in re.findall(r"([\w-]+):([^;]+)", light)}


def _dress(
    element: Element, ancestors: list[TagAndClasses], inherited: dict[str, str], rules: list[_Rule]
) -> None:
    names = frozenset([element.tag, *(f".{name}" for name in element.get("class", "").split())])
    own: dict[str, str] = {}
    for rule in rules:
        if rule.matches(names, ancestors):
            own |= rule.declarations
    own |= _declarations(element.attrib.pop("style", ""))
    stated = element.attrib | own
    look = inherited | {name: stated[name] for name in _INHERITED if name in stated}
    for name, value in own.items():
        if name not in _FOR_BROWSERS and value != "inherit":
            spelt_out = {"currentColor": look.get("color", "#000"), "transparent": "none"}
            element.set(name, spelt_out.get(value, value))
    if element.tag == "text" and HANGUL.search("".join(element.itertext())):
        look["lang"] = "ko"
    if element.tag in ("text", "tspan"):
        element.set("font-family", _fonts(look))
    else:
        element.attrib.pop("font-family", None)
    for child in list(element):
        _dress(child, [*ancestors, names], look, rules)
        if child.attrib.pop("paint-order", None):
            element.insert(list(element).index(child), _take_halo(child))
    if not element.get("font-family", CODE_FONTS).startswith(CODE_FONTS):
        _set_symbols_apart(element)
    if element.tag == "text":
        element.set("xml:space", "preserve")
        if len(element):
            _anchor_at_start(element, look)


def _fonts(look: dict[str, str]) -> str:
    if "monospace" not in look.get("font-family", ""):
        return f"{PROSE_FONTS}, sans-serif"
    # In a line with any Hangul, resvg drops a font that has none, even from a span that needs none.
    korean = ", ".join(("Noto Sans Mono CJK KR", *KOREAN_FONTS))
    return f"{korean if look.get('lang') == 'ko' else CODE_FONTS}, monospace"


def _set_symbols_apart(text: Element) -> None:
    """Give each symbol that the first font lacks a span of its own, or CairoSVG draws a box for it."""

    def parted(words: str | None) -> tuple[str, list[Element]]:
        first, *rest = _NOT_IN_KOREAN_FONTS.split(words or "")
        spans = [Element("tspan", {"font-family": _SYMBOL_FONTS}) for _ in rest[::2]]
        for span, symbols, tail in zip(spans, rest[::2], rest[1::2], strict=True):
            span.text, span.tail = symbols, tail
        return first, spans

    text.text, children = parted(text.text)
    for child in text:
        child.tail, spans = parted(child.tail)
        children += [child, *spans]
    text[:] = children


def _take_halo(text: Element) -> Element:
    """The text's outline, to go behind it. A program that lacks `paint-order` would paint it over the text."""
    halo = Element("text", {**text.attrib, "fill": "none", "aria-hidden": "true"})
    halo.text, halo[:] = text.text, list(text)
    del text.attrib["stroke"], text.attrib["stroke-width"]
    return halo


def _anchor_at_start(text: Element, look: dict[str, str]) -> None:
    """Some converters centre each span by itself, so that they overlap."""

    def width(words: str | None, span: Element) -> float:
        size = float(span.get("font-size", look["font-size"]))
        is_code = span.get("font-family", "").endswith("monospace")
        return (code_width if is_code else prose_width)(words or "", size)

    if share := {"middle": 0.5, "end": 1.0}.get(look.get("text-anchor", "start")):
        whole = width(text.text, text) + sum(width(each.text, each) + width(each.tail, text) for each in text)
        text.set("x", f"{float(text.get('x', 0)) - share * whole:.1f}")
        text.set("text-anchor", "start")
