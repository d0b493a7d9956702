"""Variable scopes: the names, defaults and sharing rules under which `get_variable` works."""

import copy
import enum
import threading
from collections import Counter
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import InitVar, dataclass
from functools import partial
from typing import Any

from flowlab.engine import dtypes, nest
from flowlab.engine.blocks import WithBlock, setting, undone_by
from flowlab.engine.context import context
from flowlab.engine.graph import Graph
from flowlab.engine.modes import current_graph, get_default_graph, graph_for, init_scope
from flowlab.engine.origins.calls import SpeaksDialect, public
from flowlab.engine.tensors import Operand
from flowlab.messages import fail
from flowlab.ops.arguments import check_unused
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.scopes import get_collection, name_scope

_STATE_KEY = ("__variable_scopes",)  # Not a string, so that it is never saved with a graph's collections.


class _ReuseMode(enum.Enum):
    AUTO_REUSE = 1


AUTO_REUSE = _ReuseMode.AUTO_REUSE


@dataclass(eq=False, repr=False)
class VariableScope:
    """A prefix for variables' names, whether they are made or shared, and the defaults for making them."""

    reuse: Any
    name: str = ""
    initializer: Any = None
    regularizer: Any = None
    caching_device: Any = None
    partitioner: Any = None
    custom_getter: Any = None
    name_scope: InitVar[str] = ""
    dtype: Any = dtypes.float32
    use_resource: bool | None = None
    constraint: Any = None

    def __post_init__(self, name_scope: str) -> None:
        check_unused(partitioner=self.partitioner)
        self.original_name_scope = name_scope

    def reuse_variables(self) -> None:
        """From here to the end of the scope, `get_variable` shares variables and makes none."""
        self.reuse = True

    def set_initializer(self, initializer: Any) -> None:
        self.initializer = initializer

    def set_regularizer(self, regularizer: Any) -> None:
        self.regularizer = regularizer

    def set_dtype(self, dtype: Any) -> None:
        self.dtype = dtype

    def set_custom_getter(self, custom_getter: Any) -> None:
        self.custom_getter = custom_getter

    def get_collection(self, name: Any) -> list[Any]:
        return get_collection(name, f"{self.name}/")

    def trainable_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.TRAINABLE_VARIABLES)

    def global_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.GLOBAL_VARIABLES)

    def local_variables(self) -> list[Any]:
        return self.get_collection(GraphKeys.LOCAL_VARIABLES)

    def full_name(self, name: str) -> str:
        return f"{self.name}/{name}" if self.name else name


class ScopeState(threading.local):
    """One graph's open scope on this thread, and how often each has been opened."""

    def __init__(self) -> None:
        self.current = VariableScope(False)
        self.openings: Counter[str] = Counter()
        self.eager_variables: dict[str, Any] | None = None  # Eager variables are shared only in a template.

    def unused_name(self, prefix: str) -> str:
        name, number = prefix, 0
        while self.openings[self.current.full_name(name)]:
            number += 1
            name = f"{prefix}_{number}"
        return name

    def forget_inside(self, scope: str) -> None:
        """Let default names start again, so that a scope opened twice gives the same names twice."""
        for name in [name for name in self.openings if name.startswith(f"{scope}/")]:
            del self.openings[name]


def session_graph(graph: Graph | None) -> Graph | None:
    """The graph that a session would run, if this is one, or a branch, loop or function inside one."""
    return None if graph is None or graph.outermost.building_function else graph.outermost


def home_graph() -> Graph | None:
    """The graph that a variable made now would join. None if it would be eager."""
    return session_graph(current_graph())


def kept_with_graph(key: tuple[str], make: Callable[[], Any]) -> Any:
    """A piece of state that lasts as long as the graph that is being built."""
    held = (home_graph() or _graph_beside_eager()).get_collection_ref(key)
    if not held:
        held.append(make())
    return held[0]


def _graph_beside_eager() -> Graph:
    with init_scope():
        return get_default_graph()


def scope_state() -> ScopeState:
    state: ScopeState = kept_with_graph(_STATE_KEY, ScopeState)
    return state


def get_variable_scope() -> VariableScope:
    """The innermost open variable scope."""
    return scope_state().current


class variable_scope(SpeaksDialect, WithBlock):
    """A `with` block that prefixes the names of variables and operations, and says whether variables are shared.

    A name nests inside the open scope. A scope object replaces it, and brings its own settings.
    """

    def __init__(
        self,
        name_or_scope: Any,
        default_name: str | None = None,
        values: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        custom_getter: Any = None,
        reuse: Any = None,
        dtype: Any = None,
        use_resource: bool | None = None,
        constraint: Any = None,
        auxiliary_name_scope: bool = True,
    ) -> None:
        if not isinstance(default_name if name_or_scope is None else name_or_scope, str | VariableScope):
            raise fail(TypeError, "sharing.scope_name", given=repr(name_or_scope))
        if reuse not in (True, False, None, AUTO_REUSE):
            raise fail(ValueError, "sharing.reuse_value", given=repr(reuse))
        check_unused(partitioner=partitioner)
        self._wanted, self._default_name, self._values = name_or_scope, default_name, values
        self._reuse, self._custom_getter, self._names_ops = reuse, custom_getter, auxiliary_name_scope
        self._defaults = {
            "initializer": initializer,
            "regularizer": regularizer,
            "caching_device": caching_device,
            "dtype": dtype,
            "use_resource": use_resource,
            "constraint": constraint,
        }

    @public
    def __enter__(self) -> VariableScope:
        if self._wanted is None and self._reuse:
            raise fail(ValueError, "sharing.reuse_without_name")
        return self._enter_by(self._opened())

    def _opened(self) -> Generator[VariableScope, None, None]:
        tensors = [value.edge for value in nest.flatten(self._values) if isinstance(value, Operand)]
        graph = graph_for(tensors) if tensors else None
        with nullcontext() if graph is None else graph.as_default():
            state = scope_state()
            scope = self._scope_in(state)
            with self._name_scope() as op_prefix:
                if isinstance(self._wanted, VariableScope):
                    recount = partial(setattr, state, "openings", state.openings + Counter([scope.name]))
                else:
                    scope.original_name_scope = op_prefix
                    recount = partial(state.forget_inside, scope.name)
                with undone_by(recount), setting(state, current=scope):
                    state.openings[scope.name] += 1
                    yield scope

    def _scope_in(self, state: ScopeState) -> VariableScope:
        if isinstance(self._wanted, VariableScope):
            scope = copy.copy(self._wanted)
        else:
            scope = copy.copy(state.current)
            name = state.unused_name(self._default_name or "") if self._wanted is None else self._wanted
            scope.name = scope.full_name(name)
        scope.reuse = self._reuse or scope.reuse
        vars(scope).update({name: value for name, value in self._defaults.items() if value is not None})
        if self._custom_getter is not None:
            scope.custom_getter = _chained(self._custom_getter, scope.custom_getter)
        return scope

    def _name_scope(self) -> AbstractContextManager[str]:
        name = self._default_name if self._wanted is None else self._wanted
        if isinstance(name, VariableScope):
            name = name.name.rpartition("/")[2]
        if name and self._names_ops:
            return name_scope(name)
        graph = current_graph()
        opened = context.eager_scope if graph is None else graph.get_name_scope()
        return nullcontext(opened and f"{opened}/")


def _chained(inner: Callable[..., Any], outer: Callable[..., Any] | None) -> Callable[..., Any]:
    if outer is None:
        return inner
    return lambda getter, *args, **kwargs: inner(partial(outer, getter), *args, **kwargs)
