"""The blocks that a scene's panels are made of. Steps, experiments and error cards all use the same few."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from flowlab.scene.diagram import Diagram, Status
from flowlab.scene.diagram import Tone as Tone
from flowlab.scene.plans import BufferChart, DeviceChart
from flowlab.scene.sheets import Bookmark
from flowlab.scene.sizes import SizeChart
from flowlab.scene.values import Series, ShownValue

# A sentence with three kinds of markup: `code`, **bold**, and [[backward:text in a tone]]. Nothing inside
# backticks is markup. A field that is a plain `str` is always shown exactly as it is.
Rich = str


@dataclass(frozen=True)
class Query:
    """A question from the explorer to `Scene.answer`."""

    action: str
    arguments: Mapping[str, Any] = field(default_factory=dict)  # JSON. A form adds its fields by name.
    offline: bool = False  # Ask it ahead of time for a saved file, where there is no kernel.
    # The explorer fills these in when it asks.
    node: str | None = None  # The selected node.
    step: int | None = None  # The current step, or None at the overview.


@dataclass(frozen=True)
class Text:
    """A paragraph, or with a title and an icon an entry of "Why did only 4 of 9 ops run?"."""

    text: Rich
    title: Rich = ""
    icon: Status | Literal["sum", "gradient", "error"] | None = None
    muted: bool = False


@dataclass(frozen=True)
class Derivative:
    """The fraction ∂of / ∂by."""

    of: str
    by: str
    via: str = ""  # After a bar, already worded: "via size".


@dataclass(frozen=True)
class Card:
    """One term of an equation. From top to bottom: title, symbol, value, note; any may be left out."""

    title: Rich = ""  # "upstream"
    symbol: Derivative | Rich = ""
    value: ShownValue | None = None
    note: Rich = ""  # "came from pen"
    tone: Tone = "forward"
    solid: bool = False  # The result.


@dataclass(frozen=True)
class Equation:
    """Cards with operators between them: (upstream, "×", local, "=", downstream)."""

    terms: tuple[Card | str, ...]
    frame: Literal["each", "whole", "none"] = "each"  # Cards that show grids are never framed.
    title: Rich = ""  # Above the terms.
    label: Rich = ""  # To their left; a line break starts a second line.
    sum: bool = False  # Put ⊕ before the title.


@dataclass(frozen=True)
class CodeLine:
    """A line of the learner's source."""

    number: int | None  # None for a heading, such as "cell [3]".
    text: str
    note: Rich = ""  # At its right: "[[forward:ran]]", "cut off".
    dim: bool = False
    tone: Tone | None = None  # Highlights the line.
    span: tuple[int, int] | None = None  # The part of a highlighted line to stress.
    nodes: tuple[str, ...] = ()  # The nodes that it became. Pointing at either marks the other.
    about: Rich = ""  # Said under the listing while the line is pointed at.


@dataclass(frozen=True)
class CodeListing:
    lines: tuple[CodeLine, ...]
    hint: Rich = ""  # Under it, until a line is pointed at.


@dataclass(frozen=True)
class Column:
    label: Rich
    request: Query | None = None  # Sent when the column is picked.
    current: bool = False
    odd: bool = False  # A dotted outline: a run that differs from the others.


@dataclass(frozen=True)
class Row:
    label: Rich
    cells: tuple[Rich, ...]
    tone: Tone = "plain"
    request: Query | None = None  # Sent when the row is picked.


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    corner: Rich = ""  # Above the rows' labels: "run".
    code: bool = True  # Whether cells are set as code and centred, or as prose.


@dataclass(frozen=True)
class Curve:
    """A line chart, such as the loss of each run."""

    title: Rich
    series: Series
    requests: tuple[Query | None, ...] = ()  # One a point, sent when it is picked.
    axis: str = ""  # What the points are: "run".


@dataclass(frozen=True)
class Button:
    """Sends a request, or else copies some text."""

    label: str
    request: Query | None = None
    copy: str = ""
    current: bool = False


@dataclass(frozen=True)
class Field:
    """A text box, or a choice. A click on the graph picks a choice whose value is a node's or output's id."""

    name: str
    label: Rich
    value: str = ""
    choices: tuple[tuple[str, str], ...] = ()  # (value, label)


@dataclass(frozen=True)
class Form:
    """A row of fields and buttons. Enter presses the first button."""

    fields: tuple[Field, ...] = ()
    buttons: tuple[Button, ...] = ()


@dataclass(frozen=True)
class StillGraph:
    """A further graph, as a still picture."""

    diagram: Diagram
    text: str = ""  # What it shows, for screen readers.


@dataclass(frozen=True)
class Details:
    """Blocks that are hidden until asked for."""

    label: Rich
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Panel:
    title: Rich = ""  # "Step 12 of 14: back through `size = pred ** 2`"
    blocks: tuple[Block, ...] = ()
    subtitle: Rich = ""  # "cell [3], line 2"
    side: tuple[Block, ...] = ()  # In the right column, under the source: "Check it. ...".
    sheet: Bookmark | None = None  # Takes the place of the equations, which show only if it cannot be had.


@dataclass(frozen=True)
class Columns:
    """Panels side by side, or one under another where the page is narrow. `Columns` inside them line up in rows."""

    panels: tuple[Panel, ...]


Block = (
    Text
    | Equation
    | CodeListing
    | Table
    | Curve
    | Form
    | StillGraph
    | Details
    | Columns
    | SizeChart
    | BufferChart
    | DeviceChart
)
