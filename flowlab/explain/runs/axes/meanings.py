"""Which axis of a tensor is the batch, which are an image's, and which is left for channels."""

from collections import Counter
from collections.abc import Iterator, Sequence

from flowlab.engine import dtypes
from flowlab.engine.element_rule import AxisRole
from flowlab.engine.nodes import Node
from flowlab.engine.tensors import Tensor
from flowlab.explain.places import is_row
from flowlab.explain.runs.axes.classes import LOSSES
from flowlab.explain.runs.axes.following import Family, Followed, TrackedAxis
from flowlab.explain.runs.results import Results
from flowlab.explain.walks import makers
from flowlab.ops.arrays.indexing import STRIDED_SLICE
from flowlab.ops.arrays.joining import UNPACK
from flowlab.scene.slices import Axes


class Meanings:
    def __init__(self, nodes: Sequence[Node], results: Results) -> None:
        self._makers, self._results = makers(nodes), results
        self.followed = Followed(nodes, results)
        self._roles: dict[Family, AxisRole] = {}
        self._batches: list[TrackedAxis] = []
        for node in self.followed.nodes:
            for index, roles in node.definition.roles(node).items() if node.definition.roles else ():
                tensor = node.outputs[0] if index is None else node.inputs[index]
                for axis, role in zip(self._of(tensor), roles, strict=False):
                    self._roles.setdefault(axis.family.root, role)
                    self._batches += [axis] * (role == "example")
        self._batches += self._other_batches()
        # Where every tensor is a vector, a strip can show the whole of each.
        wide = {axis.family.root for axes in self.followed.axes.values() if axes[1:] for axis in axes}
        self._batches = [axis for axis in self._batches if axis.family.root in wide]
        uses = Counter((axis.family.root, axis.size) for axes in self.followed.axes.values() for axis in axes)
        # One picker serves the whole graph, so it is for the batch that most tensors have.
        chief = max(self._batches, key=lambda axis: uses[axis.family.root, axis.size], default=None)
        self.batch_size = chief.size if chief else None
        self._examples = {axis.family.root for axis in self._batches if axis.size == self.batch_size}

    def axes(self, tensor: Tensor, shape: tuple[int, ...]) -> Axes:
        """`shape` is that of its value."""
        candidates = (self._of(each) for each in (tensor, *self._differentiated(tensor)))
        axes = next((each for each in candidates if tuple(axis.size for axis in each) == shape), None)
        if axes is None:
            return Axes.arranged(shape)
        roots = [axis.family.root for axis in axes]
        examples = [at for at, x in enumerate(roots) if x in self._examples and shape[at] == self.batch_size]
        space = [at for at, root in enumerate(roots) if self._roles.get(root) == "space"]
        channels = [at for at, root in enumerate(roots) if self._roles.get(root) == "channel"]
        example = examples[0] if len(examples) == 1 else None
        labels = tuple((at, axis.labels) for at, axis in enumerate(axes) if axis.labels)
        if len(space) < 2:
            return Axes.arranged(shape, example, labels)
        return Axes(shape, tuple(space[-2:]), example, channels[-1] if channels else None, True, labels)

    def _of(self, tensor: Tensor) -> tuple[TrackedAxis, ...]:
        return self.followed.axes.get(tensor.key, ())

    def _differentiated(self, tensor: Tensor) -> list[Tensor]:
        """The forward tensors whose gradient this one may be."""
        tag = maker.gradient_of if (maker := self._makers.get(tensor.key)) else None
        if tag is None:
            return []
        if isinstance(tag.subject, Tensor):
            return [tag.subject]
        inputs = tag.subject.inputs
        return [*(inputs if tag.input_index is None else [inputs[tag.input_index]]), *tag.subject.outputs]

    def _other_batches(self) -> list[TrackedAxis]:
        """Without images to go by. The tokens of attention are no batch, since they meet each other."""
        excluded = {family for family, role in self._roles.items() if role != "example"}
        for axes in self.followed.axes.values():
            roots = [axis.family.root for axis in axes]
            excluded.update(root for root in roots if roots.count(root) > 1)
            if len(axes) > 2 and axes[0].size == 1:
                excluded.update(roots[1:])
        return [axis for axis in self._likely_batches() if axis.family.root not in excluded]

    def _times(self) -> Iterator[Family]:
        """The first axes of the sequences that are taken apart into steps."""
        rows_taken = Counter(node.inputs[0].key for node in self.followed.nodes if _takes_one_row(node))
        for node in self.followed.nodes:
            is_unstacked = node.definition is UNPACK and node.attrs["axis"] == 0
            is_unstacked |= _takes_one_row(node) and rows_taken[node.inputs[0].key] > 1
            is_unstacked |= is_row(node) and self._results.value(node.inputs[2]) == 0
            if is_unstacked or [each.dtype for each in node.outputs] == [dtypes.variant]:
                yield from (axes[0].family.root for axes in map(self._of, node.inputs) if axes[2:])

    def _likely_batches(self) -> Iterator[TrackedAxis]:
        times = set(self._times())
        variables = (each for each in self.followed.sources if each.variable is not None)
        weights = {axis.family.root for each in variables for axis in self._of(each)}
        for tensor in self.followed.sources:
            axes = self._of(tensor)
            if axes and tensor.variable is None:
                is_stack = Axes.plain(tuple(axis.size for axis in axes)).example is not None
                if is_stack and axes[0].family.root in times and not _is_open(tensor):
                    yield from (each for each in axes[1:2] if each.family.root not in weights)
                elif is_stack or _is_open(tensor):
                    yield axes[0]
        stacked = {axis.family.root for axes in self.followed.axes.values() if axes[2:] for axis in axes}
        for node in self.followed.nodes:
            axes = self._of(node.inputs[0]) if node.inputs else ()
            if node.definition in LOSSES and axes[1:]:
                yield (axes[0].parts or axes)[0]
            elif node.has("weighs") and len(output := self._of(node.outputs[0])) == 2:
                # A layer's rows, if they come out of a sequence: that may have time as its first axis.
                rows, columns = (axis.family.root for axis in output)
                if rows in stacked and rows not in weights and columns in weights:
                    yield output[0]


def _takes_one_row(node: Node) -> bool:
    """As `xs[t]` does."""
    return node.definition is STRIDED_SLICE and bool(node.attrs["shrink_axis_mask"] & 1)


def _is_open(tensor: Tensor) -> bool:
    """Whether it was declared to take any number of rows."""
    return tensor.dims is not None and tensor.dims[:1] == (None,)
