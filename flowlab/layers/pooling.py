"""Pooling layers."""

from typing import Any, ClassVar

from flowlab.engine.definition import OpDef
from flowlab.layers.base import as_function
from flowlab.layers.spatial import Spatial
from flowlab.ops.arguments import check_given
from flowlab.ops.nn.pooling import AVG_POOL, MAX_POOL, pool_with
from flowlab.ops.nn.windows import Striding


class _Pooling(Spatial):
    _op: ClassVar[OpDef]

    def __init__(
        self,
        pool_size: Any,
        strides: Any,
        padding: str = "valid",
        data_format: str = "channels_last",
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        check_given(strides=strides)
        self._place(strides, padding, data_format)
        self.pool_size = self._spatial("pool_size", pool_size)

    def call(self, inputs: Any) -> Any:
        striding = Striding(self.strides, self.padding.upper(), self._layout)
        return pool_with(self._op, self.rank, inputs, self.pool_size, striding)


class MaxPooling1D(_Pooling):
    """The largest value in each window, along a batch of sequences."""

    rank, _op = 1, MAX_POOL


class MaxPooling2D(_Pooling):
    """The largest value in each window, over a batch of images."""

    rank, _op = 2, MAX_POOL


class MaxPooling3D(_Pooling):
    """The largest value in each window, through a batch of volumes."""

    rank, _op = 3, MAX_POOL


class AveragePooling1D(_Pooling):
    """The mean in each window, along a batch of sequences."""

    rank, _op = 1, AVG_POOL


class AveragePooling2D(_Pooling):
    """The mean in each window, over a batch of images."""

    rank, _op = 2, AVG_POOL


class AveragePooling3D(_Pooling):
    """The mean in each window, through a batch of volumes."""

    rank, _op = 3, AVG_POOL


max_pooling1d = as_function(MaxPooling1D)
max_pooling2d = as_function(MaxPooling2D)
max_pooling3d = as_function(MaxPooling3D)
average_pooling1d = as_function(AveragePooling1D)
average_pooling2d = as_function(AveragePooling2D)
average_pooling3d = as_function(AveragePooling3D)
