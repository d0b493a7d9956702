"""`tf.function`: runs the Python once for each type of arguments, and from then on the graph it built."""

import functools
import inspect
import threading
import weakref
from collections.abc import Callable, Sequence
from types import MethodType
from typing import Any

from flowlab.eager import autograph, signatures
from flowlab.eager.concrete import ConcreteFunction
from flowlab.eager.module import Module, box_of
from flowlab.eager.retracing import why_traced
from flowlab.eager.signatures import Nested, describe
from flowlab.eager.specs import TensorSpec
from flowlab.engine import hooks, nest
from flowlab.engine.context import context
from flowlab.engine.graph import Graph
from flowlab.engine.hooks import Displayed
from flowlab.engine.modes import current_graph, graph_for
from flowlab.engine.origins.calls import SpeaksDialect, current_dialect, forwards_calls, public
from flowlab.engine.run.optimized_plan import OptimizedPlan
from flowlab.engine.subgraph import Subgraph
from flowlab.messages import Problem, fail, say

_runs_eagerly = False


def run_functions_eagerly(run_eagerly: bool) -> None:
    """Make every `tf.function` call its Python function instead of a graph, as an aid to debugging."""
    global _runs_eagerly
    _runs_eagerly = bool(run_eagerly)


def functions_run_eagerly() -> bool:
    """Whether `run_functions_eagerly` is on."""
    return _runs_eagerly


def inside_function() -> bool:
    """Whether a `tf.function` is being traced."""
    graph = current_graph()
    return graph is not None and graph.building_function


def executing_eagerly_outside_functions() -> bool:
    """Whether ops would be computed at once, but for the `tf.function`s that are being traced."""
    return _home(current_graph()) is None


class Function(SpeaksDialect, Displayed):
    """A Python function and the graphs that it has been traced into."""

    def __init__(
        self,
        python_function: Callable[..., Any],
        input_signature: Sequence[Any] | None,
        autograph: bool,
        reduce_retracing: bool,
    ) -> None:
        functools.update_wrapper(self, python_function, updated=())
        self.python_function = python_function
        self.name: str = getattr(python_function, "__name__", type(python_function).__name__)
        self.input_signature = None if input_signature is None else tuple(input_signature)
        self.traces: list[ConcreteFunction] = []  # In the order they were made.
        self._converts, self._widens = autograph, reduce_retracing
        self._cache: dict[tuple[Graph | None, tuple[Any, ...]], ConcreteFunction] = {}
        self._methods: dict[int, dict[str, Any]] = {}
        self._lock = threading.RLock()
        # A learner's decorator may well take other arguments than the function that it wraps.
        is_ours = getattr(python_function, "__globals__", {}).get("__name__", "").startswith("flowlab.")
        self._parameters = inspect.signature(python_function, follow_wrapped=is_ours)
        self.__signature__ = self._parameters
        kinds = [parameter.kind for parameter in self._parameters.parameters.values()]
        is_plain = all(kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD for kind in kinds)
        self._plain_count = len(kinds) if is_plain else None

    def __get__(self, instance: Any, owner: type | None = None) -> "Function":
        """As a method, it has traces of its own for each object, which go when the object does."""
        if instance is None:
            return self
        method = MethodType(self.python_function, instance)
        if id(instance) not in self._methods:
            own = vars(Function(method, self.input_signature, self._converts, self._widens))
            if hasattr(instance, "__weakref__"):
                del own["python_function"], own["__wrapped__"]
                weakref.finalize(instance, self._methods.pop, id(instance))
            self._methods[id(instance)] = {**own, "dialect": self.dialect}
        bound = object.__new__(Function)
        vars(bound).update(self._methods[id(instance)], python_function=method)
        return bound

    @public
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if _runs_eagerly:
            return _as_the_learner(self.python_function, args, kwargs)
        concrete, tensors, graph = self._find(args, kwargs)
        module = getattr(self.python_function, "__self__", None) if graph or context.tapes else None
        if isinstance(module, Module) and self.name == "__call__":
            with box_of(module):
                return concrete.apply(tensors, graph)
        return concrete.apply(tensors, graph)

    @public
    def get_concrete_function(self, /, *args: Any, **kwargs: Any) -> ConcreteFunction:
        """The trace for arguments like these, which may be `tf.TensorSpec`s. Nothing is run."""
        return self._find(args if args or kwargs else self.input_signature or (), kwargs)[0]

    @public
    def plan(self, /, *args: Any, **kwargs: Any) -> OptimizedPlan:
        """What a repeated call with arguments like these executes. It is traced if need be, and nothing runs."""
        concrete, tensors, _ = self._find(args if args or kwargs else self.input_signature or (), kwargs)
        return concrete.plan_for(tensors)

    def experimental_get_tracing_count(self) -> int:
        """How many times the Python function has been run to build a graph."""
        return len(self.traces)

    def pretty_printed_concrete_signatures(self, verbose: bool = True) -> str:
        return "\n\n".join(trace.pretty_printed_signature() for trace in dict.fromkeys(self._cache.values()))

    def __repr__(self) -> str:
        return f"<tf.function {self.name}>"

    def _find(
        self, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> tuple[ConcreteFunction, list[Any], Graph | None]:
        """The trace for a call, the tensors to give it, and the graph that the call joins."""
        is_plain = len(args) == self._plain_count and not kwargs and self.input_signature is None
        values, general = (args, args) if is_plain else self._bind(args, kwargs)
        tensors: list[Any] = []
        types = tuple([describe(value, tensors) for value in values])
        graph = graph_for(tensors)
        key = None if graph is None else _home(graph), types
        concrete = self._cache.get(key)
        if concrete is None:
            with self._lock:
                concrete = self._cache[key] = self._trace_for(general, tensors, graph)
        return concrete, tensors, graph

    def _bind(self, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[list[Any], list[Any]]:
        """A value for each parameter; and the same with the input signature's specs in their places."""
        try:
            bound = self._parameters.bind(*args, **kwargs)
        except TypeError as error:
            raise fail(
                TypeError, "function.bad_call", function=self.name, parameters=self._parameters, cause=error
            ) from None
        bound.apply_defaults()
        values = list(bound.arguments.values())
        if self.input_signature is None:
            return values, values
        try:
            specs = self._parameters.bind(*self.input_signature).arguments
        except TypeError:
            raise fail(
                TypeError,
                "function.signature_length",
                function=self.name,
                parameters=self._parameters,
                count=len(self.input_signature),
            ) from None
        values = [
            signatures.conformed(value, specs[name], self.name, name) if name in specs else value
            for name, value in bound.arguments.items()
        ]
        return values, [specs.get(name, value) for name, value in bound.arguments.items()]

    def _trace_for(self, values: Sequence[Any], tensors: list[Any], graph: Graph | None) -> ConcreteFunction:
        wanted = signatures.describe_all(values)
        home = None if graph is None else _home(graph)
        usable = list(dict.fromkeys(trace for (owner, _), trace in self._cache.items() if owner is home))
        best = None
        for trace in usable:
            fits = signatures.takes(trace.type, wanted)
            if fits and (best is None or signatures.takes(best.type, trace.type)):
                best = trace
        if best is not None:
            return best
        names = list(self._parameters.parameters)
        reasons = why_traced(self.name, names, [trace.type for trace in self.traces], wanted)
        for trace in usable if self._widens else ():
            if isinstance(wider := signatures.widened(wanted, trace.type), Nested):
                wanted = wider
        concrete, made_variables = self._trace(wanted, reasons, values, tensors, graph)
        if made_variables:  # A second trace shows whether the function makes them only once.
            reasons = [Problem("function.made_variables", {"function": self.name})]
            concrete, _ = self._trace(wanted, reasons, values, tensors, graph)
        return concrete

    def _trace(
        self,
        wanted: Nested,
        reasons: list[Problem],
        values: Sequence[Any],
        tensors: list[Any],
        graph: Graph | None,
    ) -> tuple[ConcreteFunction, bool]:
        concrete = ConcreteFunction(self.name, self._parameters, wanted, reasons, graph)
        concrete.footprints.start = getattr(self.python_function, "__code__", None)
        made_variables = False

        def on_new_variable() -> None:
            nonlocal made_variables
            if self.traces:
                raise fail(ValueError, "function.new_variable", function=self.name)
            made_variables = True

        def run(*args: Any, **kwargs: Any) -> Any:
            with autograph.converting(self._converts):
                return _as_the_learner(
                    autograph.in_effect(self.python_function, asked_for=True), args, kwargs
                )

        concrete.graph.on_new_variable = on_new_variable
        with hooks.observer.tracing(self, reasons):
            try:
                concrete.trace(run, values, tensors)
            except RecursionError as error:
                if not isinstance(graph, Subgraph):
                    error.add_note(say("function.recursion", function=self.name))
                raise
            self.traces.append(concrete)
        concrete.graph.on_new_variable = None
        return concrete, made_variables


@forwards_calls
def _as_the_learner(function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    return function(*args, **kwargs)


def _home(graph: Graph | None) -> Graph | None:
    """The graph whose variables a function would use, or None if eager. Each has its own traces."""
    while isinstance(graph, Subgraph):
        graph = graph.outer
    return graph


def function(
    func: Callable[..., Any] | None = None,
    input_signature: Sequence[Any] | None = None,
    autograph: bool = True,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
    experimental_implements: str | None = None,
    experimental_autograph_options: Any = None,
    experimental_attributes: Any = None,
    experimental_relax_shapes: bool | None = None,
    experimental_compile: bool | None = None,
    experimental_follow_type_hints: bool | None = None,
) -> Any:
    """Turn a Python function into one that builds a graph when first called, and then runs that graph.

    The arguments about compiling and attributes steer TensorFlow's compiler, and change no result.
    """
    if experimental_autograph_options or experimental_follow_type_hints:
        raise fail(NotImplementedError, "function.experimental")
    if input_signature is not None:
        are_specs = all(isinstance(leaf, TensorSpec) for leaf in nest.flatten(input_signature))
        if not (are_specs and isinstance(input_signature, list | tuple)):
            raise fail(TypeError, "function.bad_signature", given=repr(input_signature))

    def decorate(func: Callable[..., Any]) -> Function:
        if not callable(func):
            raise fail(TypeError, "function.not_a_function", given=type(func).__name__)
        return Function(func, input_signature, autograph, bool(reduce_retracing or experimental_relax_shapes))

    return public(decorate, current_dialect(), "function") if func is None else decorate(func)
