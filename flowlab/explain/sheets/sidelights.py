"""Why the gradient from upstream is mostly 0, where a max pool further on is the cause."""

from dataclasses import replace

import numpy as np

from flowlab.engine.element_rule import unflat
from flowlab.explain.elements.element import Element, Products
from flowlab.explain.runs.rerunning import unobserved
from flowlab.explain.sheets.gradient_rows import is_brief, routing
from flowlab.explain.sheets.grids import Cutter, GridRow, scaled
from flowlab.messages import say
from flowlab.ops.element_rules.probing import pulled
from flowlab.scene.sheets import Grid, Sidelight
from flowlab.scene.slices import cut


def why_sparse(row: GridRow, cutter: Cutter) -> Sidelight | None:
    """With grids where they are small; otherwise in words alone."""
    upstream = next((each for each in row if isinstance(each, Grid) and each.name == "G"), None)
    if upstream is None or upstream.subject is None or not upstream.axes.is_image:
        return None
    matrix = upstream.matrix
    if not 0 < np.count_nonzero(matrix) < matrix.size / 2:
        return None
    free = iter(unflat(int(np.abs(matrix).argmax()), matrix.shape))
    index = tuple(next(free) if at is None else at for at in upstream.index)
    element = cutter.subjects[upstream.subject].source.element(index)
    for _ in range(2):  # An activation may lie between.
        (products, *others), arriving = element.products, element.products[0].columns[-1].read
        if others or arriving is None:
            return None
        if products.winners is not None and arriving.source.array.ndim == len(index):
            return _pooled(element, products, cutter)
        if arriving.source.array.shape != upstream.array.shape or arriving.at.size != 1:
            return None
        element = arriving.source.element(index)
    return None


def _pooled(element: Element, products: Products, cutter: Cutter) -> Sidelight:
    node, winners, arriving = products.node, products.winners, products.columns[-1].read
    assert node is not None and winners is not None and arriving is not None  # noqa: PT018
    title = say("sheets.why_sparse", name=element.computation.name(node.outputs[0]))
    values = cutter.plain(cutter.subjects.of(winners.source), element.index, note=say("sheets.winners"))
    if not is_brief(values.matrix):
        return Sidelight(title, ())
    with unobserved():
        won = pulled(element.computation.site(node), np.ones_like(arriving.source.array), [0])[0] != 0
    rings = cut(won, values.index)
    pooled = replace(cutter.operand(arriving), read=None)
    routed = cutter.plain(cutter.subjects.of(element.source), element.index, winners=rings)
    return Sidelight(title, scaled([*routing(replace(values, winners=rings), pooled), routed]))
