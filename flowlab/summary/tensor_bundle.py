"""Reading a checkpoint in TensorFlow's own format. Logs keep their embeddings in one, too.

`PREFIX.index` is a LevelDB table from a variable's name to its dtype, shape and place in `PREFIX.data-*`.
"""

import io
import math
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from tensorboardX.record_writer import masked_crc32c

from flowlab.engine.errors import DataLossError, UnimplementedError
from flowlab.engine.values import settled
from flowlab.messages import fail
from flowlab.summary.opening import read_bytes
from flowlab.summary.protos import DTYPES, TensorShapeProto
from flowlab.summary.schemas import BundleEntry, BundleHeader

_FOOTER_BYTES = 48
_VARIANT = 21  # TensorFlow's number for that dtype.
_SIGNS_OF_DAMAGE = (DecodeError, LookupError, ValueError, OverflowError, struct.error)


class Bundle(Mapping[str, NDArray[Any]]):
    """A checkpoint's tensors by name. Each is read, and held against its checksum, when it is asked for."""

    def __init__(self, prefix: str) -> None:
        self._prefix, self._index = prefix, Path(f"{prefix}.index")
        try:
            table = dict(_entries(read_bytes(self._index)))
            header = BundleHeader.FromString(table.pop(b""))
            _require(not header.is_big_endian)
            self._shards = header.num_shards
            self._entries = {key: BundleEntry.FromString(entry) for key, entry in table.items()}
            # The key of a partitioned variable's piece begins with a zero byte.
            self._named = {key.decode(): entry for key, entry in self._entries.items() if key[0]}
        except _SIGNS_OF_DAMAGE:
            raise fail(DataLossError, "saving.damaged_bundle", path=self._index) from None

    def __iter__(self) -> Iterator[str]:
        """It leaves out the state of iterators, which no array can hold."""
        return (name for name, entry in self._named.items() if entry.dtype != _VARIANT)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, name: str) -> NDArray[Any]:
        entry = self._named[name]
        if entry.dtype not in DTYPES:
            raise fail(UnimplementedError, "saving.unknown_dtype", name=name, prefix=self._prefix)
        try:
            return settled(self._joined(name, entry) if entry.slices else self._read(entry))
        except _SIGNS_OF_DAMAGE:
            raise fail(DataLossError, "saving.damaged_bundle", path=self._data_file(entry)) from None

    def _data_file(self, entry: Any) -> Path:
        return Path(f"{self._prefix}.data-{entry.shard_id:05}-of-{self._shards:05}")

    def _read(self, entry: Any) -> NDArray[Any]:
        path, shape = self._data_file(entry), _shape(entry)
        if not path.is_file():
            raise fail(DataLossError, "saving.no_data_file", path=path, index=self._index.name)
        _require(0 <= entry.offset <= entry.offset + entry.size <= path.stat().st_size)
        data = read_bytes(path, entry.offset, entry.size)
        dtype = DTYPES[entry.dtype].storage
        values, summed = _strings(data, math.prod(shape)) if dtype.kind == "O" else (None, data)
        _require(masked_crc32c(summed) == entry.crc32c)
        return (np.frombuffer(data, dtype) if values is None else values).reshape(shape)

    def _joined(self, name: str, entry: Any) -> NDArray[Any]:
        """A partitioned variable, whole."""
        pieces = []
        for part in entry.slices:
            spans = [(each.start, each.length or -1) for each in part.extent]
            place = tuple(slice(start, None if length < 0 else start + length) for start, length in spans)
            pieces.append((place, self._read(self._entries[_key_of_piece(name, spans)])))
        _require(sum(piece.size for _, piece in pieces) == math.prod(_shape(entry)))
        whole = np.zeros(_shape(entry), pieces[0][1].dtype)
        for place, piece in pieces:
            whole[place] = piece
        return whole


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _shape(entry: Any) -> list[int]:
    return [dim.size for dim in TensorShapeProto.FromString(entry.shape).dim]


def _strings(data: bytes, count: int) -> tuple[NDArray[Any], bytes]:
    """The strings, and the bytes that the checksum is of. Their lengths come first, with a checksum of their own."""
    stream = io.BytesIO(data)
    lengths = [_varint(stream) for _ in range(count)]
    summed = struct.pack(f"<{count}I", *lengths) + data[stream.tell() :]
    stream.read(4)
    return np.fromiter(map(stream.read, lengths), object, count), summed


def _key_of_piece(name: str, spans: list[tuple[int, int]]) -> bytes:
    """Each number is written so that keys sort by it: as many leading ones as it has bytes, then its value."""
    key = b"\0" + name.encode() + b"\0\1" + (bytes([1, len(spans)]) if spans else b"\0")
    for number in (number for span in spans for number in span):
        size = max(number, 0).bit_length() // 7 + 1
        key += (number % 256**size ^ (2**size - 1) << 7 * size).to_bytes(size)
    return key


def _entries(table: bytes) -> Iterator[tuple[bytes, bytes]]:
    footer = io.BytesIO(table[-_FOOTER_BYTES:])
    _varint(footer), _varint(footer)  # The place of a block that checkpoints leave empty.
    for _, place in _block(table, footer):
        yield from _block(table, io.BytesIO(place))


def _block(table: bytes, place: io.BytesIO) -> Iterator[tuple[bytes, bytes]]:
    """The keys and values of the block whose offset and size come next in `place`."""
    offset, size = _varint(place), _varint(place)
    is_compressed, checksum = struct.unpack_from("<BI", table, offset + size)
    _require(not is_compressed and masked_crc32c(table[offset : offset + size + 1]) == checksum)
    block = table[offset : offset + size]
    end = len(block) - 4 * (1 + int.from_bytes(block[-4:], "little"))  # A list for searching follows.
    stream, key = io.BytesIO(block), b""
    while stream.tell() < end:
        shared, rest, length = _varint(stream), _varint(stream), _varint(stream)
        key = key[:shared] + stream.read(rest)
        yield key, stream.read(length)


def _varint(stream: io.BytesIO) -> int:
    number = 0
    for shift in range(0, 64, 7):
        byte = stream.read(1)[0]
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number
    raise ValueError
