"""All that the two dialects' `random` modules have in common."""

from flowlab.ops.nn.candidates import log_uniform_candidate_sampler, uniform_candidate_sampler
from flowlab.ops.random.distributions import random_normal as normal
from flowlab.ops.random.distributions import random_uniform as uniform
from flowlab.ops.random.distributions import truncated_normal
from flowlab.ops.random.sampling import categorical, gamma, shuffle
from flowlab.ops.random.stateless import (
    stateless_categorical,
    stateless_normal,
    stateless_truncated_normal,
    stateless_uniform,
)
