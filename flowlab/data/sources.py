"""What a dataset can start from: rows of tensors, a Python generator, and the names of files."""

import glob
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from flowlab.data.elements import each
from flowlab.data.stages import Element
from flowlab.engine import dtypes, nest
from flowlab.engine.dispatch import convert
from flowlab.engine.errors import InvalidArgumentError
from flowlab.engine.static_values import constant_value
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array, handed_over, to_value
from flowlab.messages import fail


def check_rows(components: Sequence[Tensor]) -> None:
    for x in components:
        if x.dims == ():
            raise fail(ValueError, "data.scalar", x=x)
    lengths = [x.dims[0] for x in components if x.dims]
    if len(set(lengths) - {None}) > 1:
        raise fail(ValueError, "data.lengths", lengths=lengths)


def generating(
    generator: Callable[..., Iterable[Any]], element_spec: Any
) -> Callable[..., Iterator[Element]]:
    """The learner's generator, with values for its arguments and for the components of what it yields."""

    def generate(*values: Array) -> Iterator[Element]:
        for item in generator(*map(handed_over, values)):
            yield nest.flatten(
                each(lambda spec, value: to_value(np.asarray(value), spec.dtype)[0], element_spec, item)
            )

    return generate


def matching_paths(file_pattern: Any) -> list[bytes]:
    patterns = constant_value(convert(file_pattern, dtypes.string))
    if patterns is None:
        raise fail(ValueError, "data.pattern_not_known")
    paths = sorted(path for part in patterns.flat for path in glob.glob(part, include_hidden=True))
    if not paths:
        raise fail(InvalidArgumentError, "data.no_files", pattern=os.fsdecode(b", ".join(patterns.flat)))
    return paths
