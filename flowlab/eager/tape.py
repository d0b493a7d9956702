"""`tf.GradientTape`: keeps the nodes that a block computed, so that the backward pass can visit them."""

from collections.abc import Callable, Iterator, Sequence, ValuesView
from typing import Any, Self

from flowlab.eager.repeated_tapes import quick_gradients
from flowlab.engine import hooks, nest, shapes
from flowlab.engine.backward import Backward, backpropagate
from flowlab.engine.blocks import WithBlock, block, undone_by
from flowlab.engine.context import context, overriding
from flowlab.engine.hooks import Displayed
from flowlab.engine.nodes import Node
from flowlab.engine.origins.calls import SpeaksDialect, public
from flowlab.engine.slices import handed_out
from flowlab.engine.tensors import EagerTensor, Operand, SymbolicTensor, Tensor
from flowlab.messages import fail
from flowlab.ops.arrays.encoding import one_hot
from flowlab.ops.arrays.filled import zeros
from flowlab.ops.arrays.joining import concat
from flowlab.ops.arrays.reshaping import reshape, shape, size, transpose
from flowlab.ops.control_flow.functional import map_fn
from flowlab.ops.control_flow.slots import zero_gradient
from flowlab.ops.control_flow.tensor_array import ALL
from flowlab.ops.gradients import UnconnectedGradients, seed_for
from flowlab.ops.math.broadcasting import broadcast_to
from flowlab.ops.variables.variable import Variable


class TapePass(Backward):
    """A backward pass over a tape."""

    unwatched: Sequence[Tensor] = ()  # The sources that the tape was not following.


class GradientTape(SpeaksDialect, Displayed, WithBlock):
    """Records the ops that use a watched tensor, or what came of one. Trainable variables are watched."""

    @public
    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self.persistent = persistent
        self.call = context.call
        self.nodes: list[Node] = []
        self._passes: list[Backward | Callable[[], Backward]] = []  # Each one, or how to make it.
        self._watches_variables = watch_accessed_variables
        self._followed: set[int] = set()
        self._variables: dict[int, Operand] = {}
        self._is_recording = self._is_used_up = False

    @public
    def __enter__(self) -> Self:
        if self._is_recording:
            raise fail(ValueError, "tape.entered_twice")
        if self._is_used_up:
            self._forget()
        self._on_leaving(self._stop)
        self._start()
        return self

    def record(self, node: Node) -> None:
        followed, is_wanted = self._followed, False
        for tensor in node.inputs:
            if tensor.key in followed:
                is_wanted = True
            elif (
                self._watches_variables
                and isinstance(tensor.variable, Variable)
                and tensor.variable.trainable
            ):
                followed.add(tensor.key)
                self._variables[tensor.key] = tensor.variable
                is_wanted = True
        if is_wanted:
            self.nodes.append(node)
            for tensor in node.outputs:
                followed.add(tensor.key)

    @property
    def backward_passes(self) -> list[Backward]:
        """What each call of `gradient` did."""
        passes = [each if isinstance(each, Backward) else each() for each in self._passes]
        self._passes[:] = passes
        return passes

    @public
    def watch(self, tensor: Any) -> None:
        """Follow a tensor, or several nested ones, from here on."""
        for edge in _edges(_as_nest(tensor), "watch", ValueError):
            self._followed.add(edge.key)
            if edge.variable is not None:
                self._variables[edge.key] = edge.variable

    def watched_variables(self) -> tuple[Operand, ...]:
        """The variables that the tape follows, oldest first."""
        return tuple(self._variables[key] for key in sorted(self._variables))

    @block
    def stop_recording(self) -> Iterator[None]:
        """A block whose results the tape treats as constants."""
        if not self._is_recording:
            raise fail(RuntimeError, "tape.not_recording")
        with undone_by(self._start):
            self._stop()
            yield

    @public
    def reset(self) -> None:
        """Forget all that was recorded and watched, and go on recording."""
        if not self._is_recording:
            raise fail(ValueError, "tape.not_recording")
        self._forget()

    @public
    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
    ) -> Any:
        """The gradient of the sum of `target` with respect to each of `sources`, nested as they are."""
        wants_zeros, sources = _wants_zeros(unconnected_gradients), _as_nest(sources)
        targets, edges = _edges(target, "target", TypeError), _edges(sources, "sources", TypeError)
        seeds = _seeds(targets, output_gradients, nest.is_nested(target))
        self._use()
        if output_gradients is None and (gradients := self._go_back_quickly(targets, edges)):
            return nest.pack(sources, gradients)
        backward = self._go_back(targets, edges, seeds)
        self._passes.append(backward)
        if targets and isinstance(targets[0], SymbolicTensor):
            targets[0].graph.backward_passes.append(backward)
        for recorder in context.recorders:
            recorder.add(backward)
        if wants_zeros:
            pairs = zip(handed_out(backward.gradients), edges, strict=True)
            return nest.pack(sources, [zero_gradient(edge) if g is None else g for g, edge in pairs])
        hooks.observer.differentiated(backward)
        return nest.pack(sources, handed_out(backward.gradients))

    @public
    def jacobian(
        self,
        target: Any,
        sources: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """The gradient of each element of `target`, shaped `target.shape + source.shape`."""
        wants_zeros, sources = _wants_zeros(unconnected_gradients), _as_nest(sources)
        (edge,), edges = _edges([target], "target", TypeError), _edges(sources, "sources", TypeError)
        self._use()
        rows = self._each_element(edge, edges, shape(edge), wants_zeros)
        return nest.pack(sources, rows)

    @public
    def batch_jacobian(
        self,
        target: Any,
        source: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Tensor | None:
        """For each example `i` of a batch, the Jacobian of `target[i]` with respect to `source[i]`."""
        wants_zeros = _wants_zeros(unconnected_gradients)
        y, x = _edges([target], "target", TypeError)[0], _edges([source], "source", TypeError)[0]
        if (
            not y.dims
            or not x.dims
            or min(len(y.dims), len(x.dims)) < 2
            or not shapes.compatible(y.dims[:1], x.dims[:1])
        ):
            raise fail(
                ValueError, "tape.batch_shapes", target=shapes.spell(y.dims), source=shapes.spell(x.dims)
            )
        self._use()
        (stacked,) = self._each_element(y, [x], shape(y)[1:], wants_zeros)
        batch_axis, rank = len(y.dims) - 1, len(y.dims) - 1 + len(x.dims)
        if stacked is None:
            return None
        return transpose(stacked, [batch_axis, *(axis for axis in range(rank) if axis != batch_axis)])

    def _each_element(
        self, target: Tensor, sources: list[Tensor], sizes: Tensor, wants_zeros: bool
    ) -> list[Tensor | None]:
        """Go back once from each element of the target's last axes, which have these sizes."""
        nodes, places = list(self.nodes), ALL(reshape(zeros(sizes), [-1]))
        connected = [wants_zeros] * len(sources)

        def gradients_from(place: Tensor) -> list[Tensor]:
            seed = reshape(one_hot(place, size(places), dtype=target.dtype), sizes)
            found = self._go_back([target], sources, [broadcast_to(seed, shape(target))], nodes).gradients
            connected[:] = [wants_zeros or g is not None for g in found]
            return [
                zero_gradient(source) if g is None else g.as_tensor()
                for g, source in zip(found, sources, strict=True)
            ]

        stacks = map_fn(gradients_from, places, [source.dtype for source in sources])
        return [
            reshape(stack, concat([sizes, shape(source)], 0)) if is_connected else None
            for stack, source, is_connected in zip(stacks, sources, connected, strict=True)
        ]

    def _go_back(
        self,
        targets: list[Tensor],
        sources: list[Tensor],
        seeds: Sequence[Tensor | None],
        nodes: list[Node] | None = None,
    ) -> TapePass:
        ends = {target.key for target in targets}
        followed = [source for source in sources if source.key in self._followed or source.key in ends]
        backward = TapePass(**vars(backpropagate(nodes or list(self.nodes), targets, followed, seeds)))
        if len(followed) < len(sources):
            found = dict(zip([source.key for source in followed], backward.gradients, strict=True))
            backward.sources, backward.gradients = sources, [found.get(source.key) for source in sources]
            backward.unwatched = [source for source in sources if source.key not in found]
        return backward

    def _go_back_quickly(self, targets: list[Tensor], sources: list[Tensor]) -> list[Any] | None:
        """While nobody watches the steps, only the gradients are computed. The steps can be made later."""
        if (
            context.tapes
            or context.recorders
            or context.graphs
            or not self._followed.issuperset([source.key for source in sources])
        ):
            return None
        nodes, call = list(self.nodes), context.call
        if not targets or type(targets[0]) is not EagerTensor:
            return None

        def step_by_step() -> Backward:
            with overriding(tapes=(), graphs=[None], call=call):
                return TapePass(**vars(backpropagate(nodes, targets, sources, [None] * len(targets))))

        if gradients := quick_gradients(nodes, targets, sources):
            self._passes.append(step_by_step)
        return gradients

    def _use(self) -> None:
        """A tape that is not persistent serves once. It keeps its nodes, so that it can be drawn."""
        if self._is_used_up:
            raise fail(RuntimeError, "tape.used_up")
        if not self.persistent:
            self._is_used_up = True
            if self._is_recording:
                self._stop()

    def _start(self) -> None:
        if self not in context.tapes:
            context.tapes += (self,)
        self._is_recording = True

    def _stop(self) -> None:
        context.tapes = tuple([tape for tape in context.tapes if tape is not self])
        self._is_recording = False

    def _forget(self) -> None:
        self.nodes, self._passes, self._followed, self._variables = [], [], set(), {}
        self._is_used_up = False


def _as_nest(structure: Any) -> Any:
    """A dict's values, as in `weights.values()`, count as a list."""
    return list(structure) if isinstance(structure, ValuesView) else structure


def _edges(structure: Any, argument: str, error_class: type[Exception]) -> list[Tensor]:
    leaves = nest.flatten(structure)
    for leaf in leaves:
        if not isinstance(leaf, Operand):
            raise fail(error_class, "tape.not_a_tensor", argument=argument, given=type(leaf).__name__)
    return [leaf.edge for leaf in leaves]


def _seeds(targets: list[Tensor], output_gradients: Any, are_nested: bool) -> list[Tensor | None]:
    if output_gradients is None:
        return [None] * len(targets)
    given = nest.flatten(output_gradients)
    if len(given) != len(targets):
        if are_nested:
            raise fail(ValueError, "gradients.seed_count", seeds=len(given), targets=len(targets))
        given = [output_gradients]
    return list(map(seed_for, targets, given))


def _wants_zeros(unconnected_gradients: Any) -> bool:
    is_default = unconnected_gradients is UnconnectedGradients.NONE
    return not is_default and UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
