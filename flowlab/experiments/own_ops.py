"""`flowlab.define_op`: an op that a learner declares in a cell, with checks that ours do without."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial, reduce
from itertools import starmap
from typing import Any, NamedTuple, get_args

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.blocks import stacked
from flowlab.engine.context import context, overriding
from flowlab.engine.definition import NUMBERS, OpDef, Spec
from flowlab.engine.dialects import V1, V2
from flowlab.engine.errors import InvalidArgumentError
from flowlab.engine.gradient_rules import DISCRETE, NO_RULE, Pullback, Rule
from flowlab.engine.origins.calls import forwards_calls, public
from flowlab.engine.run.float_flags import flag
from flowlab.engine.shapes import Dims
from flowlab.engine.tensors import Operand, Tensor
from flowlab.engine.traits import NumericTrait
from flowlab.engine.values import Value, settled
from flowlab.experiments.checking import GradientCheck
from flowlab.experiments.declaring import button
from flowlab.experiments.forms import Setup
from flowlab.experiments.learner_rules import Callback, call_rule, pull, signature_of, takes, wants_output
from flowlab.experiments.op_check import check_alone
from flowlab.experiments.own_elements import Claimed, ElementKind
from flowlab.messages import fail, say
from flowlab.ops.element_rules.axes import aligned
from flowlab.ops.slopes import Slope
from flowlab.scene.blocks import Button, CodeLine, CodeListing, Form, Panel, Text
from flowlab.scene.scene import Aside

_RESERVED = "out", "g", "name"
_OF_TWO_INPUTS = "adds", "commutes", "compares", "multiplies", "weighs"

_EXAMPLE = """\
import flowlab
import numpy as np

softplus = flowlab.define_op(
    "softplus",
    kernel=lambda x: np.log1p(np.exp(x)),
    derivative=lambda x: tf.sigmoid(x),
    formula="log(1 + exp({x}))",
    gradient_formula="sigmoid({x})",
)
softplus.check_gradient([-1.0, 0.0, 2.0])"""


class DefinedOp:
    """An op that `define_op` made. Call it with a tensor for each input, and perhaps `name=`."""

    def __init__(self, name: str, definition: OpDef) -> None:
        self.__name__, self._definition = name, definition
        self._ways_in = {dialect: public(self._apply, dialect, name) for dialect in (V1, V2)}

    @forwards_calls
    def __call__(self, *inputs: Any, name: str | None = None) -> Tensor:
        dialect = next((each.dialect for each in inputs if isinstance(each, Operand)), V2)
        return self._ways_in[dialect](*inputs, name=name)

    def check_gradient(self, *inputs: Any) -> GradientCheck:
        """Check its gradient rule against finite differences at these values. The result is true if they agree."""
        return check_alone(self, self.__name__, list(self._definition.inputs), inputs)

    def _apply(self, *inputs: Any, name: str | None) -> Tensor:
        if len(inputs) != len(self._definition.inputs):
            raise fail(TypeError, "own_ops.input_count", call=self._signature(), given=len(inputs))
        return self._definition.node(*inputs, name=name or self.__name__).outputs[0]

    def _signature(self) -> str:
        return f"{self.__name__}({', '.join(self._definition.inputs)})"

    def __repr__(self) -> str:
        return f"<op {self._signature()}>"


def define_op(
    name: str,
    kernel: Callback,
    *,
    shape: Callback | None = None,
    derivative: Callback | Sequence[Callback | None] | None = None,
    gradient: Callback | Sequence[Callback | None] | None = None,
    formula: str | None = None,
    gradient_formula: str | Sequence[str | None] | None = None,
    traits: NumericTrait | Sequence[NumericTrait] = (),
    elements: ElementKind | None = None,
) -> DefinedOp:
    """A new op with one output, for graphs and eager code alike.

    `kernel(*arrays)` computes it with NumPy, in its inputs' dtype. Its parameters name the inputs.
    `shape(*shapes)` gives the output's shape, where an unknown size is None. By default the inputs broadcast.
    An elementwise op gives its `derivative(*inputs)`; any other, its `gradient(upstream, *inputs)`. Both are written
    with ops, and get the output too if their last parameter is `out`. For several inputs, list a rule for each.
    In `formula` and `gradient_formula`, `{x}` stands for the input x, `{out}` for the output and `{g}` for upstream.
    `traits`, such as "saturates", let pictures, warnings and experiments treat it like flowlab's ops of that sort.
    `elements` lets `trace.element` explain one number: the op is "elementwise", as any with a `derivative` is; or it
    only "moves" values; or it is "linear", and adds them up with fixed weights.
    """
    if not isinstance(name, str) or not name.isidentifier():
        raise fail(ValueError, "own_ops.name", name=repr(name))
    if derivative is not None and gradient is not None:
        raise fail(TypeError, "own_ops.two_rules", op=name)
    parts = _Parts(name, _input_names(name, kernel), kernel, shape)
    if shape is not None:
        _require_takes(shape, parts.inputs, "shape", name)
    given = gradient if derivative is None else derivative
    if given is None and gradient_formula is not None:
        raise fail(TypeError, "own_ops.formula_alone", op=name)
    rules = None if given is None else parts.rules(given, gradient_formula, gradient is None)
    stated = parts.checked_traits(traits)
    kind = "elementwise" if elements is None and derivative is not None else elements
    definition = OpDef(
        f"Custom{name.title().replace('_', '')}",
        dict.fromkeys(parts.inputs, NUMBERS),
        kernel=parts.compute,
        infer=parts.infer,
        gradient=rules or (DISCRETE if "jumps" in stated else NO_RULE),
        formula=parts.checked_formula(formula or f"{name}({parts.fields})", ()),
        symbol=name,
        opaque=True,
        axes=aligned if kind == "elementwise" else None,
        elements=None if kind is None else Claimed(name, kind, has_gradient=all(rules or [None])),
    ).having(*stated)
    return DefinedOp(name, definition)


@button("define", order=10)
def _show_example(setup: Setup) -> Aside:
    listing = CodeListing(tuple(starmap(CodeLine, enumerate(_EXAMPLE.splitlines(), 1))))
    copy = Form(buttons=(Button(say("view.copy_as_code"), copy=_EXAMPLE),))
    return Aside(Panel(say("offers.define"), (Text(say("offers.define_how")), copy), side=(listing,)))


class _Parts(NamedTuple):
    """The learner's functions, wrapped so that each is held to its promises."""

    op: str
    inputs: tuple[str, ...]
    kernel: Callback
    shape: Callback | None

    @property
    def fields(self) -> str:
        return ", ".join(f"{{{each}}}" for each in self.inputs)

    def infer(self, *inputs: Tensor) -> Spec:
        return inputs[0].dtype, self._dims([each.dims for each in inputs])

    def compute(self, *values: Value) -> Value:
        wanted, copies = self._dims([each.shape for each in values]), [np.array(each) for each in values]
        result, dtype = self._call_kernel(copies), values[0].dtype
        for name, value, copy in zip(self.inputs, values, copies, strict=True):
            if not np.array_equal(value, copy, equal_nan=True):
                raise fail(ValueError, "own_ops.changed_input", op=self.op, input=name)
        if type(result) is int or (type(result) is float and dtype.kind in "fc"):
            result = dtype.type(result)
        if not isinstance(result, np.ndarray | np.generic):
            raise fail(TypeError, "own_ops.not_an_array", op=self.op, given=type(result).__name__)
        if result.dtype != dtype:
            facts = {"given": result.dtype, "wanted": dtype, "input": self.inputs[0]}
            raise fail(TypeError, "own_ops.wrong_dtype", op=self.op, **facts)
        if not shapes.compatible(wanted, result.shape):
            key = "own_ops.not_elementwise" if self.shape is None else "own_ops.wrong_shape"
            raise fail(ValueError, key, op=self.op, given=result.shape, wanted=shapes.spell(wanted))
        flag(result, *values)  # A warning calls the kernel again, so only a NaN in the result counts.
        return settled(np.array(result))

    def _call_kernel(self, arrays: Sequence[Value]) -> Any:
        try:
            # An op that it calls by mistake must not join a graph.
            with stacked(context.graphs, None), overriding(tapes=()), np.errstate(all="ignore"):
                return self.kernel(*arrays)
        except Exception as error:
            facts = {"op": self.op, "error": repr(error)}
            raise fail(InvalidArgumentError, "own_ops.kernel_raised", **facts) from error

    def _dims(self, given: Sequence[Dims]) -> Dims:
        if None in given:
            return None
        try:
            dims = reduce(shapes.broadcast, given) if self.shape is None else self.shape(*given)
        except Exception as error:
            if isinstance(error, TypeError) and not all(map(shapes.is_known, given)):
                return None  # Arithmetic on an unknown size. The run will ask again, with real ones.
            facts = {"op": self.op, "shapes": ", ".join(map(shapes.spell, given))}
            if self.shape is None:
                raise fail(ValueError, "own_ops.no_broadcast", **facts) from None
            raise fail(ValueError, "own_ops.shape_raised", error=repr(error), **facts) from error
        if not isinstance(dims, tuple | list) or not all(map(_is_size, dims)):
            raise fail(TypeError, "own_ops.not_a_shape", op=self.op, given=repr(dims))
        return tuple(None if size is None else int(size) for size in dims)

    def rules(self, functions: Any, formulas: Any, are_slopes: bool) -> list[Rule | None]:
        argument = "derivative" if are_slopes else "gradient"
        functions = self._one_each(functions, argument)
        texts = [None] * len(functions) if formulas is None else self._one_each(formulas, "gradient_formula")
        rules: list[Rule | None] = []
        for index, (function, text) in enumerate(zip(functions, texts, strict=True)):
            if function is None:
                rules.append(None)
                continue
            parameters = self.inputs if are_slopes else ("upstream", *self.inputs)
            _require_takes(function, (*parameters, *["out"] * wants_output(function)), argument, self.op)
            text = text or f"{self.op}′({'' if are_slopes else '{g}, '}{self.fields})"
            text = self.checked_formula(text, ("out",) if are_slopes else ("out", "g"))
            if are_slopes:
                rules.append(Slope(text, partial(self._slope, function)))
            else:
                rules.append(Pullback(text, partial(pull, function, self.op, index, self.inputs[index])))
        return rules

    def _slope(self, function: Callback, *tensors: Tensor) -> Tensor:
        slope, out = call_rule(function, self.op, tensors), tensors[-1]
        with suppress(ValueError):
            of_inputs = reduce(shapes.broadcast, (each.dims for each in tensors[:-1]))
            of_share = shapes.broadcast(slope.dims, out.dims)
            if shapes.compatible(of_inputs, out.dims) and shapes.compatible(of_share, out.dims):
                return slope
        raise fail(ValueError, "own_ops.slope_shape", op=self.op)

    def _one_each(self, given: Any, argument: str) -> list[Any]:
        listed = list(given) if isinstance(given, list | tuple) else [given]
        if len(listed) != len(self.inputs):
            facts = {"argument": argument, "inputs": ", ".join(self.inputs), "given": len(listed)}
            raise fail(TypeError, "own_ops.one_each", op=self.op, **facts)
        return listed

    def checked_traits(self, given: Any) -> list[NumericTrait]:
        traits = list(given) if isinstance(given, list | tuple | set) else [given]
        for trait in traits:
            if trait not in (known := get_args(NumericTrait)):
                raise fail(ValueError, "own_ops.trait", op=self.op, trait=repr(trait), known=", ".join(known))
            if trait in _OF_TWO_INPUTS and len(self.inputs) < 2:
                raise fail(ValueError, "own_ops.trait_of_two", op=self.op, trait=trait)
        return traits

    def checked_formula(self, formula: Any, extras: Sequence[str]) -> str:
        known = (*self.inputs, *extras)
        if not isinstance(formula, str) or not set(re.findall(r"\{(\w+)\}", formula)) <= set(known):
            fields = ", ".join(f"{{{each}}}" for each in known)
            raise fail(ValueError, "own_ops.formula", op=self.op, formula=formula, fields=fields)
        return formula


def _input_names(op: str, kernel: Callback) -> tuple[str, ...]:
    if isinstance(kernel, np.ufunc):
        return tuple("xyz"[: kernel.nin])
    signature = signature_of(kernel)
    required = [x for x in signature.parameters.values() if x.default is x.empty] if signature else []
    if not required or any(x.kind > x.POSITIONAL_OR_KEYWORD or x.name in _RESERVED for x in required):
        raise fail(TypeError, "own_ops.kernel_signature", op=op)
    return tuple(each.name for each in required)


def _require_takes(function: Any, parameters: Sequence[str], argument: str, op: str) -> None:
    if not takes(function, len(parameters)):
        wanted = ", ".join(parameters)
        raise fail(TypeError, "own_ops.rule_signature", op=op, argument=argument, wanted=wanted)


def _is_size(size: Any) -> bool:
    return size is None or (isinstance(size, int | np.integer) and bool(size >= 0))
