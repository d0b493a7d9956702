"""Keras's optimizers in a loop of one's own: on plain variables, on slices, and in a session's graph."""

from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any

from keras.src import backend
from keras.src.backend.common.stateless_scope import in_stateless_scope
from keras.src.optimizers import Optimizer
from keras.src.optimizers.base_optimizer import BaseOptimizer

from flowlab.eager.updates import run_recorded
from flowlab.engine import hooks
from flowlab.engine.context import context
from flowlab.engine.dispatch import convert
from flowlab.engine.tensors import Operand
from flowlab.keras_backend.modes import in_either_dialect, is_learners_call, open_graph, way_in
from flowlab.keras_backend.operands import dtype_of, tensor
from flowlab.keras_backend.sessions import as_one_write
from flowlab.keras_backend.updates import update_all
from flowlab.keras_backend.variable import Variable
from flowlab.keras_backend.wrapping import Method, wrap
from flowlab.messages import fail
from flowlab.ops.gradients import gradients
from flowlab.ops.math.clipping import clip_by_global_norm, clip_by_norm, clip_by_value
from flowlab.ops.variables.variable import holder_of
from flowlab.train.optimizer_parts import building_beside, plain_name, taped_gradients, usable_pairs


def adopt() -> None:
    Optimizer.__init__ = way_in(BaseOptimizer.__init__, "Optimizer.__init__")
    wrap(Optimizer, "apply", _step)
    Optimizer.apply = in_either_dialect(Optimizer.apply, "Optimizer.apply_gradients")
    Optimizer.apply_gradients = in_either_dialect(_apply_gradients, "Optimizer.apply_gradients")
    Optimizer.minimize = in_either_dialect(_minimize, "Optimizer.minimize")
    Optimizer._backend_update_step = update_all
    Optimizer._apply_weight_decay = _decay
    Optimizer._clip_gradients = way_in(_clipped, "Optimizer.clip_gradients")
    Optimizer._var_key = lambda optimizer, variable: _own(variable).handle.key
    Optimizer._check_variables_are_known = _require_known
    Optimizer.add_variable_from_reference = _add_slot


def _own(variable: Any) -> Any:
    """A tape gives the variable that holds a weight's value, and a model gives the weight. They are one."""
    return variable.own if isinstance(variable, Variable) else variable


def _step(apply: Method, self: Any, grads: Sequence[Any], trainable_variables: Any = None) -> Any:
    """Tell the observer and `flowlab.record()` of a step. In a session's graph, give the op that takes it."""
    variables = self._trainable_variables if trainable_variables is None else list(trainable_variables)
    if not variables or len(grads) != len(variables):
        return apply(self, grads, trainable_variables)
    pairs = usable_pairs(zip(grads, variables, strict=True), AttributeError)
    with building_beside(pairs[0][1]):
        if not self.built:
            with backend.name_scope(self.name, caller=self):
                self.build(variables)
            self.built = True
            if open_graph() is None and is_learners_call("Optimizer."):
                hooks.observer.first_step(self, variables)
        for slot in self.variables if context.recorders or open_graph() else ():
            slot.own.is_slot = True
        if context.recorders and open_graph() is None:
            return run_recorded(lambda: apply(self, grads, variables), pairs, self.variables)
        return as_one_write(lambda: apply(self, grads, variables), self.name)


def _apply_gradients(self: Any, grads_and_vars: Iterable[Any]) -> Any:
    """Update each variable by its gradient. Gives the step count, or in a session's graph the op to run."""
    usable_pairs(given := list(grads_and_vars), AttributeError)
    return self.apply(*zip(*given, strict=True)) or self._iterations


def _minimize(self: Any, loss: Any, var_list: Any, tape: Any = None) -> Any:
    """One step downhill on a loss function, on a loss that `tape` recorded, or on one in a session's graph."""
    if callable(loss):
        return self.apply(*zip(*taped_gradients(loss, var_list), strict=True))
    if tape is not None:
        return self.apply(tape.gradient(loss, var_list), var_list)
    if open_graph() is None:
        raise fail(ValueError, "training.eager_loss")
    return self.apply(gradients(loss, list(var_list)), var_list)


def _clipped(self: Any, grads: Sequence[Any]) -> Sequence[Any]:
    """One op's worth for each gradient, which keeps slices as slices."""
    if (self.clipnorm or 0) > 0:
        return [clip_by_norm(each, self.clipnorm) for each in grads]
    if (self.global_clipnorm or 0) > 0:  # On TensorFlow, Keras's scaling makes slices whole.
        return [convert(each) for each in clip_by_global_norm(grads, self.global_clipnorm)[0]]
    if (self.clipvalue or 0) > 0:
        return [clip_by_value(each, -self.clipvalue, self.clipvalue) for each in grads]
    return grads


def _decay(self: Any, variables: Sequence[Any]) -> None:
    """Keras's arithmetic, with a write that shows what is taken off."""
    if self.weight_decay is None or in_stateless_scope():
        BaseOptimizer._apply_weight_decay(self, variables)
        return
    for variable in filter(self._use_weight_decay, variables):
        share, rate = (tensor(x, variable.dtype) for x in (self.weight_decay, self.learning_rate))
        holder_of(variable).assign_sub(tensor(variable) * share * rate)


def _require_known(self: Any, variables: Sequence[Operand]) -> None:
    for variable in variables:
        if self._var_key(variable) not in self._trainable_variables_indices:
            raise fail(ValueError, "training.unknown_variable", variable=_own(variable))


def _add_slot(self: Any, reference_variable: Any, name: str | None = None, initializer: Any = "zeros") -> Any:
    like = reference_variable
    if not isinstance(like, Variable):
        like = SimpleNamespace(path=plain_name(like), shape=like.dims, dtype=dtype_of(like.dtype).name)
    return BaseOptimizer.add_variable_from_reference(self, like, name, initializer)
