"""Names that say which box a value is from: `h2` for a turn's `h`, and `fc1.w` for a layer's `self.w`."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence

from flowlab.engine.backward import Backward
from flowlab.engine.tensors import Tensor
from flowlab.explain.boxes.box import Box, Boxes
from flowlab.explain.boxes.titles import is_argument, with_counter
from flowlab.explain.naming.names import (
    Name,
    called,
    derivative,
    expression,
    is_pythons_step,
    name_of,
    naming,
)
from flowlab.explain.naming.targets import target_of
from flowlab.explain.outline.glyphs import function_of
from flowlab.explain.outline.units import Outline, Unit, is_working
from flowlab.explain.walks import grouped

_SELF = re.compile(r"\bself\.")
_NAMING_KINDS = "call", "layer", "loop", "scope"


def name_by_boxes(boxes: Boxes, units: Sequence[Unit], outline: Outline) -> None:
    """Tell repeated names apart. In the picture, where the box says the rest, a value keeps its short name."""
    owners = {each.key: (each, unit) for unit in units if unit.role != "parameter" for each in unit.outputs}
    names = {key: outline.naming(tensor) for key, (tensor, _) in owners.items()}
    counts = Counter(name.text for name in names.values())
    results = {box.outputs[-1].key: box for box in reversed([*boxes]) if _lends_name(box)}
    first_users = {outline.key(x): unit for unit in units[::-1] if is_working(unit) for x in unit.inputs}
    top = {key for key, (_, x) in owners.items() if _is_at_top(names[key], boxes.around(x), results.get(key))}
    outermost = Counter(names[key].text for key in top)
    prefixes: dict[int, list[str]] = {}
    short: dict[int, str] = {}
    for key, (tensor, unit) in owners.items():
        name, around = names[key], boxes.around(unit)
        if called(unit.call) == "__getitem__":
            outline.subscripts[unit] = _indexed(expression(unit.call), around)
        # Those inside boxes give way to the one name at the top.
        is_repeated = counts[name.text] > 1 and not (name.given and key in top and outermost[name.text] == 1)
        if key in results and (is_repeated or _says_nothing(name, results[key])):
            outside = around[: around.index(results[key])]
            # A recurrent layer's last `h` keeps its number.
            is_layer = any(stint.is_keras_layer for stint in results[key].stints)
            if not (name.given and any(box.kind == "turn" for box in (around if is_layer else outside))):
                name, around, is_repeated = Name(results[key].label, given=True), outside, True
        users = boxes.around(first_users[key]) if unit.role == "variable" and key in first_users else []
        used_in = [box for box in users if "layer" in (box.kind, *(stint.kind for stint in box.stints))]
        if used_in and (own := getattr(tensor.variable, "name_in_layer", "")):
            name = Name(f"self.{own}", given=True)
        is_attribute = bool(used_in) and name.text.startswith("self.")
        if not (is_repeated or is_attribute) or not (name.given or unit.is_part or unit.outputs[1:]):
            text = _indexed(name.text, around)
            names[key] = name._replace(text=text if name.given or not around else _SELF.sub("", text))
            short[key] = _within_layer(tensor, names[key].text, around)
            continue
        text = name.text.removeprefix("self.") if around or unit.role == "variable" else name.text
        names[key] = name._replace(text=_numbered(text, around, counts))
        short[key] = names[key].text if name.given else text
        prefixes[key] = [box.label for box in around if _is_prefix(box)]
        if not set(used_in) <= set(around):  # A shared weight lies outside the layers that use it.
            prefixes[key], short[key] = [box.stem for box in used_in], ""
        if is_attribute and prefixes[key]:
            names[key] = names[key]._replace(text=f"{prefixes[key].pop()}.{names[key].text}")
    _add_prefixes(names, prefixes)
    for key, (tensor, _) in owners.items():
        outline.rename(tensor, names[key]._replace(short="" if short[key] == names[key].text else short[key]))


def _is_at_top(name: Name, around: Sequence[Box], source: Box | None) -> bool:
    """Whether a value got its name outside every box, perhaps as the result of the call that is its `source`."""
    if not around or around[0] is not source:
        return not around
    targets = (target_of([stint.site]) for stint in around[0].stints if stint.site)
    return any(target and target.name == name.text for target in targets)


def _says_nothing(name: Name, source: Box) -> bool:
    """Whether a result has no name, or only that of the input: `x = self.fc1(x)`. A short formula says something."""
    if name.given:
        return any(is_argument(name.text, stint) for stint in source.stints)
    return source.kind == "layer" or name.text.isidentifier()


def _lends_name(box: Box) -> bool:
    return box.kind in ("call", "layer") and len(box.outputs) == 1


def _is_prefix(box: Box) -> bool:
    return box.kind in _NAMING_KINDS and " " not in box.label and not box.holds_gradients


def _indexed(text: str, around: Sequence[Box]) -> str:
    for variable, _, value in (box.label.partition(" = ") for box in around if box.kind == "turn"):
        text = with_counter(text, variable, int(value) if value else None)
    return text


def _numbered(name: str, around: Sequence[Box], taken: Counter[str]) -> str:
    """`h` in turn 2 is `h2`; but `h_2` if the learner has an `h0` of their own, and `h1_2` for their `h1`."""
    numbers = "_".join(str(box.turn) for box in around if box.kind == "turn")
    if not numbers or (indexed := _indexed(name, around)) != name:
        return indexed if numbers else name
    is_clear = name[-1].isalpha() and not any(f"{name}{digit}" in taken for digit in "012")
    return f"{name}{numbers}" if is_clear else f"{name}_{numbers}"


def _within_layer(tensor: Tensor, name: str, around: Sequence[Box]) -> str:
    """Inside its layer's box, `fc1/kernel` is just `kernel`."""
    if not any(box.kind == "layer" for box in around):
        return name
    return _SELF.sub("", name if tensor.variable is None else name.rpartition("/")[2])


def _add_prefixes(names: dict[int, Name], prefixes: dict[int, list[str]]) -> None:
    """Put the labels of its boxes before a name, innermost first, for as long as that tells it from others."""
    while True:
        alike = grouped(names, lambda key: names[key].text)
        helped = [keys for keys in alike.values() if len({tuple(prefixes.get(key, ())) for key in keys}) > 1]
        if not helped:
            return
        for key in (key for keys in helped for key in keys if prefixes.get(key)):
            names[key] = names[key]._replace(text=f"{prefixes[key].pop()}.{names[key].text}")


def name_gradients(passes: Sequence[Backward], outline: Outline) -> None:
    """The gradient of `self.w` follows its source, once that has become `fc1.w`."""
    for backward in passes:
        for source, gradient in zip(backward.sources, backward.gradients, strict=True):
            if gradient is None or outline.maker(source) is None or outline.maker(gradient) is None:
                continue
            name = outline.naming(gradient)
            if name.text.startswith("∂") and not name.given and outline.name(source) != name_of(source):
                target = " + ".join(map(outline.name, backward.targets))
                outline.rename(gradient, Name(derivative(target, outline.name(source))))


def name_by_results(boxes: Boxes, units: Sequence[Unit], outline: Outline) -> None:
    """A name that ends in a number takes no second one: the `h1` that is on the way to the last is `h1.matmul`."""
    counts = Counter(outline.name(each) for unit in units for each in unit.outputs)
    taken: set[tuple[str, Box | None]] = set()
    goes_into: dict[Unit, tuple[str, Box | None]] = {}  # The named value that it is for, and that one's turn.
    for unit in filter(is_working, reversed(units)):
        name, turn = outline.naming(unit), next(reversed(boxes.turns_around(unit)), None)
        result = (name.text, turn) if name.given else goes_into.get(unit)
        if result is None or result[1] is not turn:
            continue
        is_repeated = counts[name.text] > 1 and name.text[-1].isdigit() and len(unit.outputs) == 1
        if is_repeated and result in taken and (name.given or (turn and unit.is_part)):
            short = "" if name.given else name.short
            outline.rename(unit.outputs[0], Name(f"{result[0]}.{function_of(unit)}", name.given, short=short))
        taken.add(result)
        goes_into |= dict.fromkeys(outline.prerequisites(unit), result)


def number_repeats(units: Iterable[Unit], outline: Outline) -> None:
    """Tell apart the names that are still the same: h#1, h#2."""
    things: list[Tensor | Unit] = []
    for unit in units:
        if unit.main is not None and unit.main.has("summarizes") and not naming(unit.main).given:
            continue  # It goes by its tag, which is often the name of the tensor that it logs.
        if not unit.outputs or unit.role == "optimizer":
            things.append(unit)
        elif unit.role != "parameter" and (
            outline.naming(unit).given or unit.is_part or unit.outputs[1:] or is_pythons_step(unit.call)
        ):
            things += unit.outputs
    for thing, suffix in zip(things, repeat_marks(list(map(outline.name, things))), strict=True):
        name = outline.naming(thing)
        short = name.short + suffix if name.short and name.given else name.short
        outline.rename(thing, name._replace(text=name.text + suffix, short=short))


def repeat_marks(names: Sequence[Hashable]) -> Iterator[str]:
    """What follows each name: "#1", "#2", or nothing if it is the only one."""
    totals, seen = Counter(names), Counter[Hashable]()
    for name in names:
        seen[name] += 1
        yield f"#{seen[name]}" if totals[name] > 1 else ""
