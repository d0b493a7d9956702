"""The learner's own name for a tensor, a variable or a node. It is worked out only when somebody asks."""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, chain, takewhile
from typing import Any, NamedTuple

import numpy as np

from flowlab.engine import nest
from flowlab.engine.backward import Backward
from flowlab.engine.context import context
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.origins.calls import Call
from flowlab.engine.origins.stacks import Site
from flowlab.engine.primitives import CONST
from flowlab.engine.slices import IndexedSlices, SlicedGradient
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import EagerTensor, Operand, SymbolicTensor, Tensor
from flowlab.explain.naming.source import learner_sites, locate, syntax_of
from flowlab.explain.naming.targets import ResultPath, subscripts, target_of
from flowlab.messages import say
from flowlab.ops.variables.access import READ
from flowlab.ops.variables.variable import Variable
from flowlab.scene.numbers import number, shorten
from flowlab.scene.values import nested_text

LONGEST_EXPRESSION = 40
STAGED = "if", "while", "for"  # What the calls are called that AutoGraph makes for statements.
_MODULES = re.compile(r"\b(?:tf|tf1|tf2|v1|v2|tensorflow)\.(?:[a-z_0-9]+\.)*")
_OPERATOR_WORDS = {
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "neg": "negative",
    "getitem": "slice",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
    "eq": "equal",
    "ne": "not_equal",
}


class Name(NamedTuple):
    text: str
    given: bool = False  # Whether the learner chose it. If not, it is an expression or the graph's own name.
    is_global: bool = False
    short: str = ""  # For the picture, where the box around it says the rest.


def name_of(thing: Any) -> str:
    """What a sentence calls a tensor, a variable or a node."""
    return naming(thing).text


def naming(thing: Any) -> Name:
    if isinstance(thing, Variable):
        return _variable(thing)
    if isinstance(thing, Node):
        return _node(thing)
    if isinstance(thing, Tensor):
        return _variable(thing.variable) if isinstance(thing.variable, Variable) else _tensor(thing)
    if isinstance(thing, IndexedSlices) and isinstance(thing.values, Tensor):
        name = naming(thing.values)
        return name._replace(text=name.text.removesuffix(".values"))
    return Name(str(getattr(thing, "name", thing)))


def called(call: Call | None) -> str:
    """The last part of the name of the function that was called: "matmul", "minimize", "Variable"."""
    return "" if call is None else call.function.removesuffix(".__init__").rpartition(".")[2]


def function_word(call: Call | None) -> str:
    """What was called, with an operator spelt as its function and a callable object as its class."""
    name = called(call)
    if call is not None and name == "__call__":
        return call.function.split(".")[0]
    if name.startswith("__"):
        name = name.strip("_")
        name = name[1:] if name[0] in "ri" and name != "invert" else name
    return _OPERATOR_WORDS.get(name, name)


def own_sites(call: Call | None) -> list[Site]:
    """A call's sites, out to the function that flowlab called back, such as a branch of a `cond`."""
    outer = call.parent.sites if call is not None and call.parent is not None else []
    return list(takewhile(lambda site: site not in outer, learner_sites(call)))


def is_learners_own(variable: Operand | None) -> bool:
    """Whether the learner asked for this very variable, and not for a layer or an optimizer that has it."""
    call: Call | None = getattr(variable, "call", None)
    is_result = call is not None and call.result is variable
    return is_result or called(call).endswith(("Variable", "_variable", "add_weight"))


def call_of(backward: Backward) -> Call | None:
    """The call that asked for a backward pass."""
    last = next(reversed(backward.totals.values()), None)
    return None if last is None else last.call


def path_in_result(thing: Tensor | Node) -> ResultPath | None:
    """Where a tensor or an operation lies in what its call returned, or None if it stayed inside the call."""
    thing = vars(thing).get("original", thing)
    call = thing.call
    return None if call is None or call.result is None else _paths(call).get(id(thing))


def is_returned(*things: Tensor | Node) -> bool:
    """Whether any of them was handed to the learner by its call."""
    return any(path_in_result(each) is not None for each in things)


def literal(value: Any) -> str:
    """A constant, as it might have been typed."""
    array = np.asarray(value)
    if array.size > 6:
        return "[…]"
    return nested_text(array, number) if array.ndim < 2 else shorten(str(array.tolist()), LONGEST_EXPRESSION)


def expression(call: Call | None) -> str:
    """The expression that made a call, without its module names: "matmul(x, w)"."""
    return "" if _is_unwritten(call) else spelt_code(syntax_of(call))


def is_pythons_step(call: Call | None) -> bool:
    """Whether Python applied an operator on its way through a function, as it does for each `+` of `sum(xs)`."""
    syntax = syntax_of(call) if called(call).startswith("__") and called(call) != "__call__" else None
    return isinstance(syntax, ast.Call) and not spelt_code(syntax.func).endswith(called(call).strip("_"))


def operand_name(call: Call | None, position: int) -> str:
    """The Python name that was passed as one of a call's two operands, if it was a plain name."""
    match None if _is_unwritten(call) else syntax_of(call):
        case (
            ast.BinOp(left=left, right=right)
            | ast.AugAssign(target=left, value=right)
            | ast.Call(args=[left, right])
            | ast.Call(func=ast.Attribute(value=left), args=[right], keywords=[])
        ):
            operand = (left, right)[position]
            return operand.id if isinstance(operand, ast.Name) else ""
    return ""


def derivative(of: str, by: str) -> str:
    return f"∂{bracketed(of)}/∂{bracketed(by)}"


def bracketed(text: str) -> str:
    """An operand as it must stand beside an operator."""
    return f"({text})" if re.search(r"(?<!\de)[-−+*×/@%<>=&| ]", outermost(text)) else text


def outermost(text: str) -> str:
    """An expression without whatever it has in brackets."""
    depths = accumulate((character in "([") - (character in ")]") for character in text)
    return "".join(character for character, depth in zip(text, depths, strict=True) if depth == 0)


def _is_unwritten(call: Call | None) -> bool:
    """Whether the call was made for the learner, so that the code at its site is about something else.

    Python takes a slice for each row in `max(x)`. AutoGraph makes a `not` and an `and` for a `break`.
    """
    if called(call) == "__getitem__":
        return not isinstance(syntax_of(call), ast.Subscript | None)
    if called(call) not in ("not", "and") or not (sites := learner_sites(call)):
        return called(call) in STAGED
    _, position, node = locate(sites[0])
    return not isinstance(node, ast.UnaryOp | ast.BoolOp) or position[2] != node.col_offset


def _variable(variable: Variable) -> Name:
    own = assigned(variable.call, ()) if is_learners_own(variable) else None
    path = getattr(variable, "name", "Variable").removesuffix(":0")
    return own or Name(variable.name_in_model or path, given=True)


def _node(node: Node) -> Name:
    outputs = getattr(node, "outputs", None)  # An eager node has none until its kernel has run.
    if not isinstance(node, Operation):
        return assigned(node.call, ()) or Name(expression(node.call) or node.type)
    variable = node.inputs[0].variable if node.inputs else None
    if isinstance(variable, Variable) and variable.initializer is node:
        return Name(f"{name_of(variable)}.initializer")
    if (path := path_in_result(node)) is not None:
        # A name that only repeats the type, such as PrintV2_1, is not one that the learner would know.
        is_type = node.name.rpartition("/")[2].startswith(node.type)
        text = f"tf.{called(node.call)}" if is_type and not outputs else node.name
        return assigned(node.call, path) or Name(text)
    if outputs and is_returned(*outputs[1:]):  # The name of one result would not do for the others.
        return assigned(node.call, ()) or Name(expression(node.call) or node.name)
    if outputs and (outputs[0].variable is not None or is_returned(outputs[0])):
        return naming(outputs[0])
    return _inner(outputs[0]) if outputs else Name(node.name)


def _tensor(tensor: Tensor) -> Name:
    if isinstance(tensor, SlicedGradient):
        return naming(tensor.slices)
    if isinstance(tensor, SymbolicTensor):
        name = _symbolic(tensor)
        part = _parts(tensor.call).get(id(tensor))
        return name._replace(text=f"{name.text}.{part}") if part and not name.text.endswith(part) else name
    original = vars(tensor).get("original")
    if original is not None:
        return naming(original)
    assert isinstance(tensor, EagerTensor)
    if tensor.call is None or tensor.call is context.call:  # Made for the call under way, so a literal.
        return Name(literal(tensor.value))
    unwritten = function_word(tensor.call) if called(tensor.call) == "__getitem__" else literal(tensor.value)
    return assigned(tensor.call, ()) or Name(expression(tensor.call) or unwritten)


@lru_cache(maxsize=1)
def _parts(call: Call) -> dict[int, str]:
    """By identity, which part each tensor is of some slices that the call returned."""
    returned = (leaf for leaf in nest.flatten(call.result) if isinstance(leaf, IndexedSlices))
    return {id(part): name for each in returned for name, part in vars(each).items()}


def _symbolic(tensor: SymbolicTensor) -> Name:
    op = tensor.op
    if tensor.captured is not None:
        return naming(tensor.captured)
    if isinstance(op.graph, Subgraph) and tensor in op.graph.names:
        return Name(op.graph.names[tensor], given=True)
    if isinstance(op.graph, Subgraph) and tensor in op.graph.parameters:
        return Name(op.name.rpartition("/")[2], given=True)
    path = path_in_result(tensor)
    if path is None:
        return _inner(tensor)
    if (name := assigned(op.call, path)) is not None:
        return name
    if op.gradient_of is not None:
        return _inner(tensor)
    for keyword in getattr(syntax_of(op.call), "keywords", ()):
        if keyword.arg == "name":  # It names the op, or the scope of all that a layer made.
            parts = op.name.removeprefix(f"{op.call.scope}/").split("/")
            return Name(parts[: ast.unparse(keyword.value).count("/") + 1][-1], given=True)
    text = expression(op.call)
    return Name(text + subscripts(path) if text else op.name)


def _inner(tensor: SymbolicTensor) -> Name:
    """A tensor that the library made on the way to a result."""
    op = tensor.op
    if op.definition is READ:
        return naming(op.inputs[0])
    if op.gradient_of is not None and (meaning := as_gradient(tensor)) is not None:
        return Name(meaning)
    if op.definition is CONST:
        return Name(literal(op.attrs["value"]))
    return Name(tensor.name if len(op.outputs) > 1 else op.name)


class _Meaning(NamedTuple):
    """A derivative, or with `via` the share of it that comes back through one node."""

    of: Sequence[Tensor]
    by: Tensor
    via: Node | None = None
    part: str = ""  # Of its slices.


def as_gradient(tensor: SymbolicTensor, name: Callable[[Tensor], str] = name_of) -> str | None:
    """Its name as a derivative, if a backward pass knows it as one."""
    for backward in tensor.graph.backward_passes:
        if call_of(backward) is tensor.call and (meaning := _meanings(backward).get(tensor.key)):
            fraction = derivative(" + ".join(map(name, meaning.of)), name(meaning.by))
            if meaning.part:
                return f"({fraction}).{meaning.part}"
            return fraction if meaning.via is None else f"{fraction} {say('steps.via', name=meaning.via)}"
    return None


@lru_cache(maxsize=8)
def _meanings(backward: Backward) -> dict[int, _Meaning]:
    """One tensor may be several derivatives. A source's gradient wins, then a whole one, then a part."""
    meanings: dict[int, _Meaning] = {}
    for node, _, shares in reversed(backward.visits):
        for index, share in shares.items():
            meanings[share.value.key] = _Meaning(backward.targets, node.inputs[index], node)
            if isinstance(share.local, Tensor):
                meanings[share.local.key] = _Meaning(node.outputs, node.inputs[index])
    wholes = (zip(each.node.outputs, each.upstreams, strict=True) for each in reversed(backward.visits))
    for tensor, total in chain(*wholes, zip(backward.sources, backward.gradients, strict=True)):
        if isinstance(total, SlicedGradient):
            for name, part in vars(total.slices).items():
                meanings[part.key] = _Meaning(backward.targets, tensor, part=name)
        elif total is not None:
            meanings[total.key] = _Meaning(backward.targets, tensor)
    return meanings


def assigned(call: Call | None, path: ResultPath) -> Name | None:
    target = None if _is_unwritten(call) else target_of(own_sites(call), path)
    return None if target is None else Name(target.name.replace("`", "'"), True, target.is_global)


@lru_cache(maxsize=4096)
def spelt_code(node: ast.AST | None) -> str:
    try:
        text = "" if node is None else _MODULES.sub("", ast.unparse(node)).replace("`", "'")
    except RecursionError:  # A sum of a thousand terms.
        return ""
    return shorten(text, LONGEST_EXPRESSION)


@lru_cache(maxsize=1)
def _paths(call: Call) -> dict[int, ResultPath]:
    """By identity, the path to each thing that a call returned. A call's outputs are asked about together."""
    paths: dict[int, ResultPath] = {}
    pending: list[tuple[Any, ResultPath]] = [(call.result, ())]
    while pending:
        value, path = pending.pop()
        if nest.is_nested(value):
            items = value.items() if isinstance(value, Mapping) else enumerate(value)
            pending += [(item, (*path, key)) for key, item in items]
        elif isinstance(value, IndexedSlices):
            paths.update(dict.fromkeys(map(id, value.parts), path))
        else:
            paths[id(value)] = path
    return paths
