"""The batches of an epoch, from arrays, generators and flowlab's datasets."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from keras.src import tree
from keras.src.trainers.data_adapters import data_adapter_utils
from keras.src.trainers.data_adapters.data_adapter import DataAdapter
from keras.src.trainers.epoch_iterator import EpochIterator

from flowlab.data.datasets import Dataset
from flowlab.engine.tensors import Operand
from flowlab.keras_backend.modes import way_in
from flowlab.messages import fail


def as_arrays(data: Any) -> Any:
    """Tensors, and lists of plain numbers, as arrays. A list of arrays stays one: it is several inputs."""
    if isinstance(data, Operand):
        return np.asarray(data)
    if isinstance(data, Mapping):
        return {key: as_arrays(part) for key, part in data.items()}
    if isinstance(data, list | tuple):
        first = data
        while isinstance(first, list | tuple) and first:
            first = first[0]
        if isinstance(first, int | float | np.number):
            return np.asarray(data)
        return data if hasattr(data, "_fields") else type(data)(map(as_arrays, data))
    return data


class _StreamAdapter(DataAdapter):
    """A dataset, which starts again for each epoch, or an iterator, which goes on."""

    def __init__(self, source: Dataset | Iterator[Any], class_weight: Any) -> None:
        self._source, self._class_weight = source, class_weight
        self.is_endless = False
        self._count = None
        if isinstance(source, Dataset):
            count = int(way_in(Dataset.cardinality, "cardinality")(source))
            self._count, self.is_endless = count if count >= 0 else None, count == -1

    def get_numpy_iterator(self) -> Iterator[Any]:
        for batch in way_in(iter, "iter")(self._source):
            yield self._weighted(batch) if self._class_weight else batch

    def _weighted(self, batch: Any) -> Any:
        x, y, sample_weight = data_adapter_utils.unpack_x_y_sample_weight(batch)
        if sample_weight is not None or y is None or tree.is_nested(y):
            raise fail(ValueError, "keras.class_weight")
        return x, y, data_adapter_utils.class_weight_to_sample_weights(y, self._class_weight)

    @property
    def num_batches(self) -> int | None:
        return self._count


def epoch_of(x: Any, y: Any = None, sample_weight: Any = None, *, steps: int | None, **options: Any) -> Any:
    """Keras's iterator over an epoch. Each turn gives the first and last step's number, and their batches."""
    if isinstance(x, Dataset | Iterator):
        for name, given in (("y", y), ("sample_weight", sample_weight)):
            if given is not None:
                raise fail(ValueError, "keras.beside_dataset", argument=name)
        x = _StreamAdapter(x, options.get("class_weight"))
        if x.is_endless and steps is None:
            raise fail(ValueError, "keras.endless")
    return EpochIterator(*map(as_arrays, (x, y, sample_weight)), steps_per_epoch=steps, **options)
