"""What a lesson shows between its pictures. Styles are inline, so that an untrusted notebook keeps them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

GREEN, ORANGE, BLUE, GREY = "#1a9a62", "#d9730d", "#3b82d6", "#8a8f98"


@dataclass(frozen=True, repr=False)
class Notice:
    """One thing to read, as plain text and as HTML."""

    text: str
    html: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.html


def prose(text: str) -> str:
    """A sentence as HTML, in which what stands between backticks is code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text, quote=False)).replace("\n", "<br>")


def fold(summary: str, body: str) -> str:
    """HTML that shows `body` once `summary` is clicked. It needs neither a kernel nor a script."""
    return (
        f'<details style="margin:4px 0"><summary style="cursor:pointer">{prose(summary)}</summary>'
        f'<div style="margin:2px 0 8px 18px">{body}</div></details>'
    )


def panel(colour: str, body: str) -> str:
    """HTML set off by a coloured rule. The classes keep MathJax from reading a learner's `$` as a formula."""
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="border-left:4px solid {colour};'
        f'padding:6px 12px;margin:4px 0;line-height:1.6;word-break:keep-all">{body}</div>'
    )


def table(rows: Iterable[Iterable[str]]) -> str:
    cells = ("".join(f'<td style="text-align:left;font-size:14px">{x}</td>' for x in row) for row in rows)
    body = "".join(f"<tr>{row}</tr>" for row in cells)
    return f'<table style="margin-left:0">{body}</table>'


def note(colour: str, heading: str, text: str) -> Notice:
    return Notice(f"{heading} {text}".strip(), panel(colour, f"<b>{prose(heading)}</b> {prose(text)}"))
