"""A cell's outputs as HTML that needs no kernel. A widget is shown as it stood when the notebook had run."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

from nbconvert.filters import ansi2html

from flowlab.view.markup import data_address, image, tag

IMAGES = ("png", "jpeg", "gif")
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_JUPYTER_WIDGETS = "@jupyter-widgets/controls", "@jupyter-widgets/output"


@dataclass
class Outputs:
    """Those of one notebook."""

    markdown: Callable[[str], str]
    widgets: Mapping[str, Any]  # Each widget's model, by its id.

    def html(self, outputs: Iterable[Mapping[str, Any]]) -> str:
        return "\n".join(f'<div class="output">{self._output(output)}</div>' for output in outputs)

    def _output(self, output: Mapping[str, Any]) -> str:
        if output["output_type"] == "stream":
            return _preformatted("\n".join(map(_as_last_seen, output["text"].split("\n"))))
        if output["output_type"] == "error":
            lines = "\n".join(output["traceback"])
            return f'<pre class="error">{ansi2html(lines)}</pre>' if lines else ""
        data = output["data"]
        if "text/html" in data:
            return str(data["text/html"])
        model = self.widgets.get(data.get(WIDGET_VIEW, {}).get("model_id"))
        if model and model["model_module"] in _JUPYTER_WIDGETS:
            return self._widget(model)
        if text := data.get("text/markdown") or data.get("text/latex"):
            return self.markdown(text)
        plain = data.get("text/plain", "")
        if "image/svg+xml" in data:
            return str(image(data["image/svg+xml"], plain))
        for kind in IMAGES:
            if content := data.get(f"image/{kind}"):
                return str(tag("img", src=data_address(content, kind), alt=plain))
        return _preformatted(plain)

    def _widget(self, model: Mapping[str, Any]) -> str:
        state, kind = model["state"], model["model_name"]
        if kind == "OutputModel":
            return self.html(state["outputs"])
        if "children" in state:
            children = [self.widgets[child.removeprefix("IPY_MODEL_")] for child in state["children"]]
            titles = dict(enumerate(state.get("titles", ())))
            return "".join(
                (f"<b>{escape(titles[at])}</b>" if titles.get(at) else "") + self._widget(child)
                for at, child in enumerate(children)
            )
        if kind == "ImageModel" and model.get("buffers"):
            return str(tag("img", src=data_address(model["buffers"][0]["data"], state["format"]), alt=""))
        if kind in ("HTMLModel", "HTMLMathModel"):
            return f"<div>{state['value']}</div>"
        parts = state.get("description"), "" if kind == "PasswordModel" else _setting(state)
        text = ": ".join(filter(None, parts))
        return f'<div class="control">{escape(text)}</div>' if text else ""


def _setting(state: Mapping[str, Any]) -> str:
    """What a control is set to."""
    if "_options_labels" not in state:
        return str(state.get("value", ""))
    chosen = state["index"] if isinstance(state["index"], list) else [state["index"]]
    return ", ".join(state["_options_labels"][index] for index in chosen if index is not None)


def _as_last_seen(line: str) -> str:
    """What is left of a line that a progress bar has gone back over, by carriage returns or backspaces."""
    shown: list[str] = []
    cursor = 0
    for piece in re.split("([\r\b])", line):
        if piece == "\r":
            cursor = 0
        elif piece == "\b":
            cursor = max(cursor - 1, 0)
            del shown[cursor : cursor + 1]
        else:
            shown[cursor : cursor + len(piece)] = piece
            cursor += len(piece)
    return "".join(shown)


def _preformatted(text: str) -> str:
    return f"<pre>{ansi2html(text)}</pre>"
