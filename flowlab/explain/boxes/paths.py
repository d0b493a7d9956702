"""Everything that a node is inside, outermost first: calls and turns, name scopes, and the bodies of other nodes."""

from collections.abc import Iterable, Sequence
from typing import Any

from flowlab.engine.graph import Graph
from flowlab.engine.nodes import Node, Operation
from flowlab.engine.origins.calls import Call
from flowlab.engine.origins.enclosures import around
from flowlab.engine.subgraph import Subgraph
from flowlab.explain.boxes.parts import scope_names
from flowlab.explain.boxes.stints import Stint, StintReader
from flowlab.explain.naming.names import called
from flowlab.explain.outline.ownership import IMPORTERS, STATEMENTS, bodies_of
from flowlab.explain.outline.units import Unit, is_working
from flowlab.explain.places import is_skipped, original_node, place_of
from flowlab.ops.control_flow.loop_node import WHILE

MOST_READ = 60_000  # The operations of a graph. Of a larger one, only the last few are ever drawn.

StintPath = tuple[Stint, ...]


class StintPaths:
    def __init__(self, units: Sequence[Unit]) -> None:
        mains = [unit.main for unit in units if unit.main is not None]
        written = map(original_node, mains)
        self._holders = {body: (node, name) for node in written for name, body in bodies_of(node).items()}
        self._opened = {original_node(x.main).call for x in units if x.main and _is_in_library_layer(x)}
        # A library call whose loop is unrolled has that loop for its box.
        self._opened -= {holder.call for node in mains for holder, _, turn in place_of(node) if turn}
        self._stints: dict[object, Stint] = {}
        self._own: dict[Node, StintPath] = {}
        self._graphs: set[Graph] = set()
        outermost = (place[0].holder if (place := place_of(node)) else original_node(node) for node in mains)
        self._read(
            dict.fromkeys(node for node in outermost if not isinstance(node, Operation)), StintReader()
        )

    def of(self, unit: Unit) -> StintPath:
        node = unit.main
        if node is None:
            return ()
        path = self._to(node)
        if node.gradient_of is not None and unit.is_part and unit.role in ("op", "constant"):
            return *path, self._stint((node.call, "gradients"), "scope", name="gradients", is_gradients=True)
        return path

    def _to(self, node: Node) -> StintPath:
        path: StintPath = ()
        for holder, body, iteration in place_of(node):
            path += self._within_graph(holder) + self._entry(holder, body, iteration)
        own = original_node(node)
        if is_skipped(node):  # It stands for many turns.
            return path[:-1]
        if own is node and isinstance(own, Operation) and own.graph in self._holders:
            holder, body = self._holders[own.graph]
            path = *self._to(holder), self._stint((holder, body), "body", holder=holder, name=body)
        return path + self._within_graph(own)

    def _entry(self, holder: Node, body: str, iteration: int | None) -> StintPath:
        site = _site(holder.call)
        if holder.definition is WHILE and iteration is not None:
            turn = self._stint((holder, iteration), "turn", holder=holder, number=iteration - 1)
            return self._stint(holder, "loop", holder=holder, site=site), turn
        if holder.has("branches"):
            return (self._stint((holder, body), "body", holder=holder, name=body),)
        return (self._stint(holder, "call", holder=holder, site=site, name=holder.attrs[body].name),)

    def _within_graph(self, node: Node) -> StintPath:
        if isinstance(node, Operation) and node.graph not in self._graphs:
            graph = node.graph
            self._graphs.add(graph)
            reader = (
                StintReader(graph.call, graph.enclosure) if isinstance(graph, Subgraph) else StintReader()
            )
            self._read(graph.operations if len(graph.operations) <= MOST_READ else (), reader)
        path = self._own.get(node, ())
        has_box = any(each.call is node.call or each.kind == "step" for each in around(node.enclosure))
        if node.call in self._opened and not (has_box or node.gradient_of or _is_in_own_body(node)):
            return *path, self._stint(node.call, "layer", holder=node, site=_site(node.call))
        return path

    def _read(self, nodes: Iterable[Node], reader: StintReader) -> None:
        """A scope goes around the first stint that it outlasts."""
        found = {node: (reader.stints_of(node.call, node.enclosure), _scopes(node)) for node in nodes}
        first: dict[object, int] = {}
        last: dict[object, int] = {}
        visits: dict[Node, list[tuple[str, int]]] = {}  # A scope may be entered more than once.
        before: dict[str, int] = {}
        for index, (node, (stints, scopes)) in enumerate(found.items()):
            before = {scope: before.get(scope, index) for scope in scopes}
            visits[node] = list(before.items())
            for each in (*stints, *visits[node]):
                first.setdefault(each, index)
                last[each] = index

        def outlasts(visit: object, stint: Stint) -> bool:
            margins = first[stint] - first[visit], last[visit] - last[stint]
            return min(margins) >= 0 and max(margins) > 0

        for node, (stints, _) in found.items():
            path, waiting = [], visits[node]
            for stint in () if reader.is_too_deep else stints:
                while waiting and outlasts(waiting[0], stint):
                    path.append(self._scope(waiting.pop(0)[0]))
                path.append(stint)
            self._own[node] = *path, *(self._scope(scope) for scope, _ in waiting)

    def _scope(self, scope: str) -> Stint:
        return self._stint(scope, "scope", name=scope_names(scope)[-1])

    def _stint(self, identity: object, kind: Any, **fields: Any) -> Stint:
        if identity not in self._stints:
            self._stints[identity] = Stint(kind, **fields)
        return self._stints[identity]


def _site(call: Call) -> Any:
    return call.sites[0] if call.sites else None


def _is_imported(node: Node) -> bool:
    return called(node.call) in IMPORTERS or not node.call.sites


def _is_in_own_body(node: Node) -> bool:
    return isinstance(node, Operation) and isinstance(node.graph, Subgraph) and node.graph.call is node.call


def _is_in_library_layer(unit: Unit) -> bool:
    """Whether it is one op of a call that is drawn open, such as `dynamic_rnn`."""
    assert unit.main is not None
    node = original_node(unit.main)
    is_plain = called(node.call) in STATEMENTS or _is_imported(node) or _is_in_own_body(node)
    return unit.is_part and is_working(unit) and not is_plain


def _scopes(node: Node) -> list[str]:
    """The name scopes that the learner had open, each by its whole path."""
    scope = node.call.eager_scope
    if isinstance(node, Operation):
        if isinstance(node.graph, Subgraph) and not node.graph.is_function:
            return []
        scope = node.name.rpartition("/")[0] if _is_imported(node) else node.call.scope or ""
    names = scope_names(scope)
    paths = ["/".join(names[: count + 1]) + "/" for count in range(len(names))]
    if isinstance(node, Operation):
        paths = [path for path in paths if path not in node.graph.library_scopes]
    enclosure = node.enclosure
    while paths and enclosure is not None:
        own, call = enclosure.scope, enclosure.call
        if call is None:
            paths = [path for path in paths if path != own]
        else:
            outside = f"{call.scope or call.eager_scope}/"
            paths = [path for path in paths if outside.startswith(path) or not own.startswith(path)]
        enclosure = enclosure.outer
    return paths
