"""`tf.logging`: Python's own logger called "tensorflow", writing to standard error."""

from collections import Counter
from functools import cache
from typing import TYPE_CHECKING, Any

from flowlab.engine.origins.calls import current_call
from flowlab.ops.signatures import described

if TYPE_CHECKING:
    import logging

DEBUG, INFO, WARN, ERROR, FATAL = 10, 20, 30, 40, 50

_times_asked: Counter[Any] = Counter()


@cache
def get_logger() -> "logging.Logger":
    """The logger that `tf.logging` writes to."""
    import logging  # Most programs never log.

    logger = logging.getLogger("tensorflow")
    if not logging.getLogger().handlers:
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter(logging.BASIC_FORMAT))
        logger.addHandler(handler)
    return logger


def set_verbosity(v: int | str) -> None:
    """Show messages of this level and above."""
    get_logger().setLevel(v)


def get_verbosity() -> int:
    """The lowest level that is shown."""
    return get_logger().getEffectiveLevel()


def log(level: int, msg: Any, *args: Any, **kwargs: Any) -> None:
    """Log `msg % args` at this level."""
    get_logger().log(level, msg, *args, **kwargs)


def _at(level: int, name: str) -> Any:
    def write(msg: Any, *args: Any, **kwargs: Any) -> None:
        log(level, msg, *args, **kwargs)

    return described(write, name, f"Log `msg % args` at the level {name.upper()}.")


debug, info, warn = _at(DEBUG, "debug"), _at(INFO, "info"), _at(WARN, "warn")
error, fatal = _at(ERROR, "error"), _at(FATAL, "fatal")


def log_if(level: int, msg: Any, condition: bool, *args: Any) -> None:
    """Log only if `condition` holds."""
    if condition:
        log(level, msg, *args)


def _earlier_calls() -> int:
    """How often the learner's line has asked before."""
    (site, *_) = current_call().sites
    _times_asked[site] += 1
    return _times_asked[site] - 1


def log_every_n(level: int, msg: Any, n: int, *args: Any) -> None:
    """Log the first time that this line runs, and every n-th time after that."""
    log_if(level, msg, _earlier_calls() % n == 0, *args)


def log_first_n(level: int, msg: Any, n: int, *args: Any) -> None:
    """Log the first n times that this line runs."""
    log_if(level, msg, _earlier_calls() < n, *args)


def flush() -> None:
    """Write out whatever the logger's handlers still hold."""
    for handler in get_logger().handlers:
        handler.flush()
