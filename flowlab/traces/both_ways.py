"""`flowlab.both_ways`: one function run as define-and-run, and as define-by-run, side by side."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from flowlab.engine import nest
from flowlab.engine.context import context, overriding
from flowlab.engine.dialects import V1
from flowlab.engine.graph import Graph
from flowlab.engine.hooks import Saveable
from flowlab.engine.origins.calls import public
from flowlab.engine.primitives import PLACEHOLDER
from flowlab.engine.run.session import Session
from flowlab.engine.tensors import EagerTensor, Operand, Tensor
from flowlab.engine.values import to_value
from flowlab.explain.diagram.build import diagram_of
from flowlab.explain.diagram.plain_text import as_text
from flowlab.explain.outline.glyphs import formula_of
from flowlab.explain.runs.backpropagation import EveryOp
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.runs.results import RunResults, TapeResults
from flowlab.explain.steps.numbered import tell
from flowlab.explain.wording import plain
from flowlab.messages import fail, say
from flowlab.ops.variables.lists import global_variables
from flowlab.scene.blocks import Block, Column, Columns, Panel, Row, StillGraph, Table, Text
from flowlab.scene.scene import Scene

MOST_ROWS = 12
STYLES = "static", "dynamic"
TOPICS = "values", "python", "pruning"


class BothWays(Saveable):
    """What `both_ways` gives. It displays the two styles side by side."""

    def __init__(self, scene: Scene, graph_result: Any, eager_result: Any) -> None:
        self._scene = scene
        self.graph_result = graph_result
        self.eager_result = eager_result

    def __repr__(self) -> str:
        return self._scene.text


def both_ways_scene(both: BothWays) -> Scene:
    return both._scene


@partial(public, dialect=V1)
def both_ways(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> BothWays:
    """Call a function twice: on placeholders, to build a graph that is then run, and eagerly on values.

    `both_ways(lambda a, b: 2 * (a - b), 5, 3)` shows what each style does at build time and at run time.
    """
    bound = inspect.signature(function).bind(*args, **kwargs)
    values = {name: to_value(value) for name, value in bound.arguments.items()}

    def call(tensors: dict[str, Tensor]) -> list[Tensor]:
        bound.arguments.update(tensors)
        results = nest.flatten(function(*bound.args, **bound.kwargs))
        if not results or not all(isinstance(each, Operand) for each in results):
            raise fail(TypeError, "styles.no_tensor")
        return [each.as_tensor() for each in results]

    with overriding(recorders=()), Graph().as_default() as graph:
        holders = {
            name: PLACEHOLDER(dtype=dtype, shape=value.shape, name=_op_name(name))
            for name, (value, dtype) in values.items()
        }
        fetches, session = call(holders), Session()
        session.run([variable.initializer for variable in global_variables()])
        run = session.record(fetches, {holders[name]: value for name, (value, _) in values.items()})
    if run.error is not None:
        raise run.error
    eager: dict[str, Tensor] = {name: EagerTensor(value, dtype) for name, (value, dtype) in values.items()}
    nodes = EveryOp()
    with overriding(tapes=(nodes,), graphs=[*context.graphs, None]):
        results = call(eager)

    built, ran = (OutlinedRun(graph.operations, each, []) for each in (None, RunResults(run)))
    stepped = OutlinedRun(nodes, TapeResults(nodes, []), [])
    for outlined, inputs in ((built, holders), (ran, holders), (stepped, eager)):
        outlined.name_inputs(inputs)
    arrays = [each.numpy() for each in results if isinstance(each, EagerTensor)]
    return BothWays(_scene(built, ran, stepped), *(x[0] if len(x) == 1 else x for x in (run.result, arrays)))


def _op_name(parameter: str) -> str | None:
    return parameter if parameter.isascii() and parameter[0].isalpha() else None


def _scene(built: OutlinedRun, ran: OutlinedRun, stepped: OutlinedRun) -> Scene:
    adds = [say("styles.adds", formula=formula_of(x, built.outline)) for x in built.units if x.role == "op"]
    stages = {
        "static_build": (built, adds[:MOST_ROWS]),
        "static_run": (ran, _sentences(ran)),
        "dynamic_build": (None, []),
        "dynamic_run": (stepped, _sentences(stepped)),
    }
    lines, columns = [], []
    for style in STYLES:
        lines.append(say(f"styles.{style}"))
        for stage in (names := (f"{style}_build", f"{style}_run")):
            lines += [f"  {say(f'styles.{stage}')}", *(f"    {fact}" for fact in stages[stage][1])]
        build, run = (_stage(stage, *stages[stage]) for stage in names)
        rows = Panel(say(f"styles.{style}"), build), Panel("", run), Panel("", (_contrast(style),))
        columns.append(Panel("", tuple(Columns((row,)) for row in rows)))
    return Scene(as_text(lines), say("styles.title"), overview=Panel("", (Columns(tuple(columns)),)))


def _contrast(style: str) -> Table:
    rows = (Row(say(f"styles.{topic}"), (say(f"styles.{topic}_{style}"),)) for topic in TOPICS)
    return Table((Column(""),), tuple(rows), code=False)


def _stage(stage: str, outlined: OutlinedRun | None, facts: list[str]) -> tuple[Block, ...]:
    blocks: list[Block] = [Text(say(f"styles.{stage}"))]
    if outlined is not None and outlined.units:
        diagram = diagram_of(outlined)
        # Half the width has no room for captions and dtypes.
        nodes = (
            replace(node, caption="", outputs=tuple(replace(each, dtype="?") for each in node.outputs))
            for node in diagram.nodes
        )
        blocks.append(StillGraph(replace(diagram, nodes=tuple(nodes)), plain("; ".join(facts))))
    return (*blocks, Text("\n".join(facts), muted=True)) if facts else tuple(blocks)


def _sentences(outlined: OutlinedRun) -> list[str]:
    return [tell(moment, outlined).sentence for moment in outlined.timeline.moments[:MOST_ROWS]]
