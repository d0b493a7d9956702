"""The explorer's buttons and boxes. Icons are drawn, since fonts disagree about such signs."""

from typing import Any

from flowlab.messages import say
from flowlab.view.markup import Child, Markup, classes, tag

_ICONS = {
    "first": "M1 1h2v10H1zM11 1v10L3 6z",
    "back": "M9.5 1v10L2 6z",
    "next": "M2.5 1v10L10 6z",
    "last": "M9 1h2v10H9zM1 1v10l8-5z",
    "play": "M0 1v10l6-5zM6 1v10l6-5z",
    "pause": "M2 1h3v10H2zM7 1h3v10H7z",
    "into": "M5.2 0h1.6v5H9.5L6 8.8 2.5 5h2.7zM1 10.4h10V12H1z",
    "over": "M0 8a5.5 5.5 0 0 1 9.8-3.5L12 3v5H7l1.5-2.5A3.9 3.9 0 0 0 1.6 8zM4 9.5h2.5V12H4z",
    "out": "M5.2 8.8h1.6v-5h2.7L6 0 2.5 3.8h2.7zM1 10.4h10V12H1z",
    "copy": "M0 3h9v9H0zM1.2 4.2v6.6h6.6V4.2zM3 0h9v9h-1.2V1.2H3z",
    "zoomOut": "M1 5.2h10v1.6H1z",
    "zoomIn": "M1 5.2h10v1.6H1zM5.2 1h1.6v10H5.2z",
    "fit": "M0 6l3.5-3v2.3h5V3L12 6 8.5 9V6.7h-5V9z",
    "hide": "M0 0h12v5H0zM0 6.5h6.5V12H0zM8 6.5h4V12H8z",
    "present": "M0 0h5L0 5zM12 0v5L7 0zM12 12H7l5-5zM0 12V7l5 5z",
}


def button(action: str | None, content: Child, *styles: str, label: str | None = None, **more: Any) -> Markup:
    """A button that `controls.js` knows by its action. `label` names one whose content is an icon."""
    style = classes(*styles)
    return tag(
        "button.button", content, class_=style, data_action=action, title=label, aria_label=label, **more
    )


def icon_button(action: str, picture: str, message: str, *styles: str, **more: Any) -> Markup:
    return button(action, icon(picture), "square", *styles, label=say(message), **more)


def icon(name: str) -> Markup:
    shape, style = tag("path", d=_ICONS[name]), classes(name)
    return tag("svg", shape, viewBox="0 0 12 12", width=11, height=11, class_=style, aria_hidden="true")


def switch(label: str, buttons: Child) -> Markup:
    return tag("span.switch", buttons, role="group", aria_label=label)


def text_box(*styles: str, **attributes: Any) -> Markup:
    return tag("input", class_=classes(*styles), spellcheck="false", autocomplete="off", **attributes)


def tick_box(label: Child, *styles: str, **attributes: Any) -> Markup:
    return tag("label", tag("input", type="checkbox", **attributes), label, class_=classes(*styles))
