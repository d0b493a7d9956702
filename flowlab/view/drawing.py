"""What `flowlab.show` returns: a picture to display or to save."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flowlab.messages import fail
from flowlab.scene.blocks import Form
from flowlab.scene.scene import Scene
from flowlab.view import offline
from flowlab.view.html.header import FINDABLE
from flowlab.view.layout import dot
from flowlab.view.server import SceneServer
from flowlab.view.svg.portable import portable

if TYPE_CHECKING:
    from flowlab.view.widget import Explorer

STATIC_VARIABLE = "FLOWLAB_STATIC"  # When it is set, an explorer displays as HTML that needs no kernel.
WIDEST_WHOLE = 980  # A wider picture would not fit a usual cell, even with its names at their smallest.


class Drawing:
    """A graph, a run or a session, drawn. It displays in a notebook, and its `repr` says it in words."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    @property
    def svg(self) -> str:
        """The graph as the text of an SVG file."""
        svg = self._server.svg()
        if svg is None:
            raise self._nothing_to_draw()
        return portable(svg)

    @property
    def dot(self) -> dot.Digraph:
        """The graph as a `graphviz.Digraph`."""
        placement = self._server.placement()
        if placement is None:
            raise self._nothing_to_draw()
        return dot.readable(placement.folded)

    @cached_property
    def widget(self) -> "Explorer":
        """The explorer as an ipywidgets widget, to put in a layout of your own."""
        from flowlab.view.widget import Explorer

        return Explorer(self._server)

    def save(self, path: str | os.PathLike[str], step: int | None = None) -> None:
        """Write the picture (`.svg`, `.png`), its Graphviz source (`.dot`), or the whole explorer (`.html`).

        With a `step`, counted from 1, the picture is of that step. A `.pdf` has a page for each step, or for that one.
        """
        file = Path(path).expanduser()
        match file.suffix.lower():
            case ".svg" | ".png" | ".pdf":
                from flowlab.view.paper.files import write_pages

                write_pages(file, self._pages(step, every_step=file.suffix.lower() == ".pdf"))
                return
            case _ if step is not None:
                raise fail(ValueError, "figures.step_suffix", path=path, step=step)
            case ".dot" | ".gv":
                text = self.dot.source
            case ".html" | ".htm":
                text = offline.document(self._server, file.stem)
            case _:
                raise fail(ValueError, "view.unknown_suffix", path=path)
        file.write_text(text, encoding="utf-8", errors="replace")

    def __repr__(self) -> str:
        return self._scene.text

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        if self._is_interactive() and os.environ.get(STATIC_VARIABLE):
            return {"text/plain": repr(self), "text/html": str(offline.fragment(self._server))}
        bundle: dict[str, Any] = {"text/plain": repr(self), "text/html": str(self._server.still())}
        if self._is_interactive():
            from flowlab.view.widget import WIDGET_VIEW, view_of

            bundle[WIDGET_VIEW] = view_of(self.widget)
        return bundle

    def _ipython_display_(self) -> None:
        if not self._is_interactive() or os.environ.get(STATIC_VARIABLE):
            raise NotImplementedError  # IPython then asks for the bundle.
        from flowlab.view.widget import publish_still, publish_widget

        # The picture goes first. The widget holds every step, which takes longer to write.
        publish_still(self._server.still(), repr(self))
        publish_widget(self.widget)

    @cached_property
    def _server(self) -> SceneServer:
        return SceneServer(self._scene)

    def _pages(self, step: int | None, *, every_step: bool) -> Iterator[str]:
        from flowlab.view.paper.steps import every_page, step_page

        if step is not None:
            yield step_page(self._scene, step)
        elif every_step and self._scene.steps:
            yield from every_page(self._scene)
        else:
            yield self.svg

    def _is_interactive(self) -> bool:
        """Whether there is anything to step, fold, find, pan or press. Otherwise a picture needs no widget."""
        scene = self._scene
        folds = scene.diagram and (scene.diagram.groups or len(scene.diagram.nodes) >= FINDABLE)
        copies = scene.overview and any(isinstance(block, Form) for block in scene.overview.blocks)
        placement = self._server.placement()
        pans = placement and placement.width > WIDEST_WHOLE
        picks = scene.beside or (scene.overview and scene.overview.sheet)
        return bool(picks or scene.steps or scene.call or self._scene.answer or folds or copies or pans)

    def _nothing_to_draw(self) -> ValueError:
        if diagram := self._scene.diagram:
            return fail(ValueError, "view.too_large", count=len(diagram.nodes))
        return fail(ValueError, "view.no_graph")
