"""Mistakes in how a dataset is put together."""

import ast
import inspect
import re
from collections.abc import Iterator, Sequence

import numpy as np

from flowlab.data import ops
from flowlab.engine.context import context
from flowlab.engine.nodes import Node
from flowlab.engine.origins.calls import Call
from flowlab.engine.planner import ancestors
from flowlab.engine.static_values import constant_value
from flowlab.engine.values import Value
from flowlab.explain.naming.names import called, own_sites
from flowlab.explain.naming.source import written_at
from flowlab.explain.naming.targets import target_of
from flowlab.messages import say
from flowlab.mistakes import reading, when
from flowlab.mistakes.clues import clue
from flowlab.mistakes.links import BATCHES, Link, length_of
from flowlab.mistakes.silent import functions
from flowlab.mistakes.warning import warn

_A_PEEK = 10  # So few elements, kept under no name, are a look at the data and no split of it.
_FEWEST_OF_A_CLASS = 20
_LABELS = re.compile(r"label|target|answer|레이블|정답", re.IGNORECASE)
_Y = re.compile(r"(?<![a-z])ys?(?![a-z])", re.IGNORECASE)
_AUGMENTING = re.compile(r"random_(flip|crop|brightness|contrast|hue|saturation)")


@when.dataset_made
def check_split(part: Link) -> None:
    """Two parts of one dataset, each of which sees it in an order of its own."""
    if part.definition not in (ops.TAKE, ops.SKIP, ops.SHARD, ops.FILTER) or not part.sources:
        return
    whole = part.sources[0]
    shuffle = whole.reshuffler(until=[ops.REPEAT])
    if shuffle is None or (cut := _cut(part, whole)) is None:
        return
    rule, side = cut
    sides = whole.notes.setdefault(rule, {})
    other = next((call for each, call in sides.items() if each != side), None)
    sides[side] = part.call
    if other is not None:
        is_files = called(shuffle.call) == "list_files"
        text = say("data_warnings.split_of_files" if is_files else "data_warnings.split", whole=whole.name)
        warn("split", part.call, text, clue(shuffle.call, "shuffled") + clue(other, "other_part"))


def _cut(part: Link, whole: Link) -> tuple[object, object] | None:
    """What the parts of one split have in common, and what tells them apart."""
    if part.definition is ops.FILTER:
        is_numbered = whole.definition is ops.ZIP and called(whole.call) == "enumerate"
        function = part.attrs["function"]
        used = {x for op in ancestors([function.results[0].op]) for x in op.inputs}
        by_number = is_numbered and used & set(function.parameters) == {function.parameters[0]}
        return ("by number", function) if by_number else None
    if part.count is None or part.count <= 0:
        return None
    if part.definition is ops.SHARD:
        index = constant_value(part.inputs[2])
        return None if index is None else (("shards", part.count), int(index))
    return (("at", part.count), part.definition) if part.count > _A_PEEK or _is_kept(part) else None


def _is_kept(link: Link) -> bool:
    """Whether it, or a longer pipeline that is written on to it, gets a name or is returned."""
    if not (here := reading.excerpt(link.call)):
        return target_of(own_sites(link.call)) is not None
    node = here.node
    for outer in here.around():
        if not isinstance(outer, ast.Attribute | ast.Tuple) and getattr(outer, "func", None) is not node:
            return isinstance(outer, ast.Assign | ast.Return)
        node = outer
    return False


@when.dataset_made
def check_zip(pairs: Link) -> None:
    if pairs.definition is ops.ZIP and called(pairs.call) == "zip":
        check_partners(pairs.sources, pairs.call)


def check_partners(parts: Sequence[Link], call: Call) -> None:
    """Examples and their labels, each in an order of its own. Two sets of pictures may well be, as for a GAN."""
    if len(parts) != 2:
        return
    orders = [list(_shuffles(part)) for part in parts]
    roots = [next(link for link in part.upstream() if not link.sources) for part in parts]
    if roots[0] is roots[1]:
        picked = [_picked(part) for part in parts]
        shuffle = parts[0].reshuffler()
        are_partners = shuffle is not None and None not in picked and picked[0] != picked[1]
    else:
        shuffle = next(iter(orders[0] + orders[1]), None)
        are_partners = not _are_alike(*orders) and _are_examples_and_labels(parts, roots)
    if are_partners and shuffle is not None:
        warn("partners", call, say("data_warnings.shuffled_apart"), clue(shuffle.call, "shuffled"))


def _shuffles(dataset: Link) -> Iterator[Link]:
    return (link for link in dataset.upstream() if link.definition is ops.SHUFFLE and link.count != 1)


def _are_alike(first: Sequence[Link], second: Sequence[Link]) -> bool:
    """Whether two pipelines' shuffles give one order, as they do from one seed."""
    settings = [[(x.attrs["seeds"], x.count, x.attrs["reshuffle"]) for x in each] for each in (first, second)]
    return settings[0] == settings[1] and all(seeds is not None for seeds, _, _ in settings[0])


def _picked(dataset: Link) -> frozenset[int] | None:
    """Which of an element's several components the nearest `map` keeps, if it drops some."""
    if (mapped := dataset.nearest(ops.MAP)) is None:
        return None
    function = mapped.attrs["function"]
    needed = set(ancestors(result.op for result in function.results))
    kept = frozenset(n for n, parameter in enumerate(function.parameters) if parameter.op in needed)
    return kept if 0 < len(kept) < len(function.parameters) else None


def _are_examples_and_labels(parts: Sequence[Link], roots: Sequence[Link]) -> bool:
    if any(root.definition is not ops.SLICES or not root.inputs[0].dims for root in roots):
        return False
    x, y = (root.inputs[0] for root in roots)
    assert x.dims and y.dims
    typed = (" ".join(map(ast.unparse, reading.excerpt(root.call).args)) for root in roots)
    first, second = (f"{part.name} {text}" for part, text in zip(parts, typed, strict=True))
    is_y = _Y.search(second) and not _Y.search(first) and len(y.dims) <= 2 and y.dims[1:] in ((), (1,))
    is_named = _LABELS.search(second) and not re.search("label|source|domain|src", first, re.IGNORECASE)
    is_classes = y.dtype.is_integer and len(y.dims) == 1 and x.dtype.is_floating and len(x.dims) > 1
    return x.dims[0] == y.dims[0] and bool(is_y or is_named or is_classes)


@when.dataset_made
def check_mapped(mapped: Link) -> None:
    """Python's random numbers in a function that is only ever traced."""
    if mapped.definition in (ops.MAP, ops.FILTER) and (method := called(mapped.call)) in ("map", "filter"):
        args, kwargs = context.arguments
        function = next(filter(callable, (*args[1:], *kwargs.values())), None)
        for name, call in functions.draws_of(function)[:1]:
            clues = clue(mapped.call, "traced")
            warn("side effect", call, say("data_warnings.draws_once", name=name, method=method), clues)


@when.dataset_made
def note_discarded(step: Link) -> None:
    """It is a mistake only once the program reads the dataset that was meant to change."""
    if step.sources and step.definition is not ops.ZIP and reading.is_discarded(own_sites(step.call)):
        source = step.sources[0]
        while source.sources and _is_inside(source, step):
            source = source.sources[0]
        source.notes["discarded"] = step.call


def _is_inside(source: Link, step: Link) -> bool:
    """Whether it is an earlier call of the same chain."""
    inner, outer = reading.excerpt(source.call), reading.excerpt(step.call)
    return bool(inner) and outer.node in (inner.node, *inner.around())


@when.dataset_made
def note_generator(source: Link) -> None:
    """`from_generator(lambda: made_already)` gives every pass the same Python generator."""
    if source.definition is ops.GENERATOR:
        match (here := reading.excerpt(source.call)).args:
            case [ast.Lambda(body=body), *_] if inspect.isgenerator(held := here.value(body)):
                source.notes["generator"] = ast.unparse(body), held


@when.pass_begins
def check_discarded(start: Node, dataset: Link) -> None:
    for link in dataset.upstream():
        if (call := link.notes.pop("discarded", None)) is not None:
            text = say("data_warnings.discarded", method=called(call), name=link.name)
            warn("never run", call, text, clue(start.call, "reads_dataset"))


@when.pass_begins
def check_generator(start: Node, dataset: Link) -> None:
    for link in dataset.upstream(until=[ops.CACHE]):
        name, generator = link.notes.get("generator", ("", None))
        if generator is not None and inspect.getgeneratorstate(generator) == inspect.GEN_CLOSED:
            text = say("data_warnings.spent_generator", name=name)
            warn("spent", link.call, text, clue(start.call, "reads_dataset"))


@when.pass_begins
def check_cache(start: Node, dataset: Link) -> None:
    """A cache that is read again and again, and holds what was meant to differ each time."""
    later = list(dataset.upstream(until=[ops.CACHE]))
    cache = dataset.nearest(ops.CACHE)
    if cache is None or not cache.sources:
        return
    kinds, earlier = {link.definition for link in later}, cache.sources[0]
    # Passes from different lines may well be meant to agree, as for labels and predictions.
    passes = cache.notes.setdefault("passes", [])
    passes.append(written_at(start.call))
    if ops.REPEAT not in kinds and passes.count(passes[-1]) < 2:
        return
    if re.search("val|test|dev", dataset.name, re.IGNORECASE):
        return
    mapped = next((link for link in earlier.upstream() if _augments(link)), None)
    shuffle = earlier.reshuffler() if kinds <= {ops.REPEAT, ops.PREFETCH, ops.MAP, *BATCHES} else None
    if mapped is not None:
        warn("cached", cache.call, say("data_warnings.cached_draws"), clue(mapped.call, "traced"))
    elif shuffle is not None and called(shuffle.call) == "shuffle":
        warn("cached", cache.call, say("data_warnings.cached_order"), clue(shuffle.call, "shuffled"))


def _augments(link: Link) -> bool:
    """Other random numbers may be the data itself, drawn once on purpose."""
    function = link.attrs["function"] if link.definition is ops.MAP else None
    words = [function.name, *(called(op.call) for op in function.operations)] if function else []
    return any(map(_AUGMENTING.match, words))


@when.pass_begins
def check_mixing(start: Node, dataset: Link) -> None:
    """Examples that are stored class by class, and a shuffle that cannot mix the classes."""
    in_order = ops.MAP, ops.PREFETCH, ops.REPEAT, ops.CACHE
    chain = [link for link in dataset.upstream() if link.definition not in in_order]
    batches, shuffles = ([x for x in chain if x.definition in kinds] for kinds in (BATCHES, [ops.SHUFFLE]))
    if len(chain) != 3 or len(batches) != 1 or len(shuffles) != 1 or chain[-1].definition is not ops.SLICES:
        return
    (batch,), (shuffle,), source = batches, shuffles, chain[-1]
    fewest = _smallest_sorted_class(constant_value(source.inputs[-1])) if len(source.inputs) > 1 else 0
    if fewest < _FEWEST_OF_A_CLASS or not 1 < (batch.count or 0) <= fewest:
        return
    if chain[0] is shuffle:
        warn("unmixed", shuffle.call, say("data_warnings.shuffled_batches", name=source.name))
    elif shuffle.count is not None and 2 * shuffle.count <= fewest:
        facts = {"name": source.name, "size": shuffle.count, "whole": length_of(shuffle.inputs[0])}
        if facts["whole"] == (source.inputs[-1].dims or [None])[0]:
            warn("unmixed", shuffle.call, say("data_warnings.small_buffer", **facts))


def _smallest_sorted_class(labels: Value | None) -> int:
    """How many examples the smallest class has, if each class's examples stand together. Otherwise 0."""
    if labels is None or labels.dtype.kind not in "biuf" or labels.ndim > 2 or not labels.size:
        return 0
    rows = labels.reshape(len(labels), -1)
    starts = np.flatnonzero((rows[1:] != rows[:-1]).any(axis=1)) + 1
    fewest = int(np.diff([0, *starts, len(rows)]).min()) if 0 < len(starts) < len(rows) // 2 else 0
    return fewest if fewest and len(np.unique(rows[[0, *starts]], axis=0)) > len(starts) else 0


@when.pass_begins
def check_empty(start: Node, dataset: Link) -> None:
    """A count of examples, given to `skip` after `batch` has made it a count of batches."""
    skip = dataset.nearest(ops.SKIP, until=[ops.CONCATENATE])
    if skip is None or skip.count is None or (batch := skip.nearest(*BATCHES)) is None:
        return
    if 0 < (batches := length_of(skip.inputs[0])) < skip.count < length_of(batch.inputs[0]):
        facts = {"name": skip.name, "skipped": skip.count, "batches": batches}
        warn("empty", skip.call, say("data_warnings.skipped_batches", **facts), clue(batch.call, "batched"))
