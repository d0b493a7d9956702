"""Having a say in Python's imports, and importing a module under a second name."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType

Find = Callable[[str], ModuleSpec | None]  # From a module's full name.


@dataclass(frozen=True)
class _Finder:
    find: Find

    def find_spec(self, fullname: str, path: object, target: object = None) -> ModuleSpec | None:
        return self.find(fullname)


def answer_imports(find: Find, *, first: bool) -> None:
    """From now on Python asks `find` for each module: before its own finders, or when they have all failed."""
    if _Finder(find) not in sys.meta_path:
        sys.meta_path.insert(0 if first else len(sys.meta_path), _Finder(find))


class Alias(Loader):
    """Loads nothing: it puts an existing module under another name."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def exec_module(self, placeholder: ModuleType) -> None:
        vars(self._module).setdefault("__path__", [])  # Python looks for submodules only in a package.
        sys.modules[placeholder.__name__] = self._module
