"""`tf.py_function` and `tf.numpy_function`, which TensorFlow 2 also uses as decorators."""

import functools
from collections.abc import Callable
from typing import Any

from flowlab.engine.origins.calls import current_dialect, public
from flowlab.ops import python_calls


def py_function(func: Any = None, inp: Any = None, Tout: Any = None, name: str | None = None) -> Any:
    """An op that calls `func` with `inp` as eager tensors. Without `inp`, a function that makes that op."""
    return _now_or_later(functools.partial(python_calls.py_function, Tout=Tout, name=name), func, inp)


def numpy_function(
    func: Any = None, inp: Any = None, Tout: Any = None, stateful: bool = True, name: str | None = None
) -> Any:
    """Like `py_function`, but `func` gets NumPy arrays, and no gradient passes."""
    return _now_or_later(
        functools.partial(python_calls.py_func, Tout=Tout, stateful=stateful, name=name), func, inp
    )


def _now_or_later(apply: Callable[[Any, Any], Any], func: Any, inp: Any) -> Any:
    if inp is not None:
        return apply(func, inp)
    dialect = current_dialect()

    def decorate(func: Callable[..., Any]) -> Callable[..., Any]:
        return public(functools.wraps(func)(lambda *inputs: apply(func, inputs)), dialect)

    return decorate if func is None else decorate(func)
