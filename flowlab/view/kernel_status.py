"""A widget that says so when the kernel is busy or gone, and other widgets' controls have moved for nothing."""

from collections.abc import Iterable
from typing import Any

import anywidget
import traitlets

from flowlab.messages import say
from flowlab.view import theme
from flowlab.view.markup import Json
from flowlab.view.scripts import widget_module


class Watch(anywidget.AnyWidget):
    """It goes between the controls and their picture, which it fades while that is out of date."""

    _esm = widget_module("view/static/watch.js")
    _css = theme.stylesheet("watch")
    controls = traitlets.List(traitlets.Unicode()).tag(sync=True)
    still = traitlets.Unicode().tag(sync=True)
    words = traitlets.Dict().tag(sync=True)

    def __init__(self, controls: Iterable[Any], still: str) -> None:
        words = {"waiting": say("view.waiting"), "lost": say("live.lost")}
        super().__init__(controls=[each.model_id for each in controls], still=still, words=words)
        self.on_msg(self._reply)

    def _reply(self, _widget: object, content: Json, _buffers: object) -> None:
        if content["kind"] == "question":
            self.send({"ticket": content["ticket"], "reply": True})
