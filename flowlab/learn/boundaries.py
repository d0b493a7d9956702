"""The decision boundary of a model with two inputs, and its hidden units, as training goes."""

import operator
import os
import time
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from flowlab.engine.run.session import Session, get_default_session
from flowlab.engine.tensors import Operand
from flowlab.engine.values import Array
from flowlab.learn.probes import FunctionProbe, Response, SessionProbe
from flowlab.messages import fail, say
from flowlab.scene.boundary import Frame, HiddenLayer, Plane
from flowlab.scene.numbers import number

SIDE = 48  # The model is asked at SIDE × SIDE places.
MOST_FRAMES = 40
MOST_CLASSES = 10
MOST_LAYERS = 6
MOST_UNITS = 8
REDRAW_SECONDS = 0.4


def decision_boundary(
    model: Any,
    points: ArrayLike,
    labels: ArrayLike,
    *,
    session: Session | None = None,
    feed_dict: Any = None,
    threshold: float | None = None,
) -> "Boundary":
    """Where a model puts each class, now and whenever `record()` is called.

    `model` is a function or Module that takes a batch of shape (n, 2), or a graph's tensor, which needs a
    `session`, and a `feed_dict` for any placeholders besides the input. With several outputs, the largest wins.
    A single one is compared with `threshold`: by default 0.5 after a sigmoid, or else 0.
    """
    data = np.array(points)
    if data.ndim != 2 or data.shape[1] != 2 or not data.size or data.dtype.kind not in "biuf":
        raise fail(ValueError, "boundary.bad_points", shape=data.shape, dtype=data.dtype.name)
    if not np.isfinite(data).all():
        raise fail(ValueError, "boundary.points_not_finite")
    if isinstance(model, Operand | str):
        if (session := session or get_default_session()) is None:
            raise fail(TypeError, "boundary.needs_session")
        return Boundary(SessionProbe(model, session, feed_dict), data, np.array(labels), threshold)
    if not callable(model) or session is not None or feed_dict is not None:
        raise fail(TypeError, "boundary.bad_model", given=type(model).__name__)
    is_typed = data.dtype.kind == "f" and not isinstance(points, list | tuple)
    return Boundary(
        FunctionProbe(model, data.dtype if is_typed else np.float32), data, np.array(labels), threshold
    )


class Boundary:
    """It keeps the first moment, the latest, and evenly spaced ones between. It displays with a slider."""

    def __init__(
        self, probe: SessionProbe | FunctionProbe, points: Array, labels: Array, threshold: float | None
    ) -> None:
        self._probe, self._threshold, self._stride, self._count = probe, threshold, 1, 0
        low, high = points.min(0).astype(float), points.max(0).astype(float)
        margin = 0.1 * np.where(high > low, high - low, 1)
        unit = 10 ** np.floor(np.log10(margin))
        low, high = np.floor((low - margin) / unit) * unit, np.ceil((high + margin) / unit) * unit
        middles = low + (np.arange(SIDE)[:, None] + 0.5) / SIDE * (high - low)
        grid = np.stack(np.meshgrid(middles[:, 0], middles[::-1, 1]), -1).reshape(-1, 2)
        self._asked = np.concatenate([grid, points])
        answer = probe(self._asked)
        classes, names = _classes(labels, len(points), self._columns(answer))
        self._plane = Plane(points, classes, names, low, high, self._rule(answer, names))
        self._frames = [self._frame(0, answer)]
        self._redraw: Callable[[], None] = lambda: None

    def record(self, step: int | None = None) -> None:
        """Look at the model as it is now. `step` is the number on the slider: by default, one more than the last."""
        step = self._frames[-1].step + 1 if step is None else operator.index(step)
        frame = self._frame(step, self._probe(self._asked))
        if self._count % self._stride:
            self._frames.pop()  # It was kept only for being the latest.
        self._frames.append(frame)
        self._count += 1
        if len(self._frames) > MOST_FRAMES:
            self._frames, self._stride = [*self._frames[:-1:2], frame], 2 * self._stride
        self._redraw()

    def follow(self) -> None:
        """Display it now, and redraw it as steps are recorded until this cell ends. Then it gets its slider."""
        from IPython.core.getipython import get_ipython
        from IPython.display import display

        from flowlab.view import boundary

        shell: Any = get_ipython()
        if shell is None:
            raise fail(RuntimeError, "boundary.no_notebook")
        output = cast(Any, display)(self, display_id=True)
        drawn = time.monotonic()

        def redraw() -> None:
            nonlocal drawn
            if time.monotonic() - drawn > REDRAW_SECONDS:
                output.update({"text/html": boundary.card(self._plane, self._frames[-1:])}, raw=True)
                drawn = time.monotonic()

        def finish(_: object) -> None:
            shell.events.unregister("post_run_cell", finish)
            self._redraw = lambda: None
            output.update(self)

        self._redraw = redraw
        shell.events.register("post_run_cell", finish)

    @property
    def steps(self) -> list[int]:
        """The steps that are kept."""
        return [each.step for each in self._frames]

    @property
    def accuracy(self) -> float:
        """The fraction of the points that were on their own side at the latest step."""
        return self._frames[-1].accuracy

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an `.html` page with the slider, or an `.svg` picture of the latest step."""
        from flowlab.view import boundary

        boundary.save(path, self._plane, self._frames)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from flowlab.view import boundary

        return {"text/html": boundary.card(self._plane, self._frames), "text/plain": repr(self)}

    def __repr__(self) -> str:
        from flowlab.view import boundary

        ends = {each.step: boundary.caption(each) for each in (self._frames[0], self._frames[-1])}
        return "\n".join([say("boundary.title"), *ends.values()])

    def _columns(self, answer: Response) -> int:
        output = answer.output
        if output.ndim not in (1, 2) or len(output) != len(self._asked) or output.dtype.kind not in "biuf":
            raise fail(ValueError, "boundary.bad_output", size=len(self._asked), shape=output.shape)
        return output.size // len(output)

    def _cut(self, answer: Response) -> float:
        return 0.5 * answer.is_probability if self._threshold is None else self._threshold

    def _rule(self, answer: Response, names: tuple[str, ...]) -> str:
        is_single = self._columns(answer) == 1
        if is_single and answer.output.dtype.kind == "f":
            if len(names) > 2:
                raise fail(ValueError, "boundary.too_few_outputs", outputs=1, classes=len(names))
            return say("boundary.above", name=names[1], threshold=number(self._cut(answer)))
        if self._threshold is not None:
            raise fail(ValueError, "boundary.no_threshold")
        return say("boundary.given" if is_single else "boundary.largest")

    def _frame(self, step: int, answer: Response) -> Frame:
        with np.errstate(all="ignore"):
            scores = self._scores(answer)
        on_grid, on_points = np.split(scores, [SIDE * SIDE])
        is_right = (on_points.argmax(1) == self._plane.classes) & ~np.isnan(on_points).any(1)
        layers = tuple(
            HiddenLayer(say("boundary.layer", number=at), each.shape[1], _maps(each[:, :MOST_UNITS]))
            for at, each in enumerate(answer.hidden, 1)
            if at < MOST_LAYERS or at == len(answer.hidden)
        )
        return Frame(step, float(is_right.mean()), _maps(on_grid), layers)

    def _scores(self, answer: Response) -> Array:
        """A column for each class, from 0 to 1."""
        output = answer.output.reshape(-1, self._columns(answer)).astype(np.float64)
        if output.shape[1] > 1:
            if (output >= 0).all() and np.allclose(output.sum(1), 1):
                return output
            powers = np.exp(output - output.max(1, keepdims=True))
            return np.asarray(powers / powers.sum(1, keepdims=True))
        if answer.output.dtype.kind != "f":
            return np.asarray(output == np.arange(len(self._plane.names)), float)
        above = output - self._cut(answer)
        lead = np.clip(above, -0.5, 0.5) if self._cut(answer) else np.tanh(above / 2) / 2
        return np.hstack([0.5 - lead, 0.5 + lead])


def _maps(columns: Array) -> Array:
    return columns[: SIDE * SIDE].T.reshape(-1, SIDE, SIDE).astype(np.float32)


def _classes(labels: Array, count: int, outputs: int) -> tuple[Array, tuple[str, ...]]:
    """Each point's class, and the classes' names. Labels may be one-hot, or any sortable values."""
    if labels.ndim not in (1, 2) or len(labels) != count:
        raise fail(ValueError, "boundary.bad_labels", size=count, shape=labels.shape)
    labels = labels.argmax(1) if labels.size > count else labels.ravel()
    values, classes = np.unique(labels, return_inverse=True)
    if values.dtype.kind in "biuf" and np.isin(values, range(max(outputs, 2))).all():
        values, classes = np.arange(max(outputs, 2)), labels.astype(int)
    if not 2 <= len(values) <= MOST_CLASSES:
        raise fail(ValueError, "boundary.class_count", classes=len(values), most=MOST_CLASSES)
    if outputs not in (1, len(values)):
        raise fail(ValueError, "boundary.too_few_outputs", outputs=outputs, classes=len(values))
    return classes, tuple(str(x) if values.dtype.kind in "UO" else number(x) for x in values)
