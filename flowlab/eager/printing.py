"""`tf.print`: an op that prints each time it runs. Python's `print` runs only while a graph is built."""

import pprint
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from flowlab.engine import dtypes, nest
from flowlab.engine.definition import UNTIED, OpDef
from flowlab.engine.gradient_rules import DISCRETE, STATE_CHANGE
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.state import State
from flowlab.engine.tensors import Operand, Tensor
from flowlab.engine.values import Array
from flowlab.messages import fail

_FILE = "file://"
_GAP = "\N{OBJECT REPLACEMENT CHARACTER}"  # Where a tensor's value goes.


class _Gap:
    def __repr__(self) -> str:
        return _GAP


def _print(
    state: State, node: Node, *values: Array, texts: tuple[str, ...], summarize: int, stream: str, bare: bool
) -> tuple[()]:
    if state.hypothetical:
        return ()
    if bare and values[0].shape == ():
        line = values[0].item().decode(errors="replace").join(texts)
    else:
        line = _filled(texts, values, summarize)
    if stream.startswith(_FILE):
        with open(stream.removeprefix(_FILE), "a", encoding="utf-8") as file:
            file.write(line)
    else:
        getattr(sys, stream).write(line)
    return ()


PRINT = OpDef(
    "PrintV2",
    {"*values": UNTIED},
    kernel=_print,
    infer=lambda *values, **attrs: (),
    gradient=STATE_CHANGE,
    formula="print({values})",
    symbol="print",
    many_outputs=True,
    effect="writes",
    takes_state=True,
)


def print_values(
    *inputs: Any,
    output_stream: Any = None,
    summarize: int | None = 3,
    sep: str = " ",
    end: str = "\n",
    name: str | None = None,
) -> Operation | None:
    """Print tensors and Python values, by default on standard error.

    Each axis shows its first and last `summarize` elements, or all of them for -1.
    """
    tensors = [leaf for leaf in nest.flatten(inputs) if isinstance(leaf, Operand)]
    gapped = nest.map_structure(lambda leaf: _Gap() if isinstance(leaf, Operand) else leaf, inputs)
    template = sep.join(part if isinstance(part, str) else pprint.pformat(part) for part in gapped) + end
    is_text = (
        len(inputs) == 1 and isinstance(inputs[0], Operand) and inputs[0].dtype.base_dtype is dtypes.string
    )
    node = PRINT.node(
        *tensors,
        texts=tuple(template.split(_GAP)) if tensors else (template,),
        summarize=3 if summarize is None else int(summarize),
        stream=_stream_name(output_stream),
        bare=is_text,
        name=name,
    )
    return node if isinstance(node, Operation) else None


STRING_FORMAT = OpDef(
    "StringFormat",
    {"*values": UNTIED},
    kernel=lambda *values, texts, summarize: np.array(_filled(texts, values, summarize).encode(), object),
    infer=lambda *values, **attrs: (dtypes.string, ()),
    gradient=DISCRETE,
    formula="format({values})",
    symbol="format",
)


def format_values(
    template: str, inputs: Any, placeholder: str = "{}", summarize: int = 3, name: str | None = None
) -> Tensor:
    """The template with a tensor in place of each placeholder, written as `tf.print` writes it."""
    values, texts = [inputs] if isinstance(inputs, Operand) else list(inputs), template.split(placeholder)
    if len(values) != len(texts) - 1:
        raise fail(ValueError, "eager.format_count", places=len(texts) - 1, given=len(values))
    return STRING_FORMAT(*values, texts=tuple(texts), summarize=int(summarize), name=name)


def _stream_name(stream: Any) -> str:
    if stream is sys.stdout or stream is sys.__stdout__:
        return "stdout"
    is_logger = getattr(stream, "__name__", "") in ("info", "warning", "warn", "error")
    if stream is None or stream is sys.stderr or stream is sys.__stderr__ or is_logger:
        return "stderr"
    if isinstance(stream, str) and stream.startswith(_FILE):
        return stream
    raise fail(ValueError, "eager.print_stream", stream=repr(stream))


def _filled(texts: Sequence[str], values: Sequence[Array], summarize: int) -> str:
    """The texts, with a value between each and the next."""
    spelt = [_spell(np.asarray(value), summarize) for value in values]
    return "".join(text + value for text, value in zip(texts, [*spelt, ""], strict=True))


def _spell(array: Array, summarize: int, depth: int = 0) -> str:
    if array.ndim == 0:
        return _spell_element(array[()])
    if array.size == 0:
        return "[]"
    count = len(array)
    cut = 0 <= 2 * summarize < count
    rows = [*range(summarize), None, *range(count - summarize, count)] if cut else range(count)
    parts = ["..." if row is None else _spell(array[row, ...], summarize, depth + 1) for row in rows]
    between = " " if array.ndim == 1 else "\n" * (array.ndim - 1) + " " * (depth + 1)
    return f"[{between.join(parts)}]"


def _spell_element(element: Any) -> str:
    if isinstance(element, bytes):
        return f'"{element.decode(errors="backslashreplace")}"'
    if isinstance(element, np.complexfloating):
        return f"({element.real:g},{element.imag:g})"
    if isinstance(element, np.floating):  # The shorter spelling, if it reads back as the same number.
        few, many = (15, 17) if element.itemsize == 8 else (6, 9)
        short = f"{element:.{few}g}"
        return short if type(element)(short) == element else f"{element:.{many}g}"
    return str(int(element))
