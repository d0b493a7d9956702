"""Panels and their blocks as HTML."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import assert_never

from flowlab.messages import say
from flowlab.scene.blocks import (
    Block,
    Button,
    CodeLine,
    CodeListing,
    Columns,
    Curve,
    Details,
    Equation,
    Field,
    Form,
    Panel,
    Query,
    StillGraph,
    Table,
    Text,
)
from flowlab.scene.plans import BufferChart, DeviceChart
from flowlab.scene.sheets import Bookmark, Look
from flowlab.scene.sizes import SizeChart
from flowlab.view.graph.picture import still_svg
from flowlab.view.html import equations, plan_charts, runs, size_charts
from flowlab.view.html.buttons import button, text_box
from flowlab.view.html.sheets import sheet_html
from flowlab.view.html.shelf import Shelf
from flowlab.view.layout.folding import folded_at_first
from flowlab.view.layout.ranking import TooLarge
from flowlab.view.layout.rows import place
from flowlab.view.markup import Json, Markup, classes, image, join, rich, tag, unless_empty

MAIN_WIDTH = 500  # Of the column beside the source listing.
BESIDE_CHART = 620  # An equation is set more tightly there.
MOST_STACKED = 2  # Equations, one above the other.


def is_wide(panel: Panel) -> bool:
    """Whether the panel needs the room that the source listing would take."""
    return panel.sheet is not None or _has_chart(panel) or any(map(_is_wide_block, panel.blocks))


def _is_wide_block(block: Block) -> bool:
    if isinstance(block, Equation):
        return equations.has_grids(block) or equations.least_width(block) > MAIN_WIDTH
    return isinstance(block, Columns | StillGraph)


def _has_chart(panel: Panel) -> bool:
    return any(isinstance(block, SizeChart) for block in panel.side)


def line_text(line: CodeLine, span: tuple[int, int] | None) -> Markup:
    def breakable(code: str) -> Markup:
        return tag("wbr").join(map(join, re.split(r"(?<=\w[.(])(?=[^\W\d])", code)))

    start, end = span or (0, 0)
    before, stressed, after = map(breakable, (line.text[:start], line.text[start:end], line.text[end:]))
    return join(before, tag("mark", stressed) if span else None, after)


@dataclass
class Typesetter:
    """Sets blocks, for the live explorer or for a still picture, which has no controls."""

    live: bool
    # The requests met so far that a saved file answers.
    offline: dict[str, Query] = field(default_factory=dict)
    _width: float = 830
    shelf: Shelf = field(default_factory=Shelf)

    def panel(self, panel: Panel) -> Markup:
        """The title and the blocks. A wide panel has no side column, so it includes those blocks."""
        subtitle = unless_empty("span.note", rich(panel.subtitle))
        equation_count = sum(isinstance(each, Equation) for each in panel.blocks)
        spread = equation_count > MOST_STACKED and not is_wide(panel)
        title = tag("div.heading", rich(panel.title), " ", subtitle, class_=classes(spread and "spread"))
        heading = title if panel.title else None
        if panel.sheet:
            return tag("div.sheeted", heading, self._sheet(panel, panel.sheet))
        if _has_chart(panel):
            return self._charted(heading, panel)
        return join(heading, self.blocks(panel.blocks), self.blocks(panel.side) if is_wide(panel) else None)

    def side(self, panel: Panel) -> Markup:
        return Markup() if is_wide(panel) else self.blocks(panel.side)

    def blocks(self, blocks: Iterable[Block]) -> Markup:
        return join(map(self.block, blocks))

    def block(self, block: Block) -> Markup:
        match block:
            case Text():
                return _text(block)
            case Equation():
                return equations.equation_html(block)
            case CodeListing():
                return self._listing(block)
            case Table():
                return runs.table_html(block, self._asking)
            case Curve():
                return runs.curve_html(block, self._width, self._asking if self.live else None)
            case SizeChart():
                return size_charts.chart_html(block, live=self.live)
            case BufferChart() | DeviceChart():
                return plan_charts.chart_html(block, live=self.live)
            case Form():
                controls = [*map(_field, block.fields), *map(self.button, block.buttons)]
                return tag("div.form", controls, role="group") if self.live else Markup()
            case StillGraph():
                return self._figure(block)
            case Details():
                content = tag("div.stack", self.blocks(block.blocks))
                return tag("details", tag("summary", rich(block.label)), content)
            case Columns():
                narrower = replace(self, _width=self._width / len(block.panels) - 14)
                columns = [
                    tag("div.stack", narrower.panel(each), narrower.side(each)) for each in block.panels
                ]
                return tag("div.columns", columns)
        assert_never(block)

    def button(self, each: Button) -> Markup | None:
        request, pressed = self._asking(each.request), "true" if each.current else None
        made = button(
            None, each.label, data_request=request, data_copy=each.copy or None, aria_pressed=pressed
        )
        return made if self.live else None

    def _asking(self, request: Query | None) -> str | None:
        if request is None or not self.live:
            return None
        encoded = json.dumps({"action": request.action, "arguments": dict(request.arguments)}, sort_keys=True)
        if request.offline:
            self.offline[encoded] = request
        return encoded

    def _listing(self, listing: CodeListing) -> Markup:
        lines = tag("div.listing", [_line(line, self.live) for line in listing.lines])
        hint = tag("div.note.line-about", rich(listing.hint), aria_live="polite")
        return join(lines, hint if listing.hint and self.live else None)

    def _charted(self, heading: Markup | None, panel: Panel) -> Markup:
        """The chart stands beside the blocks. If some need the whole width, it is beside those that follow."""
        widths = (equations.least_width(each) if isinstance(each, Equation) else 0 for each in panel.blocks)
        count = max((at + 1 for at, width in enumerate(widths) if width > BESIDE_CHART), default=0)
        above, beside = self.blocks(panel.blocks[:count]), self.blocks(panel.blocks[count:])
        above, beside = (join(heading, above), beside) if above else (above, join(heading, beside))
        stacks = unless_empty("div.stack.above", above), unless_empty("div.stack", beside)
        return tag("div.charted", stacks, self.blocks(panel.side))

    def _sheet(self, panel: Panel, bookmark: Bookmark) -> Markup:
        """The sheet tells what the panel's blocks do, apart from their small print."""
        small_print = [each for each in panel.blocks if isinstance(each, Text) and each.muted]
        plain = self.blocks(each for each in panel.blocks if each not in small_print)
        notes = [*small_print, *(each for each in panel.side if not isinstance(each, Form))]
        return join(
            self.blocks(each for each in panel.side if isinstance(each, Form)),  # Beside the heading.
            self.shelf.holder(bookmark, plain)
            if self.live
            else sheet_html(bookmark.workbook.sheet(Look(bookmark.address)), {}, live=False),
            tag("div.footnotes", self.blocks(notes)) if notes else None,
        )

    def _figure(self, figure: StillGraph) -> Markup:
        try:
            placement = place(figure.diagram, folded_at_first(figure.diagram), width=self._width)
        except TooLarge:
            return _text(Text(say("view.too_large", count=len(figure.diagram.nodes))))
        return tag("div.scroll.figure", image(still_svg(figure.diagram, placement, figure.text), figure.text))


def _text(text: Text) -> Markup:
    icon = tag(f"span.icon.icon-{text.icon}") if text.icon else None
    words = tag("div", tag("div", tag("b", rich(text.title))) if text.title else None, rich(text.text))
    return tag("div.text", icon, words, class_=classes(text.muted and "note"))


def _line(line: CodeLine, live: bool) -> Markup:
    number = tag("span.line-number", "" if line.number is None else str(line.number))
    title, indent = line.text.strip() if line.text[40:] else None, len(line.text) - len(line.text.lstrip())
    code = tag(
        "code", line_text(line, line.span), title=title, style=f"--indent:{indent}" if indent else None
    )
    style = classes(line.dim and "dim", line.number is None and "place", line.tone and "lit", line.tone)
    links: Json = {
        "data_nodes": json.dumps(line.nodes),
        "data_about": rich(line.about) or None,
        "tabindex": -1,
    }
    parts = number, " ", code, " ", tag("span.line-note", rich(line.note))
    return tag("div.source-line", parts, class_=style, **links if live and (line.nodes or line.about) else {})


def _field(each: Field) -> Markup:
    name, label = each.name, rich(each.label)
    if each.choices:
        options = [
            tag("option", text, value=value, selected=value == each.value) for value, text in each.choices
        ]
        return tag("label", label, tag("select", options, name=name))
    return tag("label", label, text_box(name=name, value=each.value, size=max(len(each.value) + 2, 10)))
