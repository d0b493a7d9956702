"""Making `import tensorflow`, and every submodule of it, give flowlab, in this process and in its workers."""

import importlib
import sys
import warnings
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from flowlab.compat.aliases import Alias, answer_imports
from flowlab.compat.internals import internal_module
from flowlab.compat.keras.loading import answer_imports_of_keras, other_backend
from flowlab.compat.old_numpy import print_scalars_plainly, restore_old_spellings
from flowlab.messages import fail, problem_of, say
from flowlab.messages.console import print_any_text
from flowlab.out_of_scope import refusal

_NAME = "tensorflow"
APIS = ("1", "2")
# A worker that `multiprocessing` spawns inherits `sys.path`, but no module and no finder.
_FOR_WORKERS = {api: str(Path(__file__).with_name("for_workers") / f"api{api}") for api in APIS}


def _find_in_tensorflow(fullname: str) -> ModuleSpec | None:
    """`tensorflow.a.b` is wherever `tf.a.b` leads."""
    parent, _, name = fullname.rpartition(".")
    if parent.partition(".")[0] != _NAME:
        return None
    if fullname == f"{_NAME}.python.keras":
        return ModuleSpec(fullname, Alias(sys.modules[_NAME].keras))
    module = internal_module(fullname.removeprefix(f"{_NAME}."), sys.modules[_NAME])
    return ModuleSpec(fullname, Alias(module or _submodule(parent, name)))


def _submodule(parent: str, name: str) -> ModuleType:
    cause = None
    try:
        module = getattr(sys.modules[parent], name)
    except AttributeError as error:
        module, cause = None, error
    if isinstance(module, ModuleType):
        return module
    if refused := refusal(ModuleNotFoundError, parent, name):
        raise refused  # It has no `name`, or `from a import b` would put Python's own words in its place.
    missing = fail(ModuleNotFoundError, "compat.no_module", module=f"{parent}.{name}")
    missing.name = f"{parent}.{name}"
    if cause is not None and problem_of(cause):
        missing.add_note(str(cause))
    raise missing


def _explain_absence(fullname: str) -> None:
    """`from tensorflow import lite` comes here, where Python would only say "cannot import name"."""
    parent, _, name = fullname.rpartition(".")
    if fullname.startswith(("flowlab.v1.", "flowlab.v2.")) and (error := refusal(ImportError, parent, name)):
        raise error


def stand_in_for_tensorflow(api: str) -> None:
    """From now on `tensorflow` is `flowlab.v1` or `flowlab.v2`, even if a real one is installed or imported."""
    if api not in APIS:
        raise fail(ValueError, "compat.api", given=api)
    for name in [name for name in sys.modules if name.partition(".")[0] == _NAME]:
        del sys.modules[name]
    sys.modules[_NAME] = importlib.import_module(f"flowlab.v{api}")
    print_scalars_plainly(api == "1")
    if api == "1":
        restore_old_spellings()
    answer_imports(_find_in_tensorflow, first=True)
    answer_imports(_explain_absence, first=False)
    answer_imports_of_keras()
    if backend := other_backend():
        warnings.warn(say("keras.other_backend", backend=backend), stacklevel=2)
    sys.path[:] = [entry for entry in sys.path if entry not in _FOR_WORKERS.values()]
    sys.path.insert(1, _FOR_WORKERS[api])
    print_any_text()
