"""The chart of gradient sizes as it stands at one backward step. It shows only what the run itself computed."""

from collections.abc import Collection, Sequence
from functools import cache

from flowlab.engine.backward import Backward
from flowlab.explain.outline.units import Unit
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.runs.timeline import Back
from flowlab.explain.sizes.charts import size_chart
from flowlab.explain.sizes.routes import Routes
from flowlab.explain.sizes.stages import SizeStage, Stages
from flowlab.scene.blocks import Details
from flowlab.scene.sizes import SizeChart

LEAST_STAGES = 2
LEAST_PLAIN_LAYERS = 3


class StepCharts:
    def __init__(self, outlined: OutlinedRun) -> None:
        self._outlined = outlined
        self._stages = cache(lambda backward: Stages(outlined, Routes(backward, outlined.value)))
        self._values: dict[int, list[float | None]] = {}  # By the id of the stages.

    def of_box(self, first: int, last: int) -> tuple[SizeChart, ...]:
        """For some steps back through a loop, a turn or a layer, once they are done."""
        moments = self._outlined.timeline.moments[first : last + 1]
        if not isinstance(moments[0], Back):
            return ()
        backward, units = moments[0].backward, {each.unit for each in moments}
        stages = self._stages(backward)
        for loop in filter(stages.is_recurrent, stages.loops):
            if any(not units.isdisjoint(each.units) for each in loop):
                return (self._chart(loop, backward, last, ()),)
        layers = stages.layers
        is_among = any(not units.isdisjoint(each.units) for each in layers)
        is_model = sum(bool(each.tensors) for each in layers) >= LEAST_STAGES
        return (self._chart(layers, backward, last, units),) if is_among and is_model else ()

    def of_step(self, index: int) -> tuple[Details, ...]:
        """A script with no functions has no boxes, so the chart goes with each weighted sum, shut to save room."""
        moment = self._outlined.timeline.moments[index]
        if not (isinstance(moment, Back) and moment.node.has("weighs")):
            return ()
        if any(box.kind != "scope" for box in self._outlined.boxes.around(moment.unit)):
            return ()
        is_deep = len(self._stages(moment.backward).layers) >= LEAST_PLAIN_LAYERS
        return tuple(Details(each.title, (each,)) for each in self.of_box(index, index)) if is_deep else ()

    def _chart(
        self, stages: Sequence[SizeStage], backward: Backward, step: int, units: Collection[Unit]
    ) -> SizeChart:
        routes, timeline = self._stages(backward).routes, self._outlined.timeline
        if id(stages) not in self._values:
            self._values[id(stages)] = [routes.pooled_size(each.tensors) for each in stages]
        values = self._values[id(stages)]
        measured = [at for at, value in enumerate(values) if value is not None]
        tensors = ((at, tensor) for at in measured for tensor in stages[at].tensors)
        awaited = {at for at, x in tensors if any(y.moment > step for y in timeline.arrivals_at(backward, x))}
        here = [at for at, each in enumerate(stages) if not each.units.isdisjoint(units)]
        reached = [at for at in measured if at not in awaited]
        return size_chart(stages, values, routes, awaited, next(iter(here or reached), None))
