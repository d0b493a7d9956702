"""Errors from targets that do not fit the loss, or the model's output."""

import numpy as np

from flowlab.mistakes.keras.attempts import Advice, Failure, advice, is_a, making_of
from flowlab.mistakes.keras.scoring import BINARY, CATEGORICAL, DISTANCES, SPARSE, Scoring, scoring_of
from flowlab.mistakes.keras.stacking import RECURRENT


def _targets(failure: Failure) -> Advice | None:
    run = failure.run
    if failure.layer_calls or (run is not None and (run.batch is None or run.verb.startswith("predict"))):
        return None
    if run and not (isinstance(run.batch, tuple | list) and len(run.batch) > 1 and run.batch[1] is not None):
        if "None" in failure.text and getattr(run.owner, "loss", None) is not None and (x := run.data("x")):
            key = "keras_losses.stream_without_targets" if x.is_stream else "keras_losses.no_targets"
            return advice(key, x.clues, model=run.name, x=x.name, verb=run.verb)
        return None
    in_loss = next((each for each in failure.attempts if is_a(each.owner, "Loss")), None)
    scoring = scoring_of(attempt) if (attempt := run or in_loss) else None
    if scoring is None or not (in_loss or "label" in failure.text):
        return None
    found = _extra_axes(scoring) or _misfit(scoring)
    return scoring.tell("validation_differs") if found and scoring.attempt.is_validating else found


def _extra_axes(scoring: Scoring) -> Advice | None:
    """The model gives an answer for each step or pixel, and the targets have one for each example."""
    output, shape = scoring.output, scoring.y.shape
    if len(output) < 3 or len(shape) > 2 or (len(shape) == 2 and shape[1] == output[1] != output[-1]):
        return None
    layers = scoring.attempt.owner._flatten_layers() if scoring.attempt.is_run else ()
    recurrent = [layer for layer in layers if is_a(layer, *RECURRENT)]
    if recurrent and recurrent[-1].return_sequences:
        found = scoring.tell("every_step", layer=recurrent[-1])
        return found._replace(clues=making_of(recurrent[-1]) + found.clues)
    return scoring.tell("not_flattened")


def _misfit(scoring: Scoring) -> Advice | None:
    loss, y, units = scoring.loss, scoring.y, scoring.units
    if not scoring.is_one_number_each:
        if loss == SPARSE and y.shape[-1] == units:
            return scoring.tell_to_use(CATEGORICAL, "rows_for_sparse")
        if y.shape[-1] == units:
            return None
        if loss == SPARSE or (loss == BINARY and units == 1 and _is_one_hot(y.values)):
            return scoring.tell("rows_and_units", width=y.shape[-1], code=scoring.loss_code(CATEGORICAL))
        return scoring.tell("other_width", width=y.shape[-1])
    if loss in DISTANCES and units > 1:
        return one_target_for_several(scoring)
    if loss in DISTANCES or units == 1 and loss != SPARSE:
        return None
    if y.values is None:
        return scoring.tell_to_use(SPARSE, "numbers_for_rows") if loss != SPARSE else None
    low, high = y.values.min(), y.values.max()
    if not scoring.are_whole:
        return scoring.tell("amounts", value=fraction_in(y.values), code=scoring.loss_code(DISTANCES[0]))
    facts = {"low": int(low), "high": int(high), "last": units - 1, "needed": int(high) + 1}
    if loss != SPARSE:
        found = scoring.tell_to_use(SPARSE, "numbers_for_rows")
        return found if low >= 0 and high < units else found._replace(repair=None)
    if units == 1 and (low, high) == (0, 1):
        return scoring.tell("one_unit_for_two", code=scoring.loss_code(BINARY))
    if (low, high) == (1, units):
        return scoring.tell("from_one", **facts)
    if low < 0 or (high >= units and len(np.unique(y.values)) <= units and not y.is_stream):
        return scoring.tell("renumber", **facts)
    return scoring.tell("too_few_units", **facts) if high >= units else None


def one_target_for_several(scoring: Scoring) -> Advice:
    """A distance between one target and several outputs. It fails, or else it broadcasts."""
    if scoring.activation == "softmax" and scoring.are_whole:
        return scoring.tell_to_use(SPARSE, "distance_to_class")
    return scoring.tell("one_target_for_all")


def _is_one_hot(values: np.ndarray | None) -> bool:
    return values is not None and bool(np.all(values.sum(axis=-1) == 1))


def fraction_in(values: np.ndarray) -> str:
    return f"{values[values % 1 != 0].flat[0]:.4g}"


EXAMINERS = (_targets,)
