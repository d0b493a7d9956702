"""Importing Keras with flowlab as its backend. Nothing here imports it before it is asked for."""

import importlib
import importlib.metadata
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from flowlab.compat.aliases import Alias, answer_imports
from flowlab.messages import fail

# Also in pyproject.toml. Earlier ones take no backend from outside, and we use private names.
VERSION = "3.16"
_SETTINGS = {
    "KERAS_BACKEND": "flowlab",
    "KERAS_ALLOW_UNOFFICIAL_BACKEND": "1",
    "TF_FORCE_GPU_ALLOW_GROWTH": "",
}
# Where Keras looks for a backend of that name, and what it finds there.
_BACKEND = {
    "keras_flowlab": "flowlab.keras_backend",
    "keras_flowlab.src": "flowlab.keras_backend.interface",
    "keras_flowlab.src.layer": "flowlab.keras_backend.layer",
    "keras_flowlab.src.trainer": "flowlab.keras_backend.trainer",
}


def _find_keras(fullname: str) -> ModuleSpec | None:
    """Answers `import keras`, and Keras's own search for its backend."""
    if fullname in _BACKEND:
        return ModuleSpec(fullname, Alias(importlib.import_module(_BACKEND[fullname])))
    if fullname != "keras" or sys.platform == "emscripten":  # A live site says why it has no Keras.
        return None
    spec = PathFinder.find_spec(fullname)
    if spec is None or spec.loader is None:
        raise fail(ModuleNotFoundError, "keras.absent", wanted=VERSION)
    if not (found := importlib.metadata.version("keras")).startswith(f"{VERSION}."):
        raise fail(ImportError, "keras.version", found=found, wanted=VERSION)
    spec.loader = _OnFlowlab(spec.loader)
    return spec


class _OnFlowlab(Loader):
    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def exec_module(self, keras: ModuleType) -> None:
        keras.__loader__ = self._loader
        with _environment():
            self._loader.exec_module(keras)

        from flowlab.compat.keras import conversions, keras2, without_tensorflow
        from flowlab.keras_backend import adoption, checkpoints, optimizers, scores, watching

        watching.watch_calls()
        adoption.adopt()
        without_tensorflow.arrange(keras)
        conversions.accept()
        keras2.restore_spellings(keras)
        optimizers.adopt()
        scores.adopt(keras)
        checkpoints.adopt()
        watching.watch_constructors()


@contextmanager
def _environment() -> Iterator[None]:
    """Keras reads its backend's name as it loads. A process started later may want real TensorFlow's."""
    before = {name: os.environ.get(name) for name in _SETTINGS}
    os.environ.update(_SETTINGS)
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})


def answer_imports_of_keras() -> None:
    answer_imports(_find_keras, first=True)


def other_backend() -> str | None:
    """The backend on which Keras is already loaded, unless that is flowlab. A process has only one."""
    if "keras" not in sys.modules or "keras_flowlab" in sys.modules:
        return None
    return str(sys.modules["keras"].backend.backend())


def load() -> ModuleType:
    if backend := other_backend():
        raise fail(ImportError, "keras.other_backend", backend=backend)
    answer_imports_of_keras()
    return importlib.import_module("keras")


def from_keras(namespace: str, name: str) -> Any:
    """What Keras has for a name in a namespace such as `flowlab.v2.keras.utils`."""
    found: Any = load()
    for word in (*namespace.split(".")[3:], name):
        found = getattr(found, word)
    return found


def answer_imports_of_inner_modules() -> None:
    """`flowlab.v2.keras.layers` and its kin have no file here."""
    answer_imports(_find_inner_module, first=False)


def _find_inner_module(fullname: str) -> ModuleSpec | None:
    if not fullname.startswith(("flowlab.v1.keras.", "flowlab.v2.keras.")):
        return None
    parent, _, name = fullname.rpartition(".")
    module = getattr(sys.modules[parent], name, None)
    return ModuleSpec(fullname, Alias(module)) if isinstance(module, ModuleType) else None
