"""What an error's card shows, as plain data."""

import linecache
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import TracebackType
from typing import NamedTuple

from flowlab.engine import shapes
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.origins.stacks import is_keras, is_library
from flowlab.engine.primitives import CONST, PLACEHOLDER
from flowlab.engine.tensors import Operand, SymbolicTensor
from flowlab.explain.diagram.build import diagram_of
from flowlab.explain.naming.source import SourcePlace, written_at
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.wording import code
from flowlab.messages import say
from flowlab.mistakes.call_stack import call_at, entries_of, is_learners
from flowlab.mistakes.clues import Clue, distinct
from flowlab.mistakes.diagnosis import Diagnosis, Product, sentences_of
from flowlab.mistakes.spelling import Repair
from flowlab.ops.variables.access import READ, VARIABLE_V2
from flowlab.scene.blocks import CodeLine, CodeListing, Column, Row, Table, Tone
from flowlab.scene.diagram import Diagram, Mark
from flowlab.scene.numbers import shorten

_MOST_NODES = 14  # Around the culprit. A card is for one glance, and `flowlab.show` draws the rest.
_MOST_CALLERS = 3
_MOST_FRAMES = 40
_LONGEST_LINE = 200

# The headline for each of the engine's sentences, by the start of its key. The first that fits is used.
_HEADLINES = {
    "product": ("math.matmul",),
    "unfed": ("session.not_fed",),
    "uninitialized": ("session.uninitialized",),
    "fetch": ("session.bad_fetch", "session.no_such_fetch", "session.fetch_as", "session.third"),
    "feed": ("session.feed", "session.tensor_as_feed", "session.bad_feed", "session.unfeedable"),
    "session": ("session.closed", "session.no_default"),
    "graph": ("graph.from_", "graph.out_of", "session.empty_graph"),
    "no_value": ("tensors.as_", "tensors.iterated", "tensors.length", "errors.as_format"),
    "dtype": ("dispatch.mixed", "dispatch.wrong_kind", "dispatch.not_that", "values.wrong_dtype"),
    "shape": ("ops.broadcast", "ops.same_shape", "arrays.reshape", "arrays.concat", "arrays.rank", "math.not_a_matrix"),
    "gradient": ("training.no_gradients",),
    "variable": ("sharing.", "variables.", "function.new_variable"),
    "model_shape": ("keras_shapes.",),
    "targets": ("keras_losses.",),
    "model": ("keras_layers.",),
    "tape": ("tape.",),
    "name": ("missing.",),
    "arguments": ("arguments.",),
}  # fmt: skip
_FLAGS = {"unfed", "uninitialized", "feed", "graph", "no_value", "gradient"}


class TracebackLine(NamedTuple):
    place: SourcePlace
    function: str
    is_library: bool


@dataclass(frozen=True)
class Report:
    headline: str
    kind: str  # "ValueError, raised while building the graph"
    listing: CodeListing
    cause: str
    fix: str
    lines_text: str = ""  # The listing as plain text.
    products: tuple[Product, ...] = ()  # For a matrix product: as it is, and perhaps as it might be.
    diagram: Diagram | None = None
    table: Table | None = None  # Of the operands, where there is no graph to draw.
    traceback: str = ""
    repair: Repair | None = None


def frames_of(traceback: TracebackType | None) -> list[TracebackLine]:
    frames = []
    for entry in entries_of(traceback):
        frame, line = entry.tb_frame, entry.tb_lineno
        code, module = frame.f_code, frame.f_globals.get("__name__", "")
        if is_library(frame) or is_keras(frame):
            file, text = f"{module.replace('.', '/')}.py", linecache.getline(code.co_filename, line)
            place = SourcePlace(file, None, line, text, None)
            frames.append(TracebackLine(place, code.co_name, is_library=True))
        elif is_learners(frame) and not module.startswith("IPython."):
            own = written_at(call_at((code, entry.tb_lasti)))
            frames += [TracebackLine(own, code.co_name, is_library=False)] if own else []
    return frames


def report_of(diagnosis: Diagnosis, frames: Sequence[TracebackLine]) -> Report:
    """`frames` are those that the error passed through on its way up."""
    topic = next((topic for topic, keys in _HEADLINES.items() if diagnosis.key.startswith(keys)), "other")
    kind = type(diagnosis.error).__name__
    products = diagnosis.products
    diagram = None if products else _diagram(diagnosis, topic)
    callers = [Clue(each.place, say("clues.caller")) for each in frames if not each.is_library]
    clues = distinct([*diagnosis.clues, *reversed(callers[-_MOST_CALLERS - 1 :])])
    inner = [each for each in frames_of(diagnosis.traceback) if each not in frames]
    return Report(
        say(f"headlines.{topic}"),
        say(f"headlines.while_{diagnosis.stage}", kind=kind) if diagnosis.stage else kind,
        _listing(clues, diagnosis.clues[-1] if diagnosis.clues else None),
        *_cause_and_fix(str(diagnosis.error)),
        "\n".join(map(str, diagnosis.clues)),
        products,
        diagram,
        None if products or diagram else _table(diagnosis),
        _traceback([*frames, *inner], kind),
        diagnosis.repair,
    )


def report_of_warning(warning: Warning) -> Report:
    text, clues = vars(warning)["text"], vars(warning)["clues"]
    listing = _listing(clues, clues[-1], "feed")
    return Report(say("headlines.warning"), type(warning).__name__, listing, *_cause_and_fix(text))


def _cause_and_fix(message: str) -> tuple[str, str]:
    """A message's sentences, parted into those that state and those that advise."""
    sentences = sentences_of(message)
    advice = [each for each in sentences[1:] if re.search(say("headlines.advice"), each)]
    return " ".join(each for each in sentences if each not in advice), " ".join(advice)


def _listing(clues: Sequence[Clue], failing: Clue | None, tone: Tone = "error") -> CodeListing:
    indent = min((len(s.place.text) - len(s.place.text.lstrip()) for s in clues if s.place.text), default=0)
    lines: list[CodeLine] = []
    is_spread = len({each.place.heading for each in clues}) > 1
    for each in sorted(clues, key=lambda each: (each.place.cell or 0, each.place.file, each.place.line)):
        place, heading = each.place, CodeLine(None, each.place.heading)
        if is_spread and heading not in lines:
            lines.append(heading)
        line = CodeLine(place.line, shorten(place.text[indent:], _LONGEST_LINE), each.role)
        if each is failing:
            span = place.span and (max(place.span[0] - indent, 0), place.span[1] - indent)
            line = replace(line, note=f"**{each.role}: {place}**", tone=tone, span=span)
        lines.append(line)
    return CodeListing(tuple(lines))


def _diagram(diagnosis: Diagnosis, topic: str) -> Diagram | None:
    """The culprit among its neighbours: what it was made from, and what in the run needs it."""
    edges = [each.edge if isinstance(each, Operand) else each for each in diagnosis.culprits]
    ops = [each.op if isinstance(each, SymbolicTensor) else each for each in edges]
    culprits = [op for op in ops if isinstance(op, Operation)]
    if not culprits:
        return None
    graph, plan = culprits[0].graph, diagnosis.plan
    near = dict.fromkeys(op for op in culprits if op.graph is graph)
    running = set(() if plan is None else plan.operations)
    pending = list(near)
    for op in pending:
        users = [user for x in op.outputs for user in x.users if user in running and not user.gradient_of]
        for neighbour in (*users, *(x.op for x in op.inputs)):
            if neighbour not in near and (len(near) < _MOST_NODES or _is_plumbing(neighbour, op)):
                near[neighbour] = None
                pending.append(neighbour)
    outlined = OutlinedRun(sorted(near, key=lambda op: op.position), None, ())
    if len(outlined.units) < 2:
        return None
    is_op = isinstance(diagnosis.culprits[0], Node) and topic not in _FLAGS
    label = say(f"headlines.flag_{topic if topic in _FLAGS else 'failed' if is_op else 'operand'}")
    blamed = culprits if topic in ("dtype", "shape") and not is_op else culprits[:1]
    fed: list[Mark] = []
    if topic == "unfed" and plan is not None:
        blamed += [op for op in plan.operations if op.definition is PLACEHOLDER]
        ids = (outlined.outline.id_of(feed) for feed in plan.feeds if feed.op in near)
        fed = [Mark(each, "feed", say("reasons.fed_word")) for each in ids if each]
    units = dict.fromkeys(map(outlined.outline.unit_of.get, blamed))
    flags = (Mark(unit.id, label=label) for unit in units if unit and unit in outlined.units)
    return replace(diagram_of(outlined), marks=(*flags, *fed))


def _is_plumbing(neighbour: Operation, op: Operation) -> bool:
    """Whether it is a literal of `op` or a variable that it reads, without which `op` would look wrong."""
    is_input = any(x.op is neighbour for x in op.inputs)
    return is_input and neighbour.definition in (CONST, READ, VARIABLE_V2)


def _table(diagnosis: Diagnosis) -> Table | None:
    operands = {diagnosis.name_of(x).text: x for x in diagnosis.culprits if isinstance(x, Operand)}
    rows = tuple(
        Row(code(name), (code(x.dtype.base_dtype.name), code(shapes.spell(x.dims))))
        for name, x in operands.items()
    )
    columns = Column(say("headlines.dtype_column")), Column(say("headlines.shape_column"))
    return Table(columns, rows, code=False) if len(rows) > 1 else None


def _traceback(frames: Sequence[TracebackLine], kind: str) -> str:
    lines = []
    for frame in frames[-_MOST_FRAMES:]:
        where = f"{frame.place.file}:{frame.place.line}" if frame.is_library else str(frame.place)
        lines += [f"{where}, {frame.function}", f"    {shorten(frame.place.text.strip(), _LONGEST_LINE)}"]
    return "\n".join([*lines, kind])
