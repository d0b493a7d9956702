"""A run as an exercise on paper: its graph with boxes left blank, and room to work out each step."""

import math
import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from flowlab.engine.run.recording import Recording
from flowlab.explain.wording import code
from flowlab.messages import fail, say
from flowlab.scene.scene import Scene
from flowlab.traces.scenes import scene_of
from flowlab.traces.trace import Trace, recorded_run_of
from flowlab.view.layout.rows import place
from flowlab.view.markup import image, tag
from flowlab.view.paper.arithmetic import panel_figure
from flowlab.view.paper.blanks import MOST_OPERATIONS, MOST_STEPS, Blanks
from flowlab.view.paper.files import MARGIN, svg_of, write_pages
from flowlab.view.paper.lettering import NOTE, PROSE, TITLE, sentence
from flowlab.view.paper.steps import graph_figure, rule
from flowlab.view.step_markup import Clock
from flowlab.view.svg.pieces import Piece, column, stack

WIDTH = 760.0
A4_SHAPE = 277 / 190  # Inside its margins.
GAP = 10.0
WRITING_ROOM = 34.0


class Worksheet:
    """It displays in a notebook. `key` is the same sheet filled in, with the arithmetic of each step."""

    def __init__(self, scene: Scene, blank: str, *, is_key: bool = False) -> None:
        self._scene, self._blank, self._is_key = scene, blank, is_key
        self._blanks = Blanks(scene, blank)

    @property
    def key(self) -> "Worksheet":
        return Worksheet(self._scene, self._blank, is_key=True)

    @property
    def svg(self) -> str:
        """The whole sheet as the text of an SVG file."""
        return svg_of(stack(self._parts, GAP), repr(self))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write A4 pages (`.pdf`), or one picture (`.svg`, `.png`)."""
        file = Path(path).expanduser()
        match file.suffix.lower():
            case ".pdf":
                write_pages(file, [svg_of(page, repr(self)) for page in self._pages()], on_a4=True)
            case ".svg" | ".png":
                write_pages(file, [self.svg])
            case _:
                raise fail(ValueError, "figures.worksheet_suffix", path=path)

    def __repr__(self) -> str:
        return say("figures.key" if self._is_key else "figures.worksheet")

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": str(tag("div", image(self.svg, repr(self))))}

    @cached_property
    def _parts(self) -> list[Piece]:
        """A page may break between any two."""
        diagram = self._blanks.filled if self._is_key else self._blanks.empty
        regions = {group.id for group in diagram.groups if group.kind == "region"}
        graph = _within(graph_figure(diagram, place(diagram, regions, width=WIDTH), Clock()))
        words = [sentence(repr(self), WIDTH, TITLE._replace(size=19))]
        if not self._is_key:
            words += [sentence(say("figures.name"), WIDTH), sentence(self._blanks.task, WIDTH)]
        return [stack([*words, column([graph, rule(WIDTH)], 4)], GAP), *map(self._step, self._blanks.steps)]

    def _step(self, index: int) -> Piece:
        step = self._scene.steps[index]
        panel = replace(step.panel, side=())
        if boxes := " › ".join(x.label for x in self._scene.stretches if x.first <= index <= x.last):
            panel = replace(panel, title=say("figures.step_inside", step=panel.title, boxes=code(boxes)))
        if self._is_key:
            return stack([_within(panel_figure(panel, WIDTH)), rule(WIDTH)], GAP)
        title = sentence(panel.title, WIDTH, PROSE._replace(is_bold=True))
        room = Piece(WIDTH, WRITING_ROOM * (3 if panel.sheet else 1))
        return stack([title, sentence(step.givens(), WIDTH, NOTE), room, rule(WIDTH)], 0)

    def _pages(self) -> list[Piece]:
        height = (WIDTH + 2 * MARGIN) * A4_SHAPE - 2 * MARGIN
        pages: list[list[Piece]] = [[]]
        for part in self._parts:
            if pages[-1] and sum(each.height + GAP for each in pages[-1]) + part.height > height:
                pages.append([])
            pages[-1].append(part)
        return [page._replace(height=max(page.height, height)) for page in (stack(x, GAP) for x in pages)]


def worksheet_of(trace: Trace, blank: str) -> Worksheet:
    run = recorded_run_of(trace).run
    if (_operations(run.recording) if run else len(trace.ran)) > MOST_OPERATIONS:
        raise fail(ValueError, "figures.too_many_steps", most=MOST_STEPS)
    return Worksheet(scene_of(trace), blank)


def _operations(recording: Recording) -> float:
    """How many ran, inside loops and calls too. A loop that was too long to record counts as endless."""
    inner = (each for runs in recording.inner.values() for each in runs)
    return math.inf if recording.dropped else len(recording.ran) + sum(map(_operations, inner))


def _within(figure: Piece) -> Piece:
    """Shrunk, if it is wider than the sheet."""
    scale = min(WIDTH / figure.width, 1)
    shrunk = tag("g", figure.markup, transform=f"scale({scale:.3f})")
    return Piece(figure.width * scale, figure.height * scale, shrunk)
