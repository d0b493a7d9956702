"""Sliders for the arguments of a function that draws something."""

import inspect
import os
from collections.abc import Callable
from html import escape
from typing import Any

from flowlab.messages import say
from flowlab.view.markup import data_address, tag

# Three outputs follow each other: the widget, a note, and the picture that a saved notebook keeps. A live
# widget hides the other two by name. A dead one, for which JupyterLab would show an error, is hidden itself.
_HIDE_DEAD_WIDGET = (
    ".jp-OutputArea-child:not(:has(.fl-sliders)):has(+ .jp-OutputArea-child .fl-below-sliders){display:none}"
)

CellOutput = dict[str, Any]  # As a notebook stores it.


def sliders(draw: Callable[..., object], **ranges: tuple[float, ...]) -> None:
    """Show what `draw` returns, and draw it again when a slider moves. A range is (low, high, step).

    Unlike `ipywidgets.interact`, this also leaves the picture in an output that a saved notebook keeps.
    """
    import IPython.display
    import ipywidgets

    from flowlab.view.drawing import STATIC_VARIABLE
    from flowlab.view.kernel_status import Watch
    from flowlab.view.widget import WIDGET_VIEW, still_name, view_of

    display: Any = IPython.display.display
    parameters = inspect.signature(draw).bind(**ranges).signature.parameters
    controls = {
        name: ipywidgets.interactive.widget_from_abbrev(span, parameters[name].default)
        for name, span in ranges.items()
    }

    def show() -> None:
        display(draw(**{name: control.value for name, control in controls.items()}))

    if os.environ.get(STATIC_VARIABLE) or IPython.get_ipython() is None:
        show()
        return

    # The live picture is a widget's state, which outlasts a reload of the page. A display's id does not.
    live = ipywidgets.Output(outputs=_outputs_of(show))
    still = still_name()
    box = ipywidgets.VBox([*controls.values(), Watch(controls.values(), still), live]).add_class("fl-sliders")
    note = f'<small class="fl-below-sliders {still}">{escape(say("view.run_again"))}</small>'
    display({WIDGET_VIEW: view_of(box)}, raw=True)
    display({"text/html": f"{note}<style>{_HIDE_DEAD_WIDGET}</style>"}, raw=True)
    kept = display(_still_of(live.outputs, still), raw=True, display_id=True)

    def redraw(_change: object) -> None:
        try:
            live.outputs = _outputs_of(show)
        except Exception as error:  # The old picture must not stay under the new values.
            live.outputs = (_stream("stderr", f"{type(error).__name__}: {error}"),)
        else:
            kept.update(_still_of(live.outputs, still), raw=True)

    for name, control in controls.items():
        control.description = name
        control.observe(redraw, "value")
        control.continuous_update = False


def _outputs_of(show: Callable[[], None]) -> tuple[CellOutput, ...]:
    """What a function prints and displays."""
    from IPython.utils.capture import capture_output

    with capture_output(stderr=False) as captured:
        show()
    printed = [_stream("stdout", captured.stdout)] if captured.stdout else []
    displayed = (
        {"output_type": "display_data", "data": each.data, "metadata": each.metadata or {}}
        for each in captured.outputs
    )
    return (*printed, *displayed)


def _stream(name: str, text: str) -> CellOutput:
    return {"output_type": "stream", "name": name, "text": text}


def _still_of(outputs: tuple[CellOutput, ...], name: str) -> dict[str, Any]:
    """The first picture, as HTML of the class `name`."""
    data = next((each["data"] for each in outputs if "data" in each), {"text/plain": ""})
    return data | {"text/html": f'<div class="{name}">{_as_html(data)}</div>'}


def _as_html(data: dict[str, Any]) -> str:
    if markup := data.get("text/html") or data.get("image/svg+xml"):
        return str(markup)
    text = data.get("text/markdown") or data.get("text/latex") or data.get("text/plain", "")
    for kind in ("png", "jpeg"):
        if content := data.get(f"image/{kind}"):
            return str(tag("img", src=data_address(content, kind), alt=text))
    return f"<pre>{escape(text)}</pre>"
