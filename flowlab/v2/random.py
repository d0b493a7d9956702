"""Random tensors."""

from flowlab.api.common.random import *
from flowlab.namespaces import publish
from flowlab.ops.random.sampling import poisson
from flowlab.ops.random.seeds import set_seed
from flowlab.ops.random.stateless import Generator

publish(__name__)
