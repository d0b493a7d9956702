"""Reading and changing variables. A variable's edge carries its Cell, and these are the ops that open it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from flowlab.engine import dtypes, shapes
from flowlab.engine.definition import ANY, NUMBERS, VARIABLE, OpDef, Spec
from flowlab.engine.errors import InvalidArgumentError
from flowlab.engine.gradient_rules import DISCRETE, NO_INPUTS, STATE_CHANGE
from flowlab.engine.kernels import screen
from flowlab.engine.origins.calls import public
from flowlab.engine.state import Cell
from flowlab.engine.tensors import Operand, SymbolicTensor, Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail, problem_of
from flowlab.ops.element_rules.pointwise import Elementwise, Overwritten
from flowlab.ops.scopes import control_dependencies
from flowlab.ops.shape_rules import like_input
from flowlab.ops.slopes import constant_slope

VARIABLE_V2 = OpDef(
    "VariableV2",
    {},
    kernel=lambda state, node, *, dtype, shape: state.cell(node.outputs[0]),
    inline="state.cell({node}.outputs[0])",
    infer=lambda *, dtype, shape: (dtype, shape),
    gradient=NO_INPUTS,
    takes_state=True,
)
# What a GraphDef may call a variable's node.
VARIABLE_TYPES = (VARIABLE_V2.type, "Variable", "VarHandleOp")

READ = OpDef(
    "ReadVariableOp",
    {"ref": VARIABLE},
    kernel=Cell.read,
    inline="{ref}.read()",
    infer=like_input,
    gradient=[constant_slope(1)],
    formula="{ref}",
    symbol="read",
    effect="reads",
).having("views")


READ_OR_INITIAL = OpDef(
    "InitializedValue",
    {"ref": VARIABLE, "initial": ANY},
    kernel=lambda ref, initial: initial if ref.value is None else ref.value,
    infer=like_input,
    gradient=[constant_slope(1), None],
    formula="{ref}",
    symbol="read",
    effect="reads",
)

IS_INITIALIZED = OpDef(
    "IsVariableInitialized",
    {"ref": VARIABLE},
    kernel=lambda ref: np.bool_(ref.value is not None),
    infer=lambda ref: (dtypes.boolean, ()),
    gradient=DISCRETE,
    formula="initialized({ref})",
    symbol="ready?",
    effect="reads",
)


def assigned_spec(ref: Tensor, value: Tensor, *, validate_shape: bool = True) -> Spec:
    if not validate_shape:
        return ref.dtype, value.dims
    if not shapes.compatible(ref.dims, value.dims):
        has, given = shapes.spell(ref.dims), shapes.spell(value.dims)
        raise fail(ValueError, "variables.assign_shape", variable=ref, value=value, has=has, given=given)
    return ref.dtype, shapes.merged(ref.dims, value.dims)


def _assign(ref: Cell, value: Array, *, validate_shape: bool) -> Array:
    if validate_shape and not shapes.compatible(ref.handle.dims, value.shape):
        raise ValueError
    screen(ref, value)
    ref.value = own = value.copy()  # It may be an array that the learner fed, and still holds.
    return own


ASSIGN = OpDef(
    "Assign",
    {"ref": VARIABLE, "value": ANY},
    kernel=_assign,
    infer=assigned_spec,
    gradient=STATE_CHANGE,
    formula="{value}",
    symbol="←",
    effect="writes",
    elements=Overwritten(),
).having("overwrites")


def _updater(type: str, sign: str, combine: Callable[[Array, Array], Array]) -> OpDef:
    def update(ref: Cell, value: Array) -> Array:
        with ref.lock:
            old = ref.read()
            if old.shape != value.shape:
                raise ValueError
            new = combine(old, value)
            screen(ref, new)
            ref.value = new
        return new

    return OpDef(
        type,
        {"ref": VARIABLE, "value": NUMBERS},
        kernel=update,
        infer=assigned_spec,
        gradient=STATE_CHANGE,
        formula=f"{{ref}} {sign} {{value}}",
        symbol=f"{sign}=",
        effect="writes",
        elements=Elementwise(signs=(1, 1 if sign == "+" else -1)),
    )


ASSIGN_ADD = _updater("AssignAdd", "+", lambda old, value: old + value)
ASSIGN_SUB = _updater("AssignSub", "−", lambda old, value: old - value)


def write(definition: OpDef, ref: Any, *inputs: Any, name: str | None = None, **attrs: Any) -> Any:
    """Apply an op that changes the variable `ref`. Gives the new value's tensor or, eagerly, the variable."""
    if isinstance(ref, SymbolicTensor) and "assign" in vars(ref):  # The result of another write.
        with control_dependencies([ref]):
            return write(definition, ref.op.inputs[0], *inputs, name=name, **attrs)
    if not isinstance(ref, Operand) or ref.edge.variable is None:
        error_class = AttributeError if isinstance(ref, Operand) else TypeError
        raise fail(error_class, "dispatch.not_a_variable", value=ref)
    try:
        result = definition(ref, *inputs, name=name, **attrs)
    except InvalidArgumentError as error:  # TensorFlow checks an eager assignment as it would a node.
        problem = problem_of(error)
        if definition is not ASSIGN and not (problem and problem.key == "dispatch.mixed_dtypes"):
            raise
        refusal = ValueError(str(error))
        vars(refusal).update(vars(error))
        raise refusal from None
    if not isinstance(result, SymbolicTensor):
        variable: Any = ref.edge.variable
        return variable._written
    result.dtype = ref.dtype  # So that it prints as TensorFlow 1's does: float32_ref.
    for method in (assign, assign_add, assign_sub):  # As in `v.assign(0).assign_add(1)`.
        vars(result)[method.__name__] = partial(public(method), result)
    return result


def assign(
    ref: Any,
    value: Any,
    validate_shape: bool | None = None,
    use_locking: bool | None = None,
    name: str | None = None,
) -> Any:
    """An operation that gives a variable a new value when it is run."""
    return write(ASSIGN, ref, value, validate_shape=validate_shape is not False, name=name)


def assign_add(ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None) -> Any:
    """An operation that adds to a variable when it is run. It always locks."""
    return write(ASSIGN_ADD, ref, value, name=name)


def assign_sub(ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None) -> Any:
    """An operation that subtracts from a variable when it is run. It always locks."""
    return write(ASSIGN_SUB, ref, value, name=name)


def is_variable_initialized(variable: Any) -> Tensor:
    """Whether the variable has a value in the session that runs this."""
    return IS_INITIALIZED(variable)
