"""Which nodes are drawn as one. Most belong to their call; a variable also owns its initializer."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from flowlab.engine.nodes import Node, Operation
from flowlab.engine.origins.calls import Call
from flowlab.engine.origins.enclosures import Enclosure, around
from flowlab.engine.primitives import CONST, PLACEHOLDER
from flowlab.engine.subgraph import Subgraph
from flowlab.engine.tensors import SymbolicTensor, Tensor
from flowlab.explain.naming.names import STAGED, called, is_learners_own, is_returned, naming
from flowlab.ops.control_flow.loop_node import WHILE
from flowlab.ops.identity import IDENTITY
from flowlab.ops.math.broadcasting import SHAPE
from flowlab.ops.variables.access import READ
from flowlab.ops.variables.variable import Variable

OPTIMIZERS = "minimize", "apply_gradients"
STATEMENTS = "cond", "while_loop", *STAGED
IMPORTERS = "import_meta_graph", "import_graph_def"

# A call, a variable's key, a node that stands alone, or a library's op within a call.
# None is for a read, which goes with its variable.
Owner = Call | int | Node | tuple[Call, Enclosure] | None


def owners(nodes: Sequence[Node], opened: Collection[Call], split: Collection[Call]) -> dict[Node, Owner]:
    """For each node, a key that it shares with the other nodes of its unit."""
    found = _variables_own(nodes)
    holders: dict[object, Call] = {body: node.call for node in nodes for body in bodies_of(node).values()}
    split = {*split, *_split_calls(nodes, set(holders.values()))}
    first_user = {tensor.key: node for node in reversed(nodes) for tensor in node.inputs}

    def stands_alone(node: Node) -> bool:
        is_parameter = node.definition is PLACEHOLDER and node.call.result is not node.outputs[0]
        is_in_own_body = isinstance(node, Operation) and holders.get(node.graph) is node.call
        return is_parameter or is_in_own_body or node.call in (opened if node.gradient_of else split)

    for node in reversed(nodes):
        if node in found:
            continue
        if _is_implied_read(node):
            found[node] = None
        elif (op := library_op(node)) and (stands_alone(node) or is_librarys_work(node)):
            found[node] = node.call, op
        elif stands_alone(node):
            # What the learner was handed needs its own node, or its wire would seem to leave its user.
            is_detail = node.definition in (CONST, SHAPE) and not is_returned(node.outputs[0])
            user = first_user.get(node.outputs[0].key) if is_detail else None
            found[node] = found[user] if user is not None and user.call is node.call else node
        else:
            found[node] = node.call
    return found


def library_op(node: Node) -> Enclosure | None:
    """The op, such as a loss, that a library declared this node to be a part of."""
    is_part = node.enclosure is not None and node.enclosure.kind == "op" and node.gradient_of is None
    is_apart = node.definition is PLACEHOLDER or called(node.call) in OPTIMIZERS
    return node.enclosure if is_part and not is_apart else None


def is_librarys_work(node: Node) -> bool:
    """Whether a library's layer or training step asked for the node, and not the learner."""
    outer = next((each for each in around(node.enclosure) if each.kind != "op"), None)
    return outer is not None and (outer.call is node.call or not node.call.levels)


def bodies_of(node: Node) -> dict[str, Subgraph]:
    """The branches of a `cond`, or the test and the body of a `while_loop`."""
    is_holder = isinstance(node, Operation) and (node.has("branches") or node.definition is WHILE)
    if node.gradient_of is not None or not is_holder:
        return {}
    return {name: value for name, value in node.attrs.items() if isinstance(value, Subgraph)}


def with_bodies(ops: Iterable[Operation]) -> list[Operation]:
    """The operations, each preceded by those of its branches or its loop."""
    listed: list[Operation] = []
    for op in ops:
        for body in bodies_of(op).values():
            listed += with_bodies(inner for inner in body.operations if inner.gradient_of is None)
        listed.append(op)
    return listed


def is_handed_on(node: Node) -> bool:
    """Whether it is a copy that the learner did not ask for."""
    return node.definition is IDENTITY and called(node.call) != "identity"


def is_function_result(node: Node) -> bool:
    """Whether it is the copy through which a `tf.function` hands out a result."""
    if not isinstance(node, Operation) or node.control_inputs or not is_handed_on(node):
        return False
    return isinstance(node.graph, Subgraph) and node.outputs[0] in node.graph.results


def is_housekeeping(call: Call | None) -> bool:
    name = called(call)
    initializes = name.endswith("variables_initializer") or name.startswith("initialize_")
    return initializes or (call is not None and call.function.startswith("Saver."))


def _variables_own(nodes: Sequence[Node]) -> dict[Node, Owner]:
    """The nodes that exist only to make a variable or its first value. An optimizer owns its slots."""
    found: dict[Node, Owner] = {}
    initial: dict[Node, Owner] = {}
    for op in nodes:
        variable = op.outputs[0].variable if op.outputs else None
        if isinstance(op, Operation) and isinstance(variable, Variable) and variable.handle is op.outputs[0]:
            found[op] = op.call if called(op.call) in OPTIMIZERS else variable.handle.key
            if variable.initializer is not None and isinstance(variable.initial_value, SymbolicTensor):
                found[variable.initializer] = initial[variable.initial_value.op] = found[op]
    for op in reversed(nodes if found else ()):
        if not isinstance(op, Operation) or op in found or op.definition in (PLACEHOLDER, READ):
            continue
        users = {found.get(user) for tensor in op.outputs for user in tensor.users} or {initial.get(op)}
        if op in initial and called(op.call).endswith("Variable"):  # The literal in `Variable(0.0)`.
            found[op] = initial[op]
        elif len(users) == 1 and None not in users and not naming(op).given:
            found[op] = users.pop()
    return found


def _split_calls(nodes: Sequence[Node], holders: set[Call]) -> set[Call]:
    """The calls whose ops are drawn one by one: layers, imported graphs, and loops that need preparing."""
    working = [node for node in nodes if node.definition not in (CONST, READ, PLACEHOLDER)]
    split = {node.call for node in working if not bodies_of(node)} & holders
    enclosed = Counter(call for call, _ in {(x.call, x.enclosure) for x in working if x.gradient_of is None})
    split |= {call for call, count in enclosed.items() if count > 1 and called(call) not in OPTIMIZERS}
    split |= {x.call for x in nodes if x.enclosure and x.enclosure.results and is_librarys_work(x)}
    return split | _layers(nodes) | {node.call for node in nodes if called(node.call) in IMPORTERS}


def _is_implied_read(node: Node) -> bool:
    """Whether the node reads a variable because an op needed its value, not because the learner asked."""
    return node.definition is READ and called(node.call) != "read_value"


def _layers(nodes: Sequence[Node]) -> set[Call]:
    """The calls that use variables of their own making, as a layer does. Each is a box that opens."""
    reads = (node for node in nodes if node.definition is READ)
    weights = {read.outputs[0].key for read in reads if not is_learners_own(read.inputs[0].variable)}
    forward = (node for node in nodes if node.gradient_of is None)
    users = {node.call for node in forward if any(tensor.key in weights for tensor in node.inputs)}
    sizes = Counter(node.call for node in nodes if node.definition not in (CONST, READ))
    return {x for x in users if sizes[x] > 1 and called(x) not in OPTIMIZERS and not is_housekeeping(x)}


def is_slot(handle: Tensor) -> bool:
    """Whether a variable is one that an optimizer made for itself."""
    call: Call | None = getattr(handle.variable, "call", None)
    if isinstance(handle.variable, Variable) and handle.variable.is_slot:
        return True
    return call is not None and (called(call) in OPTIMIZERS or call.function.endswith("Optimizer.__init__"))
