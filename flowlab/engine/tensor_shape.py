"""Static shapes as a learner sees them: `TensorShape` and `Dimension`."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

from flowlab.engine import shapes
from flowlab.engine.dialects import Dialect
from flowlab.engine.origins.calls import SpeaksDialect
from flowlab.engine.shapes import Dims
from flowlab.messages import fail


def as_size(size: Any) -> int | None:
    """One size of a shape, as an integer or None."""
    if size is None or isinstance(size, Dimension):
        return None if size is None else size.value
    if not isinstance(size, float) and not hasattr(size, "__index__"):
        raise fail(TypeError, "shapes.bad_size", size=repr(size))
    if int(size) != size or size < 0:
        raise fail(ValueError, "shapes.bad_size", size=repr(size))
    return int(size)


def as_dims(shape: Any) -> Dims:
    """A shape in any of the forms that TensorFlow takes, as the engine holds it."""
    if shape is None or isinstance(shape, TensorShape):
        return None if shape is None else shape.sizes
    try:
        sizes = iter(shape)
    except TypeError:
        return (as_size(shape),)
    return tuple(map(as_size, sizes))


def _size_operator(combine: Callable[[int, int], Any], *, reflected: bool = False) -> Callable[..., Any]:
    def method(self: "Dimension", other: Any) -> Any:
        if other is not None and not isinstance(other, Dimension) and not hasattr(other, "__int__"):
            return NotImplemented
        if combine is operator.mul and isinstance(other, float) and not other.is_integer():
            return NotImplemented
        sizes = self.value, other.value if isinstance(other, Dimension) else other
        result = None if None in sizes else combine(*(sizes[::-1] if reflected else sizes))
        return result if combine in _COMPARISONS else Dimension(result)

    return method


_COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)


class Dimension:
    """One size in a TensorFlow 1 shape. Arithmetic with an unknown size gives an unknown size."""

    def __init__(self, value: Any) -> None:
        self.value = as_size(value)

    __add__ = __radd__ = _size_operator(operator.add)
    __mul__ = __rmul__ = _size_operator(operator.mul)
    __sub__, __rsub__ = _size_operator(operator.sub), _size_operator(operator.sub, reflected=True)
    __mod__, __rmod__ = _size_operator(operator.mod), _size_operator(operator.mod, reflected=True)
    __floordiv__ = _size_operator(operator.floordiv)
    __rfloordiv__ = _size_operator(operator.floordiv, reflected=True)
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(_size_operator, _COMPARISONS)

    def is_compatible_with(self, other: Any) -> bool:
        return shapes.compatible((self.value,), (as_size(other),))

    def assert_is_compatible_with(self, other: Any) -> None:
        TensorShape([self]).assert_is_compatible_with([other])

    def merge_with(self, other: Any) -> "Dimension":
        self.assert_is_compatible_with(other)
        return Dimension(other if self.value is None else self)

    def __index__(self) -> int:
        if self.value is None:
            raise fail(TypeError, "shapes.unknown_size")
        return self.value

    __int__ = __index__

    def __bool__(self) -> bool:
        return bool(self.value)

    def __hash__(self) -> int:
        return hash(self.value)

    def __str__(self) -> str:
        return "?" if self.value is None else str(self.value)

    def __repr__(self) -> str:
        return f"Dimension({self.value})"


class TensorShape(SpeaksDialect):
    """What is known of a tensor's shape before it has a value."""

    def __init__(self, dims: Any) -> None:
        self.sizes = as_dims(dims)

    @property
    def rank(self) -> int | None:
        return None if self.sizes is None else len(self.sizes)

    ndims = rank

    @property
    def dims(self) -> list[Dimension] | None:
        return None if self.sizes is None else [Dimension(size) for size in self.sizes]

    def as_list(self) -> list[int | None]:
        if self.sizes is None:
            raise fail(ValueError, "shapes.unknown_rank")
        return list(self.sizes)

    def num_elements(self) -> int | None:
        return shapes.element_count(self.sizes)

    def is_fully_defined(self) -> bool:
        return shapes.is_known(self.sizes)

    def assert_is_fully_defined(self) -> None:
        if not self.is_fully_defined():
            raise fail(ValueError, "shapes.not_fully_known", shape=shapes.spell(self.sizes))

    def is_compatible_with(self, other: Any) -> bool:
        return shapes.compatible(self.sizes, as_dims(other))

    def assert_is_compatible_with(self, other: Any) -> None:
        if not self.is_compatible_with(other):
            first, second = shapes.spell(self.sizes), shapes.spell(as_dims(other))
            raise fail(ValueError, "shapes.incompatible", first=first, second=second)

    def merge_with(self, other: Any) -> "TensorShape":
        self.assert_is_compatible_with(other)
        return shape_in(self.dialect, shapes.merged(self.sizes, as_dims(other)))

    def most_specific_compatible_shape(self, other: Any) -> "TensorShape":
        return shape_in(self.dialect, shapes.common(self.sizes, as_dims(other)))

    def concatenate(self, other: Any) -> "TensorShape":
        more = as_dims(other)
        return shape_in(self.dialect, None if self.sizes is None or more is None else self.sizes + more)

    __add__ = concatenate

    def __radd__(self, other: Any) -> "TensorShape":
        return shape_in(self.dialect, as_dims(other)).concatenate(self)

    def with_rank(self, rank: int) -> "TensorShape":
        return self.merge_with([None] * rank)

    def assert_has_rank(self, rank: int) -> None:
        self.with_rank(rank)

    def assert_same_rank(self, other: Any) -> None:
        dims = as_dims(other)
        if dims is not None:
            self.with_rank(len(dims))

    def with_rank_at_least(self, rank: int) -> "TensorShape":
        return self if self.rank is None or self.rank >= rank else self.with_rank(rank)

    def with_rank_at_most(self, rank: int) -> "TensorShape":
        return self if self.rank is None or self.rank <= rank else self.with_rank(rank)

    def __getitem__(self, key: int | slice) -> Any:
        if isinstance(key, slice):
            return shape_in(self.dialect, None if self.sizes is None else self.sizes[key])
        size = None if self.sizes is None else self.sizes[key]
        return size if self.dialect.modern else Dimension(size)

    def __len__(self) -> int:
        return len(self.as_list())

    def __iter__(self) -> Iterator[Any]:
        return iter([self[axis] for axis in range(len(self))])

    def __bool__(self) -> bool:
        return self.sizes is not None

    def __eq__(self, other: object) -> bool:
        """In TensorFlow 1 an unknown size equals nothing, not even another."""
        try:
            return self.sizes == as_dims(other) and (self.dialect.modern or None not in (self.sizes or ()))
        except (TypeError, ValueError):
            return NotImplemented

    def __hash__(self) -> int:
        return hash(self.sizes)

    def __str__(self) -> str:
        text = shapes.spell(self.sizes)
        return text if self.dialect.modern else text.replace("None", "?")

    def __repr__(self) -> str:
        return f"TensorShape({None if self.sizes is None else list(self)})"


def shape_in(dialect: Dialect, dims: Dims) -> TensorShape:
    """A TensorShape that prints in the given dialect."""
    shape = TensorShape(None)
    shape.dialect, shape.sizes = dialect, dims
    return shape
