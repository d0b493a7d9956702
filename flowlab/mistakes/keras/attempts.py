"""What is remembered of a Keras program: where its layers were made, and what each call was given."""

import ast
import inspect
import threading
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, WeakSet, ref

import numpy as np

from flowlab.engine.origins.calls import Call
from flowlab.engine.tensors import SymbolicTensor, Tensor
from flowlab.messages import say
from flowlab.mistakes import reading, spelling
from flowlab.mistakes.call_stack import call_at, call_in, learners_frames
from flowlab.mistakes.clues import Clue, clue
from flowlab.mistakes.spelling import Repair

Shape = tuple[int | None, ...]

_LONGEST_NAME = 60


class Advice(NamedTuple):
    key: str
    text: str
    clues: list[Clue]
    repair: Repair | None = None


def advice(key: str, clues: Iterable[Clue] = (), /, **facts: Any) -> Advice:
    """A layer among the facts is called by its class."""
    facts = {name: class_of(fact) if is_a(fact, "Layer") else fact for name, fact in facts.items()}
    return Advice(key, say(key, **facts), list(clues))


class Ending(NamedTuple):
    """A model's output, and the layer that gave it, unless the model's own code did."""

    shape: Shape
    layer: Any


made_at: WeakKeyDictionary[Any, Call] = WeakKeyDictionary()
endings: WeakKeyDictionary[Any, Ending] = WeakKeyDictionary()
gave_none: WeakSet[Any] = WeakSet()
_latest_results: deque[tuple[ref[Tensor], ref[Any]]] = deque(maxlen=16)


def note_made(layer: Any) -> None:
    frames = learners_frames()
    outside = (f for f in frames if f.f_code.co_name != "__init__" or f.f_locals.get("self") is not layer)
    made_at[layer] = call_in(next(outside, None))


def compiled_at(model: Any) -> Call | None:
    line = model._progress.compiled if is_a(model, "Model") else None
    return line and call_at(*line)


def note_result(layer: Any, result: Any) -> None:
    if isinstance(result, Tensor):
        _latest_results.append((ref(result), ref(layer)))
    elif result is None:
        gave_none.add(layer)


def layer_behind(tensor: Any) -> Any:
    """The innermost layer that gave a tensor, if that is known."""
    if (history := getattr(tensor, "_keras_history", None)) is not None:
        return history.operation
    return next((layer() for result, layer in _latest_results if result() is tensor), None)


def is_a(thing: Any, *class_names: str) -> bool:
    return any(cls.__name__ in class_names for cls in type(thing).__mro__)


def class_of(layer: Any) -> str:
    return "Input" if is_a(layer, "InputLayer") else type(layer).__name__


def making_of(layer: Any, name: str = "") -> list[Clue]:
    return [] if layer is None else clue(made_at.get(layer), "made", name=name or class_of(layer))


def compiling_of(model: Any) -> list[Clue]:
    return clue(compiled_at(model), "compiled")


def dims_of(tensor: Any) -> Shape | None:
    shape = tensor.dims if isinstance(tensor, Tensor) else getattr(tensor, "shape", None)
    return None if shape is None else tuple(shape)


class Data(NamedTuple):
    """The inputs or the targets of a call."""

    name: str
    shape: Shape
    values: Any  # An array, or None inside a trace.
    clues: list[Clue]
    is_stream: bool = False  # Then `name` is a dataset's or a generator's, and the rest is of one batch.


@dataclass
class Attempt:
    """One call of a method of a layer, model, loss or optimizer."""

    method: Callable[..., Any]
    owner: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    batch: Any = None  # The latest that a step was given.
    is_validating: bool = False
    stages_checked: set[bool] = field(default_factory=set)  # By `is_validating`.

    def __post_init__(self) -> None:
        self.frame = next(learners_frames(), None)
        self.call = call_in(self.frame)

    def __reduce__(self) -> tuple[Callable[[], None], tuple[()]]:
        """An error that holds it may be pickled. Frames cannot be."""
        return type(None), ()

    @property
    def verb(self) -> str:
        return self.method.__name__

    @property
    def is_run(self) -> bool:
        return self.verb.startswith(("fit", "evaluate", "predict", "train_on", "test_on"))

    @property
    def trains(self) -> bool:
        return self.verb in ("fit", "train_on_batch") and not self.is_validating

    @cached_property
    def written(self) -> reading.Excerpt:
        return reading.excerpt(self.call)

    @cached_property
    def name(self) -> str:
        """What the learner calls the owner."""
        return self.name_for(self.owner) or class_of(self.owner)

    def name_for(self, thing: Any) -> str | None:
        named = reading.named_values(self.written.node, self.frame)
        return next((name for name, x in named if x is thing), spelling.name_in_frame(thing, self.frame))

    @cached_property
    def arguments(self) -> dict[str, Any]:
        return self._bound(self.args, self.kwargs)

    def _bound(self, args: Iterable[Any], kwargs: dict[Any, Any]) -> dict[str, Any]:
        is_layer_call = is_a(self.owner, "Layer") and not self.is_run
        names = ["x"] if is_layer_call else list(inspect.signature(self.method).parameters)[1:]
        return {**dict(zip(names, args, strict=False)), **kwargs}

    def typed(self, parameter: str) -> ast.expr | None:
        """An argument as it was written, if the learner's line calls this very method."""
        match self.written.node:
            case ast.Call(func=callee, args=args, keywords=keywords) as node:
                is_object = not is_a(reading.value_of(callee, self.frame), "function")
                is_named = reading.word_of(node).startswith(self.verb)
                is_own = is_named or (is_object and self.verb == "__call__")
                if is_own and not any(isinstance(each, ast.Starred) for each in args):
                    return self._bound(args, {each.arg: each.value for each in keywords}).get(parameter)
        return None

    def data(self, parameter: str) -> Data | None:
        """The argument `x` or `y`, or its like among the validation data. None unless it is one array."""
        index = int(parameter in ("y", "y_true"))
        if self.is_validating and self.arguments.get("validation_data") is not None:
            source, node = self.arguments["validation_data"], self.typed("validation_data")
            if isinstance(source, tuple | list):
                indexed = node and ast.Subscript(node, ast.Constant(index))
                part = node.elts[index] if isinstance(node, ast.Tuple | ast.List) else indexed
                return self._data(source[index], part, f"validation_data[{index}]")
        else:
            source, node = self.arguments.get("x"), self.typed("x")
            if not self.is_run or _as_array(source) is not None or isinstance(source, tuple | list | dict):
                return self._data(self.arguments.get(parameter), self.typed(parameter), parameter)
        parts = self.batch if isinstance(self.batch, tuple | list) else (self.batch,)
        found = self._data(parts[index], node, "x") if index < len(parts) else None
        return found and found._replace(is_stream=True)

    def _data(self, given: Any, node: ast.expr | None, fallback: str) -> Data | None:
        values = _as_array(given)
        if (shape := dims_of(given if values is None else values)) is None:
            return None
        if node is None:
            return Data(fallback, shape, values, [])
        name = self.written.as_operand(node)
        found = self.written.assignments(name)
        here = self.written.place(self.written.node)
        earlier = [place for place, _ in found if place.order < here.order]
        clues = clue(earlier[-1], "made", name=name) if earlier else []
        is_quotable = len(name) <= _LONGEST_NAME and "`" not in name
        return Data(name if is_quotable else fallback, shape, values, clues)


class _UnderWay(threading.local):
    run: Attempt | None = None  # Of `fit` or its kin.
    layers = 0  # How many calls of layers are open.


now = _UnderWay()


def _as_array(given: Any) -> Any:
    first = given
    while isinstance(first, list | tuple) and first:
        first = first[0]
    if isinstance(given, SymbolicTensor) or is_a(given, "KerasTensor", "Dataset"):
        return None
    is_array = hasattr(type(given), "__array__") or isinstance(first, int | float | str | np.number)
    return np.asarray(given) if is_array else None


class Failure(NamedTuple):
    """An error inside Keras."""

    text: str  # As it was first raised.
    key: str  # Of that sentence, if it was flowlab's.
    attempts: list[Attempt]  # Those that it has left, innermost first.

    @property
    def run(self) -> Attempt | None:
        return next((each for each in self.attempts if each.is_run), None)

    @property
    def layer_calls(self) -> list[Attempt]:
        return [each for each in self.attempts if each.verb == "__call__" and is_a(each.owner, "Layer")]
