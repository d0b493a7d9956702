"""How an op is declared: its kernel, shape and dtype rule, gradient, formula and traits, in one place."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from flowlab.engine import dispatch, dtypes
from flowlab.engine.dtypes import DType
from flowlab.engine.element_rule import AxisRule, ElementRule, Roles
from flowlab.engine.gradient_rules import Gradient
from flowlab.engine.shapes import Dims
from flowlab.engine.traits import Trait
from flowlab.engine.values import Value

if TYPE_CHECKING:
    from flowlab.engine.nodes import Node
    from flowlab.engine.tensors import Tensor

Spec = tuple[DType, Dims]  # What is known of an output before it has a value.


class Constraint(NamedTuple):
    """The dtypes that an input takes. All of an op's `tied` inputs have one dtype: nothing is promoted."""

    name: str
    dtypes: frozenset[DType]
    tied: bool = True


def constraint(name: str, test: Callable[[DType], bool], *, tied: bool = True) -> Constraint:
    return Constraint(name, frozenset(filter(test, dtypes.ALL)), tied)


ANY = constraint("any", lambda dtype: True)
FLOATS = constraint("floats", lambda dtype: dtype.is_floating)
INEXACT = constraint("floats", lambda dtype: dtype.is_floating or dtype.is_complex)
INTEGERS = constraint("integers", lambda dtype: dtype.is_integer)
REALS = constraint("numbers", lambda dtype: dtype.is_floating or dtype.is_integer)
NUMBERS = constraint("numbers", lambda dtype: dtype.is_floating or dtype.is_integer or dtype.is_complex)
# The variable itself, unread. The kernel gets its Cell.
VARIABLE = constraint("variable", lambda dtype: True)
BOOL = constraint("bools", lambda dtype: dtype.is_bool, tied=False)
STRING = constraint("strings", lambda dtype: dtype is dtypes.string, tied=False)
INDEX = constraint("integers", lambda dtype: dtype.is_integer, tied=False)
UNTIED = constraint("any", lambda dtype: True, tied=False)
UNREAD = constraint("unread", lambda dtype: True, tied=False)  # Like UNTIED, but a variable passes as itself.


class Into(NamedTuple):
    """How an op writes its result into `{out}`, an array of the right shape. Without one, it makes a new array."""

    # As `OpDef.inline` is. `{kernel}` stands for the kernel, given its attributes.
    form: str | Callable[..., str]
    # NumPy's words for a new result's layout: like the inputs', or row by row.
    order: Literal["K", "C"] = "K"
    # Whether `{out}` may be an input. Not if it can make a NaN, whose report reads them.
    in_place: bool = False


registry: dict[str, "OpDef"] = {}


@dataclass(eq=False, repr=False)
class OpDef:
    """One type of operation. Call it to apply it: `mul(x, y, name="area")`. Other keywords are attributes.

    A formula is text in which `{x}` stands for the input called x, and `{out}` for the output.
    """

    type: str
    inputs: Mapping[str, Constraint]  # The last name may begin with `*`, to take any number of inputs.
    kernel: Callable[..., Value]  # (*values, **attrs). Returns the declared dtype, and changes no input.
    infer: Callable[..., Any]  # (*tensors, **attrs) -> Spec. Raises ValueError for shapes that cannot work.
    gradient: Gradient
    formula: str = ""
    symbol: str = ""  # What a picture writes in the node. For a formula such as "tile({x})" it is "tile".
    many_outputs: bool = False  # Whether `kernel` and `infer` give a sequence, perhaps an empty one.
    effect: Literal["none", "reads", "writes"] = "none"  # On variables, random streams or the outside world.
    takes_state: bool = False  # Whether the kernel's first two arguments are the State and the node.
    opaque: bool = False  # Whether the kernel is a learner's code, which nothing may call early or skip.
    saves: bool = False  # Whether the last output is for the backward pass. The kernel takes `save=False`.
    rearranges: bool = False  # Whether the kernel only moves elements, and so works on partly known shapes.
    foresee: Callable[..., Any] | None = None  # (*tensors, **attrs) -> what static shapes say of the value.
    # For an op whose first input chooses what runs: (that input's value, the node) -> the op that does the same
    # with the other inputs, and its attributes.
    decided: Callable[..., tuple["OpDef", dict[str, Any]]] | None = None
    # The kernel as a Python expression for compiled plans, such as "{x} * {y}". Or a function of the tensors and
    # attributes that gives one, or "" for the kernel; the compiler tells it the shapes of this particular run.
    # One that takes state may use `state` and `{node}`.
    inline: str | Callable[..., str] = ""
    into: Into | None = None
    # For each of two inputs, the value that gives the other back exactly.
    neutral: tuple[float | None, ...] = ()
    traits: frozenset[Trait] = frozenset()
    # What one output element reads, and its arithmetic. Local derivatives imply that it is elementwise.
    elements: ElementRule | None = None
    axes: AxisRule | None = None  # Which axes go on to the output. An elementwise op need not say.
    roles: Callable[["Node"], Roles] | None = None  # What an op on images takes each axis to be.
    # For the attributes that a GraphDef leaves out.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    _constraints: tuple[Constraint, ...] = field(init=False)
    takes_variable: bool = field(init=False)
    is_plain: bool = field(init=False)  # It has one output, and its inputs are all tied.
    # What the dispatcher has learnt, by the dtypes of the inputs, or by the one that two inputs share.
    result_dtypes: dict[DType | tuple[DType, ...], list[DType]] = field(init=False)

    def __post_init__(self) -> None:
        self._constraints, self.result_dtypes = tuple(self.inputs.values()), {}
        self.symbol = self.symbol or self.formula.partition("(")[0]
        self.takes_variable = VARIABLE in self._constraints
        has_extras = self.many_outputs or self.takes_state or self.opaque
        self.is_plain = all(each.tied for each in self._constraints) and not has_extras
        registry.setdefault(self.type, self)

    def having(self, *traits: Trait) -> "OpDef":
        """End a declaration with the op's traits: `elementwise("Tanh", ...).having("saturates")`."""
        self.traits = self.traits.union(traits)
        return self

    def constraints(self, count: int) -> Sequence[Constraint]:
        """The constraint of each of `count` inputs."""
        extra = count - len(self._constraints)
        return (self._constraints + self._constraints[-1:] * extra)[:count] if extra else self._constraints

    def input_name(self, index: int) -> str:
        names = list(self.inputs)
        last = len(names) - 1
        if index >= last and names[last].startswith("*"):
            return f"{names[last][1:]}_{index - last}"
        return names[index]

    def __call__(self, /, *inputs: Any, name: Any = None, **attrs: Any) -> "Tensor":
        """Apply the op and return its first output."""
        return dispatch.dispatch(self, inputs, attrs, name).outputs[0]

    def node(self, *inputs: Any, name: str | None = None, **attrs: Any) -> "Node":
        """Apply the op and return its node, for an op with no output or several."""
        return dispatch.dispatch(self, inputs, attrs, name)

    def __repr__(self) -> str:
        return f"<op {self.type}>"
