"""The names that Keras reads from a backend."""

import re
from contextlib import AbstractContextManager, ExitStack
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any, Self

from keras.src.backend.common.name_scope import name_scope as KerasNameScope
from keras.src.random.seed_generator import SeedGenerator, draw_seed, make_default_seed

from flowlab.keras_backend import scratch
from flowlab.keras_backend.lacking import LACKING, refusing
from flowlab.keras_backend.modes import open_graph, way_in
from flowlab.keras_backend.ops import (
    activations,
    arrays,
    control_flow,
    core,
    creation,
    elementwise,
    images,
    linalg,
    networks,
    products,
    recurrent,
    reductions,
    special,
    windows,
)
from flowlab.keras_backend.ops import random as draws
from flowlab.keras_backend.showing import as_aside, as_one_op
from flowlab.keras_backend.variable import Variable
from flowlab.ops import scopes

__all__ = [
    "IS_THREAD_SAFE",
    "SUPPORTS_COMPLEX_DTYPES",
    "SUPPORTS_GRADIENT",
    "SUPPORTS_RAGGED_TENSORS",
    "SUPPORTS_SPARSE_TENSORS",
    "Variable",
    "compute_output_spec",
    "device_scope",
    "distribution_lib",
    "name_scope",
    "ops",
    "random",
    "rnn",
]

IS_THREAD_SAFE = False  # Or Keras would call callbacks on other threads, which no recorder hears.
SUPPORTS_COMPLEX_DTYPES = SUPPORTS_GRADIENT = True
SUPPORTS_RAGGED_TENSORS = SUPPORTS_SPARSE_TENSORS = False
distribution_lib = None

# The functions that are not drawn as one node.
_CALLING_BACK = control_flow, core, recurrent
_WORTH_SEEING = {"dot_product_attention"}


def _family(family: str, *modules: ModuleType) -> SimpleNamespace:
    """The functions that these modules define, and a refusal for each that they lack.

    Keras binds some functions as it loads, and has its own form of others if `hasattr` says no.
    So each refusal must be there by name, and nothing else may answer.
    """
    prefix = "keras.random" if family == "random" else "keras.ops.image" if family == "image" else "keras.ops"
    functions = {name: refusing(f"{prefix}.{name}") for name in LACKING.get(family, "").split()}
    for module in modules:
        for name, value in vars(module).items():
            if isinstance(value, FunctionType) and value.__module__ == module.__name__ and name[0] != "_":
                is_open = module in _CALLING_BACK or name in _WORTH_SEEING
                functions[name] = way_in(value if is_open else as_one_op(value, name), name)
    return SimpleNamespace(**functions)


_core = _family("core", core, control_flow)
_core.is_tensor = core.is_tensor  # It makes no node, and Keras asks it all the time.
_core.shape = way_in(as_aside(core.shape), "shape")
ops = SimpleNamespace(
    **vars(_core),
    core=_core,
    numpy=_family("numpy", arrays, creation, elementwise, products, reductions),
    nn=_family("nn", activations, networks, windows),
    math=_family("math", special),
    linalg=_family("linalg", linalg),
    image=_family("image", images),
)
ops.math._get_complex_tensor_from_tuple = refusing("keras.ops.polar")
random = _family("random", draws)
random.SeedGenerator, random.draw_seed, random.make_default_seed = SeedGenerator, draw_seed, make_default_seed
rnn = _family("rnn", recurrent)
compute_output_spec = way_in(scratch.compute_output_spec, "compute_output_spec")


def device_scope(device_name: str) -> AbstractContextManager[None]:
    scope: AbstractContextManager[None] = way_in(scopes.device, "device")(f"/{device_name.lstrip('/')}")
    return scope


class name_scope(KerasNameScope):
    """Keras's scope, which gives variables their paths. In a graph it also names the nodes."""

    def __enter__(self) -> Self:
        super().__enter__()
        self._opened = ExitStack()
        if self._pop_on_exit and (graph := open_graph()) is not None:
            scope = self._opened.enter_context(
                graph.name_scope(re.sub(r"[^\w.-]|^_", "", self.name, flags=re.ASCII) or "layer")
            )
            graph.library_scopes.add(scope)
        return self

    def __exit__(self, *error: Any) -> None:
        self._opened.close()
        super().__exit__(*error)
