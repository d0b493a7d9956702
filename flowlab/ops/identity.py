"""Ops that pass a value on, or compute none: they matter for what runs, and for where gradients stop."""

from dataclasses import replace
from typing import Any

from flowlab.engine import shapes, slices
from flowlab.engine.definition import ANY, UNTIED, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.gradient_rules import NO_INPUTS, STOPPED, Joint
from flowlab.engine.modes import current_graph, op_scope
from flowlab.engine.nodes import Node
from flowlab.engine.slices import keeping_slices_in_v2
from flowlab.engine.tensor_shape import as_dims
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.element_rules.linear import EVERY, Moved
from flowlab.ops.element_rules.pointwise import ELEMENTWISE
from flowlab.ops.shape_rules import like_input, require_shape
from flowlab.ops.slopes import constant_slope

IDENTITY = OpDef(
    "Identity",
    {"input": ANY},
    kernel=lambda input: input,
    inline="{input}",
    infer=like_input,
    gradient=[constant_slope(1)],
    formula="{input}",
    symbol="=",
    rearranges=True,
).having("passes_on", "views", "portable")

STOP_GRADIENT = replace(
    IDENTITY, type="StopGradient", gradient=STOPPED, symbol="stop", rearranges=False, elements=ELEMENTWISE
)

NO_OP = OpDef(
    "NoOp", {}, kernel=tuple, infer=tuple, gradient=NO_INPUTS, symbol="group", many_outputs=True
).having("portable")


@keeping_slices_in_v2
def identity(input: Any, name: str | None = None) -> Tensor:
    """A new tensor with the same value."""
    return IDENTITY(input, name=name)


@keeping_slices_in_v2
def stop_gradient(input: Any, name: str | None = None) -> Tensor:
    """The same value, treated as a constant by the backward pass."""
    return STOP_GRADIENT(input, name=name)


def no_op(name: str | None = None) -> Node | None:
    """An operation that does nothing but wait for its control inputs."""
    return None if current_graph() is None else NO_OP.node(name=name)


def group(*inputs: Any, name: str | None = None) -> Node | None:
    """One operation that runs all of these."""
    graph = current_graph()
    if graph is None:
        return None
    with graph.control_dependencies(slices.flatten(inputs)):
        return NO_OP.node(name=name or "group_deps")


IDENTITY_N = OpDef(
    "IdentityN",
    {"*input": UNTIED},
    kernel=lambda *input: input,
    infer=lambda *input: [like_input(tensor) for tensor in input],
    gradient=Joint("{g}", lambda gradients, node, wanted: gradients, takes_slices=True),
    formula="{input}",
    symbol="=",
    many_outputs=True,
    elements=Moved(EVERY),
).having("portable")


def identity_n(input: Any, name: str | None = None) -> list[Tensor]:
    """New tensors with the same values, from one operation."""
    return list(IDENTITY_N.node(*input, name=name).outputs)


def tuple_(tensors: Any, name: str | None = None, control_inputs: Any = None) -> list[Any]:
    """The same tensors, none of which is ready before all are computed and `control_inputs` have run."""
    graph = current_graph()
    if graph is None:
        return list(tensors)
    with op_scope(name, "tuple"):
        items = [item if item is None or isinstance(item, Node) else convert(item) for item in tensors]
        awaited = [item for item in items if item is not None]
        if not awaited and not control_inputs:
            raise fail(ValueError, "ops.needs_list", function="tuple")
        with graph.control_dependencies([group(*awaited, *(control_inputs or ()))]):
            return [
                IDENTITY(item, name="control_dependency")
                if isinstance(item, Tensor)
                else item and group(item)
                for item in items
            ]


def _ensured_spec(input: Tensor, *, shape: shapes.Dims) -> Spec:
    require_shape(input, shape)
    return input.dtype, shapes.merged(input.dims, shape)


def _ensure(input: Array, *, shape: shapes.Dims) -> Array:
    if not shapes.compatible(input.shape, shape):
        raise ValueError
    return input


ENSURE_SHAPE = replace(IDENTITY, type="EnsureShape", kernel=_ensure, inline="", infer=_ensured_spec)


def ensure_shape(x: Any, shape: Any, name: str | None = None) -> Tensor:
    """`x`, with more known of its shape. Unlike `set_shape`, each run checks it."""
    return ENSURE_SHAPE(x, shape=as_dims(shape), name=name)
