"""Errors that Python raises in the learner's own code, outside any call to flowlab, but about its things.

They can be explained only when nothing has caught them, and only if flowlab's part in them is plain.
"""

import ast
import re
from collections.abc import Iterator
from types import ModuleType
from typing import TypeVar

import numpy as np

from flowlab.engine.nodes import Operation
from flowlab.engine.tensors import Operand, SymbolicTensor
from flowlab.explain.naming.source import locate
from flowlab.mistakes import reading
from flowlab.mistakes.diagnosis import Diagnosis
from flowlab.mistakes.errors import missing
from flowlab.mistakes.errors.missing_attributes import Unsaid
from flowlab.mistakes.errors.run_errors import explain_none, explain_overwritten
from flowlab.mistakes.silent import gradients

T = TypeVar("T", bound=ast.AST)

_NOT_CALLABLE = re.compile(r"'(\w*Tensor|TensorShape)' object is not callable")
_OUR_CLASSES = re.compile(r"\b(?:\w*Tensor|\w*Variable|Operation)\b")
_ABOUT_A_LIST = re.compile(r"'list'|multiply sequence|concatenate list")
_TENSORS_ATTRIBUTES = re.compile(r"has no attribute '(eval|numpy|get_shape|assign\w*)'")


def explain_pythons_error(diagnosis: Diagnosis) -> bool:
    """Whether the error is one of these. If so, its text is followed by the cause."""
    error, here, text = diagnosis.error, diagnosis.written, diagnosis.text
    if error.args and isinstance(error.args[0], Unsaid):
        diagnosis.key = "missing.name"
        if isinstance(owner := error.args[0].owner, Operand):
            diagnosis.blame(owner)
        return True
    if (inner := vars(error.__cause__ or error).get("diagnosis")) is not None and "array element" in text:
        diagnosis.text, diagnosis.key = f"{text} {inner.error}", inner.key  # NumPy wrapped flowlab's error.
        diagnosis.culprits = inner.culprits
        return True
    if type(error) not in (TypeError, AttributeError):
        return False
    if "unhashable type" in text:
        return _data_as_key(diagnosis)
    if "context manager protocol" in text:
        return _class_in_with(diagnosis)
    if "cannot unpack non-iterable NoneType" in text:
        return _unpacked_operation(diagnosis)
    if not here:
        return False
    if "NoneType" in text and _is_about_a_gradient(diagnosis, here):
        diagnosis.text += "."
        explain_none(diagnosis)
        return True
    if _ABOUT_A_LIST.search(text) and (listing := _gradient_list(diagnosis, here)):
        diagnosis.text += "."
        diagnosis.suggest("errors.gradient_list", name=listing)
        return True
    if isinstance(error, AttributeError) and error.name and _is_ours(error.obj):
        diagnosis.text = missing.why_missing(error.obj, error.name, diagnosis.call.sites[0])
        diagnosis.key, error.name = "missing.name", None  # With a name, Python adds a guess of its own.
        return True
    if here.callee and _NOT_CALLABLE.match(text) and any(_is_ours(x) for _, x in diagnosis.names()):
        key = "errors.shape_called" if "TensorShape" in text else "errors.tensor_called"
        diagnosis.reword(key, name=here.callee)
        return True
    return any(_misused(diagnosis, here, name, value) for name, value in diagnosis.names())


def _is_ours(thing: object) -> bool:
    return not isinstance(thing, ModuleType) and type(thing).__module__.startswith("flowlab.")


def _misused(diagnosis: Diagnosis, here: reading.Excerpt, name: str, value: object) -> bool:
    """A node that was used as a value, or a value that was used as a node."""
    is_array = isinstance(value, np.ndarray | np.generic) and _TENSORS_ATTRIBUTES.search(diagnosis.text)
    if isinstance(value, SymbolicTensor | Operation) and _OUR_CLASSES.search(diagnosis.text):
        key = "errors.operation_as_value" if isinstance(value, Operation) else "errors.symbolic_in_python"
        diagnosis.blame(value)
    elif is_array and any(reading.words_in(x) & {"run", "eval", "numpy"} for _, x in here.assignments(name)):
        key = "errors.already_a_value"
    else:
        return False
    diagnosis.text += "."
    diagnosis.suggest(key, name=name)
    return True


def _on_the_line(diagnosis: Diagnosis, kind: type[T]) -> Iterator[T]:
    """The nodes of one kind on the line of an error that Python does not place at an expression."""
    syntax, (line, *_), _ = locate(diagnosis.call.sites[0])
    for node in syntax.parents:
        if isinstance(node, kind) and getattr(node, "lineno", None) == line:
            diagnosis.written = reading.Excerpt(diagnosis.call, syntax, node)
            yield node


def _class_in_with(diagnosis: Diagnosis) -> bool:
    for block in _on_the_line(diagnosis, ast.With):
        for item in block.items:
            held = diagnosis.value(item.context_expr)
            if isinstance(held, type) and held.__module__.startswith("flowlab."):
                diagnosis.reword("errors.class_in_with", name=ast.unparse(item.context_expr))
                return True
    return False


def _unpacked_operation(diagnosis: Diagnosis) -> bool:
    for statement in _on_the_line(diagnosis, ast.Assign):
        for name, value in reading.named_values(statement.value, diagnosis.frame):
            if isinstance(value, Operation):
                diagnosis.reword("errors.unpacked_operation", name=name)
                diagnosis.blame(value)
                return True
    return False


def _is_about_a_gradient(diagnosis: Diagnosis, here: reading.Excerpt) -> bool:
    names = [name for name, value in diagnosis.names() if value is None]
    statements = [statement for name in names for _, statement in here.assignments(name.split("[")[0])]
    is_asked = any(reading.words_in(each) & gradients.ASKING for each in (here.node, *statements))
    return is_asked and bool(gradients.latest_blockers())


def _gradient_list(diagnosis: Diagnosis, here: reading.Excerpt) -> str | None:
    """How the failing expression spells a result of `tf.gradients` that it takes for one tensor."""
    for part in ast.iter_child_nodes(here.node):
        if here.at(part).callee.endswith(".gradients"):
            return "tf.gradients(...)"
        if isinstance(part, ast.Name) and isinstance(diagnosis.value(part), list):
            for _, statement in here.assignments(part.id)[-1:]:
                if here.at(getattr(statement, "value", statement)).callee.endswith(".gradients"):
                    return part.id
    return None


def _data_as_key(diagnosis: Diagnosis) -> bool:
    """`{x: x}`, where the data has taken over the placeholder's name."""
    for feeds in _on_the_line(diagnosis, ast.Dict):
        keys = [(ast.unparse(key), diagnosis.value(key)) for key in feeds.keys if key]
        data = [(name, value) for name, value in keys if isinstance(value, np.ndarray | list)]
        if any(explain_overwritten(diagnosis, name, value) for name, value in data):
            return True
    return False
