"""What a run or a tape computed, in one form: its nodes in order, their values, and what was left out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, takewhile
from typing import Any

import numpy as np

from flowlab.eager.updates import Writes
from flowlab.engine import slices
from flowlab.engine.backward import Backward
from flowlab.engine.gradient_rules import Share
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.origins.calls import Call
from flowlab.engine.planner import ancestors
from flowlab.engine.primitives import PLACEHOLDER
from flowlab.engine.run.recording import Recording, Run, Write
from flowlab.engine.slices import SlicedGradient
from flowlab.engine.state import Cell
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import EagerTensor, SymbolicTensor, Tensor
from flowlab.engine.values import Array
from flowlab.explain.naming.names import name_of
from flowlab.explain.outline.ownership import bodies_of
from flowlab.explain.runs.rerunning import rerun
from flowlab.explain.walks import birth
from flowlab.ops.identity import IDENTITY, NO_OP
from flowlab.ops.variables.access import READ
from flowlab.scene.diagram import Status

MOST_NAMED_FETCHES = 20


class WhatIf(Run):
    """A run on a copy of the state, of which the learner's session knows nothing."""


class Results:
    """The record that steps and pictures are made from. Nothing in it is handed to a learner uncopied."""

    def __init__(self) -> None:
        self.ran: dict[Node, None] = {}  # In order. A subgraph's nodes come just before their holder.
        self.explained: dict[Node, None] = {}  # Pruned, but computed afterwards for the backward steps.
        self.passes: list[Backward] = []
        self.fed: list[SymbolicTensor] = []
        self.fetched: list[Tensor | Operation] = []
        self.cut_off: dict[Operation, SymbolicTensor] = {}
        self.writes: dict[Node, list[Write]] = {}
        self.inner: dict[Operation, list[Recording]] = {}
        self.dropped: dict[Operation, int] = {}
        self._found: dict[int, Any] = {}  # What each variable held when the run began.
        self.function = ""  # The name of the `tf.function`, if that is what ran.
        self.is_planned = False  # Whether a plan chose what ran. On a tape, Python did.
        self.is_what_if = False
        self.failed: Node | None = None
        self.unreached: set[Node] = set()  # Planned, but the run failed first.
        # These three are filled once holders are opened.
        self.split_calls: set[Call] = set()  # The library's calls whose nodes are drawn one by one.
        self.silent: set[Node] = set()  # Drawn, but no step: it only hands a value on.
        self.hidden: set[int] = set()  # The keys of tensors whose makers are not drawn.
        self._values: dict[int, Any] = {}
        self._fed_keys: set[int] = set()
        self._captures: set[Node] = set()

    def value(self, tensor: Tensor) -> Array | None:
        """The tensor's value, or None if it has none. A variable's is the one that the run found in it."""
        if isinstance(tensor, SlicedGradient) and tensor.key not in self._values:
            if (whole := tensor.array(self.value)) is None:
                return None
            self._values[tensor.key] = whole
        own = tensor.value if isinstance(tensor, EagerTensor) else None
        return array_in(self._values.get(tensor.key, own))

    def by_key(self) -> dict[int, Any]:
        """Every recorded value, as kernels take it."""
        return dict(self._values)

    def in_telling_order(self) -> list[Node]:
        """The run's order, except that a forward node goes before any backward pass that it need not wait for."""
        nodes = list(self.ran)
        if not self.is_planned:
            return nodes
        first_write = next((index for index, node in enumerate(nodes) if node in self.writes), len(nodes))
        if self.function and self._writes_on_the_way():
            return sorted([*nodes, *self.explained], key=birth)  # A function keeps program order.
        before = nodes[:first_write]
        if self.explained:
            before = sorted([*before, *self.explained], key=birth)
        late: dict[Node, None] = {}
        for node in before:
            if node.gradient_of is not None or any(getattr(each, "op", None) in late for each in node.inputs):
                late[node] = None
        return [*(node for node in before if node not in late), *late, *nodes[first_write:]]

    def _writes_on_the_way(self) -> bool:
        """Whether a variable changed during the forward pass, as batch normalization's averages do."""
        ends = [target.key for backward in self.passes for target in backward.targets]
        return any(birth(node) < max(ends, default=0) for node in self.writes if node.outputs)

    def operand(self, node: Node, tensor: Tensor) -> Array | None:
        """An input's value as a node found it. A variable may have been changed earlier in the run."""
        if tensor.variable is None:
            return self.value(tensor)
        if node.definition is READ:
            return self.value(node.outputs[0])
        earlier = takewhile(lambda each: each is not node, self.ran) if node in self.ran else ()
        writes = [x for each in earlier for x in self.writes.get(each, ()) if x.handle.key == tensor.key]
        return array_in(writes[-1].new) if writes else self.value(tensor)

    @property
    def subjects(self) -> list[Tensor | Operation]:
        """What it was all for: the fetches, or what a tape differentiated."""
        return self.fetched or [target for backward in self.passes for target in backward.targets]

    @cached_property
    def fetch_names(self) -> tuple[str, ...]:
        return tuple(map(name_of, self.fetched[:MOST_NAMED_FETCHES]))

    def written(self, handle: Tensor) -> Array | None:
        """The last value that the run gave a variable, if it gave it any. A fed one's feed takes its writes."""
        if self.is_fed_instead(handle):
            return None
        writes = (write for writes in reversed(self.writes.values()) for write in writes)
        return next((array_in(write.new) for write in writes if write.handle.key == handle.key), None)

    def after(self, handle: Tensor) -> Array | None:
        """What a variable held when the run ended, whether or not the run used it."""
        written, found = self.written(handle), self._found.get(handle.key, self._values.get(handle.key))
        return array_in(found) if written is None else written

    def took_part(self, node: Node) -> bool:
        return node in self.ran or node in self.explained

    def has_computed(self, tensor: Tensor) -> bool:
        return tensor.variable is None and (tensor.key in self._values or isinstance(tensor, EagerTensor))

    def is_fed(self, tensor: Tensor) -> bool:
        return tensor.key in self._fed_keys

    def is_fed_instead(self, handle: Tensor) -> bool:
        """Whether a feed stood in for a session's variable. A function's argument is the variable itself."""
        return self.is_fed(handle) and not self.function

    def status(self, node: Node) -> Status:
        if node in self.ran or node in self._captures:
            return "ran"
        if node.definition is PLACEHOLDER and self.is_fed(node.outputs[0]):
            return "fed"
        if node in self.cut_off:
            return "cut"
        return "explained" if node in self.explained else "unneeded"


class RunResults(Results):
    """A `Session.run`, or a call of a `tf.function`."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        recording, plan = run.recording, run.recording.plan
        self.fed = [tensor for tensor in plan.feeds if tensor.captured is None]
        self.fetched = [*plan.fetches, *plan.targets]
        self.is_planned, self.is_what_if = True, isinstance(run, WhatIf)
        self._fed_keys = {tensor.key for tensor in self.fed}
        if isinstance(run.graph, Subgraph):
            self.function = run.graph.name
            self._captures = {tensor.op for tensor in run.graph.captures}
            # A function hands out a copy of each result, and its writes run whether or not they are wanted.
            results = (x.op.inputs[0] if x.op.definition is IDENTITY else x for x in run.graph.results)
            self.fetched = [*run.graph.chief] or [*results, *run.graph.targets]
        self.cut_off, self.failed = plan.cut_off, recording.running
        self._found = {handle.key: cell.value for handle, cell in run.state_before.cells.items()}
        self._take(recording, self.ran)
        self.unreached = {op for op in plan.operations if op not in self.ran}
        passes = run.graph.backward_passes
        if run.error is None:
            reached = [each for each in passes if self._reached(each)]
            given = (x for each in reached for target in each.targets for x in seeds_of(each, target))
            targets = [target for each in reached for target in each.targets]
            seeds = (x for x in given if isinstance(x, SymbolicTensor) and x.op.gradient_of is None)
            # Such as a model's output, where its loss reads the logits.
            targets += getattr(run.graph, "names", ())
            self._explain(run, [*targets, *seeds, *(x for each in reached for x in self._indices_of(each))])
        self.passes = [each for each in passes if self._reached(each)]

    def _reached(self, backward: Backward) -> bool:
        """Whether any of its nodes ran. Through `x + 1` it has none, and the gradient is the one given."""
        totals = slices.flatten(slices.handed_out(backward.totals.values()))
        ops = (tensor.op for tensor in totals if isinstance(tensor, SymbolicTensor))
        is_fetched = bool(backward.visits) and any(x is y for x in backward.gradients for y in self.fetched)
        return is_fetched or any(op.gradient_of and self.took_part(op) for op in ops)

    def _indices_of(self, backward: Backward) -> list[Tensor]:
        """Where the slices that were computed belong. A run that takes only their norm has no need to know."""
        gradients = chain(backward.totals.values(), *backward.shares.values())
        sliced = (each.slices for each in gradients if isinstance(each, SlicedGradient))
        return [each.indices for each in sliced if each.values.op in self.ran]

    def _take(self, recording: Recording, order: dict[Node, None]) -> None:
        """Take in a recording. Of a loop's iterations, the last one that was kept supplies the values."""
        for tensor, value in recording.values.items():
            self._values.setdefault(tensor.key, value)
        for op in recording.ran:
            runs = recording.inner.get(op, [])
            for body in bodies_of(op).values():
                self.inner.setdefault(op, runs)
                self.dropped.setdefault(op, recording.dropped.get(op, 0))
                for inner in reversed(runs_of(body, runs)):
                    order.update({each.op: None for each in body.parameters})
                    self._take(inner, order)
            if op in recording.writes:
                self.writes.setdefault(op, recording.writes[op])
            order[op] = None

    def _explain(self, run: Run, targets: Iterable[Tensor]) -> None:
        """Compute the forward values that the run pruned. A gradient needs few of them, and a reader all."""
        ends = [each.op for each in targets if isinstance(each, SymbolicTensor) and not self.is_fed(each)]
        plan, values = run.recording.plan, run.recording.values
        extra = Recording(plan, [values[each] for each in plan.feeds])
        pruned = (op for op in ancestors(ends, plan.feeds) if op not in self.ran and _only_computes(op))
        rerun(pruned, {each.key: x for each, x in values.items()}, run.state_before, recording=extra)
        self._take(extra, self.explained)


class TapeResults(Results):
    """The ops that a gradient tape recorded, and the backward passes that it was asked for."""

    def __init__(
        self, nodes: Sequence[Node], passes: Sequence[Backward], updates: Sequence[Writes] = ()
    ) -> None:
        super().__init__()
        self.ran, self.passes = dict.fromkeys(nodes), list(passes)
        for key, value in variables_read(nodes):  # They may have changed since.
            self._values.setdefault(key, value)
        for writes in updates:
            self.writes |= writes
            # A graph's training op ends in a node that groups its updates. This one leads the loss to them.
            group = Node(NO_OP, passes[-1].targets, {})
            group.call, group.outputs = next(iter(writes)).call, ()
            self.ran |= dict.fromkeys([*writes, group])


def _only_computes(op: Operation) -> bool:
    """An explanation shows no write that did not happen. A learner's kernel with gradient rules is a plain function."""
    return op.effect != "writes" and (not op.definition.opaque or isinstance(op.definition.gradient, list))


def variables_read(nodes: Iterable[Node]) -> Iterator[tuple[int, Any]]:
    """The key of each variable that a tape saw read, and the value. A function's call keeps what it read."""
    for node in nodes:
        if node.definition is READ:
            yield node.inputs[0].key, getattr(node.outputs[0], "value", None)
        elif "function" in node.attrs and (saved := getattr(node.outputs[-1], "value", None)):
            for each, value in zip(node.attrs["function"].kept, saved, strict=True):
                if each.op.definition is READ:
                    yield each.op.inputs[0].key, value


def seeds_of(backward: Backward, tensor: Tensor) -> list[Tensor]:
    """The gradients that a pass began with at a tensor: one for each time that it is among the targets."""
    count = sum(each.key == tensor.key for each in backward.targets) if tensor.key in backward.seeds else 0
    return backward.shares[tensor.key][:count] if count else []


def slope_of(share: Share, value_of: Callable[[Tensor], Array | None]) -> Array | None:
    """The local derivative that an elementwise op's share was worked out with."""
    local = share.local
    return value_of(local) if isinstance(local, Tensor) else None if local is None else np.asarray(local)


def runs_of(body: Any, recordings: Iterable[Recording]) -> list[Recording]:
    """Those of an operation's inner runs that were of one of its subgraphs."""
    return [run for run in recordings if any(x.graph is body for x in (*run.plan.feeds, *run.plan.fetches))]


def array_in(value: Any) -> Array | None:
    """A recorded value as an array. None for a variable with no value, and for what only kernels can read."""
    value = value.value if isinstance(value, Cell) else value
    return np.asarray(value) if isinstance(value, np.ndarray | np.generic) else None
