"""What two of the workloads cost when they are written by hand in NumPy. `compare.py` runs this.

Its arrays are made beforehand, and nothing is checked. It prints seconds per call as JSON.
"""

import json

import numpy as np
from workloads import BATCH, CLASSES, HIDDEN, PIXELS, answers, best_seconds, pictures

generator = np.random.default_rng(0)


def array(*shape):
    return generator.normal(0, 0.05, shape).astype(np.float32)


def mlp_step():
    """The whole step, with the weights overwritten in place."""
    sizes = [(PIXELS, HIDDEN), (HIDDEN, HIDDEN), (HIDDEN, CLASSES)]
    layers = [(Trained(*size), Trained(size[1])) for size in sizes]
    values = [pictures[:BATCH], *(array(BATCH, outputs) for _, outputs in sizes)]

    def step():
        for (weights, bias), x, y in zip(layers, values, values[1:], strict=False):
            np.matmul(x, weights.value, y)
            y += bias.value
            if y is not values[-1]:
                np.maximum(y, 0, out=y)
        y -= y.max(1, keepdims=True)
        dy = np.exp(y)
        totals = dy.sum(1, keepdims=True)
        loss = np.vdot(answers[:BATCH], np.log(totals) - y) / BATCH
        dy = (dy / totals - answers[:BATCH]) / BATCH
        for (weights, bias), x in zip(layers[::-1], values[-2::-1], strict=True):
            np.matmul(x.T, dy, weights.grad)
            dy.sum(0, out=bias.grad)
            if x is not values[0]:  # The data needs no gradient.
                dy = dy @ weights.value.T
                dy *= x > 0
            weights.adam()
            bias.adam()
        return loss

    return step


class Trained:
    def __init__(self, *shape):
        self.value = array(*shape)
        self.grad, self.m, self.v, self.spare = np.zeros((4, *shape), np.float32)

    def adam(self):
        """The rate is so low that no unit dies, which would leave slow subnormal numbers in its moments."""
        grad, spare = self.grad, self.spare
        self.m += np.multiply(np.subtract(grad, self.m, spare), 0.1, spare)
        self.v += np.multiply(np.subtract(np.square(grad, spare), self.v, spare), 0.001, spare)
        np.add(np.sqrt(self.v, spare), 1e-8, spare)
        self.value -= np.multiply(np.divide(self.m, spare, spare), 1e-12, spare)


def cnn_step():
    """The matrix products alone. No patches are gathered, and there is no ReLU, pooling or Adam."""
    products = []
    for rows, inputs, outputs in (
        (BATCH * 28 * 28, 9, 32),
        (BATCH * 14 * 14, 9 * 32, 64),
        (BATCH, 49 * 64, CLASSES),
    ):
        x, weights, dy = array(rows, inputs), array(inputs, outputs), array(rows, outputs)
        if products:  # The data needs no gradient.
            products.append((dy, weights.T, array(*x.shape)))
        products += [(x, weights, array(*dy.shape)), (x.T, dy, array(*weights.shape))]
    return lambda: [np.matmul(*operands) for operands in products]


if __name__ == "__main__":
    print(json.dumps({floor.__name__: best_seconds(floor()) for floor in (mlp_step, cnn_step)}))
