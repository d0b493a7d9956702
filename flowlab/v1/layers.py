"""`tf.layers`: each layer as a class, and as a function that makes one and calls it."""

from flowlab.layers.base import Layer
from flowlab.layers.batch_norm import BatchNormalization, batch_normalization
from flowlab.layers.core import Dense, Dropout, Flatten, dense, dropout, flatten
from flowlab.layers.pooling import (
    AveragePooling1D,
    AveragePooling2D,
    AveragePooling3D,
    MaxPooling1D,
    MaxPooling2D,
    MaxPooling3D,
    average_pooling1d,
    average_pooling2d,
    average_pooling3d,
    max_pooling1d,
    max_pooling2d,
    max_pooling3d,
)
from flowlab.layers.spatial import (
    Conv1D,
    Conv2D,
    Conv2DTranspose,
    Conv3D,
    Conv3DTranspose,
    SeparableConv1D,
    SeparableConv2D,
    conv1d,
    conv2d,
    conv2d_transpose,
    conv3d,
    conv3d_transpose,
    separable_conv1d,
    separable_conv2d,
)
from flowlab.namespaces import publish

publish(__name__)
