"""Where a computation left a tape. The tape cannot know, since it saw nothing, but the source can tell."""

import ast
import re
from collections.abc import Iterator
from types import FrameType

from flowlab.engine.backward import Backward, depending_on
from flowlab.engine.tensors import Tensor
from flowlab.explain.naming.names import name_of
from flowlab.explain.naming.source import SourcePlace
from flowlab.messages import say
from flowlab.mistakes import reading

_MOST_NODES = 50
_WAYS_OUT = {
    "numpy": re.compile(r"(np|numpy|math)\.[\w.]+|float|.*\.numpy"),
    "variable": re.compile(r"[\w.]*\bVariable"),
    "assignment": re.compile(r".*\.assign(_add|_sub)?"),
}


def escape_of(
    backward: Backward, source: Tensor, here: reading.Excerpt, frame: FrameType | None
) -> tuple[str, SourcePlace] | None:
    """A sentence on the step that the tape could not follow, and its place. `here` asks for the gradient."""
    facts = {"source": source, "target": backward.targets[0]}
    held = source.variable if source.variable is not None else source
    names = {name_of(source), *(name for name, x in reading.named_values(here.node, frame) if x is held)}
    # Where there are several, one in the target's own expression is sure to be on its way.
    in_target = set(ast.walk(reading.excerpt(backward.targets[0].call).node))
    if steps := list(_steps_out(backward, source, names, here)):
        step, way = next((each for each in steps if each[0].node in in_target), steps[0])
        return say(f"warnings.left_by_{way}", step=ast.unparse(step.node), **facts), step.place(step.node)
    for name, place in _earlier_steps(names, here, frame):
        return say("warnings.before_block", name=name, **facts), place
    return None


def _steps_out(
    backward: Backward, source: Tensor, names: set[str], here: reading.Excerpt
) -> Iterator[tuple[reading.Excerpt, str]]:
    """The calls that take the source, or what came of it, out of TensorFlow's ops. `names` are the source's."""
    varying = depending_on([source], backward.nodes)
    after = [node for node in backward.nodes if any(x.key in varying for x in node.inputs)][-_MOST_NODES:]
    places = [each for node in after if (each := reading.excerpt(node.call))]
    expressions = {place.node for place in places}
    names = names | {name_of(x) for node in after for x in node.outputs}
    regions: dict[ast.AST, reading.Excerpt] = dict.fromkeys(_blocks(here), here)
    regions.update({place.scope: place for place in places if place.scope is not here.scope})
    for region, place in regions.items():
        for step in map(place.at, reading.within(region, ast.Call)):
            way = next((way for way, calls in _WAYS_OUT.items() if calls.fullmatch(step.callee)), None)
            given = [step.node] if way == "numpy" else step.args
            parts = (part for each in given for part in ast.walk(each))
            if way and any(part in expressions or reading.is_one_of(part, names) for part in parts):
                user = step.enclosing(ast.stmt, ast.Compare)[0]
                is_logged_or_tested = isinstance(user, ast.Expr | ast.Compare)
                if way == "assignment" or not is_logged_or_tested:
                    yield step, way


def _earlier_steps(
    own: set[str], here: reading.Excerpt, frame: FrameType | None
) -> Iterator[tuple[str, SourcePlace]]:
    """The names in the tape's block that were computed from the source's `own` before the block began."""
    for block in _blocks(here):
        for name, value in reading.named_values(block, frame):
            if isinstance(value, Tensor) and name not in own:
                for place, statement in here.assignments(name)[-1:]:
                    is_before = statement in here.syntax.parents and place.line < block.lineno
                    if is_before and any(reading.is_one_of(part, own) for part in ast.walk(statement)):
                        yield name, place


def _blocks(here: reading.Excerpt) -> list[ast.With]:
    """The last `with` block, before a call of `tape.gradient`, that names that tape."""
    tape, line = here.callee.rpartition(".")[0], getattr(here.node, "lineno", 0)
    earlier = (node for node in reading.within(here.scope, ast.With) if node.lineno <= line)
    blocks = (x for x in earlier if tape in (ast.unparse(i.optional_vars or i.context_expr) for i in x.items))
    return sorted(blocks, key=lambda block: block.lineno)[-1:]
