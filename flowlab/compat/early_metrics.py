"""The running means of `tf.contrib.eager.metrics`, which Keras's metrics replaced."""

from typing import Any

from flowlab.engine import dtypes, hooks
from flowlab.engine.dispatch import convert
from flowlab.engine.modes import executing_eagerly
from flowlab.engine.origins.calls import SpeaksDialect, public
from flowlab.engine.tensors import Tensor
from flowlab.messages import fail
from flowlab.ops.arrays.reshaping import size
from flowlab.ops.math.casting import cast
from flowlab.ops.math.comparisons import equal
from flowlab.ops.math.reductions import reduce_sum
from flowlab.ops.shape_rules import same_dims
from flowlab.ops.variables.variable import Variable


class Mean(SpeaksDialect):
    """The weighted mean of all the values that it has been called with."""

    @public
    def __init__(
        self, name: str | None = None, dtype: Any = dtypes.float64, use_global_variables: bool = False
    ) -> None:
        """`use_global_variables` picks a graph's collection, and these are eager."""
        if not executing_eagerly():
            raise fail(RuntimeError, "compat.eager_only", name="tfe.metrics", instead="tf.metrics")
        self.name, self.dtype = name or type(self).__name__, dtypes.as_dtype(dtype)
        self.numer, self.denom = self.variables = [
            Variable(0, trainable=False, name=part, dtype=self.dtype) for part in ("numer", "denom")
        ]

    @public
    def __call__(self, values: Any, weights: Any = None) -> Any:
        numbers = cast(values, self.dtype)
        if weights is None:
            self.numer.assign_add(reduce_sum(numbers))
            self.denom.assign_add(cast(size(numbers), self.dtype))
            return reduce_sum(values)
        counts = cast(weights, self.dtype)
        self.numer.assign_add(reduce_sum(numbers * counts))
        self.denom.assign_add(reduce_sum(counts))
        return numbers * counts, counts

    @public
    def result(self, write_summary: bool = True) -> Tensor:
        """The mean. `write_summary` acts only under a writer of `tf.contrib.summary`, which flowlab lacks."""
        hooks.observer.read_metric(self, self.denom)
        return self.numer / self.denom

    @public
    def init_variables(self) -> None:
        """Start again."""
        hooks.observer.reset_metric(self)
        for variable in self.variables:
            variable.assign(0)


class Accuracy(Mean):
    """How often a prediction equals its label."""

    @public
    def __call__(self, labels: Any, predictions: Any, weights: Any = None) -> Any:  # type: ignore[override]
        same_dims(convert(labels), convert(predictions))
        super().__call__(cast(equal(labels, predictions), self.dtype), weights)
        return (labels, predictions) if weights is None else (labels, predictions, weights)
