"""Mistakes in how eager code reads a dataset. Each is looked for when a pass begins."""

import ast
import re
from collections.abc import Iterator

from flowlab.data.ops import REPEAT, TAKE
from flowlab.data.stages import INFINITE
from flowlab.engine.nodes import Node
from flowlab.engine.origins.calls import Call
from flowlab.explain.naming.source import learner_sites, locate
from flowlab.messages import say
from flowlab.mistakes import loops, reading, when
from flowlab.mistakes.call_stack import call_now
from flowlab.mistakes.clues import clue
from flowlab.mistakes.links import Link, length_of, link_of
from flowlab.mistakes.silent import datasets
from flowlab.mistakes.warning import warn

RESTARTS_TO_WARN = 3

_WRAPPERS = ("enumerate", "tqdm", "iter", "as_numpy_iterator")
_ITERATORS = ("iter", "as_numpy_iterator", "enumerate", "zip", "make_one_shot_iterator")
_JOINING = re.compile("(as)?array|concat(enate)?|[hv]?stack|argmax|numpy|ravel")
_COMPARING = ("equal", "zip", "confusion_matrix", "classification_report", "update_state", "scatter")

_Loop = ast.For | ast.comprehension


def _reader(call: Call) -> reading.Excerpt:
    """The source that asked for an iterator. Unlike a call, it may be a `for` or a comprehension."""
    for syntax, position, found in map(locate, learner_sites(call)[:1]):
        nodes = (node for node in syntax.parents if isinstance(node, ast.expr | ast.For))
        placed = (x for x in nodes if (x.lineno, x.end_lineno, x.col_offset, x.end_col_offset) == position)
        if node := found or next(placed, None):
            return reading.Excerpt(call, syntax, node)
    return reading.NO_SOURCE


def _loop_over(here: reading.Excerpt) -> _Loop | None:
    """The loop that takes every element."""
    node = here.node
    if isinstance(node, ast.For):
        return node
    if isinstance(node, reading.COMPREHENSIONS):
        return node.generators[0]
    for outer in here.around():
        if isinstance(outer, _Loop) and outer.iter is node:
            return outer
        if reading.word_of(outer) not in _WRAPPERS:
            break
        node = outer
    return None


@when.eager_pass_begins
def check_endless(start: Node, dataset: Link) -> None:
    if length_of(start.inputs[0]) != INFINITE:
        return
    here = _reader(start.call)
    loop, word = _loop_over(here), reading.word_of(here.node)
    if isinstance(loop, ast.comprehension):
        is_endless = not isinstance(here.at(loop).parent, ast.GeneratorExp)
    elif loop is not None:
        is_endless = not loops.can_be_left(loop)
    else:
        is_endless = (reading.word_of(here.parent) if word in _WRAPPERS else word) == "list"
    if is_endless and word != "zip" and not here.enclosing(ast.Try) and (repeat := dataset.nearest(REPEAT)):
        text = say("data_warnings.endless", name=dataset.name)
        warn("endless", start.call, text, clue(repeat.call, "repeated"))


@when.eager_pass_begins
def check_restart(start: Node, dataset: Link) -> None:
    """`next(iter(dataset))` in a training loop."""
    here = reading.excerpt(start.call)
    use = getattr(here.parent, "attr", None) or reading.word_of(here.parent)
    if reading.word_of(here.node) not in _ITERATORS or use not in ("next", "get_next"):
        return
    key = loops.site_key(start.call)
    dataset.notes[key] = dataset.notes.get(key, 0) + 1
    if dataset.notes[key] == RESTARTS_TO_WARN and dataset.begins_with_a_part():
        for loop in loops.around(call_now(), certain=True)[:1]:
            if loops.trains_on(here, loop) and not loops.is_experiment(loop):
                warn("restart", start.call, say("data_warnings.first_batch", name=dataset.name))


@when.eager_pass_begins
def check_spent(start: Node, dataset: Link) -> None:
    """One iterator, made before a loop whose every turn reads it to the end."""
    if length_of(start.inputs[0]) == INFINITE or _repeats(dataset):
        return
    match (here := reading.excerpt(start.call)).statement:
        case ast.Assign(targets=[ast.Name(id=name)], value=value) if reading.word_of(value) in _ITERATORS:
            for inner in _loops_over_name(name, here):
                if _runs_again(here.at(inner), name):
                    text = say("data_warnings.spent_iterator", iterator=name, name=dataset.name)
                    warn("spent", here.at(inner), text, clue(start.call, "made", name=name))


def _repeats(dataset: Link) -> bool:
    links = dataset.upstream(until=[TAKE])
    return any(link.definition is REPEAT and (link.count or -1) < 0 for link in links)


def _loops_over_name(name: str, made: reading.Excerpt) -> Iterator[ast.For]:
    """Those that come before the name is given to something else."""
    spellings = name, f"enumerate({name})", f"tqdm({name})"
    for node in made.onwards():
        if node is not made.statement and name in reading.targets_of(node):
            return
        if isinstance(node, ast.For) and ast.unparse(node.iter) in spellings:
            yield node


def _runs_again(inner: reading.Excerpt, name: str) -> bool:
    outer = inner.parent
    if not isinstance(outer, ast.For) or inner.node not in outer.body:
        return False
    is_once = ast.unparse(outer.iter) == "range(1)" or not loops.header(outer)[1]
    return not (is_once or name in reading.assigned_in(outer) or loops.can_be_left(inner.node))


@when.eager_pass_begins
def check_pythons_zip(start: Node, dataset: Link) -> None:
    if (here := reading.excerpt(start.call)).callee == "zip":
        stages = [getattr(here.value(part), "__dict__", {}).get("_stage") for part in here.args]
        links = [link for stage in stages if stage is not None and (link := link_of(stage))]
        if len(links) == len(stages):
            datasets.check_partners(links, start.call)


@when.eager_pass_begins
def check_columns(start: Node, dataset: Link) -> None:
    """Labels gathered in one pass and predictions in another, each in an order of its own, and then compared."""
    if (shuffle := dataset.reshuffler()) is None:
        return
    loop = _loop_over(here := _reader(start.call))
    if loop is None or not isinstance(loop.target, ast.Tuple):
        return
    holder = here.syntax.parents[loop] if isinstance(loop, ast.comprehension) else loop
    read = reading.names_in(holder)
    used = {n for n, part in enumerate(loop.target.elts) if reading.assigned_in(part) & read}
    gathered = _gathered(here.at(holder))
    for earlier_used, earlier, call in dataset.notes.setdefault("columns", []):
        if used and earlier_used and not used & earlier_used and _meet(earlier, gathered, here):
            facts = {"name": dataset.name, "first": min(earlier), "second": min(gathered)}
            clues = clue(shuffle.call, "shuffled") + clue(call, "reads_dataset")
            warn("partners", start.call, say("data_warnings.columns_apart", **facts), clues)
    dataset.notes["columns"].append((used, gathered, start.call))


def _gathered(loop: reading.Excerpt) -> set[str]:
    """The names of the lists or arrays in which a loop leaves something for each element."""
    if isinstance(loop.node, ast.For):
        methods = (loop.at(node).callee.rpartition(".") for node in reading.within(loop.node, ast.Call))
        return {owner for owner, _, method in methods if owner and method in ("append", "extend")}
    is_whole = all(_JOINING.fullmatch(reading.word_of(node)) for node in loop.enclosing(ast.Call))
    return set(map(ast.unparse, getattr(loop.statement, "targets", ()))) if is_whole else set()


def _meet(first: set[str], second: set[str], here: reading.Excerpt) -> bool:
    """Whether the source pairs the elements of two such lists."""

    def holds(node: ast.AST, names: set[str]) -> bool:
        if isinstance(node, ast.Call) and _JOINING.fullmatch(reading.word_of(node)):
            return any(holds(x, names) for x in (*node.args[:1], getattr(node.func, "value", node.func)))
        return reading.is_one_of(node, names)

    for node in ast.walk(here.scope):
        word = reading.word_of(node)
        pairs = word in _COMPARING or word.endswith(("_score", "_error", "accuracy"))
        if pairs or isinstance(node, ast.Compare | ast.BinOp):
            parts = list(ast.iter_child_nodes(node))
            if all(any(holds(part, names) for part in parts) for names in (first, second)):
                return True
    return False
