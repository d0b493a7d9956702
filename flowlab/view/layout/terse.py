"""A graph in its fewest words, so that two fit side by side. Pointing at a tensor still tells the rest."""

from dataclasses import replace

from flowlab.scene.diagram import DiagramNode, Output
from flowlab.view.layout.folding import Folded

LONGEST_IN_GLYPH = 7  # Characters of a constant.


def terse(folded: Folded) -> Folded:
    return replace(folded, nodes={name: _node(node) for name, node in folded.nodes.items()})


def _node(node: DiagramNode) -> DiagramNode:
    """A short constant stands in its glyph, and a fetched tensor's double border goes around its node."""
    value = node.outputs[0].value if node.kind == "constant" and len(node.outputs) == 1 else None
    if value and len(value.text) <= LONGEST_IN_GLYPH:
        node = replace(node, symbol=value.text, outputs=(replace(node.outputs[0], value=None),))
    outputs = tuple(_output(each, node) for each in node.outputs)
    fetched = node.fetched or any(each.fetched for each in node.outputs)
    is_unnamed = node.kind != "box" and outputs and not outputs[0].name
    name = node.outputs[0].name if is_unnamed else node.name  # A signpost still needs it.
    return replace(node, outputs=outputs, fetched=fetched, name=name)


def _output(output: Output, node: DiagramNode) -> Output:
    """Only an input keeps its shape. An expression is left out where the glyph says the same."""
    is_input = node.kind in ("placeholder", "variable")
    name = output.name if output.named or output.fetched or is_input or node.outputs[1:] else ""
    return replace(output, name=name, shape=output.shape if is_input else "", dtype="", fetched=False)
