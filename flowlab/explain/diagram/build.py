"""From an outlined run to its diagram: nodes, edges, values, writes and boxes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from flowlab.engine.nodes import Operation
from flowlab.engine.primitives import CONST
from flowlab.engine.tensors import SymbolicTensor, Tensor
from flowlab.explain import reasons
from flowlab.explain.boxes.box import CALL_KINDS, Box
from flowlab.explain.diagram.folding import folded
from flowlab.explain.diagram.gradient_tags import GradientTags
from flowlab.explain.diagram.listing import SourceIndex
from flowlab.explain.diagram.nesting import has_wires
from flowlab.explain.diagram.pictures import Pictures
from flowlab.explain.outline import glyphs
from flowlab.explain.outline.ownership import bodies_of
from flowlab.explain.outline.units import SOURCES, Unit
from flowlab.explain.places import PlacedTensor
from flowlab.explain.runs.outlined import NOT_COMPUTED, OutlinedRun
from flowlab.explain.runs.timeline import Update
from flowlab.explain.runs.turn_names import stem_of
from flowlab.explain.walks import collected
from flowlab.explain.wording import parameters_text
from flowlab.messages import say
from flowlab.ops.math.casting import CAST
from flowlab.scene.diagram import Diagram, DiagramNode, Edge, Group, Mark, Output, WriteTag
from flowlab.scene.values import Series, ShownValue, summarise

MOST_PINNED = 12


def diagram_of(
    outlined: OutlinedRun,
    source: SourceIndex | None = None,
    *,
    told: OutlinedRun | None = None,
    series: Mapping[int, Series] | None = None,
) -> Diagram:
    """An unfolded diagram takes its step numbers from the run that is `told`.

    `series` has, by a tensor's key, the history of a variable or of what a summary logs.
    """
    with np.errstate(all="ignore"):
        return _Builder(outlined, source, told or outlined, series or {}).diagram()


class _Builder:
    def __init__(
        self,
        outlined: OutlinedRun,
        source: SourceIndex | None,
        told: OutlinedRun,
        series: Mapping[int, Series],
    ) -> None:
        self.outlined, self.source, self.told, self.series = outlined, source, told, series
        self.outline, self.results = outlined.outline, outlined.results
        self.drawn = set(outlined.units)
        self.fed = {self.outline.key(each): each for each in self.results.fed}
        self.wanted = {self.outline.key(each) for each in outlined.subjects if isinstance(each, Tensor)}
        self.tags = GradientTags(outlined) if told is outlined and outlined.timeline.back_through else None
        self.pictures = Pictures(outlined)
        self.last_updates: dict[int, tuple[int, Update]] = {}
        self.writers: dict[int, dict[str, None]] = defaultdict(dict)
        self._find_writes()

    def diagram(self) -> Diagram:
        outlined, marks = self.outlined, self._marks()
        pinned = [unit for unit in outlined.units if self._is_pinned(unit)]
        marked = [unit for unit in outlined.units if any(mark.on == unit.id for mark in marks)]
        fed = [unit for unit in pinned if any(tensor.key in self.fed for tensor in unit.outputs)]
        in_sight = dict.fromkeys(marked + (pinned if len(pinned) <= MOST_PINNED else []))
        nesting = folded(outlined, in_sight, marked + fed)
        nodes = tuple(self._node(unit, nesting.box_of[unit]) for unit in outlined.units)
        members = collected((box, unit) for unit in outlined.units for box in nesting.around(unit))
        groups = tuple(self._group(box, units) for box, units in members.items())
        edges = tuple(edge for unit in outlined.units for edge in self._edges(unit))
        target = outlined.target_name(self.results.passes[-1]) if self.tags else ""
        return Diagram(nodes, edges, groups, marks, target)

    def _is_pinned(self, unit: Unit) -> bool:
        """Fetches and feeds stay in sight. Before a run, so do the placeholders, and a layer stays whole."""
        if self.outlined.has_run:
            return unit in self.outlined.wanted or any(tensor.key in self.fed for tensor in unit.outputs)
        is_input = unit.role == "placeholder" and unit not in self.outlined.leftovers
        return is_input or (unit in self.outlined.wanted and (unit.is_gradient or not unit.is_part))

    def _marks(self) -> tuple[Mark, ...]:
        outlined = self.outlined
        for unit in outlined.units:
            if self.results.failed in unit.nodes:
                return (Mark(unit.id, label=say("reasons.failed")),)
        broken = (unit for unit in outlined.units if any(outlined.shown(x).broken for x in unit.outputs))
        first = next(broken, None) if outlined.has_run else None
        return () if first is None else (Mark(first.id, label=say("outline.first_nan")),)

    def _group(self, box: Box, units: list[Unit]) -> Group:
        if box.kind in (*CALL_KINDS, "loop"):
            units = [unit for unit in units if unit.role not in SOURCES] or units
        ran = sum(self.outlined.status(unit) in ("ran", "fed") for unit in units)
        key = "some_ran" if 0 < ran < len(units) else "ops_ran" if ran and box.kind != "turn" else "ops"
        is_layer = box.kind == "layer" or (box.kind == "turn" and bool(box.weights) and not box.is_shared)
        return Group(
            box.id,
            box.label,
            say(f"outline.{key}", ran=ran, count=len(units)),
            box.parent.id if box.parent else None,
            box.folded,
            box.kind,
            box.reason,
            box.subtitle,
            shape=self._shape(box.outputs[-1]) if (is_layer or box.kind == "call") and box.outputs else "",
            parameters=parameters_text(box.weights) if is_layer else "",
        )

    def _shape(self, tensor: Tensor) -> str:
        value = self.outlined.value(self.fed.get(tensor.key, tensor))
        return glyphs.shape_text(tensor.dims if value is None else value.shape)

    def _node(self, unit: Unit, box: Box | None) -> DiagramNode:
        outlined = self.outlined
        symbol, kind = glyphs.symbol_of(unit, self.outline), glyphs.kind_of(unit)
        return DiagramNode(
            unit.id,
            kind,
            symbol,
            glyphs.caption_of(unit, symbol),
            tuple(self._output(tensor, unit) for tensor in unit.outputs),
            outlined.status(unit),
            reasons.short_reason(unit, outlined),
            box.id if box else None,
            name="" if unit.outputs else outlined.name(unit),
            fetched=unit in outlined.wanted and not any(each.key in self.wanted for each in unit.outputs),
            backward=unit.is_gradient,
            # The backward steps are told on the layers, and not on the update that their gradients are folded into.
            step=None if unit.is_gradient and box and box.applies_gradients else self._step(unit),
            device=unit.main.device if isinstance(unit.main, Operation) else "",
            write=self._write(unit.outputs[0]) if unit.role in ("variable", "parameter") else None,
            chart=self._chart(unit) if kind == "summary" else None,
            formula=glyphs.formula_of(unit, self.outline),
            about=self._about(unit),
            line=self.source.index(unit) if self.source else None,
            is_random=unit.draws and unit.mask is None,
            is_cast=[each.definition for each in unit.working] == [CAST],
        )

    def _output(self, tensor: Tensor, unit: Unit) -> Output:
        name, tags = self.outline.naming(tensor), self.tags.under(tensor) if self.tags else ()
        return Output(
            self.outline.id_of(tensor) or "",
            name.short or name.text,
            name.given,
            self._shape(tensor),
            say("outline.summary") if glyphs.makes_summary(unit) else tensor.dtype.base_dtype.name,
            self._shown(self.fed.get(tensor.key, tensor), unit),
            None if tensor.key in self.fed or unit.role == "variable" else self._step(unit),
            tuple(self.pictures.gradient(tensor, each) for each in tags),
            fed=tensor.key in self.fed,
            fetched=tensor.key in self.wanted,
            feedable=unit.role != "outside" and _is_feedable(tensor),
            is_counter=self._is_counter(tensor, unit),
        )

    def _is_counter(self, tensor: Tensor, unit: Unit) -> bool:
        turn, value = next(reversed(self.outlined.boxes.around(unit)), None), self.outlined.value(tensor)
        if turn is None or turn.kind != "turn" or value is None or value.ndim or value.dtype.kind != "i":
            return False
        return isinstance(tensor, PlacedTensor) and turn.label == f"{stem_of(tensor)} = {value - 1}"

    def _shown(self, tensor: Tensor, unit: Unit) -> ShownValue | None:
        if not self.outlined.has_run:  # Only a constant knows its value beforehand.
            is_known = unit.main and unit.main.definition is CONST and tensor.key not in self.wanted
            return summarise(unit.main.attrs["value"]) if unit.main and is_known else None
        if self.outlined.shown(tensor) is NOT_COMPUTED:
            return None
        return (
            ShownValue(say("outline.summary")) if glyphs.makes_summary(unit) else self.pictures.value(tensor)
        )

    def _edges(self, unit: Unit) -> Iterator[Edge]:
        """A wire from every variable to an initializer, or to an update by hand, would hide the graph."""
        if not has_wires(unit, self.outlined):
            return
        is_update = any(box.applies_gradients for box in self.outlined.boxes.around(unit))
        for index, (tensor, label) in enumerate(zip(unit.inputs, glyphs.input_labels(unit), strict=True)):
            source, edge = self.outline.id_of(tensor), self.outline.edge(tensor)
            is_weight = edge.variable is not None and edge.dims
            if source and self.outline.maker(tensor) in self.drawn and not (is_update and is_weight):
                share = self.tags.along(unit, index) if self.tags else None
                share = share and self.pictures.gradient(tensor, share, unit)
                yield Edge(source, unit.id, label, gradient=share)
        yield from (Edge(other.id, unit.id, control=True) for other in unit.controls if other in self.drawn)

    def _find_writes(self) -> None:
        for step, moment in enumerate(self.told.timeline.moments):
            if isinstance(moment, Update):
                self.last_updates[moment.write.handle.key] = step, moment
                writer = self.outline.unit_of[moment.node]
                if writer.role != "variable":
                    self.writers[moment.write.handle.key][writer.id] = None
        for unit in self.outlined.units:
            if unit.main and (body := bodies_of(unit.main).get("body")):
                for parameter, result in zip(body.parameters, body.results, strict=False):
                    if (maker := self.outline.maker(result)) and maker.role == "op":
                        self.writers[parameter.key][maker.id] = None
            if not self.outlined.has_run and unit.role in ("op", "optimizer"):
                for node in filter(glyphs.changes_variable, unit.nodes):
                    self.writers[node.inputs[0].key][unit.id] = None

    def _write(self, handle: Tensor) -> WriteTag | None:
        if self.results.is_fed_instead(handle):
            return None  # The update goes to the feed, and never reaches the variable.
        writers = tuple(self.writers[handle.key])
        if handle.key not in self.last_updates:
            return WriteTag(writers) if writers else None
        step, update = self.last_updates[handle.key]
        return WriteTag(writers, summarise(update.write.new), step, self.series.get(handle.key))

    def _chart(self, unit: Unit) -> Series | None:
        op = unit.main
        if not self.outlined.has_run or op is None or not op.has("logs_number"):
            return None
        value = self.outlined.value(op.inputs[-1]) if op in self.results.ran else None
        alone = Series((None if value is None else float(value.item()),), ("1",), 0)
        return self.series.get(op.outputs[0].key, alone)

    def _step(self, unit: Unit) -> int | None:
        if self.told is self.outlined or unit.main is None:
            return self.told.timeline.step_of.get(unit)
        return self.told.timeline.step_of_node(unit.main)

    def _about(self, unit: Unit) -> str:
        parts = []
        if unit in self.outlined.leftovers:
            parts.append(say("reasons.leftover_text"))
        elif self.outlined.has_run and unit.main is not None:
            parts.append(reasons.why(unit.main, self.results, self.outlined.name(unit)))
        if isinstance(unit.main, Operation):
            parts.append(say("outline.graph_name", name=unit.main.name, type=unit.main.type))
        if self.source is not None and unit in self.source.places:
            parts.append(say("outline.written", place=self.source.places[unit]))
        return " ".join([*parts, *(text for each in unit.outputs for text in self.pictures.misfits(each))])


def _is_feedable(tensor: Tensor) -> bool:
    return isinstance(tensor, SymbolicTensor) and not tensor.graph.outer and tensor.graph.is_feedable(tensor)
