"""Turning the function given to `map` or `filter` into a graph."""

from collections.abc import Callable
from typing import Any

from flowlab.data import ops
from flowlab.data.elements import Pipeline, each, flat_specs, packed, specs_of
from flowlab.eager import autograph
from flowlab.eager.specs import TensorSpec
from flowlab.engine import dtypes, nest
from flowlab.engine.definition import OpDef
from flowlab.engine.dispatch import convert
from flowlab.engine.modes import graph_for
from flowlab.engine.origins.calls import current_dialect
from flowlab.engine.subgraph import Subgraph
from flowlab.messages import fail


def traced(
    op: OpDef, function: Callable[..., Any], dataset: Pipeline, *, whole: bool
) -> tuple[Subgraph, Any]:
    """The graph that the function builds from a symbolic element, and the spec of the elements that `op` gives.

    The parts of a plain tuple are separate arguments, unless the element is wanted `whole`.
    """
    graph = Subgraph(getattr(function, "__name__", "function"), graph_for([dataset._stage]), is_function=True)
    with graph.building(), autograph.converting(current_dialect().modern):
        specs = enumerate(nest.flatten(dataset.element_spec))
        parameters = [graph.add_parameter(f"args_{n}", spec.dtype, spec.dims) for n, spec in specs]
        element, function = packed(dataset.element_spec, parameters), autograph.in_effect(function)
        returned = function(*element) if type(element) is tuple and not whole else function(element)
        if op in (ops.FLAT_MAP, ops.INTERLEAVE):
            if not isinstance(returned, Pipeline):
                raise fail(TypeError, "data.flat_map", method=op.symbol)
            results, spec = returned._stage, returned.element_spec
        else:
            results = each(convert, tuple(returned) if isinstance(returned, list) else returned)
            spec = specs_of(results)
        graph.results = [graph.admit(result) for result in nest.flatten(results)]
    if op is not ops.FILTER:
        return graph, spec
    if nest.is_nested(spec) or not TensorSpec((), dtypes.boolean).is_compatible_with(graph.results[0]):
        raise fail(ValueError, "data.predicate", has=ops.spell_specs(flat_specs(spec)))
    return graph, dataset.element_spec
