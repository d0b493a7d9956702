"""Event files: a row of records, each an `Event` between its length and a checksum."""

import itertools
import os
import re
import socket
import struct
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from google.protobuf.message import DecodeError
from tensorboardX.record_writer import masked_crc32c

from flowlab.summary.opening import read_bytes
from flowlab.summary.protos import Event

FILE_VERSION = "brain.Event:2"

_HEADER = struct.Struct("<QI")  # The length of the data, and the checksum of that length.
_FOOTER = struct.Struct("<I")  # The checksum of the data.
_LIKELY_HEADER = re.compile(rb"(?!\0{4})(?=.{4}\0{4}.{4})", re.DOTALL)
_SEARCH_BYTES = 1 << 12
_BLOCK_BYTES = 1 << 20  # A reading thread waits for a busy training loop after every system call.

_file_numbers = itertools.count()
after_adding: list[Callable[[], None]] = []  # For readers that have no thread to watch from.


class EventFile:
    """A new event file in `folder`. Each event can be read as soon as it has been added.

    The file is open only while an event is written. Tutorials clear their log folder with the last run's writer
    still alive, and Windows deletes no file that is open.
    """

    def __init__(self, folder: Path, suffix: str = "") -> None:
        origin = f"{socket.gethostname()}.{os.getpid()}.{next(_file_numbers):04}"
        self._path = folder.absolute() / f"events.out.tfevents.{int(time.time())}.{origin}{suffix}"
        self._lock = threading.Lock()
        self._begin()

    def add(self, event: Event) -> None:
        record = _record(event)
        with self._lock:
            if not self._path.exists():  # The folder was cleared, but this writer is still in use.
                self._begin()
            with self._path.open("ab") as file:
                file.write(record)
        for reader in tuple(after_adding):
            reader()

    def _begin(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.write_bytes(_record(Event(wall_time=time.time(), file_version=FILE_VERSION)))


def _record(event: Event) -> bytes:
    data: bytes = event.SerializeToString()
    header = _HEADER.pack(len(data), masked_crc32c(len(data).to_bytes(8, "little")))
    return header + data + _FOOTER.pack(masked_crc32c(data))


class EventReader:
    """Reads a file that may still be growing. Each call to `read` goes on from where the last one stopped."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.offset = 0
        self.damage: list[int] = []  # Where each unreadable stretch begins.
        self.cut_off = False
        self._in_damage = False
        self._block, self._block_start = b"", 0

    def read(self) -> Iterator[Event]:
        """The new events. Damaged records are passed over, and an unfinished last one is left for later."""
        size = self.path.stat().st_size
        try:
            while self.offset + _HEADER.size <= size:
                length = _checked_length(self._ahead(_HEADER.size))
                whole = _HEADER.size + (length or 0) + _FOOTER.size
                if length is not None and self.offset + whole > size:
                    break
                event = None if length is None else _checked_event(self._ahead(whole))
                if event is None:
                    self._pass_damage()
                else:
                    self.offset, self._in_damage = self.offset + whole, False
                    yield event
        finally:
            self._block = b""
        self.cut_off = self.offset < size and not self._in_damage

    def _ahead(self, count: int) -> bytes:
        if self.offset + count > self._block_start + len(self._block):
            self._block = read_bytes(self.path, self.offset, max(count, _BLOCK_BYTES))
            self._block_start = self.offset
        start = self.offset - self._block_start
        return self._block[start : start + count]

    def _pass_damage(self) -> None:
        """Move to the next place that looks like the start of a record."""
        if not self._in_damage:
            self.damage.append(self.offset)
        self._in_damage = True
        ahead = self._ahead(1 + _SEARCH_BYTES)[1:]
        starts = (match.start() for match in _LIKELY_HEADER.finditer(ahead))
        records = (at for at in starts if _checked_length(ahead[at : at + _HEADER.size]) is not None)
        self.offset += 1 + next(records, max(0, len(ahead) - _HEADER.size + 1))


def _checked_length(header: bytes) -> int | None:
    length, checksum = _HEADER.unpack(header.ljust(_HEADER.size, b"\0"))
    return int(length) if masked_crc32c(header[:8]) == checksum else None


def _checked_event(record: bytes) -> Event | None:
    data, footer = record[_HEADER.size : -_FOOTER.size], record[-_FOOTER.size :]
    try:
        return Event.FromString(data) if _FOOTER.pack(masked_crc32c(data)) == footer else None
    except DecodeError:
        return None
