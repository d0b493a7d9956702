"""Saved values that wait for a variable to be put in its place.

A list cannot report an `append`. So while a restore has values left, the places where they belong are looked at
before any variable, dataset or iterator is used.
"""

import threading
from collections.abc import Callable

# By the id of the container that each looks into. Callers test this first, as it is nearly always empty.
watches: dict[int, Callable[[bool], None]] = {}

_lock = threading.RLock()
_looking = False


def deliver(in_time: bool = False) -> None:
    """Restore whatever has arrived in a watched place. `in_time` vouches that nothing has used it there."""
    global _looking
    with _lock:
        if _looking:
            return
        _looking = True
        try:
            for watch in list(watches.values()):
                watch(in_time)
        finally:
            _looking = False
