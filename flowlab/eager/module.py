"""`tf.Module`: an object that can list the variables among its attributes."""

import functools
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from types import FunctionType
from typing import Any
from weakref import ref

from flowlab.eager.autograph import in_effect
from flowlab.eager.first_calls import FirstCall
from flowlab.eager.trackable import Trackable
from flowlab.engine import nest
from flowlab.engine.context import context
from flowlab.engine.hooks import Displayed
from flowlab.engine.origins.calls import SpeaksDialect, forwards_calls, public
from flowlab.engine.origins.enclosures import Enclosure, layer_call
from flowlab.messages import fail
from flowlab.ops.scopes import name_scope
from flowlab.ops.variables.variable import HoldsVariables, Variable


class Module(Trackable, HoldsVariables, SpeaksDialect, Displayed):
    """A base class for models. It finds variables and other modules in its attributes, lists and dicts."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if isinstance(method := vars(cls).get("__call__"), FunctionType):
            cls.__call__ = _as_layer(method)  # type: ignore[method-assign]

    @public
    def __init__(self, name: str | None = None) -> None:
        if name is not None and not name.isidentifier():
            raise fail(ValueError, "eager.module_name", name=repr(name))
        self._is_named = name is not None
        self._name = (
            name or re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", type(self).__name__).lower()
        )
        with name_scope(self._name) as scope:
            self._scope = scope

    @property
    def name(self) -> str:
        return self._name

    @property
    @public
    def name_scope(self) -> AbstractContextManager[str]:
        """A block in which new variables and operations are named after this module."""
        return name_scope(self._scope)

    @property
    def variables(self) -> tuple[Variable, ...]:
        """This module's variables, sorted by attribute name, and then those of its submodules."""
        return tuple(part for part in self._parts({id(self)}) if isinstance(part, Variable))

    @property
    def non_trainable_variables(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables if not variable.trainable)

    @property
    def submodules(self) -> tuple["Module", ...]:
        return tuple(part for part in self._parts({id(self)}) if isinstance(part, Module))

    @classmethod
    def with_name_scope(cls, method: Callable[..., Any]) -> Callable[..., Any]:
        """Make a method run inside its module's name scope."""

        @functools.wraps(method)
        @forwards_calls
        def scoped(self: Module, *args: Any, **kwargs: Any) -> Any:
            with self.name_scope:
                return in_effect(method)(self, *args, **kwargs)

        return scoped

    def _parts(self, seen: set[int]) -> Iterator["Variable | Module"]:
        submodules = []
        for leaf in nest.flatten(vars(self)):
            if isinstance(leaf, Variable | Module) and id(leaf) not in seen:
                seen.add(id(leaf))
                yield leaf
                if isinstance(leaf, Module):
                    submodules.append(leaf)
        for submodule in submodules:
            yield from submodule._parts(seen)


def _as_layer(method: Callable[..., Any]) -> Callable[..., Any]:
    """A module's `__call__`, whose ops share a box."""
    code = inspect.unwrap(method).__code__
    names = code.co_varnames[1 : code.co_argcount]

    @functools.wraps(method)
    @forwards_calls
    def call(self: Module, /, *args: Any, **kwargs: Any) -> Any:
        enclosure, first = context.enclosure, vars(self).get("_first_call")
        leaves_no_node = first is not None and first.nodes and not (context.tapes or context.graphs)
        is_through_super = enclosure is not None and enclosure.layer is not None and enclosure.layer() is self
        if leaves_no_node or is_through_super:
            return in_effect(method)(self, *args, **kwargs)
        with box_of(self):
            if first is not None:
                return in_effect(method)(self, *args, **kwargs)
            with (first := FirstCall()).listening(dict(zip(names, args, strict=False), **kwargs)):
                result = in_effect(method)(self, *args, **kwargs)
        first.finish(result, _identities(self))
        vars(self)["_first_call"] = first
        return result

    return call


def first_call_of(module: Module) -> FirstCall | None:
    """A module whose parts have changed since then starts afresh, with its next call."""
    first: FirstCall | None = vars(module).get("_first_call")
    if first is not None and first.parts != _identities(module):
        first = vars(module)["_first_call"] = None
    return first


def _identities(module: Module) -> list[int]:
    return list(map(id, Module._parts(module, {id(module)})))


def box_of(module: Module) -> Enclosure:
    """Many modules never call `__init__`. A graph may outlive its module, and must not keep it."""
    kind, own, weak = type(module).__name__, vars(module), ref(module)
    return layer_call(
        own["_name"] if own.get("_is_named") else kind,
        kind,
        lambda: getattr(weak(), "variables", None) or None,
        is_named=own.get("_is_named", False),
        layer=module,
        scope=own.get("_scope", ""),
    )
