"""Iterators. Each session keeps its own place in each, as it keeps its own variables."""

import functools
import itertools
import weakref
from collections.abc import Callable
from typing import Any, Self

from flowlab.data import ops
from flowlab.data.elements import HasElements, Pipeline, are_compatible, each, flat_specs, packed, specified
from flowlab.eager.trackable import Trackable
from flowlab.engine import dtypes
from flowlab.engine.dispatch import convert
from flowlab.engine.errors import OperatorNotAllowedInGraphError, OutOfRangeError
from flowlab.engine.modes import current_graph
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.origins.calls import public
from flowlab.engine.planner import ancestors
from flowlab.engine.primitives import PLACEHOLDER
from flowlab.engine.state import eager_state
from flowlab.engine.tensors import EagerTensor, SymbolicTensor, Tensor
from flowlab.messages import fail
from flowlab.ops.control_flow.loops import while_loop
from flowlab.ops.identity import identity
from flowlab.ops.scopes import control_dependencies

_MOST_SYMBOLIC_READS = 1000

_numbers = itertools.count()


def _new_handle(like: Tensor | None = None, shared_name: str | None = None) -> Tensor:
    """A string that names a new or a shared iterator. In a session's graph it is the same in every process."""
    graph = like.graph if isinstance(like, SymbolicTensor) else current_graph()
    number = f"eager {next(_numbers)}" if graph is None or graph.building_function else graph.version
    handle = f"shared iterator {shared_name}" if shared_name else f"iterator {number}"
    return convert(handle, dtypes.string, "IteratorV2", like=like)


class Iterator(HasElements):
    """Reads a dataset. Each run of a `get_next()` moves it on by one element."""

    def __init__(self, handle: Tensor, element_spec: Any) -> None:
        self._handle = handle
        self.element_spec = element_spec
        self._initializer: Node | None = None
        self._symbolic_reads = 0

    @classmethod
    @public
    def from_structure(
        cls,
        output_types: Any,
        output_shapes: Any = None,
        shared_name: str | None = None,
        output_classes: Any = None,
    ) -> Self:
        """An iterator that `make_initializer` can point at any dataset with such elements."""
        return cls(_new_handle(shared_name=shared_name), specified(output_types, output_shapes))

    @classmethod
    @public
    def from_string_handle(
        cls, string_handle: Any, output_types: Any, output_shapes: Any = None, output_classes: Any = None
    ) -> Self:
        """Stands for whichever iterator's `string_handle()` is fed."""
        return cls(convert(string_handle, dtypes.string), specified(output_types, output_shapes))

    @property
    def initializer(self) -> Node:
        if self._initializer is None:
            raise fail(ValueError, "data.no_initializer")
        return self._initializer

    @public
    def make_initializer(self, dataset: Pipeline, name: str | None = None) -> Node:
        """An operation that puts this iterator at the start of `dataset`."""
        if not are_compatible(self.element_spec, dataset.element_spec):
            has, wanted = (ops.spell_specs(flat_specs(each.element_spec)) for each in (dataset, self))
            raise fail(TypeError, "data.other_elements", has=has, wanted=wanted)
        return ops.MAKE_ITERATOR.node(dataset._stage, self._handle, name=name or "make_initializer")

    @public
    def string_handle(self, name: str | None = None) -> Tensor:
        return identity(self._handle, name or "IteratorToStringHandle")

    @public
    def get_next(self, name: str | None = None) -> Any:
        """The next element. After the last one, it raises `OutOfRangeError`."""
        node = ops.GET_NEXT.node(self._handle, specs=flat_specs(self.element_spec), name=name)
        if isinstance(node, Operation) and node.graph.building_function:
            node.effect = "writes"  # A function moves the iterator on even if it does not use the element.
        return packed(self.element_spec, node.outputs)

    def _has_next(self) -> Tensor:
        """The test of the loop that AutoGraph makes of a `for`."""
        return ops.HAS_NEXT(self._handle)

    def __iter__(self) -> Self:
        return self

    @public
    def __next__(self) -> Any:
        self._symbolic_reads += current_graph() is not None
        if self._symbolic_reads > _MOST_SYMBOLIC_READS:  # Python is looping, and a graph never says "stop".
            raise fail(OperatorNotAllowedInGraphError, "data.graph_iteration")
        try:
            return self.get_next()
        except OutOfRangeError:
            raise StopIteration from None

    next = __next__


class NumpyIterator(Trackable):
    """Gives a dataset's elements as arrays."""

    def __init__(self, iterator: Iterator) -> None:
        self._iterator = iterator

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return each(EagerTensor.numpy, next(self._iterator))

    next = __next__


def make_initializable_iterator(dataset: Pipeline, shared_name: str | None = None) -> Iterator:
    """An iterator that starts, or starts again, whenever its `initializer` is run."""
    if isinstance(dataset._stage, EagerTensor):
        raise fail(RuntimeError, "data.eager_initializable")
    iterator = Iterator(_new_handle(dataset._stage, shared_name), dataset.element_spec)
    iterator._initializer = iterator.make_initializer(dataset, "MakeIterator")
    return iterator


def make_one_shot_iterator(dataset: Pipeline) -> Iterator:
    """An iterator that needs no initializer, and goes through the dataset once."""
    stage = dataset._stage
    if not isinstance(stage, SymbolicTensor) or stage.graph.building_function:
        return started(dataset)
    for op in ancestors([stage.op]):
        if op.definition is PLACEHOLDER or any(tensor.variable is not None for tensor in op.outputs):
            raise fail(ValueError, "data.one_shot_captures", x=op.outputs[0])
    return Iterator(ops.ONE_SHOT_ITERATOR(stage, _new_handle(stage)), dataset.element_spec)


def started(dataset: Pipeline) -> Iterator:
    """An iterator at the start of the dataset: now, or each time that the function being traced gets here."""
    handle = _new_handle(dataset._stage)
    iterator = Iterator(handle, dataset.element_spec)
    if isinstance(handle, SymbolicTensor) and not handle.graph.building_function:
        raise fail(RuntimeError, "data.graph_iteration")
    iterator.make_initializer(dataset)
    if isinstance(handle, EagerTensor):
        weakref.finalize(handle, eager_state.positions.pop, ops.place_of(handle.value), None)
    return iterator


def folded(dataset: Pipeline, state: Any, step: Callable[[Any, Any], Any]) -> Any:
    """The state after `step(state, element)` for each element. In a graph it is one loop."""
    if isinstance(dataset._stage, EagerTensor) and current_graph() is None:
        return functools.reduce(step, started(dataset), state)
    iterator = Iterator(_new_handle(dataset._stage), dataset.element_spec)
    with control_dependencies([iterator.make_initializer(dataset)]):
        iterator._handle = identity(iterator._handle)
    _, state = while_loop(
        lambda *_: iterator._has_next(),
        lambda count, state: (count + 1, step(state, iterator.get_next())),
        (0, state),
    )
    return state
