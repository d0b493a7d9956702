"""A graph: operations in the order they were made, their names, collections, and the scopes now open."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from flowlab.engine import hooks
from flowlab.engine.blocks import block, setting, stacked
from flowlab.engine.context import context
from flowlab.engine.definition import OpDef, Spec
from flowlab.engine.errors import InaccessibleTensorError
from flowlab.engine.nodes import Operation
from flowlab.engine.origins.calls import public
from flowlab.engine.run.devices import Device, parse_device
from flowlab.engine.tensors import Operand, SymbolicTensor, Tensor
from flowlab.messages import fail

if TYPE_CHECKING:
    from flowlab.engine.backward import Backward

DeviceChooser = Callable[[Operation], str | None]

_AT_TOP = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_.\-/]*")
_IN_SCOPE = re.compile(r"[A-Za-z0-9_.\-/]*")


class Names:
    """Hands out each name once, whatever its case: "add", then "add_1", then "Add_2"."""

    def __init__(self) -> None:
        self._requests: dict[str, int] = {}

    def claim(self, name: str, *, keep: bool = True) -> str:
        lower = name.lower()
        requests = self._requests.get(lower, 0)
        suffix, number = "", requests
        while lower + suffix in self._requests:
            suffix, number = f"_{number}", number + 1
        if keep:
            self._requests[lower] = requests + 1
            self._requests.setdefault(lower + suffix, 1)
        return name + suffix


def check_name(name: object, scope: str) -> None:
    if not isinstance(name, str):
        raise fail(TypeError, "graph.name_not_text", name=repr(name))
    if not (_IN_SCOPE if scope else _AT_TOP).fullmatch(name):
        raise fail(ValueError, "graph.bad_name", name=name)


class OpenScopes(threading.local):
    """The `with` blocks that a new operation finds itself in."""

    name = ""
    control_inputs: tuple[Operation, ...] = ()
    devices: tuple[Device | DeviceChooser, ...] = ()


class Graph:
    """A set of operations, joined by tensors. It only ever grows."""

    outer: "Graph | None" = None  # A subgraph's is the graph that it was opened in.
    is_function = False
    building_function = False
    keeps_program_order = False

    def __init__(self) -> None:
        self.operations: list[Operation] = []
        self.library_scopes: set[str] = set()  # Name scopes that the learner did not ask for.
        self.backward_passes: list[Backward] = []
        self.scopes = OpenScopes()
        self.seed: int | None = None
        self.finalized = False
        self.was_reset = False  # Whether `reset_default_graph()` threw it away.
        self.placed: dict[str, Operation] = {}  # The first operation to ask for each device.
        self._names = Names()
        self._by_name: dict[str, Operation] = {}
        self._collections: dict[Any, list[Any]] = {}
        self._unfeedable: set[SymbolicTensor] = set()
        self._lock = threading.Lock()

    @property
    def outermost(self) -> "Graph":
        """The graph that this one was opened in, through any number of branches, loops and functions."""
        return self if self.outer is None else self.outer.outermost

    # Growing

    def add(
        self,
        name: str,
        definition: OpDef,
        inputs: Sequence[SymbolicTensor],
        attrs: dict[str, Any],
        specs: Sequence[Spec],
    ) -> Operation:
        """Add an operation under a name that `full_name` gave."""
        self._check_not_finalized()
        self._note_scope()
        controls = list(self.scopes.control_inputs)
        with self._lock:
            if name in self._by_name:
                name = self._names.claim(name)
            op = Operation(self, name, definition, inputs, attrs, specs, controls, "")
            self.operations.append(op)
            self._by_name[name] = op
        for tensor in inputs:
            tensor.users.append(op)
        if self.scopes.devices:
            self._place(op)
        hooks.observer.added(op)
        return op

    def admit(self, tensor: Tensor) -> SymbolicTensor:
        """The tensor as an input for an operation of this graph."""
        if not isinstance(tensor, SymbolicTensor):
            raise fail(RuntimeError, "graph.eager_in_graph", tensor=tensor)
        if tensor.graph is not self:
            raise foreign(tensor)
        return tensor

    def finalize(self) -> None:
        self.finalized = True

    def _check_not_finalized(self) -> None:
        if self.finalized:
            raise fail(RuntimeError, "graph.finalized")

    def _note_scope(self) -> None:
        """Tell the learner's scopes from those that their call goes on to open for itself."""
        call = context.call
        if call is not None and call.scope is None:
            call.scope = self.scopes.name

    def _place(self, op: Operation) -> None:
        device = Device()
        for request in reversed(self.scopes.devices):
            device = device.inside(
                request if isinstance(request, Device) else parse_device(request(op) or "")
            )
            op.device = str(device)
        self.placed.setdefault(op.device, op)

    # Names

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        scope = self.scopes.name
        return self._names.claim(f"{scope}/{name}" if scope else name, keep=mark_as_used)

    def full_name(self, name: str) -> str:
        """Claim a name in the open scope. One that ends in a slash is a scope already claimed, and stays."""
        check_name(name, self.scopes.name)
        return name[:-1] if name.endswith("/") else self.unique_name(name)

    def claim(self, full_name: str) -> str:
        """Claim a name whatever scope is open."""
        return self._names.claim(full_name)

    def get_name_scope(self) -> str:
        return self.scopes.name

    # Looking things up

    def get_operations(self) -> list[Operation]:
        return list(self.operations)

    @property
    def version(self) -> int:
        return len(self.operations)

    @public
    def get_operation_by_name(self, name: str) -> Operation:
        if not isinstance(name, str):
            raise fail(TypeError, "graph.name_not_text", name=repr(name))
        if ":" in name:
            raise fail(ValueError, "graph.tensor_name_for_op", name=name, op=name.partition(":")[0])
        if name not in self._by_name:
            raise fail(KeyError, "graph.no_such_op", name=name)
        return self._by_name[name]

    @public
    def get_tensor_by_name(self, name: str) -> SymbolicTensor:
        if not isinstance(name, str):
            raise fail(TypeError, "graph.name_not_text", name=repr(name))
        op_name, _, index = name.partition(":")
        if not index.isdecimal():
            raise fail(ValueError, "graph.op_name_for_tensor", name=name, op=op_name)
        outputs = self.get_operation_by_name(op_name).outputs
        if int(index) >= len(outputs):
            raise fail(KeyError, "graph.no_such_output", name=name, op=op_name, count=len(outputs))
        return outputs[int(index)]

    @public
    def as_graph_element(
        self, obj: Any, allow_tensor: bool = True, allow_operation: bool = True
    ) -> SymbolicTensor | Operation:
        """The tensor or operation of this graph that an object or a name stands for."""
        if isinstance(obj, str | bytes):
            name = obj.decode(errors="replace") if isinstance(obj, bytes) else obj
            wants_tensor = allow_tensor and (":" in name or not allow_operation)
            return self.get_tensor_by_name(name) if wants_tensor else self.get_operation_by_name(name)
        element = obj.edge if isinstance(obj, Operand) else obj
        allowed = allow_operation if isinstance(element, Operation) else allow_tensor
        if not isinstance(element, SymbolicTensor | Operation) or not allowed:
            raise fail(TypeError, "graph.not_an_element", type=type(obj).__name__)
        if element.graph is not self:
            raise foreign(element)
        return element

    def as_graph_def(
        self, from_version: int | None = None, add_shapes: bool = False, use_pybind11_proto: bool = False
    ) -> Any:
        """The graph as TensorFlow's GraphDef message, from the operation numbered `from_version` on."""
        graph_def = hooks.graph_def_of(self, add_shapes)
        del graph_def.node[: from_version or 0]
        return graph_def

    def prevent_feeding(self, tensor: SymbolicTensor) -> None:
        self._unfeedable.add(tensor)

    def is_feedable(self, tensor: SymbolicTensor) -> bool:
        return tensor not in self._unfeedable

    # Collections

    @property
    def collections(self) -> list[Any]:
        return list(self._collections)

    def get_all_collection_keys(self) -> list[str]:
        return [name for name in self._collections if isinstance(name, str)]

    def get_collection_ref(self, name: Any) -> list[Any]:
        return self._collections.setdefault(name, [])

    def get_collection(self, name: Any, scope: str | None = None) -> list[Any]:
        items = self._collections.get(name, [])
        if scope is None:
            return list(items)
        return [item for item in items if hasattr(item, "name") and re.match(scope, item.name)]

    def add_to_collection(self, name: Any, value: Any) -> None:
        self._check_not_finalized()
        self.get_collection_ref(name).append(value)

    def add_to_collections(self, names: Any, value: Any) -> None:
        for name in [names] if isinstance(names, str) else dict.fromkeys(names):
            self.add_to_collection(name, value)

    def clear_collection(self, name: Any) -> None:
        self._check_not_finalized()
        self._collections.pop(name, None)

    # `with` blocks

    @block
    def as_default(self) -> Iterator["Graph"]:
        with stacked(context.graphs, self):
            yield self

    @block
    def name_scope(self, name: str | None) -> Iterator[str]:
        """Prefix the names of new operations. Yields the scope, which opens the same scope again if passed back."""
        self._note_scope()
        scope = self.full_name(name) if name else ""
        with setting(self.scopes, name=scope):
            yield f"{scope}/" if scope else ""

    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
        """Make new operations wait for these. None clears the enclosing dependencies."""
        if control_inputs is None:
            return setting(self.scopes, control_inputs=())
        ops = [*self.scopes.control_inputs, *map(self.as_control_input, control_inputs)]
        return setting(self.scopes, control_inputs=tuple(dict.fromkeys(ops)))

    def as_control_input(self, thing: Any) -> Operation:
        element = self.as_graph_element(thing)
        return element if isinstance(element, Operation) else element.op

    def device(self, device_name_or_function: str | DeviceChooser | None) -> AbstractContextManager[None]:
        """Ask for a device for new operations. None clears the enclosing requests."""
        if device_name_or_function is None:
            return setting(self.scopes, devices=())
        request = device_name_or_function
        return setting(
            self.scopes,
            devices=(*self.scopes.devices, request if callable(request) else parse_device(str(request))),
        )


def foreign(element: SymbolicTensor | Operation) -> Exception:
    """The error for a tensor or operation that is used outside its own graph."""
    if element.graph.outer is not None or element.graph.building_function:
        error_class = TypeError if element.graph.is_function else InaccessibleTensorError
        return fail(error_class, "graph.out_of_subgraph", element=element)
    if element.graph.was_reset:
        return fail(ValueError, "graph.from_before_reset", element=element)
    return fail(ValueError, "graph.from_another_graph", element=element)
