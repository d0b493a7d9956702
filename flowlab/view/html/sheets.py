"""A sheet as HTML: a bar of pickers, a row of grids, and the box with the arithmetic."""

from collections.abc import Mapping, Sequence

from flowlab.messages import say
from flowlab.scene.sheets import Arithmetic, Grid, Operator, Position, Sheet, Sum, Term, TermNumber
from flowlab.view.html.grids import compact, grid_html, option, picker_html
from flowlab.view.html.windows import Window, windows
from flowlab.view.markup import Markup, classes, join, rich, tag, unless_empty

WIDTH = 845
LONGEST_ROW, LONGEST_BESIDE = 44, 280  # Characters of arithmetic that fit beside the grids.


def sheet_html(sheet: Sheet, corners: Mapping[str, Position], *, live: bool) -> Markup:
    """`corners` has, by a grid's key, where the learner has put its window."""
    row, shown = _row(sheet.terms, "a", corners, live)
    parts = [row, _working(sheet.working, sheet.result, live)]
    if aside := sheet.sidelight:
        grids, _ = _row(aside.terms, "b", corners, live)
        parts.append(tag("div.sidelight", tag("div", rich(aside.title)), grids))
    if not live:
        return tag("div.sheet", parts)
    body = tag("div.sheet", parts, data_address=compact(sheet.address), data_label=sheet.label)
    here = tag("b", rich(sheet.statement))
    trail = tag("span.note", say("sheets.return_to")), tag("span.way-back-steps"), here
    return join(_bar(sheet, shown[sheet.result]), tag("div.way-back", trail), body, message_html())


def message_html() -> Markup:
    """Where the browser says that it is waiting, or cannot answer."""
    return tag("div.sheet-message.note", role="status", hidden=True)


def _bar(sheet: Sheet, window: Window) -> Markup:
    result, (subject, index) = sheet.result, (sheet.address.subject, sheet.address.at or ())
    tabs = [option(tag("code", name), tab == subject, f"tab{tab}", data_tab=tab) for name, tab in sheet.tabs]
    shown = zip(result.axes.plane[::-1], window[::-1], strict=False)
    cut_short = [axis for axis, span in shown if len(span) < result.axes.shape[axis]]
    pickers = [picker_html(result, x, index[x]) for x in (*result.axes.pickers, *cut_short[::-1])]
    if (batch := sheet.batch) and (axis := batch.axes.example) is not None:
        pickers.insert(0, picker_html(batch, axis, batch.index[axis] or 0))
    switch = tag("span.switch.tabs", tabs) if len(tabs) > 1 else None
    return tag("div.sheet-bar", switch, pickers)


def _row(
    terms: Sequence[Grid | Operator], prefix: str, corners: Mapping[str, Position], live: bool
) -> tuple[Markup, dict[Grid, Window]]:
    """Also returns each grid's window. An operator stays with the grid after it, wherever the row wraps."""
    # The result's key is the same however many operands there are.
    grids = (each for each in terms if isinstance(each, Grid))
    keys = {grid: "result" if grid.chosen else f"{prefix}{at}" for at, grid in enumerate(grids)}
    shown = windows(terms, WIDTH, {grid: corners.get(key) for grid, key in keys.items()})
    pairs, before = [], None
    for term in terms:
        if isinstance(term, Operator):
            words = unless_empty("div.note", term.words)
            before = tag("div.between.worded" if words else "div.between", words, term.sign)
        else:
            pairs.append(tag("div.pair", before, grid_html(term, shown[term], keys[term], live=live)))
            before = None
    return tag("div.grid-row", pairs), shown


def _working(working: Arithmetic, result: Grid, live: bool) -> Markup:
    def products(row: Sum) -> Markup:
        terms = [tag("td", _term(term, live)) for term in row.terms]
        return tag("tr", terms, tag("td.idle", row.sign), tag("td.toned.subtotal", row.result))

    table = tag("div.scroll", tag("table.products", tag("tbody", map(products, working.rows))))
    return tag(
        "div.working",
        tag("div.ask", tag("b", rich(working.title)), " ", tag("span", rich(working.sentence))),
        table if working.rows else None,
        [_line(line, line is working.lines[-1], live) for line in working.lines],
        unless_empty("div.note", rich(working.remark)),
        class_=classes(result.tone, _is_lengthy(working) and "lengthy"),
    )


def _is_lengthy(working: Arithmetic) -> bool:
    """Whether it would grow too tall, or too wide, in what room the grids leave."""

    def length(line: Sum) -> int:
        parts = (part for term in line.terms for part in term.parts)
        return sum(len(part.text if isinstance(part, TermNumber) else part) + 1 for part in parts)

    is_wide = any(length(row) > LONGEST_ROW for row in working.rows)
    return is_wide or sum(map(length, working.lines)) + len(working.sentence) > LONGEST_BESIDE


def _line(line: Sum, is_last: bool, live: bool) -> Markup:
    chip = tag("span.chip", line.result, class_=classes(is_last and "solid"))
    outcome = tag("span.addend", line.sign if line.terms else None, " ", chip)
    terms = [join(_term(term, live), " ") for term in line.terms]
    arithmetic = tag("span.arithmetic", terms, outcome if line.result else None)
    words = unless_empty("span", rich(line.words))
    return tag("div.sum-line", words, arithmetic, class_=classes(is_last and "final"))


def _term(term: Term, live: bool) -> Markup:
    operands = [each for each in term.parts if isinstance(each, TermNumber) and each.name]
    names = [tag(f"span.toned.{each.tone}", each.name) for each in operands]
    above = unless_empty("span.whence", Markup("·").join(names))
    parts = [_operand(each, live) if isinstance(each, TermNumber) else each for each in term.parts]
    return tag("span.addend", above, tag("span", parts), class_=classes(term.is_idle and "idle"))


def _operand(operand: TermNumber, live: bool) -> Markup:
    address = compact(operand.address) if live and operand.address else None
    element = "button" if address else "span"
    return tag(f"{element}.toned.operand.{operand.tone}", operand.text, data_go=address)
