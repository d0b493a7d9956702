"""The learner's loops around a call, and what they seem to be for."""

import ast
import re
from collections.abc import Hashable

from flowlab.engine.origins.calls import Call
from flowlab.mistakes import reading

STEPS = re.compile(r"epoch|step|iter|batch|에포크|단계", re.IGNORECASE)
EPOCHS = re.compile(r"epoch|에포크|에폭", re.IGNORECASE)
_EXPERIMENTS = re.compile(
    r"trial|run|seed|start|experiment|fold|repeat|attempt|sample|(?<![a-z])(rates?|lrs?)(?![a-z])|실험",
    re.IGNORECASE,
)
_COUNTING = ("range", "xrange", "trange", "tqdm", "zip", "enumerate")
_TRAINING = re.compile(r"train|optimi|minimize|(?<![a-z])(opt|fit)(?![a-z])", re.IGNORECASE)


def site_key(call: Call) -> Hashable:
    """The same for every call that one piece of source makes, when it is reached the same way."""
    return call.cell, *((id(code), offset) for code, offset in call.sites)


def around(call: Call, *, certain: bool = False) -> list[ast.AST]:
    """The loops around a call, innermost first. If `certain`, none where an `if` may skip the call."""
    loops: list[ast.AST] = []
    for here in reading.excerpts_outwards(call):
        for node in here.around():
            if isinstance(node, reading.LOOPS):
                loops.append(node)
            elif isinstance(node, reading.SCOPES):
                break
            elif certain and not loops and isinstance(node, ast.If | ast.IfExp):
                return []
    return loops


def header(loop: ast.AST) -> tuple[str, bool]:
    """The words that say what a loop is for, and whether it merely counts."""
    counted = getattr(loop, "generators", [loop])[0]
    if isinstance(counted, ast.While):
        return ast.unparse(counted.test), True
    is_counting = reading.word_of(counted.iter) in _COUNTING
    return f"{ast.unparse(counted.target)} {ast.unparse(counted.iter) * is_counting}", is_counting


def can_be_left(loop: ast.AST) -> bool:
    """Whether anything in a loop may end it early."""
    exits = reading.within(loop, ast.Break, ast.Return, ast.Raise, ast.Yield, ast.YieldFrom)
    return any(exits) or not reading.words_in(loop).isdisjoint(("exit", "quit"))


def is_experiment(loop: ast.AST) -> bool:
    """Whether each turn is a run of its own, as for several seeds or learning rates."""
    return bool(_EXPERIMENTS.search(header(loop)[0]))


def split_block(
    first: reading.Excerpt, second: reading.Excerpt
) -> tuple[list[ast.stmt], list[ast.stmt]] | None:
    """If two pieces stand in one block, in this order: its statements before the first, and from it to the second."""
    a, b = first.statement, second.statement
    for block in (getattr(first.at(a).parent, field, []) for field in ("body", "orelse")):
        if a in block and b in block[block.index(a) :]:
            return block[: block.index(a)], block[block.index(a) : block.index(b)]
    return None


def trains_on(here: reading.Excerpt, loop: ast.AST) -> bool:
    """Whether what an expression gives goes to a tape or to a training step in this loop."""
    names = reading.assigned_in(here.statement)
    parts = (part for node in filter(_is_training, ast.walk(loop)) for part in ast.walk(node))
    return any(part is here.node or (isinstance(part, ast.Name) and part.id in names) for part in parts)


def _is_training(node: ast.AST) -> bool:
    if isinstance(node, ast.With):
        return any(reading.word_of(item.context_expr) == "GradientTape" for item in node.items)
    word = reading.word_of(node)
    words = reading.names_in(*node.args[:1]) if isinstance(node, ast.Call) and word == "run" else {word}
    return any(map(_TRAINING.search, words))
