"""Mistakes with `tf.function`: tracing again and again, and Python that runs only while tracing."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, SimpleNamespace
from typing import Any, NamedTuple

from flowlab.eager.autograph.source import definition_of
from flowlab.engine.origins.calls import Call, current_call
from flowlab.engine.tensors import Operand, Reference
from flowlab.explain.naming.names import called
from flowlab.messages import Problem, say
from flowlab.mistakes import reading, when
from flowlab.mistakes.call_stack import call_at
from flowlab.mistakes.clues import clue, defined
from flowlab.mistakes.warning import warn

TRACES_TO_WARN = 6
_RETRACED = {f"function.new_{each}": f"warnings.retraced_{each}" for each in ("value", "shape", "object")}
_EARLY_CALLS = 32  # Each of these is checked, and from then on one in as many.
_CALLS_WATCHED = 1024  # After these, a call of a trace is as quick as if nobody had looked.
_MOST_HELPERS = 10
_CHANGING = re.compile(
    r"(np|numpy)\.random\.(?!seed|RandomState|default_rng)\w+|random\.(?!seed)\w+|time\.time"
)
_ON_PURPOSE = re.compile("trac", re.IGNORECASE)  # Counting traces is the usual way to watch them.

_first_traces: Counter[Any] = Counter()


class _StateUse(NamedTuple):
    """Python state that a function's body changes or reads, or a call that gives a new value each time."""

    kind: str  # "changes", "reads", "draws" or "steps".
    node: ast.expr
    function: Any
    owner: Any  # Of a method.

    def state(self) -> Any:
        """Something that compares unequal once the state has changed, or None for state that is not followed."""
        value = reading.value_of(self.node, _scope(self.function, self.owner))
        if type(value) in (list, dict, set):
            return len(value) if self.kind == "changes" else None
        if isinstance(value, Operand) and self.kind == "reads":
            return value.ref()
        return value if type(value) in (int, float, bool) else None

    @property
    def call(self) -> Call:
        code = self.function.__code__
        offsets = (start for start, _, line in code.co_lines() if line == self.node.lineno)
        return call_at((code, next(offsets, 0)))

    @property
    def name(self) -> str:
        return ast.unparse(self.node)


def draws_of(python_function: Any) -> list[tuple[str, Call]]:
    """What a function calls that gives a new value each time, and where."""
    return [(use.name, use.call) for use in _uses(python_function) if use.kind == "draws"]


@when.each_trace
def watch_trace(function: Any, reasons: list[Problem]) -> Iterator[None]:
    """What a function does with Python state, and whether tracing changes that state."""
    before = [(use, use.state()) for use in _uses(function.python_function)]
    yield
    changed = [use for use, old in before if use.kind == "changes" and use.state() != old]
    written = {use.name for use, _ in before if use.kind == "changes"}
    followed = ((use, old) for use, old in before if use.kind == "reads" and old is not None)
    read = [(use, old) for use, old in followed if old == use.state() and use.name not in written]
    _check_retracing(function, reasons, [old for _, old in read])
    _watch_calls(function, [*changed, *(use for use, _ in before if use.kind in ("draws", "steps"))], read)


def _check_retracing(function: Any, reasons: list[Problem], read: list[Any]) -> None:
    call, code = current_call(), getattr(function.python_function, "__code__", None)
    if code is None or called(call) == "get_concrete_function":
        return
    causes = {(x.key, x.facts["argument"].partition("[")[0]): 1 for x in reasons if x.key in _RETRACED}
    counts = vars(function.traces[0]).setdefault("retraces", Counter())
    counts.update(causes)
    if frequent := [each for each in causes if counts[each] == TRACES_TO_WARN - 1]:
        facts = {"function": function.name, "count": len(function.traces)}
        text = " ".join(say(_RETRACED[key], argument=argument, **facts) for key, argument in frequent)
        warn("retraced", call, text, defined(code, function.name))
    elif reasons[0].key == "function.first_trace" and not hasattr(function.python_function, "__self__"):
        # A function that closes over other things each time is a different function each time.
        captured = [x.key for x in function.traces[0].graph.captures]
        key = code, *call.sites, *captured, *(each for each in read if not isinstance(each, Reference))
        _first_traces[key] += not code.co_freevars or bool(captured)
        if _first_traces[key] == 2 * TRACES_TO_WARN:
            text = say("warnings.function_in_loop", function=function.name)
            warn("retraced", call, text, defined(code, function.name))


def _watch_calls(function: Any, frozen: list[_StateUse], read: list[tuple[_StateUse, Any]]) -> None:
    """Only a second call of the trace can differ from plain Python, so stand in for its `apply` for a while."""
    trace, name, calls = function.traces[-1], function.name, 0

    def apply(*args: Any) -> Any:
        nonlocal calls
        calls += 1
        if calls > 1 and (calls <= _EARLY_CALLS or calls % _EARLY_CALLS == 0):
            stale = [(use, old) for use, old in read if use.state() not in (old, None)]
            if frozen or stale or calls >= _CALLS_WATCHED:
                vars(trace).pop("apply", None)
                for use, old in [*((use, None) for use in frozen), *stale][:1]:
                    _warn_of_state(use, old, name)
        return type(trace).apply(trace, *args)

    if frozen or read:
        trace.apply = apply


def _warn_of_state(use: _StateUse, old: Any, function: str) -> None:
    kind = "reads_tensor" if isinstance(old, Reference) else use.kind
    text = say(f"warnings.trace_{kind}", function=function, name=use.name, old=old)
    warn("side effect", use.call, text, clue(current_call(), "no_trace"))


def _uses(python_function: Any) -> Iterator[_StateUse]:
    """What a function and the learner's helpers that it calls do with Python state."""
    pending, seen = [python_function], set[Any]()
    while pending and len(seen) < _MOST_HELPERS:
        callee = pending.pop()
        function = getattr(callee, "__func__", callee)
        if not isinstance(function, FunctionType) or function in seen:
            continue
        seen.add(function)
        definition, owner = definition_of(function.__code__), getattr(callee, "__self__", None)
        scope = _scope(function, owner)
        for node in () if definition is None else _certain(definition):
            if isinstance(node, ast.Call):
                helper = reading.value_of(node.func, scope)
                pending += [helper] if getattr(helper, "__globals__", None) is function.__globals__ else []
            if (use := _use(node) or _draw(node, scope)) is None or _ON_PURPOSE.search(ast.unparse(use[1])):
                continue
            if use[0] != "steps" or _is_pythons_iterator(reading.value_of(use[1], scope)):
                yield _StateUse(*use, function, owner)


def _draw(node: ast.AST, scope: Any) -> tuple[str, ast.expr] | None:
    match node:
        case ast.Call(func=ast.Attribute(value=owner) as method):
            module = type(reading.value_of(owner, scope)).__module__
            return ("draws", method) if module.startswith(("numpy.random", "random")) else None
    return None


def _is_pythons_iterator(value: Any) -> bool:
    return isinstance(value, Iterator) and not type(value).__module__.startswith("flowlab.")


def _scope(function: FunctionType, owner: Any) -> Any:
    """Stands in for its frame: its own names, and the present values of those that it shares with the one around it."""
    code = function.__code__
    values = dict.fromkeys(code.co_varnames + code.co_cellvars + code.co_freevars, reading.UNKNOWN)
    if owner is not None and code.co_argcount:
        values[code.co_varnames[0]] = owner
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # It has no value yet.
            values[name] = cell.cell_contents
    return SimpleNamespace(f_globals=function.__globals__, f_locals=values)


def _certain(definition: ast.FunctionDef | ast.Lambda) -> Iterator[ast.AST]:
    """The nodes of a body, without inner functions and without what is done once to set things up."""
    pending: list[ast.AST] = list(definition.body) if isinstance(definition.body, list) else [definition.body]
    while pending:
        node = pending.pop(0)
        is_guard = isinstance(node, ast.If) and re.search(r"\bnot\b|None|== 0", ast.unparse(node.test))
        is_setup = is_guard or reading.word_of(node) in ("Variable", "print")
        if not (is_setup or isinstance(node, reading.SCOPES)):
            yield node
            pending += ast.iter_child_nodes(node)


def _use(node: ast.AST) -> tuple[str, ast.expr] | None:
    match node:
        case ast.AugAssign(target=target) | ast.Assign(targets=[target], value=ast.BinOp()):
            return "changes", target
        case ast.Call(func=ast.Attribute(value=target, attr="append" | "extend" | "add" | "insert")):
            return "changes", target
        case ast.Call(func=function) if _CHANGING.fullmatch(ast.unparse(function)):
            return "draws", function
        case ast.Call(func=ast.Name(id="next"), args=[iterator]):
            return "steps", iterator
        case ast.Name(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()) | ast.Subscript(ctx=ast.Load()):
            return "reads", node
    return None
