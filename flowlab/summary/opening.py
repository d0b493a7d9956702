"""Reading a log's files from a board's thread, while the learner's own code may be deleting them."""

import io
import os
import sys
from pathlib import Path

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes.wintypes import DWORD, HANDLE, LPCWSTR, LPVOID

    _READ, _SHARE_READ_WRITE_DELETE, _EXISTING = 0x80000000, 7, 3
    _create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    _create_file.argtypes = [LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE]
    _create_file.restype = HANDLE

    def _deletable(path: str, flags: int) -> int:
        """Windows deletes no file that Python's own `open` holds."""
        handle = _create_file(path, _READ, _SHARE_READ_WRITE_DELETE, None, _EXISTING, 0, None)
        if handle == HANDLE(-1).value:
            code = ctypes.get_last_error()
            raise OSError(None, ctypes.FormatError(code), path, code)
        return msvcrt.open_osfhandle(handle, flags)

else:
    _deletable = os.open


def read_bytes(path: Path, start: int = 0, count: int = -1) -> bytes:
    """The file is open only for this moment, and not while its content is worked on."""
    with open(path, "rb", opener=_deletable) as file:
        file.seek(start)
        return file.read(count)


def read_text(path: Path) -> str:
    return io.TextIOWrapper(io.BytesIO(read_bytes(path)), "utf-8-sig").read()
