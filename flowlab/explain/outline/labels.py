"""The short name on an edge of a drawing."""

import re
from keyword import iskeyword

from flowlab.engine.nodes import Node, Operation
from flowlab.engine.origins.enclosures import around
from flowlab.engine.run.float_flags import is_arithmetic
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import SymbolicTensor, Tensor
from flowlab.explain.naming.names import (
    STAGED,
    Name,
    as_gradient,
    assigned,
    called,
    function_word,
    is_returned,
    naming,
    own_sites,
)
from flowlab.explain.outline.ownership import bodies_of, is_librarys_work, library_op
from flowlab.scene.numbers import shorten

LONGEST_LABEL = 16
LONGEST_NAME = 24
LONGEST_PATH = 22  # The picture would cut off the end of a longer one, which says most.
LONGEST_TAG = 32  # Of a summary, whose card has two lines for it.


def label_of(tensor: Tensor, node: Node | None, *, is_computed: bool, is_result: bool) -> Name:
    """The learner's name for the tensor, or else its expression if that fits, or else a word for its op.

    `node` made it. It `is_computed` unless it is a source, and `is_result` if its call handed it to the learner.
    """
    unpacked = _unpacked(tensor, node)
    name, is_result = unpacked or naming(tensor), is_result or unpacked is not None
    compact = re.sub(r" ?([-+*/@%<>=,&|]+) ?", r"\1", name.text)
    if name.text.startswith("∂"):
        if len(compact) > LONGEST_NAME and isinstance(tensor, SymbolicTensor):
            compact = as_gradient(tensor, _word) or compact
        return Name(shorten(compact, LONGEST_NAME))
    if node is not None and is_computed:
        is_staged = called(node.call) in STAGED
        if is_staged:
            name = _from_bodies(tensor, node) or name
        is_named = bool(node.enclosure) and tensor in getattr(getattr(node, "graph", None), "names", ())
        if not (name.given if is_staged or is_named else is_result):
            return Name(shorten(op.name if (op := library_op(node)) else type_word(node), LONGEST_LABEL))
        layers = (x for x in around(node.enclosure) if any(key == tensor.key for _, key in x.results))
        if not name.given and (layer := next(layers, None)):
            return Name(shorten(layer.name, LONGEST_NAME))
        if not name.given and (op := library_op(node)) and is_librarys_work(node):
            return Name(shorten(op.name, LONGEST_LABEL))
        if isinstance(node, Operation) and node.has("summarizes") and not name.given:
            return Name(shorten(node.name.rpartition("/")[2], LONGEST_TAG), given=True)
    if name.given:
        return name._replace(text=_tail(name.text))
    if len(compact) <= LONGEST_LABEL:
        return Name(compact)
    word = function_word(tensor.call) or compact
    if len(word) > LONGEST_LABEL and node is not None and node.definition.symbol.isalpha():
        word = node.definition.symbol
    return Name(shorten(word, LONGEST_LABEL))


def _word(tensor: Tensor) -> str:
    """Its own label, for use in that of a derivative."""
    node = getattr(tensor, "op", None)
    is_computed = bool(node and node.inputs) and tensor.variable is None
    return label_of(tensor, node, is_computed=is_computed, is_result=is_returned(tensor)).text


def _unpacked(tensor: Tensor, node: Node | None) -> Name | None:
    """The name of one of an eager call's results, as in `mean, variance = tf.nn.moments(x, [0])`."""
    if node is None or node.definition.saves or tensor.key not in node.call.result_keys:
        return None
    return assigned(node.call, (node.call.result_keys.index(tensor.key),))


def _tail(name: str) -> str:
    """As much of a name as fits. Of a path such as rnn/gru_cell/gates/kernel, that is its end."""
    while len(name) > LONGEST_PATH and re.fullmatch(r"[\w.-]+/[\w./-]+", name):
        name = name.partition("/")[2]
    return shorten(name, LONGEST_NAME)


def type_word(node: Node) -> str:
    """An op's type as its function would be spelt: "bias_add"."""
    if node.definition.opaque and is_arithmetic(node.definition):
        return node.definition.symbol  # The name that the learner gave `define_op`.
    type = re.sub("(?<=Mat)Mul", "mul", node.type.removesuffix("V2"))
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type).lower()


def loop_names(loop: Node, body: Subgraph) -> list[Name]:
    """What the learner calls each loop variable: as their function's argument, its next value or its first."""
    if any(each in body.names for each in body.parameters):  # AutoGraph or a recurrent layer knows them.
        return [Name(body.names.get(each, "…"), each in body.names) for each in body.parameters]
    arguments = arguments_of(loop, body) if called(loop.call) == "while_loop" else ()
    is_one_each = len(body.parameters) - len(arguments) in (0, 1)  # The one too many is a hidden counter.
    names = [Name(each, True) for each in arguments if is_one_each]
    for ends in list(zip(loop.attrs["body"].results, loop.inputs, strict=False))[len(names) :]:
        given = (name for name in map(naming, ends) if name.given)
        names.append(next(given, Name(f"loop_vars[{len(names)}]")))
    return names


def arguments_of(loop: Node, body: Subgraph) -> tuple[str, ...]:
    """Those of the learner's function that a loop's body or test was traced from."""
    sites = next((own_sites(op.call) for op in body.operations if op.call.parent is loop.call), [])
    return sites[-1][0].co_varnames[: sites[-1][0].co_argcount] if sites else ()


def _from_bodies(tensor: Tensor, node: Node) -> Name | None:
    """The name that a staged `if` or loop assigned inside, which Python code after it goes on using."""
    index = next(index for index, output in enumerate(node.outputs) if output is tensor)
    bodies = [body for name, body in bodies_of(node).items() if name != "cond" and index < len(body.results)]
    for body in bodies:
        name = body.result_names[index] if index < len(body.result_names) else ""
        if name and " " not in name and not iskeyword(name):
            return Name(name, given=True)
    # In `y = a + 1 if c else b`, only the source of a branch's own op leads to `y`.
    made = (body.results[index] for body in bodies if body.results[index].captured is None)
    return next((each for each in map(naming, made) if each.given), None)
