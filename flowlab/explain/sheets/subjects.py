"""What a sheet can be about: a value, a gradient, a share of one, or an update. The browser knows each by a number."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from flowlab.engine.element_rule import Numbers
from flowlab.engine.tensors import Tensor
from flowlab.explain.elements.computation import Use
from flowlab.explain.elements.element import NumberSource
from flowlab.explain.elements.gradients import gradient_element
from flowlab.explain.places import original_tensor
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.wording import circled
from flowlab.scene.diagram import Tone
from flowlab.scene.slices import Axes


@dataclass(eq=False)
class Subject:
    number: int
    source: NumberSource
    tone: Tone
    axes: Axes
    old: Numbers | None = None  # Of an update.
    is_share: bool = False
    whole: "Subject | None" = None  # The gradient that a share completes.
    tabs: Sequence["Subject"] = ()  # All the results of its step.
    work: int = 0  # How many numbers its step read.

    @property
    def name(self) -> str:
        return self.source.name(())


class Subjects:
    def __init__(self, outlined: OutlinedRun) -> None:
        self.outlined = outlined
        self._numbered: list[Subject] = []
        self._by_key: dict[Hashable, Subject] = {}

    def __getitem__(self, number: int) -> Subject:
        return self._numbered[number]

    def of(self, source: NumberSource, key: Hashable = None) -> Subject:
        """A `key` tells it from the tensor's plain value or whole gradient."""
        tensor, array = source.tensor, source.array
        # A variable holds one value after another.
        is_held = tensor.variable is not None and not source.is_gradient
        version = is_held and (array.ctypes.data if array.ndim else array.tobytes())
        key = key, tensor.key, source.name(()), version, source.gradients and source.gradients.backward
        if key not in self._by_key:
            is_fed = self.outlined.results.is_fed(tensor)
            tone: Tone = "backward" if source.is_gradient else "feed" if is_fed else "forward"
            subject = Subject(len(self._numbered), source, tone, self._axes(tensor, array), work=array.size)
            self._numbered.append(self._by_key.setdefault(key, subject))
        return self._by_key[key]

    def share(self, gradient: NumberSource, uses: Sequence[Use], place: int) -> Subject:
        """What some uses of a tensor add to its gradient. It is the share that came `place`th, from 0."""
        gradients, tensor = gradient.gradients, gradient.tensor
        assert gradients is not None
        source = gradient._replace(
            array=gradients.summed(*uses),
            name=lambda index: f"{gradient.name(index)} {circled(place)}",
            element=lambda index: gradient_element(gradients, tensor, index, uses),
        )
        subject = self.of(source, tuple((visit.node, position) for visit, position in uses))
        subject.is_share = True
        return subject

    def _axes(self, tensor: Tensor, array: Numbers) -> Axes:
        for each in (tensor, original_tensor(tensor)):
            if (value := self.outlined.value(each)) is not None and value.shape == array.shape:
                return self.outlined.axes(each)
        return Axes.plain(array.shape)
