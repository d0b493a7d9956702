"""`tf.initializers`: recipes for variables' first values, and the operations that assign them."""

from flowlab.layers.initializers import Constant as constant
from flowlab.layers.initializers import GlorotNormal as glorot_normal
from flowlab.layers.initializers import GlorotUniform as glorot_uniform
from flowlab.layers.initializers import HeNormal as he_normal
from flowlab.layers.initializers import HeUniform as he_uniform
from flowlab.layers.initializers import Identity as identity
from flowlab.layers.initializers import LecunNormal as lecun_normal
from flowlab.layers.initializers import LecunUniform as lecun_uniform
from flowlab.layers.initializers import Ones as ones
from flowlab.layers.initializers import Orthogonal as orthogonal
from flowlab.layers.initializers import RandomNormal as random_normal
from flowlab.layers.initializers import RandomUniform as random_uniform
from flowlab.layers.initializers import TruncatedNormal as truncated_normal
from flowlab.layers.initializers import UniformUnitScaling as uniform_unit_scaling
from flowlab.layers.initializers import VarianceScaling as variance_scaling
from flowlab.layers.initializers import Zeros as zeros
from flowlab.namespaces import publish
from flowlab.ops.variables.lists import global_variables_initializer as global_variables
from flowlab.ops.variables.lists import local_variables_initializer as local_variables
from flowlab.ops.variables.lists import variables_initializer as variables

publish(__name__)
