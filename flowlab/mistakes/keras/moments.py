"""The moments at which a Keras program is checked for silent mistakes, besides those of `mistakes.when`.

A check that is given an `Attempt` returns its `Advice`, or None. Only the first advice of a moment is told.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flowlab.mistakes import harmless, spelling
from flowlab.mistakes.call_stack import call_in, learners_frames
from flowlab.mistakes.keras.attempts import Attempt
from flowlab.mistakes.warning import held_back, warn
from flowlab.mistakes.when import Checklist, is_fresh

layer_made: Checklist[[Any]] = Checklist()
model_compiled: Checklist[[Any]] = Checklist()
first_batch: Checklist[[Attempt]] = Checklist()  # Of `fit` or its kin, and of the validation data.
inner_layer_called: Checklist[[Attempt]] = Checklist()  # The first call of a layer that a `call` has made.

# In a loop of one's own, until the line has been seen a few times.
model_called: Checklist[[Attempt]] = Checklist()
loss_called: Checklist[[Attempt]] = Checklist()  # Under a tape.
optimizer_applied: Checklist[[Attempt]] = Checklist()


def is_due(moment: Checklist[[Attempt]]) -> bool:
    """Whether the learner's line has been looked at only a few times."""
    return is_fresh(call_in(next(learners_frames(), None)), moment)


@harmless
def tell(moment: Checklist[[Attempt]], attempt: Attempt) -> bool:
    """Make the checks, and give the first advice as a warning. Whether there was any."""
    for found in filter(None, moment.run(attempt)):
        text = spelling.in_learners_names(found.text, attempt.frame, None)
        warn(found.key, attempt.call, text, found.clues)
        return True
    return False


@contextmanager
def tell_after(moment: Checklist[[Attempt]], attempt: Attempt) -> Iterator[None]:
    """A step's or a loss's own ops may draw warnings. What can be said of the model and its data takes their place."""
    with held_back() as held:
        yield
    if not tell(moment, attempt):
        for give in held:
            give()
