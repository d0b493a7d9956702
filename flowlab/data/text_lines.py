"""`tf.data.TextLineDataset`."""

import os
from functools import partial
from typing import Any

from flowlab.data import ops
from flowlab.data.datasets import AUTOTUNE, Dataset
from flowlab.eager.specs import TensorSpec
from flowlab.engine import dtypes, nest
from flowlab.engine.origins.calls import public
from flowlab.ops.arguments import check_choice
from flowlab.ops.arrays.reshaping import reshape


class TextLineDataset(Dataset):
    """The lines of some text files, without their line ends. `num_parallel_reads` files take turns."""

    @public
    def __init__(
        self,
        filenames: Any,
        compression_type: str | None = None,
        buffer_size: int | None = None,
        num_parallel_reads: int | None = None,
        name: str | None = None,
    ) -> None:
        check_choice("compression_type", compression_type, None, "", "GZIP", "ZLIB")
        read = partial(_lines, is_compressed=bool(compression_type), name=name)
        if not isinstance(filenames, Dataset):
            filenames = [os.fspath(f) if isinstance(f, os.PathLike) else f for f in nest.flatten(filenames)]
        if num_parallel_reads not in (None, 1):
            files = filenames if isinstance(filenames, Dataset) else _paths(filenames)
            lines = files.interleave(read, None if num_parallel_reads == AUTOTUNE else num_parallel_reads)
        else:
            lines = filenames.flat_map(read) if isinstance(filenames, Dataset) else read(filenames)
        super().__init__(lines._stage, lines.element_spec, "TextLineDatasetV2")

    def __repr__(self) -> str:
        return super().__repr__().replace("<_", "<", 1)  # In TensorFlow too, this class is public.


def _paths(filenames: list[Any]) -> Dataset:
    return Dataset.from_tensor_slices(reshape(filenames, [-1]))


def _lines(filenames: Any, *, is_compressed: bool, name: str | None) -> Dataset:
    stage = ops.TEXT_LINES(filenames, is_compressed=is_compressed, name=name)
    return Dataset(stage, TensorSpec((), dtypes.string), ops.TEXT_LINES.type)
