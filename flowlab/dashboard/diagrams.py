"""The board's graph page: a `GraphDef`, whoever wrote it, as a diagram with a box for each name scope."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from flowlab.engine.definition import registry
from flowlab.engine.primitives import CONST, PLACEHOLDER
from flowlab.explain.boxes.parts import MOST_NESTED, in_parts, part_label, scope_names
from flowlab.explain.walks import collected
from flowlab.messages import say
from flowlab.ops.identity import NO_OP
from flowlab.ops.variables.access import ASSIGN, VARIABLE_TYPES
from flowlab.saving.graph_reader import load_ops
from flowlab.scene.diagram import Diagram, DiagramNode, Edge, Group, NodeKind, Output, WriteTag
from flowlab.scene.numbers import number
from flowlab.summary.ops import MERGE
from flowlab.summary.protos import DTYPES, GraphDef, NodeDef, make_ndarray

NODES_AT_FIRST = 30
MOST_TRAINING_WIRES = 12

_WRITES = re.compile(r"(Resource)?(Assign|Apply|SparseApply|Scatter(Add|Sub|Update))")
_INFIX = re.compile(r"\{\w+\} ([+−×/@]|\*\*) \{\w+\}")  # A formula that is one operator.
_TESTS = re.compile(r"(Not)?Equal|Less|Greater|Logical|Is[A-Z]|InTopK|All$|Any$")
_ORDERED = {"−", "/", "**", "@"}
# Scopes that the library made. They start folded, however small the graph.
_TRAINING = re.compile(r"(^|/)(gradients|GradientDescent|Momentum|Adagrad|Adadelta|RMSProp|Adam)(_\d+)?/")
_SAVER = re.compile(r"save(_\d+)?/")
_MERGE = re.compile(r"(^|/)Merge(_\d+)?/")


def diagram_of(graph_def: GraphDef) -> Diagram:
    load_ops("ops")
    nodes = {node.name: node for node in graph_def.node}
    hosts = _hosts(nodes)
    shown = {name: node for name, node in nodes.items() if hosts[name] == name}
    edges = _uncluttered([edge for node in shown.values() for edge in _edges_into(node, nodes, hosts)])
    wires = ((shown[_producer(edge.source)], shown[edge.target]) for edge in edges)
    writers = collected((source.name, target.name) for source, target in wires if _writes(target, source))
    used = collected((_producer(edge.source), edge.source) for edge in edges)
    groups, group_of = _groups(list(shown), edges)
    writes = {name: WriteTag(tuple(each)) for name, each in writers.items()}
    drawn = (_node(node, nodes, hosts, used[name]) for name, node in shown.items())
    placed = (replace(node, group=group_of[node.id], write=writes.get(node.id)) for node in drawn)
    return Diagram(tuple(placed), tuple(edges), groups)


def _writes(node: NodeDef, source: NodeDef) -> bool:
    return source.op in VARIABLE_TYPES and bool(_WRITES.match(node.op)) and node.input[0] == source.name


def _hosts(nodes: dict[str, NodeDef]) -> dict[str, str]:
    """For each node, the one that stands for it: a variable for its parts, and an op for its own literals."""
    readers = defaultdict(set)
    for node in nodes.values():
        for source in node.input:
            readers[_producer(source)].add(node.name)
    hosts = {}
    for name in nodes:
        variables = (scope for scope in _scopes(name) if scope in nodes and nodes[scope].op in VARIABLE_TYPES)
        hosts[name] = next(variables, name)
    for name, node in nodes.items():
        if node.op == CONST.type and len(readers[name]) == 1 and hosts[name] == name:
            [reader] = readers[name]
            is_setting = re.search(r"(^|/)Const(_\d+)?$", name) and "keep_dims" in nodes[reader].attr
            if nodes[reader].op != CONST.type and (name.startswith(f"{reader}/") or is_setting):
                hosts[name] = hosts[reader]
    return hosts


def _edges_into(node: NodeDef, nodes: dict[str, NodeDef], hosts: dict[str, str]) -> Iterator[Edge]:
    inputs = [each for each in node.input if hosts.get(_producer(each), node.name) != node.name]
    for at, source in enumerate(inputs):
        producer, control = _producer(source), source.startswith("^")
        host = hosts[producer]
        # Initializers and savers touch every variable, and their wires would hide the model.
        is_plumbing = control and host != producer or _SAVER.match(node.name) and not _SAVER.match(producer)
        if is_plumbing or nodes[producer].op.endswith("NextIteration"):
            continue
        ordered = _operator(node) in _ORDERED and len(inputs) == 2 and not control
        tensor = _source(source) if host == producer else f"{host}:0"
        yield Edge(host if control else tensor, node.name, str(at + 1) if ordered else "", control)


def _uncluttered(edges: list[Edge]) -> list[Edge]:
    """Training reads nearly every tensor. A few such wires explain it, and many hide the model."""
    kept = [edge for edge in edges if _TRAINING.search(edge.source) or not _TRAINING.search(edge.target)]
    return kept if len({edge.source for edge in {*edges} - {*kept}}) > MOST_TRAINING_WIRES else edges


def _node(node: NodeDef, nodes: dict[str, NodeDef], hosts: dict[str, str], used: list[str]) -> DiagramNode:
    short = node.name.rpartition("/")[2]
    kind = _kind(node)
    ports = {int(source.partition(":")[2]) for source in used if ":" in source}
    if not ports and node.op != NO_OP.type and kind != "summary":
        ports = {0}
    named = not re.fullmatch(rf"{re.escape(node.op.removesuffix('V2'))}(_\d+)?", short, re.IGNORECASE)
    names = {port: f"{short}:{port}" if port else short for port in sorted(ports)}
    outputs = tuple(
        Output(f"{node.name}:{port}", names[port], named, _shape(node, port), _dtype(node, port))
        for port in names
    )
    symbols = {"summary": short, "variable": "", "placeholder": ""}
    return DiagramNode(
        node.name,
        kind,
        symbol=symbols[kind] if kind in symbols else _symbol(node, nodes, hosts),
        outputs=outputs,
        name="" if outputs or kind == "summary" else short,
        backward=bool(re.search(r"(^|/)gradients(_\d+)?/", node.name)),
        device=node.device,
        about=f"`{node.name.replace('`', '')}`: `{node.op.replace('`', '')}`",
    )


def _kind(node: NodeDef) -> NodeKind:
    if node.op in VARIABLE_TYPES:
        return "variable"
    if node.op.startswith((PLACEHOLDER.type, "_Arg")):
        return "placeholder"
    if "Summary" in node.op and node.op != MERGE.type:
        return "summary"
    return "constant" if node.op == CONST.type else "state" if _WRITES.match(node.op) else "op"


def _symbol(node: NodeDef, nodes: dict[str, NodeDef], hosts: dict[str, str]) -> str:
    """An operator with its literal, as in "× 2"; a constant's value; else the type of the op."""
    if node.op == CONST.type:
        return _literal(node)
    operator = _operator(node)
    if operator is None:
        return str(node.op)
    sources = [_producer(source) for source in node.input[:2]]
    literals = [_literal(nodes[each]) if hosts.get(each) == node.name else "" for each in sources] + ["", ""]
    return f"{literals[0]} {operator} {literals[1]}".strip()


def _operator(node: NodeDef) -> str | None:
    """The sign that Python has for the op, if flowlab declares one of that type."""
    definition = registry.get(node.op.removesuffix("VariableOp"))
    if definition is ASSIGN:
        return "="
    infix = definition and _INFIX.fullmatch(definition.formula)
    return infix[1] + "=" * definition.takes_variable if definition and infix else None


def _literal(node: NodeDef) -> str:
    tensor = node.attr["value"].tensor
    try:
        return "" if tensor.tensor_shape.dim else number(make_ndarray(tensor))
    except (KeyError, ValueError):
        return ""


def _shape(node: NodeDef, port: int) -> str:
    shapes = node.attr["_output_shapes"].list.shape
    shape = shapes[port] if port < len(shapes) else node.attr["shape"].shape
    sizes = tuple(None if dim.size < 0 else dim.size for dim in shape.dim)
    return str(sizes) if sizes else ""


def _dtype(node: NodeDef, port: int) -> str:
    """flowlab states each output's dtype. In TensorFlow's graphs it follows from the op."""
    if _TESTS.match(node.op):
        return "bool"
    if node.op.endswith(("Summary", "SummaryV2")) and not node.op.startswith("Write"):
        return "string"
    stated = [*node.attr["_output_types"].list.type[port:]]
    stated += [node.attr[key].type for key in ("dtype", "DstT", "output_type", "out_type", "Tparams", "T")]
    return next((DTYPES[each].name for each in stated if each in DTYPES), "?")


def _groups(names: list[str], edges: list[Edge]) -> tuple[tuple[Group, ...], dict[str, str | None]]:
    """The scopes, and the innermost of each node. From the outside in, each is opened if the picture stays small."""
    inputs = collected((edge.target, _producer(edge.source)) for edge in edges)
    scopes: dict[str, Group] = {}
    sizes = Counter[str]()
    group_of: dict[str, str | None] = {}
    paths = {name: scope_names(name.rpartition("/")[0]) for name in names}
    for name, path in in_parts(paths, inputs).items():
        parent = None
        for label, part in path:
            scope: str = f"{parent or ''}{part_label(label, part)}/"
            is_plumbing = _TRAINING.match(f"{label}/") or _MERGE.match(f"{label}/") or _SAVER.match(scope)
            scopes.setdefault(scope, Group(scope, part_label(label, part), "", parent, bool(is_plumbing)))
            sizes[scope] += 1
            parent = scope
        group_of[name] = parent
    children = Counter([*group_of.values(), *(group.parent for group in scopes.values())])
    opened: dict[str | None, bool] = {None: True}
    visible, groups = children[None], []
    for scope in sorted(scopes, key=lambda each: (each.count("/"), children[each])):
        group, fits = scopes[scope], visible + children[scope] - 1 <= NODES_AT_FIRST
        opened[scope] = opened[group.parent] and fits and not group.folded
        visible += children[scope] - 1 if opened[scope] else 0
        note = say("board.graph_size", count=sizes[scope])
        groups.append(replace(group, note=note, folded=not opened[scope]))
    return tuple(groups), group_of


def _scopes(name: str) -> list[str]:
    """The nearest scopes around a node, outermost first."""
    return [name[: slash.start()] for slash in list(re.finditer("/", name))[-MOST_NESTED:]]


def _producer(source: str) -> str:
    """The node's name in an input, which is `name`, `name:port`, or `^name` for a control dependency."""
    return source.removeprefix("^").partition(":")[0]


def _source(source: str) -> str:
    port = source.partition(":")[2]
    return f"{_producer(source)}:{port if port.isdecimal() else 0}"
