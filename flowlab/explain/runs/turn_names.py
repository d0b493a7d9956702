"""Names for what an opened loop computes: the next value of `h` is an `h`, and `xs[2]` is the row for turn 2."""

from collections.abc import Iterator
from functools import lru_cache

from flowlab.engine import dtypes
from flowlab.engine.nodes import Node
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import SymbolicTensor, Tensor
from flowlab.explain.naming.names import (
    Name,
    bracketed,
    called,
    is_returned,
    naming,
)
from flowlab.explain.outline.labels import arguments_of, label_of, loop_names
from flowlab.explain.outline.units import Outline
from flowlab.explain.places import Place, PlacedTensor, is_row, original_tensor, place_of
from flowlab.explain.runs.opening import OpenedResults
from flowlab.ops.control_flow.loop_node import WHILE


def name_insides(outline: Outline, results: OpenedResults) -> None:
    for unit in outline.units:
        if unit.main is not None and is_row(unit.main):
            outline.rename(unit.outputs[0], Name(_row_name(unit.main, outline)))
        elif unit.role == "constant" and unit.is_part and (name := _start_of(unit.outputs[0])):
            outline.rename(unit.outputs[0], Name(f"{name}_start", given=True))
        elif place_of(unit.main) or (unit.main is not None and unit.main.has("branches")):
            for tensor in unit.outputs:
                outline.rename(tensor, _name(list(guises(tensor, results))))


def guises(tensor: Tensor, results: OpenedResults) -> Iterator[tuple[Tensor, Place]]:
    """What the tensor is at each level, outermost first: a loop's output is also its last turn's result."""
    guise: Tensor | None = tensor
    while guise is not None:
        yield original_tensor(guise), guise.place if isinstance(guise, PlacedTensor) else ()
        guise = results.inner_of.get(guise.key)


def stem_of(tensor: PlacedTensor) -> str:
    """What a loop or a cell calls the tensor in every turn, if it has a name for it: `h`, `forget_gate`."""
    name = _name([(tensor.original, tensor.place)])
    return name.text if name.given else ""


def _name(levels: list[tuple[Tensor, Place]]) -> Name:
    for original, place in levels:
        own = _label(original)
        if stem := _carried(original, place) or (own.text if own.given else ""):
            return Name(stem, given=True)
    return _label(levels[-1][0])


def _start_of(tensor: Tensor) -> str:
    """The loop variable that a constant is the first value of, if it is."""
    users = tensor.users if isinstance(tensor, SymbolicTensor) else ()
    for loop in (each for each in users if each.definition is WHILE):
        for start, result in zip(loop.inputs, loop.attrs["body"].results, strict=False):
            if start is tensor:
                return _loop_variables(loop).get(result.key, "")
    return ""


def _label(original: Tensor) -> Name:
    if not isinstance(original, SymbolicTensor):
        return naming(original)
    if isinstance(original.graph, Subgraph) and original in original.graph.names:
        return Name(original.graph.names[original], given=True)
    return label_of(original, original.op, is_computed=True, is_result=is_returned(original))


def _carried(original: Tensor, place: Place) -> str:
    """The name of the loop variable whose next value this is, if it is one."""
    if not place or place[-1].iteration is None:
        return ""
    return _loop_variables(place[-1].holder).get(original.key, "")


@lru_cache(maxsize=16)
def _loop_variables(loop: Node) -> dict[int, str]:
    """By the key of each one's next value."""
    body: Subgraph = loop.attrs["body"]
    if body.parameters[0] in body.names or called(loop.call) == "while_loop":
        names = [name.text if name.given else "" for name in loop_names(loop, body)]
    else:
        names = [_accumulator(loop) if _is_accumulated(each) else "" for each in body.parameters]
    return {result.key: name for result, name in zip(body.results, names, strict=True) if name}


def _is_accumulated(parameter: SymbolicTensor) -> bool:
    """A fold's first loop variable is its counter."""
    return parameter.op.position > 0 and parameter.dtype is not dtypes.variant


def _accumulator(loop: Node) -> str:
    """The first argument of the function that a learner gave to a scan or a fold, if that is a single tensor."""
    body: Subgraph = loop.attrs["body"]
    arguments = arguments_of(loop, body)
    return arguments[0] if len(arguments) == 2 and sum(map(_is_accumulated, body.parameters)) == 1 else ""


def _row_name(node: Node, outline: Outline) -> str:
    row, axis = (int(outline.literals[each.key]) for each in node.inputs[1:])
    return f"{bracketed(outline.name(node.inputs[0]))}[{':, ' * axis}{row}]"
