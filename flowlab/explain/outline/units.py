"""A graph as the learner wrote it: one unit for each of their calls, however many nodes the call made."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from flowlab.engine.gradient_rules import RANDOM
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.origins.calls import Call
from flowlab.engine.origins.enclosures import around
from flowlab.engine.primitives import CONST, PLACEHOLDER
from flowlab.engine.tensors import Operand, SymbolicTensor, Tensor
from flowlab.explain.naming.names import (
    Name,
    called,
    function_word,
    is_returned,
    literal,
    naming,
    operand_name,
    path_in_result,
)
from flowlab.explain.outline.labels import LONGEST_NAME, label_of, loop_names
from flowlab.explain.outline.ownership import (
    OPTIMIZERS,
    Owner,
    bodies_of,
    is_function_result,
    is_housekeeping,
    is_librarys_work,
    is_slot,
    library_op,
    owners,
)
from flowlab.ops.control_flow.loop_node import WHILE
from flowlab.ops.math.broadcasting import SHAPE
from flowlab.ops.math.casting import CAST
from flowlab.ops.math.comparisons import GREATER_EQUAL
from flowlab.scene.numbers import shorten

Role = Literal[
    "placeholder",
    "parameter",  # A loop variable, as the loop's test or body sees it.
    "constant",
    "variable",
    "op",
    "gradients",  # All the nodes of one `tf.gradients`.
    "optimizer",  # All the nodes of one `minimize` or `apply_gradients`, and its slots.
    "housekeeping",  # An initializer or a saver.
    "outside",  # Stands for whatever was left out of a graph too large to draw.
]
SOURCES = "placeholder", "parameter", "constant", "variable", "outside"
MOST_FROM_OUTSIDE = 4  # The edges that are drawn from what was left out.


@dataclass(eq=False)
class Unit:
    """What is drawn as one node."""

    role: Role
    call: Call | None
    nodes: list[Node] = field(default_factory=list)
    main: Node | None = None  # What it is named and drawn after. None for a value from outside a tape.
    id: str = ""
    inputs: list[Tensor] = field(default_factory=list)  # One for each use. Literals are not among them.
    controls: list["Unit"] = field(default_factory=list)
    outputs: list[Tensor] = field(default_factory=list)
    is_part: bool = False  # One op of a call that is drawn open, such as a layer.

    @cached_property
    def working(self) -> list[Node]:
        """Its nodes, apart from literals and those that only look up a shape for another."""
        nodes = [node for node in self.nodes if node.definition is not CONST]
        return [node for node in nodes if node.definition is not SHAPE] or nodes

    @property
    def draws(self) -> bool:
        return any(node.definition.gradient is RANDOM for node in self.nodes)

    @property
    def mask(self) -> Tensor | None:
        """Which entries it kept, if it is a dropout."""
        masks = (node.outputs[0] for node in self.nodes if node.definition is GREATER_EQUAL)
        return next(masks, None) if self.draws else None

    @property
    def is_gradient(self) -> bool:
        return self.main is not None and self.main.gradient_of is not None


def is_working(unit: Unit) -> bool:
    """Whether it is an op of the forward pass."""
    return unit.role == "op" and not unit.is_gradient


class Outline:
    """The units of some nodes, in the order they were made, and the learner's names for them.

    `shown` tensors get an edge even if nothing uses them. Each gradient node of an `opened` call is a unit.
    So is each node of a `split` call. A tensor whose key is `hidden` has no maker and no edge.
    Tensors are looked up by `key`, so that a subgraph's capture is the tensor that it stands for.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        shown: Iterable[Tensor] = (),
        opened: Collection[Call] = (),
        split: Collection[Call] = (),
        hidden: Collection[int] = (),
    ) -> None:
        self.units: list[Unit] = []
        self.unit_of: dict[Node, Unit] = {}
        self.made_by: dict[int, Node] = {}
        self.literals: dict[int, Any] = {}  # The values that are folded into a node: the 2 of `x * 2`.
        self.subscripts: dict[Unit, str] = {}  # `xs[2]`, where a turn of a loop has `xs[t]`.
        self._last_of = {node.call: node for node in nodes}
        self._makers: dict[int, Unit] = {}
        self._edges: dict[int, Tensor] = {}
        self._ids: dict[int, str] = {}
        self._names: dict[int | Unit, Name] = {}
        self._gather(nodes, owners(nodes, opened, split), hidden)
        self._connect(shown)
        self._identify()

    def edge(self, tensor: Tensor) -> Tensor:
        """The tensor that is drawn for this one. Every read of a variable is drawn as the variable."""
        return self._edges.get(tensor.key, tensor)

    def key(self, tensor: Tensor) -> int:
        """That of its edge."""
        return self.edge(tensor).key

    def maker(self, tensor: Tensor) -> Unit | None:
        return self._makers.get(self.key(tensor))

    def unit(self, thing: Tensor | Node) -> Unit | None:
        return self.maker(thing) if isinstance(thing, Tensor) else self.unit_of.get(thing)

    def id_of(self, tensor: Tensor) -> str | None:
        """The id of the tensor's edge, or None if it is hidden inside a unit."""
        return self._ids.get(self.key(tensor))

    def prerequisites(self, unit: Unit) -> list[Unit]:
        return [maker for tensor in unit.inputs if (maker := self.maker(tensor))] + unit.controls

    @cached_property
    def used(self) -> set[Unit]:
        """The units that some other unit needs."""
        return {earlier for unit in self.units for earlier in self.prerequisites(unit)}

    def is_result(self, tensor: Tensor) -> bool:
        """Whether the tensor's call handed it to the learner. Of an eager call, only the last node's are."""
        node = self.made_by.get(tensor.key)
        if node is None or node.call.result is not None:
            return node is None or is_returned(tensor)
        return node is self._last_of[node.call]

    def naming(self, thing: Tensor | Unit) -> Name:
        """The short name in a drawing, numbered if it is repeated."""
        if isinstance(thing, Unit):
            return self._names.get(thing) or self.naming(thing.outputs[0])
        edge = self.edge(thing)
        if edge.key not in self._names:
            self._names[edge.key] = self._label(edge)
        return self._names[edge.key]

    def _label(self, edge: Tensor) -> Name:
        if edge.key in self.literals:
            return Name(literal(self.literals[edge.key]))
        unit = self.maker(edge)
        is_computed = unit is not None and unit.role in ("op", "gradients")
        is_result = is_computed and self.is_result(edge)
        label = label_of(edge, self.made_by.get(edge.key), is_computed=is_computed, is_result=is_result)
        if (
            unit
            and is_computed
            and edge.key not in self._ids
            and not label.given
            and label.text in self._given
        ):
            return Name(f"{function_word(unit.call)}.{label.text}")  # It is not the learner's own `mean`.
        return label

    @cached_property
    def _given(self) -> set[str]:
        names = (self.naming(each) for unit in self.units for each in unit.outputs if each.key in self._ids)
        return {name.text for name in names if name.given}

    def name(self, thing: Tensor | Unit) -> str:
        return self.naming(thing).text

    def rename(self, thing: Tensor | Unit, name: Name) -> None:
        self._names[thing if isinstance(thing, Unit) else self.key(thing)] = name

    def _gather(self, nodes: Sequence[Node], owner_of: Mapping[Node, Owner], hidden: Collection[int]) -> None:
        units: dict[object, Unit] = {}
        outside = Unit("outside", None)
        for node in nodes:
            for tensor in node.inputs:
                if not (self.maker(tensor) or tensor.key in self.literals or tensor.key in hidden):
                    self._admit(tensor, node, outside)
            if node.outputs and node.outputs[0].key in self._makers:
                continue  # A capture of something that is drawn already.
            if is_function_result(node) or self._converts_input(node):
                self._edges[node.outputs[0].key] = self.edge(node.inputs[0])
                continue
            if (owner := owner_of[node]) is None:
                unit = self._makers[node.inputs[0].key]
                self._edges[node.outputs[0].key] = self.edge(node.inputs[0])
            else:
                unit = units.setdefault(owner, Unit("op", node.call, is_part=isinstance(owner, Node | tuple)))
            unit.nodes.append(node)
            self.unit_of[node] = unit
            for tensor in node.outputs:
                self._makers[tensor.key], self.made_by[tensor.key] = unit, node
        for unit in units.values():
            unit.main, unit.role = _main_and_role(unit)
            if unit.role in ("variable", "constant"):
                origin = _origin(unit.main.outputs[0])
                unit.call = getattr(origin, "call", unit.call)
                unit.is_part = unit.is_part and origin is None
            folded = (node for node in unit.nodes if node.definition is CONST and node is not unit.main)
            inner = (node for node in folded if path_in_result(node.outputs[0]) is None)
            self.literals.update({node.outputs[0].key: node.attrs["value"] for node in inner})
        order: dict[Node | None, int] = {node: index for index, node in enumerate(nodes)}
        self.units += sorted(units.values(), key=lambda unit: order[unit.main])

    def _converts_input(self, node: Node) -> bool:
        """Whether a library casts an input on its way in, as Keras does to indices: to floats, and back."""
        if node.definition is not CAST or node.gradient_of or library_op(node) or not is_librarys_work(node):
            return False
        source = self.edge(node.inputs[0])
        is_input = source.key in self.made_by and self.made_by[source.key].definition is PLACEHOLDER
        return is_input and source.dtype.is_integer and any(each.results for each in around(node.enclosure))

    def _admit(self, tensor: Tensor, user: Node, outside: Unit) -> None:
        """Make room for a tensor that none of the nodes made: it is from before a tape, or was left out."""
        if isinstance(tensor, SymbolicTensor):
            unit, value = outside, tensor.op.attrs.get("value") if tensor.op.definition is CONST else None
        elif tensor.variable is None:
            unit, value = Unit("constant", tensor.call), vars(tensor)["value"]
        else:
            unit, value = Unit("variable", vars(tensor.variable)["call"]), None
        if value is not None and (tensor.call is user.call or called(user.call) in OPTIMIZERS):
            self.literals[tensor.key] = value
            return
        self.units += [] if unit.outputs else [unit]
        unit.outputs += [tensor] if len(unit.outputs) < MOST_FROM_OUTSIDE else []
        self._makers[tensor.key] = unit

    def _connect(self, shown: Iterable[Tensor]) -> None:
        for unit in self.units:
            unit.inputs, unit.controls = self._inputs(unit), self._controls(unit)
            if len(unit.working) == 1 and len(unit.working[0].inputs) == 2 and not unit.is_part:
                self._name_array_literals(unit.working[0])
        for unit in self.units:
            if unit.main is not None and unit.main.definition is WHILE:
                self._enter_loop(unit.main)
        drawn = (*shown, *(tensor for unit in self.units for tensor in unit.inputs))
        wanted = {self.key(tensor) for tensor in drawn}
        for unit in self.units:
            if unit.main is not None:
                unit.outputs = self._outputs(unit, unit.main, wanted)

    def _name_array_literals(self, node: Node) -> None:
        """In `x_train * w`, a list or a NumPy array is too long to write out, but has a name."""
        for position, tensor in enumerate(node.inputs):
            if tensor.key in self.literals and tensor.dims and (name := operand_name(node.call, position)):
                self.rename(tensor, Name(shorten(name, LONGEST_NAME), given=True))

    def _inputs(self, unit: Unit) -> list[Tensor]:
        def is_foreign(tensor: Tensor) -> bool:
            maker = self.maker(tensor)
            is_optimizers = maker is not None and (maker.role == "optimizer" or is_slot(self.edge(tensor)))
            is_hidden = tensor.key in self.literals or (is_optimizers and unit.role != "op")
            return maker not in (None, unit) and not is_hidden

        uses = list(filter(is_foreign, self._uses(unit)))
        if len(unit.working) == 1 and not bodies_of(unit.working[0]):
            return uses
        return list({self.key(tensor): tensor for tensor in uses}.values())

    def _uses(self, unit: Unit) -> list[Tensor]:
        if unit.role in ("gradients", "optimizer"):
            # It reads nearly every forward value. One edge, from the loss, says more than all of those.
            tags = (node.gradient_of for node in unit.nodes if node.gradient_of)
            losses = [tag.subject for tag in tags if tag.role == "seed" and isinstance(tag.subject, Tensor)]
            others = [tensor for node in unit.nodes if node.gradient_of is None for tensor in node.inputs]
            updated = {tensor.key for tensor in others if tensor.variable is not None}
            return losses + [tensor for tensor in others if self.key(tensor) not in updated]
        if unit.main is not None and (bodies := bodies_of(unit.main).values()):
            choice = [] if unit.main.definition is WHILE else [unit.main.inputs[0]]
            return choice + [tensor for body in bodies for tensor in body.results]
        return [tensor for node in unit.nodes for tensor in node.inputs]

    def _controls(self, unit: Unit) -> list[Unit]:
        ops = (node for node in unit.nodes if isinstance(node, Operation) and unit.role != "variable")
        waited = dict.fromkeys(self.unit_of.get(each) for op in ops for each in op.control_inputs)
        skipped = "optimizer" if unit.role == "housekeeping" else None  # It initializes the slots too.
        return [other for other in waited if other and other is not unit and other.role != skipped]

    def _enter_loop(self, loop: Node) -> None:
        """Lead each loop variable's first value to the test and the body."""
        for body in bodies_of(loop).values():
            names = loop_names(loop, body)
            for parameter, start, name in zip(body.parameters, loop.inputs, names, strict=False):
                unit = self._makers[parameter.key]
                unit.role, unit.inputs = "parameter", [] if start.key in self.literals else [start]
                self._names[parameter.key] = name

    def _outputs(self, unit: Unit, main: Node, wanted: set[int]) -> list[Tensor]:
        if unit.role == "variable":
            return list(main.outputs)
        made = (tensor for node in unit.nodes for tensor in node.outputs if tensor.key not in self._edges)
        outputs = [tensor for tensor in made if tensor.key in wanted or is_returned(tensor)]
        if unit.role == "gradients":
            outputs.sort(key=lambda tensor: str(path_in_result(tensor) or ""))
        if outputs or unit.role in ("optimizer", "housekeeping"):
            return outputs
        return [tensor for tensor in main.outputs if tensor.dtype.name != "variant"]

    def _identify(self) -> None:
        for index, unit in enumerate(self.units):
            unit.id = unit.main.name if isinstance(unit.main, Operation) else f"#{index}"
            for position, tensor in enumerate(unit.outputs):
                own = tensor.name if isinstance(tensor, SymbolicTensor) else None
                self._ids[tensor.key] = own or f"{unit.id}:{position}"
            if not unit.outputs or unit.role == "optimizer":
                name = naming(unit.main)
                is_plain = name.given or unit.main is None or is_returned(unit.main)
                self._names[unit] = name if is_plain else Name(function_word(unit.call) or name.text)


def _origin(tensor: Tensor) -> Operand | None:
    """The variable that a handle is for, or the value that a function captured."""
    return getattr(tensor, "captured", None) if tensor.variable is None else tensor.variable


def _main_and_role(unit: Unit) -> tuple[Node, Role]:
    """The node that stands for a unit, and what the unit is."""
    returned = [x for x in unit.working if x.call is unit.nodes[-1].call and is_returned(x, *x.outputs)]
    main = (returned or unit.working or unit.nodes)[-1]
    handles = [node for node in unit.nodes if node.outputs and node.outputs[0].variable is not None]
    if called(unit.call) in OPTIMIZERS and not unit.is_part:
        return main, "optimizer"
    if handles:
        return handles[0], "variable"
    if is_housekeeping(unit.call):
        return main, "housekeeping"
    if main.gradient_of is not None and not unit.is_part:
        return main, "gradients"
    if main.definition is PLACEHOLDER and getattr(main.outputs[0], "captured", None) is None:
        return main, "placeholder"
    return main, "constant" if main.definition in (CONST, PLACEHOLDER) else "op"
