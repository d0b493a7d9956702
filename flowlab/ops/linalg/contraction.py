"""Sums of products over named axes: `einsum`, and `tensordot` in terms of it."""

import math
import re
from collections.abc import Iterator, Sequence
from string import ascii_letters
from typing import Any

import numpy as np

from flowlab.engine.definition import NUMBERS, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.element_rule import Site
from flowlab.engine.gradient_rules import Joint
from flowlab.engine.modes import op_scope
from flowlab.engine.nodes import Node
from flowlab.engine.static_values import constant_value
from flowlab.engine.tensors import EagerTensor, Operand, Tensor
from flowlab.engine.values import Array, settled
from flowlab.messages import fail
from flowlab.ops.arrays.filled import ones, ones_like
from flowlab.ops.element_rules.axes import lettered
from flowlab.ops.element_rules.products import Contracted
from flowlab.ops.linalg.blas_threads import apart_from
from flowlab.ops.linalg.diagonals import matrix_diag
from flowlab.ops.math.broadcasting import SUM_TO_SHAPE, shape_of
from flowlab.ops.readings import reads
from flowlab.ops.shape_rules import axis_of, shape_error

_REST = "..."
_TERM = r"[a-zA-Z]*(?:\.\.\.)?[a-zA-Z]*"
_WORTH_PLANNING = 100_000  # Planning an order of matrix products costs more than a smaller einsum does.


def _unused_letters(text: str) -> Iterator[str]:
    return (letter for letter in reversed(ascii_letters) if letter not in text)


def _terms(equation: str, inputs: Sequence[Tensor]) -> tuple[list[str], str]:
    """The letters of each input and of the output. Where all ranks are known, `...` becomes letters too."""
    left, output = equation.split("->")
    terms = left.split(",")
    rests = []
    for term, x in zip(terms, inputs, strict=True):
        named = len(term.replace(_REST, ""))
        if x.ndim is not None and (x.ndim < named if _REST in term else x.ndim != named):
            raise shape_error("math.einsum_rank", x, term=term)
        rests.append(0 if _REST not in term else None if x.ndim is None else x.ndim - named)
    if None in rests:
        return terms, output
    counts = [count or 0 for count in rests]
    spare = "".join(_unused_letters(equation))[: max(counts)]
    terms = [
        term.replace(_REST, spare[len(spare) - count :]) for term, count in zip(terms, counts, strict=True)
    ]
    return terms, output.replace(_REST, spare)


def _einsum_spec(*inputs: Tensor, equation: str, strict: str) -> Spec:
    """The axes with a `strict` letter, which the learner wrote, must match. The others broadcast."""
    terms, output = _terms(equation, inputs)
    uses: dict[str, list[tuple[int | None, Tensor]]] = {}
    for term, x in zip(terms, inputs, strict=True):
        sizes = x.dims if x.dims is not None and _REST not in term else (None,) * len(term)
        for letter, size in zip(term, sizes, strict=True):
            uses.setdefault(letter, []).append((size, x))
    agreed = {letter: _agreed_size(axes, strict=letter in strict) for letter, axes in uses.items()}
    return inputs[0].dtype, None if _REST in output else tuple(agreed[letter] for letter in output)


def _agreed_size(axes: list[tuple[int | None, Tensor]], *, strict: bool) -> int | None:
    owners = {size: x for size, x in axes if size is not None and (strict or size != 1)}
    if len(owners) > 1:
        (first, x), (second, y), *_ = owners.items()
        raise shape_error("math.einsum_sizes", x, y, first=first, second=second)
    return next(iter(owners), 1 if all(size == 1 for size, _ in axes) else None)


def _einsum(*inputs: Array, equation: str, strict: str) -> Array:
    large = math.prod(value.size for value in inputs) > _WORTH_PLANNING
    if large:
        inputs = tuple(apart_from(value, *inputs[:place]) for place, value in enumerate(inputs))
    return settled(np.einsum(equation, *inputs, optimize=large))


def _share(g: Tensor, node: Node, index: int) -> Tensor:
    """An input's gradient is the same einsum with that input and the output changing places."""
    terms, output = _terms(node.attrs["equation"], node.inputs)
    x, own = node.inputs[index], terms[index]
    operands = [
        (output, g),
        *(pair for i, pair in enumerate(zip(terms, node.inputs, strict=True)) if i != index),
    ]
    spare, target = _unused_letters("".join(terms)), ""
    for position, letter in enumerate(own):
        # A repeated letter read a diagonal, so only that gets a share.
        if letter != "." and letter in target:
            target += next(spare)
            length = shape_of(x)[position if _REST not in own[:position] else position - len(own)]
            operands.append((letter + target[-1], matrix_diag(ones([length], x.dtype))))
        else:
            target += letter
    strict = node.attrs["strict"]
    broadcasts = not set("".join(terms)) <= set(strict)
    if broadcasts or any(all(letter not in term for term, _ in operands) for letter in target):
        operands.append((target, ones_like(x)))  # It may have an axis that nothing else has.
    if _REST in output and _REST not in target:
        target = _REST + target
    equation = f"{','.join(term for term, _ in operands)}->{target}"
    share = EINSUM(*(tensor for _, tensor in operands), equation=equation, strict=strict)
    return SUM_TO_SHAPE(share, shape_of(x)) if broadcasts else share


def _letters(site: Site) -> list[str]:
    values = [EagerTensor(value, x.dtype) for value, x in zip(site.inputs, site.node.inputs, strict=True)]
    terms, output = _terms(site.node.attrs["equation"], values)
    return [*terms, output]


EINSUM: OpDef = OpDef(
    "Einsum",
    {"*inputs": NUMBERS},
    kernel=_einsum,
    infer=_einsum_spec,
    gradient=Joint(
        "einsum({g}, …)",
        lambda gs, node, wanted: [
            _share(gs[0], node, i) if is_wanted else None for i, is_wanted in enumerate(wanted)
        ],
    ),
    formula="einsum({inputs}; {equation})",
    elements=Contracted(_letters),
    axes=lettered(_letters),
).having("multiplies")


def einsum(equation: str, *inputs: Any, name: str | None = None, optimize: Any = "greedy") -> Tensor:
    """Multiply, and sum over every letter that the output lacks: "ij,jk->ik" is the matrix product.

    `optimize` steers only the order of the work.
    """
    compact = "".join(equation.split())
    if not re.fullmatch(f"{_TERM}(?:,{_TERM})*(?:->{_TERM})?", compact):
        raise fail(ValueError, "math.einsum_equation", equation=equation)
    left, arrow, output = compact.partition("->")
    if not arrow:
        once = sorted(letter for letter in set(left) if letter.isalpha() and left.count(letter) == 1)
        output = (_REST if _REST in left else "") + "".join(once)
    letters = output.replace(_REST, "")
    if left.count(",") + 1 != len(inputs) or len(set(letters) & set(left)) != len(letters):
        raise fail(ValueError, "math.einsum_equation", equation=equation)
    return _contract(inputs, f"{left}->{output}", name or "einsum")


@reads(EINSUM.type)
def _read_einsum(*inputs: Tensor, equation: str, strict: str = "", name: str) -> Tensor:
    return einsum(equation, *inputs, name=name)


def _contract(inputs: Sequence[Any], equation: str, name: str | None) -> Tensor:
    return EINSUM(*inputs, equation=equation, strict="".join(filter(str.isalpha, equation)), name=name)


def _lettered(x: Tensor, axes: Sequence[int], shared: str, spare: Iterator[str]) -> str:
    """Letters for the axes of `x`: the shared ones on `axes`, and new ones elsewhere."""
    rank = x.ndim
    if rank is None and min(axes, default=0) < 0 <= max(axes, default=0):
        raise shape_error("math.needs_rank", x)
    named = max((-axis if axis < 0 else axis + 1 for axis in axes), default=0) if rank is None else rank
    letters = {axis_of(x, axis, named): letter for axis, letter in zip(axes, shared, strict=True)}
    term = "".join(letters.get(axis) or next(spare) for axis in range(named))
    return term if rank is not None else _REST + term if min(axes, default=0) < 0 else term + _REST


def tensordot(a: Any, b: Any, axes: Any, name: str | None = None) -> Tensor:
    """Sum the products over pairs of axes: a's last `axes` and b's first, or those in `[a_axes, b_axes]`."""
    with op_scope(name, "Tensordot") as scope:
        a, b = convert(a, name="a"), convert(b, name="b")
        a_axes, b_axes = _paired_axes(axes)
        if a.dims is None and b.dims is None:
            raise shape_error("math.needs_rank", b)
        shared = ascii_letters[: len(a_axes)]
        spare = _unused_letters(shared)
        first, second = _lettered(a, a_axes, shared, spare), _lettered(b, b_axes, shared, spare)
        output = "".join(letter for letter in first + second if letter not in shared)
        return _contract([a, b], f"{first},{second}->{output}", scope)


def _paired_axes(axes: Any) -> tuple[list[int], list[int]]:
    given: Any = constant_value(convert(axes)) if isinstance(axes, Operand) else axes
    if isinstance(given, list | tuple) or np.ndim(given):
        lists = [np.ravel(side).astype(int).tolist() for side in given]
        if len(lists) == 2 and len(lists[0]) == len(lists[1]):
            return lists[0], lists[1]
    elif given is not None and given >= 0:
        return list(range(-given, 0)), list(range(given))
    raise fail(ValueError, "math.tensordot_axes", axes=repr(axes))
