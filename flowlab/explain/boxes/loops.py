"""The Python loops in a learner's code."""

import ast
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType

from flowlab.engine.origins.stacks import Level, Site, TurnKey, for_loops
from flowlab.explain.naming.source import Syntax, locate

Statement = ast.For | ast.While | ast.comprehension


@dataclass(eq=False)
class Loop:
    line: int
    statement: Statement | None  # None if the source cannot be had.
    variable: str = ""
    start: int = -1  # Of a `for`: the offsets that it spans.
    end: int = -1
    entry: int = 0  # Of a `while`: the offset at which its first turn begins.

    @property
    def counts(self) -> bool:
        """Whether its variable is sure to differ in each turn."""
        match self.statement:
            case (
                ast.For(target=target, iter=ast.Call(func=ast.Name(id="range" | "enumerate")))
                | ast.comprehension(target=target, iter=ast.Call(func=ast.Name(id="range" | "enumerate")))
            ):
                first = target.elts[0] if isinstance(target, ast.Tuple) else target
                return isinstance(first, ast.Name) and first.id == self.variable
        return False


def loops_around(level: Level) -> list[tuple[Loop, TurnKey]]:
    """The loops of one frame that it is in, outermost first, each with its key."""
    code, offset, keys = level
    remaining = iter(keys)
    return [(loop, None if loop.start < 0 else next(remaining)) for loop in _around(id(code), code, offset)]


def loop_at(site: Site) -> Statement | None:
    """The loop that begins on a site's line."""
    syntax, (line, *_), _ = locate(site)
    return next(iter(_statements(syntax).get(line, ())), None)


@lru_cache(maxsize=4096)
def _around(identity: int, code: CodeType, offset: int) -> list[Loop]:
    line = locate((code, offset)).position[0] or 0

    def is_around(loop: Loop) -> bool:
        if isinstance(loop.statement, ast.While):
            return loop.entry <= offset and loop.line <= line <= (loop.statement.body[-1].end_lineno or 0)
        return loop.start <= offset < loop.end

    return list(filter(is_around, _loops_of(identity, code)))


@lru_cache(maxsize=4096)
def _loops_of(identity: int, code: CodeType) -> list[Loop]:
    """A `for` is found in the bytecode, as the engine found it. A `while` has no instruction of its own."""
    syntax = locate((code, 0)).syntax
    statements, loops = _statements(syntax), []
    for start, end, line, variable in for_loops(code):
        own = (each for each in statements.get(line, ()) if variable in variables_of(each))
        loops.append(Loop(line, next(own, None), variable, start, end))
    if "ag__" not in code.co_freevars:  # AutoGraph's loops declare their own turns.
        for number in {number for *_, number in code.co_lines()}:
            whiles = (each for each in statements.get(number, ()) if isinstance(each, ast.While))
            for each in whiles:
                owners = (x for x in syntax.around(each) if isinstance(x, ast.FunctionDef | ast.ClassDef))
                if next((x.name for x in owners), "<module>") == code.co_name:
                    loops.append(Loop(each.lineno, each, entry=_entry(each, code)))
    return sorted(loops, key=lambda loop: loop.line)


def _entry(loop: ast.While, code: CodeType) -> int:
    """Python may copy the test to the end of the body. The first test then comes before any turn."""
    if any(isinstance(each, ast.Continue) for each in ast.walk(loop)):  # It jumps to the first test.
        return 0
    test, positions = loop.test, list(code.co_positions())
    body = range(loop.body[0].lineno, (loop.body[-1].end_lineno or 0) + 1)
    start = next((at for at, (line, *_) in enumerate(positions) if line in body), 0)
    is_copied = (test.lineno, test.end_lineno, test.col_offset, test.end_col_offset) in positions[start:]
    return 2 * start if is_copied else 0


def variables_of(statement: Statement | None) -> list[str]:
    if statement is None or isinstance(statement, ast.While):
        return []
    return [node.id for node in ast.walk(statement.target) if isinstance(node, ast.Name)]


@lru_cache(maxsize=128)
def _statements(syntax: Syntax) -> dict[int | None, list[Statement]]:
    """By the line that Python gives for them."""
    found: dict[int | None, list[Statement]] = {}
    for node, parent in syntax.parents.items():
        if isinstance(node, ast.For | ast.While):
            found.setdefault(node.lineno, []).append(node)
        elif isinstance(node, ast.comprehension):
            for line in {vars(parent)["lineno"], node.iter.lineno}:
                found.setdefault(line, []).append(node)
    return found
