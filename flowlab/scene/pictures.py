"""An array too large to write out, as a picture: the slices of it that are in view, and their form."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from flowlab.scene.scale import as_real, largest_magnitude
from flowlab.scene.slices import Axes, SliceChoice, SliceIndex, cut, index_text

GRID_SIDE = 4  # Up to this many rows and columns, a matrix shows its numbers.
MOST_TILES = 3

PictureForm = Literal[
    "tiles",  # A heat map for each channel. That of a vector is a strip.
    "colour",  # Three channels as red, green and blue.
    "numbers",  # A small slice, written out.
    "bars",  # Class probabilities.
    "logits",  # Scores, each with the bar of its probability.
    "class",  # The true class of one example.
]


@dataclass(frozen=True, eq=False)
class Picture:
    """It holds the whole array, and is drawn for one `SliceChoice` at a time, always at one size."""

    array: NDArray[Any]
    axes: Axes
    form: PictureForm = "tiles"
    scale: float | None = None  # One that it shares with others. Otherwise the tiles in view have their own.
    key: str = ""  # By which the browser swaps it for another example's. With none it stays as it is.
    truth: NDArray[Any] | None = None  # Each example's true class.
    classes: tuple[str, ...] = ()  # Their names.
    is_gradient: bool = False
    is_reshaped: bool = False  # The array is in the shape of the image that the graph makes of it.
    sums_batch: bool = False  # It is the gradient of something that the whole batch shares.

    @classmethod
    def of(cls, array: NDArray[Any], axes: Axes, scale: float | None = None) -> "Picture":
        """In the form that its slices' size calls for."""
        tiles = cls(array, axes, scale=scale)
        rows, columns = tiles.size
        widest = 2 if axes.example in axes.plane and tiles.is_by_example else GRID_SIDE
        is_small = rows <= GRID_SIDE and columns <= widest and tiles.channels == 1
        return replace(tiles, form="numbers") if is_small and not (axes.is_image and axes.pickers) else tiles

    @property
    def is_by_example(self) -> bool:
        """Whether it shows one example of several. Rows that have labels are all shown."""
        axes = self.axes
        if axes.size(axes.example) == 1:
            return False
        is_whole = axes.example in axes.plane and axes.labels_of(axes.example)
        return self.form in ("bars", "logits", "class") or not is_whole

    @property
    def channels(self) -> int:
        return self.axes.size(self.axes.channel)

    @property
    def plane(self) -> tuple[int | None, int | None]:
        """The axes of a tile's rows and columns."""
        kept = [axis for axis, at in enumerate(self.index(SliceChoice())) if at is None]
        rows, columns = [None, None, *kept][-2:]
        return rows, columns

    @property
    def size(self) -> tuple[int, int]:
        rows, columns = self.plane
        return self.axes.size(rows), self.axes.size(columns)

    def index(self, choice: SliceChoice) -> SliceIndex:
        """Of the chosen tile."""
        index, example = list(self.axes.index(choice)), self.axes.example
        if example is not None and self.is_by_example:
            index[example] = min(choice.example, self.axes.size(example) - 1)
        return tuple(index)

    def in_view(self, choice: SliceChoice, count: int = MOST_TILES) -> range:
        """The channels that have tiles: the chosen one and its neighbours."""
        count = min(count, self.channels)
        first = min(choice.channel // count * count, self.channels - count)
        return range(first, first + count)

    def index_text(self, choice: SliceChoice, count: int) -> str:
        """Of `count` tiles: "[0, :, :, 0:3]"."""
        channels = self.in_view(choice, MOST_TILES if self.form == "colour" else count)
        return index_text(self.index(choice), {self.axes.channel: channels} if channels[1:] else None)

    def tiles(self, choice: SliceChoice, count: int = MOST_TILES) -> list[NDArray[Any]]:
        channels = self.in_view(choice, count)
        return [as_real(cut(self.array, self.index(choice._replace(channel=each)))) for each in channels]

    def scale_for(self, tiles: list[NDArray[Any]]) -> float:
        return largest_magnitude(*tiles) if self.scale is None else self.scale


def shrunk(
    real: NDArray[Any], rows: int, columns: int, hidden: NDArray[np.bool_] | None = None
) -> NDArray[Any]:
    """A matrix in at most so many blocks, each stood for by its entry of largest magnitude, or by its nan.

    `hidden` entries count only in a block that has no others.
    """
    if real.shape[0] <= rows and real.shape[1] <= columns:
        return real

    def blocks(ufunc: np.ufunc, matrix: NDArray[Any]) -> NDArray[Any]:
        for axis, most in enumerate((rows, columns)):
            count = min(most, real.shape[axis])
            matrix = ufunc.reduceat(matrix, np.arange(count) * real.shape[axis] // count, axis)
        return matrix

    if real.dtype.kind in "bu":
        return blocks(np.maximum, real)
    with np.errstate(invalid="ignore"):
        visible = real if hidden is None else np.where(hidden, 0, real)
        most, least = blocks(np.maximum, visible), blocks(np.minimum, visible)
        largest = np.where(-least > most, least, most)
        if hidden is None:
            return largest
        return np.where(blocks(np.logical_and, hidden), blocks(np.maximum, real), largest)
