"""Which stints are worth a box. One around everything, around one op, or around just another box is no help."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from flowlab.explain.boxes.parts import MOST_NESTED
from flowlab.explain.boxes.paths import StintPath
from flowlab.explain.boxes.stints import Stint
from flowlab.explain.outline.units import Outline, Unit, is_working

FEWEST_SINGLE_TURNS = 4  # A shorter loop of one op a turn reads best as a plain chain.


@dataclass(eq=False)
class Candidate:
    """A stint at one place. `stints` are those that its box stands for, outermost first: none if it gets no box."""

    stint: Stint
    inside: dict[Stint, "Candidate"] = field(default_factory=dict)
    size: int = 0  # How many ops of the forward pass it holds.
    weights: set[int] = field(default_factory=set)  # The keys of the variables they read, scalars apart.
    makes_variables: bool = False  # If so, even one op is a layer.
    stints: list[Stint] = field(default_factory=list)

    @property
    def working(self) -> list["Candidate"]:
        return [each for each in self.inside.values() if each.size]

    def same_size(self) -> Iterator["Candidate"]:
        """This one, then each inside it that holds all the same ops."""
        each: Candidate | None = self
        while each is not None:
            yield each
            each = next((inner for inner in each.working if inner.size == self.size), None)


def choose(paths: Mapping[Unit, StintPath], outline: Outline) -> dict[Unit, list[Candidate]]:
    """For each unit, those around it that get a box."""
    top = Candidate(Stint("body"))
    around: dict[Unit, list[Candidate]] = {}
    for unit, path in paths.items():
        around[unit] = [here := top]
        for stint in path:
            here = here.inside.get(stint) or here.inside.setdefault(stint, Candidate(stint))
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
    return {unit: [each for each in candidates if each.stints] for unit, candidates in around.items()}


def _settle(candidate: Candidate, outer: Candidate, depth: int, *, is_spared: bool = False) -> None:
    """`outer` is the nearest one around it that has a box, or the whole picture. A spared turn gets no box."""
    stint = candidate.stint
    spares_turns = stint.kind == "loop" and not _shows_turns(candidate)
    if not (is_spared or spares_turns):
        if candidate.size == outer.size > 0 and _can_share(outer.stints, stint):
            outer.stints.append(stint)
        elif stint.kind in ("scope", "body") or (depth < MOST_NESTED and _is_help(candidate, outer)):
            candidate.stints, outer, depth = [stint], candidate, depth + 1
    for inner in candidate.inside.values():
        is_spared = inner.stint.kind == "turn" and (spares_turns or depth >= MOST_NESTED)
        _settle(inner, outer, depth, is_spared=is_spared)


def _is_help(candidate: Candidate, outer: Candidate) -> bool:
    if candidate.stint.kind in ("loop", "turn") or not candidate.size:
        return candidate.size > 0
    same = list(candidate.same_size())
    last = same[-1]
    if candidate.size == outer.size and outer.stint.kind == "body":
        # Around everything, it only lends its name to a loop, or is a layer by itself.
        if last.stint.kind == "loop":
            is_innermost = not any(each.stint.kind in ("call", "layer") for each in same[1:])
            return is_innermost and _shows_turns(last)
        layers = [each for each in same if each.stint.kind == "layer"]
        return layers[-1:] == [candidate] and not last.working
    if any(each.stint.kind == "layer" for each in same):
        return True
    return candidate.size > 1 or candidate.makes_variables


def _can_share(stints: list[Stint], inner: Stint) -> bool:
    """Whether a box can also stand for a stint that holds the same ops."""
    kinds = {stint.kind for stint in stints}
    if not stints or inner.kind in ("body", "turn") or kinds & {"body", "loop"}:
        return False
    if inner.kind == "loop":
        # A Keras layer keeps a face of its own, with its shape and its parameters.
        return "turn" not in kinds and not any(stint.is_keras_layer for stint in stints)
    is_named = inner.kind == "scope" or bool(inner.enclosure and inner.enclosure.is_named)
    return not (is_named and "scope" in kinds)


def _shows_turns(loop: Candidate) -> bool:
    """A loop that only goes through a list of layers, or of scopes, shows those instead."""
    turns = [each for each in loop.working if each.stint.kind == "turn"]
    if loop.stint.holder is not None:
        return True
    if len(turns) < (FEWEST_SINGLE_TURNS if loop.size == len(turns) else 2):
        return False
    uses = Counter(key for turn in turns for key in turn.weights)
    if any(count > 1 for count in uses.values()):
        return True
    kinds = "scope", "layer", *(["call"] if uses else [])
    return not all(any(each.stint.kind in kinds for each in turn.same_size()) for turn in turns)
