"""Labels in a form that the loss does not take: one-hot rows for class numbers, or the other way round."""

import ast

from flowlab.engine import shapes
from flowlab.mistakes.diagnosis import Diagnosis, examines
from flowlab.mistakes.errors import products

_KEYWORDS = ("labels", "onehot_labels", "y_true")


@examines("nn.sparse_labels_shape")
def _sparse(diagnosis: Diagnosis) -> None:
    labels, logits = diagnosis.facts["labels"].dims, diagnosis.facts["logits"].dims
    if labels and logits and shapes.compatible(labels[:-1], logits[:-1]):
        if labels[-1] == 1:
            _offer(diagnosis, "errors.labels_in_a_column", "tf.squeeze({}, -1)")
        elif labels[-1] == logits[-1]:
            _offer(diagnosis, "errors.labels_are_one_hot", "tf.argmax({}, -1)")


@examines("nn.labels_shape")
def _dense(diagnosis: Diagnosis, fields: tuple[str, str] = ("labels", "logits")) -> None:
    labels, logits = (diagnosis.facts[field].dims for field in fields)
    if not labels or not logits or (logits[-1] or 0) < 2:
        return
    if products.blame_reversed(diagnosis, *(diagnosis.facts[field] for field in reversed(fields))):
        return
    is_column = len(labels) == len(logits) and labels[-1] == 1
    if shapes.compatible(labels[:-1] if is_column else labels, logits[:-1]):
        code = "tf.squeeze({}, -1)" if is_column else "{}"
        # The loss has made floats of them by now, whatever they were.
        _offer(diagnosis, "errors.labels_are_numbers", f"tf.one_hot(tf.cast({code}, tf.int32), {logits[-1]})")


@examines("ops.same_shape")
def _same_shape(diagnosis: Diagnosis) -> None:
    if "entropy" in (diagnosis.call.function + ast.unparse(diagnosis.built.node)).lower():
        x, y = (diagnosis.facts[side].dims or () for side in "xy")
        are_logits_first = len(x) > len(y) or (len(x) == len(y) and y[-1:] == (1,))
        _dense(diagnosis, ("y", "x") if are_logits_first else ("x", "y"))


def _offer(diagnosis: Diagnosis, key: str, template: str) -> None:
    diagnosis.suggest(key)
    here = diagnosis.built
    if not isinstance(here.node, ast.Call):
        return
    # Every loss takes the labels first. A loss may also be an object, whose class tells what it is.
    is_loss = "entropy" in (here.callee + type(diagnosis.value(here.node.func)).__name__).lower()
    for written in (here.keyword(*_KEYWORDS) or (here.args if is_loss else []))[:1]:
        name = here.text(written)
        code = template.format(name)
        if "labels" in diagnosis.facts:  # The loss may have converted them, and lost their name.
            diagnosis.reword(diagnosis.key, labels=name)
        diagnosis.suggest_too("errors.pass_this", code=code)
        diagnosis.rewrite(here, {written: code})
