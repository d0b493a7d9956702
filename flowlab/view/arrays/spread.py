"""How an array's values are spread: their range, and a small histogram."""

import numpy as np

from flowlab.engine.values import Array
from flowlab.messages import say
from flowlab.scene.numbers import apart
from flowlab.scene.scale import MASK, largest_magnitude
from flowlab.view.markup import tag
from flowlab.view.svg.pieces import Piece, down, label

BARS = 24
BAR_WIDTH = 6
BAR_HEIGHT = 72
MOST_COUNTED = 200_000


class Spread:
    """Statistics of the finite values. A complex number counts as its magnitude, and a string not at all."""

    def __init__(self, array: Array) -> None:
        kind = array.dtype.kind
        values = np.abs(array) if kind == "c" else array if kind in "biuf" else np.empty(0)
        values = values.view(np.uint8) if kind == "b" else values
        finite = np.isfinite(values)
        self.broken = values.size - int(np.count_nonzero(finite))
        self._values = values[finite] if self.broken else values
        self.is_empty = not self._values.size
        self.low: float = 0 if self.is_empty else self._values.min().item()
        self.high: float = 0 if self.is_empty else self._values.max().item()
        self._reach = float(max(-self.low, self.high))
        self.scale = largest_magnitude(self._values) if self.low <= MASK / 2 else self._reach

    def sentences(self) -> list[str]:
        found = [say("array_view.not_finite", count=self.broken)] if self.broken else []
        if self.is_empty:
            return found
        with np.errstate(all="ignore"):
            mean = self._values.mean(dtype=np.float64)
        low, middle, high = apart([self.low, mean if self.low < self.high else self.low, self.high])
        return [say("array_view.statistics", low=low, mean=middle, high=high), *found]

    def figure(self) -> Piece:
        if self.is_empty:
            return down(map(label, self.sentences()), 0)
        # Each clause on a line of its own keeps the column narrow.
        lines = [label(clause, "sentence") for clause in self.sentences()[0].split(", ")]
        lines += [label(sentence, "sentence", "broken") for sentence in self.sentences()[1:]]
        return down([label(say("array_view.all_values"), "sentence", "heavy"), self._histogram(), *lines], 0)

    def _histogram(self) -> Piece:
        values, size, scale = self._values, self._values.size, self._reach or 1.0
        if size > MOST_COUNTED:  # At random, since a fixed stride could fall on one channel or column only.
            values = values.flat[np.random.default_rng(0).integers(size, size=MOST_COUNTED)]
        shares, low, high = values.astype(np.float64).ravel() / scale, self.low / scale, self.high / scale
        places = (shares - low) / (high - low) if high > low else np.full(len(shares), 0.5)
        counts, _ = np.histogram(places, BARS, (0, 1))
        heights = np.ceil(counts / counts.max() * BAR_HEIGHT).astype(int)
        bars = "".join(
            f"M{at * BAR_WIDTH + 3} {BAR_HEIGHT + 4}v-{tall}" for at, tall in enumerate(heights) if tall
        )
        base = tag("path.hairline", d=f"M0 {BAR_HEIGHT + 4.5}h{BARS * BAR_WIDTH}")
        return Piece(BARS * BAR_WIDTH, BAR_HEIGHT + 10, base + tag("path.bars", d=bars))
