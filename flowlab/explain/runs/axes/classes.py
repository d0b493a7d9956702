"""The tensors that hold class probabilities, and the true classes that a loss holds them against."""

from collections.abc import Iterator, Sequence

import numpy as np

from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.explain.outline.ownership import library_op
from flowlab.explain.runs.axes.links import is_elementwise
from flowlab.explain.runs.results import Results
from flowlab.explain.walks import makers, users
from flowlab.ops.arrays.encoding import ONE_HOT
from flowlab.ops.math.arithmetic import NEG
from flowlab.ops.nn.softmax import CROSS_ENTROPY, SOFTMAX, SPARSE_CROSS_ENTROPY

LOSSES = CROSS_ENTROPY, SPARSE_CROSS_ENTROPY
FURTHEST_LOSS = 8  # Ops from a softmax: a loss may first normalize, clip and take a log.


class Classes:
    """By a tensor's key."""

    def __init__(self, nodes: Sequence[Node], results: Results) -> None:
        self.probabilities: dict[int, Tensor | None] = {}  # Each with the labels of its loss, if it has one.
        self.truths: dict[int, Tensor] = {}  # The class numbers, each with its probabilities or logits.
        self.logits: dict[int, Tensor] = {}  # Those whose softmax only a loss takes, each with its labels.
        self._results = results
        self._makers, self._users = makers(nodes), users(nodes)
        for node in nodes:
            if node.definition is SOFTMAX:
                labels = next(self._labels_for(node), None)
                self.probabilities[node.outputs[0].key] = labels
                if labels is not None:
                    self.truths |= {each.key: node.outputs[0] for each in self._origins(labels)}
            elif node.has("passes_on") and node.inputs[0].key in self.probabilities:
                if node.outputs[0].dims == node.inputs[0].dims:
                    self.probabilities[node.outputs[0].key] = self.probabilities[node.inputs[0].key]
            elif node.definition in LOSSES:
                logits, labels = node.inputs
                softmaxes = [each for each in self._users[logits.key] if each.definition is SOFTMAX]
                is_in_layer = any(map(library_op, softmaxes))  # Folded, the layer shows only its logits.
                is_shown = softmaxes or any(each is labels for each in self.probabilities.values())
                if is_in_layer or not is_shown:
                    self.logits[logits.key] = labels
                self.truths = {each.key: logits for each in self._origins(labels)} | self.truths

    def labels_of(self, scores: Tensor) -> Tensor | None:
        return self.logits.get(scores.key, self.probabilities.get(scores.key))

    def true_classes(self, labels: Tensor | None, shape: tuple[int, ...]) -> Array | None:
        """A class number for each row of probabilities of this shape. Soft labels have none."""
        array = None if labels is None else self._results.value(labels)
        if array is None:
            return None
        if array.shape == shape[:-1] and array.dtype.kind in "iu":
            return array
        is_one_hot = array.shape == shape and np.isin(array, (0, 1)).all() and (array.sum(-1) == 1).all()
        return np.asarray(array.argmax(-1)) if is_one_hot else None

    def _labels_for(self, softmax: Node) -> Iterator[Tensor]:
        array = self._results.value(softmax.outputs[0])
        shape, reached = () if array is None else array.shape, [softmax.outputs[0]]
        yield from (x.inputs[1] for x in self._users[softmax.inputs[0].key] if x.definition in LOSSES)
        for _ in range(FURTHEST_LOSS):
            nodes = {node: None for each in reached for node in self._users[each.key]}
            keys = {each.key for each in reached}
            for node in nodes:
                others = [each for each in node.inputs if each.key not in keys]
                is_loss = node.definition in LOSSES and node.inputs[0].key in keys
                if is_loss or (is_elementwise(node) and node.has("multiplies", "compares")):
                    origins = (each for other in others for each in self._origins(other))
                    yield from (each for each in origins if self.true_classes(each, shape) is not None)
            reached = [node.outputs[0] for node in nodes if is_elementwise(node) or node.has("passes_on")]

    def _origins(self, labels: Tensor) -> Iterator[Tensor]:
        """The labels, and what they were before they were cast, reshaped, negated or made one-hot."""
        yield labels
        while (node := self._makers.get(labels.key)) and (
            node.has("passes_on") or node.definition in (NEG, ONE_HOT)
        ):
            labels = node.inputs[0]
            yield labels
