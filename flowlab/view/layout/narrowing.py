"""What a graph gives up to save width, once it is too wide for the cell."""

from dataclasses import replace

from flowlab.explain.walks import grouped
from flowlab.scene.diagram import DiagramNode, Output
from flowlab.scene.values import ShownValue
from flowlab.view.layout.folding import Folded

LONGEST_LYING = 11  # A vector of more characters than this stands upright.


def narrowed(folded: Folded) -> Folded:
    folded = _with_casts_on_wires(folded)
    bundles = {edge.target for edge in folded.edges if folded.source_of(edge.source).chart}
    nodes = {name: _node(node, name in bundles) for name, node in folded.nodes.items()}
    return replace(folded, nodes=nodes)


def _node(node: DiagramNode, bundles_charts: bool) -> DiagramNode:
    if bundles_charts and node.kind == "op" and len(node.outputs) == 1:
        # A merged summary has no number to show, so its name moves into its glyph.
        return replace(node, kind="summary", symbol=node.outputs[0].name)
    return replace(node, outputs=tuple(map(_output, node.outputs)))


def _output(output: Output) -> Output:
    """With its vectors upright, and no name beside its gradient."""
    gradients = tuple(replace(each, value=_upright(each.value), label="") for each in output.gradients)
    return replace(output, value=output.value and _upright(output.value), gradients=gradients)


def _upright(value: ShownValue) -> ShownValue:
    is_long = value.entries and len(value.text) > LONGEST_LYING
    return replace(value, cells=tuple((cell,) for cell in value.entries)) if is_long else value


def _with_casts_on_wires(folded: Folded) -> Folded:
    """An unnamed cast that leaves its number as it was becomes a word on the wire, and takes no rank."""
    into = grouped(folded.edges, lambda edge: edge.target)
    out_of = grouped(folded.edges, lambda edge: folded.shown_by[edge.source])
    values = {output.id: output.value for node in folded.nodes.values() for output in node.outputs}

    def is_plain_cast(node: DiagramNode) -> bool:
        if not node.is_cast or not len(node.outputs) == len(into[node.id]) == len(out_of[node.id]) == 1:
            return False
        output, given = node.outputs[0], values.get(into[node.id][0].source)
        user = folded.nodes[out_of[node.id][0].target]
        matters = output.named or output.fed or output.fetched or output.gradients
        is_same = given is not None and output.value is not None and given.text == output.value.text
        return is_same and not matters and user.group == node.group and not user.is_cast

    casts = {name: out_of[name][0].target for name, node in folded.nodes.items() if is_plain_cast(node)}
    edges = [
        replace(edge, source=into[cast][0].source, label=f"{edge.label} {folded.nodes[cast].symbol}".strip())
        if (cast := folded.shown_by[edge.source]) in casts
        else edge
        for edge in folded.edges
        if edge.target not in casts
    ]
    nodes = {name: node for name, node in folded.nodes.items() if name not in casts}
    shown_by = {name: casts.get(shown, shown) for name, shown in folded.shown_by.items()}
    return replace(folded, nodes=nodes, edges=edges, shown_by=shown_by)
