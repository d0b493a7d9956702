"""The variables of `contrib`'s layers, and the ways in which `tf.contrib.framework` finds variables."""

import re
from collections.abc import Sequence
from typing import Any

from flowlab.layers.contrib.arg_scopes import add_arg_scope
from flowlab.layers.scopes import VariableScope
from flowlab.layers.sharing import get_variable
from flowlab.ops.arguments import check_unused
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.scopes import get_collection
from flowlab.ops.variables.variable import Variable


def kept_in(name: str, collections: Any) -> list[str]:
    """A variable's collections. The learner's are a list of keys, or a dict of such lists by variable name."""
    extra = collections.get(name) if isinstance(collections, dict) else collections
    return [GraphKeys.GLOBAL_VARIABLES, GraphKeys.MODEL_VARIABLES, *(extra or [])]


@add_arg_scope
def model_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    collections: Any = None,
    caching_device: Any = None,
    device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    use_resource: bool | None = None,
    synchronization: Any = None,
    aggregation: Any = None,
) -> Variable:
    """Make or share a variable that belongs to the model, as opposed to its optimizer."""
    check_unused(device=device)
    variable: Variable = get_variable(
        name,
        shape,
        dtype,
        initializer,
        regularizer,
        trainable,
        kept_in(name, collections),
        caching_device,
        partitioner,
        True,
        use_resource,
        custom_getter,
        None,
        synchronization,
        aggregation,
    )
    return variable


def get_variables(
    scope: Any = None, suffix: str | None = None, collection: str = GraphKeys.GLOBAL_VARIABLES
) -> list[Variable]:
    """The variables of a collection whose names begin with `scope` and end with `suffix`."""
    pattern = scope.name if isinstance(scope, VariableScope) else scope
    if suffix is not None:
        pattern = f"{pattern or ''}.*{suffix}{'' if ':' in suffix else ':'}"
    return get_collection(collection, pattern)


def get_model_variables(scope: Any = None, suffix: str | None = None) -> list[Variable]:
    """`get_variables`, among the model's."""
    return get_variables(scope, suffix, GraphKeys.MODEL_VARIABLES)


def get_trainable_variables(scope: Any = None, suffix: str | None = None) -> list[Variable]:
    """`get_variables`, among the trainable ones."""
    return get_variables(scope, suffix, GraphKeys.TRAINABLE_VARIABLES)


def get_local_variables(scope: Any = None, suffix: str | None = None) -> list[Variable]:
    """`get_variables`, among the local ones."""
    return get_variables(scope, suffix, GraphKeys.LOCAL_VARIABLES)


def get_variables_by_suffix(suffix: str, scope: Any = None) -> list[Variable]:
    """The variables whose names end like this."""
    return get_variables(scope, suffix)


def get_variables_by_name(given_name: str, scope: Any = None) -> list[Variable]:
    """The variables that have this name within their scopes."""
    return [variable for variable in get_variables(scope) if re.search(f"(^|/){given_name}:", variable.name)]


def get_variables_to_restore(
    include: Sequence[Any] | None = None, exclude: Sequence[Any] | None = None
) -> list[Variable]:
    """The variables in the scopes of `include`, or in any, apart from those in the scopes of `exclude`."""
    unwanted = {variable.name for scope in exclude or () for variable in get_variables(scope)}
    scopes = [None] if include is None else include
    return [
        variable for scope in scopes for variable in get_variables(scope) if variable.name not in unwanted
    ]
