"""Timing a few ways to do one thing, side by side."""

import timeit
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import Any, NamedTuple

from flowlab.engine.run.program import RUNS_BEFORE_COMPILING
from flowlab.learn.notices import BLUE, table
from flowlab.messages import fail, say

ROUNDS = 5
ROUND_SECONDS = 0.04
LONGEST_BAR = 160


class Timing(NamedTuple):
    """In seconds."""

    first: float
    later: float


@dataclass(frozen=True, repr=False)
class Timings:
    times: dict[str, Timing]

    def __repr__(self) -> str:
        return "\n".join(
            say("stopwatch.line", name=name, first=_spelt(first), later=_spelt(later))
            for name, (first, later) in self.times.items()
        )

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """The plain text has no time in it, so that a stored notebook is the same on every machine."""
        slowest = max(each.later for each in self.times.values())
        rows = [[f"<b>{say(f'stopwatch.{each}')}</b>" if each else "" for each in ("", "first", "later", "")]]
        for name, (first, later) in self.times.items():
            style = f"display:inline-block;height:10px;background:{BLUE};width:{LONGEST_BAR * later / slowest:.0f}px"
            gain = say("stopwatch.gain", gain=f"{slowest / later:.1f}") if later < slowest else ""
            rows.append([escape(name), _spelt(first), _spelt(later), f'<span style="{style}"></span> {gain}'])
        return {"text/plain": say("stopwatch.timed", names=", ".join(self.times)), "text/html": table(rows)}


def stopwatch(**ways: Callable[[], object]) -> Timings:
    """Time each function's first call, and then a later one: the best of a few rounds, taken in turns."""
    if not ways or not all(map(callable, ways.values())):
        raise fail(TypeError, "stopwatch.not_functions")
    timers = {name: timeit.Timer(way) for name, way in ways.items()}
    first = {name: timer.timeit(1) for name, timer in timers.items()}
    for timer in timers.values():
        timer.timeit(RUNS_BEFORE_COMPILING + 1)
    calls = {name: max(int(ROUND_SECONDS / max(timer.timeit(1), 1e-6)), 1) for name, timer in timers.items()}
    rounds = [
        {name: timers[name].timeit(count) / count for name, count in calls.items()} for _ in range(ROUNDS)
    ]
    return Timings({name: Timing(first[name], min(each[name] for each in rounds)) for name in ways})


def _spelt(seconds: float) -> str:
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds * scale:.1f} {unit}"
