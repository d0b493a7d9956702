"""Which call of which function, and which turn of which loop, made each node.

A node knows only where the learner's code was. Read in order, those places show when a function was entered anew
or a loop came round: a loop's variable has changed, or the code has gone back on itself.
"""

import ast
import builtins
from collections.abc import Iterator
from dataclasses import dataclass, field
from inspect import CO_GENERATOR
from types import CodeType
from typing import Literal

from flowlab.engine.nodes import Node
from flowlab.engine.origins.calls import Call
from flowlab.engine.origins.enclosures import Enclosure, Written
from flowlab.engine.origins.stacks import MOST_LEVELS, Level, Site, TurnKey
from flowlab.explain.boxes.loops import Loop, loops_around
from flowlab.explain.naming.source import locate

Waypoint = Level | Call | Enclosure  # On the way in from the top of the program to a node.


@dataclass(eq=False)
class Stint:
    """One stay of the program inside a call, a layer, a loop, a turn, a scope or a body."""

    # A body is a branch, or a loop not unrolled.
    kind: Literal["call", "layer", "loop", "turn", "scope", "body"]
    site: Site | None = None  # Where the learner's code entered it.
    code: CodeType | None = None  # Of a call: the function's.
    enclosure: Enclosure | None = None
    loop: Loop | None = None
    key: TurnKey = None  # Of a turn.
    number: int = 0  # Of a turn: how many came before it.
    turns: tuple["Stint", ...] = ()  # Of a call: those around it.
    holder: Node | None = None  # The node whose subgraph it is, or the first of a library's call.
    name: str = ""  # Of a scope or a subgraph.
    is_gradients: bool = False

    @property
    def variable(self) -> str:
        """Of a turn: the loop's variable."""
        return self.loop.variable if self.loop else self.enclosure.name if self.enclosure else ""

    @property
    def is_keras_layer(self) -> bool:
        return bool(self.enclosure and self.enclosure.results)


@dataclass
class _Running:
    """A loop in its present turn."""

    loop: Loop
    whole: Stint
    turn: Stint
    first_key: TurnKey
    is_fetching: bool  # It is still getting the turn's item, so its variable holds the last one.

    def come_round(self, key: TurnKey) -> None:
        self.turn = Stint("turn", loop=self.loop, key=key, number=self.turn.number + 1)


@dataclass
class _Entered:
    """A waypoint that is still under way."""

    waypoint: Waypoint
    stint: Stint | None
    loops: list[_Running] = field(default_factory=list)


class StintReader:
    """Give it the nodes of one graph or tape in order. A subgraph was begun inside `call` and `enclosure`."""

    def __init__(self, call: Call | None = None, enclosure: Enclosure | None = None) -> None:
        self._outside = call, enclosure
        self._entered: list[_Entered] = []
        self._last: tuple[Call | None, Enclosure | None, tuple[Stint, ...]] = None, None, ()
        self.is_too_deep = False

    def stints_of(self, call: Call, enclosure: Enclosure | None) -> tuple[Stint, ...]:
        """The stints around the next node, outermost first."""
        if self._last[:2] != (call, enclosure):
            self.is_too_deep |= len(call.levels) == MOST_LEVELS
            self._follow(waypoints_to(call, enclosure, *self._outside))
            self._last = call, enclosure, tuple(self._stints())
        return self._last[2]

    def _stints(self) -> Iterator[Stint]:
        for entered in self._entered:
            if entered.stint is not None:
                yield entered.stint
            for running in entered.loops:
                yield from (running.whole, running.turn)

    def _follow(self, waypoints: list[Waypoint]) -> None:
        kept = 0
        for entered, waypoint in zip(self._entered, waypoints, strict=False):
            if waypoint is entered.waypoint:
                kept += 1
            elif isinstance(waypoint, tuple) and (has_moved := _move(entered, waypoint)) is not None:
                kept += 1
                if has_moved:
                    break
            else:
                kept = kept if _is_from_library(waypoint) else self._repeat(kept)
                break
        del self._entered[kept:]
        for waypoint in waypoints[kept:]:
            entered = _Entered(waypoint, self._stint_of(waypoint))
            if isinstance(waypoint, tuple):
                entered.loops = [_begin(loop, key, waypoint) for loop, key in loops_around(waypoint)]
            self._entered.append(entered)

    def _repeat(self, depth: int) -> int:
        """Something was called again from the same place. Find the loop that did it, and give what outlasts it."""
        for outer in reversed(range(depth)):
            entered = self._entered[outer]
            if not isinstance(entered.waypoint, tuple) or _repeats_by_itself(entered.waypoint[:2]):
                return outer + 1
            if _come_round(entered.loops):
                _restart_inner(entered, entered.waypoint)
                return outer + 1
        return depth

    def _stint_of(self, waypoint: Waypoint) -> Stint | None:
        outer = self._entered[-1].waypoint if self._entered else None
        site = outer[:2] if isinstance(outer, tuple) else None
        if isinstance(waypoint, Enclosure):
            if waypoint.is_bare or waypoint.kind in ("op", "aside", "step"):
                return None
            if isinstance(outer, Call) and outer.levels:
                site = outer.levels[0][:2]
            if waypoint.kind == "layer" and isinstance(outer, Enclosure) and outer.name == waypoint.name:
                return None  # One layer, which another kind of layer does the work of.
            return Stint(
                waypoint.kind,
                waypoint.called_at or site,
                enclosure=waypoint,
                key=waypoint.key,
                turns=self._turns(),
            )
        if isinstance(waypoint, Call) or outer is None or not _is_function(waypoint[0], site):
            return None
        if isinstance(outer, Enclosure) and outer.kind in ("layer", "step"):
            return None  # The layer's own `call` or `build`, or the model's `train_step`.
        return Stint("call", site, waypoint[0], turns=self._turns())

    def _turns(self) -> tuple[Stint, ...]:
        return tuple(stint for stint in self._stints() if stint.kind == "turn")


def waypoints_to(
    call: Call, enclosure: Enclosure | None, outer_call: Call | None = None, outer: Enclosure | None = None
) -> list[Waypoint]:
    """Each frame, call into flowlab and enclosure around a node, outermost first."""
    waypoints: list[Waypoint] = []
    under_way: Call | None = call
    while True:
        if enclosure is not None and enclosure is not outer and enclosure.call is under_way:
            waypoints += [enclosure, *enclosure.levels]
            enclosure = enclosure.outer
        elif under_way is not None and under_way is not outer_call:
            waypoints += [under_way, *under_way.levels]
            under_way = under_way.parent
        else:
            return waypoints[::-1]


def written_for(node: Node) -> Written | None:
    """The line that a library says a node is due to, unless the learner's own code made it."""
    for waypoint in reversed(waypoints_to(node.call, node.enclosure) if node.enclosure else ()):
        if isinstance(waypoint, tuple):
            break
        if isinstance(waypoint, Enclosure) and waypoint.written:
            return waypoint.written
    return None


def _move(entered: _Entered, level: Level) -> bool | None:
    """Bring a frame up to date. Gives whether it has moved on, or None if this must be another frame."""
    before = entered.waypoint
    if not isinstance(before, tuple) or before[0] is not level[0]:
        return None
    if before[1:] == level[1:]:
        return False
    now = loops_around(level)
    shared = 0
    for running, (loop, key) in zip(entered.loops, now, strict=False):
        if running.loop is not loop:
            break
        shared += 1
        is_fetching, was_fetching = level[1] == loop.start, running.is_fetching
        running.is_fetching = is_fetching
        if was_fetching and not is_fetching:
            running.turn.key = key
            running.first_key = running.first_key if running.turn.number else key
            before = level
        elif is_fetching > was_fetching or key != running.turn.key:
            if loop.counts and not is_fetching and key == running.first_key:  # It has begun again.
                shared -= 1
                before = (level[0], level[1] + 1, ())
            else:
                running.come_round(key)
                before = level
            break
    del entered.loops[shared:]
    if level[1] < before[1] and not _come_round(entered.loops):
        return None
    entered.waypoint = level
    _restart_inner(entered, level)
    return True


def _come_round(loops: list[_Running]) -> bool:
    """Turn the innermost loop that could have done so with no change to its variable, and end those inside it."""
    for depth in reversed(range(len(loops))):
        if not loops[depth].loop.counts and not loops[depth].is_fetching:
            loops[depth].come_round(loops[depth].turn.key)
            del loops[depth + 1 :]
            return True
    return False


def _restart_inner(entered: _Entered, level: Level) -> None:
    entered.loops += [_begin(loop, key, level) for loop, key in loops_around(level)[len(entered.loops) :]]


def _begin(loop: Loop, key: TurnKey, level: Level) -> _Running:
    whole, turn = Stint("loop", level[:2], loop=loop), Stint("turn", loop=loop, key=key)
    return _Running(loop, whole, turn, key, level[1] == loop.start)


def _is_from_library(waypoint: Waypoint) -> bool:
    """Whether another library made the call, as Keras makes many for one line of the learner's."""
    return isinstance(waypoint, Call) and not (
        waypoint.levels and waypoint.sites[0] == waypoint.levels[0][:2]
    )


def _repeats_by_itself(site: Site) -> bool:
    """Whether one run of an instruction may make many calls, as `sum(tensors)` and `a, b = pair` do."""
    match locate(site).node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr="reduce" | "extend" as name)):
            return name in ("reduce", "extend") or name in vars(builtins)
        case node:
            return node is None


def _is_function(code: CodeType, caller: Site | None) -> bool:
    """Whether the learner would think of a frame as a call. Comprehensions and AutoGraph's blocks have frames too."""
    if code.co_name == "<lambda>":
        return caller is not None and isinstance(locate(caller).node, ast.Call)
    return not code.co_qualname.endswith(">") and not code.co_flags & CO_GENERATOR
