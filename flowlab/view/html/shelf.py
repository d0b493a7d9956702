"""The workbooks of one scene, by the numbers that the browser knows them by, and the sheets that it asks for."""

from collections import deque
from collections.abc import Iterator, Mapping
from itertools import islice
from math import prod
from typing import Any

import numpy as np

from flowlab.scene.sheets import Address, Bookmark, Grid, Look, Workbook
from flowlab.scene.slices import SliceChoice
from flowlab.view.html.grids import MOST_BUTTONS, compact
from flowlab.view.html.sheets import message_html, sheet_html
from flowlab.view.markup import Markup, join, tag
from flowlab.view.scripts import packed

MOST_INLINE = 24  # Sheets that come with the page, and so show while the kernel is busy.
LIGHT_WORK = 1000
MOST_SAVED = 600  # Sheets in a file.
LARGEST_SAVED = 100  # Numbers in a tensor, if a file is to answer for each,
HEAVIEST_SAVED = 20_000  # and in all that its sheet draws on.


class Shelf:
    def __init__(self) -> None:
        self._workbooks: list[Workbook] = []
        self._inline: dict[Bookmark, Markup] = {}
        self._opened: dict[Bookmark, None] = {}  # By panels.
        self._on_graph: dict[Bookmark, None] = {}

    def holder(self, bookmark: Bookmark, stand_in: Markup | None) -> Markup:
        """The element that `sheets.js` fills. A sheet that is light, or was asked for by name, is in it already."""
        workbook, address = bookmark
        self._opened[bookmark] = None
        has_room = len(self._inline) < MOST_INLINE
        is_ready = address.at is not None or (has_room and workbook.work(address.subject) <= LIGHT_WORK)
        if is_ready and bookmark not in self._inline:
            self._inline[bookmark] = sheet_html(workbook.sheet(Look(address)), {}, live=True)
        waiting = join(tag("div.stand-in.stack", stand_in), message_html())
        return self._holding(bookmark, self._inline.get(bookmark, waiting))

    def holders(self, workbook: Workbook | None, output: str) -> list[Markup]:
        """For a click on an output of the graph."""
        bookmarks = workbook.at_output(output) if workbook else ()
        self._on_graph |= dict.fromkeys(bookmarks)
        return [self._holding(each, message_html()) for each in bookmarks]

    def _holding(self, bookmark: Bookmark, content: Markup) -> Markup:
        if bookmark.workbook not in self._workbooks:
            self._workbooks.append(bookmark.workbook)
        number, address = self._workbooks.index(bookmark.workbook), compact(bookmark.address)
        return tag("div.holder", content, data_workbook=number, data_address=address)

    def answer(self, asked: Mapping[str, Any]) -> Markup:
        """`asked` has a `workbook` and an `address`, and may have a `choice`, `slices` and `corners`."""
        subject, index = asked["address"]
        slices = {
            int(key): {int(axis): at for axis, at in by.items()}
            for key, by in asked.get("slices", {}).items()
        }
        address = Address(subject, None if index is None else tuple(index))
        look = Look(address, SliceChoice(**asked.get("choice", {})), slices)
        return sheet_html(self._workbooks[asked["workbook"]].sheet(look), asked.get("corners", {}), live=True)

    def likeliest(self) -> Iterator[tuple[str, Markup]]:
        """Each panel's opening sheet, and then one for every number of each small tensor, by their addresses."""
        waiting, seen = deque(self._opened | self._on_graph), set()
        while waiting:
            workbook, address = waiting.popleft()
            sheet = workbook.sheet(Look(address))
            html, number = sheet_html(sheet, {}, live=True), self._workbooks.index(workbook)
            yield from ((compact([number, each]), html) for each in dict.fromkeys((address, sheet.address)))
            examples = sheet.batch.axes.size(sheet.batch.axes.example) if sheet.batch else 1
            for example in range(1, examples if examples <= MOST_BUTTONS else 1):
                other = workbook.sheet(Look(sheet.address, SliceChoice(example)))
                yield f"{compact([number, sheet.address])}{example}", sheet_html(other, {}, live=True)
            tabs = [subject for _, subject in sheet.tabs]
            shown = [
                term.subject for term in sheet.terms if isinstance(term, Grid) and term.subject is not None
            ]
            for subject in (*tabs, address.subject, *shown):
                if (workbook, subject) not in seen:
                    seen.add((workbook, subject))
                    if subject in tabs and subject != address.subject:
                        waiting.appendleft(Bookmark(workbook, Address(subject)))
                    waiting.extend(_every_number(workbook, subject))


def saved_sheets(shelves: Mapping[int, Shelf]) -> str | None:
    """The sheets for a saved file, by scene. They differ so little that gzip makes them some 30 times smaller."""
    found = ((f"{scene}{key}", html) for scene, shelf in shelves.items() for key, html in shelf.likeliest())
    sheets = dict(islice(found, MOST_SAVED))
    return packed(sheets) if sheets else None


def _every_number(workbook: Workbook, subject: int) -> list[Bookmark]:
    shape = workbook.shape(subject)
    is_small = prod(shape) <= LARGEST_SAVED and workbook.work(subject) <= HEAVIEST_SAVED
    return [Bookmark(workbook, Address(subject, index)) for index in np.ndindex(shape)] if is_small else []
