"""`tf.contrib.framework`: argument scopes, the global step, and finding variables."""

from flowlab.layers.contrib.arg_scopes import add_arg_scope, arg_scope
from flowlab.layers.contrib.variables import (
    get_local_variables,
    get_model_variables,
    get_trainable_variables,
    get_variables,
    get_variables_by_name,
    get_variables_by_suffix,
    get_variables_to_restore,
    model_variable,
)
from flowlab.namespaces import publish
from flowlab.train.global_step import create_global_step, get_global_step, get_or_create_global_step

publish(__name__, lazy={"nest": "flowlab.v1.nest"})
