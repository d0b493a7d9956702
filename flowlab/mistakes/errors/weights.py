"""An operand of the wrong size. Either another one was meant, or it was made with the wrong sizes.

Its sizes may be changed only if nothing else relies on them. Otherwise the error would just move to another line.
"""

import ast
from collections.abc import Iterator, Sequence

from flowlab.engine.nodes import Operation
from flowlab.engine.origins.calls import Call
from flowlab.engine.origins.stacks import Site
from flowlab.engine.tensors import Operand, SymbolicTensor
from flowlab.mistakes import reading, spelling
from flowlab.mistakes.diagnosis import Diagnosis
from flowlab.mistakes.operands import original
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.math.arithmetic import SUB
from flowlab.ops.variables.access import READ


def is_variable(operand: Operand) -> bool:
    return operand.edge.variable is not None


def held(diagnosis: Diagnosis, operand: Operand) -> Operand:
    """What the learner holds for an op's input: the variable, and not its read."""
    named = dict(diagnosis.names()).get(diagnosis.name_of(operand).text)
    found: Operand = named if isinstance(named, Operand) else original(operand)
    while isinstance(found, SymbolicTensor) and (found.captured is not None or found.op.definition is READ):
        found = found.captured if found.captured is not None else found.op.inputs[0]
    variable = found.edge.variable
    return variable if isinstance(variable, Operand) else found


def is_in_use(diagnosis: Diagnosis, operand: Operand, name: str) -> bool:
    """Whether a sum or a product other than the failing one takes it."""
    edge, here = operand.edge, diagnosis.built
    if isinstance(edge, SymbolicTensor):
        reads = [edge, *(op.outputs[0] for op in edge.users if op.definition is READ)]
        return any(_is_other(op, diagnosis) for x in reads for op in x.users)
    # Eager code leaves no graph, so its source must tell.
    earlier = (x for x in ast.walk(here.scope) if x is not here.node and _end(x) <= _end(here.node))
    return any(name in map(ast.unparse, here.at(node).sides or ()) for node in earlier)


def _end(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)


def _is_other(op: Operation, diagnosis: Diagnosis) -> bool:
    is_arithmetic = op.has("adds", "multiplies") or op.definition is SUB
    return is_arithmetic and not op.gradient_of and op is not diagnosis.node


def unused_beside(diagnosis: Diagnosis, written: ast.expr) -> Iterator[tuple[str, Operand]]:
    """The tensors and variables that could be written in an operand's place, and that nothing takes yet."""
    here, names = diagnosis.built, spelling.scope_of(diagnosis.frame)
    if here is not diagnosis.written and not here.is_global:
        return  # The frame that built the node is gone.
    match written:
        case ast.Attribute(value=owner):
            members = getattr(diagnosis.value(owner), "__dict__", {})
            names = {f"{ast.unparse(owner)}.{name}": value for name, value in members.items()}
        case ast.Subscript(value=owner):
            group = diagnosis.value(owner)
            members = dict(enumerate(group)) if isinstance(group, list | tuple) else group
            items = members.items() if isinstance(members, dict) else ()
            names = {f"{ast.unparse(owner)}[{key!r}]": value for key, value in items}
    for name, value in names.items():
        if isinstance(value, Operand) and not (_is_stale(value) or is_in_use(diagnosis, value, name)):
            yield name, value


def _is_stale(operand: Operand) -> bool:
    return isinstance(operand.edge, SymbolicTensor) and operand.edge.graph.was_reset


def offer_sizes(diagnosis: Diagnosis, operand: Operand, wanted: Sequence[int | None]) -> None:
    """Offer the line that made an operand with other sizes, if it spells them out once and makes nothing else."""
    call: Call | None = getattr(operand, "call", None)
    dims = operand.dims or ()
    for depth, here in enumerate(reading.excerpts_outwards(call)):
        found = [sizes for sizes in _lists_in(here.node) if _values(sizes, diagnosis) == list(dims)]
        if len(found) == 1 and None not in wanted and _makes_one(operand, here, depth):
            sizes = zip(found[0], dims, wanted, strict=True)
            diagnosis.rewrite(here, {node: str(new) for node, old, new in sizes if old != new})
            return


def _lists_in(node: ast.AST) -> Iterator[list[ast.expr]]:
    for part in ast.walk(node):
        if isinstance(part, ast.List | ast.Tuple):
            # In `tf.Variable([2])` the list is the value.
            if not (reading.word_of(node) in ("Variable", "constant") and part in getattr(node, "args", ())):
                yield part.elts
        elif isinstance(part, ast.Call) and reading.word_of(part) in ("rand", "randn"):
            yield part.args


def _values(sizes: list[ast.expr], diagnosis: Diagnosis) -> list[object]:
    values = (diagnosis.value(size) for size in sizes)
    return [value if type(value) is int else reading.UNKNOWN for value in values]


def _makes_one(operand: Operand, here: reading.Excerpt, depth: int) -> bool:
    edge = operand.edge
    if isinstance(edge, SymbolicTensor) and is_variable(operand):
        return _count_made_at(edge, here.call.sites[0], depth) == 1
    return not here.enclosing(*reading.LOOPS, ast.FunctionDef, ast.Lambda)


def is_one_of_many(operand: Operand) -> bool:
    """Whether the line that made a variable, as in a function for a layer, has made others."""
    call, edge = getattr(operand, "call", None), operand.edge
    if call is None or not call.sites or not isinstance(edge, SymbolicTensor):
        return False
    return _count_made_at(edge, call.sites[0], 0) > 1


def _count_made_at(edge: SymbolicTensor, site: Site, depth: int) -> int:
    # A cell that has run twice has equal code objects, which are still not the same.
    variables = edge.graph.get_collection(GraphKeys.GLOBAL_VARIABLES)
    sites = (each for variable in variables for each in variable.call.sites[: depth + 1])
    return sum(code is site[0] and offset == site[1] for code, offset in sites)
