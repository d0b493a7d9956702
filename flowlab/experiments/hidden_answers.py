"""A run's picture with the answer to a question taken out of it."""

from dataclasses import replace

from flowlab.explain.wording import code
from flowlab.scene.diagram import Diagram, DiagramNode, Mark, WriteTag
from flowlab.scene.scene import Scene


def before_running(scene: Scene) -> Scene:
    """The graph with its feeds and fetches, and no hint of what was pruned."""
    assert scene.diagram is not None
    nodes = tuple(_not_yet_run(node) for node in scene.diagram.nodes if node.status != "leftover")
    ids = {each for node in nodes for each in node.ids}
    edges = (replace(x, gradient=None) for x in scene.diagram.edges if {x.source, x.target} <= ids)
    return _cover(scene, Diagram(nodes, tuple(edges)))


def before_step(scene: Scene, step: int, asked: Mark | None) -> Scene:
    """The run as it stood before a step, without its gradients."""
    assert scene.diagram is not None
    nodes = tuple(map(_without_aftermath, scene.diagram.nodes))
    later = (each for node in nodes for each in node.outputs if each.step is not None and each.step >= step)
    marks = (Mark(each.id, hides="value") for each in later if each.value is not None)
    edges = tuple(replace(edge, gradient=None) for edge in scene.diagram.edges)
    return _cover(scene, Diagram(nodes, edges, scene.diagram.groups, (*filter(None, [asked]), *marks)))


def before_going_back(scene: Scene, asked: Mark | None) -> Scene:
    """The forward pass, with a `?` for each gradient."""
    step = [*(each.phase for each in scene.steps), "backward"].index("backward")
    cover = before_step(scene, step, asked)
    assert scene.diagram is not None and cover.diagram is not None
    pairs = zip(cover.diagram.nodes, scene.diagram.nodes, strict=True)
    nodes = tuple(replace(covered, outputs=node.outputs) for covered, node in pairs)
    marks = (Mark(each.id, hides="gradient") for node in nodes for each in node.outputs if each.gradients)
    diagram = replace(cover.diagram, nodes=nodes, gradient_of=scene.diagram.gradient_of)
    return replace(cover, diagram=replace(diagram, marks=(*diagram.marks, *marks)))


def _cover(scene: Scene, diagram: Diagram) -> Scene:
    title = code(scene.call.text) if scene.call else scene.title
    heading, arrow, _ = title.partition(" → ")  # A function's call is followed by its result.
    return Scene("", heading + "`" * bool(arrow), diagram=diagram)


def _without_aftermath(node: DiagramNode) -> DiagramNode:
    outputs = tuple(replace(each, gradients=()) for each in node.outputs)
    return replace(node, outputs=outputs, write=node.write and WriteTag(node.write.writers), chart=None)


def _not_yet_run(node: DiagramNode) -> DiagramNode:
    node = _without_aftermath(node)
    outputs = tuple(replace(each, value=each.value if each.fed else None) for each in node.outputs)
    return replace(node, outputs=outputs, status="symbolic", reason="", about="", group=None, step=None)
