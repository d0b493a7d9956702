"""What a recorded step of a model says of itself: its place in the training, and the names of its ends."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from keras.src import tree

from flowlab.engine.dialects import V2
from flowlab.engine.origins.calls import Call, forwards_calls
from flowlab.engine.origins.enclosures import Written, is_aside, model_step
from flowlab.engine.run.recording import Occasion, Recorder, Run
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import SymbolicTensor
from flowlab.keras_backend.modes import open_graph


@dataclass
class Progress:
    """Where a model was compiled, and what it is doing now."""

    compiled: Written | None = None
    occasion: Occasion | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A code object cannot be pickled."""
        return Progress, ()


@dataclass
class Labelling:
    """Passes each run on to the recorders, with its occasion."""

    recorders: Sequence[Recorder]
    occasion: Occasion | None

    def add(self, happening: Any) -> None:
        if isinstance(happening, Run) and any(op.enclosure for op in happening.graph.operations):
            happening.occasion = self.occasion
        for recorder in self.recorders:
            recorder.add(happening)


def as_step(model: Any, step: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A model's step, whose own ops are due to the line that compiled it."""

    @functools.wraps(step)
    @forwards_calls
    def named(data: Any) -> Any:
        graph, parts = open_graph(), data if isinstance(data, tuple) else (data,)
        for part, name in zip(parts, ("x", "y", "sample_weight"), strict=False):
            name_in_step(part, name)
        # The line that traced the step need not be the one that runs it.
        for parameter in graph.parameters if isinstance(graph, Subgraph) else ():
            parameter.op.call = Call("", V2, None)
        with model_step(model, model._progress.compiled):
            result = step(data)
        if isinstance(graph, Subgraph) and not graph.chief:
            ends = [each for backward in graph.backward_passes for each in backward.targets]
            ends = ends or [each for each in tree.flatten(result) if isinstance(each, SymbolicTensor)]
            own = (each for each in ends if isinstance(each, SymbolicTensor))
            graph.chief = [each for each in own if not is_aside(each.op.enclosure)]
        return result

    return named


def name_in_step(structure: Any, name: str, *, is_chief: bool = False) -> None:
    """Name a tensor, or several as `x[0]` or `x['age']`."""
    for path, tensor in tree.flatten_with_path(structure):
        if isinstance(tensor, SymbolicTensor) and isinstance(graph := tensor.graph, Subgraph):
            graph.names.setdefault(tensor, name + "".join(f"[{key!r}]" for key in path))
            graph.chief += [tensor] * is_chief
