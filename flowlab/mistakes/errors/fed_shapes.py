"""A feed of the wrong shape. Each change that is offered has been tried on the value that was fed."""

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.tensors import Operand, SymbolicTensor
from flowlab.engine.values import Array
from flowlab.mistakes import reading, spelling
from flowlab.mistakes.diagnosis import Diagnosis, examines


class _Change(NamedTuple):
    key: str  # Of the sentence that offers it.
    code: str  # With `{value}` for the expression that was fed.
    shape: tuple[int, ...]  # What it gives.


@examines("session.feed_shape")
def _wrong_shape(diagnosis: Diagnosis) -> None:
    tensor, feeds = diagnosis.facts["tensor"], diagnosis.feeds
    if tensor in feeds and feeds[tensor] is None:
        diagnosis.suggest("errors.feed_none")
        return
    others = {x: np.shape(value) for x, value in feeds.items() if x is not tensor and _is_regular(value)}
    wanted, given = tensor.dims, diagnosis.facts["given"]
    for other, shape in others.items():
        if shapes.compatible(wanted, shape) and other.dims and shapes.compatible(other.dims, given):
            _swap(diagnosis, tensor, other)
            return
    misfits = [x for x, shape in others.items() if not shapes.compatible(x.dims, shape)]
    for other in misfits if tensor in feeds else ():
        for source, home in ((other, tensor), (tensor, other)):
            if shapes.compatible(home.dims, np.shape(feeds[source])):
                _swap_and_change(diagnosis, source, home)
                return
    if len(given) == len(wanted) > 0 and shapes.compatible(wanted[1:], given[1:]):
        diagnosis.suggest("errors.feed_batch_size")
        return
    # The other feeds tell how many examples there are, where the value's own shape can be read in two ways.
    batches = [x for x in others if x not in misfits and x.dims and x.dims[:1] == wanted[:1]]
    counts = {others[x][0] for x in batches}
    for change in _changes(np.asarray(feeds[tensor]), wanted) if tensor in feeds else ():
        if shapes.compatible(wanted, change.shape) and (not counts or change.shape[0] in counts):
            _offer(diagnosis, tensor, change, misfits)
            return
    diagnosis.suggest("errors.feed_other")


@examines("session.tensor_as_feed")
def _name_the_value(diagnosis: Diagnosis) -> None:
    if written := _written_value(diagnosis, diagnosis.facts["tensor"]):
        diagnosis.reword(diagnosis.key, value=diagnosis.written.text(written))


def _is_regular(value: Any) -> bool:
    try:
        np.shape(value)
    except (ValueError, TypeError, NotImplementedError):
        return False
    return True


def _changes(value: Array, wanted: tuple[int | None, ...]) -> Iterator[_Change]:
    """What might have been meant, the likeliest first."""
    if not wanted or not value.size:
        return
    rest, row = wanted[1:], shapes.element_count(wanted[1:])
    if value.ndim and row == value[0].size:
        target = [-1, *(size for size in rest if size)]
        yield _Change("feed_reshape", f"np.reshape({{value}}, {target})", value.reshape(target).shape)
    yield _Change("feed_one_example", "[{value}]", (1, *value.shape))
    if value.ndim == 2 and value.shape[1] > 1:
        yield _Change("feed_transposed", "np.transpose({value})", value.T.shape)
    if value.dtype.kind in "iuf" and len(rest) == 1 and row and row > 1 and value.shape[1:] in ((), (1,)):
        yield from _one_hot(value, row)
    if value.ndim == 2 and row == 1 and np.isin(value, (0, 1)).all() and (value.sum(1) == 1).all():
        code = "np.argmax({value}, 1)" + "[:, None]" * len(rest)
        yield _Change("feed_class_numbers", code, (len(value), *[1] * len(rest)))
    if value.ndim == 1 and row == value.size and len(rest) > 1:
        target = [1, *(size for size in rest if size)]
        yield _Change("feed_one_example", f"np.reshape({{value}}, {target})", tuple(target))


def _one_hot(labels: Array, classes: int) -> Iterator[_Change]:
    if not labels.ndim or not np.isfinite(labels).all() or (labels % 1).any():
        return
    code = "{value}" if labels.ndim == 1 and labels.dtype.kind != "f" else "np.ravel({value})"
    code += ".astype(int)" * (labels.dtype.kind == "f")
    shape = len(labels), classes
    if labels.min() >= 0 and labels.max() < classes:
        yield _Change("feed_one_hot", f"np.eye({classes})[{code}]", shape)
    elif (labels.min(), labels.max()) == (1, classes):
        code = "np.array({value})" if code == "{value}" else code
        yield _Change("feed_one_hot_from_one", f"np.eye({classes})[{code} - 1]", shape)


def _offer(
    diagnosis: Diagnosis, tensor: SymbolicTensor, change: _Change, misfits: list[SymbolicTensor]
) -> None:
    """The other feeds that do not fit either are changed along with it, where they can be."""
    diagnosis.suggest(f"errors.{change.key}")
    if edits := _edit(diagnosis, tensor, change):
        diagnosis.suggest_too("errors.feed_this", code=next(iter(edits.values())))
        for other in misfits:
            edits |= _edit(diagnosis, other, _change_for(other, diagnosis.feeds[other], change.shape[0]))
        _rewrite(diagnosis, edits)


def _change_for(tensor: SymbolicTensor, value: Any, count: int) -> _Change | None:
    """The likeliest change that makes a value into `count` examples for a tensor."""
    changes = _changes(np.asarray(value), tensor.dims or ())
    return next((x for x in changes if shapes.compatible(tensor.dims, x.shape) and x.shape[0] == count), None)


def _edit(diagnosis: Diagnosis, tensor: SymbolicTensor, change: _Change | None) -> dict[ast.expr, str]:
    """The expression that is fed to a tensor, with its changed code. Empty if the source is not at hand."""
    if change is None or (written := _written_value(diagnosis, tensor)) is None:
        return {}
    value = diagnosis.written.text(written)
    is_tuple = type(diagnosis.feeds[tensor]) is tuple  # As an index it would span axes.
    return {written: change.code.format(value=f"list({value})" if is_tuple else value)}


def _rewrite(diagnosis: Diagnosis, edits: dict[ast.expr, str]) -> None:
    if any("np." in code for code in edits.values()) and spelling.numpy_in(diagnosis.frame) is None:
        diagnosis.suggest_too("errors.import_numpy")
    else:
        diagnosis.rewrite(diagnosis.written, edits)


def _swap_and_change(diagnosis: Diagnosis, source: SymbolicTensor, home: SymbolicTensor) -> None:
    """Neither feed fits. What `source` was fed belongs to `home`, and the other value needs more than the swap."""
    diagnosis.suggest("errors.feeds_crossed", source=source, home=home)
    diagnosis.blame(home if source is diagnosis.facts["tensor"] else source)
    count, *_ = np.shape(diagnosis.feeds[source]) or (0,)
    here, moved = diagnosis.written, _written_value(diagnosis, source)
    for written, code in _edit(diagnosis, home, _change_for(source, diagnosis.feeds[home], count)).items():
        diagnosis.suggest_too("errors.feed_that", source=source, code=code)
        if moved is not None:
            _rewrite(diagnosis, {written: here.text(moved), moved: code})


def _swap(diagnosis: Diagnosis, tensor: SymbolicTensor, other: SymbolicTensor) -> None:
    diagnosis.suggest("errors.feeds_swapped", other=other)
    diagnosis.blame(other)
    if (first := _written_value(diagnosis, tensor)) and (second := _written_value(diagnosis, other)):
        diagnosis.swap(diagnosis.written, first, second)


def _written_value(diagnosis: Diagnosis, tensor: SymbolicTensor) -> ast.expr | None:
    """The expression that is fed to a tensor: in the run's own line, or where its dict was made."""
    makings = (diagnosis.written.assignments(name) for name, _ in diagnosis.names(dict))
    for source in (diagnosis.written.node, *(found[0][1] for found in makings if len(found) == 1)):
        for feeds in reading.within(source, ast.Dict):
            for key, value in zip(feeds.keys, feeds.values, strict=True):
                held = key and diagnosis.value(key)
                is_its_name = isinstance(held, str) and held == tensor.name
                if is_its_name or (isinstance(held, Operand) and held.edge is tensor):
                    return value
    return None
