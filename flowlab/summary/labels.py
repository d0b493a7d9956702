"""Reading an embedding's labels, as a program or a spreadsheet wrote them."""

import csv
import io
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from flowlab.messages import fail
from flowlab.summary.opening import read_text

Rows = list[list[str]]


class LabelColumn(NamedTuple):
    heading: str
    labels: list[str]


def read_labels(file: Path, count: int) -> list[LabelColumn]:
    """A label for each of `count` vectors, in each column. As in TensorBoard, a single column has no heading."""
    try:
        text = unicodedata.normalize("NFC", read_text(file))
    except (OSError, UnicodeDecodeError) as error:
        reason = getattr(error, "strerror", error)
        raise fail(ValueError, "summary.unreadable_labels", file=file.name, reason=reason) from None
    # A spreadsheet quotes its cells, but in a vocabulary a quotation mark is a word. The count tells which.
    readings = [[line.split("\t") for line in text.removesuffix("\n").split("\n") if text]]
    with suppress(csv.Error):
        readings.insert(0, [row or [""] for row in csv.reader(io.StringIO(text), csv.excel_tab, strict=True)])
    for rows in readings:
        headings, body = _table(rows, count)
        if len(body) == count:
            return [
                LabelColumn(heading.strip(), [_trimmed(row[at]) if at < len(row) else "" for row in body])
                for at, heading in enumerate(headings)
                if len(headings) == 1
                or heading.strip()
                or any("".join(row[at : at + 1]).strip() for row in body)
            ]
    raise fail(ValueError, "summary.label_count", file=file.name, labels=len(body), vectors=count)


def _table(rows: Rows, count: int) -> tuple[list[str], Rows]:
    """The headings and the rows under them. A blank row among the labels is a label, or the rest would shift."""
    if len(rows) > count and not any(row != [""] for row in rows[1::2]):
        rows = rows[::2]  # What `csv.writer` makes on Windows.
    headings = [""]
    if rows and rows[0][1:] and (len(rows) != count or any("".join(row[1:]).strip() for row in rows)):
        headings, *rows = rows
        if len(rows) > count:
            # A row of several columns has tabs, even if it is blank.
            rows = [row for row in rows if row[1:] or row[0].strip()]
    filled = max((at for at, row in enumerate(rows, 1) if "".join(row).strip()), default=0)
    return headings, rows[: max(filled, count)]


def _trimmed(label: str) -> str:
    """A space alone is a label, in a model of letters."""
    return label.strip() or label
