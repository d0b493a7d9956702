"""The one way from anything that a learner can display to what `view` draws."""

from functools import singledispatch
from typing import Any

from flowlab.eager.concrete import ConcreteFunction
from flowlab.eager.function import Function
from flowlab.eager.module import Module
from flowlab.eager.tape import GradientTape
from flowlab.engine import nest
from flowlab.engine.graph import Graph
from flowlab.engine.nodes import Operation
from flowlab.engine.run.optimized_plan import OptimizedPlan
from flowlab.engine.run.session import Session
from flowlab.engine.tensors import Operand, SymbolicTensor
from flowlab.experiments.finding import Finding
from flowlab.experiments.gradient_sizes import GradientSizes, sizes_scene
from flowlab.experiments.menu import explorer_scene, finding_scene
from flowlab.experiments.op_check import OpCheck, op_check_scene
from flowlab.explain.elements.element import Element
from flowlab.explain.plans.scene import plan_scene
from flowlab.explain.runs.recorded import RecordedRun
from flowlab.explain.scenes.functions import concrete_scene, function_scene
from flowlab.explain.scenes.graphs import elements_scene, graph_scene, session_scene
from flowlab.explain.scenes.modules import module_scene
from flowlab.explain.sheets.workbook import element_scene
from flowlab.messages import fail
from flowlab.scene.scene import Scene
from flowlab.traces.both_ways import BothWays, both_ways_scene
from flowlab.traces.recorder import Traces, traces_scene
from flowlab.traces.trace import Trace, recorded_run_of


@singledispatch
def scene_of(subject: Any) -> Scene:
    """The scene of a symbolic tensor, operation or variable (or several), a graph, a session or a trace."""
    leaves = (each for each in nest.flatten(subject) if each is not None)
    elements: list[Any] = [each.edge if isinstance(each, Operand) else each for each in leaves]
    if not elements or not all(isinstance(each, SymbolicTensor | Operation) for each in elements):
        raise fail(TypeError, "looks.cannot_draw", type=type(subject).__name__)
    for element in elements:
        elements[0].graph.as_graph_element(element)
    return elements_scene(elements)


scene_of.register(Graph, graph_scene)
scene_of.register(Session, session_scene)
scene_of.register(OptimizedPlan, plan_scene)
scene_of.register(Function, function_scene)
scene_of.register(ConcreteFunction, concrete_scene)
scene_of.register(Module, module_scene)
scene_of.register(GradientTape, lambda tape: explorer_scene(RecordedRun(tape)))
scene_of.register(Trace, lambda trace: explorer_scene(recorded_run_of(trace)))
scene_of.register(Traces, traces_scene)
scene_of.register(BothWays, both_ways_scene)
scene_of.register(Finding, finding_scene)
scene_of.register(GradientSizes, sizes_scene)
scene_of.register(Element, element_scene)
scene_of.register(OpCheck, op_check_scene)
