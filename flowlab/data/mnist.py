"""The MNIST digits, read from their four standard files as TensorFlow 1's tutorials read them."""

import math
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from flowlab.data.mnist_files import obtain, read_idx
from flowlab.engine import dtypes
from flowlab.engine.modes import get_default_graph
from flowlab.messages import fail
from flowlab.ops.arguments import check_choice

DEFAULT_SOURCE_URL = "https://storage.googleapis.com/cvdf-datasets/mnist/"
CHECKSUMS = {
    "train-images-idx3-ubyte.gz": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
    "train-labels-idx1-ubyte.gz": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
    "t10k-images-idx3-ubyte.gz": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    "t10k-labels-idx1-ubyte.gz": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
}
_CLASSES = 10


class DataSet:
    """Images and their labels, handed out in batches."""

    def __init__(
        self,
        images: Any,
        labels: Any,
        fake_data: bool = False,
        one_hot: bool = False,
        dtype: Any = dtypes.float32,
        reshape: bool = True,
        seed: int | None = None,
    ) -> None:
        _refuse_fake(fake_data)
        dtype = dtypes.as_dtype(dtype).base_dtype
        check_choice("dtype", dtype, dtypes.uint8, dtypes.float32, error=TypeError)
        if len(images) != len(labels):
            raise fail(ValueError, "mnist.counts", images=len(images), labels=len(labels))
        seed = get_default_graph().seed if seed is None else seed
        if seed is not None:  # Seeded like this, the batches come in TensorFlow's order.
            np.random.seed(seed % (2**31 - 1))
        if reshape:
            images = images.reshape(len(images), math.prod(images.shape[1:]))
        self._images = np.multiply(images, 1 / 255, dtype=np.float32) if dtype is dtypes.float32 else images
        self._labels = labels
        self._epochs_completed = 0
        self._index_in_epoch = 0

    @property
    def images(self) -> Any:
        return self._images

    @property
    def labels(self) -> Any:
        return self._labels

    @property
    def num_examples(self) -> int:
        return len(self._labels)

    @property
    def epochs_completed(self) -> int:
        return self._epochs_completed

    def next_batch(self, batch_size: int, fake_data: bool = False, shuffle: bool = True) -> tuple[Any, Any]:
        """The next images and labels. Each epoch has a new order, and a batch may straddle two epochs."""
        _refuse_fake(fake_data)
        if shuffle and self._epochs_completed == self._index_in_epoch == 0:
            self._shuffle()
        images, labels = self._take(batch_size)
        if len(labels) < batch_size:
            self._epochs_completed += 1
            self._index_in_epoch = 0
            if shuffle:
                self._shuffle()
            more_images, more_labels = self._take(batch_size - len(labels))
            return np.concatenate([images, more_images]), np.concatenate([labels, more_labels])
        return images, labels

    def _take(self, count: int) -> tuple[Any, Any]:
        rows = slice(self._index_in_epoch, self._index_in_epoch + count)
        self._index_in_epoch += count
        return self._images[rows], self._labels[rows]

    def _shuffle(self) -> None:
        order = np.random.permutation(self.num_examples)
        self._images, self._labels = self._images[order], self._labels[order]


class Datasets(NamedTuple):
    train: DataSet
    validation: DataSet
    test: DataSet


def read_data_sets(
    train_dir: str | os.PathLike[str],
    fake_data: bool = False,
    one_hot: bool = False,
    dtype: Any = dtypes.float32,
    reshape: bool = True,
    validation_size: int = 5000,
    seed: int | None = None,
    source_url: str | None = None,
) -> Datasets:
    """Read the four files in `train_dir`, first downloading any that are missing."""
    _refuse_fake(fake_data)
    source = source_url or DEFAULT_SOURCE_URL
    # Another source may serve other data, such as Fashion-MNIST, under the same names.
    checksums = CHECKSUMS if source == DEFAULT_SOURCE_URL else dict.fromkeys(CHECKSUMS)
    arrays = []
    for path in obtain(Path(train_dir).expanduser(), source, checksums, read_idx):
        print("Extracting", os.path.join(train_dir, path.name))
        array = read_idx(path)
        arrays.append(array[..., None] if array.ndim == 3 else dense_to_one_hot(array) if one_hot else array)
    images, labels, test_images, test_labels = arrays
    if not 0 <= validation_size <= len(images):
        raise fail(ValueError, "mnist.validation_size", given=validation_size, most=len(images))
    cut = validation_size
    parts = (images[cut:], labels[cut:]), (images[:cut], labels[:cut]), (test_images, test_labels)
    return Datasets(*(DataSet(*part, dtype=dtype, reshape=reshape, seed=seed) for part in parts))


def dense_to_one_hot(labels_dense: Any, num_classes: int = _CLASSES) -> Any:
    """A row for each label, with a 1 in that label's column."""
    if (largest := np.max(labels_dense, initial=0)) >= num_classes:
        raise fail(ValueError, "mnist.classes", label=largest, classes=num_classes)
    return np.eye(num_classes)[np.ravel(labels_dense)]


def _refuse_fake(fake_data: bool) -> None:
    if fake_data:
        raise fail(NotImplementedError, "mnist.fake")
