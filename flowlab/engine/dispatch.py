"""The dispatcher. Every op passes through it, and either joins a graph or is computed now."""

from collections.abc import Sequence
from typing import Any

from flowlab.engine import dtypes, hooks
from flowlab.engine.context import Context, context
from flowlab.engine.definition import INDEX, UNREAD, VARIABLE, Constraint, OpDef, Spec
from flowlab.engine.dtypes import DType
from flowlab.engine.graph import Graph
from flowlab.engine.kernels import (
    REPORTED,
    as_run_time_error,
    noted,
    reset_float_errors,
    run_kernel,
    set_float_errors,
)
from flowlab.engine.modes import current_graph, graph_for
from flowlab.engine.nodes import Node
from flowlab.engine.primitives import CONST
from flowlab.engine.slices import IndexedSlices
from flowlab.engine.state import eager_state
from flowlab.engine.tensors import EagerTensor, Operand, Tensor
from flowlab.engine.values import PYTHON_NUMBERS, Value, to_value
from flowlab.messages import fail, say


def dispatch(definition: OpDef, arguments: Sequence[Any], attrs: dict[str, Any], name: str | None) -> Node:
    """Apply an op to tensors, variables and literals, and tell the open tapes."""
    here = context.here
    inputs, graph, full_name = _at_hand(definition, arguments, here), None, ""
    if not inputs:
        inputs, graph, full_name = _prepared(definition, arguments, name)
    if graph is None:
        node = _compute(definition, inputs, attrs, here)
    else:
        edges = list(map(graph.admit, inputs))
        node = graph.add(full_name, definition, edges, attrs, _output_specs(definition, edges, attrs))
    for tape in here.tapes:
        tape.record(node)
    return node


def _at_hand(definition: OpDef, arguments: Sequence[Any], here: Context) -> Sequence[Tensor]:
    """The inputs, where there is nothing to decide: eager values, or one of them and a Python number."""
    if here.graphs or definition.takes_variable:
        return ()
    if definition.is_plain and len(arguments) == 2:
        x, y = arguments
        if type(x) is EagerTensor is type(y):
            return arguments
        if type(x) is EagerTensor and type(y) in PYTHON_NUMBERS:
            value, dtype = to_value(y, x.dtype)
            return x, EagerTensor(value, dtype, here)
        if type(y) is EagerTensor and type(x) in PYTHON_NUMBERS:
            value, dtype = to_value(x, y.dtype)
            return EagerTensor(value, dtype, here), y
    for argument in arguments:
        if type(argument) is not EagerTensor:
            return ()
    return arguments


def _prepared(
    definition: OpDef, arguments: Sequence[Any], name: str | None
) -> tuple[list[Tensor], Graph | None, str]:
    """A tensor for each argument, the graph that the op belongs in, if any, and its name there."""
    constraints = definition.constraints(len(arguments))
    inputs, tensors, literals = [*arguments], [], []
    tied_dtype = None
    for index, constraint in enumerate(constraints):
        inputs[index] = operand = _operand(inputs[index], constraint)
        if isinstance(operand, Tensor):
            tensors.append(operand)
            if tied_dtype is None and constraint.tied:
                tied_dtype = operand.dtype
        else:
            literals.append(index)
    graph = graph_for(tensors)
    full_name = graph.full_name(name or definition.type) if graph else ""
    # A tied literal takes the dtype of the tensors beside it, or of the first literal.
    for index in literals:
        literal, constraint = inputs[index], constraints[index]
        name = graph.claim(f"{full_name}/{definition.input_name(index)}") if graph else ""
        if constraint.tied:
            inputs[index] = _constant(literal, tied_dtype, graph, name)
            tied_dtype = inputs[index].dtype
        else:
            is_empty_index = constraint is INDEX and isinstance(literal, list | tuple) and not literal
            inputs[index] = _constant(literal, dtypes.int32 if is_empty_index else None, graph, name)
    return inputs, graph, full_name


def _compute(definition: OpDef, inputs: Sequence[Any], attrs: dict[str, Any], here: Context) -> Node:
    node = Node(definition, inputs, attrs, here)
    values: Sequence[Value]
    given: DType | tuple[DType, ...]
    # Arithmetic on two numbers takes less time than a loop over them.
    if len(inputs) == 2 and (given := inputs[0].dtype) is inputs[1].dtype:
        values = inputs[0].value, inputs[1].value
    else:
        values, given = [x.value for x in inputs], tuple([x.dtype for x in inputs])
    token = set_float_errors(REPORTED)
    try:
        # The rule costs more than small arithmetic, so a plain op asks it once for each dtype.
        # Shapes that cannot work fail in the kernel, as they do in a run.
        if attrs or (known := definition.result_dtypes.get(given)) is None:
            known = _eager_dtypes(node)
            if definition.is_plain and not attrs:
                definition.result_dtypes[given] = known
        results = run_kernel(node, values, attrs, eager_state, here)
    finally:
        reset_float_errors(token)
    if definition.many_outputs:
        node.outputs = list(map(EagerTensor, results, known))
    else:
        node.outputs = (EagerTensor(results[0], known[0], here),)
    if "watched" in definition.traits:
        hooks.observer.computed(node)
    return node


def _eager_dtypes(node: Node) -> list[DType]:
    try:
        return [dtype for dtype, _ in _output_specs(node.definition, node.inputs, node.attrs)]
    except (TypeError, ValueError) as error:
        raise noted(as_run_time_error(error), node) from None


def _output_specs(definition: OpDef, inputs: Sequence[Tensor], attrs: dict[str, Any]) -> list[Spec]:
    """Check the inputs' dtypes against the declaration, and ask the op's own rule what comes out."""
    constraints, first_tied = definition.constraints(len(inputs)), None
    for index, tensor in enumerate(inputs):
        constraint, dtype = constraints[index], tensor.dtype.base_dtype
        if constraint.tied:
            if first_tied is None:
                first_tied = tensor
            elif dtype is not first_tied.dtype.base_dtype:
                raise mixed_dtypes(definition, first_tied, tensor)
        if dtype not in constraint.dtypes:
            wanted = say(f"kinds.{constraint.name}")
            raise fail(
                TypeError,
                "dispatch.wrong_kind",
                op=definition.type,
                wanted=wanted,
                x=tensor,
                dtype=dtype.name,
            )
    if definition.many_outputs:
        return [(dtype.base_dtype, dims) for dtype, dims in definition.infer(*inputs, **attrs)]
    dtype, dims = definition.infer(*inputs, **attrs)
    return [(dtype.base_dtype, dims)]


def mixed_dtypes(definition: OpDef, x: Tensor, y: Tensor) -> TypeError:
    x_dtype, y_dtype = x.dtype.base_dtype.name, y.dtype.base_dtype.name
    return fail(
        TypeError, "dispatch.mixed_dtypes", op=definition.type, x=x, y=y, x_dtype=x_dtype, y_dtype=y_dtype
    )


def _operand(argument: Any, constraint: Constraint) -> Any:
    """The argument as a tensor, if it is or holds one. A literal is left until its dtype is known."""
    if constraint is VARIABLE:
        if not isinstance(argument, Operand) or argument.edge.variable is None:
            raise fail(TypeError, "dispatch.not_a_variable", value=argument)
        return argument.edge
    if isinstance(argument, Operand):
        return argument.edge if constraint is UNREAD else argument.as_tensor()
    if isinstance(argument, IndexedSlices):
        return argument.dense()
    return hooks.vocabulary.stack(argument) if holds_tensors(argument) else argument


def _constant(literal: Any, dtype: DType | None, graph: Graph | None, name: str) -> Tensor:
    value, dtype = to_value(literal, dtype, keep_width=graph is None)
    if graph is None:
        return EagerTensor(value, dtype)
    return graph.add(name, CONST, (), {"value": value, "dtype": dtype}, [(dtype, value.shape)]).outputs[0]


def holds_tensors(value: Any) -> bool:
    """Whether a nested list has a tensor or a variable somewhere in it."""
    if not isinstance(value, list | tuple):
        return False
    types = set(map(type, value))
    if any(issubclass(held, Operand | IndexedSlices) for held in types):
        return True
    return any(issubclass(held, list | tuple) for held in types) and any(map(holds_tensors, value))


def convert(value: Any, dtype: Any = None, name: str | None = None, *, like: Tensor | None = None) -> Tensor:
    """A tensor for a tensor, a variable, slices, a literal or a nested list of them.

    `dtype` is required of the result. A literal takes the dtype and the graph of `like`; a tensor is not held to it.
    """
    wanted = None if dtype is None else dtypes.as_dtype(dtype).base_dtype
    if isinstance(value, Operand):
        tensor = value.as_tensor()
    elif isinstance(value, IndexedSlices):
        tensor = value.dense()
    elif holds_tensors(value):
        tensor = hooks.vocabulary.stack(value)
    else:
        graph = current_graph() if like is None else graph_for([like])
        full_name = graph.full_name(name or "Const") if graph else ""
        return _constant(value, wanted or (None if like is None else like.dtype), graph, full_name)
    if wanted is not None and tensor.dtype.base_dtype is not wanted:
        has = tensor.dtype.base_dtype.name
        raise fail(ValueError, "dispatch.not_that_dtype", tensor=tensor, has=has, wanted=wanted.name)
    return tensor
