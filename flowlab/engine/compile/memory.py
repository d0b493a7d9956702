"""Pass 5: free each array after its last use, or write a later one into it.

A buffer is an array that the same run made and has finished with. So none outlives its run, no two threads
meet in one, and no feed, constant, variable or result is ever written to.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

from flowlab.engine.compile.assumptions import expression, follows_from_inputs
from flowlab.engine.compile.lifetimes import Lifetimes, lifetimes
from flowlab.engine.compile.listing import Listing, Note, is_array
from flowlab.engine.primitives import CONST, PLACEHOLDER
from flowlab.engine.tensors import SymbolicTensor

SMALLEST_REUSED = 1024  # In bytes. NumPy keeps smaller blocks ready itself.
_LONGEST_WAIT = 64  # In instructions. It bounds the time that planning takes.


class Stay(NamedTuple):
    """One value's time in a buffer, as places in `operations`: where it is made, and where it is last read."""

    tensor: SymbolicTensor
    first: int
    last: int


class Buffer(NamedTuple):
    bytes: int
    stays: tuple[Stay, ...]


@dataclass(frozen=True)
class MemoryPlan:
    buffers: tuple[Buffer, ...]
    written_into: Mapping[SymbolicTensor, SymbolicTensor]  # A value, and the dead one whose array it takes.
    released: Mapping[int, list[SymbolicTensor]]  # After the instruction at each place.
    live_bytes: tuple[int, ...]  # While each instruction runs.

    @property
    def peak_bytes(self) -> int:
        return max(self.live_bytes, default=0)


def plan_memory(plan: Listing) -> Listing:
    """Give each result the array of a value that nothing will read again, if one of its shape is at hand."""
    sizes, life, kinds = array_sizes(plan), lifetimes(plan), _kinds_of_buffer(plan)
    live = _live_bytes(plan, sizes, life)
    peak = max(live, default=0)
    freed_at: dict[int, list[SymbolicTensor]] = defaultdict(list)
    free: dict[Hashable, list[SymbolicTensor]] = defaultdict(list)
    written_into: dict[SymbolicTensor, SymbolicTensor] = {}
    notes = []
    for now, op in enumerate(plan.operations):
        if op.outputs and (kind := kinds.get(out := op.outputs[0])) is not None:
            ending = [x for x in op.inputs if x in freed_at[now] and kinds[x] == kind]
            waits = range(life.held[free[kind][-1]] + 1, now) if free[kind] else None
            if ending and op.definition.into and op.definition.into.in_place:
                written_into[out] = ending[0]
                freed_at[now].remove(ending[0])
                live[now] -= sizes[out]
                notes.append(Note(op.node, "in_place", {"x": ending[0]}))
            elif waits is not None and _can_wait(live, waits, peak - sizes[out]):
                written_into[out] = free[kind].pop()
                for place in waits:
                    live[place] += sizes[out]
                notes.append(Note(op.node, "reuses", {"x": written_into[out]}))
            elif ending:
                notes.append(Note(op.node, "keeps_input", {"x": ending[0]}, declined=True))
            freed_at[life.exposed[out]].append(out)
            if life.exposed[out] == len(plan.operations):
                notes.append(Note(op.node, "outlives", declined=True))
        for tensor in freed_at.pop(now, ()):
            free[kinds[tensor]].append(tensor)
    memory = MemoryPlan(
        _buffers(sizes, life, written_into), written_into, _released(plan, life, written_into), tuple(live)
    )
    trusted = plan.trusted.union(written_into, written_into.values())
    return replace(plan, memory=memory, trusted=trusted, notes=tuple(notes))


def array_sizes(plan: Listing) -> dict[SymbolicTensor, int]:
    """The bytes of each array that a run makes, apart from scalars and those that only the run can size."""
    return {x: size for x in _new_arrays(plan) if (size := plan.size_in_bytes(x))}


def unsized(plan: Listing) -> list[SymbolicTensor]:
    """The arrays that only the run can size: of an open shape, or of strings."""
    return [x for x in _new_arrays(plan) if plan.size_in_bytes(x) is None]


def _new_arrays(plan: Listing) -> list[SymbolicTensor]:
    """What takes new memory. A variable's new value does; feeds, constants, views and scalars do not."""
    makers = [op for op in plan.operations if op.definition not in (CONST, PLACEHOLDER)]
    made = [x for op in makers if not op.node.has("views") for x in op.outputs]
    return [x for x in made if x not in plan.fed and is_array(x) and plan.shape(x) != ()]


def _can_wait(live: list[int], waits: range, room: int) -> bool:
    """Keeping a dead array for a later value must not raise the peak."""
    return len(waits) <= _LONGEST_WAIT and all(live[place] <= room for place in waits)


def _kinds_of_buffer(plan: Listing) -> dict[SymbolicTensor, Hashable]:
    """For each value that can give or take a buffer: its dtype, shape, and the order of its axes in memory.

    The order decides how a later sum rounds. It is "C", or else that of some earlier array, such as a feed.
    """
    orders: dict[SymbolicTensor, Hashable] = {}
    kinds: dict[SymbolicTensor, Hashable] = {}
    for op in plan.operations:
        into = op.definition.into
        if into is None or (out := op.outputs[0]) in plan.fed or not follows_from_inputs(plan, op):
            continue
        size, dims = plan.size_in_bytes(out) or 0, plan.shape(out) or ()
        if size < SMALLEST_REUSED or not expression(into.form, op, [plan.known[x] for x in op.inputs]):
            continue
        ranked = [x for x in op.inputs if len(plan.shape(x) or ()) > 1]
        followed = {orders.get(x, x) if plan.shape(x) == dims else out for x in ranked}
        if into.order == "C" or not followed or "C" in followed:
            orders[out] = "C"
        else:
            orders[out] = followed.pop() if len(followed) == 1 else out
        kinds[out] = out.dtype.storage, dims, orders[out]
    return kinds


def _live_bytes(plan: Listing, sizes: Mapping[SymbolicTensor, int], life: Lifetimes) -> list[int]:
    changes = [0] * (len(plan.operations) + 2)
    for tensor, size in sizes.items():
        changes[life.made[tensor]] += size
        changes[life.held[tensor] + 1] -= size
    return list(accumulate(changes[:-2]))


def _buffers(
    sizes: Mapping[SymbolicTensor, int],
    life: Lifetimes,
    written_into: Mapping[SymbolicTensor, SymbolicTensor],
) -> tuple[Buffer, ...]:
    stays: dict[SymbolicTensor, list[Stay]] = {}
    for tensor in sizes:
        stays[tensor] = stays[written_into[tensor]] if tensor in written_into else []
        stays[tensor].append(Stay(tensor, life.made[tensor], life.held[tensor]))
    return tuple(Buffer(size, tuple(stays[x])) for x, size in sizes.items() if x not in written_into)


def _released(
    plan: Listing, life: Lifetimes, written_into: Mapping[SymbolicTensor, SymbolicTensor]
) -> dict[int, list[SymbolicTensor]]:
    handed_on = {dead: life.made[heir] for heir, dead in written_into.items()}
    released = defaultdict(list)
    for tensor, place in life.made.items():
        is_constant = plan.operations[place].definition is CONST
        if not is_constant and tensor.variable is None and plan.shape(tensor) != ():
            released[handed_on.get(tensor, life.read[tensor])].append(tensor)
    return dict(released)
