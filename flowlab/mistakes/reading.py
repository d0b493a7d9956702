"""Reading the learner's program around a call: its syntax, and what its names stand for now.

Nothing here runs any of their code. Where the source cannot be had, the answers are empty.
"""

import ast
import dis
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FrameType
from typing import Any, NamedTuple, TypeVar

from flowlab.engine.dialects import V1
from flowlab.engine.origins.calls import Call
from flowlab.engine.origins.stacks import Site
from flowlab.explain.naming.source import SourcePlace, Syntax, learner_sites, locate, written_at
from flowlab.mistakes.call_stack import call_at, frame_of

UNKNOWN: Any = object()
NAMES = ast.Name, ast.Attribute
T = TypeVar("T", bound=ast.AST)
SCOPES = ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.Module
COMPREHENSIONS = ast.ListComp, ast.GeneratorExp, ast.DictComp, ast.SetComp
LOOPS = ast.For, ast.While, *COMPREHENSIONS
_TWO_SIDED = ("matmul", "add", "subtract", "multiply", "divide", "bias_add")


class Excerpt(NamedTuple):
    """A piece of the learner's source, with the call that it was found from."""

    call: Call
    syntax: Syntax
    node: ast.AST

    def __bool__(self) -> bool:
        """False where the source cannot be had. Then it has no parts, and nothing around it."""
        return bool(self.syntax.parents)

    def at(self, node: ast.AST) -> "Excerpt":
        """Another piece of the same file or cell."""
        return self._replace(node=node)

    # What is around it.

    def around(self) -> Iterator[ast.AST]:
        """The nodes that hold this one, innermost first."""
        return self.syntax.around(self.node)

    def enclosing(self, *kinds: type[T]) -> list[T]:
        return [node for node in self.around() if isinstance(node, kinds)]

    @property
    def parent(self) -> ast.AST | None:
        return self.syntax.parents.get(self.node)

    @property
    def statement(self) -> ast.AST:
        return next((node for node in (self.node, *self.around()) if isinstance(node, ast.stmt)), self.node)

    @property
    def scope(self) -> ast.AST:
        return next(iter(self.enclosing(*SCOPES)), self.node)

    @property
    def is_global(self) -> bool:
        """Whether it stands in no function."""
        return isinstance(self.scope, ast.Module)

    def anywhere(self, *kinds: type[T]) -> list[T]:
        """The nodes of these kinds in its file or cell."""
        return [node for node in self.syntax.parents if isinstance(node, kinds)]

    def onwards(self) -> list[ast.stmt]:
        """The statements of its function or cell, from its own line on."""
        line = getattr(self.statement, "lineno", 0)
        return _by_line(node for node in within(self.scope, ast.stmt) if node.lineno >= line)

    def uses(self, name: str) -> list["Excerpt"]:
        """Wherever its file or cell reads a name, such as `x` or `self.x`."""
        return [self.at(x) for x in self.anywhere(*NAMES) if _is_read(x) and ast.unparse(x) == name]

    def assignments(self, name: str) -> list[tuple[SourcePlace, ast.stmt]]:
        """The statements that assign to a name: in this file, or in the cells run so far."""
        place = written_at(self.call)
        earlier = () if place is None or place.cell is None else _in_earlier_cells(name, place.cell)
        return [*earlier, *((self.place(node), node) for node in _assigning(name, self.syntax))]

    # Its parts.

    @property
    def args(self) -> list[ast.expr]:
        """The positional arguments, if it is a call."""
        return self.node.args if isinstance(self.node, ast.Call) else []

    @property
    def callee(self) -> str:
        """What it calls, if anything: "tf.nn.relu"."""
        return ast.unparse(self.node.func) if isinstance(self.node, ast.Call) else ""

    def keyword(self, *names: str) -> list[ast.expr]:
        """What it passes under these keywords."""
        return [each.value for each in getattr(self.node, "keywords", ()) if each.arg in names]

    @property
    def sides(self) -> tuple[ast.expr, ast.expr] | None:
        """The two operands of `a + b` or `tf.add(a, b)`."""
        match self.node:
            case ast.BinOp(left=left, right=right):
                return left, right
            case ast.Call(args=[left, right, *_]) as call if word_of(call) in _TWO_SIDED:
                return left, right
        return None

    # Any node of the same file or cell.

    def place(self, node: Any) -> SourcePlace:
        here = written_at(self.call)
        assert here is not None
        return on_line(here, node.lineno, self.syntax.lines[node.lineno - 1])

    def text(self, node: ast.AST) -> str:
        """An expression as it was typed, if that was on one line."""
        is_own = node in self.syntax.parents
        is_typed = is_own and isinstance(node, ast.expr) and node.lineno == node.end_lineno
        return (is_typed and ast.get_source_segment("\n".join(self.syntax.lines), node)) or ast.unparse(node)

    def as_operand(self, node: ast.AST) -> str:
        """The same, ready to be indexed or to stand beside an operator."""
        is_whole = isinstance(node, (*NAMES, ast.Subscript, ast.Call, ast.List))
        return self.text(node) if is_whole else f"({self.text(node)})"

    def value(self, node: ast.AST) -> Any:
        """What it stands for, while the learner's call is under way."""
        return value_of(node, frame_of(self.call))

    def values(self, node: ast.AST) -> Iterator[tuple[str, Any]]:
        return named_values(node, frame_of(self.call))


NO_SOURCE = Excerpt(Call("", V1, None), Syntax(""), ast.Pass())


def on_line(place: SourcePlace, line: int, text: str) -> SourcePlace:
    """Another line of the same file or cell."""
    return place._replace(line=line, text=text.rstrip(), span=None)


def excerpt(call: Call | None) -> Excerpt:
    """The expression that made a call."""
    return next(excerpts_outwards(call), NO_SOURCE)


def excerpts_outwards(call: Call | None) -> Iterator[Excerpt]:
    """That expression, then the call of the function that holds it, and so on."""
    for site in learner_sites(call):
        syntax, _, node = locate(site)
        if call is None or node is None:
            return
        yield Excerpt(call_at(site, call.cell), syntax, node)


def value_of(node: ast.AST, frame: FrameType | None) -> Any:
    """What `x`, `self.x` or `parts["x"]` stands for in a frame, or else UNKNOWN."""
    match node:
        case ast.Constant(value=value):
            return value
        case ast.Name(id=name) if frame is not None:
            return frame.f_locals.get(name, frame.f_globals.get(name, UNKNOWN))
        case ast.Attribute(value=owner, attr=name):
            return getattr(value_of(owner, frame), "__dict__", {}).get(name, UNKNOWN)
        case ast.Subscript(value=owner, slice=index):
            held, key = value_of(owner, frame), value_of(index, frame)
            if type(held) is dict and isinstance(key, int | str):
                return held.get(key, UNKNOWN)
            if type(held) in (list, tuple) and isinstance(key, int) and -len(held) <= key < len(held):
                return held[key]
    return UNKNOWN


def named_values(node: ast.AST, frame: FrameType | None) -> Iterator[tuple[str, Any]]:
    """Each name in an expression, such as `x` or `model.w`, with its value."""
    pending = [node]
    while pending:
        part = pending.pop()
        if not isinstance(part, ast.Constant) and (value := value_of(part, frame)) is not UNKNOWN:
            yield ast.unparse(part), value
        else:
            pending += reversed(list(ast.iter_child_nodes(part)))


def word_of(node: ast.AST | None) -> str:
    """The last word of what a call calls: "run" for `sess.run(x)`. Empty for any other node."""
    match node:
        case ast.Call(func=ast.Attribute(attr=word) | ast.Name(id=word)):
            return word
    return ""


def words_in(node: ast.AST) -> set[str]:
    return {word_of(part) for part in ast.walk(node)} - {""}


def within(node: ast.AST, *kinds: type[T]) -> Iterator[T]:
    return (part for part in ast.walk(node) if isinstance(part, kinds))


def names_in(*nodes: ast.AST) -> set[str]:
    """The names that are read, such as `x` and `self.x`."""
    return {ast.unparse(part) for node in nodes for part in within(node, *NAMES) if _is_read(part)}


def assigned_in(node: ast.AST) -> set[str]:
    """The names that get a new value."""
    return {ast.unparse(part) for part in within(node, *NAMES) if _is_stored(part)}


def is_one_of(node: ast.AST, names: set[str]) -> bool:
    return isinstance(node, NAMES) and ast.unparse(node) in names


def targets_of(statement: ast.AST) -> list[str]:
    """The names that a statement assigns to."""
    if not isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.For):
        return []
    parts = within(statement.target if isinstance(statement, ast.For) else statement, *NAMES, ast.Subscript)
    return [ast.unparse(part) for part in parts if _is_stored(part)]


def _is_read(node: Any) -> bool:
    return isinstance(node.ctx, ast.Load)


def _is_stored(node: Any) -> bool:
    return isinstance(node.ctx, ast.Store)


def _by_line(statements: Iterable[ast.stmt]) -> list[ast.stmt]:
    return sorted(statements, key=lambda node: node.lineno)


def _assigning(name: str, syntax: Syntax) -> list[ast.stmt]:
    return _by_line(x for x in syntax.parents if isinstance(x, ast.stmt) and name in targets_of(x))


def _in_earlier_cells(name: str, current: int) -> Iterator[tuple[SourcePlace, ast.stmt]]:
    inputs = sys.modules["IPython"].get_ipython().history_manager.input_hist_parsed
    for cell, text in enumerate(inputs):
        if cell != current and name in text:
            syntax, start = Syntax(text), SourcePlace(f"cell {cell}", cell, 1, "", None)
            for node in _assigning(name, syntax):
                yield on_line(start, node.lineno, syntax.lines[node.lineno - 1]), node


def is_discarded(sites: list[Site]) -> bool:
    """Whether the result of the call at these sites is thrown away. A cell's last line is shown, so it is not."""
    for code, offset in sites:
        following = _next_instruction(code, offset)
        if following != "RETURN_VALUE":
            return following == "POP_TOP"
    return False


def _next_instruction(code: CodeType, offset: int) -> str:
    current, *later = (dis.opname[opcode] for opcode in code.co_code[offset : offset + 64 : 2])
    names = [name for name in later if name not in ("CACHE", "EXTENDED_ARG")]
    # In Python 3.11 one call is two instructions, and either may be the one that makes it.
    return next(iter(names[1:] if current == "PRECALL" else names), "")
