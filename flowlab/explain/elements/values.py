"""One element of a value that a run computed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.element_rule import Numbers, Site, Working, flat, mask_of
from flowlab.engine.nodes import Node
from flowlab.engine.primitives import CONST
from flowlab.engine.tensors import Tensor
from flowlab.explain.elements.computation import Computation, Index, rule_of
from flowlab.explain.elements.element import Element, NumberSource, Products, Read
from flowlab.explain.elements.equations import WrittenEquation, adds_up, written, written_sum
from flowlab.explain.naming.names import called
from flowlab.explain.places import is_row, original_tensor, place_of
from flowlab.explain.runs.rerunning import unobserved
from flowlab.explain.wording import code, filled
from flowlab.messages import say
from flowlab.ops.math.division import DIV_NO_NAN
from flowlab.ops.variables.access import READ
from flowlab.scene.numbers import number

MOST_INNER = 12  # The elements inside one library call that are written out with its result.
MOST_GIVEN = 8  # The inputs of one library call that are named as what it reads.


def value_source(computation: Computation, tensor: Tensor, array: Numbers | None = None) -> NumberSource:
    array = computation.array(tensor) if array is None else array
    assert array is not None
    element = partial(value_element, computation, tensor, array=array)
    return NumberSource(tensor, array, partial(computation.name, tensor), element)


def operand_sources(computation: Computation, site: Site) -> Callable[[int], NumberSource]:
    """The source for each of a node's inputs, by position."""
    inputs = site.node.inputs
    return cache(lambda at: value_source(computation, computation.origin(inputs[at]), site.inputs[at]))


def value_element(
    computation: Computation,
    tensor: Tensor,
    index: Index,
    array: Numbers | None = None,
    told: set[tuple[int, Index]] | None = None,
) -> Element:
    """The tensor must have a value, and the index must lie in it. `told` are its call's elements so far."""
    source, origin = value_source(computation, tensor, array), computation.origin(tensor)
    shape, node = source.array.shape, computation.maker(origin)
    at = int(flat(index, shape))

    def marked(earlier: Tensor) -> Numbers | None:
        marks = {tensor.key: mask_of(shape, at)}
        return computation.marked(marks, earlier) if tensor.variable is None else marks.get(earlier.key)

    element = Element(computation, source, index, marked, node)
    if computation.name(origin) != computation.name(tensor):
        element.sentences.append(say("elements.handed_on", read=code(computation.name(origin, index))))
    if node is None or node.definition in (CONST, READ):
        element.sentences.append(_given(computation, origin, node))
        return element
    site = computation.site(node, [each.key for each in node.outputs].index(origin.key))
    work_out(element, site, operand_sources(computation, site))
    _open_call(element, site, set() if told is None else told)
    element.outside = lambda: _read_by_call(element, node)
    return element


def work_out(element: Element, site: Site, source: Callable[[int], NumberSource]) -> None:
    """Fill an element in, by the rule of the op that made it."""
    node, rule, at = site.node, rule_of(site.node), int(flat(element.index, site.out.shape))
    if not rule.is_certain(site):
        element.sentences.append(say("elements.unseen"))
        return
    with unobserved():
        working, masks = rule.working(site, at), rule.reads(site, mask_of(site.out.shape, at))
    arrays = ((x, mask) for x, mask in enumerate(masks) if node.inputs[x].dtype is not dtypes.variant)
    reads = {x: Read(source(x), np.flatnonzero(mask)) for x, mask in arrays if mask is not None}
    computation = element.computation
    element.operands = [x for at, x in reads.items() if x.at.size and not _is_setting(computation, node, at)]
    if working is None:
        formula = filled(node.definition.formula, node, computation.name) or node.type
        element.sentences.append(say("elements.only_formula", type=node.type, formula=formula))
        element.operands = [] if node.definition.elements is None else element.operands
        return
    facts = spoken(working.facts)
    if working.copied:
        element.copied = Read(source(working.copied[0]), np.asarray(working.copied[1]))
        facts["read"] = element.copied.words
    if working.winners:
        element.winners = Read(source(working.winners[0]), working.winners[1])
        facts["read"] = element.winners.words
    element.sentences += [say(working.sentence, **facts)] if working.sentence else []
    element.sentences += [say(working.note[0], count=working.note[1])] if working.note else []
    if site.out.dtype.kind in "iufc":
        element.products = [Products.of(each, source) for each in working.products]
    if element.products:
        terms = np.concatenate([each.terms.ravel() for each in element.products])
        terms = terms if working.divisor == 1 else terms / working.divisor
        element.addends = terms if adds_up(terms, element.value) else None
    element.write = lambda: _equations(element, node, working)


def spoken(facts: Mapping[str, Any]) -> dict[str, Any]:
    return {name: number(x) if isinstance(x, float | np.floating) else x for name, x in facts.items()}


def _equations(element: Element, node: Node, working: Working) -> list[WrittenEquation]:
    lines = [written(each, node.attrs) for each in working.lines]
    if element.products:
        lines.append(written_sum([x.addends for x in element.products], element.value, working.divisor))
    return lines


def _given(computation: Computation, tensor: Tensor, node: Node | None) -> str:
    """Why nothing computed it."""
    results = computation.results
    if node is not None and node.definition is CONST:
        return say("elements.constant")
    if results.is_fed(tensor) and not (results.function and tensor.variable is not None):
        return say("elements.argument" if results.function else "elements.fed")
    if node is None and tensor.variable is None:
        return say("elements.from_outside")
    is_changed = tensor.variable is not None and results.written(tensor) is not None
    return say("elements.variable_changed" if is_changed else "elements.variable")


def _is_setting(computation: Computation, node: Node, position: int) -> bool:
    """Whether an input is a shape or an axis that the call wrote down for itself."""
    tensor, maker = node.inputs[position], computation.maker(node.inputs[position])
    is_index = not node.definition.constraints(len(node.inputs))[position].tied and tensor.dtype.is_integer
    return is_index and (tensor.call is node.call or (maker is not None and maker.call is node.call))


def _open_call(element: Element, site: Site, told: set[tuple[int, Index]]) -> None:
    """A library call may be several nodes. Those that lead to the element one by one are part of its account."""
    computation, node, inner = element.computation, site.node, dict[int, Element]()
    for read in element.operands:
        tensor = read.source.tensor
        which = tensor.key, read.first
        is_new = read.at.size == 1 and which not in told
        if is_new and len(told) < MOST_INNER and _is_on_the_way(computation, tensor, node):
            told.add(which)
            inner[tensor.key] = value_element(computation, tensor, which[1], None, told)
    element.inner = list(inner.values())
    is_result = computation.outlined.outline.is_result(original_tensor(node.outputs[0]))
    if called(node.call) == "dropout" and node.has("multiplies") and is_result:
        is_kept = np.broadcast_to(site.inputs[1], site.out.shape)[element.index]
        element.sentences.append(say("elements.kept" if is_kept else "elements.dropped"))
    if element.copied and (moved := inner.get(element.copied.source.tensor.key)):
        kept = {name: vars(element)[name] for name in ("source", "index", "marked")}
        vars(element).update(vars(moved) | kept)  # The call only moved it into place.
    elif element.addends is not None and inner:
        opened = np.concatenate([_opened_terms(each, inner) for each in element.products])
        element.addends = opened if adds_up(opened, element.value) else element.addends
    elif (node.has("divides") or node.definition is DIV_NO_NAN) and len(site.inputs) == 2:
        total = inner.get(node.inputs[0].key)  # A loss's mean is a sum, and then a division.
        if total and total.addends is not None and site.inputs[1].size == 1 and site.inputs[1].any():
            shares = total.addends / site.inputs[1].item()
            element.addends = shares if adds_up(shares, element.value) else None


def _is_on_the_way(computation: Computation, tensor: Tensor, user: Node) -> bool:
    """Whether the user's own call computed it from something that it was given, and not from literals alone."""
    first = next(_given_to_call(computation, [tensor], user), None)
    return first is not None and first is not tensor


def _given_to_call(computation: Computation, tensors: Sequence[Tensor], user: Node) -> Iterator[Tensor]:
    """What some tensors come from outside the user's call, short of literals and of shapes."""
    waiting, seen = list(reversed(tensors)), {each.key for each in tensors}
    while waiting:
        each = waiting.pop()
        maker = computation.maker(each)
        is_turns_input = maker is not None and is_row(maker) and maker is not user
        is_own = maker is not None and maker.call is user.call and place_of(maker) == place_of(user)
        if maker is None or maker.definition is READ or is_turns_input or not is_own:
            if not computation.is_literal(each):
                yield each
        elif not maker.has("measures"):
            waiting += [x for x in reversed(maker.inputs) if x.key not in seen]
            seen.update(x.key for x in maker.inputs)


def _read_by_call(element: Element, node: Node) -> list[Read]:
    """What it reads of the tensors that the learner sees. Of too many, only what the node itself reads."""
    computation, own = element.computation, [each.source.tensor for each in element.operands]
    given = list(islice(_given_to_call(computation, own, node), MOST_GIVEN + 1))
    if len(given) > MOST_GIVEN or (not element.inner and {x.key for x in given} <= {x.key for x in own}):
        return element.operands
    # Only the call is gone back through, as one of its inputs may have been made from another.
    shape, ends = element.source.array.shape, {each.key for each in given}
    marks = {element.source.tensor.key: mask_of(shape, flat(element.index, shape))}
    masks = ((x, computation.marked(marks, x, ends=ends)) for x in given if computation.array(x) is not None)
    return [Read(value_source(computation, x), np.flatnonzero(mask)) for x, mask in masks if mask is not None]


def _opened_terms(products: Products, inner: Mapping[int, Element]) -> Numbers:
    """A term that is itself a sum gives way to its own terms, as the product of a dense layer does."""
    (first, *others) = products.columns
    part = inner.get(first.read.source.tensor.key) if first.read and not others else None
    if part is None or part.addends is None:
        return products.terms.ravel()
    return -part.addends if products.negated else part.addends
