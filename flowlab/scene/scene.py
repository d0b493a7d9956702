"""The scene: plain data that says what a view shows. `explain` writes it and `view` draws it.

A scene holds every sentence and number, already worded, and no geometry. It is a tree of frozen dataclasses,
whose parts live in three modules: `diagram` (the graph), `blocks` (what goes in a panel) and `values` (an
array, summarised).

Steps are referred to by their index in `Scene.steps`. A view is either at the overview, where everything
has happened, or at one step, where whatever belongs to a later step shows as `?`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from flowlab.scene.blocks import Block, Button, CodeListing, Panel, Query, Rich, Tone
from flowlab.scene.diagram import Diagram, GroupKind, Mark
from flowlab.scene.question import Question
from flowlab.scene.sheets import Workbook

Phase = Literal["forward", "backward", "update", "pass"]

# The explorer's own request. Its arguments are `fetches`, a list of ids of outputs (or of nodes that have
# none), and `feeds`, a dict from an output's id to the text typed, or to None for a feed left as it was.
WHAT_IF = "what_if"


@dataclass(frozen=True)
class Feed:
    """One entry of the `feed_dict`."""

    output: str  # The id of the fed `Output`.
    name: str
    text: str  # Shown in the box: a Python literal, or a summary of a value too large to type.
    code: str = ""  # What "Copy as code" writes for the value, where that is not `text`.


@dataclass(frozen=True)
class EditableCall:
    """A `sess.run` whose fetches and feeds can be edited in place, as a `WHAT_IF`."""

    function: str  # "sess.run"
    fetches: tuple[str, ...]  # Ids of outputs, or of nodes that have none.
    label: str  # The fetches as the learner would write them: "[loss, train]".
    feeds: tuple[Feed, ...] = ()
    result: str = ""
    code: str = ""  # The whole call, for "Copy as code".

    @property
    def text(self) -> str:
        """Without its result."""
        feeds = ", ".join(f"{feed.name}: {feed.text}" for feed in self.feeds)
        return run_code(self.label, feeds, self.function)


def run_code(fetches: str, feeds: str, function: str = "sess.run") -> str:
    return f"{function}({fetches}, {{{feeds}}})" if feeds else f"{function}({fetches})"


@dataclass(frozen=True)
class SourceSpot:
    """A place in `Scene.source`."""

    line: int  # An index into the listing's lines.
    span: tuple[int, int] | None = None  # Character offsets into the line's text.


@dataclass(frozen=True)
class SceneStep:
    """One moment of a run."""

    phase: Phase
    label: str  # On the timeline: "pred", "w*x".
    tell: Callable[[], tuple[str, Panel]]  # Put off, so that a long run's picture need not wait for it.
    nodes: tuple[str, ...]  # The nodes marked "now". A gradient op is marked at its own `step`.
    spot: SourceSpot | None = None
    group: str = ""  # A long timeline labels each stretch of steps with the same group once.
    statement: str = ""  # In place of the label, on a timeline that has room for it: "pred = w * x".
    question: Question | None = None  # Asked in its place, of a learner who wants to guess first.
    outcome: str = ""  # Under its label on the timeline: "12 → 11 ops".
    givens: Callable[[], Rich] = str  # What a worksheet must state, as the graph does not: "`rate = 0.1`".

    @property
    def text(self) -> str:
        """The whole step as one plain sentence, for screen readers."""
        return self.tell()[0]

    @property
    def panel(self) -> Panel:
        return self.tell()[1]


@dataclass(frozen=True)
class SceneStretch:
    """The steps from `first` to `last`, which stay in one box. While that is folded, they are taken as one."""

    phase: Phase
    label: str  # "rnn", "t = 1"
    tell: Callable[[], tuple[str, Panel]]
    first: int
    last: int
    parent: int | None  # An index into `Scene.stretches`.
    group: str  # The id of its box in the diagram.
    kind: GroupKind


@dataclass(frozen=True)
class MemoryBar:
    """A bar of the memory strip: a forward value that is kept for a backward step."""

    label: str  # "pred = 5", "x"
    start: int  # The step that made it; 0 for a feed or a variable.
    end: int  # The last step that reads it.
    need: Rich  # Shown until `end`: "step 12 needs it: ...".
    used: Rich = ""  # Shown afterwards: "step 9 used it: ...".
    size: str = ""  # Of an array: "(3, 3)", or for a large one "100.4 kB".
    stays: bool = False  # It is not freed after `end`: a variable or a constant, or something else needs it.


@dataclass(frozen=True)
class Memory:
    held: tuple[MemoryBar, ...]
    note: Rich = ""


@dataclass(frozen=True)
class Detour:
    """Says that a scene was reached from another, to which the explorer can go back without asking."""

    depth: int  # 1 for a run's plan, 2 for the plan of a loop in that.
    back: str  # "The run"
    here: str  # "The plan"


@dataclass(frozen=True)
class Scene:
    """Everything in one view. Only `text` is required, and a part that is left out takes no room.

    `answer` returns an `Aside`, or a whole new scene (an edited feed, another run). If it raises, the explorer
    shows the error's text and keeps the scene. A request marked `offline` is also asked ahead of time, when
    the scene is saved to a file, so answering one must change nothing.
    """

    text: str  # The stable plain-text form, which states nodes, pruning and values.
    title: Rich = ""  # At the left of the header: "**Run 8 of 8**", "`tf.gradients(loss, [w, b])`".
    call: EditableCall | None = None  # Follows the title.
    summary: Rich = ""  # At the right of the header: "9 ops: 4 ran, 1 fed, 4 pruned".
    tone: Tone = "plain"  # "error" gives the red frame of an error card.
    diagram: Diagram | None = None
    unfolded: Callable[[], Diagram] | None = None  # The same run with gradients as their own ops, on demand.
    forms: tuple[str, str] | None = None  # What to call those two, if the second is something else.
    overview: Panel | None = None  # Under the graph until the learner steps.
    source: CodeListing | None = None  # Beside the overview and each step.
    beside: CodeListing | None = None  # Beside the graph: the function that it was traced from.
    steps: tuple[SceneStep, ...] = ()
    stretches: tuple[SceneStretch, ...] = ()  # Each before those inside it.
    memory: Memory | None = None
    workbook: Workbook | None = None  # Has the sheets of the graph's tensors.
    history: tuple[Block, ...] = ()  # Under the graph at every step: a table of runs, a loss curve.
    appendix: tuple[Panel, ...] = ()  # At the bottom, as many to a row as fit: the memory plan.
    views: tuple[Button, ...] = ()  # A switch in the header: "The run", "The plan".
    detour: Detour | None = None
    experiments: tuple[Button, ...] = ()  # Behind the header's "Experiments" button.
    answer: "Callable[[Query], Scene | Aside] | None" = None  # The way to ask Python about it.
    aside: "Aside | None" = None  # Open from the start.


@dataclass(frozen=True)
class Aside:
    """An answer that leaves the scene in place: a panel that can be closed, and marks on the graph."""

    panel: Panel
    marks: tuple[Mark, ...] = ()
    question: Question | None = None  # The panel asks this,
    cover: Scene | None = None  # and until it is answered, this picture stands in for the scene's.
