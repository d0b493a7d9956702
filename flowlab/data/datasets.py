"""`tf.data.Dataset`. Each method adds one op to a pipeline, and works out what its elements will look like."""

import itertools
import os
import sys
from collections.abc import Callable, Iterable
from collections.abc import Iterator as PythonIterator
from typing import Any

import numpy as np

from flowlab.data import iterators, ops, sources
from flowlab.data.batches import batched_spec, padded_spec, padding_for
from flowlab.data.elements import DatasetSpec, Pipeline, each, flat_specs, specified
from flowlab.data.functions import traced
from flowlab.eager.specs import TensorSpec
from flowlab.engine import dtypes, nest, shapes
from flowlab.engine.definition import OpDef
from flowlab.engine.dispatch import convert
from flowlab.engine.modes import current_graph
from flowlab.engine.origins.calls import public
from flowlab.engine.primitives import CONST
from flowlab.engine.tensors import EagerTensor, SymbolicTensor, Tensor
from flowlab.messages import fail
from flowlab.ops.arguments import check_positive, check_unused
from flowlab.ops.arrays.reshaping import expand_dims
from flowlab.ops.math.casting import cast
from flowlab.ops.random.seeds import default_seed, seeds_for

AUTOTUNE = -1

_streams = itertools.count()


class Dataset(Pipeline):
    """A recipe for a sequence of elements. Nothing is read until an iterator asks."""

    def __init__(self, stage: Tensor, element_spec: Any, kind: str) -> None:
        self._stage = stage
        self.element_spec = element_spec
        self._kind = kind

    @classmethod
    @public
    def from_tensor_slices(cls, tensors: Any, name: str | None = None) -> "Dataset":
        """One element for each row of a tensor, or of a tuple or dict of tensors."""
        components = each(convert, tensors)
        flat = nest.flatten(components)
        sources.check_rows(flat)
        constant = all(not isinstance(x, SymbolicTensor) or x.op.definition is CONST for x in flat)
        spec = each(lambda x: TensorSpec(x.dims and x.dims[1:], x.dtype), components)
        return _made(ops.SLICES, spec, *flat, constant=constant, name=name)

    @classmethod
    @public
    def from_tensors(cls, tensors: Any, name: str | None = None) -> "Dataset":
        """A dataset whose one element is `tensors`."""
        dataset = cls.from_tensor_slices(each(lambda x: expand_dims(x, 0), tensors), name)
        return Dataset(dataset._stage, dataset.element_spec, "TensorDataset")

    @classmethod
    @public
    def range(cls, *args: Any, output_type: Any = dtypes.int64, name: str | None = None) -> "Dataset":
        """The numbers of Python's `range(*args)`."""
        if not 1 <= len(args) <= 3:
            raise fail(ValueError, "data.range")
        bounds = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
        numbers = _made(ops.RANGE, TensorSpec((), dtypes.int64), *bounds, name=name)
        return numbers if output_type == dtypes.int64 else numbers.map(lambda n: cast(n, output_type))

    @classmethod
    @public
    def from_generator(
        cls,
        generator: Callable[..., Iterable[Any]],
        output_types: Any = None,
        output_shapes: Any = None,
        args: Any = None,
        output_signature: Any = None,
        name: str | None = None,
    ) -> "Dataset":
        """The elements that `generator(*args)` yields. It is called anew for each pass."""
        if not callable(generator) or (output_types is None) == (output_signature is None):
            raise fail(TypeError, "data.generator")
        spec = specified(output_types, output_shapes) if output_signature is None else output_signature
        generate = sources.generating(generator, spec)
        return _made(ops.GENERATOR, spec, *(args or ()), generate=generate, name=name)

    @classmethod
    @public
    def list_files(
        cls, file_pattern: Any, shuffle: bool | None = None, seed: int | None = None, name: str | None = None
    ) -> "Dataset":
        """The paths that match a pattern now, or any of several. They come shuffled, unless `shuffle` is False."""
        paths = sources.matching_paths(file_pattern)
        files = cls.from_tensor_slices(paths, name)
        return files if shuffle is False else files.shuffle(len(paths), seed)

    @classmethod
    @public
    def zip(cls, *args: Any, datasets: Any = None, name: str | None = None) -> "Dataset":
        """Pair the elements of a tuple or dict of datasets, until the shortest ends."""
        datasets = datasets or (args[0] if len(args) == 1 else args)
        if isinstance(datasets, list) or not all(
            isinstance(part, Dataset) for part in nest.flatten(datasets)
        ):
            raise fail(TypeError, "data.zip")
        spec = each(lambda dataset: dataset.element_spec, datasets)
        return _made(ops.ZIP, spec, *(dataset._stage for dataset in nest.flatten(datasets)), name=name)

    @public
    def concatenate(self, dataset: "Dataset", name: str | None = None) -> "Dataset":
        """These elements, and then those of `dataset`."""
        mine, theirs = self.element_spec, dataset.element_spec
        if nest.outline(mine) != nest.outline(theirs) or self.output_types != dataset.output_types:
            has, wanted = ops.spell_specs(flat_specs(theirs)), ops.spell_specs(flat_specs(mine))
            raise fail(TypeError, "data.other_elements", has=has, wanted=wanted)
        spec = each(lambda a, b: TensorSpec(shapes.common(a.dims, b.dims), a.dtype), mine, theirs)
        return _made(ops.CONCATENATE, spec, self._stage, dataset._stage, name=name)

    @public
    def repeat(self, count: Any = None, name: str | None = None) -> "Dataset":
        """The elements `count` times over, or for ever."""
        return _made(ops.REPEAT, self.element_spec, self._stage, -1 if count is None else count, name=name)

    @public
    def take(self, count: Any, name: str | None = None) -> "Dataset":
        """At most the first `count` elements."""
        return _made(ops.TAKE, self.element_spec, self._stage, count, name=name)

    @public
    def skip(self, count: Any, name: str | None = None) -> "Dataset":
        """All but the first `count` elements."""
        return _made(ops.SKIP, self.element_spec, self._stage, count, name=name)

    @public
    def shard(self, num_shards: Any, index: Any, name: str | None = None) -> "Dataset":
        """Every `num_shards`-th element, starting with number `index`."""
        return _made(ops.SHARD, self.element_spec, self._stage, num_shards, index, name=name)

    @public
    def shuffle(
        self,
        buffer_size: Any,
        seed: int | None = None,
        reshuffle_each_iteration: bool | None = None,
        name: str | None = None,
    ) -> "Dataset":
        """Draw at random from the next `buffer_size` elements. A buffer as large as the dataset mixes it fully."""
        if seed is None and current_graph() is None:  # No place in a graph sets it apart from other shuffles.
            seed = default_seed()
        order = {
            "stream": next(_streams),
            "seeds": seeds_for(seed),
            "reshuffle": reshuffle_each_iteration is not False,
        }
        return _made(ops.SHUFFLE, self.element_spec, self._stage, buffer_size, name=name, **order)

    @public
    def batch(
        self,
        batch_size: Any,
        drop_remainder: bool = False,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> "Dataset":
        """Stack each `batch_size` elements into one. The last batch may be smaller, unless it is dropped."""
        spec = batched_spec(self.element_spec, batch_size, drop_remainder)
        return _made(ops.BATCH, spec, self._stage, batch_size, drop_remainder=drop_remainder, name=name)

    @public
    def padded_batch(
        self,
        batch_size: Any,
        padded_shapes: Any = None,
        padding_values: Any = None,
        drop_remainder: bool = False,
        name: str | None = None,
    ) -> "Dataset":
        """Like `batch`, for elements of different sizes. A size of None or -1 is padded to the batch's longest."""
        padded = each(
            padded_spec, self.element_spec, self.output_shapes if padded_shapes is None else padded_shapes
        )
        if not isinstance(padding_values, tuple | dict):
            padding_values = each(lambda spec, value=padding_values: value, padded)
        fills = nest.flatten(each(padding_for, padded, padding_values))
        attrs = {
            "drop_remainder": drop_remainder,
            "padded_shapes": tuple(dims for _, dims in flat_specs(padded)),
        }
        spec = batched_spec(padded, batch_size, drop_remainder)
        return _made(ops.PADDED_BATCH, spec, self._stage, batch_size, *fills, name=name, **attrs)

    @public
    def window(
        self,
        size: Any,
        shift: Any = None,
        stride: Any = 1,
        drop_remainder: bool = False,
        name: str | None = None,
    ) -> "Dataset":
        """Runs of `size` elements, one starting every `shift`. Each component of a window is a dataset."""
        spec = each(
            lambda part: DatasetSpec(part, lambda stage: Dataset(stage, part, "VariantDataset")),
            self.element_spec,
        )
        sizes = size, size if shift is None else shift, stride
        return _made(ops.WINDOW, spec, self._stage, *sizes, drop_remainder=drop_remainder, name=name)

    @public
    def unbatch(self, name: str | None = None) -> "Dataset":
        """One element for each row of each element."""
        return self._applying(ops.FLAT_MAP, Dataset.from_tensor_slices, name, whole=True)

    @public
    def enumerate(self, start: Any = 0, name: str | None = None) -> "Dataset":
        """Pair each element with its number."""
        return self.zip((self.range(start, np.int64(sys.maxsize)), self), name=name)

    @public
    def map(
        self,
        map_func: Callable[..., Any],
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        synchronous: bool | None = None,
        use_unbounded_threadpool: bool = False,
        name: str | None = None,
    ) -> "Dataset":
        """Apply a function to each element. Python runs it once, to build a graph; the graph runs for each."""
        return self._applying(ops.MAP, map_func, name)

    @public
    def filter(self, predicate: Callable[..., Any], name: str | None = None) -> "Dataset":
        """The elements for which the function gives True."""
        return self._applying(ops.FILTER, predicate, name)

    @public
    def flat_map(self, map_func: Callable[..., Any], name: str | None = None) -> "Dataset":
        """The function turns each element into a dataset. These are all their elements, in order."""
        return self._applying(ops.FLAT_MAP, map_func, name)

    @public
    def interleave(
        self,
        map_func: Callable[..., Any],
        cycle_length: int | None = None,
        block_length: int | None = None,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> "Dataset":
        """Like `flat_map`, but `cycle_length` of the datasets take turns to give `block_length` elements each."""
        width = (os.cpu_count() or 1) if cycle_length in (None, AUTOTUNE) else int(cycle_length or 0)
        block = 1 if block_length is None else int(block_length)
        check_positive(cycle_length=width, block_length=block)
        return self._applying(ops.INTERLEAVE, map_func, name, width=width, block=block)

    def _applying(
        self, op: OpDef, function: Callable[..., Any], name: str | None, *, whole: bool = False, **sizes: int
    ) -> "Dataset":
        graph, spec = traced(op, function, self, whole=whole)
        captured = [inner.captured for inner in graph.captures]
        return _made(op, spec, self._stage, *captured, function=graph, name=name, **sizes)

    @public
    def cache(self, filename: str = "", name: str | None = None) -> "Dataset":
        """Keep the elements in memory, so that later passes repeat the first without computing it."""
        check_unused(filename=bool(filename))
        return _made(ops.CACHE, self.element_spec, self._stage, name=name)

    @public
    def prefetch(self, buffer_size: Any, name: str | None = None) -> "Dataset":
        """The same elements. TensorFlow prepares them ahead on another thread; flowlab waits until asked."""
        return _made(ops.PREFETCH, self.element_spec, self._stage, name=name)

    @public
    def apply(self, transformation_func: Callable[["Dataset"], "Dataset"]) -> "Dataset":
        return transformation_func(self)

    @public
    def reduce(
        self, initial_state: Any, reduce_func: Callable[[Any, Any], Any], name: str | None = None
    ) -> Any:
        """Fold the elements into one result: each makes the state `reduce_func(state, element)`."""
        return iterators.folded(self, each(convert, initial_state), reduce_func)

    @public
    def cardinality(self) -> Tensor:
        """The number of elements: -1 if they never end, and -2 if only reading them would tell."""
        return ops.CARDINALITY(self._stage)

    @public
    def make_one_shot_iterator(self) -> iterators.Iterator:
        return iterators.make_one_shot_iterator(self)

    @public
    def make_initializable_iterator(self, shared_name: str | None = None) -> iterators.Iterator:
        return iterators.make_initializable_iterator(self, shared_name)

    @public
    def as_numpy_iterator(self) -> PythonIterator[Any]:
        return iterators.NumpyIterator(iter(self))

    @public
    def __iter__(self) -> iterators.Iterator:
        return iterators.started(self)

    @public
    def __len__(self) -> int:
        count = self.cardinality()
        if not isinstance(count, EagerTensor) or count.value < 0:
            raise fail(TypeError, "data.no_length")
        return int(count)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        if self.dialect.modern:
            return f"<_{self._kind} element_spec={self.element_spec}>"
        sizes, types = (
            str(each(spell, part)).replace("'", "")
            for spell, part in ((str, self.output_shapes), (repr, self.output_types))
        )
        return f"<DatasetV1Adapter shapes: {sizes}, types: {types}>"


def _made(op: OpDef, element_spec: Any, *inputs: Any, **attrs: Any) -> Dataset:
    return Dataset(op(*inputs, **attrs), element_spec, op.type)
