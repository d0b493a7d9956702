"""How library code says that some ops are one call of a layer, or one turn of a loop, and so share a box.

    with layer_call("conv1", "Conv2D, relu", lambda: layer.weights):
        ...

A learner's own calls and loops need none of this: they are read from the stack.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from weakref import ref

from flowlab.engine.blocks import WithBlock
from flowlab.engine.context import context
from flowlab.engine.origins.stacks import Site, TurnKey, read_stack, turn_key

if TYPE_CHECKING:
    from flowlab.engine.tensors import Operand

Weights = Callable[[], "Iterable[Operand] | None"]


class Written(NamedTuple):
    """A line of the learner's, and the notebook cell that ran it."""

    site: Site
    cell: int | None


@dataclass(eq=False)
class Enclosure(WithBlock):
    """A `with` block. Each node remembers the innermost one that it was made in."""

    kind: Literal["layer", "loop", "turn", "op", "aside", "step"]
    name: str
    subtitle: str = ""
    weights: Weights | None = None
    is_named: bool = False
    layer: "ref[Any] | None" = None
    scope: str = ""
    key: TurnKey = None
    written: Written | None = None  # The line that its ops are due to, if none on the stack is.
    called_at: Site | None = None  # Where the learner called the layer, if a library is replaying that.
    is_bare: bool = False  # Of a layer: it is all there is around it, and so gets no box.
    results: "Sequence[tuple[ref[Any], int]]" = ()  # The library's own handle on each result, and its key.
    operands: Sequence[int | None] = ()  # Of an op: the key of each argument that is a tensor.

    def stands_for(self, layer: object) -> bool:
        return self.layer is not None and self.layer() is layer

    def __enter__(self) -> None:
        frame, call, outer = sys._getframe(1), context.call, context.enclosure
        self.call, self.outer, self.frame_id = call, outer, id(frame)
        self.levels = read_stack(frame, call.frame_id if call else 0, outer.frame_id if outer else 0, 0)[1]
        self._on_leaving(partial(setattr, context, "enclosure", outer))
        context.enclosure = self


def layer_call(
    name: str,
    subtitle: str,
    weights: Weights | None = None,
    *,
    is_named: bool = False,
    layer: object = None,
    scope: str = "",
) -> Enclosure:
    """The ops made in this block are one call of a layer.

    If the learner chose the `name`, it `is_named`. If not, what their code calls the layer comes first: the `fc1`
    of `self.fc1(x)`, or the attribute of the enclosing layer that holds `layer`. `weights` is asked only when
    something is drawn; without it, every variable that the ops read counts. A name `scope` that the layer opens
    for itself gets no box of its own.
    """
    return Enclosure("layer", name, subtitle, weights, is_named, None if layer is None else ref(layer), scope)


def unrolled_loop(name: str = "", *, scope: str = "") -> Enclosure:
    """This block runs a loop in Python, with each pass in a `loop_turn`."""
    return Enclosure("loop", name, scope=scope)


def loop_turn(variable: str = "", value: object = None) -> Enclosure:
    """The ops made in this block are one turn, in which the loop's variable has this value."""
    return Enclosure("turn", variable, key=turn_key(value))


def one_op(name: str, arguments: Iterable[Any] = ()) -> AbstractContextManager[None]:
    """The ops made in this block are drawn as one node. It must not call the learner back."""
    outer = context.enclosure
    if outer is not None and outer.kind == "op":
        return nullcontext()
    return Enclosure("op", name, operands=[getattr(each, "key", None) for each in arguments])


def aside() -> Enclosure:
    """The ops made in this block are bookkeeping, which pictures leave out."""
    return Enclosure("aside", "")


def model_step(model: object, written: Written | None) -> Enclosure:
    """This block is all that a model does with one batch."""
    return Enclosure("step", "", layer=ref(model), written=written)


def around(enclosure: Enclosure | None) -> Iterator[Enclosure]:
    """This one, then each one outside it."""
    while enclosure is not None:
        yield enclosure
        enclosure = enclosure.outer


def is_aside(enclosure: Enclosure | None) -> bool:
    return any(each.kind == "aside" for each in around(enclosure))
