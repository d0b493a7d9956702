"""What each pass did to each node of the picture, in a few words."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from flowlab.engine.compile.listing import Note
from flowlab.engine.nodes import Operation
from flowlab.engine.primitives import CONST
from flowlab.explain.outline.units import Unit
from flowlab.explain.plans.outlined_plan import OutlinedPlan, is_rewrite
from flowlab.explain.wording import circled
from flowlab.messages import say
from flowlab.scene.numbers import shorten

# The changes that have words of their own on the graph. The panel has a sentence for every one.
_FLAGGED = {"unneeded", "fed", "cut_off", "folded", "folded_shape", "decided", "merged", "unread", "neutral"}
# On a call of several ops, these would speak of arithmetic that the picture does not show.
_ABOUT_ARITHMETIC = {"negative_zero", "times_zero", "times_zero_shape", "broadcasts", "complex"}


class PassVerdict(NamedTuple):
    step: int
    unit: Unit
    word: str  # "folded", "kept"
    flag: str  # "constants only: folded into 6". Empty if the node needs none.
    note: Note
    is_partial: bool = False

    def beside_line(self, others_stay: bool) -> str:
        """A line that holds other ops too is only partly changed."""
        is_partial = self.is_partial or (others_stay and not self.note.declined)
        return f"{circled(self.step)} {say('plans.partly', did=self.word) if is_partial else self.word}"


def verdicts(plan: OutlinedPlan) -> Iterator[PassVerdict]:
    """For the passes that rewrite, one for each node that a pass changed or was tempted by."""
    unpruned = (op.node for each in plan.with_bodies(plan.plan.passes[0]) for op in each.result.operations)
    needed = {plan.unit(node) for node in unpruned if not _is_literal(plan, node)}
    for step, each in enumerate(plan.plan.passes):
        if not is_rewrite(each):
            continue
        given = {op.node for other in plan.with_bodies(each) for op in other.given.operations}
        notes: dict[Unit, list[Note]] = defaultdict(list)
        for note in (*plan.notes(each), *plan.notes(each, declined=True)):
            unit, is_literal = plan.unit(note.node), _is_literal(plan, note.node)
            # Of a call that is needed, the nodes that are not say nothing about the picture.
            if unit and not (unit in needed if step == 0 else is_literal or unit.role == "variable"):
                notes[unit].append(note)
        for unit, its in notes.items():
            yield _verdict(plan, step, unit, its, given)


def _is_literal(plan: OutlinedPlan, node: Operation) -> bool:
    unit = plan.unit(node)
    return node.definition is CONST and unit is not None and unit.role != "constant"


def _verdict(
    plan: OutlinedPlan, step: int, unit: Unit, notes: list[Note], given: set[Operation]
) -> PassVerdict:
    key = plan.plan.passes[step].key
    note = next((each for each in notes if each.node is unit.main), notes[0])
    changed = [each for each in notes if not each.declined]
    if not changed:
        is_hidden = note.reason in _ABOUT_ARITHMETIC and len(unit.working) > 1
        flag = "" if is_hidden else say(f"plans.flag_{note.reason}")
        return PassVerdict(step, unit, say("plans.kept"), flag, note)
    word = say(f"plans.did_{key}")
    total = sum(node in given for node in unit.working)
    if step and len(changed) < total:
        flag = say("plans.some", count=len(changed), total=total, did=word)
        return PassVerdict(step, unit, word, flag, changed[0], is_partial=True)
    if note.reason == "unread" and key == "fold_constants":  # The flag on the op that read it says enough.
        return PassVerdict(step, unit, word, "", note)
    facts = {field: shorten(plan.name(x), 16) for field, x in note.facts.items() if field in ("twin", "feed")}
    facts["value"] = shorten(str(note.facts.get("value", "")), 14)
    flag = say(f"plans.flag_{note.reason}", **facts) if note.reason in _FLAGGED else word
    return PassVerdict(step, unit, word, flag, note)
