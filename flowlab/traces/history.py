"""Several recorded runs in one view: the explorer on one of them, and ways to pick another."""

from collections import Counter
from dataclasses import replace
from functools import cached_property

import numpy as np

from flowlab.engine.values import Array
from flowlab.experiments.menu import explorer_scene
from flowlab.explain.digits import digits_apart
from flowlab.explain.naming.names import name_of
from flowlab.explain.outline.ownership import is_housekeeping
from flowlab.explain.runs.recorded import RecordedRun
from flowlab.explain.runs.results import Results
from flowlab.explain.scenes.graphs import note_scene
from flowlab.explain.walks import grouped, spread_evenly
from flowlab.explain.wording import code, listed, plain
from flowlab.messages import say
from flowlab.scene.blocks import Block, Column, Curve, Query, Table, Text
from flowlab.scene.numbers import number
from flowlab.scene.scene import Aside, Scene
from flowlab.scene.values import Series
from flowlab.traces.runs_table import changed_variables, loss_of, results_of, rows_of, value_in

PICK = "pick_run"
MOST_COLUMNS = 10
FEWEST_POINTS = 3

ByRun = dict[int, Array | None]  # By the run's number.


class History:
    """`runs` are by the run's number. `count` includes the runs that were dropped."""

    def __init__(self, runs: dict[int, RecordedRun], count: int) -> None:
        self._runs, self._count = runs, count
        self._results = {run: recorded.results for run, recorded in runs.items()}
        # An initializer's run can be picked, but says nothing about how the others went.
        working = {run: results for run, results in self._results.items() if not _only_keeps_house(results)}
        self._working = working or self._results

    def scene(self, run: int | None = None) -> Scene:
        """By default, of the last run if it failed, and otherwise of the latest of those that did most."""
        if not self._runs:
            return note_scene("", say("records.nothing"))
        if run is None:
            last = max(self._results)
            busiest = max(self._working, key=lambda each: (len(self._working[each].ran), each))
            run = last if self._results[last].failed else busiest
        scene = explorer_scene(self._runs[run], self._series(run), self._others(run))
        if self._count == 1:
            return scene
        return self._framed(scene, run, say("records.run", number=run, count=self._count))

    def _others(self, run: int) -> dict[str, RecordedRun]:
        """The runs to compare one with: those before it, latest first, and then those after."""
        runs = sorted(self._working.keys() - {run}, key=lambda each: (each > run, abs(each - run)))
        return {say("offers.run_number", number=each): self._runs[each] for each in runs}

    def _framed(self, scene: Scene, run: int, title: str) -> Scene:
        def answer(request: Query) -> Scene | Aside:
            if request.action == PICK:
                return self.scene(int(request.arguments["run"]))
            assert scene.answer is not None
            reply = scene.answer(request)
            if isinstance(reply, Aside) or reply.detour:
                return reply
            return self._framed(reply, run, say("records.what_if", number=run))

        blocks = (*self._curve(run), self._table(run), *self._notes())
        lines = [plain(title), scene.text, *(plain(line) for block in blocks for line in _lines(block))]
        title = f"{title} {scene.title}".strip()
        return replace(scene, text="\n".join(lines), title=title, history=blocks, answer=answer)

    @cached_property
    def _columns(self) -> list[int]:
        """The runs in the table, evenly spread. A saved file holds these."""
        runs = self._results if len(self._results) <= MOST_COLUMNS else self._working
        return spread_evenly(list(runs), MOST_COLUMNS)

    @cached_property
    def _odd(self) -> list[int]:
        """The runs that fetched something other than most did."""
        fetches = {run: results.fetch_names for run, results in self._working.items()}
        usual, count = Counter(fetches.values()).most_common(1)[0]
        return [run for run in fetches if fetches[run] != usual and count > 1]

    def _pick(self, run: int) -> Query:
        return Query(PICK, {"run": run}, offline=run in self._columns)

    def _table(self, current: int) -> Table:
        nearest = min(self._columns, key=lambda run: abs(run - current))
        runs = [current if run == nearest else run for run in self._columns]
        columns = tuple(Column(str(run), self._pick(run), run == current, run in self._odd) for run in runs)
        telling = [self._working[run] for run in (current, *runs) if run in self._working]
        return Table(columns, rows_of([self._results[run] for run in runs], telling), say("records.corner"))

    def _notes(self) -> list[Block]:
        notes: list[Block] = []
        if len(self._odd) == 1 and len(self._results) <= MOST_COLUMNS:
            results = self._working[self._odd[0]]
            key = "records.odd" if results.writes else "records.odd_unchanged"
            if results.fetched:
                notes.append(Text(say(key, number=self._odd[0], names=listed(results.fetch_names))))
        if dropped := self._count - len(self._runs):
            facts = {"kept": len(self._runs), "count": f"{self._count:,}", "dropped": f"{dropped:,}"}
            notes.append(Text(say("records.dropped", **facts), muted=True))
        return notes

    def _curve(self, current: int) -> list[Block]:
        name, points = self._losses() or self._fetched_numbers() or ("", {})
        points = {run: value for run, value in points.items() if _is_number(value)}
        if len(points) < FEWEST_POINTS:
            return []
        requests = tuple(map(self._pick, points))
        return [Curve(code(name), _as_series(points, current), requests, say("records.corner"))]

    def _losses(self) -> tuple[str, ByRun] | None:
        """What most of the training steps differentiated."""
        losses = {run: loss for run, each in self._working.items() if (loss := loss_of(each)) is not None}
        if not losses:
            return None
        by_name = grouped(losses, lambda run: name_of(losses[run]))
        usual = max(by_name, key=lambda name: len(by_name[name]))
        return usual, {run: self._working[run].value(losses[run]) for run in by_name[usual]}

    def _fetched_numbers(self) -> tuple[str, ByRun] | None:
        """The first number that was fetched, if there are more runs than the table has room for."""
        for results in self._working.values() if len(self._working) > MOST_COLUMNS else ():
            for tensor in results_of(results):
                if _is_number(results.value(tensor)):
                    return name_of(tensor), {run: value_in(x, tensor) for run, x in self._working.items()}
        return None

    def _series(self, current: int) -> dict[int, Series]:
        """The history of each number that was logged, and of each scalar variable that this run changed."""
        runs, points = self._working, dict[int, ByRun]()
        for handle in changed_variables(self._results[current]):
            if _is_number(self._results[current].after(handle)):
                points[handle.key] = {run: results.after(handle) for run, results in runs.items()}
        for op in {op for results in runs.values() for op in results.ran if op.has("logs_number")}:
            logged = op.inputs[-1]
            points[op.outputs[0].key] = {
                run: results.value(logged) if op in results.ran else None for run, results in runs.items()
            }
        return {key: _as_series(values, current) for key, values in points.items() if len(runs) > 1}


def _as_series(points: ByRun, current: int) -> Series:
    values = tuple(float(x.item()) if x is not None and _is_number(x) else None for x in points.values())
    return Series(values, tuple(map(str, points)), list(points).index(current) if current in points else None)


def _only_keeps_house(results: Results) -> bool:
    return bool(results.fetched) and all(is_housekeeping(each.call) for each in results.fetched)


def _is_number(value: Array | None) -> bool:
    return value is not None and value.size == 1 and value.dtype.kind in "fiu"


def _lines(block: Block) -> list[str]:
    """A block of the history as text."""
    if isinstance(block, Table):
        heading = f"{block.corner}: {' | '.join(each.label for each in block.columns)}"
        return [heading, *(f"{row.label}: {' | '.join(row.cells)}" for row in block.rows)]
    if isinstance(block, Curve):
        values = block.series.values
        digits = digits_apart(np.asarray(values[0]), np.asarray(values[-1]))
        first, last = number(values[0], digits), number(values[-1], digits)
        return [say("records.curve", name=block.title, first=first, last=last)]
    return [block.text] if isinstance(block, Text) else []
