"""`flowlab.board`, and the forms of a board: a live widget, a page that needs no kernel, a picture, text."""

import base64
import os
from numbers import Real
from pathlib import Path
from typing import Any, Protocol

from flowlab.dashboard import assets
from flowlab.dashboard.content import TABS, Content, describe
from flowlab.dashboard.still import still, still_html
from flowlab.messages import fail
from flowlab.view.drawing import STATIC_VARIABLE
from flowlab.view.markup import Markup, html_page, join, tag
from flowlab.view.scripts import packed, script
from flowlab.view.sketches import save_as
from flowlab.view.svg.portable import portable


class _HasLogdir(Protocol):
    def get_logdir(self) -> str: ...


def board(
    logdir: str | os.PathLike[str] | _HasLogdir, *, tab: str | None = None, smoothing: float = 0.0
) -> "Board":
    """Charts of the event files in `logdir`, which follow them as they grow. Each subfolder is a run.

    `tab` is the one that opens first: "scalars", "histograms", "images", "text", "graph" or "embeddings".
    `smoothing`, from 0 to 0.99, is where the scalars' slider starts.
    """
    path = logdir.get_logdir() if hasattr(logdir, "get_logdir") else logdir
    if not isinstance(path, str | os.PathLike):
        raise fail(TypeError, "board.not_a_path", kind=type(logdir).__name__)
    if tab is not None and tab not in TABS:
        raise fail(ValueError, "board.unknown_tab", tab=repr(tab), tabs=", ".join(TABS))
    if not (isinstance(smoothing, Real) and 0 <= smoothing <= 0.99):
        raise fail(ValueError, "board.bad_smoothing", smoothing=repr(smoothing))
    folder = Path(path).expanduser().absolute()
    if folder.is_file():
        raise fail(NotADirectoryError, "board.not_a_folder", path=path, folder=Path(path).parent)
    return Board(Content(folder, os.fspath(path), tab, float(smoothing)))


class Board:
    """A view of a log folder. Whatever is asked of it, it first reads what is new."""

    def __init__(self, content: Content) -> None:
        self._content = content

    @property
    def runs(self) -> list[str]:
        """The names of the runs. The log folder itself is "."."""
        return list(self._content.refresh()["frame"]["runs"])

    def scalars(self, tag: str, run: str | None = None) -> list[tuple[int, float]]:
        """Every step and value of a scalar. `run` may be left out if only one run has that tag."""
        with self._content.lock:
            self._content.refresh()
            runs = self._content.log.runs.items()
            logged = {(key, name): series for name, each in runs for key, series in each.scalars.items()}
            found = [series for (key, name), series in logged.items() if key == tag and run in (None, name)]
            if len(found) != 1:
                asked, known = repr((tag, run)), repr(list(logged))
                raise fail(LookupError, "board.unknown_scalar", asked=asked, count=len(found), known=known)
            return list(zip(found[0].steps, found[0].values, strict=True))

    @property
    def svg(self) -> str:
        """A still picture of the first few charts, as the text of an SVG file."""
        return portable(still(self._content.refresh()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole board as one `.html` file that works offline, or its picture as an `.svg` file."""
        save_as(path, svg=lambda: self.svg, html=self._page)

    def _page(self) -> str:
        title = self._content.refresh()["frame"]["title"]
        return html_page(title, self._fragment(), "html{color-scheme:light dark}")

    def _fragment(self) -> Markup:
        """HTML that holds the board, its script and the charting library. A page may hold several."""
        parts = self._content.refresh() | {"graph": self._content.graphs.offline()}
        arguments = packed(parts), base64.b64encode(assets.plotly()).decode()
        return join(
            tag("style", Markup(assets.board_style())),
            tag("div", still_html(self._content)),
            script("dashboard/static/page.js", "showSavedBoard", *arguments),
        )

    def _ipython_display_(self, **_: Any) -> None:
        from IPython.display import display

        if os.environ.get(STATIC_VARIABLE):
            display({"text/html": str(self._fragment()), "text/plain": repr(self)}, raw=True)  # type: ignore[no-untyped-call]
        else:
            from flowlab.dashboard.widget import BoardWidget

            BoardWidget(self._content).show()

    def __repr__(self) -> str:
        return describe(self._content.refresh())
