"""`tf.custom_gradient`: a function that brings its own rule for the backward pass."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from flowlab.eager.autograph import in_effect
from flowlab.engine import nest
from flowlab.engine.context import context, overriding
from flowlab.engine.definition import UNREAD, OpDef
from flowlab.engine.dispatch import convert
from flowlab.engine.element_rule import Masks, Numbers, Site
from flowlab.engine.gradient_rules import Joint
from flowlab.engine.modes import executing_eagerly
from flowlab.engine.nodes import Node
from flowlab.engine.origins.calls import current_dialect, public
from flowlab.engine.slices import IndexedSlices
from flowlab.engine.tensors import Operand, Tensor
from flowlab.messages import fail
from flowlab.ops.arrays.gathering import sliced
from flowlab.ops.arrays.joining import or_zeros
from flowlab.ops.element_rules.pointwise import PassedOn
from flowlab.ops.variables.variable import Variable


def _pull(upstreams: Sequence[Any], node: Node, wanted: Sequence[bool]) -> list[Tensor | None]:
    # It is code, so it is no attribute, and a saved graph comes back without it.
    rule = vars(node).get("rule")
    if rule is None:
        raise fail(LookupError, "gradients.no_rule", node=node, type=node.type)
    return [*[None] * len(upstreams), *rule(or_zeros(upstreams, node.outputs))]


class _Results(PassedOn):
    """Eager code may have worked on an argument with NumPy. Those that no op took are the node's `unseen`."""

    def reads(self, site: Site, mask: Numbers) -> Masks:
        masks = list(super().reads(site, mask))
        for at in site.node.attrs.get("unseen", ()):
            masks[at] = np.ones(site.inputs[at].shape, bool)
        return masks

    def is_certain(self, site: Site) -> bool:
        return "unseen" not in site.node.attrs


# The function's results pass through. Its arguments and variables follow them, and get the gradients.
CUSTOM_GRADIENT = OpDef(
    "CustomGradient",
    {"*values": UNREAD},
    kernel=lambda *values, count, unseen=(): values[:count],
    infer=lambda *values, count, unseen=(): [(value.dtype, value.dims) for value in values[:count]],
    gradient=Joint("grad({g})", _pull),
    formula="custom({values})",
    symbol="custom",
    elements=_Results(),
    many_outputs=True,
)


class _Used:
    """Listens as a tape does, and notes what ops take."""

    def __init__(self) -> None:
        self.keys: set[int] = set()
        self.variables: dict[int, Operand] = {}

    def record(self, node: Node) -> None:
        for tensor in node.inputs:
            self.keys.add(tensor.key)
            if isinstance(tensor.variable, Variable) and tensor.variable.trainable:
                self.variables[tensor.key] = tensor.variable


def custom_gradient(f: Callable[..., Any] | None = None) -> Callable[..., Any]:
    """Decorate a function that returns `(result, grad)`; `grad(upstream)` gives its arguments' gradients.

    If it uses variables, `grad(upstream, variables)` gives a pair: those gradients, and the variables'.
    """
    if f is None:
        return public(custom_gradient, current_dialect())
    name = getattr(f, "__name__", type(f).__name__)

    @functools.wraps(f)
    def with_rule(*args: Any, **kwargs: Any) -> Any:
        args = tuple(nest.map_structure(_as_argument, args))
        arguments = [leaf for leaf in nest.flatten(args) if isinstance(leaf, Tensor)]
        used = _Used()
        with overriding(tapes=(*context.tapes, used)):
            returned = in_effect(f)(*args, **kwargs)
        if not (isinstance(returned, tuple | list) and len(returned) == 2 and callable(returned[1])):
            raise fail(TypeError, "tape.custom_returns", function=name)
        (results, grad), variables = returned, [used.variables[key] for key in sorted(used.variables)]
        accepted = inspect.getfullargspec(grad)
        if variables and not accepted.varkw and "variables" not in (*accepted.args, *accepted.kwonlyargs):
            raise fail(TypeError, "tape.custom_variables", function=name, variable=variables[0])

        def rule(upstreams: list[Tensor]) -> list[Tensor | None]:
            given: Any = grad(*upstreams, variables=variables) if variables else (grad(*upstreams), [])
            gradients, sources = nest.flatten(given), [*arguments, *variables]
            if len(gradients) != len(sources):
                raise fail(
                    ValueError, "tape.custom_count", function=name, wanted=len(sources), given=len(gradients)
                )
            return [_as_share(g, x.edge, upstreams[0]) for g, x in zip(gradients, sources, strict=True)]

        leaves = [convert(leaf) for leaf in nest.flatten(results)]
        seen, attrs = used.keys | {leaf.key for leaf in leaves}, dict[str, Any](count=len(leaves))
        unseen = [at for at, x in enumerate(arguments, len(leaves)) if x.key not in seen]
        if unseen and executing_eagerly():
            attrs["unseen"] = tuple(unseen)
        node = CUSTOM_GRADIENT.node(*leaves, *arguments, *variables, **attrs)
        vars(node)["rule"] = rule
        return nest.pack(results, node.outputs)

    return public(with_rule, current_dialect(), name)


def grad_pass_through(f: Callable[..., Any]) -> Callable[..., Any]:
    """A function that computes `f`, but hands the gradient back as if it were the identity."""

    def unchanged(*upstreams: Tensor, variables: Sequence[Any] = ()) -> Any:
        return upstreams, [None] * len(variables)

    return custom_gradient(functools.wraps(f)(lambda *args, **kwargs: (f(*args, **kwargs), unchanged)))


def _as_share(given: Any, source: Tensor, like: Tensor) -> Tensor | None:
    if isinstance(given, IndexedSlices):
        return sliced(convert(given.values, like=like), convert(given.indices), source)
    return None if given is None else convert(given, like=like)


def _as_argument(leaf: Any) -> Any:
    """Numbers, arrays and variables become tensors. Anything else, such as `self`, passes as it is."""
    return convert(leaf) if isinstance(leaf, Operand | int | float) or hasattr(leaf, "__array__") else leaf
