"""How large the gradient is in each layer of a model, or at each turn of a loop."""

from dataclasses import replace
from typing import Any

from flowlab.engine.hooks import Saveable
from flowlab.experiments.declaring import Experiments, button, has_gradients, trace_method
from flowlab.experiments.forms import Setup
from flowlab.experiments.objective import Objective
from flowlab.explain.runs.backpropagation import Backpropagation
from flowlab.explain.runs.recorded import RecordedRun
from flowlab.explain.runs.unrolling import Unrolled
from flowlab.explain.sizes.charts import size_chart
from flowlab.explain.sizes.routes import Routes
from flowlab.explain.sizes.stages import Stages
from flowlab.explain.wording import plain
from flowlab.messages import fail
from flowlab.scene.blocks import Panel
from flowlab.scene.scene import Aside, Scene

END_TURNS = 500  # A longer loop is measured at so many turns at each end.


class GradientSizes(list[tuple[str, float]], Saveable):
    """A name and a root mean square for each layer or iteration, the first one first. It displays as a chart."""

    def __init__(self, objective: Objective, by: str | None = None) -> None:
        if by not in (None, "layer", "iteration"):
            raise fail(ValueError, "sizes.bad_by", given=repr(by))
        routes = _routes(objective)
        found = Stages(objective.recorded.outlined, routes)
        loops = [] if by == "layer" else [x for x in found.loops if by or found.is_recurrent(x)]
        stages = loops[0] if loops else [] if by == "iteration" else found.layers
        values = [routes.pooled_size(each.tensors) for each in stages]
        if all(value is None for value in values):
            key = "sizes.no_iteration" if by == "iteration" else "sizes.no_layer"
            raise fail(ValueError, key, target=objective.target_name)
        pairs = zip(stages, values, strict=True)
        super().__init__((x.name, value) for x, value in pairs if value is not None and x.turn != -1)
        self.chart = replace(size_chart(stages, values, routes), wide=True)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """The chart in words. IPython would otherwise print it as any list."""
        printer.text(sizes_scene(self).text)


@trace_method
def gradient_sizes(self: Experiments, *, by: str | None = None, of: Any = None) -> GradientSizes:
    """(name, root mean square) `by` "layer" or "iteration". By default the latter, if the model is recurrent."""
    return GradientSizes(Objective(self._recorded, of), by)


def _has_layers(recorded: RecordedRun, scene: Scene) -> bool:
    is_layered = any(node.has("weighs") or node.definition.saves for node in recorded.nodes)
    return is_layered and has_gradients(recorded, scene)


@button("sizes", order=3, needs=_has_layers)
def _answer(setup: Setup) -> Aside:
    return Aside(Panel(blocks=(GradientSizes(setup.objective).chart,)))


def sizes_scene(sizes: GradientSizes) -> Scene:
    chart = sizes.chart
    lines = [chart.title, *(f"{each.name}: {each.text}" for each in chart.sizes), plain(chart.meaning)]
    return Scene("\n".join(filter(None, lines)), overview=Panel(blocks=(chart,)))


def _routes(objective: Objective) -> Routes:
    """Back to every weight, and to whatever the run differentiated by, even if it only went forward."""
    flat = Unrolled(objective.way_back, objective.values, objective.targets, END_TURNS)
    inputs = {each.key: each for node in flat.nodes for each in node.inputs}
    sources = [each for each in inputs.values() if getattr(each.variable, "trainable", False)]
    sources += [inputs[each.key] for each in objective.sources if each.key in inputs]
    back = Backpropagation(flat.nodes, flat.results, sources, objective.stops)
    back.run(objective.seeds, flat.values)
    return Routes(back.backward, back.value)
