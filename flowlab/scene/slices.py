"""How a tensor is cut into the 2-D slices that pictures and grids of numbers show."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

SliceIndex = tuple[int | None, ...]  # A position along each axis, and None along those that a slice keeps.
Labels = tuple[tuple[int, tuple[str, ...]], ...]  # Some axes, with the learner's names for their positions.

SMALLEST_IMAGE = 5  # The side from which a shape alone suggests an image.


class SliceChoice(NamedTuple):
    """The example and the channel that a whole explorer shows."""

    example: int = 0
    channel: int = 0


@dataclass(frozen=True)
class Axes:
    """What a tensor's axes are for, each given by its number. A gradient has those of its tensor."""

    shape: tuple[int, ...]
    plane: tuple[int, ...]  # The rows and columns of a slice. A vector has one axis, a scalar none.
    example: int | None = None  # The batch. In a batch of vectors, it is also the rows of the plane.
    channel: int | None = None  # An image's channels, a convolution's filters, an attention layer's heads.
    is_image: bool = False  # The plane is a height and a width.
    labels: Labels = ()

    @classmethod
    def plain(cls, shape: tuple[int, ...]) -> "Axes":
        """From the shape alone. The first of three axes or more is a batch, unless they are one image's."""
        if len(shape) == 4 and shape[3] != shape[2] == shape[1] >= SMALLEST_IMAGE:
            return cls(shape, (1, 2), 0, 3, is_image=True)
        is_batch = len(shape) > 3 or (len(shape) == 3 and not _ends_in_image(shape))
        return cls.arranged(shape, 0 if is_batch else None)

    @classmethod
    def arranged(cls, shape: tuple[int, ...], example: int | None = None, labels: Labels = ()) -> "Axes":
        """For a tensor that no op treats as an image: its last two axes, apart from any of size 1."""
        rank = len(shape)
        if rank <= 2:
            return cls(shape, tuple(range(rank)), example, labels=labels)
        if _ends_in_image(shape) and (example is None or example < rank - 3):
            return cls(shape, (rank - 3, rank - 2), example, rank - 1, True, labels)
        long = [axis for axis, size in enumerate(shape) if size > 1 and axis != example]
        spare = [axis for axis in (example, *reversed(range(rank))) if axis is not None and axis not in long]
        plane = tuple(sorted(list(dict.fromkeys([*long[-2:], *spare]))[:2]))
        return cls(shape, plane, example, long[-3] if long[2:] else None, labels=labels)

    @property
    def pickers(self) -> tuple[int, ...]:
        """The axes along which there is more than one slice."""
        return tuple(axis for axis, size in enumerate(self.shape) if axis not in self.plane and size > 1)

    def size(self, axis: int | None) -> int:
        return 1 if axis is None else self.shape[axis]

    def labels_of(self, axis: int | None) -> tuple[str, ...]:
        return next((names for each, names in self.labels if each == axis), ())

    def index(self, choice: SliceChoice, positions: Mapping[int, int] | None = None) -> SliceIndex:
        """Of the chosen slice. `positions`, by axis, overrule the choice. Past an axis's end is its last."""
        wanted = {self.example: choice.example, self.channel: choice.channel}
        wanted.update((positions or {}).items())
        return tuple(
            None if axis in self.plane else max(0, min(wanted.get(axis, 0), size - 1))
            for axis, size in enumerate(self.shape)
        )


def cut(array: NDArray[Any], index: SliceIndex) -> NDArray[Any]:
    """The slice as a matrix, without a copy. A vector is one row."""
    part = array[(*(slice(None) if at is None else at for at in index), ...)]
    return part.reshape((1,) * (2 - part.ndim) + part.shape)


def index_text(index: SliceIndex, spans: Mapping[int | None, range] | None = None) -> str:
    """For example "[0, :, :, 2]", or with `spans` by axis "[0, :, :, 0:3]". The whole tensor needs none."""
    if all(at is None for at in index):
        return ""
    ranges = {axis: f"{span.start}:{span.stop}" for axis, span in (spans or {}).items()}
    items = (ranges.get(axis, ":" if at is None else str(at)) for axis, at in enumerate(index))
    return f"[{', '.join(items)}]"


def _ends_in_image(shape: tuple[int, ...]) -> bool:
    """Whether the last three axes look like a height, a width, and grey or three colours."""
    height, width, depth = shape[-3:]
    is_grey = depth == 1 and (len(shape) > 3 or height == width)
    return min(height, width) >= SMALLEST_IMAGE and (depth == 3 or is_grey)
