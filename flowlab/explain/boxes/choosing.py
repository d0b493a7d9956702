"""Which spans are worth a box. One around everything, around one op, or around just another box is no help."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from flowlab.explain.boxes.parts import MOST_NESTED
from flowlab.explain.boxes.paths import Path
from flowlab.explain.boxes.spans import Span
from flowlab.explain.outline.units import Outline, Unit, is_working

FEWEST_SINGLE_TURNS = 4  # A shorter loop of one op a turn reads best as a plain chain.


@dataclass(eq=False)
class Candidate:
    """A span at one place. `spans` are those that its box stands for, outermost first: none if it gets no box."""

    span: Span
    inside: dict[Span, "Candidate"] = field(default_factory=dict)
    size: int = 0  # How many ops of the forward pass it holds.
    weights: set[int] = field(default_factory=set)  # The keys of the variables they read, scalars apart.
    makes_variables: bool = False  # If so, even one op is a layer.
    spans: list[Span] = field(default_factory=list)

    @property
    def working(self) -> list["Candidate"]:
        return [each for each in self.inside.values() if each.size]

    def same_size(self) -> Iterator["Candidate"]:
        """This one, then each inside it that holds all the same ops."""
        each: Candidate | None = self
        while each is not None:
            yield each
            each = next((inner for inner in each.working if inner.size == self.size), None)


def choose(paths: Mapping[Unit, Path], outline: Outline) -> dict[Unit, list[Candidate]]:
    """For each unit, those around it that get a box."""
    top = Candidate(Span("body"))
    around: dict[Unit, list[Candidate]] = {}
    for unit, path in paths.items():
        around[unit] = [here := top]
        for span in path:
            here = here.inside.get(span) or here.inside.setdefault(span, Candidate(span))
            around[unit].append(here)
        if unit.role == "variable" and unit.main is not None and unit.main.call is unit.call:
            for each in around[unit]:
                each.makes_variables = True
        if is_working(unit):
            read = (outline.edge(tensor) for tensor in unit.inputs)
            weights = [each.key for each in read if each.variable is not None and each.dims]
            for each in around[unit]:
                each.size += 1
                each.weights.update(weights)
    for inner in top.inside.values():
        _settle(inner, top, 0)
    return {unit: [each for each in candidates if each.spans] for unit, candidates in around.items()}


def _settle(candidate: Candidate, outer: Candidate, depth: int, *, is_spared: bool = False) -> None:
    """`outer` is the nearest one around it that has a box, or the whole picture. A spared turn gets no box."""
    span = candidate.span
    spares_turns = span.kind == "loop" and not _shows_turns(candidate)
    if not (is_spared or spares_turns):
        if candidate.size == outer.size > 0 and _can_share(outer.spans, span):
            outer.spans.append(span)
        elif span.kind in ("scope", "body") or (depth < MOST_NESTED and _is_help(candidate, outer)):
            candidate.spans, outer, depth = [span], candidate, depth + 1
    for inner in candidate.inside.values():
        is_spared = inner.span.kind == "turn" and (spares_turns or depth >= MOST_NESTED)
        _settle(inner, outer, depth, is_spared=is_spared)


def _is_help(candidate: Candidate, outer: Candidate) -> bool:
    if candidate.span.kind in ("loop", "turn") or not candidate.size:
        return candidate.size > 0
    same = list(candidate.same_size())
    last = same[-1]
    if candidate.size == outer.size and outer.span.kind == "body":
        # Around everything, it only lends its name to a loop, or is a layer by itself.
        if last.span.kind == "loop":
            is_innermost = not any(each.span.kind in ("call", "layer") for each in same[1:])
            return is_innermost and _shows_turns(last)
        layers = [each for each in same if each.span.kind == "layer"]
        return layers[-1:] == [candidate] and not last.working
    if any(each.span.kind == "layer" for each in same):
        return True
    return candidate.size > 1 or candidate.makes_variables


def _can_share(spans: list[Span], inner: Span) -> bool:
    """Whether a box can also stand for a span that holds the same ops."""
    kinds = {span.kind for span in spans}
    if not spans or inner.kind in ("body", "turn") or kinds & {"body", "loop"}:
        return False
    if inner.kind == "loop":
        # A Keras layer keeps a face of its own, with its shape and its parameters.
        return "turn" not in kinds and not any(span.is_keras_layer for span in spans)
    is_named = inner.kind == "scope" or bool(inner.enclosure and inner.enclosure.is_named)
    return not (is_named and "scope" in kinds)


def _shows_turns(loop: Candidate) -> bool:
    """A loop that only goes through a list of layers, or of scopes, shows those instead."""
    turns = [each for each in loop.working if each.span.kind == "turn"]
    if loop.span.holder is not None:
        return True
    if len(turns) < (FEWEST_SINGLE_TURNS if loop.size == len(turns) else 2):
        return False
    uses = Counter(key for turn in turns for key in turn.weights)
    if any(count > 1 for count in uses.values()):
        return True
    kinds = "scope", "layer", *(["call"] if uses else [])
    return not all(any(each.span.kind in kinds for each in turn.same_size()) for turn in turns)
