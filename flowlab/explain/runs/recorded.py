"""One run or tape as the engine recorded it. `Trace` is its public face."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from flowlab.eager.tape import GradientTape
from flowlab.eager.updates import Writes
from flowlab.engine.backward import Backward
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.origins.enclosures import around
from flowlab.engine.planner import ancestors
from flowlab.engine.run.recording import Run
from flowlab.engine.slices import IndexedSlices, handed_out
from flowlab.engine.tensors import EagerTensor, Operand, SymbolicTensor, Tensor
from flowlab.explain.runs.opening import opened
from flowlab.explain.runs.outlined import OutlinedRun, drawable
from flowlab.explain.runs.results import Results, RunResults, TapeResults
from flowlab.explain.walks import leading_to, tensors_of
from flowlab.messages import fail


class RecordedRun:
    """Of a Run, a backward pass over a tape, or a whole tape. Making one is cheap: it works when asked."""

    def __init__(self, happening: Run | Backward | GradientTape, size: int | None = None) -> None:
        """`size` is how many nodes the graph or the tape had at the time. By default, as many as it has now."""
        self._happening = happening
        self._updates: list[Writes] = []
        self.run = happening if isinstance(happening, Run) else None
        self._size = size or len(self._all_nodes())

    @property
    def nodes(self) -> Sequence[Node]:
        """The graph's operations at the time of the run, or the nodes on the tape."""
        return self._all_nodes()[: self._size]

    def _all_nodes(self) -> Sequence[Node]:
        return self._happening.graph.operations if isinstance(self._happening, Run) else self._happening.nodes

    @cached_property
    def results(self) -> Results:
        happening = self._happening
        if isinstance(happening, Run):
            return RunResults(happening)
        passes = [happening] if isinstance(happening, Backward) else happening.backward_passes
        return TapeResults(self.nodes, passes, self._updates)

    @cached_property
    def outlined(self) -> OutlinedRun:
        """Of every node. Its ids and step numbers are the scene's, if that `is_drawn_whole`."""
        return OutlinedRun(self.with_updates, self.opened_results, self.results.subjects, whole=True)

    @cached_property
    def as_written(self) -> OutlinedRun:
        """The same, with each loop's body once, and each call as one node."""
        if not self.is_opened:
            return self.outlined
        return OutlinedRun(self.with_updates, self.results, self.results.subjects, whole=True)

    @cached_property
    def opened_results(self) -> Results:
        """With the loops, branches and calls opened, where they can be."""
        return (self.is_drawn_whole and opened(self.with_updates, self.results, self.run)) or self.results

    @property
    def is_opened(self) -> bool:
        return self.opened_results is not self.results

    @cached_property
    def is_drawn_whole(self) -> bool:
        return len(drawable(self.nodes, self.results)) == len(self.nodes)

    def leading_to(self, tensors: Sequence[Tensor]) -> Sequence[Node]:
        """The nodes that some tensors of the top level were computed from, short of the feeds."""
        if self.run:
            feeds = set(self.run.recording.plan.feeds)
            ends = (each.op for each in tensors if isinstance(each, SymbolicTensor) and each not in feeds)
            return ancestors(ends, feeds)
        if any(isinstance(node, Operation) for node in self.nodes):
            raise fail(ValueError, "experiments.symbolic_tape")
        return leading_to(tensors, self.nodes)

    def gave(self, gradient: Any) -> bool:
        """Whether this is the pass over a tape that returned the very gradient."""
        given = handed_out(self._happening.gradients) if isinstance(self._happening, Backward) else ()
        return any(each is gradient for each in given)

    def complete(self, updates: Writes) -> None:
        """Take an optimizer's updates as the last phase of a tape's pass."""
        self._updates.append(updates)
        for outdated in ("results", "opened_results", "outlined", "as_written"):
            vars(self).pop(outdated, None)

    @property
    def with_updates(self) -> Sequence[Node]:
        """An optimizer's nodes are told with a tape's, but are not among `nodes`: nothing may run them again."""
        return list(self.results.ran) if self._updates else self.nodes

    def resolve(self, thing: Any) -> Tensor | Node:
        """The tensor or node that an object or a name stands for."""
        if (result := self._result_of(thing)) is not None:
            return result
        thing = thing.values if isinstance(thing, IndexedSlices) else thing
        element = thing.edge if isinstance(thing, Operand) else thing
        if self.run is None or isinstance(element, EagerTensor):
            if isinstance(element, Tensor) and any(x.key == element.key for x in tensors_of(self.nodes)):
                return element
            if isinstance(element, Node) and element in self.results.ran:
                return element
            raise fail(ValueError, "runs.not_recorded", thing=thing)
        if isinstance(element, SymbolicTensor | Operation):
            graph = element.graph
            while graph is not self.run.graph and graph.outer is not None:
                graph = graph.outer
            if graph is self.run.graph:
                return element
        return self.run.graph.as_graph_element(thing)

    def _result_of(self, thing: Any) -> Tensor | None:
        """What a layer gave, asked for by the layer or by a library's stand-in for its output."""
        if isinstance(thing, Operand | Node | IndexedSlices | str):
            return None
        enclosures = {each: None for node in self.nodes for each in around(node.enclosure)}
        keys = {key for each in enclosures for handle, key in each.results if handle() is thing}
        if len(keys) > 1:
            raise fail(ValueError, "models.called_twice", name=thing.name, count=len(keys))
        return next((each for each in tensors_of(self.nodes) if each.key in keys), None)
