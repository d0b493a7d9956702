"""Matrix products that use BLAS's threads only where that pays.

BLAS shares out a product of a few microseconds, and then waits for its slowest thread. If a browser has
the other core, that wait is far longer than the product.
"""

import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from flowlab.engine.values import Array

# In multiplications.
NEVER_SHARED = 1 << 18  # Up to here, OpenBLAS keeps to one thread by itself.
_WORTH_SHARING = 1 << 22  # About 0.1 ms on one core.

# The count of threads is the whole process's, and decides how a product rounds. So products take turns.
_turn = threading.RLock()


def product(multiply: Callable[..., Array], a: Array, b: Array, out: Array | None = None) -> Array:
    """`multiply(a, b, out)`, for two matrices or two stacks of them. The process's settings are left as they were."""
    if a.shape[-2] == b.shape[-1] > 1:
        b = apart_from(b, a)
    work = a.shape[-2] * a.shape[-1] * b.shape[-1]
    if work <= NEVER_SHARED:
        return multiply(a, b, out)
    with _turn:
        if work >= _WORTH_SHARING:
            return multiply(a, b, out)
        counts = [(blas, count) for blas in _libraries() if (count := blas.get_num_threads()) != 1]
        try:
            for blas, _ in counts:
                _set_threads(blas, 1)
            return multiply(a, b, out)
        finally:
            for blas, count in counts:
                _set_threads(blas, count)


def apart_from(factor: Array, *others: Array) -> Array:
    """NumPy rounds x @ xᵀ in another way if both are one array, as they may be only once duplicates are merged."""
    return factor.copy("K") if any(np.may_share_memory(factor, other) for other in others) else factor


def _set_threads(blas: Any, count: int) -> None:
    """threadpoolctl 3.8 lets the first thread that sets the count keep that right, and ignores every other."""
    getattr(blas, "_real_set_num_threads", blas.set_num_threads)(count)


@cache
def _libraries() -> list[Any]:
    if sys.platform == "emscripten":  # A browser's Python has no threads.
        return []
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)
