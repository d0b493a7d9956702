"""The graph of a scene: one node for each operation that the learner wrote, in creation order.

A diagram lists its nodes unfolded, and its groups say which start folded. `view` does the folding, so that a
group opens without asking `explain` again. Ids are any strings, distinct across nodes, outputs and groups.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from flowlab.scene.values import Series, ShownValue

Tone = Literal["plain", "muted", "forward", "backward", "feed", "state", "error", "pruned"]

# "box" stands for many operations that are not listed, and so cannot be opened.
# "to" and "from" are the signposts that `view` puts at the ends of a row.
NodeKind = Literal["placeholder", "variable", "constant", "op", "state", "summary", "box", "to", "from"]

GroupKind = Literal[
    "scope",  # A name scope.
    "call",  # One call of a function.
    "layer",  # One call of a layer or a `tf.Module`, or of a function with weights of its own.
    "loop",  # It holds its turns, in order. That of a graph that has not run holds its body.
    "turn",
    "branch",
    "region",  # Ops that did not run, for one reason.
    "chain",  # A stretch of a long sequence.
]

Status = Literal[
    "symbolic",  # There is no run: the graph is only being looked at.
    "ran",
    "fed",  # A fed placeholder. An op whose output was fed is "cut".
    "cut",  # Cut off by a feed: dashed and hatched.
    "unneeded",  # No fetch needs it, or it is on the branch not taken: dotted and hollow.
    "leftover",  # From an earlier run of a cell.
    "explained",  # Pruned, but computed afterwards for the explanation.
]


@dataclass(frozen=True)
class Gradient:
    """A gradient tag, which appears at a step."""

    value: ShownValue
    step: int
    label: str = ""  # Beside a matrix: "∂s/∂x". On an edge it stands in for a matrix: "G @ xᵀ".
    note: str = ""  # Of a sum over turns or calls that is not yet whole: "so far, 3 of 4 shares added".


@dataclass(frozen=True)
class Output:
    """A tensor. It is labelled once, to the right of the node that makes it."""

    id: str
    name: str  # The learner's name for it, or else its expression.
    named: bool = True  # False shows `name` in grey, as an expression.
    shape: str = ""  # "(None, 10)"; empty for a scalar.
    dtype: str = ""
    value: ShownValue | None = None  # None shows `–` in a run, and the dtype in a symbolic graph.
    step: int | None = None  # The step that computes it; None if it is there from the start.
    gradients: tuple[Gradient, ...] = ()  # The sum so far, once for each share that arrives.
    fed: bool = False
    fetched: bool = False  # In a symbolic graph: the tensor on show, which says "no value yet".
    feedable: bool = True
    is_counter: bool = False  # It is the number in the next turn's title, so folded turns need no wire.


@dataclass(frozen=True)
class WriteTag:
    """What a run left in a variable: a tag under it, at the end of a double line from each writer."""

    writers: tuple[str, ...]  # Node ids.
    value: ShownValue | None = None  # None in a symbolic graph, or if no writer ran.
    step: int | None = None
    history: Series | None = None


@dataclass(frozen=True)
class DiagramNode:
    id: str
    kind: NodeKind
    symbol: str = ""  # Inside the glyph: "+", "× 2", "sum", "+= 1". The title of a summary or a box.
    caption: str = ""  # Under the glyph, where there is room: "multiply", "placeholder".
    outputs: tuple[Output, ...] = ()
    status: Status = "symbolic"
    reason: str = ""  # Always written out: "cut off by the feed of net".
    group: str | None = None  # The innermost group that holds it.
    name: str = ""  # Above the glyph of a node that has no outputs: "train".
    fetched: bool = False  # For a node that has no outputs.
    backward: bool = False  # A gradient op, drawn in the backward colour.
    step: int | None = None  # The step at which it runs.
    device: str = ""  # The requested device.
    write: WriteTag | None = None  # For a variable.
    chart: Series | None = None  # For a summary: one point a run.
    formula: str = ""  # In the list of a folded group's contents: "0.1 × gross".
    about: str = ""  # Rich text for when it is selected: why it ran or did not, where it was written.
    line: int | None = None  # An index into `Scene.source`.
    is_random: bool = False  # Its value was drawn, so nobody could work it out.
    is_cast: bool = False  # It only changes its input's dtype.
    folds: Group | None = None  # Of a box that `view` made by folding.

    @property
    def ids(self) -> tuple[str, ...]:
        """Its own, and those of its outputs."""
        return self.id, *(each.id for each in self.outputs)


@dataclass(frozen=True)
class Edge:
    """One use of a tensor. A node's edges are listed in the order of its inputs."""

    source: str  # An output's id, or a node's id for a control dependency.
    target: str  # A node's id.
    label: str = ""  # Where operand order matters: "1", "2", "left input".
    control: bool = False
    # What flows back along it. The edge takes the backward colour at that step, and shows the tag if its
    # tensor has several such edges.
    gradient: Gradient | None = None


@dataclass(frozen=True)
class Group:
    """Nodes that fold into one box."""

    id: str
    label: str  # Its title: "fc1", "t = 2", "layer × 12".
    note: str = ""  # On the folded box: "3 ops ran".
    parent: str | None = None
    folded: bool = False
    kind: GroupKind = "scope"
    reason: str = ""  # Under the folded box, or beside the open one's label: "branch not taken".
    subtitle: str = ""  # "Conv2D, relu"; of a loop, "a loop, unrolled: 4 turns of h = tanh(W @ h)".
    shape: str = ""  # Of what a call or a layer gives: "(6, 10, 10, 3)".
    parameters: str = ""  # "30 parameters". Empty where the count says nothing.


@dataclass(frozen=True)
class Mark:
    """Something pointed out on the graph. A mark on a node inside a folded group shows on the group's box."""

    on: str  # The id of a node or an output.
    tone: Tone = "error"
    label: str = ""  # A few words in a flag: "blocks the gradient", "+0.001".
    to: str | None = None  # With a node's id here, the mark is on the edge from `on` to that node.
    hides: Literal["value", "gradient"] | None = None  # Show `?` in its place, for the learner to predict.
    steps: tuple[int, ...] = ()  # Given these, it is a quiet flag that stands out only during them.
    brief: str | None = None  # Its label on a folded box, where that differs. An empty one shows nothing.


@dataclass(frozen=True)
class Section:
    """One of several graphs in a picture, under a heading of its own. No edge or group spans two."""

    title: str
    note: str
    nodes: frozenset[str]
    step: int = 0  # That completes it. The figure of an earlier step has a `?` in its place.


@dataclass(frozen=True)
class Diagram:
    nodes: tuple[DiagramNode, ...]
    edges: tuple[Edge, ...] = ()
    groups: tuple[Group, ...] = ()  # Parents before their children.
    marks: tuple[Mark, ...] = ()
    gradient_of: str = ""  # For the legend: "loss".
    sections: tuple[Section, ...] = ()  # In the order of reading. If there are any, every node is in one.

    @cached_property
    def groups_by_id(self) -> dict[str, Group]:
        return {group.id: group for group in self.groups}


def outputs_by_id(nodes: Iterable[DiagramNode]) -> dict[str, Output]:
    return {output.id: output for node in nodes for output in node.outputs}


def enclosing(group: str | None, groups: Mapping[str, Group]) -> list[Group]:
    """A group and those around it, outermost first. `groups` are by id."""
    return [] if group is None else [*enclosing(groups[group].parent, groups), groups[group]]
