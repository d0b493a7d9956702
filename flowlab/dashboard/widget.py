"""The live board. It watches the log, so the charts move while a training loop keeps the kernel busy.

The charting library is no part of the widget's state, which a notebook may store. It travels as a message.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import anywidget
import traitlets

from flowlab.dashboard import assets
from flowlab.dashboard.content import Content, describe
from flowlab.dashboard.still import still_html
from flowlab.dashboard.watching import keep_going, processor_seconds
from flowlab.messages import say
from flowlab.view.scripts import widget_module
from flowlab.view.widget import publish_still, publish_widget, still_name

POLL_SECONDS = 1.0
REST_FACTOR = 10  # Watching takes at most a tenth of the time, however large the log.
# A busy kernel may not hear the browser ask for the library, so it is sent unasked at these polls.
OFFERS = (1, 4, 12)


class BoardWidget(anywidget.AnyWidget):
    _esm = widget_module("dashboard/static/widget.js")
    _css = assets.board_style()

    still = traitlets.Unicode().tag(sync=True)
    # A trait for each part, so that only the parts that changed are sent again.
    frame = traitlets.Dict().tag(sync=True)
    scalars = traitlets.List(traitlets.Dict()).tag(sync=True)
    histograms = traitlets.List(traitlets.Dict()).tag(sync=True)
    images = traitlets.List(traitlets.Dict()).tag(sync=True)
    text = traitlets.List(traitlets.Dict()).tag(sync=True)
    graph = traitlets.List(traitlets.Dict()).tag(sync=True)
    embeddings = traitlets.List(traitlets.Dict()).tag(sync=True)

    def __init__(self, content: Content) -> None:
        self._content = content
        self._sent = self._pictured = content.refresh()
        self._views: int | None = None  # None until a browser has been heard from.
        self._is_watching = False
        super().__init__(still=still_name(), **self._sent)
        self.on_msg(self._hear)

    def __repr__(self) -> str:
        return describe(self._sent)

    def show(self) -> None:
        publish_still(still_html(self._content), repr(self), self.still)
        publish_widget(self)
        self._start_watching()

    def _hear(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        match message["kind"]:
            case "opened":
                self._views = (self._views or 0) + 1
                if message["needsLibrary"]:
                    self._send_library()
                self._start_watching()
            case "closed":
                self._views = max(0, (self._views or 0) - 1)
            case "graph":
                server = next(iter(self._content.graphs.servers[message["server"] :]), None)
                reply = (
                    server.reply(message["message"]) if server else {"error": say("board.graph_unreadable")}
                )
                self.send({"ticket": message["ticket"], "reply": reply})

    def _send_library(self) -> None:
        self.send({"library": True}, [assets.plotly()])

    def _start_watching(self) -> None:
        if not self._is_watching:
            self._is_watching = True
            keep_going(self._watch())

    def _watch(self) -> Iterator[float]:
        """Until the last view has gone, as it does when the cell is run again or cleared."""
        rest = POLL_SECONDS
        try:
            for poll in itertools.count(1):
                yield rest
                if self.comm is None or self._views == 0:
                    return
                started = processor_seconds()
                if self._views is None and poll in OFFERS:
                    self._send_library()
                self._catch_up()
                rest = max(POLL_SECONDS, REST_FACTOR * (processor_seconds() - started))
        finally:
            self._is_watching = False

    def _catch_up(self) -> None:
        parts = self._content.refresh()
        if parts is not self._sent:
            self._sent = parts
            with self.hold_sync():
                for name, part in parts.items():
                    setattr(self, name, part)
        elif parts is not self._pictured and self._views:
            # The log has settled. With no browser, as under nbval, a cell's output must stay as it was.
            self._pictured = parts
            publish_still(still_html(self._content), describe(parts), self.still, update=True)
