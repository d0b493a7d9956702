"""The two ops that values enter a graph by. All others live in `ops`."""

from typing import NoReturn

from flowlab.engine.definition import OpDef
from flowlab.engine.errors import InvalidArgumentError
from flowlab.engine.gradient_rules import NO_INPUTS
from flowlab.engine.nodes import Node
from flowlab.engine.state import State
from flowlab.messages import fail

CONST = OpDef(
    "Const",
    {},
    kernel=lambda *, value, dtype: value,
    infer=lambda *, value, dtype: (dtype, value.shape),
    gradient=NO_INPUTS,
    symbol="c",
).having("portable")


def _not_fed(state: State, node: Node, **attrs: object) -> NoReturn:
    raise fail(InvalidArgumentError, "session.not_fed", placeholder=node.outputs[0])


PLACEHOLDER = OpDef(
    "Placeholder",
    {},
    kernel=_not_fed,  # A placeholder that was fed does not run.
    infer=lambda *, dtype, shape: (dtype, shape),
    gradient=NO_INPUTS,
    takes_state=True,
    defaults={"shape": None},
).having("portable")
