"""How each value and gradient of a run is pictured on the graph."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.explain.outline.units import Unit
from flowlab.explain.runs.axes.classes import Classes
from flowlab.explain.runs.axes.labels import labels_on
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.walks import collected
from flowlab.messages import say
from flowlab.scene.diagram import Gradient
from flowlab.scene.pictures import Picture
from flowlab.scene.scale import largest_magnitude
from flowlab.scene.slices import SMALLEST_IMAGE, Axes
from flowlab.scene.values import ShownValue


class Pictures:
    def __init__(self, outlined: OutlinedRun) -> None:
        self._outlined = outlined
        self._keys = map(str, count())
        self._gradients: dict[Hashable, tuple[Gradient, ShownValue]] = {}
        self._share_scales: dict[int, float] = {}

    def value(self, tensor: Tensor) -> ShownValue:
        outlined, array = self._outlined, self._outlined.value(tensor)
        if array is None or not array.ndim:
            return outlined.shown(tensor)
        scale = self._value_scales.get(self._turn_places.get(tensor.key))
        return self._pictured(tensor, array, scale, is_gradient=False)

    def gradient(self, tensor: Tensor, gradient: Gradient, user: Unit | None = None) -> Gradient:
        """The tag of the tensor's gradient, or of the share of it that comes from a `user`."""
        array, edge = gradient.value.array, self._outlined.outline.edge(tensor)
        if array is None:
            return gradient
        scale = self._gradient_scales.get(self._turn_places.get(edge.key))
        if scale is None and user and self._outlined.boxes.turns_around(user):
            scale = self._largest_share(edge)
        known = edge.key, id(array), scale  # An only share is the whole gradient, and has its picture.
        if known not in self._gradients:
            self._gradients[known] = gradient, self._pictured(tensor, array, scale, is_gradient=True)
        return replace(gradient, value=self._gradients[known][1])

    def misfits(self, tensor: Tensor) -> list[str]:
        """A sentence for each axis whose size was not known when it was labelled, and turned out another."""
        array = self._outlined.value(tensor)
        return [
            say("pictures.misfit", count=len(labels), axis=axis, size=array.shape[axis])
            for axis, labels in labels_on(tensor).items()
            if array is not None and len(labels) != array.shape[axis]
        ]

    def _pictured(
        self, tensor: Tensor, array: Array, scale: float | None, *, is_gradient: bool
    ) -> ShownValue:
        value, meanings = self._outlined.summary(array, scale), self._outlined.meanings
        if value.is_uniform or not array.size or array.dtype.kind in "OSU":
            return value
        axes = meanings.axes(tensor, array.shape)
        image = self._flat_images.get(tensor.key) if value.is_large else None
        picture = Picture.of(array.reshape(image.shape) if image else array, image or axes, scale)
        special = None if is_gradient else self._special(tensor, picture, is_large=value.is_large)
        if special is None and not value.is_large and not (axes.is_image and array.size > 1):
            if not axes.labels:
                return value
            picture = Picture.of(array, replace(axes, example=None) if array.ndim == 2 else axes, scale)
        picture = replace(
            special or picture,
            key=next(self._keys),
            is_gradient=is_gradient,
            is_reshaped=image is not None,
            sums_batch=is_gradient and axes.example is None and (meanings.batch_size or 0) > 1,
        )
        return replace(value, picture=picture)

    def _special(self, tensor: Tensor, picture: Picture, *, is_large: bool) -> Picture | None:
        """The picture of a value that is more than an array of numbers."""
        array, axes, classes = picture.array, picture.axes, self._classes
        last, rows = array.ndim - 1, array.size // array.shape[-1]
        is_scores = tensor.key in classes.logits
        if (is_scores or tensor.key in classes.probabilities) and rows == axes.size(axes.example):
            truth = classes.true_classes(classes.labels_of(tensor), array.shape)
            names = self._class_names(tensor)
            is_wanted = is_large or names or (truth is not None and rows == 1 and not is_scores)
            if is_wanted and axes.example != last and np.isfinite(array).all():
                return replace(picture, form="logits" if is_scores else "bars", truth=truth, classes=names)
        scores = classes.truths.get(tensor.key)
        is_numbered = array.size == axes.size(axes.example) > 1 and array.dtype.kind in "iuf"
        if scores is not None and is_numbered and (self._outlined.shown(scores).is_large or is_large):
            return replace(picture, form="class", classes=self._class_names(scores))
        if tensor.key in self._data and _is_photograph(array, axes):
            return replace(picture, form="colour")
        return None

    def _largest_share(self, edge: Tensor) -> float:
        """The scale for the turns' shares of what they all use."""
        if edge.key not in self._share_scales:
            outlined, timeline = self._outlined, self._outlined.timeline
            shares = (x.share for each in outlined.results.passes for x in timeline.arrivals_at(each, edge))
            self._share_scales[edge.key] = largest_magnitude(*(outlined.array(x.value) for x in shares))
        return self._share_scales[edge.key]

    def _class_names(self, scores: Tensor) -> tuple[str, ...]:
        """Those on the scores, or else on the one-hot labels that they are held against."""
        followed = self._outlined.meanings.followed.axes
        labels = self._classes.labels_of(scores)
        own = followed.get(scores.key, ())
        others = followed.get(labels.key, ()) if labels is not None else ()
        return next(filter(None, (x[-1].labels for x in (own, others) if own and len(x) == len(own))), ())

    @cached_property
    def _classes(self) -> Classes:
        return Classes(self._outlined.meanings.followed.nodes, self._outlined.results)

    @cached_property
    def _flat_images(self) -> dict[int, Axes]:
        """The inputs that arrive as rows of pixels, each with the axes of the image that a reshape makes of it."""
        outlined, found = self._outlined, {}
        sources = {each.key for each in outlined.meanings.followed.sources}
        for node in outlined.meanings.followed.nodes:
            if node.has("passes_on") and node.inputs[0].key in sources:
                flat, image = outlined.value(node.inputs[0]), outlined.value(node.outputs[0])
                if flat is not None and image is not None and flat.ndim <= 2 < image.ndim:
                    found[node.inputs[0].key] = outlined.axes(node.outputs[0])
        return {key: axes for key, axes in found.items() if axes.is_image}

    @cached_property
    def _data(self) -> set[int]:
        """The tensors that no variable or filter has gone into. Three channels of any other are no colours."""
        followed = self._outlined.meanings.followed
        learnt = {each.key for each in followed.sources if each.variable is not None}
        for node in followed.nodes:
            if node.has("weighs") or any(each.key in learnt for each in node.inputs):
                learnt.update(each.key for each in (*node.outputs, *node.inputs[1 : 1 + node.has("weighs")]))
        return followed.axes.keys() - learnt

    @cached_property
    def _turn_places(self) -> dict[int, Hashable]:
        """For each tensor in a loop, what it has in common with its like in the other turns."""
        places: dict[int, Hashable] = {}
        seen: dict[Hashable, int] = defaultdict(int)
        for unit in self._outlined.units:
            turns = self._outlined.boxes.turns_around(unit)
            for tensor in unit.outputs if turns and unit.main else ():
                kind = unit.main and unit.main.type, tensor.dims
                seen[turns[-1], kind] += 1
                places[tensor.key] = turns[-1].parent, kind, seen[turns[-1], kind]
        return places

    @cached_property
    def _value_scales(self) -> dict[Hashable, float]:
        outputs = (x for unit in self._outlined.units for x in unit.outputs if x.key in self._turn_places)
        return self._scales({each.key: self._outlined.value(each) for each in outputs})

    @cached_property
    def _gradient_scales(self) -> dict[Hashable, float]:
        arrivals, total = self._outlined.timeline.arrivals.items(), self._outlined.total
        return self._scales({key: total(each) for (_, key), each in arrivals if key in self._turn_places})

    def _scales(self, arrays: dict[int, Any]) -> dict[Hashable, float]:
        alike = collected((self._turn_places[key], x) for key, x in arrays.items() if np.ndim(x))
        return {place: largest_magnitude(*each) for place, each in alike.items()}


def _is_photograph(array: Array, axes: Axes) -> bool:
    """Three channels in one of the usual ranges. Any others have signs or sizes that colours would hide."""
    if not (axes.is_image and axes.size(axes.channel) == 3 and array.dtype.kind in "iuf"):
        return False
    is_large = min(map(axes.size, axes.plane)) > SMALLEST_IMAGE + 1
    return bool(is_large and array.min() >= 0 and (array.max() <= 1 or 32 <= array.max() <= 255))
