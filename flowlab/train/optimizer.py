"""What TensorFlow 1's optimizers share: from a loss to gradients, and from gradients to one training step."""

from collections.abc import Iterable, Sequence
from typing import Any

from flowlab.engine.definition import OpDef
from flowlab.engine.dispatch import convert
from flowlab.engine.graph import Graph
from flowlab.engine.modes import current_graph, init_scope
from flowlab.engine.nodes import Node
from flowlab.engine.origins.calls import SpeaksDialect, public
from flowlab.engine.slices import IndexedSlices
from flowlab.engine.tensors import Operand, Tensor
from flowlab.layers.scopes import home_graph
from flowlab.messages import fail
from flowlab.ops.arrays.reshaping import size
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.gradients import gradients
from flowlab.ops.identity import group
from flowlab.ops.math.broadcasting import shape_of
from flowlab.ops.math.casting import cast
from flowlab.ops.math.segments import unsorted_segment_sum
from flowlab.ops.math.sorting import unique
from flowlab.ops.scopes import control_dependencies, name_scope
from flowlab.ops.variables.access import assign_add
from flowlab.ops.variables.variable import Variable
from flowlab.train.optimizer_parts import (
    building_beside,
    constrained,
    filled_like,
    listed_variables,
    no_gradients,
    plain_name,
    setting_as_tensor,
    slot_for,
    taped_gradients,
    usable_pairs,
)
from flowlab.train.update_ops import V1_FORMS, apply_rule


class Optimizer(SpeaksDialect):
    """A subclass makes its slots in `_create_slots` and one variable's update in `_apply_dense` and `_apply_sparse`."""

    GATE_NONE, GATE_OP, GATE_GRAPH = 0, 1, 2  # No choice changes a result: a run's writes wait for its reads.

    def __init__(self, use_locking: bool, name: str) -> None:
        if not name:
            raise fail(ValueError, "training.optimizer_name")
        self._use_locking = use_locking
        self._name = name
        self._slots: dict[str, dict[int, Variable]] = {}  # By name, then by the key of the variable's edge.
        self._shared: dict[tuple[str, Graph | None], Variable] = {}

    def get_name(self) -> str:
        return self._name

    @public
    def minimize(
        self,
        loss: Any,
        global_step: Any = None,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
    ) -> Node | None:
        """One operation that moves the variables a step downhill each time it is run."""
        pairs = self.compute_gradients(
            loss, var_list=var_list, gate_gradients=gate_gradients, grad_loss=grad_loss
        )
        if all(gradient is None for gradient, _ in pairs):
            raise no_gradients([variable for _, variable in pairs], loss)
        return self.apply_gradients(pairs, global_step=global_step, name=name)

    @public
    def compute_gradients(
        self,
        loss: Any,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: Any = None,
    ) -> list[tuple[Tensor | IndexedSlices | None, Any]]:
        """Each variable with the gradient of `loss`, or None where the loss does not depend on it."""
        if callable(loss):
            return taped_gradients(loss, var_list, grad_loss)
        graph = current_graph()
        if graph is None:
            raise fail(RuntimeError, "training.eager_loss")
        if gate_gradients not in (self.GATE_NONE, self.GATE_OP, self.GATE_GRAPH):
            raise fail(ValueError, "training.gate", given=repr(gate_gradients))
        if not isinstance(loss, Operand):
            raise fail(AttributeError, "training.loss_not_tensor", type=type(loss).__name__)
        if not loss.dtype.is_floating:
            raise fail(ValueError, "training.loss_dtype", loss=loss, dtype=loss.dtype.base_dtype.name)
        if var_list is None:
            var_list = graph.outermost.get_collection(GraphKeys.TRAINABLE_VARIABLES)
        variables = listed_variables(var_list)
        if not variables:
            raise fail(ValueError, "training.no_variables")
        return list(zip(gradients(loss, variables, grad_loss), variables, strict=True))

    @public
    def apply_gradients(
        self, grads_and_vars: Iterable[Any], global_step: Any = None, name: str | None = None
    ) -> Node | None:
        """One operation that updates each variable by its gradient, and then counts the step."""
        pairs = usable_pairs(grads_and_vars)
        with building_beside(pairs[0][1]) as graph:
            with init_scope():
                self._create_slots([variable for _, variable in pairs])
            with name_scope(name or self._name) as scope:
                self._prepare()
                applied = []
                for gradient, variable in pairs:
                    with name_scope(f"update_{plain_name(variable)}" if graph else None):
                        applied.append(constrained(variable, self._apply(gradient, variable)))
                step = self._finish(applied, scope if global_step is None else "update")
                if global_step is not None:
                    with control_dependencies([step]):
                        counted = assign_add(global_step, 1, name=scope)
                    step = counted.op if graph else None
        if graph is not None:
            graph.add_to_collection(GraphKeys.TRAIN_OP, step)
        return step

    def get_slot(self, var: Any, name: str) -> Variable | None:
        """What this optimizer remembers about a variable under that name, if anything."""
        return self._slots.get(name, {}).get(var.edge.key)

    def get_slot_names(self) -> list[str]:
        return sorted(self._slots)

    @public
    def variables(self) -> list[Variable]:
        """The variables that hold this optimizer's state in the default graph, by name."""
        slots = [slot for named in self._slots.values() for slot in named.values()]
        graph = home_graph()
        ours = [v for v in (*self._shared.values(), *slots) if (None if v.is_eager else v.graph) is graph]
        return sorted(ours, key=lambda variable: variable.name)

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        pass

    def _prepare(self) -> None:
        pass

    def _apply(self, grad: Any, var: Variable) -> Any:
        if isinstance(grad, IndexedSlices):
            return self._apply_sparse_duplicate_indices(grad, var)
        return self._apply_dense(convert(grad), var)

    def _apply_dense(self, grad: Tensor, var: Variable) -> Any:
        raise NotImplementedError

    def _apply_sparse_duplicate_indices(self, grad: IndexedSlices, var: Variable) -> Any:
        rows, places = unique(grad.indices)
        values = unsorted_segment_sum(grad.values, places, size(rows))
        return self._apply_sparse(IndexedSlices(values, rows, shape_of(var.edge)), var)

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Any:
        """No row of these slices is repeated."""
        return self._apply_dense(convert(grad), var)

    def _finish(self, update_ops: Sequence[Any], name_scope: str) -> Node | None:
        return group(*update_ops, name=name_scope)

    def _zeros_slot(self, var: Variable, slot_name: str, op_name: str, value: float = 0) -> Variable:
        named = self._slots.setdefault(slot_name, {})
        if var.edge.key not in named:
            named[var.edge.key] = slot_for(var, op_name, lambda: filled_like(var, value))
        return named[var.edge.key]

    def _shared_variable(self, name: str, initial_value: Any = None) -> Variable:
        """State that belongs to no one variable. Each graph has its own."""
        key = name, home_graph()
        if key not in self._shared:
            self._shared[key] = Variable(initial_value, trainable=False, name=name)
        return self._shared[key]


class RuleOptimizer(Optimizer):
    """An optimizer that is one of the rules in `update_rules.py`, with its settings and its slots' first values."""

    def __init__(
        self, use_locking: bool, name: str, rule: OpDef, slots: dict[str, float], **settings: Any
    ) -> None:
        super().__init__(use_locking, name)
        self._rule, self._first_values, self._settings = rule, slots, settings
        self._learning_rate = self._lr = settings["learning_rate"]  # Tutorials print these.
        self._slot_op_names: dict[str, str | None] = {}

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for variable in var_list:
            for slot, value in self._first_values.items():
                self._zeros_slot(variable, slot, self._slot_op_names.get(slot) or self._name, value)

    def _prepare(self) -> None:
        self._numbers = {name: setting_as_tensor(value, name) for name, value in self._settings.items()}

    def _apply_dense(self, grad: Tensor | IndexedSlices, var: Variable) -> Any:
        slots = [self.get_slot(var, name) for name in self._first_values]
        numbers = [cast(number, var.dtype.base_dtype) for number in self._numbers.values()]
        return apply_rule(self._rule, V1_FORMS, var, *slots, *numbers, grad)

    def _apply_sparse_duplicate_indices(self, grad: IndexedSlices, var: Variable) -> Any:
        return self._apply_dense(grad, var)  # The update itself adds up repeated rows.
