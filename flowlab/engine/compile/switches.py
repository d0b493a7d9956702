"""Which passes are switched off: for the process by `tf.config.optimizer`, or for a session by its config."""

from collections.abc import Mapping
from typing import Any

from flowlab.messages import fail

# TensorFlow's names for the passes that can be switched off.
PASS_OF_OPTION = {
    "constant_folding": "fold_constants",
    "common_subgraph_elimination": "merge_duplicates",
    "arithmetic_optimization": "simplify",
    "memory_optimization": "plan_memory",
}
REWRITES = frozenset({"fold_constants", "merge_duplicates", "simplify"})

# TensorFlow's other passes. flowlab has none of them, and they change no result.
_OTHER_OPTIONS = (
    "auto_parallel",
    "dependency_optimization",
    "disable_model_pruning",
    "function_optimization",
    "implementation_selector",
    "layout_optimizer",
    "loop_optimization",
    "min_graph_nodes",
    "pin_to_host_optimization",
    "remapping",
    "scoped_allocator_optimization",
    "shape_optimization",
    "use_plugin_optimizers",
)
_CHANGING_RESULTS = ("auto_mixed_precision", "debug_stripper")


class Switches:
    def __init__(self, skipped: frozenset[str] = frozenset()) -> None:
        self.skipped = skipped


process_switches = Switches()
_options: dict[str, Any] = {"disable_model_pruning": False, "disable_meta_optimizer": False}


def set_experimental_options(options: Mapping[str, Any]) -> None:
    """Switch passes on or off, as in `{"constant_folding": False}`. Options that are not named stay as they are."""
    if not isinstance(options, Mapping):
        raise fail(TypeError, "passes.options_not_a_dict", given=type(options).__name__)
    for name, value in options.items():
        if name in _CHANGING_RESULTS and value:
            raise fail(NotImplementedError, "passes.changes_results", option=name)
        if name not in (*PASS_OF_OPTION, "disable_meta_optimizer", *_OTHER_OPTIONS, *_CHANGING_RESULTS):
            raise fail(ValueError, "passes.no_such_option", option=name, options=", ".join(PASS_OF_OPTION))
    _options.update(options)
    chosen = get_experimental_options()
    off = {name for option, name in PASS_OF_OPTION.items() if not chosen.get(option, True)}
    process_switches.skipped = frozenset(off | REWRITES if _options["disable_meta_optimizer"] else off)


def get_experimental_options() -> dict[str, Any]:
    """The options that have been set."""
    return {name: value for name, value in _options.items() if value is not None}
