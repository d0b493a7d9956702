"""The header: the call, whose feeds and fetches can be edited, and the explorer's switches."""

from collections.abc import Iterator
from dataclasses import replace

from flowlab.messages import say
from flowlab.scene.blocks import Button
from flowlab.scene.diagram import Diagram, DiagramNode
from flowlab.scene.numbers import shorten
from flowlab.scene.scene import EditableCall, Feed, Scene
from flowlab.view.html.buttons import button, icon, switch, text_box, tick_box
from flowlab.view.html.panels import Typesetter
from flowlab.view.html.pictures import pickers
from flowlab.view.html.questions import guess_button
from flowlab.view.markup import Markup, join, rich, tag, unless_empty
from flowlab.view.svg.pen import code_width

FINDABLE = 16  # A graph with this many nodes gets the search box. In any other, `/` brings it up.
MOST_CHOICES = 200
LONGEST_RESULT = 36
LONGEST_BESIDE_SWITCH = 20


def header(scene: Scene, typesetter: Typesetter) -> Markup | None:
    # The switches need the room more than the summary does, which the overview repeats.
    crowded = typesetter.live and bool(scene.call) and _has_switches(scene)
    summary = None if crowded else unless_empty("span.note", rich(scene.summary))
    tools = join(summary, _tools(scene) if typesetter.live else None)
    choosers = _choosers(scene, typesetter) if typesetter.live else []
    if not (scene.title or scene.call or tools or choosers):
        return None
    call = None
    if scene.call:
        shown = replace(scene.call, result="") if scene.history else scene.call  # The history has it.
        longest = LONGEST_BESIDE_SWITCH if scene.views and scene.stretches else LONGEST_RESULT
        written = tag("code", shown.text, _result(shown))
        call = _editable(shown, scene.diagram, longest) if typesetter.live else written
    badge = tag("span.icon.icon-error") if scene.tone == "error" else None
    title, choices = unless_empty("span.title", rich(scene.title)), unless_empty("span.tools", choosers)
    return tag("div.header", badge, title, " ", call, " ", choices, tag("span.tools", tools))


def _has_switches(scene: Scene) -> bool:
    return bool(scene.unfolded or (scene.diagram and scene.diagram.groups))


def _tools(scene: Scene) -> Iterator[Markup | None]:
    diagram = scene.diagram
    if scene.unfolded:
        forms = enumerate(scene.forms or (say("view.on_the_graph"), say("view.as_own_ops")))
        choices = [button("diagram", words, data_diagram=at, aria_pressed="false") for at, words in forms]
        yield _labelled_switch(say("plans.graph" if scene.forms else "view.gradients"), choices)
    if diagram and diagram.groups:
        words = say("rows.layers" if any(each.kind == "layer" for each in diagram.groups) else "view.scopes")
        choices = [button("foldAll", say("view.fold_all")), button("openAll", say("view.open_all"))]
        yield _labelled_switch(words, choices)
    if diagram:
        words, is_shown = say("view.find"), diagram.groups or len(diagram.nodes) >= FINDABLE
        yield text_box("find", placeholder=words, aria_label=words, hidden=not is_shown)
    yield guess_button(scene, in_header=True)
    if scene.call and scene.call.code:
        words = say("view.copy_as_code")
        content, style = (icon("copy"), "square") if _has_switches(scene) else (words, "")
        yield button(None, content, style, label=words, data_copy=scene.call.code)
    if scene.experiments:
        yield button("experiments", say("view.experiments"), aria_pressed="false")


def _choosers(scene: Scene, typesetter: Typesetter) -> list[Markup]:
    """These fit beside the call, where the tools do not. A run with a breadcrumb has its pickers there."""
    tools = pickers(scene.diagram) if scene.diagram and not scene.stretches else []
    views = list(map(typesetter.button, scene.views))
    if scene.detour:
        here = typesetter.button(Button(scene.detour.here, current=True))
        views = [button("return", scene.detour.back), here]
    return [*tools, switch(say("plans.show"), views)] if views else tools


def _labelled_switch(label: str, buttons: list[Markup]) -> Markup:
    return tag("span.labelled", tag("span.note", label), switch(label, buttons))


def _result(call: EditableCall, longest: int = LONGEST_RESULT) -> Markup | None:
    result = unless_empty("b.toned.forward.result", shorten(call.result, longest), title=call.result)
    return result and join(" → ", result)


def _editable(call: EditableCall, diagram: Diagram | None, longest_result: int) -> Markup:
    # A leftover has the name of a tensor that is in use, and would be taken for it.
    nodes = [node for node in (diagram.nodes if diagram else ()) if node.status != "leftover"]
    outputs = [output for node in nodes for output in node.outputs]
    fetchable = [(each.id, each.name) for each in outputs if each.named or each.id in call.fetches]
    fetchable += [(node.id, node.name) for node in nodes if node.name and not node.outputs]
    ticks = [
        tick_box(label, data_fetch=name, checked=name in call.fetches)
        for name, label in fetchable[-MOST_CHOICES:]
    ]
    fetches = _menu(f"{call.label} ▾", say("view.choose_fetches"), ticks, "fetches")
    feeds = [
        tag("span", f"{', ' * bool(at)}{feed.name}: ", _feed_box(feed)) for at, feed in enumerate(call.feeds)
    ]
    if additions := _additions(nodes):
        feeds.append(_menu("+" if feeds else say("view.first_feed"), say("view.add_feed"), additions, "more"))
    outcome = tag("span.outcome-of-call", _result(call, longest_result))
    return tag(
        "span.call", f"{call.function}(", fetches, ", {", feeds, "})", outcome, tag("span.note.pending")
    )


def _feed_box(feed: Feed) -> Markup:
    label, width = say("view.feed_of", name=feed.name), min(code_width(feed.text, 12.5), 230) + 18
    return text_box(
        "fed", value=feed.text, data_feed=feed.output, aria_label=label, style=f"width:{width:.0f}px"
    )


def _additions(nodes: list[DiagramNode]) -> list[Markup]:
    """The tensors that can be fed. Those whose feed would change nothing come last, with the reason."""
    reasons = {node.id: node.reason for node in nodes if node.status in ("cut", "unneeded")}
    feedable = [
        (each, reasons.get(node.id))
        for node in sorted(nodes, key=lambda node: node.id in reasons)
        for each in node.outputs
        if each.feedable and not each.fed and each.named
    ]
    return [
        button("feed", [each.name, tag("span.note", " ", reason) if reason else None], data_output=each.id)
        for each, reason in feedable[:MOST_CHOICES]
    ]


def _menu(text: str, label: str, entries: list[Markup], style: str) -> Markup:
    return tag(f"details.menu.{style}", tag("summary", text, title=label), tag("div", entries))
