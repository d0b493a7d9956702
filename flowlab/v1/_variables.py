"""Variables, and the ops that change and initialize them."""

from flowlab.engine.slices import IndexedSlicesValue
from flowlab.ops.variables.access import assign, assign_add, assign_sub, is_variable_initialized
from flowlab.ops.variables.lists import (
    assert_variables_initialized,
    global_variables,
    global_variables_initializer,
    local_variables,
    local_variables_initializer,
    model_variables,
    moving_average_variables,
    report_uninitialized_variables,
    tables_initializer,
    trainable_variables,
    variables_initializer,
)
from flowlab.ops.variables.lists import global_variables as all_variables
from flowlab.ops.variables.lists import global_variables_initializer as initialize_all_variables
from flowlab.ops.variables.lists import local_variables_initializer as initialize_local_variables
from flowlab.ops.variables.lists import tables_initializer as initialize_all_tables
from flowlab.ops.variables.lists import variables_initializer as initialize_variables
from flowlab.ops.variables.partial_updates import (
    count_up_to,
    scatter_add,
    scatter_div,
    scatter_max,
    scatter_min,
    scatter_mul,
    scatter_nd_add,
    scatter_nd_sub,
    scatter_nd_update,
    scatter_sub,
    scatter_update,
)
from flowlab.ops.variables.variable import Variable
