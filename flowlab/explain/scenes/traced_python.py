"""The Python that a `tf.function` was traced from, with what became of each statement."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from types import CodeType

from flowlab.eager.concrete import ConcreteFunction
from flowlab.engine.nodes import Operation
from flowlab.engine.origins.stacks import OTHERS_CODE, Site
from flowlab.engine.primitives import PLACEHOLDER
from flowlab.engine.subgraph import Subgraph
from flowlab.explain.boxes.stints import waypoints_to
from flowlab.explain.diagram.listing import LONGEST_LINE
from flowlab.explain.naming.names import STAGED
from flowlab.explain.naming.source import Syntax, locate, place_at
from flowlab.explain.outline.ownership import bodies_of
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.walks import collected
from flowlab.messages import say
from flowlab.scene.blocks import CodeLine, CodeListing

MOST_FUNCTIONS = 12

_KEYWORDS = {ast.If: "if", ast.While: "while", ast.For: "for"}
_STEERING = ast.Break, ast.Continue, ast.Return, ast.Assign, ast.AugAssign, ast.AnnAssign
_SILENT = ast.Global, ast.Nonlocal, ast.Pass, ast.Try, ast.FunctionDef, ast.ClassDef


def traced_python(concrete: ConcreteFunction, outlined: OutlinedRun) -> CodeListing | None:
    """The function, and then the learner's helpers that it called. None if their text cannot be had."""
    trace = _Trace(concrete, outlined)
    functions = trace.functions()
    lines: list[CodeLine] = []
    for file, function in functions[:MOST_FUNCTIONS]:
        if lines:
            heading = place_at((trace.codes[file], 0), None).heading
            lines.append(CodeLine(None, say("traced.helper", place=heading)))
        lines += _Function(trace, file, function).lines()
    if len(functions) > MOST_FUNCTIONS:
        lines.append(CodeLine(None, say("traced.more", count=len(functions) - MOST_FUNCTIONS)))
    return CodeListing(tuple(lines), say("traced.hint")) if lines else None


class _Trace:
    """The operations of one trace, by the lines that were running when each was made."""

    def __init__(self, concrete: ConcreteFunction, outlined: OutlinedRun) -> None:
        self.concrete, self.outlined, self.counts = concrete, outlined, concrete.footprints.counts
        self.codes = dict(concrete.footprints.codes)
        self.made: dict[tuple[str, int], dict[Operation, None]] = defaultdict(dict)
        self.staged: set[tuple[str, int, str]] = set()  # Statements that became nodes, with their keywords.
        self.running: set[Operation] = set()
        self._innermost: dict[tuple[str, int], None] = {}
        self._read(concrete.graph, runs=True)

    def functions(self) -> list[tuple[str, ast.FunctionDef]]:
        """Each `def` that took part and is not inside another that did, in the order of first use."""
        start = self.concrete.footprints.start
        places = [*((file, line) for file, line, _ in self.counts), *self._innermost]
        if start is not None:
            self.codes[start.co_filename] = start
            places.insert(0, (start.co_filename, start.co_firstlineno))
        found: dict[ast.FunctionDef, str] = {}
        nodes = ((file, node) for file in dict(places) for node in self.syntax(file).parents)
        definitions = collected((file, node) for file, node in nodes if isinstance(node, ast.FunctionDef))
        for file, line in places:
            around = [each for each in definitions[file] if line in _span(each)]
            is_listed = any(each in found for each in around)
            if around and not is_listed and not any(part in file for part in OTHERS_CODE):
                found[max(around, key=lambda each: each.lineno)] = file
        return [(file, function) for function, file in found.items()]

    def syntax(self, file: str) -> Syntax:
        return locate((self.codes[file], 0)).syntax

    def _read(self, graph: Subgraph, *, runs: bool) -> None:
        self.running.update(graph.program.plan.operations if runs else ())
        for op in graph.operations:
            if op.definition is PLACEHOLDER:
                continue
            for body in bodies_of(op).values():
                self._read(body, runs=op in self.running)
            places = [self._place(site) for site in self._sites(op)]
            for place in places:
                self.made[place][op] = None
            if places and op.call is not self.concrete.graph.call:
                self._innermost[places[0]] = None
                if op.call.function in STAGED:
                    self.staged.add((*places[0], op.call.function))

    def _place(self, site: Site) -> tuple[str, int]:
        code: CodeType = site[0]
        self.codes.setdefault(code.co_filename, code)
        return code.co_filename, locate(site).position[0] or code.co_firstlineno

    def _sites(self, op: Operation) -> list[Site]:
        """The learner's frames inside the function, innermost first."""
        graph = self.concrete.graph
        waypoints = waypoints_to(op.call, op.enclosure, graph.call, graph.enclosure)
        return [each[:2] for each in reversed(waypoints) if isinstance(each, tuple)]


class _Function:
    """One `def`, a line at a time."""

    def __init__(self, trace: _Trace, file: str, function: ast.FunctionDef) -> None:
        self.trace, self.file, self.function = trace, file, function
        text = trace.syntax(file).lines
        self._lines = {
            number: CodeLine(number, _unindented(text[number - 1], function.col_offset))
            for number in range(function.lineno, _span(function).stop)
        }
        start = trace.concrete.footprints.start
        here = file, _span(function).start
        self._is_traced_itself = start is not None and here == (start.co_filename, start.co_firstlineno)

    def lines(self) -> list[CodeLine]:
        self._describe_body(self.function, is_staged=False)
        if self._is_traced_itself:
            graph = self.trace.concrete.graph
            nodes = self._ids([each.op for each in graph.parameters])
            self._set(_header(self.function), nodes, "arguments" if nodes else "", count=len(nodes))
        return list(self._lines.values())

    def _describe_body(self, function: ast.FunctionDef, *, is_staged: bool) -> None:
        """Only a converted function has told of its statements. Of any other, just the nodes are known."""
        body = function.body[ast.get_docstring(function) is not None :]
        is_known = any(map(self._count, body))
        for statement in body:
            self._describe(statement, function, is_known, is_staged)

    def _describe(
        self, statement: ast.stmt, function: ast.FunctionDef, is_known: bool, is_staged: bool
    ) -> None:
        header, keyword = _header(statement), _KEYWORDS.get(type(statement))
        is_graph = any((self.file, line, keyword) in self.trace.staged for line in header)
        ops = self._made(_span(statement) if keyword else header)
        nodes = self._ids(ops)
        if is_graph:
            self._set(header, nodes, "graph_if" if keyword == "if" else "graph_loop")
        elif is_known and not self._count(statement) and not isinstance(statement, _SILENT):
            self._set(header, (), "not_reached")
        elif keyword and is_known:
            turns = self._count(vars(statement)["body"][0])
            self._set(header, nodes, "python_if" if keyword == "if" else "python_loop", count=turns)
        elif ops and not isinstance(statement, ast.FunctionDef):
            runs = not self.trace.running.isdisjoint(ops)
            self._set(header, nodes, "nodes" if runs else "unused", count=len(nodes) or len(ops))
        elif is_known and not isinstance(statement, _SILENT):
            self._describe_nodeless(statement, function, is_staged)
        if isinstance(statement, ast.FunctionDef):
            self._describe_body(statement, is_staged=is_staged)
        else:
            for inner in _inside(statement):
                self._describe(inner, function, is_known, is_staged or is_graph)

    def _describe_nodeless(self, statement: ast.stmt, function: ast.FunctionDef, is_staged: bool) -> None:
        header = _header(statement)
        if is_staged and isinstance(statement, _STEERING):
            self._set(header, (), "steers")
        elif isinstance(statement, ast.Return) and function is self.function and self._is_traced_itself:
            makers = map(self.trace.outlined.outline.maker, self.trace.concrete.graph.results)
            self._set(header, tuple({unit.id: None for unit in makers if unit}), "result")
        else:
            self._set(header, (), "tracing")

    def _set(self, numbers: range, nodes: tuple[str, ...], kind: str, **facts: int) -> None:
        """A statement's note stands at its first line. That of `if a: b` is the `if`'s."""
        for number in numbers if kind else ():
            if not (line := self._lines[number]).about:
                self._lines[number] = replace(
                    line,
                    note=say(f"traced.{kind}", **facts) if number == numbers[0] else "",
                    about=say(f"traced.{kind}_about", **facts),
                    dim=kind == "not_reached",
                    nodes=nodes,
                )

    def _count(self, statement: ast.stmt) -> int:
        return self.trace.counts[self.file, statement.lineno, statement.col_offset]

    def _made(self, numbers: range) -> list[Operation]:
        return list({op: None for number in numbers for op in self.trace.made.get((self.file, number), ())})

    def _ids(self, ops: list[Operation]) -> tuple[str, ...]:
        """Reading a variable does not make it."""
        units = (self.trace.outlined.outline.unit_of.get(op) for op in ops)
        return tuple({unit.id: None for unit in units if unit and unit.role != "variable"})


def _inside(statement: ast.AST) -> Iterator[ast.stmt]:
    for child in ast.iter_child_nodes(statement):
        if isinstance(child, ast.stmt):
            yield child
        elif isinstance(child, ast.ExceptHandler | ast.match_case):
            yield from _inside(child)


def _span(statement: ast.stmt) -> range:
    first = min(each.lineno for each in (statement, *getattr(statement, "decorator_list", ())))
    return range(first, (statement.end_lineno or statement.lineno) + 1)


def _header(statement: ast.stmt) -> range:
    """A statement's own lines, without those of its blocks."""
    inner = next(_inside(statement), None)
    end = _span(statement).stop if inner is None else _span(inner).start
    return range(statement.lineno, max(end, statement.lineno + 1))


def _unindented(text: str, indent: int) -> str:
    return (text[:indent].lstrip() + text[indent:]).rstrip().expandtabs(4)[:LONGEST_LINE]
