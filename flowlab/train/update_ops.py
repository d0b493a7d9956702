"""How an update rule becomes ops: one for a whole gradient, and others for the slices of an embedding's."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.definition import FLOATS, INDEX, VARIABLE, Constraint, OpDef, Spec
from flowlab.engine.gradient_rules import STATE_CHANGE
from flowlab.engine.kernels import is_moderate, screen
from flowlab.engine.nodes import Operation
from flowlab.engine.slices import IndexedSlices
from flowlab.engine.state import Cell
from flowlab.engine.tensors import Operand, Tensor
from flowlab.engine.values import Array, Value
from flowlab.messages import fail
from flowlab.ops.arrays.gathering import check_range, summed_rows
from flowlab.ops.math.broadcasting import shape_of
from flowlab.train.update_elements import Stepped

UpdateRule = Callable[..., Sequence[Array]]

_SAMPLE_STRIDE = 509  # A prime, so that a sample meets every column of a matrix.
_LARGE = 16 * _SAMPLE_STRIDE
_TINY = np.finfo(np.float32).tiny

# The op for slices of each rule that has one. The others take the whole gradient.
V1_FORMS: dict[OpDef, OpDef] = {}
KERAS_FORMS: dict[OpDef, OpDef] = {}


def update(
    type: str, formula: str, *, slots: int, by_rows: bool = False, rests: bool = False, apart: int = 0
) -> Callable[[UpdateRule], OpDef]:
    """Declare a rule whose arguments are the variable, `slots` slots, some numbers, and the gradient.

    A rule `rests` if it changes nothing where the gradient is 0, and goes `by_rows` if TensorFlow 1 skips those rows
    anyway. Keras takes the power `apart` of a repeated row's values before it adds them up, and the rule gets
    the root of that as the gradient's `size`.
    """

    def declare(rule: UpdateRule) -> OpDef:
        names = [name for name in inspect.signature(rule).parameters if name != "size"]
        held, pure = 1 + slots, partial(_on_copies, rule)
        inputs = {name: VARIABLE if index < held else FLOATS for index, name in enumerate(names)}

        def check_numbers(others: Sequence[Tensor]) -> None:
            for name, number in zip(names[held:-1], others[slots:], strict=False):
                if number.dims:
                    raise fail(ValueError, "training.not_a_number", setting=name, shape=number.dims)

        def spec(var: Tensor, *others: Tensor) -> Spec:
            check_numbers(others)
            if not shapes.compatible(var.dims, (grad := others[len(names) - 2]).dims):
                has, given = shapes.spell(var.dims), shapes.spell(grad.dims)
                raise fail(ValueError, "training.gradient_shape", variable=var, has=has, given=given)
            return var.dtype, var.dims

        def slices_spec(var: Tensor, *others: Tensor) -> list[Spec]:
            check_numbers(others)
            _check_slices(var, *others[-2:])
            return []

        def op(type: str, inputs: dict[str, Constraint], kernel: Callable[..., Array]) -> OpDef:
            return OpDef(
                type, inputs, kernel, spec, STATE_CHANGE, formula, symbol="update", effect="writes"
            ).having("optimizes")

        def for_slices(prefix: str, *, on_rows: bool, apart: int) -> OpDef:
            return replace(
                dense,
                type=prefix + type,
                inputs={**inputs, "indices": INDEX},
                kernel=partial(_with_slices, rule, held, on_rows, apart),
                infer=slices_spec,
                formula=_formula_for_slices(formula, on_rows, bool(apart)),
                elements=Stepped(pure, formula, held, sliced=True, on_rows=on_rows, apart=apart),
                many_outputs=True,  # It gives nothing, since handing out the table would mean copying it.
            )

        dense = op(type, inputs, _kernel(rule, held) if slots else _slotless_kernel(rule))
        dense.elements = Stepped(pure, formula, held)
        if by_rows or (rests and not apart):
            V1_FORMS[dense] = for_slices("ResourceSparse", on_rows=True, apart=0)
        if apart:
            KERAS_FORMS[dense] = for_slices("KerasSparse", on_rows=rests, apart=apart)
        elif rests:
            KERAS_FORMS[dense] = V1_FORMS[dense]
        if by_rows:
            # Saved graphs of version 1 hold this form, which takes a whole gradient and the rows to change.
            op(f"Sparse{type}", {**inputs, "rows": INDEX}, partial(_on_listed_rows, rule, held))
        return dense

    return declare


def _kernel(rule: UpdateRule, held: int) -> Callable[..., Array]:
    def kernel(*inputs: Value) -> Array:
        cells: Sequence[Cell] = inputs[:held]
        with cells[0].lock:
            var, grad = cells[0].read(), inputs[-1]
            if var.shape != grad.shape or inputs[held].shape:
                raise ValueError
            # A warning about a NaN must find the slots unspoiled.
            if var.size > _LARGE and is_moderate(grad):
                return _in_place(rule, cells, inputs[held:])
            slots = [value.copy() if (value := cell.read()).ndim else value for cell in cells[1:]]
            new = rule(var, *slots, *inputs[held:])
            screen(cells[0], new[0])
            for cell, value in zip(cells, new, strict=True):
                cell.value = value
        return new[0]

    return kernel


def _in_place(rule: UpdateRule, cells: Sequence[Cell], others: Sequence[Array]) -> Array:
    """Only the update reads a slot, so it keeps its array. The variable has been read, and gets a new one."""
    variable, *slots = cells
    with ExitStack() as locks:
        for slot in slots:
            locks.enter_context(slot.lock)
        new, *moved = rule(variable.read(), *map(Cell.lend, slots), *others)
        for slot, value in zip(slots, moved, strict=True):
            slot.take_back(_without_subnormals(value))
    screen(variable, new)
    variable.value = new
    return new


def _on_copies(rule: UpdateRule, *inputs: Array) -> Sequence[Array]:
    return rule(*map(copy, inputs))


def _slotless_kernel(rule: UpdateRule) -> Callable[..., Array]:
    """The same without the loops over slots, which would cost a small model more than its arithmetic."""

    def kernel(cell: Cell, lr: Array, *rest: Array) -> Array:
        with cell.lock:
            old = cell.read()
            if old.shape != rest[-1].shape or lr.shape:
                raise ValueError
            [new] = rule(old, lr, *rest)
            screen(cell, new)
            cell.value = new
            return new

    return kernel


def _without_subnormals(slot: Array) -> Array:
    """The slot, with 0 for its subnormal numbers if a sample finds any. TensorFlow's processor flags do the same.

    A dead unit's moments decay to such numbers and stay there, and arithmetic on them is many times slower.
    """
    sample = np.abs(slot.ravel("K")[::_SAMPLE_STRIDE])
    if slot.dtype != np.float32 or not np.count_nonzero(sample[sample < _TINY]):
        return slot
    return np.where(np.abs(slot) < _TINY, np.float32(0), slot)


def _check_slices(var: Tensor, values: Tensor, indices: Tensor) -> None:
    if var.dims == () or not (
        var.dims is None
        or indices.dims is None
        or shapes.compatible(indices.dims + var.dims[1:], values.dims)
    ):
        spelt = {"has": var.dims, "values": values.dims, "indices": indices.dims}
        raise fail(
            ValueError, "slices.misfit", variable=var, **{name: shapes.spell(x) for name, x in spelt.items()}
        )


def _formula_for_slices(formula: str, on_rows: bool, apart: bool) -> str:
    """Σ adds up the values that belong in one row."""
    formula = formula.replace("{grad}²", "Σ({grad}²)" if apart else "({grad})²").replace(
        "|{grad}|", "Σ|{grad}|"
    )
    formula = re.sub(r"(?<!Σ[(|])\{grad\}", "Σ{grad}", formula)
    return formula.replace("{var}", "{var}[{indices}]") if on_rows else formula


def _with_slices(rule: UpdateRule, held: int, on_rows: bool, apart: int, *inputs: Value) -> tuple[()]:
    cells, (*numbers, values, indices) = inputs[:held], inputs[held:]
    with cells[0].lock:
        shape = cells[0].peek().shape
        if values.shape != indices.shape + shape[1:] or numbers[0].shape:
            raise ValueError
        check_range(indices, shape[0])
        if on_rows:
            rows, indices = np.unique(indices, return_inverse=True)
            shape = (len(rows), *shape[1:])
        grad = summed_rows(values, indices, shape)
        if apart and len(np.unique(indices)) < indices.size:
            rule = partial(rule, size=summed_rows(np.abs(values) ** apart, indices, shape) ** (1 / apart))
        if on_rows:
            _change_rows(rule, cells, numbers, grad, rows)
        else:
            _kernel(rule, held)(*cells, *numbers, grad)
    return ()


def _change_rows(
    rule: UpdateRule, cells: Sequence[Cell], numbers: Sequence[Array], grad: Array, rows: Array
) -> None:
    """In place, since copying an embedding would cost more than the rest of a step."""
    parts = rule(*(cell.peek()[rows] for cell in cells), *numbers, grad)
    screen(cells[0], parts[0])
    for cell, part in zip(cells, parts, strict=True):
        cell.write_rows(rows, part)


def _on_listed_rows(rule: UpdateRule, held: int, *inputs: Value) -> Value:
    cells, (*numbers, grad, rows) = inputs[:held], inputs[held:]
    with cells[0].lock:
        if cells[0].peek().shape != grad.shape or numbers[0].shape:
            raise ValueError
        _change_rows(rule, cells, numbers, grad[rows], rows)
        return cells[0].read()


def apply_rule(rule: OpDef, forms: Mapping[OpDef, OpDef], variable: Operand, *inputs: Any) -> Any:
    """One update of a variable. The last input is its gradient."""
    *others, grad = inputs
    if not isinstance(grad, IndexedSlices):
        return rule(variable, *others, grad)
    if rule not in forms:
        return rule(variable, *others, IndexedSlices(grad.values, grad.indices, shape_of(variable.edge)))
    node = forms[rule].node(variable, *others, grad.values, grad.indices)
    return node if isinstance(node, Operation) else None
