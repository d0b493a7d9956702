"""One element of a variable that a run changed: old − rate × gradient, or the optimizer's rule with its slots."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from flowlab.engine.element_rule import Numbers, Site, flat, mask_of
from flowlab.engine.nodes import Node
from flowlab.engine.run.recording import Write
from flowlab.engine.slices import SlicedGradient
from flowlab.engine.tensors import Tensor
from flowlab.explain.digits import digits_apart
from flowlab.explain.elements.computation import Computation, Index, Marks, mark, rule_of, subscripted
from flowlab.explain.elements.element import Element, NumberSource, Read
from flowlab.explain.elements.gradients import gradient_source
from flowlab.explain.elements.values import operand_sources, work_out
from flowlab.explain.runs.results import array_in
from flowlab.messages import say
from flowlab.scene.numbers import number


def update_source(computation: Computation, node: Node, write: Write) -> NumberSource:
    name = partial(subscripted, computation.name(write.handle))
    element = partial(update_element, computation, node, write)
    return NumberSource(write.handle, np.asarray(write.new), name, element)


def update_element(computation: Computation, node: Node, write: Write, index: Index) -> Element:
    """`write` is one of the node's, and the index must lie in its new value."""
    handle, new = write.handle, np.asarray(write.new)
    name = computation.name(handle)
    site = computation.site(node)._replace(outputs=[new])
    values = operand_sources(computation, site)

    @cache
    def source(position: int) -> NumberSource:
        label = node.definition.input_name(position)
        if not node.has("optimizes") or not position:
            return values(position)
        is_whole = label == "grad" and "indices" not in node.definition.inputs
        gradient = _gradient(computation, handle, site.inputs[position]) if is_whole else None
        return gradient or _renamed(values(position), label)

    def marked(earlier: Tensor) -> Numbers | None:
        marks: Marks = {}
        mark(marks, node.inputs, rule_of(node).reads(site, mask_of(new.shape, flat(index, new.shape))))
        found = [computation.marked(marks, earlier, before=node)]
        if node.has("optimizes") and (gradient := _whole_gradient(computation, site)):
            found = [marks.get(earlier.key), gradient.element(index).marked(earlier)]
        elif node.has("optimizes") and not computation.results.is_planned:
            found = [computation.whole(earlier)]  # No tape saw what became of it.
        masks = [each for each in found if each is not None]
        return np.asarray(np.logical_or.reduce(masks)) if masks else None

    own = update_source(computation, node, write)
    element = Element(computation, own, index, marked, node, [say("elements.updated", name=name)])
    if handle.key != node.inputs[0].key:
        element.sentences.append(_change(name, write, index))
        return element
    work_out(element, site, source)
    is_sliced = node.has("optimizes") and "indices" in node.definition.inputs
    if is_sliced and (whole := _whole_gradient(computation, site)):
        # Slices have no name or step of their own. The gradient's element is their sum, and tells of each.
        slices = source(list(node.definition.inputs).index("grad"))
        total = Read(whole, np.array([flat(index, new.shape)]))
        element.operands = [total if each.source is slices else each for each in element.operands]
    slots = {each.handle.key: each for each in computation.results.writes[node] if node.has("optimizes")}
    for position, each in enumerate(node.inputs):
        if position and each.key in slots:
            element.sentences.append(_change(node.definition.input_name(position), slots[each.key], index))
    return element


def _renamed(source: NumberSource, label: str) -> NumberSource:
    """It keeps the name that the optimizer's rule has for it when one of its own elements is opened."""
    renamed: NumberSource = source._replace(
        name=partial(subscripted, label), element=lambda index: replace(source.element(index), source=renamed)
    )
    return renamed


def _whole_gradient(computation: Computation, site: Site) -> NumberSource | None:
    position = list(site.node.definition.inputs).index("grad")
    return _gradient(computation, site.node.inputs[0], site.inputs[position], as_slices=True)


def _gradient(
    computation: Computation, handle: Tensor, given: Numbers, *, as_slices: bool = False
) -> NumberSource | None:
    """The variable's gradient, if that is what the optimizer was given, and not a clipped one, say."""
    for backward in reversed(computation.results.passes):
        total = backward.totals.get(handle.key)
        forms = [total, *([total.slices.values] if as_slices and isinstance(total, SlicedGradient) else [])]
        arrays = (computation.results.value(each) for each in forms if each is not None)
        if any(each is not None and np.array_equal(each, given, equal_nan=True) for each in arrays):
            return gradient_source(*computation.gradients(backward, handle))
    return None


def _change(name: str, write: Write, index: Index) -> str:
    before, new = array_in(write.old), np.asarray(np.asarray(write.new)[index])
    old = new if before is None else np.asarray(before[index])
    digits = digits_apart(old, new)
    return say("elements.slot", name=name, old=number(old, digits), new=number(new, digits))
