"""A node that fails in a run is often not the one at fault. These follow its inputs back to the learner's line."""

import ast
from collections.abc import Iterator, Mapping

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.compile.known_values import foresee
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.primitives import CONST
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import Operand, SymbolicTensor, Tensor
from flowlab.explain.naming.names import STAGED, called, is_learners_own, name_of, path_in_result
from flowlab.explain.walks import reachable
from flowlab.explain.wording import listed
from flowlab.mistakes import reading
from flowlab.mistakes.clues import clue
from flowlab.mistakes.diagnosis import Diagnosis
from flowlab.mistakes.errors import weights
from flowlab.ops.arrays.joining import PACK
from flowlab.ops.arrays.reshaping import RESHAPE
from flowlab.ops.linalg.matrix_product import MAT_MUL
from flowlab.ops.math.broadcasting import SHAPE
from flowlab.ops.variables.access import READ

_Shapes = dict[SymbolicTensor, shapes.Dims]

_MOST_SOURCES = 3
_NOT_EXAMPLES = (CONST, READ, SHAPE, PACK)


def blame_inputs(diagnosis: Diagnosis, node: Operation) -> bool:
    """Whether the cause lies before the node, or the node is one that the learner never wrote. If so, say so."""
    operands = [fact for fact in diagnosis.facts.values() if isinstance(fact, Operand)]
    inputs = [x for each in operands if isinstance(x := vars(each).get("original"), SymbolicTensor)]
    sizes = _sizes(diagnosis)
    are_nameless = (_is_inner(x) and diagnosis.name_of(x).text == name_of(x) for x in inputs)
    is_inner = node.gradient_of is not None or any(are_nameless)
    if is_inner and inputs:
        inputs = list(dict.fromkeys(source for x in inputs for source in _sources(x)))[:_MOST_SOURCES]
        _say_sources(diagnosis, node, inputs, sizes)
    elif node.type == MAT_MUL.type or not _are_both_batches(diagnosis, operands):
        return False
    return _blame_rows(diagnosis, inputs, sizes) or (is_inner and bool(inputs))


def _are_both_batches(diagnosis: Diagnosis, operands: list[Operand]) -> bool:
    """Whether their first axes must agree. Broadcasting lines up the last axes, so ranks matter."""
    return "labels" in diagnosis.facts or len({len(x.dims or ()) for x in operands}) == 1


def forward_of(node: Node) -> Node | Tensor:
    """What the learner wrote: the node itself, or the one whose gradient it helps to compute."""
    return node if node.gradient_of is None else node.gradient_of.subject


def _sizes(diagnosis: Diagnosis) -> _Shapes:
    """The shapes that the tensors of the run had."""
    plan, feeds = next(iter(diagnosis.plans), None), diagnosis.feeds
    if plan is None or not all(x in feeds for x in plan.feeds):
        return {}
    return {x: known.dims for x, known in foresee(plan, [np.shape(feeds[x]) for x in plan.feeds]).items()}


def _is_inner(tensor: Tensor) -> bool:
    """Whether the library made it for its own use."""
    if not isinstance(tensor, SymbolicTensor):
        return False
    if tensor.captured is not None:
        return _is_inner(tensor.captured)
    if tensor.op.definition is READ:
        return _is_inner(tensor.op.inputs[0])
    if tensor.variable is not None:
        return not is_learners_own(tensor.variable)
    if isinstance(tensor.graph, Subgraph) and tensor in tensor.graph.parameters:
        is_learners = tensor in tensor.graph.names and called(tensor.op.call) in STAGED  # Not a cell's own.
        return not tensor.graph.is_function and not is_learners
    is_hidden = path_in_result(tensor) is None and tensor.op.definition is not CONST
    return is_hidden or tensor.op.gradient_of is not None


def _sources(tensor: SymbolicTensor) -> Iterator[SymbolicTensor]:
    """The learner's own arrays that a tensor is made from, the nearest first."""
    for x in filter(_is_learners, reachable([tensor], lambda x: () if _is_learners(x) else _before(x))):
        if x.dims != () and x.op.definition is not CONST or path_in_result(x) is not None and x.dims:
            yield x


def _is_learners(tensor: SymbolicTensor) -> bool:
    return tensor.captured is None and not _is_inner(tensor)


def _before(tensor: SymbolicTensor) -> list[SymbolicTensor]:
    graph = tensor.graph
    if tensor.captured is not None:
        return [tensor.captured] if isinstance(tensor.captured, SymbolicTensor) else []
    if isinstance(graph, Subgraph) and graph.outer is not None and tensor in graph.parameters:
        loops = (op for op in graph.outer.operations if op.attrs.get("body") is graph)
        return [op.inputs[graph.parameters.index(tensor)] for op in loops]
    return list(tensor.op.inputs)


def _say_sources(
    diagnosis: Diagnosis, node: Operation, sources: list[SymbolicTensor], sizes: _Shapes
) -> None:
    forward = forward_of(node)
    names = [f"`{diagnosis.name_of(x).text}` {shapes.spell(sizes.get(x, x.dims))}" for x in sources]
    if names:
        key = "errors.inside_call" if forward is node else "errors.inside_gradient"
        diagnosis.reword(key, function=called(forward.call).strip("_"), inputs=", ".join(names))
        diagnosis.facts = {}
    for source in sources:
        diagnosis.blame(source)


def _blame_rows(diagnosis: Diagnosis, inputs: list[SymbolicTensor], sizes: _Shapes) -> bool:
    """Whether two inputs hold different numbers of examples. If so, name the place where each got its number."""
    data = (x for x in inputs if not weights.is_variable(weights.held(diagnosis, x)))
    rows = {_origin_of_rows(x, sizes): dims[0] for x in data if (dims := sizes.get(x)) and dims[0] != 1}
    fed = [x for x in rows if x in diagnosis.feeds]
    others = [x for x in rows if fed and rows[x] != rows[fed[0]] and rows[x] is not None]
    if not others:
        return False
    batch, other = fed[0], others[0]
    facts = {"batch": batch, "other": other, "rows": rows[batch], "other_rows": rows[other]}
    before = sizes.get(other.op.inputs[0]) if other.op.definition is RESHAPE else None
    if other in diagnosis.feeds:
        diagnosis.replace_advice("errors.feeds_differ", **facts)
    elif before and before[0] == rows[batch]:
        _mend_reshape(diagnosis, other, shapes.element_count(before[1:]), facts)
    elif other.dims and other.dims[0] is not None and batch.dims and batch.dims[0] is None:
        diagnosis.replace_advice("errors.fixed_batch", **facts)
    else:
        return False
    diagnosis.clues[:0] = [] if other in diagnosis.feeds else clue(other.op.call, "cause")
    diagnosis.facts = {"batch": batch, "other": other}
    return True


def _origin_of_rows(tensor: SymbolicTensor, sizes: _Shapes) -> SymbolicTensor:
    """The earliest of the learner's tensors from which this one has its number of rows."""
    rows, origin = (sizes[tensor] or ())[:1], tensor
    while True:
        inputs = tensor.op.inputs[: 1 if tensor.op.has("weighs") or tensor.op.definition is RESHAPE else None]
        examples = (x for x in inputs if x.op.definition not in _NOT_EXAMPLES)
        same = [x for x in examples if (sizes.get(x) or ())[:1] == rows]
        if not same:
            return origin
        tensor = same[0]
        origin = origin if _is_inner(tensor) else tensor


def _mend_reshape(
    diagnosis: Diagnosis, flat: SymbolicTensor, size: int | None, facts: Mapping[str, object]
) -> None:
    diagnosis.replace_advice("errors.reshape_changed_rows", source=flat.op.inputs[0], size=size, **facts)
    # A layer takes the new size as it comes. The learner's own weights were made for the old one.
    taken = (weights.held(diagnosis, x) for op in flat.users if not op.gradient_of for x in op.inputs)
    if own := [diagnosis.name_of(x).text for x in taken if weights.is_variable(x) and is_learners_own(x)]:
        diagnosis.suggest_too("errors.resize_too", names=listed(own), size=size)
        return
    match (here := reading.excerpt(flat.op.call)).args:
        case [_, ast.List(elts=[_, last]) | ast.Tuple(elts=[_, last])]:
            diagnosis.rewrite(here, {last: str(size)})
