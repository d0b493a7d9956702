"""Why an op could not be built or computed: a closer look at shapes, dtypes, and Python used on a graph."""

import ast
import inspect
import math
from typing import Any

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.context import context
from flowlab.engine.modes import get_default_graph
from flowlab.engine.static_values import constant_value
from flowlab.engine.tensors import Operand, SymbolicTensor, Tensor
from flowlab.explain.naming.names import called
from flowlab.mistakes import reading
from flowlab.mistakes.clues import clue
from flowlab.mistakes.diagnosis import Diagnosis, examines
from flowlab.mistakes.errors import missing, pipelines
from flowlab.mistakes.errors.run_errors import explain_none, explain_overwritten
from flowlab.mistakes.silent import gradients

_BUILT_INS = {"max": "maximum", "min": "minimum", "sum": "reduce_sum", "float": "cast", "int": "cast"}


@examines("dispatch.wrong_kind")
def _wrong_kind(diagnosis: Diagnosis) -> None:
    if any(reading.within(diagnosis.written.node, ast.Div)) and diagnosis.facts["x"].dtype.is_floating:
        diagnosis.suggest("errors.true_division")
    elif diagnosis.facts["dtype"] == "string":  # No cast takes text.
        diagnosis.replace_advice("errors.text_to_number")


@examines("values.wrong_dtype")
def _wrong_literal(diagnosis: Diagnosis) -> None:
    """A literal takes the dtype of the tensor beside it, which the engine's sentence does not name."""
    is_assigned = called(diagnosis.call).startswith("assign")
    key = "errors.literal_assigned" if is_assigned else "errors.literal_beside"
    for _, value in diagnosis.names(Operand):
        if value.dtype.base_dtype.name == diagnosis.facts["dtype"]:
            diagnosis.reword(key, tensor=value)
            diagnosis.blame(value)
            return


@examines("values.not_a_dtype")
def _not_a_dtype(diagnosis: Diagnosis) -> None:
    here, word = diagnosis.written, called(diagnosis.call)
    if word == "placeholder" and diagnosis.facts["value"].startswith(("[", "(")):
        diagnosis.replace_advice("errors.dtype_first")
        if len(here.args) == 2:
            diagnosis.swap(here, *here.args)
        elif here.args and not here.keyword("dtype"):
            diagnosis.rewrite(here, {here.args[0]: f"tf.float32, {here.text(here.args[0])}"})
    elif word in ("zeros", "ones") and len(here.args) > 1:
        diagnosis.replace_advice("errors.sizes_in_a_list", sizes=", ".join(map(here.text, here.args)))


@examines("nn.image_rank", "layers.input_rank", "summary.not_images")
def _not_images(diagnosis: Diagnosis) -> None:
    """A batch of images that lacks its channels, or whose pixels are in one row."""
    given = (x for x in (*context.arguments[0], *context.arguments[1].values()) if isinstance(x, Operand))
    operand = diagnosis.facts.get("x", next(given, None))
    if pipelines.blame_unbatched(diagnosis) or operand is None or diagnosis.facts.get("rank", 4) != 4:
        return
    match operand.dims:
        case (_, int(height), int(width)) if width not in (1, 3):
            diagnosis.suggest("errors.add_channel", x=operand, height=height, width=width)
        case (_, int(pixels)) if (side := math.isqrt(pixels)) ** 2 == pixels:
            diagnosis.suggest("errors.add_channel", x=operand, height=side, width=side)


@examines("variables.item_assignment")
def _item_assignment(diagnosis: Diagnosis) -> None:
    here = diagnosis.written
    match here.node, here.parent:
        case ast.Subscript(), ast.Assign(value=given):
            value = here.text(given)
        case ast.Subscript() as part, ast.AugAssign(op=op, value=given):
            value = ast.unparse(ast.BinOp(part, op, given))
        case _:
            return
    is_symbolic = isinstance(diagnosis.facts["variable"].edge, SymbolicTensor)
    needs_run = is_symbolic and not get_default_graph().building_function
    key = "errors.write_and_run" if needs_run else "errors.write_this"
    diagnosis.replace_advice(key, code=f"{here.text(here.node)}.assign({value})")


@examines("shapes.unknown_size")
def _unknown_size(diagnosis: Diagnosis) -> None:
    for _, x in diagnosis.names(Operand):
        if None in (x.dims or ()):
            shape, axis = shapes.spell(x.dims), x.dims.index(None)
            diagnosis.reword("errors.unknown_size", tensor=x, shape=shape, axis=axis)
            diagnosis.blame(x)
            return


@examines("variables.unknown_shape")
def _unknown_shape(diagnosis: Diagnosis) -> None:
    diagnosis.suggest("errors.variable_per_batch")


@examines("dispatch.not_a_variable")
def _not_a_variable(diagnosis: Diagnosis) -> None:
    diagnosis.suggest("errors.keep_a_variable")


@examines("indexing.too_many")
def _too_many_indices(diagnosis: Diagnosis) -> None:
    here = diagnosis.written
    if isinstance(here.node, ast.Subscript) and not isinstance(here.node.slice, ast.Tuple):
        diagnosis.suggest("errors.list_as_index", indices=here.text(here.node.slice))


@examines("ops.constant_of_tensor")
def _blame_symbolic(diagnosis: Diagnosis) -> None:
    for name, value in diagnosis.names(Operand)[:1]:
        diagnosis.suggest("errors.is_symbolic", name=name)
        diagnosis.blame(value)


@examines("tape.used_up")
def _tape_used_up(diagnosis: Diagnosis) -> None:
    tape, loops = context.arguments[0][0], diagnosis.written.enclosing(ast.For, ast.While)
    diagnosis.clues += clue(tape.call, "tape")
    if loops and (opened := reading.excerpt(tape.call)) and loops[0] not in opened.around():
        diagnosis.suggest("errors.tape_in_loop")


@examines("tape.not_a_tensor")
def _not_a_tensor(diagnosis: Diagnosis) -> None:
    for name, value in diagnosis.names():
        if type(value).__name__ == diagnosis.facts["given"]:
            if value is None:
                explain_none(diagnosis)
            else:
                diagnosis.reword("errors.tape_given_value", name=name)
            return


@examines("dispatch.mixed_dtypes")
def _mixed_dtypes(diagnosis: Diagnosis) -> None:
    by_dtype = {diagnosis.facts[f"{side}_dtype"]: diagnosis.facts[side] for side in "xy"}
    if "string" in by_dtype:
        diagnosis.replace_advice("errors.text_to_number")
    elif by_dtype.keys() == {"float32", "float64"}:
        diagnosis.suggest("errors.float64")
    elif by_dtype.keys() == {"int32", "int64"}:
        diagnosis.suggest("errors.int64")
    elif by_dtype.keys() == {"int32", "float32"}:
        diagnosis.suggest("errors.whole_numbers", integer=by_dtype["int32"])


@examines("tensors.as_array", "tensors.as_number", "tensors.as_bool", "tensors.iterated")
def _used_as_value(diagnosis: Diagnosis) -> None:
    """NumPy, `math` or a built-in function was given a symbolic tensor."""
    node, tensor = diagnosis.written.node, diagnosis.facts["tensor"]
    word = reading.word_of(node)
    if word == "numpy":
        diagnosis.reword("errors.variable_in_graph")
        return
    if not diagnosis.call.function.endswith("__"):  # One of flowlab's own functions wanted the value.
        return
    if isinstance(node, ast.Call) and word:
        is_built_in = isinstance(node.func, ast.Name) and word in _BUILT_INS
        twin = f"tf.{_BUILT_INS[word]}" if is_built_in else missing.twin_of(word, tensor.dialect)
        if twin is not None and word not in ("array", "asarray"):
            if is_built_in and word in ("max", "min") and (named := diagnosis.names(Operand)):
                diagnosis.facts["tensor"] = named[0][1]  # What failed is a comparison that Python made of it.
            diagnosis.reword("errors.foreign_function", function=ast.unparse(node.func), twin=twin)
    elif isinstance(node, ast.Subscript):
        is_index = isinstance(node.ctx, ast.Load)
        diagnosis.reword("errors.indexes_python" if is_index else "errors.stored_in_array")
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
        diagnosis.reword("errors.as_format")
        _formatted(diagnosis)
        return
    elif diagnosis.key == "tensors.as_bool":
        _say_what_tests(diagnosis)
    elif diagnosis.key == "tensors.iterated" and not (tensor.dims and tensor.dims[0] is not None):
        diagnosis.replace_advice("errors.loop_over_unknown")
    if word == "range":
        diagnosis.reword("errors.counts_python")
    graph = getattr(tensor.edge, "graph", None)
    if graph is not None and graph.building_function:
        diagnosis.suggest("errors.while_tracing")


def _say_what_tests(diagnosis: Diagnosis) -> None:
    """Each of Python's ways to ask for a truth has its own counterpart in a graph."""
    match reading.excerpt(diagnosis.facts["tensor"].call).parent:
        case ast.While():
            diagnosis.replace_advice("errors.graph_while")
        case ast.If() | ast.IfExp():
            diagnosis.replace_advice("errors.graph_if")
        case ast.BoolOp(op=word):
            diagnosis.replace_advice("errors.graph_logic", sign="&" if isinstance(word, ast.And) else "|")


@examines("errors.as_format")
def _formatted(diagnosis: Diagnosis) -> None:
    if diagnosis.facts["tensor"].edge.graph.building_function:
        diagnosis.replace_advice("errors.format_while_tracing")


@examines("training.no_gradients")
def _no_gradients(diagnosis: Diagnosis) -> None:
    if blockers := gradients.latest_blockers():
        blocker = next((each for each in blockers if each.node is not None), blockers[0])
        diagnosis.reword("errors.no_gradients")
        gradients.blame(diagnosis, blocker)


@examines("gradients.no_rule")
def _no_rule(diagnosis: Diagnosis) -> None:
    diagnosis.clues += clue(diagnosis.facts["node"].call, "blocks")


@examines("training.loss_not_tensor")
def _loss_is_a_value(diagnosis: Diagnosis) -> None:
    for name, value in diagnosis.names(np.ndarray, np.generic, float):
        if explain_overwritten(diagnosis, name, value):
            return


@examines("control.loop_dtype", "control.loop_shape", "control.loop_unknown_shape")
def _loop_variable(diagnosis: Diagnosis) -> None:
    """`tf.while_loop` knows its variables only by their first values, but the body's parameters name them."""
    args = context.arguments[0]
    if called(diagnosis.call) != "while_loop" or len(args) < 3 or not isinstance(args[2], list | tuple):
        return
    names = list(inspect.signature(args[1]).parameters)
    for field, fact in diagnosis.facts.items():
        if isinstance(fact, Tensor) and not diagnosis.name_of(fact).given:
            fitting = [name for name, start in zip(names, args[2], strict=False) if _is_start(fact, start)]
            if len(fitting) == 1:
                diagnosis.facts[field] = fitting[0]
                diagnosis.reword(diagnosis.key)


def _is_start(tensor: Tensor, start: Any) -> bool:
    if isinstance(start, Operand):
        return start is tensor
    given, value = np.asarray(start), constant_value(tensor)
    return value is not None and given.dtype.kind == value.dtype.kind and np.array_equal(value, given)


@examines("sharing.exists")
def _variable_exists(diagnosis: Diagnosis) -> None:
    named: list[Any] = [op for op in get_default_graph().operations if op.name == diagnosis.facts["name"]]
    if named:
        diagnosis.culprits.append(named[0])
        diagnosis.clues += clue(named[0].call, "made", name=diagnosis.facts["name"])
        first, now = named[0].call, diagnosis.call
        if first.sites[-1][0] is now.sites[-1][0] and first.cell == now.cell:  # In one run of one program.
            diagnosis.replace_advice("errors.own_scope")
