"""The memory plan as a panel: a row for each buffer, and the planned peak beside a measured one."""

from bisect import bisect_right

from flowlab.engine.compile.memory import Buffer
from flowlab.engine.run.optimized_plan import OptimizedPlan
from flowlab.engine.tensors import SymbolicTensor
from flowlab.explain.plans.outlined_plan import OutlinedPlan
from flowlab.explain.plans.steps import reasons
from flowlab.explain.wording import listed, plain
from flowlab.messages import say
from flowlab.scene.blocks import Block, Button, Form, Panel, Query, Text
from flowlab.scene.numbers import byte_size
from flowlab.scene.plans import BufferChart, BufferRow, Tenancy

MEASURE = "measure_peak"
MOST_BUFFERS = 7


def memory_panel(plan: OutlinedPlan) -> Panel:
    optimized, title = plan.plan, say("plans.memory")
    planning, number = optimized.passes[-2], len(optimized.passes) - 1
    peak, total = byte_size(optimized.peak_bytes), byte_size(optimized.total_bytes)
    arrays = sum(len(each.stays) for each in optimized.buffers)
    blocks: list[Block] = []
    if planning.skipped:
        blocks.append(Text(say("plans.memory_off", total=total)))
    elif not optimized.buffers:
        blocks += [] if optimized.unsized or optimized.inner else [Text(say("plans.no_arrays"))]
    else:
        fitting = say("plans.fitting", arrays=arrays, total=total, count=len(optimized.buffers))
        blocks += [_chart(plan, plain(fitting)), *map(Text, reasons(plan, planning.changes)[:1])]
        hidden = len(optimized.buffers) - MOST_BUFFERS
        largest = say("plans.largest", count=MOST_BUFFERS) if hidden > 0 else ""
        writes = say("plans.new_value") if any(op.effect == "writes" for op in optimized.operations) else ""
        key = filter(None, (fitting, largest, say("plans.memory_key"), writes))
        blocks.append(Text(" ".join(key), muted=True))
    if unsized := optimized.unsized:
        names = listed([plan.name(each) for each in unsized], 3)
        blocks.append(Text(say("plans.unsized", names=names)))
    if optimized.is_for_any_shape:
        blocks.append(Text(say("plans.any_shape")))
    if optimized.inner:
        blocks.append(Text(say("plans.memory_inside")))
    if optimized.measured_peak_bytes is not None:
        measured = say("plans.measured", peak=peak, measured=byte_size(optimized.measured_peak_bytes))
        blocks += [Text(measured), Text(say("plans.method"), muted=True)]
    elif optimized.total_bytes:
        planned = say("plans.peak_so_far" if unsized else "plans.peak", peak=peak)
        blocks.append(Text(f"{planned} {say('plans.scratch')}"))
        if optimized.has_values and not _calls_python(optimized):
            blocks.append(Form(buttons=(Button(say("plans.measure"), Query(MEASURE)),)))
    return Panel(title, tuple(blocks), say("plans.from_pass", number=number))


def _calls_python(plan: OptimizedPlan) -> bool:
    """No copy of the state can hold what the learner's own code changes."""
    inner = (each for held in plan.inner.values() for each in held.values())
    return any(op.definition.opaque for op in plan.operations) or any(map(_calls_python, inner))


def _chart(plan: OutlinedPlan, text: str) -> BufferChart:
    operations, memory = plan.final.operations, plan.final.memory
    assert memory is not None
    places = [place for place, op in enumerate(operations) if op.does_work]

    def column(place: int) -> int:
        return max(bisect_right(places, place) - 1, 0)

    def row(number: int, buffer: Buffer) -> BufferRow:
        tenancies = tuple(
            Tenancy(_name(plan, stay.tensor), column(stay.first), column(stay.last), reuses=at > 0)
            for at, stay in enumerate(buffer.stays)
        )
        return BufferRow(say("plans.buffer", number=number), byte_size(buffer.bytes), tenancies)

    largest = sorted(enumerate(memory.buffers, 1), key=lambda each: -each[1].bytes)[:MOST_BUFFERS]
    return BufferChart(
        text,
        say("plans.run_order"),
        tuple(plan.label(operations[place]) for place in places),
        tuple(row(*each) for each in sorted(largest, key=lambda each: each[0])),
        tuple(memory.live_bytes[place] for place in places),
        say("plans.peak_flag", peak=byte_size(memory.peak_bytes), count=len(places)),
    )


def _name(plan: OutlinedPlan, tensor: SymbolicTensor) -> str:
    is_own = tensor.op.gradient_of is not None or tensor.op.outputs[1:]
    return plan.name(tensor) if is_own else plan.label(plan.final.maker(tensor))
