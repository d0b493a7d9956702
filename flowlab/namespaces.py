"""How a module of `v1` or `v2` becomes one of TensorFlow's namespaces.

Such a module only gathers names, and ends with `publish(__name__)`. Its functions then become
ways in that speak its folder's dialect, and its submodules load when they are first asked for.
"""

import importlib
import pkgutil
import sys
from abc import ABCMeta
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib.machinery import PathFinder
from types import FunctionType, ModuleType
from typing import Any

from flowlab.engine import hooks
from flowlab.engine.dialects import V1, V2, Dialect
from flowlab.engine.origins.calls import SpeaksDialect, public


class Namespace(ModuleType):
    """A published module. `dir()` lists exactly what a learner may rely on."""

    _dialect: Dialect
    _originals: dict[str, Any]
    _lazy: Mapping[str, str]
    _otherwise: Callable[[str, str], Any] | None = None
    _listed: Sequence[str] = ()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") and not (name == "__version__" and self._otherwise):
            raise AttributeError(name)
        value = self._load(name)
        setattr(self, name, value)
        return value

    def _load(self, name: str) -> Any:
        if name in self._lazy:
            module, _, attribute = self._lazy[name].partition(":")
            loaded = importlib.import_module(module)
            self._originals[name] = getattr(loaded, attribute) if attribute else loaded
            return _exposed(self._originals[name], name, self)
        if PathFinder.find_spec(f"{self.__name__}.{name}", getattr(self, "__path__", [])):
            return importlib.import_module(f"{self.__name__}.{name}")
        if self._otherwise is not None:
            with suppress(AttributeError):
                return self._otherwise(self.__name__, name)
        raise hooks.missing_attribute(self, name)

    def __dir__(self) -> list[str]:
        submodules = (module.name for module in pkgutil.iter_modules(getattr(self, "__path__", [])))
        names = *self._originals, *self._lazy, *self._listed, *submodules
        return sorted({name for name in names if not name.startswith("_")})


def publish(
    module_name: str,
    lazy: Mapping[str, str] | None = None,
    otherwise: Callable[[str, str], Any] | None = None,
    listed: Sequence[str] = (),
) -> None:
    """Publish a module's names, apart from modules and those that start with `_`.

    `lazy` adds names that cost too much to import at once, each as "package.module:attribute".
    `otherwise` finds any other name, given the module's and that one. Of those, `dir()` shows the `listed`.
    """
    module: Any = sys.modules[module_name]
    module.__class__, dialect = Namespace, V1 if module_name.startswith("flowlab.v1") else V2
    module._dialect, module._lazy, module._originals = dialect, lazy or {}, {}
    module._otherwise, module._listed = otherwise, listed
    for name, value in list(vars(module).items()):
        if name.startswith("_") or isinstance(value, Namespace):
            continue
        if value is publish or value is (otherwise or publish) or isinstance(value, ModuleType):
            delattr(module, name)
        else:
            module._originals[name] = value
            setattr(module, name, _exposed(value, name, module))


class Mirror(Namespace):
    """Another namespace's names under another dialect's flags. `v2.compat.v1` is one."""

    def __init__(self, name: str, source: Namespace, dialect: Dialect) -> None:
        super().__init__(name, source.__doc__)
        self._source, self._dialect = source, dialect

    def _load(self, name: str) -> Any:
        value = getattr(self._source, name)
        if not isinstance(value, Namespace):
            return _exposed(self._source._originals.get(name, value), name, self)
        if value._dialect is self._dialect:
            return value
        mirror = Mirror(f"{self.__name__}.{name}", value, self._dialect)
        return sys.modules.setdefault(mirror.__name__, mirror)

    def __dir__(self) -> list[str]:
        return dir(self._source)


class _SameClassInEachDialect(ABCMeta):
    """`isinstance` cannot tell a class from its twins, whichever dialect made the object."""

    def __instancecheck__(cls, instance: Any) -> bool:
        return cls.__subclasscheck__(type(instance))

    def __subclasscheck__(cls, subclass: type) -> bool:
        return vars(cls).get("_twin_of", cls) in subclass.__mro__


def _exposed(value: Any, name: str, namespace: Namespace) -> Any:
    if isinstance(value, FunctionType):
        way_in: Callable[..., Any] = public(value, namespace._dialect, name)
        # For `help()` and `pickle`, it lives here, whatever it was made from.
        way_in.__module__, way_in.__name__, way_in.__qualname__ = namespace.__name__, name, name
        return way_in
    if isinstance(value, type) and issubclass(value, SpeaksDialect):
        body = {"__module__": namespace.__name__, "__doc__": value.__doc__, "dialect": namespace._dialect}
        return _SameClassInEachDialect(
            value.__name__, (value,), {**body, "_twin_of": vars(value).get("_twin_of", value)}
        )
    return value
