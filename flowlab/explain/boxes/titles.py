"""What each box is called: the learner's own name for it, and under that, what it is."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from flowlab.engine.nodes import Operation
from flowlab.engine.origins.enclosures import Enclosure
from flowlab.explain.boxes.stints import Stint
from flowlab.explain.naming.names import called, function_word
from flowlab.explain.naming.source import locate
from flowlab.explain.naming.targets import target_of
from flowlab.scene.numbers import shorten

LONGEST_TITLE = 24
_CALL_METHODS = "__call__", "call", "forward", "apply"


class Title(NamedTuple):
    """`choices` come best first. The last is numbered if none tells the box from its neighbours."""

    choices: list[str]
    subtitle: str = ""
    word: str = ""  # The function's name, which is its subtitle if it goes by another.


def title_of(stints: Sequence[Stint], *, is_layer: bool, is_shared: bool) -> Title:
    """The title of a box that stands for some calls, layers and scopes.

    A single layer goes by its result, as in `fc1 = dense(x)`. A whole network goes by its function.
    """
    scopes = [stint.name for stint in stints if stint.kind == "scope"]
    calls = [stint for stint in stints if stint.kind in ("call", "layer")]
    if not calls:
        return Title(scopes)
    first, node = calls[0], _call_at(calls[0])
    enclosures = [stint.enclosure for stint in calls if stint.enclosure]
    given = [each.name for each in enclosures if each.is_named] or scopes or _name_argument(node)
    subtitle = enclosures[0].subtitle if enclosures else ""
    if (held := _object_name(first, node)) is not None:
        name = given[0] if given else held
        applied = _with_arguments(name, node) if is_shared else []
        return Title([name, *applied, name], subtitle or _class_of(first))
    word = _function_name(calls, node)
    targets = _target(first)
    choices = [*targets, word] if is_layer else [word, *targets]
    applied = _with_arguments(word, node) if is_shared or not is_layer else []
    return Title([*given, *choices, *applied, *(given or [word])], subtitle, word)


def told_apart(titles: Sequence[Title]) -> list[str]:
    """A different label for each of some boxes that lie side by side."""
    left = [list(title.choices) for title in titles]
    while True:
        counts = Counter(choices[0] for choices in left)
        tied = [choices for choices in left if counts[choices[0]] > 1 and choices[1:]]
        if not tied:
            break
        for choices in tied:
            del choices[0]
    labels, numbers = [], defaultdict[str, int](int)
    for label, *_ in left:
        stem = label
        while counts[stem] > 1 and (label == stem or label in counts):
            numbers[stem] += 1
            label = f"{stem}_{numbers[stem]}"
        labels.append(label)
    return labels


def _call_at(stint: Stint) -> ast.Call | None:
    node = None if stint.site is None else locate(stint.site).node
    return node if isinstance(node, ast.Call) else None


def _name_argument(node: ast.Call | None) -> list[str]:
    keywords = () if node is None else node.keywords
    values = (each.value for each in keywords if each.arg in ("name", "scope"))
    return [each.value for each in values if isinstance(each, ast.Constant) and isinstance(each.value, str)]


def _target(stint: Stint) -> list[str]:
    """The name that its result was given, unless that only carries a value along, as in `x = dense(x)`."""
    target = None if stint.site is None else target_of([stint.site])
    if stint.site is None or target is None:
        return []
    syntax, _, node = locate(stint.site)
    scope = next((x for x in syntax.around(node) if isinstance(x, ast.FunctionDef | ast.Module)), None)
    # `conv1` is the layer's name even if `conv1 = pool(conv1)` follows.
    is_reused = _assignments(scope)[target.name] > 1 and not re.search(r"\d", target.name)
    return [] if is_reused or is_argument(target.name, stint) else [target.name.removeprefix("self.")]


def is_argument(name: str, stint: Stint) -> bool:
    node = _call_at(stint)
    return node is not None and any(isinstance(each, ast.Name) and each.id == name for each in ast.walk(node))


@lru_cache(maxsize=128)
def _assignments(scope: ast.AST | None) -> Counter[str]:
    """How many statements of a function or a module assign each name."""
    counts = Counter[str]()
    pending = [] if scope is None else list(ast.iter_child_nodes(scope))
    for node in pending:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            counts[node.id] += 1
        elif not isinstance(node, ast.FunctionDef | ast.ClassDef):
            pending += ast.iter_child_nodes(node)
    return counts


def _with_arguments(name: str, node: ast.Call | None) -> list[str]:
    """One network, called on different things: `critic(real)` and `critic(fake)`."""
    first = node.args[0] if node is not None and node.args else None
    text = f"{name}({ast.unparse(first)})" if isinstance(first, ast.Name | ast.Call) else ""
    return [text] if 0 < len(text) <= LONGEST_TITLE else []


def _function_name(calls: Sequence[Stint], node: ast.Call | None) -> str:
    first = calls[0]
    if first.enclosure is not None:
        return first.enclosure.name
    if isinstance(first.holder, Operation) and first.kind == "layer":
        word = function_word(first.holder.call)
        scope = first.holder.name.removeprefix(f"{first.holder.call.scope}/").partition("/")[0]
        return scope if scope.startswith(f"{word}_") else word
    if first.holder is not None and first.kind == "layer":
        return function_word(first.holder.call)
    names = [stint.code.co_name if stint.code else stint.name for stint in calls]
    written = "" if node is None else ast.unparse(node.func).rpartition(".")[2]
    is_written = written.isidentifier() and (written in names or names[0] == "<lambda>")
    return written if is_written else _class_of(first) or names[0].strip("<>")


def _class_of(stint: Stint) -> str:
    *owners, name = (stint.code.co_qualname if stint.code else stint.name).split(".")
    return owners[-1] if name in _CALL_METHODS and owners and owners[-1] != "<locals>" else ""


def _object_name(stint: Stint, node: ast.Call | None) -> str | None:
    """What the learner's code calls the object that was called. None if it was a function."""
    enclosure = stint.enclosure
    if enclosure is not None:
        if held := _attribute_name(enclosure):
            return held
        if not enclosure.levels and called(enclosure.call) not in _CALL_METHODS:
            return None
    elif (stint.code.co_name if stint.code else stint.name) not in _CALL_METHODS:
        return None
    callee = None if node is None else node.func
    if isinstance(callee, ast.Attribute) and callee.attr in _CALL_METHODS:
        callee = callee.value
    if not isinstance(callee, ast.Name | ast.Attribute | ast.Subscript):
        return None
    text = ast.unparse(callee).removeprefix("self.")
    for turn in stint.turns:
        text = with_counter(text, turn.variable, turn.key)
    return None if text == "self" else shorten(text, LONGEST_TITLE)


def with_counter(text: str, variable: str, value: object) -> str:
    """`xs[t]` as it is in one turn: `xs[2]`."""
    if not variable or not isinstance(value, int):
        return text
    return re.sub(rf"(?<=[\[,]) ?{re.escape(variable)}(?=[\],])", str(value), text)


def _attribute_name(enclosure: Enclosure) -> str:
    """Where the enclosing layer keeps this one: `fc1`, `blocks[2]`."""
    outer = enclosure.outer
    while outer is not None and outer.kind != "layer":
        outer = outer.outer
    layer = enclosure.layer and enclosure.layer()
    owner = outer and outer.layer and outer.layer()
    if layer is None or owner is None:
        return ""
    return next((path for path, held in attributes_of(owner) if held is layer and path[0] != "_"), "")


def attributes_of(owner: object) -> list[tuple[str, Any]]:
    """What an object holds, in its attributes and in the lists and dicts among them, each with its path."""
    found = []
    pending = list(getattr(owner, "__dict__", {}).items())
    seen = set()
    for path, value in pending:
        if not isinstance(value, list | tuple | Mapping):
            found.append((path, value))
        elif id(value) not in seen:
            seen.add(id(value))
            items = value.items() if isinstance(value, Mapping) else enumerate(value)
            pending += [(f"{path}[{key!r}]", x) for key, x in items if not isinstance(x, int | float | str)]
    return found
