"""What a call's result was assigned to: `y`, `self.w`, `weights['out']`, or a name in the caller."""

import ast
import dis
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from flowlab.engine.origins.stacks import Site
from flowlab.explain.naming.source import Syntax, locate

ResultPath = tuple[int | str, ...]  # The indices and keys that lead from a value to the tensor inside it.

_REPEATED = ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.For, ast.While


class Target(NamedTuple):
    name: str
    is_global: bool


class _Fate(NamedTuple):
    """What one function does with a value: it names it, returns it, or both."""

    name: str | None = None
    returned: ResultPath | None = None


def target_of(sites: Sequence[Site], path: ResultPath = ()) -> Target | None:
    """The outermost name given to the part `path` of the value that was computed at `sites[0]`."""
    target = None
    for site in sites:
        syntax, _, node = locate(site)
        if site is not sites[0] and node is not None and not isinstance(node, ast.Call):
            break
        fate = _read_bytecode(site, path) if node is None else _follow(syntax, node, path)
        if fate.name is not None:
            target = Target(fate.name, site[0].co_name == "<module>")
        if fate.returned is None:
            break
        path = fate.returned
    return target


@lru_cache(maxsize=4096)
def _follow(syntax: Syntax, node: ast.AST, path: ResultPath) -> _Fate:
    """Climb from an expression to the statement that takes its value."""
    while not isinstance(node, ast.AugAssign):
        match parent := syntax.parents.get(node):
            case (
                ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target) | ast.NamedExpr(target=target)
            ):
                return _assigned(syntax, parent, target, path) if node is parent.value else _Fate()
            case ast.Return() | ast.Lambda():
                return _Fate(returned=path)
            case ast.Tuple(elts=items) | ast.List(elts=items):
                path = (items.index(node), *path)  # type: ignore[arg-type]
            case ast.Dict(keys=keys, values=values) if node in values:
                key = keys[values.index(node)]
                if not isinstance(key, ast.Constant) or not isinstance(key.value, int | str):
                    return _Fate()
                path = (key.value, *path)
            case ast.Subscript(slice=ast.Constant(value=index)) if path[:1] == (index,):
                path = path[1:]
            case ast.IfExp(test=test) if node is not test:
                pass
            case ast.ListComp(elt=item) if node is item:
                path = ()
            case _:
                return _Fate()
        node = parent
    return _assigned(syntax, node, node.target, path)


def _assigned(syntax: Syntax, statement: ast.AST, target: ast.expr, path: ResultPath) -> _Fate:
    while isinstance(target, ast.Tuple | ast.List):
        starred = any(isinstance(item, ast.Starred) for item in target.elts)
        if starred or not path or not isinstance(path[0], int) or path[0] >= len(target.elts):
            return _Fate()
        target, path = target.elts[path[0]], path[1:]
    name = ast.unparse(target)
    if name == "_":
        return _Fate()
    returned = _returned_as(syntax, statement, name)
    return _Fate(name + subscripts(path), None if returned is None else (*returned, *path))


def _returned_as(syntax: Syntax, statement: ast.AST, name: str) -> ResultPath | None:
    """Where in its function's result a local name ends up, if this statement is the last to assign it."""
    function = next((each for each in syntax.around(statement) if isinstance(each, _REPEATED)), None)
    if not isinstance(function, ast.FunctionDef):
        return None
    here = getattr(statement, "end_lineno", 0)
    later = [x for x in ast.walk(function) if isinstance(x, ast.Name) and x.id == name and x.lineno > here]
    if any(isinstance(use.ctx, ast.Store) for use in later):
        return None
    for use in later:
        match syntax.parents[use]:
            case ast.Return():
                return ()
            case ast.Tuple(elts=items) as parent if isinstance(syntax.parents[parent], ast.Return):
                return (items.index(use),)
    return None


def _read_bytecode(site: Site, path: ResultPath) -> _Fate:
    """With no source, as under `exec`, the instructions after the call still hold a plain name."""
    code, offset = site
    instructions = _instructions(code)
    start = bisect_right(instructions, offset, key=lambda instruction: instruction.offset)
    if instructions[start - 1].opname.startswith("UNPACK_"):  # As in `p, q = x`. Which of them is not known.
        return _Fate()
    following = instructions[start : start + 16]
    if following and following[0].opname == "UNPACK_SEQUENCE" and path and isinstance(path[0], int):
        following, path = following[1 + path[0] :], path[1:]
    match [(each.opname, each.argval) for each in following[:2]]:
        case [("RETURN_VALUE", _), *_]:
            return _Fate(returned=path)
        case [(store, name), *_] if store.startswith("STORE_") and name:
            return _Fate((name if isinstance(name, str) else name[0]) + subscripts(path))
        case [(_, str(owner)), ("STORE_ATTR", name)]:
            return _Fate(f"{owner}.{name}{subscripts(path)}")
    return _Fate()


@lru_cache(maxsize=256)
def _instructions(code: CodeType) -> list[dis.Instruction]:
    return [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]


def subscripts(path: ResultPath) -> str:
    return "".join(f"[{index!r}]" for index in path)
