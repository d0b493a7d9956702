"""The panel under a run's graph: "Why did only 4 of 9 ops run?", with an entry for each answer."""

from collections.abc import Iterator

from flowlab.engine.tensors import Tensor
from flowlab.explain.naming.names import derivative
from flowlab.explain.outline.glyphs import changes_variable
from flowlab.explain.outline.units import Unit
from flowlab.explain.reasons import absence_of, cutting_feed
from flowlab.explain.runs.outlined import OutlinedRun, spelt
from flowlab.explain.walks import grouped
from flowlab.explain.wording import MOST_NAMES, listed
from flowlab.messages import say
from flowlab.scene.blocks import Panel, Text

MOST_GRADIENTS = 3


def tally(outlined: OutlinedRun) -> str:
    """The count in the header, such as "9 ops: 4 ran, 1 fed, 4 pruned"."""

    def kind_of(unit: Unit) -> str:
        status = outlined.status(unit)
        if status == "unneeded" and absence_of(unit, outlined) in ("failed", "unreached"):
            return "stopped"
        return "pruned" if status in ("cut", "unneeded", "explained") else status

    groups = grouped(outlined.units, kind_of)
    counted = [kind for kind in ("ran", "fed", "pruned", "stopped", "leftover") if groups[kind]]
    parts = ", ".join(say(f"reasons.count_{kind}", count=len(groups[kind])) for kind in counted)
    total = say("outline.ops", count=len(outlined.units))
    return f"{total}: {parts}" if parts else total


def overview(outlined: OutlinedRun) -> Panel:
    units = grouped(outlined.units, outlined.status)
    entries = (
        *gradients_found(outlined),
        *_ran(units["ran"], outlined),
        *_fed(outlined),
        *_cut(units["cut"], outlined),
        *_explained(units["explained"], outlined),
        *_unneeded(units["unneeded"], outlined),
        *leftover_note(outlined),
    )
    ran, count = len(units["ran"]), len(outlined.units) - len(units["leftover"])
    if ran + len(units["fed"]) == count:
        return Panel(say("reasons.all_current_ran" if units["leftover"] else "reasons.all_ran"), entries)
    if not ran:
        return Panel(say("reasons.only_gradients" if units["explained"] else "reasons.none_ran"), entries)
    return Panel(say("reasons.some_ran", ran=ran, count=count), entries)


def leftover_note(outlined: OutlinedRun) -> Iterator[Text]:
    if count := sum(unit in outlined.leftovers for unit in outlined.units):
        yield Text(say("reasons.leftover_text"), say("reasons.leftover_title", count=count), "leftover")


def gradients_found(outlined: OutlinedRun) -> Iterator[Text]:
    """What the last backward pass was asked for, with the answers if all are short enough to write out."""
    if not outlined.results.passes or not outlined.timeline.back_through:
        return
    backward, found = outlined.results.passes[-1], []
    for source, gradient in zip(backward.sources, backward.gradients, strict=True):
        if gradient is not None and (value := outlined.value(gradient)) is not None:
            found.append((derivative(outlined.target_name(backward), outlined.name(source)), value))
    if found:
        # After a list of bare names, one answer would read as the answer to them all.
        are_short = all(value.size == 1 for _, value in found)
        answers = [f"{name} = {spelt(value)}" if are_short else name for name, value in found]
        title = say("reasons.gradients_title", names=listed(answers, MOST_GRADIENTS))
        yield Text(say("reasons.gradients_text"), title, "gradient")


def _ran(units: list[Unit], outlined: OutlinedRun) -> Iterator[Text]:
    if units := [unit for unit in units if unit.role != "parameter"]:
        text = say("reasons.function_text" if outlined.results.function else "reasons.ran_text")
        yield Text(text, say("reasons.ran_title", names=_names(units, outlined)), "ran")


def _fed(outlined: OutlinedRun) -> Iterator[Text]:
    results = outlined.results
    if results.fed:
        remark = say("reasons.arguments_text") if results.function else _unread(outlined)
        title = say("reasons.fed_title", names=listed([outlined.name(each) for each in results.fed]))
        yield Text(remark or _still_read(outlined) or say("reasons.fed_text"), title, "fed")


def _unread(outlined: OutlinedRun) -> str:
    """A word on the feeds that made no difference."""
    results = outlined.results
    read = {tensor.key for node in (*results.ran, *results.unreached) for tensor in node.inputs}
    read.update(each.key for each in results.fetched if isinstance(each, Tensor))
    names = [outlined.name(tensor) for tensor in results.fed if tensor.key not in read]
    return say("reasons.fed_unread", names=listed(names), count=len(names)) if names else ""


def _still_read(outlined: OutlinedRun) -> str:
    """A word on a placeholder that lies behind a feed, and is needed all the same."""
    results, name = outlined.results, outlined.name
    for op, feed in results.cut_off.items():
        for tensor in (each for each in op.inputs if results.status(each.op) == "fed"):
            for user in tensor.users:
                if user in results.ran and (reader := outlined.outline.unit_of.get(user)):
                    return say("reasons.fed_still", feed=name(feed), name=name(tensor), reader=name(reader))
    return ""


def _cut(units: list[Unit], outlined: OutlinedRun) -> Iterator[Text]:
    for feed, cut in grouped(units, lambda unit: cutting_feed(unit, outlined)).items():
        name = outlined.name(feed)
        others = [unit for unit in cut if unit is not outlined.outline.maker(feed)]
        maker = say("reasons.maker", feed=name) if len(others) < len(cut) else ""
        names = ", ".join(filter(None, (_names(others, outlined), maker)))
        unfed = _names([unit for unit in others if unit.role == "placeholder"], outlined)
        text = say("reasons.cut_unfed", names=unfed) if unfed else say("reasons.cut_text", feed=name)
        yield Text(text, say("reasons.cut_title", feed=name, names=names), "cut")


def _explained(units: list[Unit], outlined: OutlinedRun) -> Iterator[Text]:
    if units:
        title = say("reasons.explained_title", names=_names(units, outlined))
        yield Text(say("reasons.explained_text"), title, "explained")


def _unneeded(units: list[Unit], outlined: OutlinedRun) -> Iterator[Text]:
    for absence, pruned in grouped(units, lambda unit: absence_of(unit, outlined)).items():
        text = say("reasons.branch_text" if absence == "branch" else "reasons.stopped_text")
        if absence == "unneeded":
            fetches = _names(list(outlined.wanted), outlined) or "`[]`"
            text = f"{say('reasons.unneeded_text', fetches=fetches, count=len(pruned))} {_unchanged(pruned, outlined)}"
        title = f"{say(f'reasons.{absence}').capitalize()}: {_names(pruned, outlined)}"
        yield Text(text.strip(), title, "unneeded")


def _unchanged(pruned: list[Unit], outlined: OutlinedRun) -> str:
    """A word on the first pruned operation that would have changed a variable."""
    for unit in (each for each in pruned if each.role in ("op", "optimizer")):
        for handle in (node.inputs[0] for node in unit.nodes if changes_variable(node)):
            maker = outlined.outline.maker(handle)
            if maker and maker.role == "variable" and outlined.results.written(handle) is None:
                return say("reasons.unchanged", variable=outlined.name(handle), writer=outlined.name(unit))
    return ""


def _names(units: list[Unit], outlined: OutlinedRun) -> str:
    """In a list that is cut short, the learner's own names come first."""
    if len(units) > MOST_NAMES + 1:
        units = sorted(units, key=lambda unit: not outlined.outline.naming(unit).given)
    return listed(list(dict.fromkeys(map(outlined.name, units))))
