"""Taking one string apart. Several would give rows of different lengths, which no tensor holds."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import STRING, OpDef
from flowlab.engine.dispatch import convert
from flowlab.engine.dtypes import DType
from flowlab.engine.gradient_rules import DISCRETE
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import as_bytes
from flowlab.messages import fail
from flowlab.ops.arguments import check_unused


def _splitter(type: str, word: str, pieces: Callable[..., Sequence[Any]], dtype: DType) -> OpDef:
    return OpDef(
        type,
        {"input": STRING},
        kernel=lambda input, **attrs: np.array(pieces(input.item(), **attrs), dtype.storage),
        infer=lambda input, **attrs: (dtype, (None,)),
        gradient=DISCRETE,
        formula=f"{word}({{input}})",
    )


SPLIT = _splitter(
    "StringSplitV2", "split", lambda text, sep, maxsplit: text.split(sep or None, maxsplit), dtypes.string
)
BYTES_SPLIT = _splitter("StringSplit", "bytes", lambda text: [bytes([byte]) for byte in text], dtypes.string)
UNICODE_SPLIT = _splitter(
    "UnicodeSplit",
    "characters",
    lambda text, encoding, errors: [each.encode(encoding) for each in text.decode(encoding, errors)],
    dtypes.string,
)
UNICODE_DECODE = _splitter(
    "UnicodeDecode",
    "code_points",
    lambda text, encoding, errors: list(map(ord, text.decode(encoding, errors))),
    dtypes.int32,
)


def split(input: Any, sep: Any = None, maxsplit: int = -1, name: str | None = None) -> Tensor:
    """The pieces of a string between separators, or else between runs of white space."""
    return SPLIT(_one(input), sep=as_bytes(sep or ""), maxsplit=int(maxsplit), name=name)


def bytes_split(input: Any, name: str | None = None) -> Tensor:
    """The bytes of a string, each as a string."""
    return BYTES_SPLIT(_one(input), name=name)


def unicode_split(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 0xFFFD,
    name: str | None = None,
) -> Tensor:
    """The characters of a string, each as a string."""
    check_unused(replacement_char=replacement_char != 0xFFFD)
    return UNICODE_SPLIT(_one(input), encoding=input_encoding, errors=errors, name=name)


def unicode_decode(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 0xFFFD,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Tensor:
    """The code point of each character of a string."""
    check_unused(
        replacement_char=replacement_char != 0xFFFD, replace_control_characters=replace_control_characters
    )
    return UNICODE_DECODE(_one(input), encoding=input_encoding, errors=errors, name=name)


def _one(input: Any) -> Tensor:
    text = convert(input)
    if text.dims:
        raise fail(NotImplementedError, "strings.split_several", x=text)
    return text
