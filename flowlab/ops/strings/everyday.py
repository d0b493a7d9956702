"""Everyday ops on strings, which are arrays of bytes."""

import re
from collections.abc import Callable
from functools import lru_cache, partial, reduce
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import ANY, INDEX, STRING, Constraint, OpDef, Spec
from flowlab.engine.dtypes import DType
from flowlab.engine.gradient_rules import DISCRETE
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array, as_bytes, settled
from flowlab.messages import fail
from flowlab.ops.arguments import check_choice, check_given
from flowlab.ops.element_rules.pointwise import ELEMENTWISE
from flowlab.ops.math.reductions import reduced_spec
from flowlab.ops.shape_rules import broadcast_dims, same_dims

_UNITS = ("BYTE", "UTF8_CHAR")
_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "ascii": r"\x00-\x7f",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\s",
    "upper": "A-Z",
    "word": r"\w",
    "xdigit": "a-fA-F0-9",
}
_NAMED_CLASS = re.compile(rf"\[:({'|'.join(_CLASSES)}):\]")


def _each(function: Callable[..., Any], dtype: DType, *arrays: Array) -> Array:
    """Apply a Python function to each element of the arrays, broadcast together."""
    elements = np.broadcast(*arrays)
    results = np.fromiter((function(*element) for element in elements), dtype.storage, elements.size)
    return settled(results.reshape(elements.shape))


def _for_each(
    type: str, word: str, function: Callable[..., Any], dtype: DType, takes: Constraint = STRING
) -> OpDef:
    return OpDef(
        type,
        {"input": takes},
        kernel=lambda input, **attrs: _each(lambda element: function(element, **attrs), dtype, input),
        infer=lambda input, **attrs: (dtype, input.dims),
        gradient=DISCRETE,
        formula=f"{word}({{input}})",
        elements=ELEMENTWISE,
    )


def _spell(number: Any, *, precision: int, style: str, width: int, fill: str) -> bytes:
    if isinstance(number, bytes):
        return number
    if isinstance(number, np.bool_):
        return b"true" if number else b"false"
    start = f"%{fill}{width if width > 0 else ''}"
    if isinstance(number, np.integer):
        return (f"{start}d" % number).encode()
    pattern = f"{start}.{6 if precision < 0 else precision}{style}"
    parts = (number.real, number.imag) if np.iscomplexobj(number) else (number,)
    text = ",".join(pattern % part for part in parts)
    return (text if len(parts) == 1 else f"({text})").encode()


def _in_case(text: bytes, *, case: str, encoding: str) -> Any:
    return getattr(text.decode(), case)().encode() if encoding else getattr(text, case)()


def _length(text: bytes, *, unit: str) -> int:
    return len(text if unit == "BYTE" else text.decode(errors="surrogateescape"))


@lru_cache  # A kernel asks for it at every string.
def _compiled(pattern: bytes) -> re.Pattern[str]:
    """TensorFlow's patterns are RE2's, in which `\\w` and its like are ASCII, and classes have names."""
    return re.compile(_NAMED_CLASS.sub(lambda found: _CLASSES[found[1]], pattern.decode()), re.ASCII)


def _replace(text: bytes, *, pattern: bytes, rewrite: bytes, count: int) -> bytes:
    return _compiled(pattern).sub(rewrite.decode().replace(r"\0", r"\g<0>"), text.decode(), count).encode()


def _matches(text: bytes, *, pattern: bytes) -> bool:
    return bool(_compiled(pattern).fullmatch(text.decode()))


AS_STRING = _for_each("AsString", "as_string", _spell, dtypes.string, ANY)
LOWER = _for_each("StringLower", "lower", _in_case, dtypes.string)
UPPER = _for_each("StringUpper", "upper", _in_case, dtypes.string)
STRIP = _for_each("StringStrip", "strip", bytes.strip, dtypes.string)
LENGTH = _for_each("StringLength", "length", _length, dtypes.int32)
REGEX_REPLACE = _for_each("StaticRegexReplace", "replace", _replace, dtypes.string)
REGEX_FULL_MATCH = _for_each("StaticRegexFullMatch", "match", _matches, dtypes.boolean)


def as_string(
    input: Any,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: str | None = None,
) -> Tensor:
    """Each number as text, as C's `printf` writes it."""
    style = "g" if shortest else "e" if scientific else "f"
    fill = check_choice("fill", fill, "", " ", "0", "+", "-", "#")
    return AS_STRING(input, precision=precision, style=style, width=width, fill=fill, name=name)


def lower(input: Any, encoding: str = "", name: str | None = None) -> Tensor:
    """Each string in lower case. Only ASCII letters change, unless `encoding` is "utf-8"."""
    return LOWER(input, case="lower", encoding=check_choice("encoding", encoding, "", "utf-8"), name=name)


def upper(input: Any, encoding: str = "", name: str | None = None) -> Tensor:
    """Each string in upper case. Only ASCII letters change, unless `encoding` is "utf-8"."""
    return UPPER(input, case="upper", encoding=check_choice("encoding", encoding, "", "utf-8"), name=name)


def strip(input: Any, name: str | None = None) -> Tensor:
    """Each string without the white space at its ends."""
    return STRIP(input, name=name)


def length(input: Any, unit: str = "BYTE", name: str | None = None) -> Tensor:
    """The length of each string, in bytes or in characters ("UTF8_CHAR")."""
    return LENGTH(input, unit=check_choice("unit", unit, *_UNITS), name=name)


def _pattern(pattern: Any) -> bytes:
    encoded = as_bytes(pattern)
    try:
        _compiled(encoded)
    except re.error as error:
        raise fail(ValueError, "strings.pattern", pattern=repr(pattern), cause=error) from None
    return encoded


def regex_replace(
    input: Any, pattern: Any, rewrite: Any, replace_global: bool = True, name: str | None = None
) -> Tensor:
    """Each string with the matches of a regular expression replaced: all of them, or the first."""
    count = 0 if replace_global else 1
    return REGEX_REPLACE(input, pattern=_pattern(pattern), rewrite=as_bytes(rewrite), count=count, name=name)


def regex_full_match(input: Any, pattern: Any, name: str | None = None) -> Tensor:
    """Whether each whole string matches a regular expression."""
    return REGEX_FULL_MATCH(input, pattern=_pattern(pattern), name=name)


def number_in(text: bytes, storage: np.dtype[Any]) -> Any:
    """Python alone would read "1_0" as ten."""
    return storage.type((int if storage.kind in "iu" else float)(text.replace(b"_", b"?")))


def _to_number(string_tensor: Array, *, out_type: DType) -> Array:
    def parse(text: bytes) -> Any:
        try:
            return number_in(text, out_type.storage)
        except (ValueError, OverflowError):
            raise fail(ValueError, "strings.not_a_number", text=text, dtype=out_type.name) from None

    return _each(parse, out_type, string_tensor)


TO_NUMBER = OpDef(
    "StringToNumber",
    {"string_tensor": STRING},
    kernel=_to_number,
    infer=lambda string_tensor, *, out_type: (out_type, string_tensor.dims),
    gradient=DISCRETE,
    formula="to_number({string_tensor})",
    elements=ELEMENTWISE,
)


def to_number(input: Any, out_type: Any = dtypes.float32, name: str | None = None) -> Tensor:
    """The number that each string spells."""
    return TO_NUMBER(input, out_type=dtypes.as_dtype(out_type), name=name)


def _join_spec(*inputs: Tensor, separator: bytes) -> Spec:
    arrays = [tensor for tensor in inputs if tensor.dims != ()]
    return dtypes.string, same_dims(*arrays) if arrays else ()


JOIN = OpDef(
    "StringJoin",
    {"*inputs": STRING},
    kernel=lambda *inputs, separator: reduce(
        lambda left, right: _each(lambda *pair: separator.join(pair), dtypes.string, left, right), inputs
    ),
    infer=_join_spec,
    gradient=DISCRETE,
    formula="join({inputs})",
    elements=ELEMENTWISE,
)


def join(inputs: Any, separator: Any = "", name: str | None = None) -> Tensor:
    """Join the strings of several tensors, element by element."""
    parts = list(inputs)
    return JOIN(*(parts or [""]), separator=as_bytes(separator), name=name)


def _reduce_join(inputs: Array, *, axes: tuple[int, ...] | None, keepdims: bool, separator: bytes) -> Array:
    # The first axis listed varies fastest.
    joined = tuple(range(inputs.ndim)) if axes is None else axes[::-1]
    rows = np.moveaxis(inputs, joined, range(-len(joined), 0))
    result = np.empty(rows.shape[: rows.ndim - len(joined)], object)
    for place in np.ndindex(result.shape):
        result[place] = separator.join(rows[(*place, ...)].flat)
    return np.expand_dims(result, joined) if keepdims else result


REDUCE_JOIN = OpDef(
    "ReduceJoin",
    {"inputs": STRING},
    kernel=_reduce_join,
    infer=lambda inputs, *, axes, keepdims, separator: reduced_spec(inputs, axis=axes, keepdims=keepdims),
    gradient=DISCRETE,
    formula="join({inputs})",
)


def reduce_join(
    inputs: Any, axis: Any = None, keepdims: bool = False, separator: Any = "", name: str | None = None
) -> Tensor:
    """Join a tensor's strings along the given axes, or all of them."""
    axes = None if axis is None else tuple(map(int, np.ravel(axis)))
    return REDUCE_JOIN(inputs, axes=axes, keepdims=bool(keepdims), separator=as_bytes(separator), name=name)


def _substring(text: bytes, start: int, count: int, unit: str) -> bytes:
    units = text if unit == "BYTE" else text.decode()
    if abs(start) > len(units):
        raise fail(ValueError, "strings.position", text=text, position=start)
    rest = units[start:]
    return as_bytes(rest if count < 0 else rest[:count])


def _substr_spec(input: Tensor, pos: Tensor, len: Tensor, *, unit: str) -> Spec:
    same_dims(pos, len)
    return dtypes.string, broadcast_dims(input, pos)


SUBSTR = OpDef(
    "Substr",
    {"input": STRING, "pos": INDEX, "len": INDEX},
    kernel=lambda input, pos, len, *, unit: _each(
        partial(_substring, unit=unit), dtypes.string, input, pos, len
    ),
    infer=_substr_spec,
    gradient=DISCRETE,
    formula="substr({input}, {pos}, {len})",
    elements=ELEMENTWISE,
)


def substr(input: Any, pos: Any, len: Any, unit: str = "BYTE", name: str | None = None) -> Tensor:
    """The `len` bytes, or characters, of each string from `pos` on."""
    return SUBSTR(input, pos, len, unit=check_choice("unit", unit, *_UNITS), name=name)


def _decode_raw(
    input_bytes: Array, *, out_type: DType, little_endian: bool, length: int | None = None
) -> Array:
    texts = [text if length is None else text[:length].ljust(length, b"\0") for text in input_bytes.flat]
    if len(set(map(len, texts))) > 1:
        raise fail(ValueError, "strings.raw_lengths")
    stored = out_type.storage.newbyteorder("<" if little_endian else ">")
    numbers = np.frombuffer(b"".join(texts), stored).astype(out_type.storage)
    return numbers.reshape(*input_bytes.shape, len(numbers) // max(input_bytes.size, 1))


def _decoded_spec(x: Tensor, *, out_type: DType, little_endian: bool, length: int | None = None) -> Spec:
    if length is not None and (length <= 0 or length % out_type.size):
        raise fail(ValueError, "strings.fixed_length", length=length, dtype=out_type.name, size=out_type.size)
    return out_type, None if x.dims is None else (*x.dims, length and length // out_type.size)


DECODE_RAW = OpDef(
    "DecodeRaw",
    {"input_bytes": STRING},
    kernel=_decode_raw,
    infer=_decoded_spec,
    gradient=DISCRETE,
    formula="decode_raw({input_bytes})",
    symbol="decode",
)


def decode_raw(
    input_bytes: Any,
    out_type: Any,
    little_endian: bool = True,
    fixed_length: int | None = None,
    name: str | None = None,
) -> Tensor:
    """The bytes of each string, read as a vector of numbers. `fixed_length` cuts or pads each string first."""
    check_given(input_bytes=input_bytes, out_type=out_type)
    length = {} if fixed_length is None else {"length": int(fixed_length)}
    return DECODE_RAW(
        input_bytes, out_type=dtypes.as_dtype(out_type), little_endian=little_endian, name=name, **length
    )
