"""`import_graph_def` and `write_graph`. A file only names ops that flowlab has; it never supplies code."""

import heapq
import math
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from google.protobuf import text_format

from flowlab.engine.dispatch import convert
from flowlab.engine.graph import Graph, check_name
from flowlab.engine.modes import get_default_graph
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.primitives import PLACEHOLDER
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import settled
from flowlab.messages import fail, problem_of, say
from flowlab.ops.arguments import check_unused
from flowlab.ops.identity import IDENTITY
from flowlab.ops.readings import reading_of
from flowlab.ops.variables.access import VARIABLE_TYPES
from flowlab.saving.archive import replacing
from flowlab.saving.checkpoint_state import PathLike
from flowlab.saving.checkpoints import listed
from flowlab.saving.graph_checks import check_arguments
from flowlab.saving.graph_reader import load_ops
from flowlab.summary.protos import DTYPES, GraphDef, make_ndarray

_MOST_ELEMENTS = 2**29  # A constant is at most 2 GB in TensorFlow too. One value can stand for them all.
_FIRST_WITH_SCALAR_PLACEHOLDERS = 22  # In earlier versions of the format, an empty shape meant any shape.
# They repeat what the inputs say, or choose between algorithms with one result.
_IDLE_ATTRIBUTES = """
    T U N TI Tidx Tshape Tperm Tdim Tlen Tpaddings Tmultiples Tindices Tparams Taxis Tlabels Tk Index SrcT
    use_cudnn_on_gpu grad_a grad_b grad_x grad_y sorted exponential_avg_factor incompatible_shape_error
    bad_indices_policy
""".split()  # noqa: SIM905


def write_graph(graph_or_graph_def: Any, logdir: PathLike, name: str, as_text: bool = True) -> str:
    """Write a graph to a file, as a `GraphDef` in text or in binary, and return the file's path."""
    graph_def = graph_or_graph_def
    graph_def = graph_def.as_graph_def() if isinstance(graph_def, Graph) else graph_def
    _check_is_graph_def(graph_def)
    path = os.path.join(logdir, name)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with replacing(Path(path)) as file:
        file.write(text_format.MessageToBytes(graph_def) if as_text else graph_def.SerializeToString())
    return path


def import_graph_def(
    graph_def: Any,
    input_map: Mapping[str, Any] | None = None,
    return_elements: Iterable[str] | None = None,
    name: str | None = None,
    op_dict: None = None,
    producer_op_list: None = None,
) -> list[Any] | None:
    """Add a frozen graph to the default graph, in the scope `name`. If that fails, nothing has been added."""
    check_unused(op_dict=op_dict, producer_op_list=producer_op_list)
    _check_is_graph_def(graph_def)
    if isinstance(return_elements, str):
        raise fail(TypeError, "frozen.one_name", name=return_elements)
    _check_types(graph_def)
    graph, scope = get_default_graph(), "import" if name is None else name
    if scope:
        check_name(scope, graph.get_name_scope())
    wanted, nodes = list(return_elements or ()), _in_order(graph_def)
    mapped = {_tensor_name(key): value for key, value in (input_map or {}).items()}

    with Graph().as_default() as rehearsal:
        stand_ins = {key: _stand_in(value, graph) for key, value in mapped.items()}
        _found(_Importer(rehearsal, graph_def, stand_ins).add(nodes), [*mapped, *wanted])
    with graph.as_default():
        replacements = {key: graph.admit(convert(value)) for key, value in mapped.items()}
        with graph.name_scope(scope or graph.get_name_scope() and f"{graph.get_name_scope()}/"):
            elements = _Importer(graph, graph_def, replacements).add(nodes)
    return None if return_elements is None else _found(elements, wanted)


def _check_is_graph_def(graph_def: Any) -> None:
    if not isinstance(graph_def, GraphDef):
        raise fail(TypeError, "frozen.not_a_graph_def", given=type(graph_def).__name__)


def _check_types(graph_def: Any) -> None:
    load_ops("ops")
    unknown = {node.op: node.name for node in reversed(graph_def.node) if not reading_of(node.op)}
    if holders := unknown.keys() & VARIABLE_TYPES:
        raise fail(ValueError, "frozen.has_variables", name=unknown[min(holders)])
    if unknown:
        raise fail(ValueError, "frozen.unknown_ops", types=listed(unknown), name=unknown[min(unknown)])


def _in_order(graph_def: Any) -> list[Any]:
    """The nodes in the file's order, except that each comes after its inputs."""
    nodes = list(graph_def.node)
    numbers = {node.name: number for number, node in enumerate(nodes)}
    for name, count in Counter(node.name for node in nodes).items():
        check_name(name, "")
        if count > 1 or name.endswith("/"):
            raise fail(ValueError, "frozen.same_name", name=name)
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for number, node in enumerate(nodes):
        sources = [each.removeprefix("^").partition(":")[0] for each in node.input]
        sorter.add(number, *_found(numbers, sources))
    try:
        sorter.prepare()
    except CycleError as error:
        raise fail(ValueError, "frozen.cycle", name=nodes[error.args[1][0]].name) from None
    ready: list[int] = []
    ordered = []
    while sorter.is_active():
        for number in sorter.get_ready():
            heapq.heappush(ready, number)
        ordered.append(heapq.heappop(ready))
        sorter.done(ordered[-1])
    return [nodes[number] for number in ordered]


def _found(elements: Mapping[str, Any], names: Iterable[str]) -> list[Any]:
    try:
        return [elements[name] for name in names]
    except KeyError as error:
        raise fail(ValueError, "frozen.no_element", name=error.args[0]) from None


def _tensor_name(name: str) -> str:
    return name if ":" in name else f"{name}:0"


def _stand_in(value: Any, graph: Graph) -> Tensor:
    """A tensor of the rehearsal, like one that `input_map` gives."""
    edge = getattr(value, "edge", None)
    if edge is None:
        return convert(value, name="stand_in")
    if not graph.is_function:
        graph.admit(edge)
    return PLACEHOLDER(dtype=edge.dtype.base_dtype, shape=edge.dims, name="stand_in")


class _Importer:
    def __init__(self, graph: Graph, graph_def: Any, replacements: Mapping[str, Tensor]) -> None:
        self._graph, self._replacements = graph, replacements
        self._is_early = graph_def.versions.producer < _FIRST_WITH_SCALAR_PLACEHOLDERS
        self._elements: dict[str, Any] = {}

    def add(self, nodes: list[Any]) -> dict[str, Any]:
        """Add the nodes, and return them and their tensors by their names in the file."""
        for node, name in zip(nodes, self._claim_names(nodes), strict=True):
            inputs = [self._input(_tensor_name(each)) for each in node.input if not each.startswith("^")]
            controls = _found(self._elements, [each[1:] for each in node.input if each.startswith("^")])
            try:
                with self._graph.control_dependencies(controls), self._graph.name_scope(f"{name}/"):
                    op = self._operation(node, inputs, name)
            except Exception as error:  # Anybody may have written the file.
                cause = error if problem_of(error) else say("frozen.malformed", attrs=listed(node.attr))
                raise fail(ValueError, "frozen.bad_node", name=node.name, type=node.op, cause=cause) from None
            self._elements[node.name] = op
            self._elements.update({f"{node.name}:{place}": each for place, each in enumerate(op.outputs)})
        return self._elements

    def _claim_names(self, nodes: list[Any]) -> list[str]:
        """All at the start, so that no helper of one node takes the name of a later one."""
        scope, taken = self._graph.get_name_scope(), {op.name for op in self._graph.operations}
        names = [f"{scope}/{node.name}" if scope else node.name for node in nodes]
        claimed = [self._graph.claim(name) for name in names]
        return [other if name in taken else name for name, other in zip(names, claimed, strict=True)]

    def _input(self, name: str) -> Tensor:
        [own] = _found(self._elements, [name])
        tensor: Tensor = self._replacements.get(name, own)
        if tensor.dtype.base_dtype is not own.dtype:
            raise fail(
                ValueError, "frozen.other_dtype", name=name, has=own.dtype.name, given=tensor.dtype.name
            )
        return tensor

    def _operation(self, node: Any, inputs: list[Tensor], name: str) -> Operation:
        attrs = _attributes(node)
        if self._is_early and not inputs and attrs.get("shape") == ():
            attrs["shape"] = None
        if "value" in attrs and attrs["value"].dtype != attrs["dtype"].storage:
            raise ValueError
        read = reading_of(node.op)
        assert read is not None
        made = read(*inputs, name=f"{name}/", **attrs)
        op = made if isinstance(made, Node) else made.op
        assert isinstance(op, Operation)
        check_arguments(op.definition.kernel, len(op.inputs) + 2 * op.definition.takes_state, op.attrs)
        return op if op.name == name else IDENTITY(made, name=f"{name}/").op  # type: ignore[attr-defined]


def _attributes(node: Any) -> dict[str, Any]:
    """Those that can change a result, as flowlab spells them."""
    attrs = {
        "keepdims" if key == "keep_dims" else key: _value(value)
        for key, value in node.attr.items()
        if key not in _IDLE_ATTRIBUTES and not key.startswith("_")
    }
    if numbers := attrs.pop("explicit_paddings", ()):
        attrs["padding"] = list(zip(numbers[::2], numbers[1::2], strict=True))
    return attrs


def _value(attr: Any) -> Any:
    kind = attr.WhichOneof("value")
    if kind == "list":
        return tuple(_decoded(field.name, item) for field, items in attr.list.ListFields() for item in items)
    return _decoded(kind, getattr(attr, kind))


def _decoded(kind: str, item: Any) -> Any:
    match kind:
        case "i" | "f" | "b":
            return item
        case "s":
            return item.decode()
        case "type":
            return DTYPES[item]
        case "shape":
            return None if item.unknown_rank else tuple(None if d.size < 0 else d.size for d in item.dim)
        case "tensor" if math.prod(dim.size for dim in item.tensor_shape.dim) <= _MOST_ELEMENTS:
            return settled(make_ndarray(item))
    raise ValueError
