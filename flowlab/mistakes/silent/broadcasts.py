"""A column of predictions against a row of targets: broadcasting pairs each with all, and a loss hides it."""

import math
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.nodes import Node
from flowlab.engine.origins.calls import Call
from flowlab.engine.shapes import Dims
from flowlab.engine.tensors import EagerTensor, SymbolicTensor, Tensor
from flowlab.explain import walks
from flowlab.explain.naming.names import function_word, name_of
from flowlab.messages import say
from flowlab.mistakes import operands, reading, when
from flowlab.mistakes.clues import Clue, made
from flowlab.mistakes.warning import warn
from flowlab.ops.math.arithmetic import MUL
from flowlab.ops.math.casting import CAST
from flowlab.ops.math.powers import EXP, LOG
from flowlab.ops.math.reductions import MEAN
from flowlab.ops.math.selection import SELECT, SELECT_V2
from flowlab.ops.slopes import Slope
from flowlab.ops.variables.access import READ

_ANSWERS = re.compile(
    r"pred|guess|hypoth|estimat|output|target|label|actual|tru(e|th)|expect|observ|^y(_\w*)?$|예측|정답",
    re.IGNORECASE,
)
_ON_PURPOSE = ("expand_dims", "slice", "reshape", "transpose")  # What makes a column out of a vector.


def suspects(nodes: Sequence[Node]) -> Iterator[Node]:
    """The forward ops that pair two tensors whose shapes differ, or are not known."""
    for node in nodes:
        is_pairing = node.has("compares") or node.definition is MUL
        if is_pairing and len(node.inputs) == 2 and not node.gradient_of:
            x, y = (each.dims for each in node.inputs)
            if () not in (x, y) and (x != y or x is None):
                yield node


@when.applied(MEAN)
def check_eager_mean(mean: Node) -> None:
    """With no tape there are no nodes to look back through, but the line may still name both sides."""
    x, dims = mean.inputs[0], mean.inputs[0].dims or ()
    if isinstance(x, EagerTensor) and not x.dtype.is_integer and len(dims) == 2 and dims[0] == dims[1]:
        here = reading.excerpt(mean.call)
        named = here.values(here.node)
        sides = {name: tuple(y.shape) for name, y in named if isinstance(y, Tensor | np.ndarray)}
        if len(sides) == 2 and _is_table(*sides.values()) and _are_answers(list(sides)):
            _warn(mean.call, list(sides), list(sides.values()), [])


def _warn(call: Call, names: Sequence[str], dims: Sequence[Dims], clues: list[Clue]) -> None:
    (x, y), (x_shape, y_shape) = names, map(shapes.spell, dims)
    size = math.prod(filter(None, dims[0] or ()))
    text = say("warnings.broadcast", x=x, y=y, x_shape=x_shape, y_shape=y_shape, size=size)
    warn("broadcast", call, text, clues)


def _is_prediction(learned: Tensor, maker: Node, node: Node, dims_of: Callable[[Tensor], Dims]) -> bool:
    if maker.definition is READ:  # Such as centres, each to be compared with every point.
        return False
    is_meant = any(_is_column_on_purpose(x, dims_of) for x in node.inputs if x is not learned)
    is_meant |= _is_column_on_purpose(learned, dims_of) and function_word(maker.call) != "reshape"
    return not is_meant and (node.definition is not MUL or maker.definition is LOG)


def _are_answers(names: Sequence[str]) -> bool:
    """Where nothing is trained, only the names tell an error from a table of distances."""
    return all(map(_ANSWERS.search, names))


def _is_table(x: Dims, y: Dims) -> bool:
    """Whether one is (n, 1), and the other (n,) or (1, n)."""
    return any(
        column and column[1:] == (1,) and column[0] not in (1, None) and row in (column[:1], (1, column[0]))
        for column, row in ((x, y), (y, x))
    )


def _is_column_on_purpose(tensor: Tensor, dims_of: Callable[[Tensor], Dims]) -> bool:
    return len(dims_of(tensor) or ()) == 2 and function_word(tensor.call) in _ON_PURPOSE


def _ends_in_a_total(node: Node, users: dict[int, list[Node]]) -> bool:
    def users_of(maker: Node) -> Sequence[Node]:
        """A training step runs without its loss, so in a graph look beyond the plan."""
        result = maker.outputs[0]
        return result.users if isinstance(result, SymbolicTensor) else users.get(result.key, ())

    following = walks.reachable([node], lambda each: filter(_is_elementwise, users_of(each)))
    return any(user.has("totals") and not user.gradient_of for each in following for user in users_of(each))


def _is_elementwise(node: Node) -> bool:
    """Not a curve that levels off: that makes similarities of distances, and then every pair is meant."""
    if node.has("saturates") or node.definition is EXP:
        return False
    rules = node.definition.gradient
    has_slope = isinstance(rules, list) and isinstance(rules[0], Slope)
    return has_slope or node.has("compares") or node.definition in (CAST, SELECT, SELECT_V2)


def check_broadcasts(nodes: Sequence[Node], dims_of: Callable[[Tensor], Dims]) -> None:
    crossed = [node for node in suspects(nodes) if _is_table(*map(dims_of, node.inputs))]
    if not crossed:
        return
    learned, users, makers = set[int](), walks.users(nodes), walks.makers(nodes)
    for node in nodes:
        if any(x.key in learned or operands.is_trainable(x) for x in node.inputs):
            learned.update(out.key for out in node.outputs)
    for node in crossed:
        predictions = [x for x in node.inputs if x.key in learned]
        if len(predictions) == 1:
            is_wrong = _is_prediction(predictions[0], makers[predictions[0].key], node, dims_of)
        else:
            is_wrong = node.definition is not MUL and _are_answers([name_of(x) for x in node.inputs])
            is_wrong &= not any(_is_column_on_purpose(x, dims_of) for x in node.inputs)
        if is_wrong and _ends_in_a_total(node, users):
            names = [operands.input_name(node, x) for x in node.inputs]
            clues = [each for x in node.inputs for each in made(x)]
            _warn(node.call, names, [dims_of(x) for x in node.inputs], clues)
            return
