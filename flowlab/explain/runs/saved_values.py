"""The values of a run's or a tape's nodes, with all that its loops, branches and calls save for a backward pass."""

from collections.abc import Container, Iterator, Mapping, Sequence

from flowlab.engine.nodes import Node, Operation
from flowlab.engine.run.recording import Recording, Run
from flowlab.engine.state import Cell
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import EagerTensor, SymbolicTensor, Tensor
from flowlab.engine.values import Value
from flowlab.explain.places import BodyRun, Place
from flowlab.explain.runs.rerunning import rerun
from flowlab.explain.runs.results import runs_of, variables_read
from flowlab.explain.walks import tensors_of
from flowlab.ops.control_flow.loop_node import WHILE

MOST_BYTES = 200_000_000  # A loop that would have to save more than this is not run again.
MOST_UNROLLED = 15_000  # Nodes, whether drawn or only gone back through.
UNROLLED_ENDS = 4096, 1024, 256, 128, 64, 16, 4
ARRAY_BYTES = 1000  # What each value counts for besides its numbers, as it also takes time.


def saved_in_run(holder: Operation, run: Run) -> Value:
    """None if the values are not to be had. Only a loop too long for the recording is run again."""
    recording, saved = run.recording, holder.outputs[-1]
    if holder in recording.ran and _is_complete(holder, recording):
        return _from_recording(holder, recording)
    if holder not in recording.ran or holder.effect == "writes":
        return None
    is_too_large = saved not in recording.plan.used and _bytes(holder, recording) > MOST_BYTES
    return None if is_too_large else values_in_run(run, [holder], ()).get(saved.key)


def recordings_in(holder: Node, recording: Recording, place: Place = ()) -> Iterator[tuple[Place, Recording]]:
    """The recording of each place inside a holder."""
    for entry, inner in _inner_runs(holder, recording):
        yield (*place, entry), inner
        for op in inner.inner:
            yield from recordings_in(op, inner, (*place, entry))


def subgraphs_of(holder: Node) -> dict[str, Subgraph]:
    """Those that give its results, which a loop's test does not."""
    return {label: x for label, x in holder.attrs.items() if isinstance(x, Subgraph) and label != "cond"}


def affordable_ends(saved: Mapping[Node, Value], otherwise: int) -> int:
    """How many iterations can be unrolled at each end of the loops that saved these values."""
    sizes = ((x, sum(size_of(*each, 2 * x, x) for each in saved.items())) for x in UNROLLED_ENDS)
    return next((ends for ends, size in sizes if size <= MOST_UNROLLED), otherwise)


def size_of(holder: Node, saved: Value, whole: int, ends: int) -> int:
    """About how many nodes a holder opens into, if a loop of over `whole` iterations keeps only its `ends`."""
    runs = saved if holder.definition is WHILE else [saved]
    runs = runs if len(runs) <= whole else [*runs[:ends], *runs[-ends:]]
    total = 0
    for values in runs:
        body = _body_that_kept(holder, values)
        total += len(body.program.plan.operations) if body else 0
        for tensor, value in zip(body.kept, values, strict=True) if body else ():
            if _is_saved(tensor) and value:
                total += size_of(tensor.op, value, whole, ends)
    return total


def _body_that_kept(holder: Node, values: list[Value]) -> Subgraph | None:
    return next((body for body in subgraphs_of(holder).values() if len(body.kept) == len(values)), None)


def _inner_runs(holder: Node, recording: Recording) -> Iterator[tuple[BodyRun, Recording]]:
    runs = recording.inner.get(holder, []) if isinstance(holder, Operation) else []
    for label, body in subgraphs_of(holder).items():
        for iteration, inner in enumerate(runs_of(body, runs), 1):
            yield BodyRun(holder, label, iteration if holder.definition is WHILE else None), inner


def _is_complete(holder: Operation, recording: Recording) -> bool:
    inner = (each for _, each in recordings_in(holder, recording))
    return holder not in recording.dropped and not any(each.dropped for each in inner)


def _from_recording(holder: Operation, recording: Recording) -> Value:
    kept = [
        [_from_recording(x.op, run) if _is_saved(x) else run.values[x] for x in holder.attrs[entry.body].kept]
        for entry, run in _inner_runs(holder, recording)
    ]
    return kept if holder.definition is WHILE else next(iter(kept), None)


def _is_saved(tensor: SymbolicTensor) -> bool:
    """Whether it is the output in which a holder keeps what it computed inside."""
    return tensor.op.definition.saves and tensor is tensor.op.outputs[-1]


def _bytes(holder: Operation, recording: Recording) -> float:
    """Of all that it would save, judging by the runs that were recorded."""
    runs = recording.inner.get(holder, [])
    made = (inner.values[x] for inner in runs for op in inner.ran for x in op.outputs)
    total = sum(getattr(value, "nbytes", 0) + ARRAY_BYTES for value in made)
    nested = sum(_bytes(op, inner) for inner in runs for op in inner.inner)
    return (total + nested) * (1 + recording.dropped.get(holder, 0) / max(len(runs), 1))


def values_in_run(run: Run, nodes: Sequence[Node], needed: Container[Node] | None = None) -> dict[int, Value]:
    """What the run pruned, or did not ask a loop to save, is computed. It is an error if a `needed` node fails."""
    plan = run.recording.plan
    values = {each.key: value for each, value in run.recording.values.items()}
    for node in nodes:
        if node.definition.saves and node.outputs[-1] not in plan.used:
            values.pop(node.outputs[-1].key, None)
    lacking = {node: None for node in nodes if any(each.key not in values for each in node.outputs)}
    again: list[Node] = [op for op in plan.operations if op in lacking]
    if any(op.effect != "none" for op in plan.operations if op in lacking):
        # It must find the variables and the random streams as it found them the first time.
        earlier = plan.operations[: plan.operations.index(again[-1]) + 1]
        again = [op for op in earlier if op in lacking or op.effect == "writes" or op.definition.saves]
    ran, important = set(again), {node for node in lacking if needed is None or node in needed}
    for batch in (again, [node for node in lacking if node not in ran]):
        values = rerun(batch, values, run.state_before).checked(important) | values
    return values


def values_on_tape(nodes: Sequence[Node], targets: Sequence[Tensor]) -> dict[int, Value]:
    values = {x.key: x.value for x in (*targets, *tensors_of(nodes)) if isinstance(x, EagerTensor)}
    for key, value in reversed(list(variables_read(nodes))):  # An optimizer may have run since.
        if key in values:
            values[key] = Cell(values[key].handle, value)
    return values
