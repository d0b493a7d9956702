"""Errors whose cause is in how a dataset, a stack of cells or a loop was put together, some lines earlier."""

import ast
import re

from flowlab.data.ops import GET_NEXT
from flowlab.engine import nest
from flowlab.engine.planner import ancestors
from flowlab.engine.tensors import Operand, SymbolicTensor, Tensor
from flowlab.explain.naming.names import called
from flowlab.explain.naming.source import SourcePlace, written_at
from flowlab.mistakes import reading
from flowlab.mistakes.call_stack import learners_entries
from flowlab.mistakes.clues import clue
from flowlab.mistakes.diagnosis import Diagnosis, examines

_TOO_MANY_PARTS = re.compile(r"takes (\d+) positional arguments? but (\d+) were given")


@examines("layers.needs_batch", "math.not_a_matrix")
def blame_unbatched(diagnosis: Diagnosis) -> bool:
    """Whether an operand lacks an axis because it is one element of a dataset that was never batched."""
    for name, value in diagnosis.names(Operand):
        if places := _unbatched_sources(diagnosis, name, value.edge):
            diagnosis.replace_advice("errors.unbatched", name=name)
            diagnosis.clues += clue(places[-1], "dataset")
            return True
    return False


def _unbatched_sources(diagnosis: Diagnosis, name: str, edge: Tensor) -> list[SourcePlace]:
    here, places = diagnosis.written, list[SourcePlace]()
    if isinstance(edge, SymbolicTensor):
        stages = [op for op in ancestors([edge.op]) if op.has("makes_dataset")]
        is_unbatched = edge.op.definition is GET_NEXT and not any(op.has("batches") for op in stages)
        return [place for op in stages if is_unbatched and (place := written_at(op.call))]
    for loop in here.enclosing(ast.For):
        specs = getattr(diagnosis.value(loop.iter), "element_spec", None)
        is_whole = specs is not None and all(x.shape.is_fully_defined() for x in nest.flatten(specs))
        if is_whole and name in reading.targets_of(loop):
            places += [place for place, _ in here.assignments(ast.unparse(loop.iter))]
    return places


def examine_mapped_function(diagnosis: Diagnosis) -> bool:
    """Whether a dataset gave the parts of an element to a function that takes the element whole."""
    counts, word = _TOO_MANY_PARTS.search(diagnosis.text), called(diagnosis.call)
    is_mapping = diagnosis.call.function.startswith("Dataset") and word in ("map", "filter", "flat_map")
    # If the function began, it made a wrong call of its own.
    has_begun = learners_entries(diagnosis.traceback)
    if not counts or not is_mapping or has_begun or f".{word}() " in diagnosis.text:
        return False
    diagnosis.key = "arguments.misfit"
    diagnosis.reword("errors.element_in_parts", function=word, count=counts[2], takes=counts[1])
    return True


@examines("layers.cell_reused")
def _repeated_cell(diagnosis: Diagnosis) -> None:
    """`MultiRNNCell([cell] * 2)` fails only when the stack is first used."""
    if not (here := diagnosis.written):
        return
    statements = [found for name, _ in diagnosis.names() for found in here.assignments(name)[-1:]]
    for place, statement in [(here.place(here.node), here.node), *statements]:
        for stack in reading.within(statement, ast.Call):
            if reading.word_of(stack) == "MultiRNNCell" and (repeated := _repetition(stack.args[:1], here)):
                name, count = repeated
                diagnosis.reword("errors.cell_repeated", name=name)
                diagnosis.clues += clue(place, "cause")
                if recipe := _recipe(diagnosis, name, here):
                    code = f"[{recipe} for _ in range({count})]"
                    diagnosis.suggest("errors.write_this", code=code)
                    diagnosis.rewrite(here, {stack.args[0]: code})
                return


def _repetition(args: list[ast.expr], here: reading.Excerpt) -> tuple[str, str] | None:
    """The name that a list repeats, and how often."""
    match args:
        case [ast.BinOp(left=ast.List(elts=[ast.Name(id=name)]), op=ast.Mult(), right=count)]:
            return name, here.text(count)
        case [ast.ListComp(elt=ast.Name(id=name), generators=[ast.comprehension(iter=turns)])]:
            counts = here.at(turns).args if here.at(turns).callee == "range" else []
            return (name, here.text(counts[0])) if len(counts) == 1 else None
        case [ast.List(elts=[ast.Name(id=name), *others])] if {name} == set(map(ast.unparse, others)):
            return name, str(len(others) + 1)
    return None


def _recipe(diagnosis: Diagnosis, name: str, here: reading.Excerpt) -> str | None:
    """The expression that made a cell, unless it wraps another, which the copies would still share."""
    match here.assignments(name)[-1:]:
        case [(_, ast.Assign(value=ast.Call() as call))]:
            given = reading.named_values(call, diagnosis.frame)
            if not any(hasattr(type(x), "zero_state") for _, x in given):
                return here.text(call)
    return None


@examines("graph.out_of_subgraph")
def _escaped(diagnosis: Diagnosis) -> None:
    element, here = diagnosis.facts["element"], diagnosis.written
    if getattr(element.graph, "is_function", False):
        diagnosis.reword("errors.escaped", function=element.graph.name)
    for name, held in diagnosis.names(list):
        if any(each is element for each in held):
            if not element.graph.is_function and element.graph.name == "body":
                diagnosis.reword("errors.list_in_loop", name=name)
            fills = (here.place(x) for x in here.anywhere(ast.Call) if here.at(x).callee == f"{name}.append")
            diagnosis.clues += clue(next(fills, None), "cause")
