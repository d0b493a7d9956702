"""One of a trace's steps, which may have others inside it."""

from functools import cached_property

from flowlab.engine.nodes import Node
from flowlab.explain.places import is_skipped, original_node
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.explain.runs.stretches import Stretch
from flowlab.explain.steps.numbered import tell
from flowlab.explain.steps.summaries import tell_stretch
from flowlab.explain.wording import plain
from flowlab.scene.scene import Phase


class Step:
    """One moment of a run: its `phase`, the `op` that it is about, a sentence of `text`, and the steps `inside` it."""

    def __init__(self, item: Stretch | int, outlined: OutlinedRun) -> None:
        self._subject = outlined.timeline.moments[item] if isinstance(item, int) else item
        self._outlined = outlined
        self.phase: Phase = self._subject.phase

    @property
    def op(self) -> Node:
        """Of a loop, a turn, a branch or a call: the operation that ran it. Where Python did, its last one."""
        if isinstance(self._subject, Stretch):
            return self._subject.node(self._outlined)
        node = self._subject.node
        # What a TensorArray did is told as a slice or a stack, which the graph does not have.
        return original_node(node) if is_skipped(node) or node.type == original_node(node).type else node

    @cached_property
    def inside(self) -> list["Step"]:
        """A loop's turns in the order taken, or the steps of a turn, a branch or a call. A plain op has none."""
        items = self._subject.inside if isinstance(self._subject, Stretch) else []
        return [Step(item, self._outlined) for item in items]

    @property
    def text(self) -> str:
        subject, outlined = self._subject, self._outlined
        telling = tell_stretch(subject, outlined) if isinstance(subject, Stretch) else tell(subject, outlined)
        return plain(telling.sentence)

    def __repr__(self) -> str:
        return f"<{self.phase} step: {self.text}>"
