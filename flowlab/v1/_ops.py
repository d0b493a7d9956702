"""Math, linear algebra and random ops."""

from flowlab.api.common.further_math import *
from flowlab.api.v1.math import (
    arg_max,
    arg_min,
    multinomial,
    norm,
    random_poisson,
    to_complex64,
    to_complex128,
    to_double,
    to_float,
    to_int32,
    to_int64,
)
from flowlab.ops.arrays.ranges import lin_space
from flowlab.ops.arrays.ranges import lin_space as linspace
from flowlab.ops.linalg.decompositions import (
    cholesky,
    qr,
    svd,
)
from flowlab.ops.linalg.decompositions import eigh as self_adjoint_eig
from flowlab.ops.linalg.decompositions import eigvalsh as self_adjoint_eigvals
from flowlab.ops.linalg.decompositions import lstsq as matrix_solve_ls
from flowlab.ops.linalg.diagonals import band_part as matrix_band_part
from flowlab.ops.linalg.diagonals import (
    matrix_diag,
    matrix_diag_part,
    matrix_set_diag,
    matrix_transpose,
    trace,
)
from flowlab.ops.linalg.diagonals import tensor_diag as diag
from flowlab.ops.linalg.diagonals import tensor_diag_part as diag_part
from flowlab.ops.linalg.linear_systems import cholesky_solve
from flowlab.ops.linalg.linear_systems import det as matrix_determinant
from flowlab.ops.linalg.linear_systems import inv as matrix_inverse
from flowlab.ops.linalg.linear_systems import solve as matrix_solve
from flowlab.ops.linalg.linear_systems import triangular_solve as matrix_triangular_solve
from flowlab.ops.linalg.matrix_product import matmul
from flowlab.ops.linalg.norms import global_norm
from flowlab.ops.math.clipping import clip_by_average_norm
from flowlab.ops.math.combinations import cross
from flowlab.ops.math.division import div, floor_div
from flowlab.ops.math.division import divide_no_nan as div_no_nan
from flowlab.ops.math.selection import where, where_v2
from flowlab.ops.random.distributions import random_normal, random_uniform, truncated_normal
from flowlab.ops.random.sampling import gamma as random_gamma
from flowlab.ops.random.sampling import random_crop
from flowlab.ops.random.sampling import shuffle as random_shuffle
from flowlab.ops.random.seeds import set_seed as set_random_seed
from flowlab.v1._math import *
