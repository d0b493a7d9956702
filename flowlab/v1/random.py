"""Random tensors."""

from flowlab.api.common.random import *
from flowlab.api.v1.math import multinomial
from flowlab.api.v1.math import random_poisson as poisson
from flowlab.namespaces import publish
from flowlab.ops.random.seeds import set_seed as set_random_seed

publish(__name__)
