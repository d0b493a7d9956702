"""Pass 6: cut the graph by `tf.device`. This is a plan only: the CPU computes everything."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from flowlab.engine.compile.assumptions import is_fed_by_session
from flowlab.engine.compile.bodies import bodies
from flowlab.engine.compile.listing import Instruction, Listing, Note
from flowlab.engine.graph import Graph
from flowlab.engine.nodes import Operation
from flowlab.engine.run.devices import parse_device
from flowlab.engine.tensors import SymbolicTensor
from flowlab.messages import say

HOST = "/device:CPU:0"  # Where a run's feeds start and its fetches end.


class Transfer(NamedTuple):
    """A send on one device and a receive on another. One serves all the readers there."""

    tensor: SymbolicTensor
    source: str
    destination: str
    bytes: int | None  # None if only the run can tell.
    readers: tuple[Operation, ...]  # Empty for a value that is only fetched.
    inside: Operation | None = None  # The loop, branch or call in whose body the edge is.

    @property
    def text(self) -> str:
        return self.sentence(self.tensor)

    def sentence(self, name: object) -> str:
        key = "passes.transfer_unsized" if self.bytes is None else "passes.transfer"
        text = say(key, x=name, source=self.source, destination=self.destination, count=self.bytes)
        return text if self.inside is None else f"{text} {say('passes.inside', node=self.inside.name)}"

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Placement:
    devices: Mapping[Operation, str]
    transfers: tuple[Transfer, ...]


def place(plan: Listing) -> Listing:
    """Put each op on the device that it asks for, and a transfer on each edge that leaves a device."""
    devices: dict[Operation, str] = {}
    crossings: dict[tuple[SymbolicTensor, str], list[Operation]] = defaultdict(list)
    inside: list[Transfer] = []
    notes = []

    def home(tensor: SymbolicTensor) -> str:
        if _is_outer_variable(tensor):
            return _in_full(getattr(tensor.variable, "device", ""))
        return plan.host if tensor in plan.fed else devices[tensor.op]

    for op in plan.operations:
        asked = _in_full(op.node.device or plan.host)
        device = home(op.outputs[0]) if plan.is_feed(op) else asked
        if op.definition.takes_variable and home(op.inputs[0]) != device:  # Only its value travels.
            device = home(op.inputs[0])
            notes.append(Note(op.node, "with_variable", {"x": op.inputs[0], "device": device}))
        devices[op.node] = device
        abroad = [tensor for tensor in dict.fromkeys(op.inputs) if home(tensor) != device]
        if op.definition.saves and (abroad or set(_requested_inside(op.node)) - {device}):
            inside += _transfers_inside(plan, op, device)
        for tensor in abroad:
            if not (op.definition.saves and tensor.variable is not None):  # A body reads it where it is.
                crossings[tensor, device].append(op.node)
    for tensor in plan.fetches:
        if home(tensor) != plan.host and not _is_outer_variable(tensor):
            crossings.setdefault((tensor, plan.host), [])
    transfers = tuple(
        Transfer(tensor, home(tensor), device, plan.size_in_bytes(tensor), tuple(readers))
        for (tensor, device), readers in crossings.items()
    )
    return replace(plan, placement=Placement(devices, (*transfers, *inside)), notes=tuple(notes))


def waves(plan: Listing) -> list[list[Instruction]]:
    """The ops in groups that could each run at the same time, once the groups before have finished."""
    remaining = {op.node: op for op in plan.operations}
    done: dict[Operation, int] = {}  # How many waves each node takes to be ready.
    last_write: dict[Hashable, int] = defaultdict(int)
    last_use: dict[Hashable, int] = defaultdict(int)
    groups: dict[int, list[Instruction]] = defaultdict(list)
    for written in plan.fallback:
        op = remaining.get(written.node)
        awaited = [plan.standing_for(x).op for x in (op or written).inputs if x not in plan.fed]
        wave = max((done.get(node, 0) for node in (*awaited, *written.node.control_inputs)), default=0)
        if op is not None and op.does_work:
            # A write keeps its order with every other use of the same state, or the result could differ.
            touched, writes = _state_touched(op), op.effect == "writes"
            wave = max([wave, *((last_use if writes else last_write)[state] for state in touched)]) + 1
            last_use.update({state: max(last_use[state], wave) for state in touched})
            last_write.update(dict.fromkeys(touched if writes else (), wave))
            groups[wave].append(op)
        done[written.node] = wave
    return [groups[wave] for wave in sorted(groups)]


def requested_device(node: Operation) -> str:
    return _in_full(node.device)


def _is_outer_variable(tensor: SymbolicTensor) -> bool:
    """Whether it stands for a variable inside a body or a function."""
    return tensor.variable is not None and not is_fed_by_session(tensor)


def _transfers_inside(plan: Listing, op: Instruction, device: str) -> Iterator[Transfer]:
    for body in bodies(plan, op).values():
        placement = body.program.passes(plan.skipped, body.fed_dims, device)[-1].result.placement
        assert placement is not None
        yield from (each._replace(inside=each.inside or op.node) for each in placement.transfers)


def _requested_inside(node: Operation) -> Iterator[str]:
    """What the ops of its loop, branches or function ask for."""
    for body in node.attrs.values():
        for op in body.operations if isinstance(body, Graph) else ():
            if op.device:
                yield requested_device(op)
            yield from _requested_inside(op)


@cache
def _in_full(name: str) -> str:
    """One spelling for each device. What a request leaves open is this machine's first CPU."""
    device = parse_device(name)
    job = "" if device.job == "localhost" else device.job
    replica, task = (str(int(number or 0) or "") for number in (device.replica, device.task))
    number = str(int(device.number or 0))
    return str(device._replace(job=job, replica=replica, task=task, type=device.type or "CPU", number=number))


def _state_touched(op: Instruction) -> list[Hashable]:
    """The variables that an op is given. All other state, such as what is printed, counts as one."""
    variables: list[Hashable] = [tensor for tensor in op.inputs if tensor.variable is not None]
    return variables if op.effect == "none" or op.definition.takes_variable else [*variables, None]
