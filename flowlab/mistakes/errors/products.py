"""A matrix product whose sizes do not meet, and the one change that would mend it."""

import ast

from flowlab.engine import shapes
from flowlab.engine.planner import ancestors
from flowlab.engine.primitives import PLACEHOLDER
from flowlab.engine.tensors import Operand, SymbolicTensor
from flowlab.mistakes import reading
from flowlab.mistakes.clues import clue
from flowlab.mistakes.diagnosis import Diagnosis, Matrix, Product, examines
from flowlab.mistakes.errors import weights
from flowlab.ops.linalg.matrix_product import MAT_MUL


@examines("math.matmul")
def _inner_sizes(diagnosis: Diagnosis) -> None:
    x, y = diagnosis.facts["x"].dims, diagnosis.facts["y"].dims
    if x and y and len(x) == len(y) == 2:
        diagnosis.reword("errors.matmul")
        product = Product(*(_matrix(diagnosis, diagnosis.facts[side]) for side in "xy"))
        mended = _swapped(diagnosis, product) or _replaced(diagnosis, product) or _resized(diagnosis, product)
        diagnosis.products = (product, mended) if mended else (product,)
    elif x and y and len(x) > len(y) == 2 and shapes.element_count(x[1:]) == y[0]:
        diagnosis.reword("errors.matmul")
        diagnosis.suggest("errors.matmul_flatten")
        _wrap_side(diagnosis, 0, f"tf.reshape({{}}, [-1, {y[0]}])")


def _wrap_side(diagnosis: Diagnosis, side: int, template: str) -> None:
    if sides := diagnosis.built.sides:
        diagnosis.rewrite(diagnosis.built, {sides[side]: template.format(diagnosis.built.text(sides[side]))})


def _matrix(diagnosis: Diagnosis, operand: Operand) -> Matrix:
    rows, columns = operand.dims or ()
    is_variable = weights.is_variable(weights.held(diagnosis, operand))
    return Matrix(diagnosis.name_of(operand).text, rows, columns, is_variable)


def _has_examples_in_rows(diagnosis: Diagnosis, product: Product) -> bool:
    """Whether the first matrix is a batch. Its number of rows then equals another size only by chance."""
    x = weights.held(diagnosis, diagnosis.facts["x"]).edge
    if product.left.is_variable or (x.dims and x.dims[0] is not None and x.dims[1] is None):
        return False
    is_fed = isinstance(x, SymbolicTensor) and any(op.definition is PLACEHOLDER for op in ancestors([x.op]))
    return is_fed or product.right.is_variable


def _swapped(diagnosis: Diagnosis, product: Product) -> Product | None:
    x, y = product
    if x.rows is None or x.rows != y.columns or _has_examples_in_rows(diagnosis, product):
        return None
    if not (x.is_variable and not y.is_variable) and (x.rows == 1 or x.columns == y.columns):
        return None
    diagnosis.suggest("errors.matmul_swap")
    _swap_sides(diagnosis, diagnosis.built)
    return Product(y, x)


def blame_reversed(diagnosis: Diagnosis, result: Operand, partner: Operand) -> bool:
    """`matmul(W, x)` can be built while the batch size is unknown, so it is a bias or a loss that fails."""
    product = weights.held(diagnosis, result)
    while isinstance(product, SymbolicTensor) and product.op.definition is not MAT_MUL:
        if not product.op.inputs or product.op.inputs[0].dims != product.dims:
            return False
        product = product.op.inputs[0]
    if not isinstance(product, SymbolicTensor) or any(product.op.attrs.values()):
        return False
    first, second = (weights.held(diagnosis, x) for x in product.op.inputs)
    if not weights.is_variable(first) or weights.is_variable(second):
        return False
    if not second.dims or not partner.dims or first.dims != (second.dims[-1], partner.dims[-1]):
        return False
    diagnosis.suggest("errors.product_reversed", weights=first, batch=second)
    diagnosis.clues += clue(product.op.call, "cause")
    _swap_sides(diagnosis, reading.excerpt(product.op.call))
    return True


def _swap_sides(diagnosis: Diagnosis, here: reading.Excerpt) -> None:
    if here.sides:
        diagnosis.swap(here, *here.sides)


def _replaced(diagnosis: Diagnosis, product: Product) -> Product | None:
    """`matmul(h, W1)` for `matmul(h, W2)`, or `matmul(x, W2)`: the line was copied from the layer before."""
    if (sides := diagnosis.built.sides) is None:
        return None
    for field, written, old in (("y", sides[1], product.right), ("x", sides[0], product.left)):
        if not weights.is_in_use(diagnosis, weights.held(diagnosis, diagnosis.facts[field]), old.name):
            continue
        unused = list(weights.unused_beside(diagnosis, written))
        # Weights are made in the order of their layers, while the input of a layer is the latest result.
        for name, other in unused if old.is_variable else reversed(unused):
            if other.dims and len(other.dims) == 2 and weights.is_variable(other) == old.is_variable:
                new = Matrix(name, other.dims[0], other.dims[1], old.is_variable)
                mended = Product(product.left, new) if field == "y" else Product(new, product.right)
                if mended.fits and name not in (product.left.name, product.right.name):
                    diagnosis.suggest("errors.meant_another", old=old.name, new=name)
                    diagnosis.rewrite(diagnosis.built, {written: name})
                    diagnosis.blame(other)
                    return mended
    return None


def _resized(diagnosis: Diagnosis, product: Product) -> Product | None:
    x, y = product
    operand = weights.held(diagnosis, diagnosis.facts["y"])
    is_batch = _has_examples_in_rows(diagnosis, product)
    if _is_fed_back(diagnosis, x):
        return None
    if x.columns == y.columns:
        if weights.is_in_use(diagnosis, operand, y.name) or not y.is_variable:
            return Product(x, _transposed(diagnosis, y, 1))
        wanted = y._replace(rows=y.columns, columns=y.rows)
    elif x.rows == y.rows and not is_batch:
        return Product(_transposed(diagnosis, x, 0), y)
    elif x.is_variable and not y.is_variable:  # Data is not resized to suit the weights.
        diagnosis.suggest("errors.matmul_weights_first", count=y.columns)
        return None
    else:
        wanted = y._replace(rows=x.columns)
    if weights.is_in_use(diagnosis, operand, y.name):
        diagnosis.suggest("errors.matmul_own_weights")
        return None
    diagnosis.suggest("errors.matmul_resize", wanted=shapes.spell((wanted.rows, wanted.columns)))
    weights.offer_sizes(diagnosis, operand, (wanted.rows, wanted.columns))
    if diagnosis.repair is None and weights.is_one_of_many(operand):
        diagnosis.suggest("errors.matmul_rows_from_input")
        wanted = y._replace(rows=x.columns)
    return Product(x, wanted)


def _is_fed_back(diagnosis: Diagnosis, x: Matrix) -> bool:
    """Whether a loop may multiply the result again, so that mending one iteration would break the next."""
    here, graph = diagnosis.built, getattr(diagnosis.node, "graph", None)
    is_replaced = any(x.name in reading.targets_of(node) for node in here.enclosing(ast.Assign))
    return (is_replaced and bool(here.enclosing(*reading.LOOPS))) or getattr(graph, "name", "") == "body"


def _transposed(diagnosis: Diagnosis, matrix: Matrix, side: int) -> Matrix:
    diagnosis.suggest("errors.matmul_transpose", name=matrix.name)
    _wrap_side(diagnosis, side, "tf.transpose({})")
    return Matrix(f"{matrix.name}ᵀ", matrix.columns, matrix.rows, matrix.is_variable)
