"""What every layer does: choose its variable scope, make its variables at the first call, and keep them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from flowlab.engine import nest, shapes
from flowlab.engine.dispatch import convert
from flowlab.engine.graph import Names
from flowlab.engine.origins.calls import SpeaksDialect, public
from flowlab.engine.origins.enclosures import Enclosure, layer_call
from flowlab.engine.shapes import Dims
from flowlab.engine.tensor_shape import TensorShape, as_dims
from flowlab.engine.tensors import Operand, SymbolicTensor, Tensor
from flowlab.layers import initializers
from flowlab.layers.scopes import VariableScope, kept_with_graph, variable_scope
from flowlab.layers.sharing import get_variable
from flowlab.messages import fail
from flowlab.ops.arguments import check_choice
from flowlab.ops.arrays.reshaping import size_along
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.math.casting import cast
from flowlab.ops.math.powers import sigmoid, tanh
from flowlab.ops.nn.activations import elu, relu, selu, softplus, softsign
from flowlab.ops.nn.softmax import softmax
from flowlab.ops.scopes import name_scope
from flowlab.ops.signatures import described, parameters_of, snake_case, taking
from flowlab.ops.variables.variable import Variable

_NAMES_KEY = ("__layer_names",)

_ACTIVATIONS: dict[str, Any] = {
    "linear": None,
    "relu": relu,
    "elu": elu,
    "selu": selu,
    "sigmoid": sigmoid,
    "tanh": tanh,
    "softmax": softmax,
    "softplus": softplus,
    "softsign": softsign,
}
_INITIALIZERS = {
    "zeros": initializers.Zeros,
    "ones": initializers.Ones,
    "orthogonal": initializers.Orthogonal,
    "glorot_uniform": initializers.GlorotUniform,
    "glorot_normal": initializers.GlorotNormal,
    "he_uniform": initializers.HeUniform,
    "he_normal": initializers.HeNormal,
}


def subtitle_of(kind: str, activation: Any) -> str:
    """As in "Conv2D, relu"."""
    word = getattr(activation, "__name__", "")
    return f"{kind}, {word}" if word.isidentifier() else kind


def activation_named(activation: Any) -> Any:
    if not isinstance(activation, str):
        if activation is not None and not callable(activation):
            raise fail(TypeError, "layers.activation", given=activation)
        return activation
    check_choice("activation", activation, *_ACTIVATIONS)
    return _ACTIVATIONS[activation]


def known_size(layer: str, dims: Dims, axis: int, rank: int | None = None) -> int:
    """The size of its input that a layer's weights depend on. `rank` is the exact one, or else 2 is the least."""
    facts = {"layer": layer, "shape": shapes.spell(dims)}
    if dims is None or len(dims) < 2 or rank not in (None, len(dims)):
        raise fail(ValueError, "layers.input_rank" if rank else "layers.needs_batch", rank=rank, **facts)
    if (size := dims[axis]) is None:
        raise fail(ValueError, "layers.unknown_size", axis=axis, **facts)
    return size


class Layer(SpeaksDialect):
    """A subclass makes its variables in `build` and its output in `call`. Calling a layer again shares them."""

    # Defaults, for the many subclasses in tutorials that never call `__init__`.
    trainable = True
    built = False
    dtype: Any = None
    activity_regularizer: Any = None
    _given_name: str | None = None
    _reuse: Any = None
    _wanted_scope: Any = None
    _scope: VariableScope | None = None
    _name: str | None = None

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        self = super().__new__(cls)
        vars(self).update(_weights=[], _penalties=[], _added=[], updates=[])
        return self

    _weights: list[Variable]
    _penalties: list[Callable[[], Any]]
    _added: list[Tensor]
    updates: list[Any]

    @public
    def __init__(
        self,
        trainable: bool = True,
        name: Any = None,
        dtype: Any = None,
        activity_regularizer: Any = None,
        _reuse: Any = None,
        _scope: Any = None,
    ) -> None:
        self.trainable, self.dtype, self.activity_regularizer = trainable, dtype, activity_regularizer
        self._given_name = name.name if isinstance(name, VariableScope) else name
        self._reuse, self._wanted_scope = _reuse, _scope
        self._name = self._given_name or kept_with_graph(_NAMES_KEY, Names).claim(self._base_name)

    @property
    def _base_name(self) -> str:
        return self._given_name or snake_case(type(self).__name__)

    @property
    def name(self) -> str:
        return self._name or self._base_name

    @property
    def scope_name(self) -> str | None:
        return None if self._scope is None else self._scope.name

    @public
    def __call__(self, inputs: Any, *args: Any, scope: Any = None, **kwargs: Any) -> Any:
        if self._scope is None:
            wanted = self._wanted_scope or scope or (self._base_name if self._reuse else None)
            with variable_scope(wanted, self._base_name) as self._scope:
                pass
        with (
            variable_scope(self._scope, reuse=self.built or self._reuse, auxiliary_name_scope=False),
            name_scope(self._scope.original_name_scope) as opened,
            self._box(self._scope, opened),
        ):
            self._added = [loss for loss in self._added if isinstance(loss, SymbolicTensor)]
            inputs = self._as_inputs(inputs)
            if not self.built:
                self.dtype = self.dtype or nest.flatten(inputs)[0].dtype.base_dtype
                self.build(nest.map_structure(lambda tensor: tensor.shape, inputs))
            outputs = self.call(inputs, *args, **kwargs)
            self.built = True
            if self.activity_regularizer is not None:
                penalty = self.activity_regularizer(outputs) / cast(size_along(outputs, 0), outputs.dtype)
                self.add_loss(penalty)
        return outputs

    @public
    def apply(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        return self(inputs, *args, **kwargs)

    def _box(self, scope: VariableScope, opened: str) -> Enclosure:
        name, activation = scope.name.rpartition("/")[2], getattr(self, "activation", None)
        subtitle = subtitle_of(type(self).__name__, activation)
        is_named = bool(self._given_name or self._wanted_scope)
        return layer_call(
            name, subtitle, lambda: self.weights or None, is_named=is_named, layer=self, scope=opened
        )

    def _as_inputs(self, inputs: Any) -> Any:
        several = all(isinstance(part, Operand) for part in nest.flatten(inputs))
        return nest.map_structure(convert, inputs) if several else convert(inputs)

    def build(self, input_shape: Any) -> None:
        pass

    def call(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        return inputs

    @public
    def add_weight(
        self,
        name: str,
        shape: Any,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        trainable: bool | None = None,
        constraint: Any = None,
        use_resource: bool | None = None,
        synchronization: Any = None,
        aggregation: Any = None,
        partitioner: Any = None,
    ) -> Variable:
        """Make or share a variable in this layer's scope."""
        if isinstance(initializer, str):
            check_choice("initializer", initializer, *_INITIALIZERS)
            initializer = _INITIALIZERS[initializer]
        trains = self.trainable and trainable is not False
        variable: Variable = get_variable(
            name,
            shape,
            dtype or self.dtype,
            initializer,
            regularizer,
            trains,
            partitioner=partitioner,
            use_resource=use_resource,
            constraint=constraint,
            synchronization=synchronization,
            aggregation=aggregation,
        )
        self._weights.append(variable)
        if regularizer is not None:
            self._penalties.append(partial(regularizer, variable))
        return variable

    add_variable = add_weight

    def add_loss(self, losses: Any, inputs: Any = None) -> None:
        """Count tensors among the regularization losses, whatever `inputs` they are for. Eager ones last one call."""
        for loss in map(convert, nest.flatten(losses)):
            if isinstance(loss, SymbolicTensor):
                loss.graph.add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)
            self._added.append(loss)

    @property
    @public
    def losses(self) -> list[Tensor]:
        """The regularizers' penalties for the weights as they now are, and the losses that were added."""
        own = [penalty for compute in self._penalties if (penalty := compute()) is not None]
        return own + self._added + [loss for part in self._parts() for loss in part.losses]

    def _parts(self) -> list["Layer"]:
        """The layers that this one is made of."""
        held = (
            part
            for value in vars(self).values()
            for part in (value if type(value) in (list, tuple) else [value])
        )
        return [part for part in held if isinstance(part, Layer)]

    @property
    def weights(self) -> list[Variable]:
        every = self._weights + [weight for part in self._parts() for weight in part.weights]
        return list({id(weight): weight for weight in every}.values())

    @property
    def trainable_weights(self) -> list[Variable]:
        return [weight for weight in self.weights if weight.trainable and self.trainable]

    @property
    def non_trainable_weights(self) -> list[Variable]:
        return [weight for weight in self.weights if not (weight.trainable and self.trainable)]

    variables, trainable_variables = weights, trainable_weights
    non_trainable_variables = non_trainable_weights

    def count_params(self) -> int:
        """How many numbers the layer's variables hold."""
        return sum(shapes.element_count(weight.dims) or 0 for weight in self.weights)

    def _known_size(self, shape: TensorShape, axis: int, rank: int | None = None) -> int:
        return known_size(self.name, as_dims(shape), axis, rank)


def as_function(layer_class: type[Layer]) -> Callable[..., Tensor]:
    """The function that makes a layer and calls it. It takes the arguments of `call`, the class's, and `reuse`."""
    _, inputs, *per_call = parameters_of(layer_class.call).values()
    _, *settings = parameters_of(layer_class.__init__).values()

    def apply(reuse: Any = None, **given: Any) -> Any:
        arguments = [given.pop(each.name) for each in (inputs, *per_call)]
        return layer_class(**given, _reuse=reuse, _scope=given["name"])(*arguments)

    described(apply, snake_case(layer_class.__name__), layer_class.__doc__)
    return taking([inputs, *settings, *per_call, *parameters_of(apply).values()], apply, apply)
