"""A saved graph, added to a live one. A file names ops that flowlab already has; it never supplies code."""

import importlib
import os
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from flowlab.engine import dtypes
from flowlab.engine.context import overriding
from flowlab.engine.definition import UNREAD, OpDef, Spec, registry
from flowlab.engine.dialects import V1, V2
from flowlab.engine.dispatch import convert
from flowlab.engine.errors import DataLossError, UnimplementedError, UnknownError
from flowlab.engine.gradient_rules import NO_RULE
from flowlab.engine.graph import Graph
from flowlab.engine.origins.calls import Call
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import Tensor
from flowlab.folders import import_each
from flowlab.messages import fail
from flowlab.ops.variables.access import VARIABLE_V2
from flowlab.ops.variables.variable import Variable
from flowlab.saving.archive import Arrays, read_archive, reading, require
from flowlab.saving.checkpoint_state import is_saved, is_tensorflows, own_file
from flowlab.saving.graph_checks import check_description, check_operation, writes_files

_ROOMS_WITH_OPS = ("ops", "train", "eager", "summary", "data")


def _cannot_run(*inputs: Any, saved_type: str, writes: bool) -> NoReturn:
    raise fail(UnknownError, "saving.writes_files" if writes else "saving.code_not_saved", type=saved_type)


NEEDS_CODE = OpDef(
    "NeedsCode",
    {"*inputs": UNREAD},
    _cannot_run,
    _cannot_run,
    NO_RULE,
    symbol="?",
    many_outputs=True,
    opaque=True,
)


def load_graph(
    path: Path, graph: Graph, scope: str | None, input_map: Mapping[str, Any], clear_devices: bool
) -> dict[str, Variable]:
    """Rebuild a .meta file's graph inside `graph`, and return the variables to restore, by their saved names."""
    path, description, arrays = _saved_graph(path)
    with reading(path):
        unknown = _unknown_op_types(description)
    if unknown:
        raise fail(ValueError, "saving.unknown_op", type=min(unknown))
    with reading(path):  # A rehearsal, so that a bad file is refused before the learner's graph has changed.
        check_description(description)
        _Reader(description, arrays, clear_devices, checked_file=path).add_to(Graph(), None, {})
    return _Reader(description, arrays, clear_devices).add_to(graph, scope, input_map)


def _saved_graph(path: Path) -> tuple[Path, dict[str, Any], Arrays]:
    """The file to read the graph from, and what it holds."""
    prefix = os.path.join(path.parent, path.name.rpartition(".")[0])
    if is_tensorflows(prefix) and not zipfile.is_zipfile(path):
        if not own_file(prefix).exists():
            raise fail(UnimplementedError, "saving.tensorflow_meta_graph", path=path)
        path = own_file(prefix)  # flowlab has since saved there, and left TensorFlow's graph alone.
    if not path.is_file():
        raise fail(OSError, "saving.no_graph_file", path=path)
    document, arrays = read_archive(path)
    if document.get("of_checkpoint") and is_saved(prefix) and own_file(prefix).exists():
        # A save that was killed between its two files leaves this one behind. The other holds both halves.
        together, more_arrays = read_archive(own_file(prefix))
        if together.get("graph") is not None:
            return own_file(prefix), together["graph"], more_arrays
    if document.get("graph") is None:
        raise fail(DataLossError, "saving.damaged", path=path)
    return path, document["graph"], arrays


class _Reader:
    def __init__(
        self,
        description: dict[str, Any],
        arrays: Arrays,
        clear_devices: bool,
        checked_file: Path | None = None,
    ) -> None:
        self._description = description
        self._arrays = arrays
        self._checked_file = checked_file  # If given, each operation is held against its op's declaration.
        self._calls = [
            Call(call["function"], V2 if call["dialect"] == "v2" else V1, None)
            for call in description["calls"]
        ]
        self._unfinished: set[int] = set()
        self._clear_devices = clear_devices
        self._subgraphs: dict[int, Subgraph] = {}
        self._handles: list[tuple[Tensor, str]] = []

    def add_to(self, graph: Graph, scope: str | None, input_map: Mapping[str, Any]) -> dict[str, Variable]:
        description = self._description
        replacements = _replacements(graph, description, input_map)
        with graph.name_scope(scope or graph.get_name_scope() and f"{graph.get_name_scope()}/"):
            elements = self._add_operations(graph, description["operations"], replacements)
        if graph.seed is None:
            graph.seed = description["seed"]
        for entry in description["variables"]:
            require(elements[entry["handle"]].op.definition is VARIABLE_V2)
        variables = {
            entry["handle"]: Variable.around(
                elements[entry["handle"]],
                elements[entry["initializer"]],
                elements[entry["initial_value"]],
                elements.get(entry["snapshot"]),
                entry["trainable"],
            )
            for entry in description["variables"]
        }
        for handle, name in self._handles:
            handle.variable = variables[name]
        for key, items in description["collections"].items():
            for item in items:
                match item:
                    case {"variable": name}:
                        graph.add_to_collection(key, variables[name])
                    case {"element": name} if name in elements:
                        graph.add_to_collection(key, elements[name])
                    case {"element": _}:
                        pass  # It was made inside a branch or a loop body.
                    case _:
                        graph.add_to_collection(key, self._value(item, graph))
        return {name: variables[handle] for name, handle in description["saved"].items()}

    def _add_operations(
        self, graph: Graph, entries: list[dict[str, Any]], replacements: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Add the operations, and return them and their tensors by their saved names."""
        elements: dict[str, Any] = {}
        for entry in entries:
            inputs = [
                replacements[name] if name in replacements else elements[name] for name in entry["inputs"]
            ]
            specs = [
                (dtypes.as_dtype(dtype), None if dims is None else tuple(dims))
                for dtype, dims in entry["outputs"]
            ]
            definition, attrs = self._applied(entry, graph, inputs, specs)
            with (
                overriding(call=self._calls[entry["call"]]),
                graph.control_dependencies([elements[name] for name in entry["control_inputs"]]),
                graph.device("" if self._clear_devices else entry["device"]),
            ):
                op = graph.add(graph.unique_name(entry["name"]), definition, inputs, attrs, specs)
            op.effect = entry["effect"]
            if entry["variable"] is not None:
                self._handles.append((op.outputs[0], entry["variable"]))
            elements[entry["name"]] = op
            elements.update({f"{entry['name']}:{tensor.value_index}": tensor for tensor in op.outputs})
        return elements

    def _applied(
        self, entry: dict[str, Any], graph: Graph, inputs: list[Tensor], specs: list[Spec]
    ) -> tuple[OpDef, dict[str, Any]]:
        """An operation's op and attributes."""
        if entry["attrs"] is None:
            return NEEDS_CODE, {"saved_type": entry["type"], "writes": False}
        definition = registry[entry["type"]]
        attrs = {name: self._value(data, graph) for name, data in entry["attrs"].items()}
        if self._checked_file is not None:
            try:
                check_operation(definition, inputs, attrs, specs)
            except Exception:
                facts = {"path": self._checked_file, "name": entry["name"], "type": definition.type}
                raise fail(DataLossError, "saving.bad_operation", **facts) from None
        if writes_files(attrs):
            return NEEDS_CODE, {"saved_type": entry["type"], "writes": True}
        if entry["formula"] is not None:  # A product with a transpose is worded differently.
            definition = replace(definition, formula=entry["formula"])
        return definition, attrs

    def _subgraph(self, number: int, outer: Graph) -> Subgraph:
        require(number >= 0 and number not in self._unfinished)  # One that held itself would never end.
        if number not in self._subgraphs:
            self._unfinished.add(number)
            entry = self._description["subgraphs"][number]
            self._subgraphs[number] = subgraph = Subgraph(
                entry["name"], outer, is_function=entry["is_function"]
            )
            elements = self._add_operations(subgraph, entry["operations"], {})
            subgraph.recalled = set(entry["recalled"])
            for role in ("parameters", "captures", "results", "targets", "kept"):
                setattr(subgraph, role, [elements[name] for name in entry[role]])
            self._unfinished.remove(number)
        return self._subgraphs[number]

    def _value(self, data: Any, graph: Graph) -> Any:
        match data:
            case {"value": reference}:
                return self._arrays.get(reference)
            case {"bytes": digits}:
                return bytes.fromhex(digits)
            case {"dtype": name}:
                return dtypes.as_dtype(name)
            case {"subgraph": number}:
                return self._subgraph(number, graph)
            case {"slice": parts}:
                return slice(*(self._value(part, graph) for part in parts))
            case {"ellipsis": _}:
                return Ellipsis
            case {"tuple": items}:
                return tuple(self._value(item, graph) for item in items)
            case {"list": items}:
                return [self._value(item, graph) for item in items]
        require(not isinstance(data, dict | list))
        return data


def _unknown_op_types(description: dict[str, Any]) -> set[str]:
    graphs = [description, *description["subgraphs"]]
    types = {entry["type"] for graph in graphs for entry in graph["operations"] if entry["attrs"] is not None}
    require(all(isinstance(each, str) for each in types))
    if not types <= registry.keys():
        load_ops(*_ROOMS_WITH_OPS)
    return types - registry.keys()


@cache
def load_ops(*rooms: str) -> None:
    """Declare every op of these rooms. Some families load only when they are first used."""
    for room in rooms:
        import_each(importlib.import_module(f"flowlab.{room}"))


def _replacements(graph: Graph, description: dict[str, Any], input_map: Mapping[str, Any]) -> dict[str, Any]:
    saved_dtypes = {
        f"{entry['name']}:{index}": dtype
        for entry in description["operations"]
        for index, (dtype, _) in enumerate(entry["outputs"])
    }
    replacements = {}
    for key, tensor in input_map.items():
        name = key if ":" in key else f"{key}:0"
        if name not in saved_dtypes or saved_dtypes[name].endswith("_ref"):
            raise fail(ValueError, "saving.cannot_replace", name=key)
        replacements[name] = graph.admit(convert(tensor, saved_dtypes[name]))
    return replacements
