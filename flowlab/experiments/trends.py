"""Whether a tensor's gradient dies away or blows up along time or depth, and the words for that."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.experiments.finding import table
from flowlab.experiments.objective import Objective
from flowlab.explain.runs.backpropagation import Backpropagation
from flowlab.explain.sizes.charts import size_chart
from flowlab.explain.sizes.factors import LEAST_REPEATS, NOTICEABLE, Compounding, compounding
from flowlab.explain.sizes.routes import Routes, root_mean_square
from flowlab.explain.sizes.stages import SizeStage, Stages
from flowlab.explain.wording import plain
from flowlab.messages import say
from flowlab.scene.blocks import Block, Panel, Row, Text
from flowlab.scene.numbers import number

BRINK = 1e4  # A gradient this near the largest number of its dtype passes it in a step or two.
NEGLIGIBLE = 1e-4


class GradientTrend:
    """`influenced` has the keys of the tensors that matter, if only one element is asked about."""

    def __init__(
        self, found: Compounding, objective: Objective, routes: Routes, influenced: Collection[int] | None
    ) -> None:
        stages = Stages(objective.recorded.outlined, routes)
        self._objective, self._routes, self._found, self._turns = objective, routes, found, list[SizeStage]()
        for loop in filter(stages.is_recurrent, stages.loops):
            if told := self._along(loop, influenced):
                self._found, self._turns = told, loop
                break
        self.cause, self.node, self.leaves_range = found.trend, found.hop.node, _leaves_range(found, routes)
        self.factors = [(plain(each.name), _exp(each.total / each.times)) for each in self._found.factors]

    @classmethod
    def towards(
        cls, source: Tensor, objective: Objective, back: Backpropagation, influenced: Collection[int] | None
    ) -> "GradientTrend | None":
        """A sequence or a shared weight enters at every turn, and a healthy last turn hides what the first gets."""
        routes, totals = Routes(back.backward, back.value), back.backward.totals
        route = routes.longest(influenced)
        entries = sum(any(x.key in totals and x.key != y.tensor.key for x in y.node.inputs) for y in route)
        found = compounding(route, routes)
        is_lost_on_the_way = found and _leaves_range(found, routes) and not routes.to(source)
        if not (found and (entries >= LEAST_REPEATS or is_lost_on_the_way)):
            found = compounding(routes.to(source), routes)
        return found and cls(found, objective, routes, influenced)

    def panel(self, name: str, gradient_name: str, gradient: Array) -> Panel:
        found, size = self._found, self._routes.size
        facts = {"first": self._name(found.first), "last": self._name(found.last)}
        facts |= {"first_size": number(size(found.first)), "last_size": number(size(found.last))}
        blocks: list[Block] = [Text(say(f"sizes.why_{self.cause}", **facts), icon="error")]
        whole = root_mean_square([gradient])
        if self.cause == "vanishing" and self._turns and whole * NEGLIGIBLE > size(found.first):
            blocks.append(Text(say("sizes.late_part", gradient=gradient_name, size=number(whole))))
        headings = [say(f"sizes.{each}") for each in ("times", "each_time", "together")]
        blocks += table(say("sizes.factor"), headings, self._rows())
        if self.leaves_range:
            blocks.append(Text(say(f"sizes.beyond_{self.cause}", dtype=found.first.dtype.base_dtype.name)))
        blocks.append(Text(say(f"sizes.cure_{self.cause}"), muted=True))
        values = [self._routes.pooled_size(each.tensors) for each in self._turns]
        side = (size_chart(self._turns, values, self._routes),) if values else ()
        return Panel(say(f"sizes.title_{self.cause}", name=name), tuple(blocks), side=side)

    def _along(self, loop: Sequence[SizeStage], influenced: Collection[int] | None) -> Compounding | None:
        """The same trend from the first state that matters to the last, if most of it lies along this loop."""
        states = [each.tensors[0] for each in loop if each.turn != -1]
        states = [each for each in states if influenced is None or each.key in influenced]
        route = next(filter(None, map(self._routes.to, states)), [])
        told = compounding(route, self._routes, {each.key for each in states})
        return told if told and told.total / self._found.total > 0.5 else None

    def _name(self, tensor: Tensor) -> str:
        states = (each.name for each in self._turns if each.tensors[0].key == tensor.key)
        return next(states, None) or self._objective.name(self._objective.edge(tensor))

    def _rows(self) -> list[Row]:
        found = self._found
        rows = [
            Row(x.name, (str(x.times), _times(x.total / x.times), _times(x.total))) for x in found.factors
        ]
        rest = found.total - found.skipped - sum(each.total for each in found.factors)
        for label, total in (("skipped", found.skipped), ("the_rest", rest)):
            rows += [Row(say(f"sizes.{label}"), ("", "", _times(total)))] if abs(total) > NOTICEABLE else []
        return [*rows, Row(say("sizes.in_all"), ("", "", _times(found.total)), "error")]


def _leaves_range(found: Compounding, routes: Routes) -> bool:
    """Whether it goes on to be rounded to 0, or to overflow."""
    limits, size = np.finfo(found.first.dtype.storage), routes.size(found.first)
    step = _exp(2 * abs(found.total) / found.factors[0].times)
    return size < float(limits.smallest_normal) * step or size > float(limits.max) / max(step, BRINK)


def _times(logarithm: float) -> str:
    return f"×{number(_exp(logarithm), 3)}"


def _exp(logarithm: float) -> float:
    return math.exp(logarithm) if logarithm < 709 else math.inf
