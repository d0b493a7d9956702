"""Tensors: the edges of a graph, or values computed at once."""

import itertools
import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

import numpy as np
from numpy.typing import NDArray

from flowlab.engine import hooks, shapes
from flowlab.engine.context import Context, context
from flowlab.engine.dialects import V2, Dialect
from flowlab.engine.dtypes import DType
from flowlab.engine.errors import OperatorNotAllowedInGraphError
from flowlab.engine.origins.calls import Call, current_call, public
from flowlab.engine.shapes import Dims
from flowlab.engine.tensor_shape import TensorShape, as_dims, shape_in
from flowlab.engine.values import Value, handed_over
from flowlab.messages import fail

if TYPE_CHECKING:
    from flowlab.engine.graph import Graph
    from flowlab.engine.nodes import Operation
    from flowlab.engine.run.session import Session

Unary = Callable[[Any], "Tensor"]
Binary = Callable[[Any, Any], "Tensor"]

new_keys = itertools.count()


class Operand:
    """What ops and Python's operators work on: a tensor or a variable. `wiring` supplies the operators."""

    __array_priority__ = 100  # So that `array * tensor` is the tensor's business.

    dtype: DType
    dims: Dims
    dialect: Dialect

    __add__: ClassVar[Binary]
    __radd__: ClassVar[Binary]
    __sub__: ClassVar[Binary]
    __rsub__: ClassVar[Binary]
    __mul__: ClassVar[Binary]
    __rmul__: ClassVar[Binary]
    __truediv__: ClassVar[Binary]
    __rtruediv__: ClassVar[Binary]
    __floordiv__: ClassVar[Binary]
    __rfloordiv__: ClassVar[Binary]
    __mod__: ClassVar[Binary]
    __pow__: ClassVar[Binary]
    __rpow__: ClassVar[Binary]
    __matmul__: ClassVar[Binary]
    __lt__: ClassVar[Binary]
    __le__: ClassVar[Binary]
    __gt__: ClassVar[Binary]
    __ge__: ClassVar[Binary]
    __and__: ClassVar[Binary]
    __or__: ClassVar[Binary]
    __getitem__: ClassVar[Binary]
    __neg__: ClassVar[Unary]
    __abs__: ClassVar[Unary]
    __invert__: ClassVar[Unary]

    @property
    def edge(self) -> "Tensor":
        """The tensor that stands for this operand in a graph or on a tape. A variable's is its handle."""
        raise NotImplementedError

    def as_tensor(self) -> "Tensor":
        """The tensor that an op computes with. A variable is read."""
        raise NotImplementedError

    @property
    def shape(self) -> TensorShape:
        return shape_in(self.dialect, self.dims)

    def get_shape(self) -> TensorShape:
        return self.shape

    def learner_name(self) -> str:
        return hooks.name_of(self)

    def ref(self) -> "Reference":
        return Reference(self)

    experimental_ref = ref

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            if name.startswith("_"):  # NumPy and IPython probe for these all the time.
                raise AttributeError(name)
            raise hooks.missing_attribute(self, name)


class Reference:
    """A hashable stand-in for a tensor or variable, whose own `==` may be elementwise."""

    def __init__(self, operand: Operand) -> None:
        self._operand = operand

    def deref(self) -> Operand:
        return self._operand

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and other._operand is self._operand

    def __hash__(self) -> int:
        return id(self._operand)

    def __repr__(self) -> str:
        return f"<Reference wrapping {self._operand!r}>"


class Tensor(Operand):
    """An array of one dtype, with or without a value yet."""

    key: int  # Stands for the tensor in the backward pass. A subgraph's capture shares its original's.
    call: Call | None  # The learner's call that made it.
    # Set on a handle: the edge that carries a variable itself, not its value.
    variable: Operand | None = None

    @property
    def edge(self) -> "Tensor":
        return self

    def as_tensor(self) -> "Tensor":
        return self if self.variable is None else self.variable.as_tensor()

    @property
    def ndim(self) -> int | None:
        return None if self.dims is None else len(self.dims)

    @public
    def set_shape(self, shape: Any) -> None:
        """Add to what is known of the shape."""
        dims = as_dims(shape)
        if not shapes.compatible(self.dims, dims):
            has, wanted = shapes.spell(self.dims), shapes.spell(dims)
            raise fail(ValueError, "tensors.set_shape", tensor=self, has=has, wanted=wanted)
        self.dims = shapes.merged(self.dims, dims)

    @public
    def __setitem__(self, index: Any, value: Any) -> NoReturn:
        raise fail(TypeError, "tensors.item_assignment", tensor=self)


class SymbolicTensor(Tensor):
    """An edge of a graph. It says how to compute a value, and holds none."""

    captured: Tensor | None = None  # In a subgraph: the tensor outside that this placeholder stands for.

    def __init__(self, op: "Operation", value_index: int, dtype: DType, dims: Dims) -> None:
        self.op = op
        self.value_index = value_index
        self.dtype = dtype
        self.dims = dims
        self.graph: Graph = op.graph
        self.call = op.call
        self.dialect = op.call.dialect
        self.key = next(new_keys)
        self.users: list[Operation] = []

    @property
    def name(self) -> str:
        return f"{self.op.name}:{self.value_index}"

    @property
    def device(self) -> str:
        return self.op.device

    def consumers(self) -> list["Operation"]:
        return list(self.users)

    @public
    def eval(self, feed_dict: Any = None, session: "Session | None" = None) -> Any:
        """Run this tensor in the given session, or in the default one."""
        return session_for(self, session).run(self, feed_dict)

    @public
    def __bool__(self) -> NoReturn:
        raise fail(OperatorNotAllowedInGraphError, "tensors.as_bool", tensor=self)

    @public
    def __iter__(self) -> NoReturn:
        raise fail(OperatorNotAllowedInGraphError, "tensors.iterated", tensor=self)

    @public
    def __len__(self) -> int:
        raise fail(TypeError, "tensors.length", tensor=self)

    @public
    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise fail(NotImplementedError, "tensors.as_array", tensor=self)

    @public
    def __float__(self) -> NoReturn:
        raise fail(TypeError, "tensors.as_number", tensor=self)

    __index__ = __float__

    @public
    def __format__(self, spec: str) -> str:
        if spec:
            raise fail(TypeError, "errors.as_format", tensor=self)
        return str(self)

    def __str__(self) -> str:
        shape = "" if self.dims is None else f", shape={self.shape}"
        device = f", device={self.device}" if self.device else ""
        return f'Tensor("{self.name}"{shape}, dtype={self.dtype.name}{device})'

    def __repr__(self) -> str:
        return f"<tf.Tensor '{self.name}' shape={self.shape} dtype={self.dtype.name}>"


SymbolicTensor.__name__ = "Tensor"  # What TensorFlow 1 calls it, in errors and in `type(x).__name__`.


class HasValue:
    """Python's conversions for whatever has a value now: an eager tensor or an eager variable."""

    def numpy(self) -> Any:
        raise NotImplementedError

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.numpy(), dtype)

    def __bool__(self) -> bool:
        value = self.numpy()
        if getattr(value, "size", 1) > 1:
            raise fail(ValueError, "errors.many_truths", shape=value.shape)
        return bool(value)

    def __int__(self) -> int:
        return int(self.numpy())

    def __float__(self) -> float:
        return float(self.numpy())

    def __complex__(self) -> complex:
        return complex(self.numpy())

    def __index__(self) -> int:
        return operator.index(self.numpy())

    def spelt_value(self, convert: Callable[[Any], str]) -> str:
        """The value as `str` or `repr` writes it inside a tensor's text: a matrix starts on a new line."""
        value = self.numpy()
        text = str(value) if isinstance(value, np.generic) else convert(value)
        return f"\n{text}" if "\n" in text else text


class EagerTensor(HasValue, Tensor):
    """A value that has been computed."""

    dialect = V2
    device = backing_device = "/job:localhost/replica:0/task:0/device:CPU:0"
    tape_passes: dict[Any, Any] | None = None  # On a tape's first source: see `eager.repeated_tapes`.

    def __init__(self, value: Value, dtype: DType, here: Context = context) -> None:
        self.value = value
        self.dtype = dtype
        self.dims = getattr(value, "shape", ())
        self.call = here.call
        self.key = next(new_keys)

    def numpy(self) -> Any:
        return handed_over(self.value)

    @public
    def eval(self, feed_dict: Any = None, session: Any = None) -> NoReturn:
        raise fail(NotImplementedError, "tensors.eager_eval", tensor=self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is a new tensor, which no tape follows."""
        return EagerTensor, (self.value, self.dtype)

    def __len__(self) -> int:
        if not self.dims:
            raise fail(TypeError, "tensors.scalar_length", tensor=self)
        return len(self.value)

    def __iter__(self) -> Iterator[Tensor]:
        return (self[row] for row in range(len(self)))

    def __hash__(self) -> NoReturn:
        raise fail(TypeError, "tensors.unhashable")

    def __format__(self, spec: str) -> str:
        return format(self.numpy(), spec)

    def __str__(self) -> str:
        return f"tf.Tensor({self.spelt_value(str)}, shape={self.shape}, dtype={self.dtype.name})"

    def __repr__(self) -> str:
        return f"<tf.Tensor: shape={self.shape}, dtype={self.dtype.name}, numpy={self.spelt_value(repr)}>"


class EagerHandle(EagerTensor):
    """The edge that carries an eager variable. Its value is the variable's Cell."""


def session_for(fetch: "SymbolicTensor | Operation", session: "Session | None") -> "Session":
    """The session that `eval()` or `run()` uses."""
    if session is None and not context.sessions:
        raise fail(ValueError, "session.no_default", fetch=fetch)
    session = current_call().session = session or context.sessions[-1]
    session.graph.as_graph_element(fetch)
    return session
