"""Data for the course: digits, whose credit and licence are in `data/README.md`, and generated points."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flowlab.engine.values import Array
from flowlab.messages import fail

Places = Array  # Points of the plane, as complex numbers.


class Digits(NamedTuple):
    images: NDArray[np.float32]
    labels: NDArray[np.int64]


def digits() -> Digits:
    """Handwritten digits: `images` of shape (1797, 8, 8), from 0 (paper) to 1 (ink), and their `labels`.

    From "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak (1998), UCI Machine Learning
    Repository, https://doi.org/10.24432/C50P49, under CC BY 4.0.
    """
    with np.load(Path(__file__).with_name("data") / "digits.npz", allow_pickle=False) as stored:
        return Digits(stored["images"].astype(np.float32) / 16, stored["labels"].astype(np.int64))


class Points(NamedTuple):
    """`points` of shape (count, 2), from about −1 to 1, and their `labels` from 0, in a shuffled order."""

    points: NDArray[np.float32]
    labels: NDArray[np.int64]


def circles(count: int = 200, *, noise: float = 0.07, seed: int = 0) -> Points:
    """A ring of class 1 inside a ring of class 0."""
    return _scattered(
        lambda label, along, _: (0.9 - 0.55 * label) * np.exp(2j * np.pi * along), 2, count, noise, seed
    )


def xor(count: int = 200, *, noise: float = 0.03, seed: int = 0) -> Points:
    """Four squares. A point is of class 1 if its two numbers differ in sign."""

    def place(label: Array, along: Array, across: Array) -> Places:
        side = np.where(along < 0.5, 1, -1)
        corner = 0.1 + 0.9 * (2 * along % 1) + 1j * (1 - 2 * label) * (0.1 + 0.9 * across)
        return np.asarray(side * corner)

    return _scattered(place, 2, count, noise, seed)


def moons(count: int = 200, *, noise: float = 0.07, seed: int = 0) -> Points:
    """Two half circles that hook into each other."""

    def place(label: Array, along: Array, _: Array) -> Places:
        return np.asarray((1 - 2 * label) * (np.exp(1j * np.pi * along) - 0.5 - 0.25j) / 1.5)

    return _scattered(place, 2, count, noise, seed)


def spiral(count: int = 200, *, classes: int = 2, noise: float = 0.03, seed: int = 0) -> Points:
    """One arm for each class. Each winds once round the middle."""

    def place(label: Array, along: Array, _: Array) -> Places:
        return np.asarray((0.1 + 0.9 * along) * np.exp(2j * np.pi * (along + label / classes)))

    return _scattered(place, classes, count, noise, seed)


def _scattered(
    place: Callable[[Array, Array, Array], Places], classes: int, count: int, noise: float, seed: int
) -> Points:
    """`place` takes a label and two numbers between 0 and 1. No random stream of the learner's is used."""
    if not 2 <= classes <= count or not noise >= 0:
        raise fail(ValueError, "boundary.bad_dataset", size=count, classes=classes, noise=noise)
    random = np.random.default_rng(seed)
    labels = random.permutation(count) % classes
    places = place(labels, random.random(count), random.random(count))
    points = np.column_stack([places.real, places.imag]) + random.normal(0, noise, (count, 2))
    return Points(points.astype(np.float32), labels.astype(np.int64))
