"""The board's page of graphs. Each is shown in an explorer, which folds and unfolds its scopes."""

from dataclasses import replace
from functools import lru_cache

from google.protobuf.message import DecodeError

from flowlab.dashboard.diagrams import diagram_of
from flowlab.dashboard.pages import Runs, TileJson
from flowlab.explain.walks import collected
from flowlab.messages import get_language, say
from flowlab.scene.blocks import Panel, Text
from flowlab.scene.diagram import Diagram
from flowlab.scene.scene import Scene
from flowlab.summary.protos import GraphDef
from flowlab.view.layout.folding import fold, folded_at_first
from flowlab.view.layout.placement import CELL_WIDTH
from flowlab.view.layout.ranking import TooLarge
from flowlab.view.layout.rows import place
from flowlab.view.server import SceneServer

MOST_GRAPHS = 6
NAMES_LISTED = 30
FEWEST_NODES = 4
WIDEST, TALLEST = 1.5 * CELL_WIDTH, 700  # Of a graph as it opens. Most of it is then in sight.


class Graphs:
    def __init__(self) -> None:
        self.servers: list[SceneServer | None] = []  # One for each tile.
        self._tiles: list[TileJson] = []

    def tiles(self, runs: Runs) -> list[TileJson]:
        """Runs that logged the same graph share a tile."""
        sharing = collected((run.graph_def, name) for name, run in runs.items() if run.graph_def)
        shown = list(sharing.items())[:MOST_GRAPHS]
        self.servers = [_server(graph_def, get_language()) for graph_def, _ in shown]
        self._tiles = [
            {
                "tag": ", ".join(names),
                "run": ".",
                "server": at,
                "note": server.first.scene.text if server else say("board.graph_unreadable"),
                "page": server and server.opening(),
            }
            for at, ((_, names), server) in enumerate(zip(shown, self.servers, strict=True))
        ]
        return self._tiles

    def offline(self) -> list[TileJson]:
        """The tiles, with the likeliest foldings prepared."""
        pairs = zip(self._tiles, self.servers, strict=True)
        return [tile | {"page": server and server.offline()} for tile, server in pairs]


@lru_cache(maxsize=MOST_GRAPHS)
def _server(graph_def: bytes, language: str) -> SceneServer | None:
    try:
        parsed = GraphDef.FromString(graph_def)
    except DecodeError:
        return None
    diagram, size = _folded_to_fit(diagram_of(parsed)), say("board.graph_size", count=len(parsed.node))
    has_variables = any(node.kind == "variable" for node in diagram.nodes)
    note = Panel(blocks=(Text(say("board.wires_left_out"), muted=True),)) if has_variables else None
    return SceneServer(Scene(f"{size}: {_top_level(diagram)}", title=size, diagram=diagram, overview=note))


def _folded_to_fit(diagram: Diagram) -> Diagram:
    """With its deepest scopes folded, a level at a time, until the window holds it or little would be left."""
    depths: dict[str | None, int] = {None: 0}
    for group in diagram.groups:
        depths[group.id] = depths[group.parent] + 1
    for depth in sorted({depths[group.id] for group in diagram.groups if not group.folded}, reverse=True):
        groups = tuple(
            replace(each, folded=each.folded or depths[each.id] >= depth) for each in diagram.groups
        )
        smaller = replace(diagram, groups=groups)
        if len(fold(smaller, folded_at_first(smaller)).nodes) < FEWEST_NODES or _fits(diagram):
            break
        diagram = smaller
    return diagram


def _fits(diagram: Diagram) -> bool:
    try:
        placement = place(diagram, folded_at_first(diagram))
    except TooLarge:
        return False
    return placement.width <= WIDEST and placement.height <= TALLEST


def _top_level(diagram: Diagram) -> str:
    names = [group.id for group in diagram.groups if group.parent is None]
    names += [node.id for node in diagram.nodes if node.group is None]
    return ", ".join(names[:NAMES_LISTED] + ["…"] * (len(names) > NAMES_LISTED))
