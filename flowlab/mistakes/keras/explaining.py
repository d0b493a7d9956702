"""An error that leaves Keras gains its cause and a fix. Each call that it leaves knows more than the one before."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from flowlab.engine.errors import OpError
from flowlab.messages import problem_of, say
from flowlab.mistakes import harmless
from flowlab.mistakes.call_stack import entries_of, is_learners
from flowlab.mistakes.clues import clue
from flowlab.mistakes.diagnosis import Diagnosis
from flowlab.mistakes.errors.explaining import conclude, without_library
from flowlab.mistakes.keras import inputs, labels, misuse, stacking
from flowlab.mistakes.keras.attempts import Attempt, Failure
from flowlab.mistakes.layer_names import layers_explained
from flowlab.scene.numbers import shorten

_EXAMINERS = *misuse.EXAMINERS, *inputs.EXAMINERS, *stacking.EXAMINERS, *labels.EXAMINERS
_USUAL_ERRORS = ValueError, TypeError, AttributeError, RuntimeError, IndexError, OpError
_BOLD = re.compile(r"\x1b\[\dm")
_LONGEST_QUOTE = 300


def explain_keras_error(error: Exception, attempt: Attempt) -> None:
    if not isinstance(error, _USUAL_ERRORS) or isinstance(error, RecursionError):
        return
    chain = list(_wrapped(error))
    earlier, inner = _kept_on(chain, "failure"), _kept_on(chain, "diagnosis")
    key = next((problem.key for problem in map(problem_of, chain) if problem), "")
    text, key, left = earlier or Failure(_BOLD.sub("", str(chain[-1])), key, [])
    failure = vars(error)["failure"] = Failure(text, key, [*left, attempt])
    found = next(filter(None, (harmless(examine)(failure) for examine in _EXAMINERS)), None)
    diagnosis = Diagnosis.of(error, attempt.call, attempt.frame)
    if found is not None:
        diagnosis.key, diagnosis.text, diagnosis.clues, diagnosis.repair = found
        diagnosis.clues += clue(failure.attempts[0].call, "yours")
    elif inner is not None and inner.error is not error:  # Keras has wrapped an error that was explained.
        diagnosis.key, diagnosis.text, diagnosis.clues = inner.key, str(inner.error), inner.clues
        diagnosis.culprits, diagnosis.products = inner.culprits, inner.products
        diagnosis.repair = inner.repair
    elif inner is not None or diagnosis.key or not _is_from_keras(chain[-1]):
        return
    else:
        diagnosis.text = _BOLD.sub("", diagnosis.text)
        diagnosis.fix = layers_explained(diagnosis.text, attempt.frame)
    vars(error).pop("__notes__", None)
    conclude(diagnosis)
    if found is not None and not key and not isinstance(error, OpError):
        # These are the words to search the web for.
        error.add_note(say("keras_layers.own_words", text=shorten(" ".join(text.split()), _LONGEST_QUOTE)))
    error.__traceback__ = without_library(error.__traceback__)


def _kept_on(errors: Sequence[BaseException], attribute: str) -> Any:
    return next((vars(each)[attribute] for each in errors if attribute in vars(each)), None)


def _wrapped(error: BaseException) -> Iterator[BaseException]:
    """An error, then those that Keras has quoted in it."""
    yield error
    inner = error.__context__
    if inner is not None and ("failure" in vars(inner) or (inner.args and str(inner.args[0]) in str(error))):
        yield from _wrapped(inner)


def _is_from_keras(error: BaseException) -> bool:
    entries = list(entries_of(error.__traceback__))
    return bool(entries) and not is_learners(entries[-1].tb_frame) and not isinstance(error, OpError)
