"""`with` blocks that are always left, even when Ctrl-C lands inside `__enter__` or `__exit__`.

A `finally` cannot promise that, since it can be interrupted too. But a `with` statement looks `__exit__` up before
it enters, and lets go of it however it ends. So if that happens before the exit has finished, it is finished then.
"""

import weakref
from collections.abc import Callable, Generator, Iterator, MutableSequence
from contextlib import ContextDecorator
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_FRAMES_TO_LEAVE = 6


class _WatchedExit:
    def __get__(self, block: "WithBlock | None", owner: type) -> Callable[..., None]:
        if block is None:
            return lambda block, *exception: block._leave()
        watch: list[object] = []
        exit = partial(_exit, block, watch)  # A traceback holds on to frames, but not to this.
        watch.append(weakref.ref(exit, partial(_abandoned, block, len(block._undos))))
        return exit


def _exit(block: "WithBlock", watch: list[object], *exception: object) -> None:
    block._leave()
    watch.clear()


def _abandoned(block: "WithBlock", depth: int, _: object) -> None:
    if len(block._undos) > depth:
        block._leave()


def _require_frames(count: int) -> None:
    """In a runaway recursion, fail on the way into a block rather than on the way out."""
    if count:
        _require_frames(count - 1)


class WithBlock:
    """A subclass's `__enter__` says how to undo its change before it makes it. Undoing twice must do no harm."""

    _undos: tuple[Callable[[], object], ...] = ()  # One for each time that it is open.

    if TYPE_CHECKING:

        def __exit__(self, *exception: object) -> None: ...

    else:
        __exit__ = _WatchedExit()

    def _on_leaving(self, undo: Callable[[], object]) -> None:
        _require_frames(_FRAMES_TO_LEAVE)
        self._undos += (undo,)

    def _enter_by(self, steps: Generator[T, None, None]) -> T:
        """Run a generator up to its `yield`. Leaving closes it, and with it the blocks that it has opened."""
        self._on_leaving(steps.close)
        return next(steps)

    def _leave(self) -> None:
        if self._undos:
            self._undos[-1]()
            self._undos = self._undos[:-1]


class undone_by(WithBlock):
    """Call a function when the block ends."""

    def __init__(self, undo: Callable[[], object]) -> None:
        self._undo = undo

    def __enter__(self) -> None:
        self._on_leaving(self._undo)


class setting(WithBlock):
    """Give an object's attributes other values for one block."""

    def __init__(self, holder: object, /, **values: Any) -> None:
        self._holder, self._values = holder, values

    def __enter__(self) -> None:
        update = vars(self._holder).update
        self._on_leaving(partial(update, {name: getattr(self._holder, name) for name in self._values}))
        update(self._values)


class stacked(WithBlock):
    """Keep an entry on a stack for one block."""

    def __init__(self, stack: MutableSequence[Any], entry: object) -> None:
        self._stack, self._entry, self._is_on = stack, entry, False

    def __enter__(self) -> None:
        self._on_leaving(self._take_off)
        self._is_on = True
        self._stack.append(self._entry)

    def _take_off(self) -> None:
        if self._is_on:
            place = innermost(self._stack, self._entry)
            self._is_on = False
            del self._stack[place]


def innermost(stack: MutableSequence[Any], entry: object) -> int:
    """Where an entry last stands. It need not be on top: an interactive session may have been opened above it."""
    return max([index for index, held in enumerate(stack) if held is entry])


class Composed(WithBlock, ContextDecorator, Generic[T]):
    def __init__(self, steps: Callable[[], Any]) -> None:
        self._steps = steps

    def __enter__(self) -> T:
        steps: Generator[T, None, None] = self._steps()
        return self._enter_by(steps)


def block(function: Callable[P, Iterator[T]]) -> Callable[P, Composed[T]]:
    """Like `contextmanager`, for a generator that opens other blocks, yields in them, and does nothing after."""
    return wraps(function)(lambda *args, **kwargs: Composed(partial(function, *args, **kwargs)))
