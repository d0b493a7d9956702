"""One trace of a `tf.function`: a graph, and how to call it."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from flowlab.eager import signatures
from flowlab.eager.autograph.footprints import Footprints
from flowlab.eager.signatures import Nested, describe
from flowlab.eager.specs import TensorSpec
from flowlab.engine import dtypes, nest, slices
from flowlab.engine.context import context
from flowlab.engine.errors import InvalidArgumentError
from flowlab.engine.graph import Graph, foreign
from flowlab.engine.hooks import Displayed
from flowlab.engine.kernels import reporting_float_errors
from flowlab.engine.modes import graph_for
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.origins.calls import SpeaksDialect, current_call, public
from flowlab.engine.run.optimized_plan import OptimizedPlan
from flowlab.engine.run.program import Program
from flowlab.engine.run.recording import Recording, Run
from flowlab.engine.slices import IndexedSlices
from flowlab.engine.state import State, eager_state
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import EagerTensor, SymbolicTensor, Tensor
from flowlab.engine.values import Value
from flowlab.messages import Problem, fail
from flowlab.ops.control_flow.function_calls import CALL, call
from flowlab.ops.control_flow.holding import as_edge, from_edge
from flowlab.ops.control_flow.tensor_array import TensorArray
from flowlab.ops.identity import identity
from flowlab.ops.variables.variable import HoldsVariables, Variable


class ConcreteFunction(HoldsVariables, SpeaksDialect, Displayed):
    """The graph that a function built for arguments of one type. A call runs it, and not the Python."""

    structured_outputs: Any

    def __init__(
        self,
        name: str,
        parameters: inspect.Signature,
        type: Nested,
        reasons: list[Problem],
        outer: Graph | None,
    ) -> None:
        self.name = name
        self.type = type  # One part for each parameter.
        self.reasons = reasons  # Why this trace was made.
        self.call = context.call
        self.graph = Subgraph(name, outer, is_function=True)
        self.footprints = Footprints()  # Where the Python went.
        self._parameters = parameters

    def trace(self, function: Callable[..., Any], values: Sequence[Any], tensors: Sequence[Any]) -> None:
        """Call the Python function once, with placeholders for the tensors among its arguments."""
        graph, types = self.graph, signatures.tensor_types(self.type)

        def stand_in(leaf: Any, name: str) -> Any:
            if isinstance(leaf, IndexedSlices):
                return IndexedSlices(*nest.map_structure(lambda part: stand_in(part, name), leaf.parts))
            if isinstance(leaf, Variable):
                graph.add_variable_parameter(name, leaf.handle)
            if not signatures.is_traced(leaf):
                return leaf
            if isinstance(leaf, TensorArray):
                return leaf.following(graph.add_parameter(name, dtypes.variant, ()))
            return graph.add_parameter(isinstance(leaf, TensorSpec) and leaf.name or name, *next(types))

        with graph.building(), self.footprints.following():
            arguments = {
                name: nest.pack(
                    value, list(map(stand_in, nest.flatten(value), _leaf_names(parameter, value)))
                )
                for (name, parameter), value in zip(self._parameters.parameters.items(), values, strict=True)
            }
            graph.examples = {
                parameter: tensor
                for parameter, tensor in zip(graph.parameters, tensors, strict=True)
                if isinstance(tensor, Tensor)
            }
            self._specs = nest.map_structure(_as_spec, arguments)
            bound = inspect.BoundArguments(self._parameters, arguments)
            returned = function(*bound.args, **bound.kwargs)
            for name, value in arguments.items():
                if nest.outline(value) != nest.outline(self._specs[name]):
                    raise fail(ValueError, "function.changed_argument", function=self.name, argument=name)
            self.structured_outputs = slices.pack(returned, map(self._as_result, slices.flatten(returned)))
        graph.examples = {}
        self._leaves = slices.flatten(self.structured_outputs)
        self._captured: list[Any] = [inner.captured for inner in graph.captures]
        self._foreign = [tensor for tensor in self._captured if isinstance(tensor, SymbolicTensor)]

    def _as_result(self, leaf: Any) -> Any:
        if isinstance(leaf, Operation):
            self.graph.targets.append(self.graph.as_control_input(leaf))
        if leaf is None or isinstance(leaf, Operation):
            return None
        try:
            edge = as_edge(leaf)
        except TypeError:
            raise fail(
                TypeError, "function.bad_result", function=self.name, given=type(leaf).__name__
            ) from None
        self.graph.results.append(self.graph.admit(identity(edge)))
        return from_edge(self.graph.results[-1], leaf)

    @public
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run the graph. Python arguments were fixed when it was traced, and may be left out."""
        tensors = self._tensors_among(args, kwargs)
        return self.apply(tensors, graph_for(tensors))

    @public
    def plan(self, *args: Any, **kwargs: Any) -> OptimizedPlan:
        """What a repeated call executes, for these arguments or else for the traced shapes. Nothing runs."""
        takes_none = not self.graph.parameters
        return self.plan_for(self._tensors_among(args, kwargs) if args or kwargs or takes_none else None)

    def plan_for(self, tensors: list[Any] | None) -> OptimizedPlan:
        graph = self.graph
        inputs = [*(graph.parameters if tensors is None else tensors), *self._captured]

        def values_of(inputs: list[Any]) -> list[Value] | None:
            return [x.value for x in inputs] if all(isinstance(x, EagerTensor) for x in inputs) else None

        def run(program: Program, state: State, /, *args: Any, **kwargs: Any) -> Any:
            given = [*self._tensors_among(args, kwargs), *self._captured] if args or kwargs else inputs
            if (fed := values_of(given)) is None:
                raise fail(ValueError, "passes.no_values")
            values = reporting_float_errors(program)(state, fed)
            return self._packed([EagerTensor(x, y.dtype) for x, y in zip(values, graph.results, strict=True)])

        runner = public(run, self.dialect, self.name)
        return OptimizedPlan(
            graph, graph.program, eager_state, [x.dims for x in inputs], values_of(inputs), runner
        )

    def _tensors_among(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
        given = self._parameters.bind_partial(*args, **kwargs).arguments
        if len(args) < len(self._specs) and not kwargs and all(isinstance(arg, Tensor) for arg in args):
            parts = zip(self._specs, self.type.parts, strict=True)
            names = [name for name, wanted in parts if any(signatures.tensor_types(wanted))]
            if len(names) == len(args):
                given = dict(zip(names, args, strict=True))
        tensors: list[Any] = []
        for (name, spec), wanted in zip(self._specs.items(), self.type.parts, strict=True):
            if name not in given and any(signatures.tensor_types(wanted)):
                raise fail(TypeError, "function.missing_argument", function=self.name, argument=name)
            value = given.get(name, spec)
            if (
                isinstance(spec, TensorSpec)
                and isinstance(value, Tensor)
                and value.dtype.base_dtype != spec.dtype
            ):
                raise signatures.misfit(value, spec, self.name, name, InvalidArgumentError)
            value = signatures.conformed(value, spec, self.name, name)
            if not signatures.takes(wanted, describe(value, tensors)):
                raise signatures.misfit(value, spec, self.name, name)
        return tensors

    def apply(self, tensors: list[Any], graph: Graph | None) -> Any:
        """Add a call to `graph`, or if there is none, run now."""
        if TensorSpec in map(type, tensors):
            raise fail(TypeError, "function.called_with_spec", function=self.name)
        if graph is not None:
            return self._packed(call(self.graph, tensors).outputs)
        if self._foreign:
            raise foreign(self._foreign[0])
        inputs = tensors + self._captured
        if context.recorders:
            return self._recorded(inputs)
        return self._finish(
            inputs, _run(self.graph, [tensor.value for tensor in inputs], bool(context.tapes))
        )

    def _recorded(self, inputs: list[Any]) -> Any:
        graph, fed = self.graph, [tensor.value for tensor in inputs]
        program = graph.saving_program if context.tapes else graph.program
        recording = Recording(program.plan, fed)
        run = Run(graph, self.structured_outputs, recording, eager_state.fork(), current_call())
        try:
            values = reporting_float_errors(program.record)(eager_state, fed, recording)
            run.result = self._finish(inputs, [*values[: len(graph.results)], values])
        except Exception as error:
            run.error = error
            raise
        finally:
            for recorder in context.recorders:
                recorder.add(run)
        return run.result

    def _finish(self, inputs: list[Any], values: list[Value]) -> Any:
        """The results as tensors. An open tape sees the whole call as one node."""
        outputs = [
            EagerTensor(value, result.dtype)
            for value, result in zip(values, self.graph.results, strict=False)
        ]
        if context.tapes:
            node = Node(CALL, inputs, {"function": self.graph})
            node.outputs = [*outputs, EagerTensor(values[-1], dtypes.variant)]
            for tape in context.tapes:
                tape.record(node)
        return self._packed(outputs)

    def _packed(self, outputs: Sequence[Tensor]) -> Any:
        if type(self.structured_outputs) is SymbolicTensor:
            return outputs[0]
        edges = iter(outputs)
        leaves = [None if leaf is None else from_edge(next(edges), leaf) for leaf in self._leaves]
        return slices.pack(self.structured_outputs, leaves)

    @property
    def inference_fn(self) -> "ConcreteFunction":
        """In TensorFlow, a leaner way to call the same graph. Here there is only one."""
        return self

    @property
    def inputs(self) -> list[SymbolicTensor]:
        return self.graph.inputs

    @property
    def outputs(self) -> list[SymbolicTensor]:
        return self.graph.outputs

    @property
    def captured_inputs(self) -> list[Tensor]:
        return list(self._captured)

    @property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(tensor.variable for tensor in self._captured if tensor.variable is not None)

    @property
    def output_shapes(self) -> Any:
        return nest.map_structure(lambda leaf: getattr(leaf, "shape", None), self.structured_outputs)

    @property
    def output_dtypes(self) -> Any:
        return nest.map_structure(lambda leaf: getattr(leaf, "dtype", None), self.structured_outputs)

    @property
    def structured_input_signature(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        bound = inspect.BoundArguments(self._parameters, self._specs)
        return bound.args, bound.kwargs

    @property
    def signature_text(self) -> str:
        """The call that this trace serves, in short: `scale(x: float32 (2,), k=3)`."""
        parts = [
            f"{name}{'=' if isinstance(part, signatures.Literal) else ': '}{signatures.brief(part)}"
            for name, part in zip(self._specs, self.type.parts, strict=True)
        ]
        return f"{self.name}({', '.join(parts)})"

    @property
    def function_type(self) -> str:
        parts = [
            f"{name}: {signatures.spelt_out(part)}"
            for name, part in zip(self._specs, self.type.parts, strict=True)
        ]
        return f"({', '.join(parts)}) -> {signatures.spelt_out(describe(self.structured_outputs, []))}"

    def pretty_printed_signature(self, verbose: bool = True) -> str:
        """The parameters, results and captures, as TensorFlow lists them."""
        parameters = [
            f"{parameter.name} ({parameter.kind.name}): {signatures.spelt_out(part)}"
            for parameter, part in zip(self._parameters.parameters.values(), self.type.parts, strict=True)
        ]
        sections = {
            "Input Parameters": parameters,
            "Output Type": [signatures.spelt_out(describe(self.structured_outputs, []))],
            "Captures": [
                f"{place}: {TensorSpec(each.dims, each.dtype)}" for place, each in enumerate(self._captured)
            ]
            or ["None"],
        }
        return "\n".join("\n  ".join([f"{title}:", *lines]) for title, lines in sections.items())

    def __str__(self) -> str:
        return f"ConcreteFunction {self.pretty_printed_signature()}"

    def __repr__(self) -> str:
        return f"<ConcreteFunction {self.function_type}>"


def _leaf_names(parameter: inspect.Parameter, value: Any) -> list[str]:
    """What to call the placeholder for each leaf of an argument."""
    if parameter.kind is parameter.VAR_KEYWORD:
        return [key for key in sorted(value) for _ in nest.flatten(value[key])]
    if parameter.kind is parameter.VAR_POSITIONAL:
        return [f"{parameter.name}_{place}" for place, part in enumerate(value) for _ in nest.flatten(part)]
    return [parameter.name] * len(nest.flatten(value))


def _as_spec(leaf: Any) -> Any:
    return TensorSpec.from_tensor(leaf) if isinstance(leaf, Tensor) else leaf


@reporting_float_errors
def _run(graph: Subgraph, fed: list[Value], save: bool) -> list[Value]:
    return graph.run(eager_state, fed, True) if save else graph.program(eager_state, fed)
