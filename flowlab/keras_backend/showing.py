"""What a picture must know of Keras: which ops are a layer's, where it was written, and what to leave out."""

import functools
import inspect
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from types import FrameType
from typing import Any
from weakref import WeakKeyDictionary, ref

from flowlab.engine import hooks, nest
from flowlab.engine.context import context
from flowlab.engine.origins.enclosures import Enclosure, Written, aside, layer_call, one_op
from flowlab.engine.origins.stacks import acts_for_caller
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import Tensor
from flowlab.explain.naming.targets import target_of
from flowlab.keras_backend.modes import open_graph
from flowlab.keras_backend.recording import name_in_step
from flowlab.keras_backend.wrapping import Method

_CALLERS = "keras.", "flowlab.keras_backend.steps", "flowlab.keras_backend.model_scenes"
# Of a cell: its states, and by activation, the values that it makes in order.
_LETTERS: dict[str, tuple[str, dict[str, list[str]]]] = {
    "SimpleRNNCell": ("h", {}),
    "GRUCell": ("h", {"sigmoid": ["z", "r"], "tanh": ["candidate"]}),
    "LSTMCell": ("hc", {"sigmoid": ["i", "f", "o"], "tanh": ["candidate", "tanh_c"]}),
}
_WRAPPERS = "__new__", "__call__", "error_handler"

# Kept beside Keras's objects, since Keras saves and copies whatever they hold.
written: WeakKeyDictionary[Any, Written] = WeakKeyDictionary()  # Layers, and a functional model's nodes.
named: WeakKeyDictionary[Any, bool] = WeakKeyDictionary()  # Whether a layer was given its name.
_nodes_to_come: WeakKeyDictionary[Enclosure, dict[int, list[Any]]] = WeakKeyDictionary()


def learners_line(frame: FrameType | None, *, directly: bool = False) -> Written | None:
    """The nearest line of the learner's. With `directly`, None if Keras's own code stands between."""
    while frame is not None and acts_for_caller(module := frame.f_globals.get("__name__", "")):
        if directly and module.startswith(_CALLERS) and frame.f_code.co_name not in _WRAPPERS:
            return None
        frame = frame.f_back
    return None if frame is None else Written((frame.f_code, frame.f_lasti), hooks.cell)


def note_making(layer: Any, *, is_named: bool) -> None:
    named[layer] = is_named
    if line := learners_line(sys._getframe(1), directly=True):
        written[layer] = line


def name_in_model(path: str) -> str:
    """A weight by its layer: `fc1.kernel` for net/dense_3/kernel. Empty if the learner made no such layer."""
    *scopes, own = path.split("/")
    for at, scope in reversed([*enumerate(scopes)]):
        layers = (each for each in reversed([*named]) if each in written and vars(each).get("name") == scope)
        if (layer := next(layers, None)) is not None:
            target = None if named[layer] else target_of([written[layer].site])
            inner = (each for each in scopes[at + 1 :] if not each.endswith("_cell"))
            return ".".join([target.name.removeprefix("self.") if target else scope, *inner, own])
    return ""


def leaves_nodes() -> bool:
    return bool(context.tapes or (context.graphs and context.graphs[-1]))


def call_layer(call: Method, layer: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A layer's `__call__`, whose ops share a box."""
    outer, count = context.enclosure, len(layer._inbound_nodes)
    if not leaves_nodes() or _layer_of(outer) is layer:  # The second is a call through `super()`.
        result = call(layer, *args, **kwargs)
    else:
        node = _next_node(outer, layer)
        with (box := _box(layer, node, outer)):
            result = call(layer, *args, **kwargs)
        _note_results(box, layer, node, result)
        _name_cell(box, layer, args, result)
    for made in layer._inbound_nodes[count:]:  # A call on Keras's symbolic tensors, to be replayed later.
        if line := learners_line(sys._getframe(), directly=True):
            written[made] = line
    return result


def _box(layer: Any, node: Any, outer: Enclosure | None) -> Enclosure:
    weak, owner = ref(layer), _layer_of(outer)
    is_called_by_keras = learners_line(sys._getframe(), directly=True) is None
    is_owners_part = is_called_by_keras and owner is not None and not hasattr(owner, "layers")
    call = written.get(node) if node else None
    box = layer_call(
        layer.name,
        subtitle_of(layer),
        lambda: getattr(weak(), "weights", None),
        is_named=named.get(layer, False) or (is_called_by_keras and not is_owners_part and not call),
        layer=layer,
    )
    if is_called_by_keras:
        box.written, box.called_at = call or written.get(layer), call.site if call else None
    # The model that is being trained or shown is the whole picture, and a cell is the whole of its turn.
    box.is_bare = (outer is not None and outer.kind == "step" and outer.stands_for(layer)) or (
        is_owners_part and getattr(owner, "cell", None) is layer
    )
    return box


def subtitle_of(layer: Any) -> str:
    """Its class, and its activation if it has one: "Dense, relu"."""
    activation = getattr(vars(layer).get("activation"), "__name__", "")
    is_telling = activation.isidentifier() and activation != "linear"
    return f"{type(layer).__name__}, {activation}" if is_telling else type(layer).__name__


def _layer_of(enclosure: Enclosure | None) -> Any:
    return enclosure.layer() if enclosure and enclosure.kind == "layer" and enclosure.layer else None


def _next_node(outer: Enclosure | None, layer: Any) -> Any:
    """Which of its calls of this layer a functional model is replaying."""
    model = _layer_of(outer)
    by_depth = getattr(getattr(model, "_functional", None) or model, "_nodes_by_depth", None)
    if outer is None or by_depth is None:
        return None
    if outer not in _nodes_to_come:
        _nodes_to_come[outer] = defaultdict(list)
        for depth in sorted(by_depth, reverse=True):
            for node in by_depth[depth]:
                _nodes_to_come[outer][id(node.operation)].append(node)
    waiting = _nodes_to_come[outer][id(layer)]
    return waiting.pop(0) if waiting else None


def _note_results(box: Enclosure, layer: Any, node: Any, result: Any) -> None:
    """Let a trace be asked about the layer, or about the symbolic tensors that this call stands for."""
    tensors = [each for each in nest.flatten(result) if isinstance(each, Tensor)]
    box.results = [(ref(layer), each.key) for each in tensors[:1]]
    # A Sequential model is joined anew whenever it gains a layer, and `layer.output` is of the first time.
    for each in [node] if node in written else layer._inbound_nodes:
        box.results += [(ref(x), tensor.key) for x, tensor in zip(each.outputs, tensors, strict=False)]


def _name_cell(box: Enclosure, cell: Any, args: tuple[Any, ...], result: Any) -> None:
    """Give a recurrent cell's states and gates the letters that textbooks use."""
    states, gates = _LETTERS.get(type(cell).__name__, ("", {}))
    graph = open_graph()
    if not states or not isinstance(graph, Subgraph) or len(args) < 2:
        return
    for letter, *tensors in zip(states, nest.flatten(args[1]), nest.flatten(result[1]), strict=False):
        for tensor in tensors:
            name_in_step(tensor, letter)
    made = [op for op in graph.operations if op.enclosure and op.enclosure.outer is box]
    for function, letters in gates.items():
        results = [op.outputs[0] for op in made if op.enclosure and op.enclosure.name == function]
        for letter, tensor in zip(letters, results if len(results) == len(letters) else (), strict=False):
            name_in_step(tensor, letter)


def compile_model(compile: Method, model: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A model's `compile`, whose line the loss and the updates are due to."""
    model._progress.compiled = learners_line(sys._getframe())
    return compile(model, *args, **kwargs)


def call_loss(call: Method, loss: Any, /, y_true: Any, y_pred: Any, *args: Any, **kwargs: Any) -> Any:
    """A loss's `__call__`. One of Keras's is one node, and the learner's own is a box."""
    # A cross-entropy starts from these, and not from the probabilities.
    if (logits := getattr(y_pred, "_keras_logits", None)) is not None:
        name_in_step(logits, "logits")
        name_in_step(y_pred, "y_pred")
    with _loss_block(loss, y_true, y_pred):
        return call(loss, y_true, y_pred, *args, **kwargs)


def _loss_block(loss: Any, *arguments: Any) -> AbstractContextManager[None]:
    if not leaves_nodes():
        return nullcontext()
    formula = getattr(loss, "fn", type(loss))
    if not getattr(formula, "__module__", "").startswith("keras."):
        return layer_call(getattr(formula, "__name__", loss.name), "Loss", is_named=True)
    return one_op(loss_word(formula), arguments)


def loss_word(formula: Any) -> str:
    return re.sub(r".*crossentropy", "cross_entropy", formula.__name__)


def as_one_op(function: Method, name: str) -> Method:
    """A backend function, which is one node however many ops it takes."""

    @functools.wraps(function)
    def drawn(*args: Any, **kwargs: Any) -> Any:
        if not leaves_nodes() or any(map(inspect.isroutine, args)):
            return function(*args, **kwargs)
        with one_op(name, (*args, *kwargs.values())):
            return function(*args, **kwargs)

    return drawn


def as_aside(method: Method) -> Method:
    """Bookkeeping, which no picture shows."""

    @functools.wraps(method)
    def hidden(*args: Any, **kwargs: Any) -> Any:
        if not leaves_nodes():
            return method(*args, **kwargs)
        with aside():
            return method(*args, **kwargs)

    return hidden


def set_metrics_aside(metric: Any) -> None:
    """Do so for this class and all that derive from it, now or later."""

    def set_aside(cls: Any) -> None:
        for name in vars(cls).keys() & {"update_state", "result"}:
            setattr(cls, name, as_aside(vars(cls)[name]))

    for cls in set(with_subclasses(metric)):
        set_aside(cls)
    metric.__init_subclass__ = classmethod(set_aside)


def with_subclasses(cls: Any) -> Iterator[type]:
    yield cls
    for subclass in cls.__subclasses__():
        yield from with_subclasses(subclass)
