"""Choosing while a graph runs. Every branch is built once, as a subgraph, and a run takes only one."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from flowlab.engine import dtypes, nest, shapes, slices
from flowlab.engine.definition import UNREAD, UNTIED, OpDef, Spec
from flowlab.engine.dispatch import convert
from flowlab.engine.errors import InvalidArgumentError
from flowlab.engine.gradient_rules import DISCRETE, Joint
from flowlab.engine.modes import current_graph, executing_eagerly, op_scope
from flowlab.engine.nodes import Node
from flowlab.engine.state import State
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import SymbolicTensor, Tensor
from flowlab.engine.values import Array, Value
from flowlab.messages import fail
from flowlab.ops.control_flow.function_calls import CALL
from flowlab.ops.control_flow.holding import (
    as_edge,
    backward_of,
    from_edge,
    hold,
    layout,
    present,
    require_function,
    sketch,
    spread,
)
from flowlab.ops.control_flow.sliced_gradients import arrived, as_sliced, edges_of, index_dtype_for, is_sliced
from flowlab.ops.control_flow.slots import VARIANT, zero_gradient

Branch = Callable[[], Any]


def truth(value: Array, tensor: Tensor) -> bool:
    """A condition's value in a run."""
    if value.size != 1:
        raise fail(InvalidArgumentError, "control.not_one_truth", pred=tensor, shape=value.shape)
    return bool(value)


def _by_truth(pred: Array, node: Node, branches: Mapping[str, Subgraph]) -> Subgraph:
    return branches["then_branch" if truth(pred, node.inputs[0]) else "else_branch"]


def _by_index(index: Array, node: Node, branches: Mapping[str, Subgraph]) -> Subgraph:
    return branches.get(f"branch_{index.item()}", branches[f"branch_{len(branches) - 1}"])


def _specs(*inputs: Tensor, **branches: Subgraph) -> list[Spec]:
    """What is sure of each result, whichever branch gives it."""
    alternatives = zip(*(branch.results for branch in branches.values()), strict=True)
    return [
        *(
            (same[0].dtype, functools.reduce(shapes.common, (one.dims for one in same)))
            for same in alternatives
        ),
        VARIANT,
    ]


def _pull(upstreams: Sequence[Any], node: Node, wanted: Sequence[bool]) -> list[Tensor | None]:
    """Go back through the branch that was taken. An input that it did not use gets zeros."""
    built = {label: backward_of(branch, upstreams, wanted[1:]) for label, branch in node.attrs.items()}
    by_input = list(zip(*(gradients for _, gradients in built.values()), strict=True))
    if not any(map(present, by_input)):
        return [None] * len(wanted)
    for backward, gradients in built.values():
        with backward.building():
            sent = list(map(_alike, gradients, by_input, backward.forward.inputs))
            backward.results = [backward.admit(edge) for each in present(sent) for edge in edges_of(each)]
    inputs = [node.inputs[0], node.outputs[-1], *present(upstreams)]
    held = hold(node.definition, inputs, {label: backward for label, (backward, _) in built.items()}, None)
    return [None, *arrived(held.outputs, sent, node.inputs[1:])]


def _alike(gradient: Tensor | None, of_all: Sequence[Tensor | None], inlet: SymbolicTensor) -> Tensor | None:
    """One branch's gradient, in the form that all branches give.

    Where slices meet a whole tensor, TensorFlow gives slices in a function, and the whole in a session's graph.
    """
    kinds = list(map(is_sliced, present(of_all)))
    if not kinds:
        return None
    if any(kinds) if inlet.graph.building_function else all(kinds):
        return as_sliced(gradient, inlet, index_dtype_for(of_all))
    return zero_gradient(inlet) if gradient is None else gradient.as_tensor()


def _chooser(type: str, selector: str, taken: Callable[..., Subgraph]) -> OpDef:
    def kernel(
        state: State, node: Node, choice: Array, *args: Value, save: bool = True, **branches: Subgraph
    ) -> Value:
        return taken(choice, node, branches).run(state, args, save)

    return OpDef(
        type,
        {selector: UNTIED, "*args": UNREAD},
        kernel=kernel,
        infer=_specs,
        gradient=Joint(f"{type.lower()}′({{g}})", _pull),
        formula=f"{type.lower()} {{{selector}}}",
        symbol=type.lower(),
        many_outputs=True,
        takes_state=True,
        saves=True,
        decided=lambda choice, node: (CALL, {"function": taken(choice, node, node.attrs)}),
    ).having("branches")


IF = _chooser("If", "pred", _by_truth)
CASE = _chooser("Case", "branch_index", _by_index)


def as_condition(pred: Any, if_not_bool: type[Exception] = TypeError) -> Tensor:
    """The one truth value that a branch or a loop tests."""
    tensor = convert(pred)
    if not tensor.dtype.is_bool:
        raise fail(if_not_bool, "control.not_bool", pred=tensor, dtype=tensor.dtype.base_dtype.name)
    if any(size not in (1, None) for size in tensor.dims or ()):
        raise fail(ValueError, "control.not_one_truth", pred=tensor, shape=shapes.spell(tensor.dims))
    return tensor


def build_branches(functions: Mapping[str, Branch]) -> tuple[dict[str, Subgraph], list[Any]]:
    """Call each function in a subgraph of its own. Gives the subgraphs, and what the functions returned."""
    branches = {label: Subgraph(label, current_graph()) for label in functions}
    returned = []
    for label, function in functions.items():
        with branches[label].building():
            returned.append(function())
    return branches, returned


def join_branches(
    definition: OpDef,
    selector: Tensor,
    branches: dict[str, Subgraph],
    returned: Sequence[Any],
    name: str | None,
    labels: Sequence[str] | None = None,
) -> Any:
    """The node for branches that were built, and its outputs, nested as the branches' results are."""
    for results in returned:
        if layout(results) != layout(returned[0]):
            raise fail(
                ValueError, "control.branch_structure", first=sketch(returned[0]), second=sketch(results)
            )
    returned = _with_like_slices(list(branches.values()), returned)
    first, leaves = returned[0], slices.flatten(returned[0])
    if labels:
        owners = zip(labels, present(nest.flatten(first)), strict=False)
        labels = [label for label, leaf in owners for _ in slices.flatten(leaf)]
    for (label, branch), results in zip(branches.items(), returned, strict=True):
        with branch.building():
            edges = [as_edge(leaf, label != "else_branch") for leaf in present(slices.flatten(results))]
            branch.results, branch.result_names = list(map(branch.admit, edges)), labels or ()
    for place, same in enumerate(zip(*(branch.results for branch in branches.values()), strict=True)):
        one, *others = dict.fromkeys(result.dtype.base_dtype.name for result in same)
        if others:
            error_class = TypeError if same[0].graph.building_function else ValueError
            value = labels[place] if labels else same[0]
            raise fail(error_class, "control.branch_dtype", value=value, first=one, second=others[0])
    outputs = spread(
        hold(definition, [selector], branches, name).outputs, [leaf is not None for leaf in leaves]
    )
    return slices.pack(first, map(from_edge, outputs, leaves))


def _with_like_slices(branches: Sequence[Subgraph], returned: Sequence[Any]) -> list[Any]:
    """Slices stay slices where every branch gives some with the same parts. Elsewhere they become whole."""
    places = zip(*map(nest.flatten, returned), strict=True)
    differ = [len({len(slices.flatten(leaf)) for leaf in alternatives}) > 1 for alternatives in places]
    alike = []
    for branch, results in zip(branches, returned, strict=True):
        with branch.building():
            pairs = zip(nest.flatten(results), differ, strict=True)
            alike.append(nest.pack(results, [convert(leaf) if differs else leaf for leaf, differs in pairs]))
    return alike


def cond(
    pred: Any,
    true_fn: Any = None,
    false_fn: Any = None,
    strict: bool = False,
    name: str | None = None,
    fn1: Any = None,
    fn2: Any = None,
) -> Any:
    """What `true_fn()` builds if `pred` is true in a run, else what `false_fn()` builds.

    Only operations made inside the functions are skipped. Unless `strict`, a list of one is unpacked.
    """
    true_fn, false_fn = true_fn if fn1 is None else fn1, false_fn if fn2 is None else fn2
    require_function(true_fn, "true_fn")
    require_function(false_fn, "false_fn")
    graph = current_graph()
    if graph is None:
        return _unpacked(true_fn() if pred else false_fn(), strict)
    if isinstance(pred, bool):
        raise fail(TypeError, "control.python_bool")
    with op_scope(name, "cond") as scope:
        selector = as_condition(pred)
        branches, returned = build_branches({"then_branch": true_fn, "else_branch": false_fn})
        if not graph.building_function and any(results is None for results in returned):
            raise fail(ValueError, "control.no_result")
        return join_branches(IF, selector, branches, [_unpacked(one, strict) for one in returned], scope)


def _unpacked(results: Any, strict: bool) -> Any:
    is_single = type(results) in (list, tuple) and len(results) == 1
    return results[0] if is_single and not strict else results


def switch_case(branch_index: Any, branch_fns: Any, default: Any = None, name: str = "switch_case") -> Any:
    """What function number `branch_index` builds. Any other index takes `default`, or else the last."""
    entries: list[Any] = list(branch_fns.items() if isinstance(branch_fns, Mapping) else branch_fns)
    numbered = entries if any(isinstance(entry, tuple) for entry in entries) else list(enumerate(entries))
    numbers = sorted(number for number, _ in numbered)
    if not numbers or numbers != list(range(len(numbers))):
        raise fail(ValueError, "control.branch_numbers", numbers=numbers)
    index = convert(branch_index)
    if not index.dtype.is_integer:
        raise fail(TypeError, "control.branch_index", index=index, dtype=index.dtype.base_dtype.name)
    functions = [dict(numbered)[number] for number in numbers]
    with op_scope(name, "switch_case") as scope:
        return _choose(index, functions, default, scope, strict=True)


def _first_true(*preds: Array, exclusive: bool, has_default: bool) -> np.int32:
    true = [place for place, pred in enumerate(preds) if pred]
    if exclusive and (len(true) > 1 or not (true or has_default)):
        raise fail(InvalidArgumentError, "control.not_exclusive", true=len(true))
    return np.int32(true[0] if true else len(preds))


FIRST_TRUE = OpDef(
    "FirstTrue",
    {"*preds": UNTIED},
    kernel=_first_true,
    infer=lambda *preds, **attrs: (dtypes.int32, ()),
    gradient=DISCRETE,
    formula="first_true({preds})",
    symbol="first",
)


def case(
    pred_fn_pairs: Any, default: Any = None, exclusive: bool = False, strict: bool = False, name: str = "case"
) -> Any:
    """What the function of the first true condition builds, or else `default`, or else the last function."""
    pairs = list(pred_fn_pairs.items() if isinstance(pred_fn_pairs, Mapping) else pred_fn_pairs)
    if not pairs or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise fail(TypeError, "control.case_pairs")
    with op_scope(name, "case") as scope:
        preds = [as_condition(pred) for pred, _ in pairs]
        index = FIRST_TRUE(*preds, exclusive=bool(exclusive), has_default=default is not None)
        return _choose(index, [function for _, function in pairs], default, scope, strict)


def _choose(index: Any, functions: list[Branch], default: Any, scope: str | None, strict: bool) -> Any:
    functions = functions if default is None else [*functions, default]
    for function in functions:
        require_function(function, "branch")
    if executing_eagerly():
        return _unpacked(functions[int(index) if 0 <= int(index) < len(functions) else -1](), strict)
    branches, returned = build_branches({f"branch_{place}": one for place, one in enumerate(functions)})
    return join_branches(CASE, index, branches, [_unpacked(one, strict) for one in returned], scope)
