"""A graph as plain data, for a file. `graph_reader` does the reverse."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from flowlab.engine.definition import registry
from flowlab.engine.dtypes import DType
from flowlab.engine.graph import Graph
from flowlab.engine.nodes import Operation
from flowlab.engine.origins.calls import Call
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import SymbolicTensor
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.variables.access import VARIABLE_V2
from flowlab.ops.variables.variable import Variable
from flowlab.saving.archive import Arrays


class NotData(Exception):
    """A value that no file can hold, such as a Python function."""


class GraphWriter:
    def __init__(self, arrays: Arrays, clear_devices: bool = False) -> None:
        self._arrays = arrays
        self._clear_devices = clear_devices
        self._calls: dict[Call, int] = {}
        self._subgraphs: dict[Subgraph, int] = {}
        self._described_subgraphs: list[dict[str, Any]] = []

    def describe(
        self, graph: Graph, saved: Mapping[str, Variable] | None, collections: Iterable[str] | None = None
    ) -> dict[str, Any]:
        """The graph, its variables and collections, and the names under which a saver stores `saved`."""
        handles = [op.outputs[0] for op in graph.operations if op.definition is VARIABLE_V2]
        if saved is None:
            saved = {
                variable.op.name: variable for variable in graph.get_collection(GraphKeys.GLOBAL_VARIABLES)
            }
        keys = graph.get_all_collection_keys() if collections is None else collections
        return {
            "operations": [self._operation(op) for op in graph.operations],
            "subgraphs": self._described_subgraphs,
            "calls": [{"function": call.function, "dialect": call.dialect.name} for call in self._calls],
            "variables": [
                _variable(handle.variable) for handle in handles if isinstance(handle.variable, Variable)
            ],
            "collections": {key: self._collection(graph, key) for key in keys},
            "saved": {name: variable.name for name, variable in saved.items()},
            "seed": graph.seed,
        }

    def _operation(self, op: Operation) -> dict[str, Any]:
        definition, declared = op.definition, registry[op.type]
        try:
            is_ours = declared.kernel is definition.kernel and not definition.opaque
            attrs = {name: self._data(value) for name, value in op.attrs.items()} if is_ours else None
        except NotData:
            attrs = None
        return {
            "name": op.name,
            "type": op.type,
            "attrs": attrs,  # None for an op that needs the learner's Python code. It loads, but cannot run.
            "formula": None if definition.formula == declared.formula else definition.formula,
            "inputs": [tensor.name for tensor in op.inputs],
            "control_inputs": [control.name for control in op.control_inputs],
            "outputs": [[tensor.dtype.name, tensor.dims] for tensor in op.outputs],
            "effect": op.effect,
            "variable": _variable_name(op),
            "device": "" if self._clear_devices else op.device,
            "call": self._calls.setdefault(op.call, len(self._calls)),
        }

    def _subgraph(self, subgraph: Subgraph) -> int:
        if subgraph not in self._subgraphs:
            self._subgraphs[subgraph] = len(self._subgraphs)
            described: dict[str, Any] = {"name": subgraph.name, "is_function": subgraph.is_function}
            self._described_subgraphs.append(described)
            described["operations"] = [self._operation(op) for op in subgraph.operations]
            described["recalled"] = sorted(subgraph.recalled)
            for role in ("parameters", "captures", "results", "targets", "kept"):
                described[role] = [element.name for element in getattr(subgraph, role)]
        return self._subgraphs[subgraph]

    def _collection(self, graph: Graph, key: str) -> list[Any]:
        """As in TensorFlow, items that are neither parts of the graph nor data are left out."""
        items = []
        for item in graph.get_collection(key):
            if isinstance(item, Variable | SymbolicTensor | Operation):
                items.append({"variable" if isinstance(item, Variable) else "element": item.name})
            elif isinstance(item, str | bytes | int | float):
                items.append(self._data(item))
        return items

    def _data(self, value: Any) -> Any:
        match value:
            case np.ndarray() | np.generic():
                if value.dtype == object and not all(isinstance(element, bytes) for element in value.flat):
                    raise NotData
                return {"value": self._arrays.put(value)}
            case None | bool() | int() | float() | str():
                return value
            case bytes():
                return {"bytes": value.hex()}
            case DType():
                return {"dtype": value.name}
            case Subgraph():
                return {"subgraph": self._subgraph(value)}
            case slice():
                return {"slice": [self._data(part) for part in (value.start, value.stop, value.step)]}
            case _ if value is Ellipsis:
                return {"ellipsis": None}
            case _ if type(value) in (tuple, list):
                return {type(value).__name__: [self._data(item) for item in value]}
        raise NotData


def _variable_name(op: Operation) -> str | None:
    """The variable whose handle the operation gives: its own node, or a subgraph's capture of it."""
    variable = op.outputs[0].variable if op.outputs else None
    return variable.name if isinstance(variable, Variable) else None


def _variable(variable: Variable) -> dict[str, Any]:
    assert variable.initializer is not None and isinstance(variable.initial_value, SymbolicTensor)
    snapshot = variable.snapshot
    return {
        "handle": variable.name,
        "initializer": variable.initializer.name,
        "initial_value": variable.initial_value.name,
        "snapshot": snapshot.name if isinstance(snapshot, SymbolicTensor) else None,
        "trainable": variable.trainable,
    }
