"""A step on tensors as a figure: its grids of numbers, and the arithmetic of the chosen one."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from flowlab.messages import say
from flowlab.scene.numbers import shorten
from flowlab.scene.sheets import Arithmetic, Grid, Operator, Sheet, Sum, Term, TermNumber
from flowlab.view.html.cells import SIDES, GridCell, cells_in, heading
from flowlab.view.html.windows import LONGEST_NAME, WORDS_WIDTH, Window, column_width, windows
from flowlab.view.markup import Markup, join, tag
from flowlab.view.paper.lettering import CODE, NOTE, SIGN, SIZE, Type, chip, line_of, sentence, words
from flowlab.view.svg.pen import Rect, path, rectangle, write
from flowlab.view.svg.pieces import NOTHING, Piece, column, framed, lined_up, stack, wrapped

ROW_HEIGHT = 23.0
LEAST_CAPTION_WIDTH = 120.0


def sheet_figure(sheet: Sheet, width: float) -> Piece:
    parts = [_row(sheet.terms, width), framed(_working(sheet.working, sheet.result.tone, width - 16))]
    if aside := sheet.sidelight:
        parts.append(framed(stack([sentence(aside.title, width - 16), _row(aside.terms, width - 16)], 4)))
    return stack(parts, 9)


def _row(terms: Sequence[Grid | Operator], width: float) -> Piece:
    shown = windows(terms, width - 20 * sum(isinstance(each, Grid) for each in terms), {})
    parts = [_grid(each, shown[each]) if isinstance(each, Grid) else _operator(each) for each in terms]
    return wrapped(lined_up(parts), 8, width)


def _operator(operator: Operator) -> tuple[Piece, Piece, Piece]:
    above = sentence(operator.words, WORDS_WIDTH, NOTE, centred=True)
    return NOTHING, column([above, words(operator.sign, SIGN)], 0), NOTHING


def _grid(grid: Grid, window: Window) -> tuple[Piece, Piece, Piece]:
    """Its caption, its numbers and its remarks."""
    table = _table(grid, window)
    room = max(table.width, LEAST_CAPTION_WIDTH)
    type_ = Type(12, grid.tone, is_bold=True, is_code=True)
    name = words(shorten(grid.name, LONGEST_NAME) + grid.slice_text, type_)
    remarks = ["" if window.shows_all(grid) else say("sheets.part_of", size=grid.size_text), grid.note]
    role, *notes = (sentence(each, room, NOTE, centred=True) for each in (grid.role, *remarks))
    return column([name, role], 0), table, column(notes, 0)


def _table(grid: Grid, window: Window) -> Piece:
    cells, plane = cells_in(grid, window), grid.axes.plane
    above = [heading(grid, plane[-1], x) for x in window.columns] if plane else []
    beside = [heading(grid, plane[0], y) for y in window.rows] if plane[1:] else []
    left, top = column_width(beside, least=0), 16 if above else 0
    widths = [
        column_width([*above[x : x + 1], *(row[x].text for row in cells)]) for x in range(len(cells[0]))
    ]
    edges = [*accumulate(widths, initial=left)]
    drawn = [write((edges[x] + edges[x + 1]) / 2, 7, each, "dimensions") for x, each in enumerate(above)]
    drawn += [
        write(left / 2, top + (y + 0.5) * ROW_HEIGHT, each, "dimensions") for y, each in enumerate(beside)
    ]
    outlines: list[Markup] = []
    for y, row in enumerate(cells):
        for x, cell in enumerate(row):
            rect = Rect(edges[x], top + y * ROW_HEIGHT, edges[x + 1], top + (y + 1) * ROW_HEIGHT)
            drawn.append(
                rectangle(rect.grown(-0.75), 2, "tint", f"level{cell.level}", cell.is_broken and "error")
            )
            drawn.append(write(*rect.middle, cell.text, "entry", cell.is_idle and "dim"))
            outlines += _outlines(cell, rect, "line dashed" if grid.is_partial else "line")
    return Piece(edges[-1], top + len(cells) * ROW_HEIGHT + 1, join(tag(f"g.{grid.tone}", drawn), outlines))


def _outlines(cell: GridCell, rect: Rect, style: str) -> Iterator[Markup]:
    """Around what was read, the chosen number and a winner."""
    for side in SIDES if cell.is_chosen else cell.sides:
        at, is_level = getattr(rect, side), side in ("top", "bottom")
        start, end = ((rect.left, at), (rect.right, at)) if is_level else ((at, rect.top), (at, rect.bottom))
        yield path("M", start, "L", end, style=style)
    if cell.is_winner:
        yield rectangle(rect.grown(-2.5), 9, "ring")


def _working(working: Arithmetic, tone: str, width: float) -> Piece:
    question = sentence(f"**{working.title}** {working.sentence}", width)
    lines = [_line(each, tone, width, is_last=False) for each in working.rows]
    lines += [_line(each, tone, width, is_last=each is working.lines[-1]) for each in working.lines]
    return stack([question, *lines, sentence(working.remark, width, NOTE)], 4)


def _line(line: Sum, tone: str, width: float, *, is_last: bool) -> Piece:
    parts = [(NOTHING, sentence(line.words, width))] if line.words else []
    parts += map(_term, line.terms)
    if line.result:
        parts += [(NOTHING, words(line.sign))] if line.terms else []
        parts.append((NOTHING, chip(line.result, tone, solid=is_last, size=SIZE)))
    return wrapped(lined_up(parts, 0), 7, width)


def _term(term: Term) -> tuple[Piece, Piece]:
    """The names of its numbers, and the term itself."""
    names = "·".join(each.name for each in term.parts if isinstance(each, TermNumber) and each.name)
    parts = (
        (each.text, each.tone) if isinstance(each, TermNumber) else (each, "plain") for each in term.parts
    )
    runs = [(text, CODE._replace(tone="muted" if term.is_idle else tone)) for text, tone in parts]
    return words(names, NOTE._replace(size=10.5, is_code=True)), line_of(runs)
