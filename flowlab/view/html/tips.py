"""What pointing at a node or a tensor shows, and what opens in the panel when a large value is clicked."""

from collections.abc import Callable, Collection, Sequence

from flowlab.messages import say
from flowlab.scene.diagram import DiagramNode, Output, Tone
from flowlab.scene.numbers import MINUS, shorten
from flowlab.scene.values import ShownValue
from flowlab.view.html.buttons import button
from flowlab.view.html.pictures import in_tip
from flowlab.view.html.values import grid_html
from flowlab.view.layout.folding import Folded
from flowlab.view.markup import Markup, join, rich, tag, unless_empty
from flowlab.view.step_markup import Clock, before, since

MOST_LISTED = 7


def tips(folded: Folded, clock: Clock, *, editable: bool, secret: Collection[str]) -> dict[str, Markup]:
    """By the id of each visible node and output. The `secret` ones are for the learner to predict."""
    found = {}
    for name, node in folded.nodes.items():
        outputs = {each.id: _output(each, clock, editable, each.id in secret) for each in node.outputs}
        if name in folded.contents:
            found[name] = _contents(folded, node, clock, secret)
        else:
            actions = _actions(name, False) if editable and node.name else None
            found[name] = join(_about(node), next(iter(outputs.values()), actions))
        found |= outputs
    return found


def large_values(
    folded: Folded, secret: Collection[str], holders: Callable[[str], Sequence[Markup]]
) -> dict[str, Markup]:
    """By the id of each visible output that the graph shows as a heat map. `holders` gives its sheets."""
    return {
        output.id: _opened(output, output.value, holders(output.id))
        for node in folded.nodes.values()
        for output in node.outputs
        if output.value and output.value.is_large and output.id not in secret
    }


def _opened(output: Output, value: ShownValue, holders: Sequence[Markup]) -> Markup:
    heading = tag("div.heading", _identity(output), " ", tag("span.note", value.exact))
    if not holders:  # As for strings, or a gradient that is drawn as an op.
        return join(heading, tag("div.note", say("view.first_entries")), grid_html(value, "forward"))
    gradient = [
        tag("details", tag("summary", say("view.gradient")), tag("div.sheeted", each)) for each in holders[1:]
    ]
    return join(tag("div.sheeted", heading, holders[0]), gradient)


def _identity(output: Output) -> Markup:
    kind = tag("code.note", f"{output.shape} {output.dtype}".strip())
    return join(tag("b", tag("code", f"{output.name} ")), kind)


def _about(node: DiagramNode) -> Markup:
    plain = ": ".join(filter(None, (node.name or node.caption or node.symbol, node.reason)))
    device = tag("div", tag("code", node.device), " ", say("view.requested")) if node.device else None
    return join(unless_empty("div", rich(node.about) or plain), device)


def _output(output: Output, clock: Clock, editable: bool, secret: bool) -> Markup:
    lines, value = [tag("div", _identity(output))], output.value
    if value and not secret and value.exact.removesuffix(".0") != value.text.replace(MINUS, "-"):
        lines.append(clock.during(since(output.step), _exact(value, "forward"), element="div"))
    for gradient in () if secret else output.gradients[-1:]:
        words = say("view.gradient"), " ", _exact(gradient.value, "backward")
        lines.append(clock.during(since(gradient.step), words, element="div"))
    return join(lines, _actions(output.id, output.feedable) if editable else None)


def _exact(value: ShownValue, tone: Tone) -> Markup:
    picture = in_tip(value.picture, tone) if value.picture else None
    return join(tag(f"code.toned.{tone}", value.exact or value.text), picture)


def _actions(name: str, feedable: bool) -> Markup:
    fetch = button("fetch", [say("view.fetch"), " ", tag("kbd", "F")], data_output=name, tabindex=-1)
    feed = button("feed", [say("view.feed"), " ", tag("kbd", "E")], data_output=name, tabindex=-1)
    return tag("div.actions", fetch, feed if feedable else None)


def _contents(folded: Folded, box: DiagramNode, clock: Clock, secret: Collection[str]) -> Markup:
    path = "/".join([*(folded.groups[name].label for name in folded.enclosing(box.group)), box.symbol])
    inside = folded.contents[box.id]
    rows = []
    for node in inside[:MOST_LISTED]:
        output = node.outputs[0] if node.outputs else None
        chip = None
        if output and output.value and output.id not in secret:
            known = clock.during(since(output.step), shorten(output.value.text, 20), element="span")
            chip = tag("span.outlined", clock.during(before(output.step), "?", element="span"), known)
        name = tag("b", tag("code", output.name if output else node.name or node.symbol))
        rows.append(tag("div.member", tag("div", name, tag("div.note", node.formula or node.caption)), chip))
    rest = len(inside) - MOST_LISTED
    more = tag("div.note", say("view.and_more", count=rest)) if rest > 0 else None
    return join(tag("div", tag("span.note", say("view.inside")), " ", tag("b", path)), rows, more)
