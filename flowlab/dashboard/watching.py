"""Keeping a watch going while the kernel does other things. A watch yields the seconds until its next turn."""

import asyncio
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from flowlab.summary import events

_LONGEST_IDLE_REST = 3.0  # Seconds. A long rest is for the sake of a training loop.
_taking_a_turn = threading.RLock()


def _between_turns(change: Callable[..., None]) -> Callable[..., None]:
    @wraps(change)
    def waiting(*arguments: Any, **options: Any) -> None:
        with _taking_a_turn:
            change(*arguments, **options)

    return waiting


# Windows may refuse these while a board's thread so much as asks for a file's size. They are the last steps of
# a learner's `shutil.rmtree` and of a save.
if sys.platform == "win32":
    os.rmdir, os.replace = _between_turns(os.rmdir), _between_turns(os.replace)


def keep_going(watch: Iterator[float]) -> None:
    if sys.platform == "emscripten":
        BetweenEvents(watch)
    else:
        threading.Thread(target=_in_thread, args=[watch], name="flowlab board", daemon=True).start()


def processor_seconds() -> float:
    """A clock for this thread's own work."""
    return time.perf_counter() if sys.platform == "emscripten" else time.thread_time()


def _in_thread(watch: Iterator[float]) -> None:
    while True:
        with _taking_a_turn:
            rest = next(watch, None)
        if rest is None:
            return
        time.sleep(rest)


class BetweenEvents:
    """For a browser, which has no threads. An idle kernel has a timer, and a training loop stops by as it logs."""

    def __init__(self, watch: Iterator[float]) -> None:
        self._watch = watch
        events.after_adding.append(self._turn_if_due)
        self._turn()

    def _turn_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self._timer.cancel()
            self._turn()

    def _turn(self) -> None:
        events.after_adding.remove(self._turn_if_due)
        if (rest := next(self._watch, None)) is not None:
            self._due = time.monotonic() + rest
            self._timer = asyncio.get_event_loop().call_later(min(rest, _LONGEST_IDLE_REST), self._turn)
            events.after_adding.append(self._turn_if_due)
