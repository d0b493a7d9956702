"""What every experiment returns: plain data in its attributes, which it can also say and show."""

from collections.abc import Iterable, Iterator
from typing import Any

from flowlab.engine.hooks import Saveable
from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.explain.places import PlacedNode, PlacedTensor, original_node, original_tensor
from flowlab.explain.runs.counterparts import drawn_id
from flowlab.explain.runs.recorded import RecordedRun
from flowlab.explain.wording import plain
from flowlab.messages import say
from flowlab.scene.blocks import Block, Card, Column, Equation, Panel, Row, Table, Text, Tone
from flowlab.scene.diagram import Mark
from flowlab.scene.numbers import number
from flowlab.scene.scene import Aside

MOST_ROWS = 12


class Finding(Saveable):
    """The outcome of an experiment. It displays beside the run's graph, and prints as text."""

    def __init__(self, recorded: RecordedRun) -> None:
        self._recorded = recorded

    def _aside(self) -> Aside:
        raise NotImplementedError

    def _words(self) -> Panel:
        return self._aside().panel

    def _marks(self, thing: Tensor | Node | None, tone: Tone, label: str = "") -> list[Mark]:
        """A mark on what is drawn for a tensor or a node, if anything is."""
        around = [thing] if thing is not None else []
        # What a closed holder hides is marked on the holder.
        if isinstance(thing, PlacedNode | PlacedTensor):
            around += [x.holder for x in thing.place[::-1]]
        drawn = next(filter(None, (drawn_id(each, self._recorded.outlined) for each in around)), None)
        return [Mark(drawn, tone, label)] if drawn else []

    def _node_name(self, node: Node) -> str:
        outlined = self._recorded.as_written
        unit = outlined.outline.unit_of.get(original_node(node))
        return node.learner_name() if unit is None else outlined.name(unit)

    def __repr__(self) -> str:
        panel = self._words()
        return "\n".join(plain(line) for line in (panel.title, *_lines(panel.blocks)))


def as_given(tensor: Tensor) -> Any:
    """What the learner holds for an edge: the variable, if it is a variable's."""
    return original_tensor(tensor) if tensor.variable is None else tensor.variable


def signed(value: float) -> str:
    return f"+{number(value)}" if value > 0 else number(value)


def table(corner: str, headings: Iterable[str], rows: list[Row], most: int = MOST_ROWS) -> list[Block]:
    """The first rows, and a word on any that are left out."""
    rest = len(rows) - most
    shown = Table(tuple(map(Column, headings)), tuple(rows[:most]), corner)
    return [shown, *([Text(say("experiments.more_rows", count=rest), muted=True)] if rest > 0 else [])]


def _lines(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, Text):
            yield f"{block.title}: {block.text}" if block.title else block.text
        elif isinstance(block, Equation):
            yield " ".join(map(_term, block.terms))
        elif isinstance(block, Table):
            yield " | ".join([block.corner, *(column.label for column in block.columns)])
            yield from (" | ".join([row.label, *row.cells]) for row in block.rows)


def _term(term: Card | str) -> str:
    return term if isinstance(term, str) else f"{term.value.text if term.value else ''} ({term.title})"
