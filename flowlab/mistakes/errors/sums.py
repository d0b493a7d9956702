"""Two shapes that do not broadcast. Reshaping is seldom the cure, so these look for what is."""

from flowlab.engine import shapes
from flowlab.engine.tensors import Operand
from flowlab.explain.naming.names import called
from flowlab.mistakes.diagnosis import Diagnosis, examines
from flowlab.mistakes.errors import products, weights


@examines("ops.broadcast")
def _broadcast(diagnosis: Diagnosis) -> None:
    x, y = diagnosis.facts["x"], diagnosis.facts["y"]
    here, sides = diagnosis.built, diagnosis.built.sides
    is_product = diagnosis.call.function.lower().endswith(("mul__", "multiply"))
    if is_product and len(x.dims) == len(y.dims) == 2 and x.dims[1] == y.dims[0]:
        diagnosis.suggest("errors.meant_matmul")
        return
    if products.blame_reversed(diagnosis, x, y) or products.blame_reversed(diagnosis, y, x):
        return
    for side, (vector, whole) in ((1, (y, x)), (0, (x, y))):
        source = weights.held(diagnosis, vector)
        if len(whole.dims) == 2 and vector.dims == (whole.dims[1], 1) and weights.is_variable(source):
            wanted = 1, whole.dims[1]
            diagnosis.suggest("errors.bias_resize", bias=vector, whole=whole, wanted=shapes.spell(wanted))
            weights.offer_sizes(diagnosis, source, wanted)
            return
        if len(whole.dims) < 2 or vector.dims[:-1] not in ((), (1,)):
            continue
        is_reduced = called(getattr(source, "call", None)).startswith(("reduce_", "norm"))
        if is_reduced and len(whole.dims) == 2 and vector.dims == whole.dims[:1] and sides:
            column = f"{here.as_operand(sides[side])}[:, None]"
            diagnosis.suggest("errors.one_for_each_row", vector=vector, code=column)
            diagnosis.rewrite(here, {sides[side]: column})
        elif weights.is_variable(source):
            _mend_bias(diagnosis, whole, vector, side)
        return


@examines("nn.bias_shape")
def _bias_add(diagnosis: Diagnosis) -> None:
    x, bias = diagnosis.facts["x"], diagnosis.facts["bias"]
    if x.dims and bias.dims and len(bias.dims) == 1 and not products.blame_reversed(diagnosis, x, bias):
        _mend_bias(diagnosis, x, bias, 1)


def _mend_bias(diagnosis: Diagnosis, whole: Operand, bias: Operand, side: int) -> None:
    *_, width = whole.dims or ()
    *ones, _ = bias.dims or ()
    variable, name = weights.held(diagnosis, bias), diagnosis.name_of(bias).text
    here, sides, wanted = diagnosis.built, diagnosis.built.sides, (*ones, width)
    if not weights.is_in_use(diagnosis, variable, name):
        diagnosis.suggest("errors.bias_resize", bias=bias, whole=whole, wanted=shapes.spell(wanted))
        weights.offer_sizes(diagnosis, variable, wanted)
        return
    diagnosis.suggest("errors.own_bias", bias=bias, wanted=shapes.spell(wanted))
    for new, other in weights.unused_beside(diagnosis, sides[side]) if sides else ():
        if sides and weights.is_variable(other) and other.dims == wanted:
            diagnosis.suggest("errors.meant_another", old=name, new=new)
            diagnosis.rewrite(here, {sides[side]: new})
            diagnosis.blame(other)
            return
