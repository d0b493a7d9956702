"""A run's results with its loops, branches and calls opened, so that their insides are drawn and stepped through."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from flowlab.engine import dtypes
from flowlab.engine.errors import OpError
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.origins.calls import Call
from flowlab.engine.run.recording import Run
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Value
from flowlab.explain.naming.names import is_returned
from flowlab.explain.outline.ownership import bodies_of, with_bodies
from flowlab.explain.places import Place, PlacedNode, is_row, original_tensor
from flowlab.explain.runs.long_loops import hidden_keys, middles, shortened, with_middles
from flowlab.explain.runs.plumbing import Tidied, is_unchanged
from flowlab.explain.runs.results import Results
from flowlab.explain.runs.saved_values import (
    affordable_ends,
    recordings_in,
    saved_in_run,
    size_of,
    values_on_tape,
)
from flowlab.explain.runs.splicing import spliced
from flowlab.explain.runs.unrolling import Unrolled
from flowlab.explain.walks import collected, makers, tensors_of, with_insides

MOST_DRAWN = 4000  # Nodes from inside, literals included.
# The most iterations that a loop shows whole, and how many a longer one keeps at each end. The first that fits.
LIMITS = (128, 4), (64, 4), (32, 4), (16, 3), (8, 2), (4, 1), (3, 1)


def opened(nodes: Sequence[Node], closed: Results, run: Run | None) -> "OpenedResults | None":
    """None if there is nothing to open. What failed, or is differentiated twice, is told as it was written."""
    holders = [node for node in nodes if node.definition.saves and _may_open(node, closed)]
    is_twice = any(node.gradient_of for backward in closed.passes for node in backward.nodes)
    is_symbolic_tape = run is None and any(isinstance(each, Operation) for each in nodes)
    if not holders or is_twice or closed.failed or is_symbolic_tape:
        return None
    values = closed.by_key() if run else values_on_tape(nodes, [])
    for holder in (node for node in nodes if node.definition.saves):
        key = holder.outputs[-1].key
        if holder not in holders:
            values[key] = None
        elif run and isinstance(holder, Operation) and holder in closed.ran:
            values[key] = saved_in_run(holder, run)
        values[key] = values.get(key) or None  # A loop that never went round is drawn with its body unused.
    saved = {holder: each for holder in holders if (each := values[holder.outputs[-1].key])}
    fitting = (x for x in LIMITS if sum(size_of(*each, *x) for each in saved.items()) <= MOST_DRAWN)
    if not saved or (limits := next(fitting, None)) is None:
        return None
    with suppress(ValueError, LookupError, OpError):  # A learner's gradient rule may work only in a graph.
        return OpenedResults(nodes, closed, run, values, saved, limits)
    return None


def _may_open(holder: Node, results: Results) -> bool:
    has_own_pass = any(op.gradient_of or op.has("optimizes") for op in with_insides(holder))
    return results.took_part(holder) and not has_own_pass and not any(map(results.is_fed, holder.outputs))


class OpenedResults(Results):
    """Its `nodes` are the run's own at the top level, and placed copies inside. Each place has its own calls."""

    def __init__(
        self,
        nodes: Sequence[Node],
        closed: Results,
        run: Run | None,
        values: Mapping[int, Value],
        saved: Mapping[Node, Value],
        limits: tuple[int, int],
    ) -> None:
        vars(self).update(vars(closed))
        self._closed = closed
        self._library = {x.call for holder in saved for x in with_insides(holder) if x.definition.saves}
        forward = [node for node in nodes if self._is_forward(node, values)]
        wanted = self._wanted(nodes, set(forward))
        ends = affordable_ends(saved, limits[0])
        flat = Unrolled(forward, values, [x for x in wanted if x.key in values], max(ends, limits[1] + 1))
        tidied = Tidied(flat.nodes, {each.key for each in wanted}, self._library)
        self.inner_of = tidied.inner_of
        placed = [node for node in tidied.nodes if not is_unchanged(node)]
        instead = _standing_for(forward, tidied.nodes)
        passes = [spliced(each, closed, placed, instead) for each in closed.passes]

        middle_of = middles(placed, *limits)
        self.passes = [shortened(each, closed, middle_of) if middle_of else each for each in passes]
        self._instead = {node: with_middles(each, middle_of) for node, each in instead.items()}
        placed = [x for each in self._instead.values() for x in each if isinstance(x, PlacedNode)]
        self._insides = set(with_bodies(holder for holder in saved if isinstance(holder, Operation)))
        self.ran = dict.fromkeys(self._expanded(closed.ran))
        self.explained = dict.fromkeys(self._expanded(closed.explained))
        self.nodes = self._drawn(nodes, placed)
        self.hidden = hidden_keys(middle_of) | (makers(nodes).keys() - makers(self.nodes).keys())
        self._take_writes(saved, placed, run)
        self._settle(placed)

    def in_telling_order(self) -> list[Node]:
        return self._expanded(self._closed.in_telling_order())

    def _is_forward(self, node: Node, values: Mapping[int, Value]) -> bool:
        has_values = all(each.key in values for each in tensors_of([node]))
        return self.took_part(node) and has_values and node.gradient_of is None

    def _wanted(self, nodes: Sequence[Node], forward: set[Node]) -> list[Tensor]:
        """What must still be made, whatever becomes of the nodes that ran."""
        others = (node for node in nodes if node not in forward and node.gradient_of is None)
        read = [each for node in others for each in node.inputs if each.dtype is not dtypes.variant]
        ends = (each for backward in self.passes for each in (*backward.targets, *backward.sources))
        return [each for each in (*self.fetched, *ends, *read) if isinstance(each, Tensor)]

    def _expanded(self, nodes: Iterable[Node]) -> list[Node]:
        kept = (node for node in nodes if node in self._instead or node not in self._insides)
        return [each for node in kept for each in self._instead.get(node, [node])]

    def _drawn(self, nodes: Sequence[Node], placed: list[PlacedNode]) -> list[Node]:
        """A `cond` of the top level also shows the branches that it passed over."""
        choices = {node.original: node for node in placed if node.has("branches") and not node.place}
        drawn: list[Node] = []
        for node in nodes:
            if node not in self._instead:
                is_plumbing = self.status(node) == "unneeded" and self._is_plumbing(node)
                drawn += [] if is_plumbing else with_bodies([node]) if isinstance(node, Operation) else [node]
                continue
            taken = next((x.place[0].body for x in placed if x.place and x.place[0].holder is node), None)
            for label, body in bodies_of(node).items() if node in choices else ():
                if label != taken and not any(op in self._closed.ran for op in body.operations):
                    drawn += with_bodies(op for op in body.operations if op.gradient_of is None)
                    choices[node].inputs = [*choices[node].inputs, *body.results]  # type: ignore[list-item]
            drawn += self._instead[node]
        return drawn

    def _is_plumbing(self, node: Node) -> bool:
        on_flows = any(each.dtype is dtypes.variant for each in (*node.inputs, *node.outputs))
        is_inner = node.call in self._library and not is_returned(*node.outputs)
        return is_inner and on_flows and not node.definition.saves

    def _take_writes(self, saved: Mapping[Node, Value], placed: list[PlacedNode], run: Run | None) -> None:
        at = {place: x for holder in saved if run for place, x in recordings_in(holder, run.recording)}
        writes = dict(self.writes)
        for node in placed:
            if node.place in at and isinstance(node.original, Operation) and not node.has("branches"):
                writes[node] = at[node.place].writes.get(node.original, [])
        self.writes = {node: writes[node] for node in self.ran if writes.get(node)}

    def _settle(self, placed: list[PlacedNode]) -> None:
        """Give each place its own calls, as Python would have, and the top level its own tensors back."""
        calls: dict[tuple[Call, Place, bool], Call] = {}
        self.split_calls, self.silent = set(self._library), set()
        for node in placed:
            stands_whole = node.has("branches") or node.purpose == "test"
            is_library, key = node.call in self._library, (node.call, node.place, stands_whole)
            if node.place or stands_whole:
                node.call = calls[key] = calls.get(key) or copy.copy(node.call)
            if is_library and not stands_whole:
                self.split_calls.add(node.call)
            if stands_whole or is_row(node):
                self.silent.add(node)
            node.inputs, node.outputs = ([*map(_own, each)] for each in (node.inputs, node.outputs))  # type: ignore[assignment]


def _own(tensor: Tensor) -> Tensor:
    return original if (original := original_tensor(tensor)).key == tensor.key else tensor


def _standing_for(forward: Sequence[Node], tidied: Sequence[PlacedNode]) -> dict[Node, list[Node]]:
    """For each node of the top level that is not drawn as it was, those that are drawn instead."""
    found = collected((node.outermost, node.original if is_unchanged(node) else node) for node in tidied)
    return {node: found[node] for node in forward if found[node] != [node]}
