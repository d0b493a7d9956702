"""Errors from a layer that does not fit what comes before it."""

import math
import re
from typing import Any

from flowlab.engine.shapes import element_count
from flowlab.mistakes.keras.attempts import (
    Advice,
    Failure,
    Shape,
    advice,
    class_of,
    dims_of,
    is_a,
    layer_behind,
    making_of,
)

RECURRENT = "RNN", "Bidirectional"
_MISMATCH = re.compile("incompatible shapes|matching shapes")


def axes_wanted(layer: Any) -> int | None:
    """How many axes a layer's input must have, counting the batch."""
    if is_a(layer, "BaseConv", "BaseConvTranspose", "BaseSeparableConv", "BaseDepthwiseConv"):
        return int(layer.rank) + 2
    if is_a(layer, "SimpleRNN", "LSTM", "GRU", "Bidirectional"):
        return 3
    return None if is_a(layer, "Model") else getattr(layer.input_spec, "ndim", None)


def shape_keyword(first_layer: Any) -> str:
    return "input_shape" if getattr(first_layer, "_input_shape_arg", None) is not None else "shape"


def _misfit(failure: Failure) -> Advice | None:
    if not failure.layer_calls:
        return None
    call = failure.layer_calls[0]
    layer, given = call.owner, call.arguments.get("x")
    if is_a(layer, "Merge") and isinstance(given, list | tuple) and _MISMATCH.search(failure.text):
        shapes = ", ".join(str(dims_of(each)) for each in given)
        key = "keras_shapes.cannot_join" if is_a(layer, "Concatenate") else "keras_shapes.cannot_merge"
        return advice(key, making_of(layer), layer=layer, shapes=shapes)
    if (shape := dims_of(given)) is None:
        return None
    source, axes = layer_behind(given), axes_wanted(layer)
    is_declared = is_a(source, "InputLayer")

    def tell(key: str, **facts: Any) -> Advice:
        known = {"layer": layer, "source": class_of(source), "shape": shape, "each": shape[1:], "axes": axes}
        known["keyword"] = shape_keyword(layer)
        return advice(f"keras_shapes.{key}", making_of(layer) + making_of(source), **known | facts)

    if axes is not None and len(shape) != axes:
        if is_declared and len(shape) == axes + 1:
            return tell("declared_count", count=shape[1], right=shape[2:])
        if is_declared and len(shape) == axes - 1:
            return tell("declared_short", right=(*shape[1:], 1))
        if is_a(source, *RECURRENT) and not source.return_sequences and axes == 3:
            return tell("last_step_only")
        return tell("flattened_early" if is_a(source, "Flatten", "BaseGlobalPooling") else "axes")
    if window := _window_past(layer, shape):
        if is_declared and len(shape) == 4 and shape[1] in (1, 3):
            return tell("declared_channels_first", right=(*shape[2:], shape[1]))
        return tell("shrunk", window=window)
    if is_a(layer, "Reshape") and None not in shape[1:] and -1 not in layer.target_shape:
        has, wants = element_count(shape[1:]), math.prod(layer.target_shape)
        if has != wants:
            return tell("reshape", has=has, wants=wants, target=layer.target_shape)
    if is_a(layer, "Dense") and len(shape) == 1:
        return tell("vector_for_dense", x=call.name_for(given) or "x")
    width = (getattr(layer.input_spec, "axes", None) or {}).get(-1)
    if layer.built and width not in (None, shape[-1]):
        return tell("built_for_another", layer=call.name, width=width, given=shape[-1])
    return None


def _window_past(layer: Any, shape: Shape) -> Shape | None:
    """The window of a convolution or a pooling, if it is larger than its input."""
    is_unpadded = is_a(layer, "BaseConv", "BasePooling") and layer.padding == "valid"
    if not is_unpadded or layer.data_format != "channels_last":
        return None
    window = tuple(getattr(layer, "kernel_size", None) or layer.pool_size)
    sides = zip(shape[1:-1], window, strict=False)
    return window if any(size is not None and size < side for size, side in sides) else None


def _bare_size(failure: Failure) -> Advice | None:
    """`(784)` is a number, and not a tuple."""
    attempt = failure.attempts[0]
    if attempt.verb == "__init__" and ("not iterable" in failure.text or "to a shape" in failure.text):
        for keyword in ("input_shape", "shape"):
            if isinstance(size := attempt.kwargs.get(keyword), int):
                return advice("keras_shapes.bare_size", keyword=keyword, size=size)
    return None


EXAMINERS = (_misfit, _bare_size)
