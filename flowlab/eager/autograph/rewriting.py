"""The adapter for malt, the library that rewrites Python's control flow as calls.

Its passes run on a tree that keeps the learner's positions, and the result is compiled under the learner's
file name. So tracebacks and pictures point to their own lines, and nothing is written to disk.
"""

import __future__

import ast
import functools
import re
from types import CellType, CodeType, FunctionType
from typing import Any, NamedTuple

from malt.converters import (
    break_statements,
    conditional_expressions,
    continue_statements,
    control_flow,
    functions,
    logical_expressions,
    return_statements,
    variables,
)
from malt.core import converter
from malt.impl.api import PyToPy
from malt.lang import directives
from malt.pyct import anno, ast_util, naming, transformer

from flowlab.eager.autograph.source import OPERATORS, Definition, definition_of
from flowlab.messages import Problem

_POSITION = ("lineno", "col_offset", "end_lineno", "end_col_offset")
_DEFINED = anno.Static.ORIG_DEFINITIONS  # malt checks that a name with this note has a value when it is read.
_REACHED = re.compile(rf"^ *{OPERATORS}\.reached\(\d+, \d+\)\n", re.MULTILINE)
_HEADERS = {ast.If: "test", ast.While: "test", ast.For: "iter"}
_UNSUPPORTED = {ast.Match: "match", ast.Yield: "yield", ast.YieldFrom: "yield from", ast.TryStar: "except*"}


class Rewritten(NamedTuple):
    code: CodeType
    source: str


def rewritten(function: FunctionType, operators: object) -> FunctionType | Problem:
    """The converted function, which shares the original's globals and closure, or what prevents it."""
    code = function.__code__
    result = rewrite(code, code.co_filename)
    if isinstance(result, Problem):
        return result
    cells = {
        OPERATORS: CellType(operators),
        **dict(zip(code.co_freevars, function.__closure__ or (), strict=True)),
    }
    closure = tuple(cells[name] for name in result.code.co_freevars)
    twin = FunctionType(result.code, function.__globals__, function.__name__, function.__defaults__, closure)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


@functools.lru_cache(maxsize=1024)
def rewrite(code: CodeType, filename: str) -> Rewritten | Problem:
    """`filename` is part of the cache's key, because equal code objects may come from different cells."""
    name, tree = code.co_name, definition_of(code)
    if tree is None:
        return Problem("autograph.no_source", {"function": name})
    for node in ast.walk(tree):
        is_loop_else = isinstance(node, ast.For | ast.While) and node.orelse
        syntax = f"{type(node).__name__.lower()} … else" if is_loop_else else _UNSUPPORTED.get(type(node))
        if syntax:
            facts = {"function": name, "syntax": syntax, "line": vars(node)["lineno"]}
            return Problem("autograph.unsupported", facts)
    own_names = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    try:
        tree = _transformed(tree, code)
        source = ast.unparse(ast.fix_missing_locations(tree))
        renamed = _renamed(_compiled(tree, source, code), own_names, code)
        return Rewritten(renamed.replace(co_qualname=code.co_qualname), _REACHED.sub("", source))
    except Exception as error:  # malt trips over some valid Python. The function can still run as it is.
        return Problem("autograph.failed", {"function": name, "cause": f"{type(error).__name__}: {error}"})


def _transformed(tree: Definition, code: CodeType) -> Any:
    tree = _Prepare(tree, code).visit(tree)
    _note_statements(tree)
    for node in ast.walk(ast.fix_missing_locations(tree)):
        if hasattr(node, "lineno"):  # malt hands this note on to whatever it makes from the node.
            anno.setanno(node, anno.Basic.ORIGIN, _position(node))
    taken = dict.fromkeys(node.id for node in ast.walk(tree) if isinstance(node, ast.Name))
    info = transformer.EntityInfo(code.co_name, "", code.co_filename, (), {})
    options = converter.ProgramContext(converter.ConversionOptions(recursive=True, optional_features=None))
    context = transformer.Context(info, naming.Namer(taken), options)
    tree = PyToPy().initial_analysis(tree, context)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id == OPERATORS and anno.hasanno(node, _DEFINED):
            anno.delanno(node, _DEFINED)
    for stage in (functions, break_statements, continue_statements, return_statements):
        tree = stage.transform(tree, context)
    tree = _blocks_as_calls(tree, context)
    for stage in (conditional_expressions, logical_expressions, variables):
        tree = stage.transform(tree, context)
    return tree


def _blocks_as_calls(tree: Any, context: Any) -> Any:
    """malt puts every part of an `if`'s test or a `for`'s iterable at the statement, where all have one name."""

    def key(node: ast.AST, header: ast.expr) -> tuple[Any, str]:
        return anno.getanno(node, anno.Basic.ORIGIN, default=None), ast.unparse(header)

    statements = [node for node in ast.walk(tree) if isinstance(node, ast.If | ast.For)]
    headers = {key(node, _header(node)): _header(node) for node in statements}
    tree = control_flow.transform(tree, context)
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("if_stmt", "for_stmt"):
            node.args[0] = headers.get(key(node, node.args[0]), node.args[0])
    return tree


def _note_statements(tree: Definition) -> None:
    """Have each statement say that it was reached, so that a picture can tell which ones the trace took."""
    for node in list(ast.walk(tree)):
        for field in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, field, None), list):
                has_text = isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node)
                start = int(bool(has_text))
                block[start:] = [
                    each for statement in block[start:] for each in (_note(statement), statement)
                ]


def _note(statement: ast.stmt) -> ast.stmt:
    return _parsed_at(statement, f"{OPERATORS}.reached({statement.lineno}, {statement.col_offset})")


def _parsed_at(place: ast.AST, text: str) -> ast.stmt:
    (statement,) = ast.parse(text).body
    for part in ast.walk(statement):
        ast.copy_location(part, place)
    return statement


def _position(node: Any) -> tuple[Any, ...]:
    """Where a node is. For an `if` or a loop, that is its first line, as a traceback should show."""
    return node.lineno, node.col_offset, _header(node).end_lineno, _header(node).end_col_offset


def _header(node: Any) -> Any:
    return getattr(node, _HEADERS.get(type(node), ""), node)


class _Prepare(ast.NodeTransformer):
    """Our own changes to the tree, before malt's."""

    def __init__(self, function: Definition, code: CodeType) -> None:
        self._self = code.co_varnames[0] if "__class__" in code.co_freevars and code.co_argcount else None
        owners = code.co_qualname.split(".")
        classes = [
            owner
            for owner, inside in zip(owners, owners[1:], strict=False)
            if "<locals>" not in (owner, inside)
        ]
        self._private_prefix = f"_{classes[-1].lstrip('_')}" if classes else ""
        function.args.defaults, function.args.kw_defaults = [], [None] * len(function.args.kwonlyargs)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """`f(x)` becomes `ag__.callee(f)(x)`, so that the learner's own frame still makes the call."""
        if self._self and isinstance(node.func, ast.Name) and node.func.id == "super" and not node.args:
            node.args = [ast.Name("__class__", ast.Load()), ast.Name(self._self, ast.Load())]
        self.generic_visit(node)
        callee = ast.Attribute(ast.Name(OPERATORS, ast.Load()), "callee", ast.Load())
        node.func = ast.copy_location(ast.Call(callee, [node.func], []), node.func)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        """`self.__x` is short for `self._Class__x` only inside the class statement."""
        if node.attr.startswith("__") and not node.attr.endswith("__"):
            node.attr = self._private_prefix + node.attr
        return self.generic_visit(node)

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        """malt cannot read `except E as name`, so the handler's first statement binds the name instead."""
        self.generic_visit(node)
        if node.name is not None:
            binding = _parsed_at(node, f"{node.name} = {OPERATORS}.caught()")
            node.name, node.body = None, [binding, *node.body]
        return node

    def visit_For(self, node: ast.For | ast.While) -> ast.AST:
        first = node.body[0]
        call = first.value if isinstance(first, ast.Expr) else None
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith("set_loop_options"):
            names: list[ast.expr | None] = [ast.Constant(k.arg) if k.arg else None for k in call.keywords]
            keywords = ast.Dict(names, [keyword.value for keyword in call.keywords])
            options = {
                "directive": ast.Tuple([call.func, ast.Tuple(call.args, ast.Load()), keywords], ast.Load())
            }
            anno.setanno(node, anno.Basic.DIRECTIVES, {directives.set_loop_options: options})
            node.body[0] = ast.copy_location(ast.Pass(), first)
        return self.generic_visit(node)

    visit_While = visit_For


def _compiled(tree: Any, source: str, original: CodeType) -> CodeType:
    """The new function's code. It is compiled inside another, so that its free variables stay free."""
    (statement,) = ast.parse(source).body  # What malt builds is fit to print, but not to compile.
    parsed = statement.value if isinstance(statement, ast.Expr) else statement
    for made, fresh in ast_util.parallel_walk(tree, parsed):
        if isinstance(fresh, ast.AST) and isinstance(made, ast.AST):
            vars(fresh)["origin"] = anno.getanno(made, anno.Basic.ORIGIN, default=None)
    pending: list[tuple[ast.AST, Any]] = [(statement, vars(parsed)["origin"])]
    while pending:
        node, inherited = pending.pop()
        position = vars(node).pop("origin", None) or inherited
        vars(node).update(zip(_POSITION, position, strict=True))
        pending += [(child, position) for child in ast.iter_child_nodes(node)]
    module: Any = ast.parse(f"def enclosing({', '.join([OPERATORS, *original.co_freevars])}): pass")
    if isinstance(parsed, ast.FunctionDef):
        # Under its own name, a recursive call would not find the learner's binding.
        parsed.name = "converted"
    module.body[0].body = [statement]
    compiled = compile(module, original.co_filename, "exec", flags=__future__.annotations.compiler_flag)
    return _inner_code(_inner_code(compiled))


def _inner_code(code: CodeType) -> CodeType:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)][-1]


def _renamed(code: CodeType, own_names: set[str], owner: CodeType) -> CodeType:
    """malt makes a function of each block. In a traceback, it bears the name of the function around it."""
    if code.co_name in own_names or code.co_name.startswith("<"):
        owner = code
    constants = [
        _renamed(each, own_names, owner) if isinstance(each, CodeType) else each for each in code.co_consts
    ]
    qualified = code.co_qualname if owner is code else f"{owner.co_qualname}.<block>"
    return code.replace(co_name=owner.co_name, co_qualname=qualified, co_consts=tuple(constants))
