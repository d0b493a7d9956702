"""A whole card: header, graph, panel, history and timeline, either live or as a still picture."""

from flowlab.messages import get_language, say
from flowlab.scene.blocks import Panel
from flowlab.scene.scene import Aside, Scene
from flowlab.view import theme
from flowlab.view.html.buttons import button, icon_button
from flowlab.view.html.header import header
from flowlab.view.html.nesting import step_bar
from flowlab.view.html.panels import Typesetter, is_wide
from flowlab.view.html.pictures import pickers
from flowlab.view.html.questions import guess_button
from flowlab.view.html.timeline import timeline
from flowlab.view.markup import Markup, classes, join, tag, unless_empty


def live_card(scene: Scene, typesetter: Typesetter) -> Markup:
    """The frame. `explorer.js` puts the graph and the current panel in it."""
    zoom = [
        icon_button("zoomOut", "zoomOut", "view.zoom_out"),
        icon_button("zoomIn", "zoomIn", "view.zoom_in"),
        icon_button("fit", "fit", "view.fit"),
        icon_button("hiders", "hide", "hiding.choose", aria_pressed="false"),
        icon_button("present", "present", "view.present", aria_pressed="false"),
    ]
    left = icon_button("panLeft", "back", "view.pan_left", "pan")
    right = icon_button("panRight", "next", "view.pan_right", "pan")
    canvas = tag("div.canvas", tag("div.viewport"), tag("div.zoom", zoom), left, right)
    experiments = [guess_button(scene, in_header=False), *map(typesetter.button, scene.experiments)]
    label = say("view.experiments")
    what_if = [tag("span.note", say("view.what_if")), button("reset", say("view.reset"), "link")]
    close = button("closeAside", "×", "square", "close", label=say("view.close"))
    return join(
        header(scene, typesetter),
        tag("div.band.form.experiments", experiments, role="group", aria_label=label, hidden=True),
        tag("div.band.form.what-if", what_if, hidden=True),
        _hiders(scene),
        tag("div.band.message", role="status", hidden=True),
        step_bar(pickers(scene.diagram) if scene.diagram else []) if scene.stretches else None,
        _with_python(scene, typesetter, canvas if scene.diagram else None),
        tag("div.section.aside", tag("div.stack"), close, hidden=True),
        _history(scene, typesetter),
        _panel(scene, typesetter, None) if scene.overview or scene.steps or scene.source else None,
        timeline(scene) if scene.steps else None,
        _appendix(scene, typesetter),
        tag("div.tip", role="tooltip", hidden=True),
        tag("div.spoken", aria_live="polite"),
    )


def still_card(scene: Scene, picture: Markup | None, aside: Aside | None) -> Markup:
    """The overview, with only the style that it needs. It still reads if a sanitiser strips that."""
    typesetter, overview = Typesetter(live=False), scene.overview
    card = tag(
        "div.card",
        header(scene, typesetter),
        _with_python(scene, typesetter, unless_empty("div.scroll.picture", picture)),
        tag("div.section.stack", aside_html(aside.panel, typesetter)) if aside else None,
        _history(scene, typesetter),
        _panel(scene, typesetter, overview) if (overview or scene.source) and not aside else None,
        _appendix(scene, typesetter),
        tag("div.section.note.still-note", say("view.still")) if scene.steps else None,
        class_="fl fl-error" if scene.tone == "error" else "fl",
        lang=get_language(),
    )
    return theme.styled(card, "card", "panels", "equations", "sheets", "graph", "plans")


def aside_html(panel: Panel, typesetter: Typesetter) -> Markup:
    side, main = typesetter.side(panel), typesetter.panel(panel)
    return tag("div.columns", tag("div.stack", main), tag("div.stack", side)) if side else main


def _hiders(scene: Scene) -> Markup:
    """A button for each panel that the scene has. `hiding.css` says what each hides."""
    panels = {
        "graph": scene.diagram,
        "explanation": scene.overview or scene.steps,
        "source": scene.source,
        "history": scene.history,
        "timeline": scene.steps,
        "memory": scene.memory,
    }
    names = filter(panels.get, panels)
    buttons = [button("hide", say(f"hiding.{name}"), data_panel=name, aria_pressed="false") for name in names]
    words = tag("span.note", say("hiding.hide"))
    close = button("hiders", "×", "square", label=say("view.close"))
    return tag("div.band.hiders", words, buttons, close, role="group", aria_label=say("hiding.choose"))


def _with_python(scene: Scene, typesetter: Typesetter, graph: Markup | None) -> Markup | None:
    if scene.beside is None:
        return graph
    return tag("div.beside", tag("div.stack.python", typesetter.block(scene.beside)), graph)


def _appendix(scene: Scene, typesetter: Typesetter) -> Markup | None:
    panels = [tag("div.stack", typesetter.panel(each)) for each in scene.appendix]
    return unless_empty("div.section.appendix", panels)


def _history(scene: Scene, typesetter: Typesetter) -> Markup | None:
    return tag("div.section.stack.history", typesetter.blocks(scene.history)) if scene.history else None


def _panel(scene: Scene, typesetter: Typesetter, panel: Panel | None) -> Markup:
    source = typesetter.block(scene.source) if scene.source else None
    side = typesetter.side(panel) if panel else None
    side_column = tag("div.stack.margin", source, tag("div.stack.side", side))
    return tag(
        "div.section.panel",
        tag("div.stack.main", typesetter.panel(panel) if panel else None),
        side_column if source or side or typesetter.live else None,
        class_=classes(panel is not None and is_wide(panel) and "wide"),
    )
