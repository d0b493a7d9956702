"""The one walk that the checks make, over nodes, tensors or the steps of a pipeline."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def reachable(start: T, neighbours: Callable[[T], Iterable[T]]) -> Iterator[T]:
    """`start` and all that it leads to, each once, the nearest first."""
    pending, seen = [start], {start}
    for each in pending:
        yield each
        new = [neighbour for neighbour in dict.fromkeys(neighbours(each)) if neighbour not in seen]
        seen.update(new)
        pending += new
