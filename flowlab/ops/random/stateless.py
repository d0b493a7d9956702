"""Random numbers that depend on a seed tensor alone, and a generator that keeps such a seed in a variable."""

import secrets
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.origins.calls import SpeaksDialect, public
from flowlab.engine.tensors import Tensor
from flowlab.ops.arguments import check_unused
from flowlab.ops.random import distributions, sampling
from flowlab.ops.random.seeds import Key
from flowlab.ops.signatures import described, parameters_of, taking
from flowlab.ops.variables.access import ASSIGN_ADD
from flowlab.ops.variables.variable import Variable


def _check_algorithm(alg: Any) -> None:
    """The numbers are NumPy's. They stand in for those of TensorFlow's default, Philox, and of no other."""
    check_unused(alg=alg not in (None, "auto_select", "philox", 1, 3))


def stateless_uniform(
    shape: Any,
    seed: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """Like `uniform`, but a seed of two integers always gives the same numbers."""
    _check_algorithm(alg)
    return distributions.random_uniform(
        shape, minval, maxval, dtype, Key(seed), name or "stateless_random_uniform"
    )


def _stateless(bell_curve: Callable[..., Tensor], word: str) -> Callable[..., Tensor]:
    def draw(
        shape: Any,
        seed: Any,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        dtype: Any = dtypes.float32,
        name: str | None = None,
        alg: Any = "auto_select",
    ) -> Tensor:
        _check_algorithm(alg)
        return bell_curve(shape, mean, stddev, dtype, Key(seed), name or f"stateless_{bell_curve.__name__}")

    return described(
        draw, f"stateless_{word}", f"Like `{word}`, but a seed of two integers decides the numbers."
    )


stateless_normal = _stateless(distributions.random_normal, "normal")
stateless_truncated_normal = _stateless(distributions.truncated_normal, "truncated_normal")


def stateless_categorical(
    logits: Any, num_samples: Any, seed: Any, dtype: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """Like `categorical`, but a seed of two integers always gives the same classes."""
    return sampling.categorical(logits, num_samples, dtype, Key(seed), name or "stateless_categorical")


def _drawing(stateless: Callable[..., Tensor], method: str, settings: str) -> Callable[..., Tensor]:
    """A generator's method: the stateless function, with the generator in place of a seed."""

    def draw(self: "Generator", **given: Any) -> Tensor:
        # The update's own result. A later read of the variable might see another thread's draw.
        return stateless(seed=ASSIGN_ADD(self.state, [0, 1]), **given)

    known = parameters_of(draw) | parameters_of(stateless)
    described(draw, f"Generator.{method}", f"Like `tf.random.{method}`, from this generator's stream.")
    return public(taking([known[name] for name in f"self shape {settings} dtype name".split()], draw, draw))


class Generator(SpeaksDialect):
    """A stream of random numbers of its own. Its state is a variable: the seed, and a count of draws."""

    def __init__(self, copy_from: "Generator | None" = None, state: Any = None, alg: Any = None) -> None:
        _check_algorithm(alg)
        start = state if copy_from is None else copy_from.state
        self.state: Any = Variable(start, trainable=False, dtype=dtypes.int64, name="StateVar")

    @classmethod
    @public
    def from_seed(cls, seed: int, alg: Any = None) -> Self:
        return cls(state=_first_state(seed), alg=alg)

    @classmethod
    def from_non_deterministic_state(cls, alg: Any = None) -> Self:
        return cls.from_seed(secrets.randbits(63), alg)

    @public
    def reset_from_seed(self, seed: int) -> None:
        self.state.assign(_first_state(seed))

    uniform = _drawing(stateless_uniform, "uniform", "minval maxval")
    normal = _drawing(stateless_normal, "normal", "mean stddev")
    truncated_normal = _drawing(stateless_truncated_normal, "truncated_normal", "mean stddev")


def _first_state(seed: int) -> Any:
    return np.array([int(seed) % 2**63, 0], np.int64)
