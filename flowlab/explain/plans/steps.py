"""The passes as the explorer's steps: what each changed and why, and what it left alone and why."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from flowlab.engine.compile.listing import Instruction, Note
from flowlab.engine.compile.passes import Pass
from flowlab.engine.nodes import Operation
from flowlab.engine.primitives import CONST
from flowlab.explain.diagram.listing import SourceIndex
from flowlab.explain.outline.units import Unit
from flowlab.explain.plans.diagrams import left_id
from flowlab.explain.plans.marks import PassVerdict
from flowlab.explain.plans.outlined_plan import OutlinedPlan, is_rewrite
from flowlab.explain.walks import grouped
from flowlab.explain.wording import circled, code, plain
from flowlab.messages import say
from flowlab.scene.blocks import Block, CodeListing, Column, Details, Panel, Row, Table, Text, Tone
from flowlab.scene.numbers import byte_size
from flowlab.scene.scene import SceneStep

MOST_ROWS = 6
MOST_REASONS = 3
MOST_LISTED = 60  # Behind "more".
MOST_LINES = 10  # Of a longer source, a step lists the part that it is about.


def steps_of(
    plan: OutlinedPlan, source: SourceIndex, verdicts: Sequence[PassVerdict]
) -> tuple[SceneStep, ...]:
    steps = []
    for step, each in enumerate(plan.plan.passes):
        nodes = _nodes(plan, each, [verdict for verdict in verdicts if verdict.step == step])
        tell = cache(partial(_told, plan, step, source, verdicts))
        steps.append(SceneStep("pass", each.title, tell, nodes, outcome=outcome(plan, each)))
    return tuple(steps)


def overview(plan: OutlinedPlan, source: SourceIndex, verdicts: Sequence[PassVerdict]) -> Panel:
    passes = plan.plan.passes
    rows = tuple(
        Row(f"{circled(step)} {each.title}", (_in_brief(plan, each),)) for step, each in enumerate(passes)
    )
    title = say("plans.overview", before=passes[0].before, after=passes[-1].after)
    note = say("plans.counting" if plan.is_whole else "plans.large")
    blocks = Table((Column(""),), rows, code=False), Text(note, muted=True)
    return Panel(title, blocks, side=_source(plan, source, verdicts, None))


def outcome(plan: OutlinedPlan, each: Pass) -> str:
    if each.skipped:
        return say("plans.off")
    if each.key == "plan_memory" and not plan.plan.total_bytes:
        return say("plans.size_unknown" if plan.plan.unsized else "plans.no_bytes")
    if each.key == "plan_memory":
        return f"{byte_size(plan.plan.total_bytes)} → {byte_size(plan.plan.peak_bytes)}"
    if each.key == "place":
        return say("plans.transfers", count=len(plan.plan.transfers))
    return say("plans.counts", before=each.before, after=each.after)


def reasons(plan: OutlinedPlan, notes: Sequence[Note]) -> list[str]:
    """A sentence for each note. Each kind of reason comes once before any comes again, and named nodes first."""
    kinds = grouped(sorted(notes, key=lambda note: _is_minor(plan, note.node)), lambda note: note.reason)
    ranked = [(at, note) for kind in kinds.values() for at, note in enumerate(kind)]
    ranked.sort(key=lambda each: (_is_minor(plan, each[1].node), each[0]))
    return [plan.sentence(note) for _, note in ranked[:MOST_LISTED]]


def _is_minor(plan: OutlinedPlan, node: Operation) -> bool:
    """Whether the picture has no node of its own for it."""
    unit = plan.unit(node)
    return unit is None or unit.main is not node


def _in_brief(plan: OutlinedPlan, each: Pass) -> str:
    if each.key == "plan_memory" and not each.skipped and plan.plan.total_bytes:
        total, peak = byte_size(plan.plan.total_bytes), byte_size(plan.plan.peak_bytes)
        return say("plans.memory_brief", total=total, peak=peak)
    declined = plan.notes(each, declined=True)
    return f"{plan.text(each)} {say('plans.tempted', count=len(declined)) if declined else ''}".strip()


def _nodes(plan: OutlinedPlan, each: Pass, verdicts: list[PassVerdict]) -> tuple[str, ...]:
    """Those that the pass changed."""
    if each.key == "place":
        ends = [node for transfer in plan.plan.transfers for node in (transfer.tensor.op, *transfer.readers)]
    else:
        ends = [note.node for note in each.changes] if each.key == "plan_memory" else []
    changed = [verdict for verdict in verdicts if not verdict.note.declined]
    twins = [verdict.note.facts["twin"] for verdict in changed if "twin" in verdict.note.facts]
    units = [*(verdict.unit for verdict in changed), *filter(None, map(plan.unit, (*twins, *ends)))]
    return _ids(units)


def _ids(units: Sequence[Unit]) -> tuple[str, ...]:
    """In both graphs."""
    return tuple({name: None for unit in units for name in (unit.id, left_id(unit.id))})


def _told(
    plan: OutlinedPlan, step: int, source: SourceIndex, verdicts: Sequence[PassVerdict]
) -> tuple[str, Panel]:
    each = plan.plan.passes[step]
    title = say("plans.pass", number=step + 1, count=len(plan.plan.passes), title=each.title)
    changes, declined = plan.notes(each), plan.notes(each, declined=True)
    made, count = reasons(plan, changes), len(changes)
    blocks: list[Block] = [_before_and_after(plan, each) if is_rewrite(each) and made else Text(each.text)]
    if each.key == "place":
        made, count = [*transfer_texts(plan), *made], count + len(plan.plan.transfers)
    blocks += _some(made, count, "")
    if made:
        opening = say("plans.unchecked" if each.key == "own" else "plans.safe")
        blocks.append(Text(f"{opening} {each.why_safe}"))
    blocks += _some(reasons(plan, declined), len(declined), say("plans.not_done"))
    panel = Panel(title, tuple(blocks), outcome(plan, each), _source(plan, source, verdicts, step))
    return plain(" ".join([f"{title}.", plan.text(each), *made[:MOST_REASONS]])), panel


def transfer_texts(plan: OutlinedPlan) -> list[str]:
    return [each.sentence(plan.name(each.tensor)) for each in plan.plan.transfers[:MOST_LISTED]]


def as_lines(sentences: Sequence[str], count: int) -> Text:
    """Some of `count` sentences, one a line."""
    return Text("\n".join(with_the_rest_counted(sentences, count)))


def with_the_rest_counted(sentences: Sequence[str], count: int) -> list[str]:
    rest = [say("plans.unlisted", count=count - len(sentences))] if count > len(sentences) else []
    return [*sentences, *rest]


def _some(sentences: list[str], count: int, title: str) -> Iterator[Block]:
    """The first few of `count` sentences, and a way to more."""
    if sentences:
        yield Text("\n".join(sentences[:MOST_REASONS]), title)
    if rest := sentences[MOST_REASONS:]:
        yield Details(say("plans.more", count=count - MOST_REASONS), (as_lines(rest, count - MOST_REASONS),))


def _before_and_after(plan: OutlinedPlan, each: Pass) -> Table:
    """The instructions that went or changed, and the twins that stay in their places."""
    passes = plan.with_bodies(each)
    before = {op.node: op for x in passes for op in x.given.operations if x is each or plan.unit(op.node)}
    after = {op.node: op for x in passes for op in x.result.operations if x is each or plan.unit(op.node)}
    pass_of = {op.node: x for x in passes for op in (*x.given.operations, *x.result.operations)}
    twins = {note.facts["twin"] for note in plan.notes(each) if "twin" in note.facts}

    def as_read(op: Instruction) -> object:
        """One literal 2 reads like another."""
        return op.definition, [None if each.key in plan.outline.literals else each for each in op.inputs]

    differing = [
        node
        for node in {**before, **after}
        if (old := before.get(node)) is None
        or (new := after.get(node)) is None
        or as_read(old) != as_read(new)
        or node in twins
    ]

    def is_minor(node: Operation) -> bool:
        return node in before and _is_minor(plan, node)

    def cell(node: Operation, side: dict[Operation, Instruction]) -> str:
        listing = pass_of[node].given if side is before else pass_of[node].result
        text = code(plan.statement(side[node], listing)) if node in side else "–"
        return text if node in twins or node not in side else f"[[forward:**{text}**]]"

    working = [node for node in differing if node.definition is not CONST or not is_minor(node)] or differing
    shown = set(sorted(working, key=is_minor)[:MOST_ROWS])
    pairs = {node: (cell(node, before), cell(node, after)) for node in working if node in shown}
    rows = tuple(Row("", (old, new)) for node, (old, new) in pairs.items() if old != new or node in twins)
    if len(working) > len(shown):
        rows += (Row("", ("…", "…")),)
    return Table((Column(say("plans.before")), Column(say("plans.after"))), rows, code=False)


def _source(
    plan: OutlinedPlan, source: SourceIndex, verdicts: Sequence[PassVerdict], step: int | None
) -> tuple[Block, ...]:
    """The learner's lines, each with what became of it. Those that this step changed are lit."""
    if source.listing is None:
        return ()
    units = grouped(plan.outlined.units, source.index)
    told = grouped(verdicts, lambda x: source.index(x.unit))
    lines = []
    for index, line in enumerate(source.listing.lines):
        now = [each for each in told[index] if each.step == step]
        stays = {unit for unit in units[index] if unit.role == "op"}
        stays -= {each.unit for each in told[index] if not each.note.declined}
        words = list(dict.fromkeys(each.beside_line(bool(stays)) for each in now or told[index]))
        is_pruned = 0 < len(units[index]) == sum(each.step == 0 for each in told[index])
        note = ", ".join(words) if now or not words[1:] else " ".join({each.split()[0]: 0 for each in words})
        tone: Tone | None = "forward" if now else None
        lines.append(replace(line, note=note, dim=is_pruned, tone=tone, nodes=_ids(units[index])))
    if lit := [index for index, line in enumerate(lines) if line.tone]:
        first = max(lit[-1] + 1 - MOST_LINES, 0)
        lines = lines[first : first + MOST_LINES] if first <= lit[0] else [lines[index] for index in lit]
    return (CodeListing(tuple(lines)),)
