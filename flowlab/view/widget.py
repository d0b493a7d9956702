"""The explorer as an ipywidgets widget, and the way that a widget leaves a picture in a saved notebook."""

from typing import Any
from uuid import uuid4, uuid5

import anywidget
import traitlets
from IPython.display import publish_display_data

from flowlab.messages import say
from flowlab.view import theme
from flowlab.view.markup import Json, Markup, join, rich, tag
from flowlab.view.scripts import widget_module
from flowlab.view.server import SceneServer

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_THIS_KERNEL = uuid4()  # A page may also hold the pictures of kernels that have ended.

# A live widget hides its still picture by name, in any front end. These rules only tidy up after a dead one, in
# a notebook that JupyterLab has reopened: a note takes the place of its "model not found".
_STILL = ".jp-OutputArea-child:has(.fl-still)"
_HIDE_DEAD_WIDGET = Markup(
    f"{_STILL} + .jp-OutputArea-child:not(:has(.fl-card,.fl-saved)){{display:none}}"
    f"{_STILL}:not(:has(.fl-still-note),:has(+ .jp-OutputArea-child .fl-saved)) .fl-if-dead{{display:block!important}}"
)


class Explorer(anywidget.AnyWidget):
    """A run's graph and steps. Messages from the browser go to the stage, and its replies go back."""

    _esm = widget_module("view/static/widget.js")
    _css = theme.stylesheet(*theme.EXPLORER_SHEETS)
    page = traitlets.Dict().tag(sync=True)
    still = traitlets.Unicode().tag(sync=True)

    def __init__(self, server: SceneServer) -> None:
        super().__init__(page=server.opening(), still=still_name(server.first.scene.text))
        self._server = server
        self.on_msg(self._reply)

    def __repr__(self) -> str:
        return self._server.first.scene.text

    def _reply(self, _widget: object, content: Json, _buffers: object) -> None:
        if content["kind"] == "question":
            self.send({"ticket": content["ticket"], "reply": self._server.reply(content["message"])})


def view_of(widget: Any) -> Json:
    return {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}


def still_name(key: str | None = None) -> str:
    """The class by which a widget knows its still picture: a new one, or this kernel's for a `key`."""
    return f"fl-still-{(uuid4() if key is None else uuid5(_THIS_KERNEL, ascii(key))).hex}"


def publish_still(still: str, text: str, name: str | None = None, update: bool = False) -> None:
    """The picture that stands in for the widget below it. With a `name`, it can be updated later.

    Otherwise it is named after its text, as an explorer expects.
    """
    note = tag("small.if-dead", rich(say("view.run_again")), hidden=True)
    html = join(
        tag("style", _HIDE_DEAD_WIDGET),
        tag("div", Markup(still), note, class_=f"fl-still {name or still_name(text)}"),
    )
    transient = {"display_id": name} if name else None
    publish_display_data({"text/html": str(html), "text/plain": text}, transient=transient, update=update)  # type: ignore[no-untyped-call]


def publish_widget(widget: Any) -> None:
    """The second of two outputs, after the still picture.

    One output with both would not do. In a reopened, trusted notebook JupyterLab prefers the widget, finds
    that its model is gone, and shows an error instead of the picture.
    """
    note = tag("small.saved", rich(say("view.run_again")))
    _, metadata = widget._repr_mimebundle_()  # It tells Colab how to load the widget.
    publish_display_data({WIDGET_VIEW: view_of(widget), "text/html": str(note), "text/plain": ""}, metadata)  # type: ignore[no-untyped-call]
