"""The style sheets in `styles/`: `theme.css` holds the tokens, `card.css` the shared frame."""

import re
import zlib
from functools import cache
from pathlib import Path

from flowlab.view.markup import Markup, tag

STYLES = Path(__file__).with_name("styles")
EXPLORER_SHEETS = (
    "card",
    "panels",
    "equations",
    "sheets",
    "graph",
    "timeline",
    "explorer",
    "presenting",
    "hiding",
    "experiments",
    "plans",
)

_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_RULE = re.compile(r"([^{}]+)\{([^{}]*)\}")
_CLASS = re.compile(r"\.(fl[\w-]*)")


@cache
def stylesheet(*names: str) -> str:
    """The tokens, followed by the named sheets."""
    css = "".join((STYLES / f"{name}.css").read_text(encoding="utf-8") for name in ("theme", *names))
    return re.sub(r"\s+", " ", _COMMENT.sub("", css)).strip()


def rules_for(markup: str, *names: str) -> str:
    """Those rules of `stylesheet(*names)` that can apply to the markup."""
    present = {name for names in re.findall(r'class="([^"]*)"', markup) for name in names.split()}
    return "".join(rule for rule, needs in _rules(*names) if any(classes <= present for classes in needs))


def styled(markup: str, *names: str) -> Markup:
    """The markup with the rules that it needs, confined to it.

    Each saved output carries a different part of the sheets. Loose on one page, they would undo each other.
    """
    css = rules_for(markup, *names)
    scope = f"fl{zlib.crc32(css.encode()):x}"

    def confined(rule: re.Match[str]) -> str:
        selectors = (each.replace(".fl", f".{scope} .fl", 1) for each in _selectors(rule[1]))
        return f"{','.join(selectors)}{{{rule[2]}}}"

    return tag("div", tag("style", Markup(_RULE.sub(confined, css))), Markup(markup), class_=scope)


def without_variables(css: str) -> str:
    """The rules with each token written out. A program that lacks `light-dark` gets the light colour."""

    def written_out(match: re.Match[str]) -> str:
        name, value = match[1], _tokens()[match[2]]
        light = re.fullmatch(r"light-dark\((#\w+), #\w+\)", value)
        return f"{name}:{light[1]};{name}:{value}" if light else f"{name}:{value}"

    css = re.sub(r"--[\w-]+:[^;]*;", "", css)
    return re.sub(r"[^{}]+\{\s*\}", "", re.sub(r"([\w-]+):var\((--fl-[\w-]+)\)", written_out, css))


def _selectors(rule: str) -> list[str]:
    return re.split(r",\s*(?=\.fl|\[)(?![^()]*\))", rule)


@cache
def _tokens() -> dict[str, str]:
    """Each token's value outside JupyterLab."""
    tokens = re.findall(r"(--fl-[\w-]+): ([^;]+);", stylesheet())
    plain = {name: re.sub(r"^var\(--jp-[\w-]+, (.*)\)$", r"\1", value) for name, value in tokens}
    return {name: re.sub(r"var\((--[\w-]+)\)", lambda m: plain[m[1]], value) for name, value in plain.items()}


@cache
def _rules(*names: str) -> list[tuple[str, list[set[str]]]]:
    """Each rule, with the classes that each of its selectors needs."""
    return [
        (
            f"{selectors.strip()}{{{body.strip().replace(': ', ':').replace('; ', ';')}}}",
            [set(_CLASS.findall(each.split(":not(")[0])) for each in _selectors(selectors)],
        )
        for selectors, body in _RULE.findall(stylesheet(*names))
    ]
