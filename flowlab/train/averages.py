"""Moving averages of variables and tensors."""

from collections.abc import Iterable
from typing import Any

from flowlab.engine.dispatch import convert
from flowlab.engine.nodes import Node
from flowlab.engine.origins.calls import SpeaksDialect, public
from flowlab.engine.tensors import Tensor
from flowlab.messages import fail
from flowlab.ops.arrays.filled import zeros
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.identity import group
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import minimum
from flowlab.ops.scopes import get_collection, name_scope
from flowlab.ops.variables.lists import global_variables, trainable_variables
from flowlab.ops.variables.moving_average import move_toward
from flowlab.ops.variables.variable import Variable, holder_of
from flowlab.train.optimizer_parts import filled_like, plain_name, slot_for


class ExponentialMovingAverage(SpeaksDialect):
    """Keeps a shadow variable for each variable or tensor that it is applied to."""

    def __init__(
        self,
        decay: Any,
        num_updates: Any = None,
        zero_debias: bool = False,
        name: str = "ExponentialMovingAverage",
    ) -> None:
        self.name = name
        self._decay, self._num_updates, self._zero_debias = decay, num_updates, zero_debias
        self._averages: dict[int, Variable] = {}

    @public
    def apply(self, var_list: Iterable[Any] | None = None) -> Node | None:
        """One operation that moves every shadow toward its original. A tensor's shadow starts from zero."""
        originals = list(map(holder_of, trainable_variables() if var_list is None else var_list))
        for original in originals:
            if not original.dtype.is_floating:
                raise fail(
                    TypeError, "training.average_dtype", x=original, dtype=original.dtype.base_dtype.name
                )
            if original.edge.key not in self._averages:
                self._averages[original.edge.key] = self._shadow(original)
        with name_scope(self.name) as scope:
            decay = convert(self._decay, name="decay")
            if self._num_updates is not None:
                count = cast(self._num_updates, decay.dtype)
                decay = minimum(decay, (1 + count) / (10 + count))
            return group(*(self._update(original, decay) for original in originals), name=scope)

    def _shadow(self, original: Any) -> Variable:
        if not isinstance(original, Variable):
            return slot_for(original, self.name, lambda: filled_like(original, 0))
        if not original.is_eager:
            original.graph.add_to_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, original)
        return slot_for(original, self.name, original.initialized_value)

    def _update(self, original: Any, decay: Tensor) -> Any:
        average = self._averages[original.edge.key]
        if isinstance(original, Variable) or not self._zero_debias:
            return move_toward(average, original, decay)
        biased = slot_for(average, "biased", lambda: filled_like(average, 0))
        count = slot_for(average, "local_step", lambda: zeros([], average.dtype.base_dtype))
        faded = cast(decay, count.dtype.base_dtype) ** count.assign_add(1)
        return average.assign(move_toward(biased, original, decay) / (1 - faded))

    def average(self, var: Any) -> Variable | None:
        """The shadow of a variable or tensor, if it has one."""
        return self._averages.get(var.edge.key)

    def average_name(self, var: Any) -> str:
        """The name under which a checkpoint keeps the shadow."""
        average = self.average(var)
        return f"{plain_name(holder_of(var))}/{self.name}" if average is None else plain_name(average)

    @public
    def variables_to_restore(self, moving_avg_variables: Iterable[Any] | None = None) -> dict[str, Any]:
        """A `var_list` for a Saver, which restores each averaged variable from its shadow."""
        if moving_avg_variables is None:
            moving_avg_variables = trainable_variables() + get_collection(GraphKeys.MOVING_AVERAGE_VARIABLES)
        averaged = {self.average_name(variable): variable for variable in moving_avg_variables}
        keys = {variable.edge.key for variable in averaged.values()}
        return {**{plain_name(v): v for v in global_variables() if v.edge.key not in keys}, **averaged}
