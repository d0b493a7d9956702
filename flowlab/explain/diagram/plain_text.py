"""A view as plain text, which states its nodes, pruning and values and is the same in every process."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from flowlab.explain.walks import collected
from flowlab.explain.wording import listed, plain
from flowlab.messages import say
from flowlab.scene.diagram import Diagram, DiagramNode, Output, enclosing
from flowlab.scene.scene import SceneStep

MOST_LINES = 60
MOST_OUTPUTS = 4

Item = TypeVar("Item")


def as_text(
    heading: Iterable[str],
    diagram: Diagram | None = None,
    steps: Sequence[SceneStep] = (),
    notes: Iterable[str] = (),
) -> str:
    lines = [plain(line) for line in heading if line]
    if diagram is not None:
        lines += _abridged(_diagram_lines(diagram), str)
    lines += _abridged(list(enumerate(steps, 1)), lambda numbered: _step_line(*numbered))
    return "\n".join([*lines, *(plain(note) for note in notes if note)])


def _step_line(number: int, step: SceneStep) -> str:
    return f"{number}. {say(f'steps.{step.phase}')}: {step.text}"


def _diagram_lines(diagram: Diagram) -> list[str]:
    """A line for each node. In a large graph, a folded box stands for the nodes in it."""
    names = {each.id: each.name for node in diagram.nodes for each in node.outputs}
    names.update({node.id: node.outputs[0].name if node.outputs else node.name for node in diagram.nodes})
    inputs = collected(((edge.target, edge.control), names[edge.source]) for edge in diagram.edges)
    lines: dict[str, str] = {}
    for node in diagram.nodes:
        lineage = enclosing(node.group, diagram.groups_by_id)
        may_fold = node.status == "leftover" or len(diagram.nodes) > MOST_LINES
        box = next((group for group in lineage if group.folded and may_fold), None)
        if box is None:
            has_path = any("/" in each.name for each in node.outputs) and node.kind == "variable"
            scopes = (group for group in lineage if group.kind not in ("region", "chain") and not has_path)
            path = "".join(f"{group.label}/" for group in scopes)
            if node.outputs and lineage and lineage[-1].kind != "scope":
                path = path.removesuffix(f"{node.outputs[0].name}/")  # A layer's result may bear its name.
            lines[node.id] = f"  {path}{_node_line(node, inputs[node.id, False], inputs[node.id, True])}"
        else:
            lines[box.id] = f"  [{box.label}] {', '.join(filter(None, (box.note, box.reason)))}"
    return list(lines.values())


def _node_line(node: DiagramNode, inputs: list[str], awaited: list[str]) -> str:
    outputs = node.outputs[:MOST_OUTPUTS]
    facts = [node.formula or (node.caption or node.symbol) + (f"({plain(listed(inputs))})" if inputs else "")]
    facts += [say("outline.after", names=plain(listed(awaited)))] if awaited else []
    facts += [_value(each, node) for each in outputs]
    if any(each.fed for each in outputs):
        facts.append(say("reasons.fed_instead" if node.status == "cut" else "reasons.fed_word"))
    else:
        facts.append(say("reasons.ran_word") if node.status == "ran" else node.reason)
    facts += [say("outline.gradient", value=x.gradients[-1].value.text) for x in outputs if x.gradients]
    if node.write is not None and node.write.value is not None:
        facts.append(say("outline.now", value=node.write.value.text))
    name = ", ".join(each.name for each in outputs) or node.name
    facts.append(node.device and f"{node.device} {say('view.requested')}")
    return f"{name}: {'; '.join(filter(None, facts))}"


def _value(output: Output, node: DiagramNode) -> str:
    kind = output.dtype if node.status == "symbolic" else ""
    value = "" if output.value is None else f"= {output.value.text}"
    return " ".join(filter(None, (kind, output.shape, value)))


def _abridged(items: Sequence[Item], line_of: Callable[[Item], str]) -> list[str]:
    half = MOST_LINES // 2
    if len(items) <= MOST_LINES + 1:
        return list(map(line_of, items))
    gap = say("outline.more_lines", count=len(items) - 2 * half)
    return [*map(line_of, items[:half]), gap, *map(line_of, items[-half:])]
