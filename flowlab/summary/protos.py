"""The protocol buffers of an event file, and arrays as they are stored in them."""

from typing import Any

import numpy as np
from google.protobuf import text_format
from numpy.typing import NDArray
from tensorboardX.proto.attr_value_pb2 import AttrValue, NameAttrList
from tensorboardX.proto.event_pb2 import Event, LogMessage, SessionLog, TaggedRunMetadata
from tensorboardX.proto.summary_pb2 import HistogramProto, Summary, SummaryDescription, SummaryMetadata
from tensorboardX.proto.tensor_pb2 import TensorProto
from tensorboardX.proto.tensor_shape_pb2 import TensorShapeProto
from tensorboardX.proto.types_pb2 import DT_STRING

from flowlab.engine import dtypes
from flowlab.summary.schemas import GraphDef, NodeDef

# Protobuf prints a node's attributes in no fixed order. TensorFlow sorts them, as this does.
NodeDef.__str__ = GraphDef.__str__ = text_format.MessageToString

# The dtypes that a file can hold, by TensorFlow's number for each.
DTYPES = {dtype.as_datatype_enum: dtype for dtype in dtypes.ALL if dtype is not dtypes.variant}
# The field that lists a tensor's values.
_FIELDS = {
    dtypes.float16: "half_val",
    dtypes.float32: "float_val",
    dtypes.float64: "double_val",
    dtypes.complex64: "scomplex_val",
    dtypes.complex128: "dcomplex_val",
    dtypes.boolean: "bool_val",
    dtypes.string: "string_val",
    **dict.fromkeys((dtypes.int8, dtypes.int16, dtypes.int32, dtypes.uint8, dtypes.uint16), "int_val"),
    **dict.fromkeys((dtypes.int64, dtypes.uint32, dtypes.uint64), "int64_val"),
}


def shape_proto(dims: Any) -> TensorShapeProto:
    """A shape given as sizes, with None for an unknown size, or as None for an unknown rank."""
    if dims is None:
        return TensorShapeProto(unknown_rank=True)
    return TensorShapeProto(dim=[{"size": -1 if size is None else size} for size in dims])


def tensor_proto(array: NDArray[Any]) -> TensorProto:
    shape = shape_proto(array.shape)
    if array.dtype.kind in "OSU":
        strings = [text.encode() if isinstance(text, str) else text for text in array.ravel().tolist()]
        return TensorProto(dtype=DT_STRING, tensor_shape=shape, string_val=strings)
    dtype = dtypes.as_dtype(array.dtype)
    number = dtype.as_datatype_enum
    if array.size == 1 and array.dtype.kind != "c" and array.dtype != np.float16 and number < 22:
        # Programs read a constant as `.float_val[0]`, which is where TensorFlow puts a single value.
        return TensorProto(dtype=number, tensor_shape=shape, **{_FIELDS[dtype]: [array.item()]})
    return TensorProto(dtype=number, tensor_shape=shape, tensor_content=array.tobytes())


def make_ndarray(tensor: TensorProto) -> NDArray[Any]:
    """The array in a `TensorProto`."""
    dtype, field = DTYPES[tensor.dtype].storage.name, _FIELDS[DTYPES[tensor.dtype]]
    shape = [dim.size for dim in tensor.tensor_shape.dim]
    if tensor.tensor_content:
        return np.frombuffer(tensor.tensor_content, dtype).reshape(shape).copy()
    # Halves are listed as their bits, and complex numbers as pairs of reals.
    listed_as = {"float16": "uint16", "complex64": "float32", "complex128": "float64"}.get(dtype, dtype)
    values = np.array(getattr(tensor, field), listed_as).view(dtype)
    if not values.size:
        return np.full(shape, b"" if dtype == "object" else 0, dtype)
    # A list that is too short repeats its last value.
    return np.pad(values, (0, int(np.prod(shape)) - values.size), "edge").reshape(shape)
