"""One element of a gradient: a share from each use of the tensor, each a sum of local derivative × upstream."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from flowlab.engine.backward import Backward
from flowlab.engine.element_rule import Numbers, Route, flat, mask_of, picked
from flowlab.engine.gradient_rules import gradient_formula
from flowlab.engine.nodes import Node
from flowlab.engine.slices import SlicedGradient
from flowlab.engine.tensors import Tensor
from flowlab.explain.elements.computation import Gradients, Index, Marks, Use, rule_of
from flowlab.explain.elements.element import Element, FactorColumn, NumberSource, Products, Read
from flowlab.explain.elements.equations import (
    Addends,
    WrittenEquation,
    adds_up,
    largest,
    written_sum,
    written_total,
)
from flowlab.explain.elements.values import operand_sources, spoken
from flowlab.explain.outline.ownership import is_handed_on
from flowlab.explain.runs.rerunning import unobserved
from flowlab.explain.runs.results import seeds_of
from flowlab.explain.wording import filled
from flowlab.messages import say
from flowlab.ops.slopes import Slope
from flowlab.ops.variables.access import READ


def gradient_source(gradients: Gradients, tensor: Tensor) -> NumberSource:
    array, element = gradients.total(tensor), partial(gradient_element, gradients, tensor)
    assert array is not None
    return NumberSource(tensor, array, partial(gradients.name, tensor), element, gradients)


def gradient_element(
    gradients: Gradients, tensor: Tensor, index: Index, only: Sequence[Use] | None = None
) -> Element:
    """The tensor must have a gradient. Given `only` some uses, it is the sum of just their shares."""
    source = gradient_source(gradients, tensor)
    at = int(flat(index, source.array.shape))
    if only is not None:
        source = source._replace(array=gradients.summed(*only))
    is_idle, computation = gradients.is_idle and not source.array.any(), gradients.computation
    starts, uses = ([], []) if is_idle else ([], only) if only is not None else arrivals_at(gradients, tensor)
    shares = [_seed(gradients, each, at) for each in starts] + [_products(gradients, use, at) for use in uses]

    def marked(earlier: Tensor) -> Numbers | None:
        marks = computation.conditions_after(tensor)
        if is_idle or (earlier.dtype.is_floating and not any(each.terms.size for each in shares)):
            return computation.marked(marks, earlier)  # Nothing read it.
        backward, sites = gradients.with_nodes
        return computation.marked(marks | _marks(gradients, backward, tensor, at), earlier, sites)

    element = Element(computation, source, index, marked, products=shares, addends=np.zeros(0))
    if is_idle:
        element.sentences.append(say("elements.idle", target=gradients.target))
        return element
    element.addends = np.concatenate([each.terms.ravel() for each in shares])
    if not adds_up(element.addends, element.value):  # As where a share of 1e38 and another overflow.
        element.addends = np.asarray([element.value])
    shown = [shares[each] for each in largest(np.array([each.share for each in shares]))]
    element.operands = [x.read for each in shown for x in each.columns if x.read and x.read.at.size]
    element.winners = next((each.winners for each in shares if each.winners), None)
    element.sentences = list(dict.fromkeys(each.sentence for each in shown if each.sentence))
    if len(shares) > 1:
        element.sentences.insert(0, say("elements.shares", count=len(shares)))
    element.write = lambda: list(_equations(element, shown))
    return element


def arrivals_at(gradients: Gradients, tensor: Tensor) -> tuple[list[Tensor], list[Use]]:
    """The seeds and the uses that its gradient comes from, looking through reads and the edges of subgraphs."""
    seeds, uses, waiting = [], [], [tensor]
    while waiting:
        each = waiting.pop()
        seeds += seeds_of(gradients.backward, each)
        for visit, position in gradients.uses.get(each.key, ()):
            if visit.node.definition is READ or is_handed_on(visit.node):
                waiting.append(visit.node.outputs[0])
            else:
                uses.append((visit, position))
    return seeds, sorted(uses, key=lambda use: gradients.order[use[0].node])


def _seed(gradients: Gradients, seed: Tensor, at: int) -> Products:
    array = gradients.array(seed)
    assert array is not None
    share, sentence = array.flat[at], say("elements.seed", target=gradients.target)
    return Products(
        [FactorColumn(np.array([share]))], share=share, label=say("elements.start"), sentence=sentence
    )


def _products(gradients: Gradients, use: Use, at: int) -> Products:
    (visit, position), share = use, gradients.summed(use).flat[at]
    node, computation = visit.node, gradients.computation
    parts = [_through(gradients, use, which, at) for which, g in enumerate(visit.upstreams) if g is not None]
    useful = [each for each in parts if each is None or each.terms.size] or parts[:1]
    products = useful[0] if len(useful) == 1 else None
    if products is None or not adds_up(products.terms, share):
        formula = filled(_formula(node, position), node, computation.name)
        sentence = say("elements.only_gradient_formula", type=node.type, formula=formula)
        products = Products([FactorColumn(np.array([share]), formula=formula)], sentence=sentence)
    products.node, products.position, products.share = node, position, share
    products.label = say("elements.through", name=computation.name(node.outputs[0]))
    return products


def _through(gradients: Gradients, use: Use, which: int, at: int) -> Products | None:
    """The terms that come back from one of a node's outputs."""
    (visit, position), computation = use, gradients.computation
    node, site = visit.node, computation.site(visit.node, which)
    lacking = [at for at, each in enumerate(node.inputs) if computation.operand(node, each) is None]
    if gradients.total(node.outputs[which]) is None or set(lacking) - {position}:
        return None
    upstream = gradient_source(gradients, node.outputs[which])
    inputs = _shaped(site.inputs, position, gradients.summed(use))
    site = site._replace(inputs=inputs, outputs=_shaped(site.outputs, which, upstream.array))
    with unobserved():
        route = rule_of(node).route(site, position, at)
    if route is None:
        return None
    source = operand_sources(computation, site)
    arriving = FactorColumn(picked(upstream.array, route.outputs), Read(upstream, route.outputs))
    products = Products.of(route.local, source, arriving)
    named = partial(filled, node=node, spell=computation.name)
    products.columns = [each._replace(formula=named(each.formula)) for each in products.columns]
    products.sentence = _sentence(route, products)
    if route.winners is not None:
        products.winners = Read(source(position), route.winners)
    if route.by_example and len(products.terms) > 1:
        products.by_example = products.terms.reshape(len(products.terms), -1).sum(1)
    return products


def _shaped(values: Sequence[Numbers], which: int, gradient: Numbers) -> list[Numbers]:
    """A value that the run had no need of is still of its gradient's shape."""
    lacks = values[which].shape != gradient.shape
    return [np.zeros_like(gradient) if lacks and at == which else x for at, x in enumerate(values)]


def _sentence(route: Route, products: Products) -> str:
    if route.sentence:
        return say(route.sentence, **{"count": route.outputs.size, **spoken(route.facts)})
    formulas = [each.formula for each in products.columns if each.formula]
    return say("elements.local", formula=formulas[0]) if formulas else ""


def _formula(node: Node, position: int) -> str:
    rules, formula = node.definition.gradient, gradient_formula(node, position)
    is_local = isinstance(rules, list) and isinstance(rules[position], Slope)
    return f"{{g}} × ({formula})" if is_local else formula or node.type


def _equations(element: Element, shown: Sequence[Products]) -> Iterator[WrittenEquation]:
    is_alone = len(element.products) == 1
    for each in shown:
        label = "" if is_alone else each.label
        if each.by_example is None:
            yield written_sum([each.addends], each.share, label=label)
            continue
        example = int(np.abs(each.by_example).argmax())
        own = Addends([column.values[example] for column in each.columns])
        yield written_sum([own], each.by_example[example], label=say("elements.example", number=example))
        yield written_total(each.by_example, each.share, label or say("elements.examples"))
    if not is_alone:
        yield written_total(np.array([each.share for each in element.products]), element.value)


def _marks(gradients: Gradients, backward: Backward, tensor: Tensor, at: int) -> Marks:
    """One element of a gradient, among the tensors that hold it. Slices hold it once for each look-up."""
    total, array = backward.totals[tensor.key], gradients.total(tensor)
    assert array is not None
    mask = mask_of(array.shape, at)
    if not isinstance(total, SlicedGradient):
        return {total.key: mask}
    original = gradients.backward.totals[tensor.key]
    assert isinstance(original, SlicedGradient)
    rows = gradients.array(original.slices.indices)
    assert rows is not None
    return {total.slices.values.key: mask[rows], total.slices.indices.key: np.ones(rows.shape, bool)}
