"""A Trace: the record of one run, to question and to step through."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from flowlab import experiments
from flowlab.engine import nest
from flowlab.engine.backward import Backward
from flowlab.engine.hooks import Printable
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.run.recording import Run
from flowlab.engine.slices import IndexedSlices, IndexedSlicesValue, handed_out
from flowlab.engine.static_values import constant_value
from flowlab.engine.tensors import EagerTensor, SymbolicTensor, Tensor
from flowlab.engine.values import handed_over
from flowlab.experiments.declaring import Experiments
from flowlab.experiments.elements import Elements
from flowlab.explain import reasons
from flowlab.explain.elements.element import Element
from flowlab.explain.outline.ownership import with_bodies
from flowlab.explain.runs.recorded import RecordedRun
from flowlab.explain.runs.stretches import top_level
from flowlab.explain.scenes.runs import recorded_scene
from flowlab.folders import import_each
from flowlab.messages import fail
from flowlab.traces.step import Step

import_each(experiments)


class Trace(Experiments, Printable):
    """What one `Session.run`, call of a `tf.function` or `tape.gradient` did. It displays as the explorer.

    A trace is a recording: nothing that is asked of it runs in the session again. In its experiments, `of` is the
    tensor that is differentiated: by default what the run differentiated, or else what it fetched. `iteration`,
    counted from 1, picks one value of a tensor inside a loop: by default the last.
    """

    def __init__(self, happening: Run | Backward) -> None:
        if isinstance(happening, Run):  # The learner has the result too, and may change it.
            happening = replace(happening, result=_copied(happening.result))
        self._recorded = RecordedRun(happening)
        self._result = happening.result if isinstance(happening, Run) else handed_out(happening.gradients)

    @property
    def result(self) -> Any:
        """What the run returned. For a tape, the gradient of each source."""
        return _copied(self._result)

    @property
    def ran(self) -> list[Node]:
        """The operations that ran, in the order they did."""
        return list(self._recorded.results.ran)

    @property
    def pruned(self) -> list[Operation]:
        """The graph's operations that the run left out. A fed placeholder neither ran nor was pruned."""
        results = self._recorded.results
        ops = with_bodies(op for op in self._recorded.nodes if isinstance(op, Operation))
        left_out = (
            op for op in ops if results.status(op) not in ("ran", "fed") and op not in results.unreached
        )
        return [op for op in left_out if all(each.captured is None for each in op.outputs)]

    @property
    def fed(self) -> list[SymbolicTensor]:
        """The tensors that were fed."""
        return list(self._recorded.results.fed)

    @cached_property
    def steps(self) -> list[Step]:
        """The forward, backward and update steps, one for each operation, call or loop of the top level."""
        outlined = self._recorded.outlined
        return [Step(item, outlined) for item in top_level(outlined)]

    def why(self, thing: Any) -> str:
        """A sentence on why a tensor, variable or operation ran, or did not."""
        return reasons.why(self._recorded.resolve(thing), self._recorded.results)

    def value(self, tensor: Any) -> Any:
        """A copy of a tensor's value in this run. A variable's is the one that the run found in it."""
        if isinstance(tensor, IndexedSlices):
            values, indices, *shape = map(self._part_value, tensor.parts)
            return IndexedSlicesValue(values, indices, shape[0] if shape else None)
        element, results = self._recorded.resolve(tensor), self._recorded.results
        if isinstance(element, Node):
            raise fail(TypeError, "runs.op_has_no_value", op=element)
        value = results.value(element)
        if value is None:  # The run that initializes a variable found nothing in it.
            value = results.written(element)
        if value is None:
            raise fail(ValueError, "runs.no_value", tensor=element, why=self.why(element))
        return handed_over(value.copy()[()])

    def _part_value(self, part: Tensor) -> Any:
        """A dense shape is seldom computed, since it is known beforehand."""
        is_known = isinstance(part, EagerTensor) or self._recorded.results.value(part) is None
        known = constant_value(part) if is_known else None
        return self.value(part) if known is None else known.copy()

    def element(
        self,
        tensor: Any,
        index: Any = (),
        gradient: bool = False,
        *,
        updated: bool = False,
        of: Any = None,
        iteration: Any = None,
    ) -> Element:
        """Where one number comes from: of a tensor, of its `gradient`, or of a variable once it was `updated`."""
        if updated and (gradient or of is not None or iteration is not None):
            raise fail(TypeError, "elements.updated_alone")
        if of is not None and not gradient:
            raise fail(TypeError, "guesses.of_needs_gradient")
        if gradient:
            return self._elements.gradient(tensor, index, of, iteration)
        if updated:
            return self._elements.updated(tensor, index)
        return self._elements.value(tensor, index, iteration)

    @cached_property
    def _elements(self) -> Elements:
        return Elements(self._recorded)

    def __repr__(self) -> str:
        return recorded_scene(self._recorded).text


def recorded_run_of(trace: Trace) -> RecordedRun:
    return trace._recorded


def _copied(result: Any) -> Any:
    return nest.map_structure(lambda each: each.copy() if isinstance(each, np.ndarray) else each, result)
