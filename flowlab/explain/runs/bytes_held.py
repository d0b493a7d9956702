"""How much memory recorded values hold on to."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from flowlab.engine.backward import Backward
from flowlab.engine.nodes import Node
from flowlab.engine.run.recording import Recording, Run
from flowlab.engine.slices import SlicedGradient
from flowlab.engine.state import Cell
from flowlab.engine.tensors import EagerTensor

OVERHEAD = 200  # Roughly what Python spends, in bytes, on keeping one more thing.


def memory_behind(array: Any) -> Any:
    """The array that owns a view's memory."""
    while isinstance(getattr(array, "base", None), np.ndarray):
        array = array.base
    return array


def bytes_held(*things: Any) -> int:
    """About how many bytes keeping them takes, with all that their calls and loops saved.

    A TensorArray is not opened: each of its values is also the input of the op that wrote it.
    """
    seen, pending, weight = set[int](), list(things), 0
    while pending:
        each = pending.pop()
        each = memory_behind(each) if isinstance(each, np.ndarray) else each
        if each is None or id(each) in seen:
            continue
        seen.add(id(each))
        weight += OVERHEAD + (len(each) if isinstance(each, bytes) else 0)
        weight += each.nbytes if isinstance(each, np.ndarray) else 0
        pending += _parts(each)
    return weight


def _parts(thing: Any) -> list[Any]:
    match thing:
        case np.ndarray() if thing.dtype.kind == "O":
            return list(thing.flat)
        case Cell() | EagerTensor():
            return [thing.value]
        case SlicedGradient():
            return thing.slices.parts
        case list() | tuple():
            return list(thing)
        case Mapping():
            return list(thing.values())
        case Run():
            return [thing.recording, thing.state_before.cells, thing.result]
        case Recording():
            return [thing.values, thing.inner, thing.writes]
        case Backward():
            return [thing.nodes, thing.visits, thing.seeds, thing.shares, thing.totals]
        case Node() if type(thing) is Node:  # A graph's operations are there anyway.
            return [*thing.inputs, *thing.outputs]
    return []
