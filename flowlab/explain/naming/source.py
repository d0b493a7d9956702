"""From a code object and an offset in it to the learner's source: the expression, line and columns."""

import ast
import linecache
import warnings
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePath
from types import CodeType
from typing import NamedTuple

from flowlab.engine.origins.calls import Call
from flowlab.engine.origins.stacks import OTHERS_CODE, Site
from flowlab.explain.naming.cells import cell_that_defined
from flowlab.messages import say

# First and last line, first and last column.
CodeRange = tuple[int | None, int | None, int | None, int | None]

_CALLERS = (
    ast.Call,
    ast.BinOp,
    ast.BoolOp,
    ast.UnaryOp,
    ast.Compare,
    ast.Subscript,
    ast.AugAssign,
    ast.Attribute,
)
_TESTS = ast.If, ast.While  # Python may place a comparison at the whole statement that it is the test of.


class SourcePlace(NamedTuple):
    """Where the learner wrote a call. `text` is empty if the source cannot be had."""

    file: str  # For telling sources apart. Never show it: a cell's is a temporary path.
    cell: int | None
    line: int
    text: str
    span: tuple[int, int] | None  # Character offsets into `text`.

    @property
    def heading(self) -> str:
        """The cell or the file: "cell [3]", "model.py"."""
        if self.cell is not None:
            return say("source.cell", cell=self.cell)
        return say("source.unknown") if self.file.startswith("<") else PurePath(self.file).name

    @property
    def order(self) -> tuple[int, int]:
        """A key that sorts the lines of a file, or of a notebook, as they were run."""
        return self.cell or 0, self.line

    def __str__(self) -> str:
        return say("source.line", heading=self.heading, line=self.line)


class Syntax:
    """One file or cell, parsed, with each node's parent."""

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        self.parents: dict[ast.AST, ast.AST] = {}
        self._ending_at: dict[tuple[int | None, int | None], list[ast.expr | ast.stmt]] = {}
        for parent in ast.walk(_parsed(text)):
            self.parents.update(dict.fromkeys(ast.iter_child_nodes(parent), parent))
            if isinstance(parent, _CALLERS + _TESTS):
                self._ending_at.setdefault((parent.end_lineno, parent.end_col_offset), []).append(parent)

    def around(self, node: ast.AST | None) -> Iterator[ast.AST]:
        """All that a node is inside, innermost first."""
        while node in self.parents:
            yield (node := self.parents[node])

    def node_at(self, position: CodeRange) -> ast.expr | ast.stmt | None:
        line, last_line, column, last_column = position
        nodes = self._ending_at.get((last_line, last_column), [])
        exact = (node for node in nodes if (node.lineno, node.col_offset) == (line, column))
        # Python places a method call that spans lines at the method's name.
        methods = (node for node in nodes if isinstance(node, ast.Call) and node.func.end_lineno == line)
        tests = (node for node in nodes if isinstance(node, ast.Compare) and node.lineno == line)
        node = next(exact, None) or next(methods, None) or next(tests, None)
        return node.test if isinstance(node, _TESTS) else node


class Located(NamedTuple):
    syntax: Syntax
    position: CodeRange
    node: ast.expr | ast.stmt | None


def locate(site: Site) -> Located:
    """The syntax that was running at a site."""
    code, offset = site
    syntax, positions = _read(code.co_filename, code)
    position = positions[offset // 2]
    node = syntax.node_at(position)
    if isinstance(node, ast.Compare):
        position = node.lineno, node.end_lineno, node.col_offset, node.end_col_offset
    return Located(syntax, position, node)


def learner_sites(call: Call | None) -> list[Site]:
    """A call's sites, innermost first, without those in installed libraries such as NumPy."""
    sites = [] if call is None else call.sites
    return [site for site in sites if not any(part in site[0].co_filename for part in OTHERS_CODE)] or sites


def syntax_of(call: Call | None) -> ast.AST | None:
    """The learner's expression that made a call, if its source can be had."""
    sites = learner_sites(call)
    return locate(sites[0]).node if sites else None


def written_at(call: Call | None) -> SourcePlace | None:
    """The innermost line of the learner's that led to a call."""
    sites = learner_sites(call)
    return None if call is None or not sites else place_at(sites[0], call.cell)


def place_at(site: Site, running_cell: int | None) -> SourcePlace:
    code = site[0]
    syntax, (line, last_line, start, end), _ = locate(site)
    line = line or code.co_firstlineno
    text = syntax.lines[line - 1].rstrip() if line <= len(syntax.lines) else ""
    span = None
    if text and start is not None:
        span = _characters(text, start), _characters(text, end) if last_line == line else len(text)
    return SourcePlace(code.co_filename, cell_that_defined(code, running_cell), line, text, span)


def _characters(text: str, byte_count: int | None) -> int:
    return len(text.encode()[:byte_count].decode(errors="ignore"))


@lru_cache(maxsize=1024)
def _read(filename: str, code: CodeType) -> tuple[Syntax, list[CodeRange]]:
    """Equal code objects may come from different files, so the file's name is part of the key."""
    return _syntax("".join(linecache.getlines(filename))), list(code.co_positions())


_syntax = lru_cache(maxsize=128)(Syntax)


def _parsed(text: str) -> ast.AST:
    try:
        with warnings.catch_warnings(action="ignore"):  # Python gave them when it compiled this text.
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])
