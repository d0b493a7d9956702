"""The passes, in order. Each is a pure function from one listing to another, and says why it did what it did."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from flowlab.engine.compile.folding import fold_constants
from flowlab.engine.compile.listing import Listing, Note
from flowlab.engine.compile.memory import MemoryPlan, array_sizes, plan_memory, unsized
from flowlab.engine.compile.merging import merge_duplicates
from flowlab.engine.compile.placement import place
from flowlab.engine.compile.pruning import prune
from flowlab.engine.compile.simplifying import simplify
from flowlab.messages import say

Rewrite = Callable[[Listing], Listing]

PASSES: tuple[Rewrite, ...] = (prune, fold_constants, merge_duplicates, simplify, plan_memory, place)


@dataclass(frozen=True, eq=False, repr=False)
class Pass:
    """What one pass did to one plan."""

    function: Rewrite
    given: Listing
    result: Listing
    skipped: bool  # Whether an option had switched it off.

    @property
    def name(self) -> str:
        """The same in every language: "prune", "fold constants", "merge duplicates" and so on."""
        return self.function.__name__.replace("_", " ")

    @property
    def title(self) -> str:
        return say(f"passes.{self.key}_title") if self.function in PASSES else self.name

    @property
    def before(self) -> int:
        return len(self.given.operations)

    @property
    def after(self) -> int:
        return len(self.result.operations)

    @property
    def changes(self) -> list[Note]:
        return [note for note in self.result.notes if not note.declined]

    @property
    def declined(self) -> list[Note]:
        """The tempting rewrites that it did not make."""
        return [note for note in self.result.notes if note.declined]

    @property
    def text(self) -> str:
        """What it did, in a sentence or two."""
        result = self.result
        if self.skipped:
            return say("passes.switched_off")
        if self.function is place and result.placement is not None:
            return say("passes.place", count=len(result.placement.transfers))
        if self.function is plan_memory and result.memory is not None:
            return _memory_text(result, result.memory)
        if not self.changes:
            return say("passes.nothing")
        return say(f"passes.{self.key}", before=self.before, after=self.after)

    @property
    def why_safe(self) -> str:
        return say(f"passes.{self.key}_safe")

    @property
    def key(self) -> str:
        """The name of its function, or "own" for a learner's."""
        return self.function.__name__ if self.function in PASSES else "own"

    def __repr__(self) -> str:
        return f"{self.title}: {self.text}"


def _memory_text(plan: Listing, memory: MemoryPlan) -> str:
    sizes, left_out = array_sizes(plan), len(unsized(plan))
    facts = {"count": len(sizes), "buffers": len(memory.buffers), "total": sum(sizes.values())}
    sentences = [say("passes.plan_memory", **facts, peak=memory.peak_bytes)] if sizes else []
    sentences += [say("passes.unsized", count=left_out)] if left_out else []
    return " ".join(sentences) or say("passes.no_arrays")


def optimize(plan: Listing, own: Sequence[Rewrite] = ()) -> list[Pass]:
    """Take a plan through the passes. A learner's own come after pruning, and so see the ops as written."""
    passes = []
    for function in (PASSES[0], *own, *PASSES[1:]):
        is_skipped = function in PASSES and function.__name__ in plan.skipped
        fresh = replace(plan, notes=())
        passes.append(Pass(function, plan, fresh if is_skipped else function(fresh), is_skipped))
        plan = passes[-1].result
    return passes
