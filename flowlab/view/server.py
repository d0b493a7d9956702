"""The Python half of an explorer: it turns scenes into JSON for the browser, and replies to its messages.

The browser keeps all the state (the step, what is folded), and says in each message what it is looking at:

    {"scene": 0, "diagram": 0, "folded": [...], "aside": null}

The reply is {"graph"}. With a "request" added, it is {"page"} or {"aside", "graph"}. With "places" on the
timeline, it is what is {"told"} of each. Any may be {"error"}.
With "pictures": {"example", "channel"} added, it is {"pictures"}.
A sheet is asked for with {"scene", "sheet"}, and the reply is {"sheet"}.
"""

from dataclasses import replace
from itertools import count
from typing import Any

from flowlab.messages import say
from flowlab.scene.blocks import Query
from flowlab.scene.scene import WHAT_IF, Aside, Scene
from flowlab.scene.slices import SliceChoice
from flowlab.view import choices, payloads
from flowlab.view.graph.picture import still_svg
from flowlab.view.html import frame
from flowlab.view.html.shelf import saved_sheets
from flowlab.view.layout.folding import folded_at_first
from flowlab.view.layout.ranking import TooLarge
from flowlab.view.layout.rows import PlacedGraph
from flowlab.view.markup import Json, Markup, image, rich
from flowlab.view.placed import PlacedScene, fitted
from flowlab.view.saved_replies import Preparation, add_inner_steps

REMEMBERED = 24  # Scenes and asides, besides the first.


class SceneServer:
    def __init__(self, scene: Scene) -> None:
        self.first = fitted(scene)
        self._scenes = {0: self.first}
        self._asides: dict[int, Aside] = {}
        self._numbers = count(1)
        aside = scene.aside  # A still picture must not give away the answer to its question.
        self._still = fitted(replace(aside.cover, aside=aside)) if aside and aside.cover else self.first

    def placement(self) -> PlacedGraph | None:
        """Of the graph as it first appears."""
        return next(iter(self._still.placements.values()), None)

    def svg(self) -> Markup | None:
        scene, placement = self._still.scene, self.placement()
        if not (scene.diagram and placement):
            return None
        return still_svg(scene.diagram, placement, scene.text, scene.aside.marks if scene.aside else ())

    def still(self) -> Markup:
        scene, placement, picture = self._still.scene, self.placement(), None
        if placement and (svg := self.svg()):
            # It may shrink until its names are 11 px high. After that it scrolls.
            picture = image(svg, scene.text, style=f"min-width:{placement.width * 11 / 12:.0f}px")
        return frame.still_card(scene, picture, scene.aside)

    def opening(self) -> Json:
        """What `mount` in explorer.js starts from. It holds every step that is not inside a box."""
        return self._page(0)

    def reply(self, message: Json) -> Json:
        if message["scene"] not in self._scenes:
            return {"error": rich(say("view.forgotten"))}
        try:
            if "places" in message:
                placed = self._scenes[message["scene"]]
                return {"told": [payloads.told(placed, **each) for each in message["places"]]}
            if "pictures" in message:
                return {"pictures": self._pictures(message)}
            if "sheet" in message:
                return {"sheet": self._scenes[message["scene"]].typesetter.shelf.answer(message["sheet"])}
            return self._answer(message) if "request" in message else {"graph": self._graph(message)}
        except TooLarge:
            return {"error": rich(say("view.too_large_to_open"))}
        except Exception as error:  # Whatever a learner's what-if raises belongs on screen, beside the graph.
            return {"error": rich(str(error) or type(error).__name__)}

    def offline(self) -> Json:
        """The opening, with replies prepared for the likeliest messages."""
        page = self.opening()
        add_inner_steps(page, self.first)
        replies = Preparation(self.reply, self._scenes).fill(page)
        shelves = {number: placed.typesetter.shelf for number, placed in self._scenes.items()}
        diagram = self.first.scene.diagram
        page["choices"] = choices.saved(diagram) if diagram else {}
        return {**page, "prepared": replies, "sheets": saved_sheets(shelves)}

    def _answer(self, message: Json) -> Json:
        placed, request = self._scenes[message["scene"]], Query(**message["request"])
        if placed.scene.answer is None:
            return {"error": rich(say("view.needs_kernel"))}
        answer = placed.scene.answer(request)
        if isinstance(answer, Aside):
            aside = self._aside(answer, placed)
            graph = self._graph({**message, "aside": aside["id"]}) if placed.diagrams else None
            return {"aside": aside, "graph": graph}
        folded, previous = None, None
        is_alike = message["diagram"] == 0 and answer.detour == placed.scene.detour
        if placed.diagrams and answer.diagram and is_alike:
            # What the learner folded or opened stays so.
            known = {group.id for group in placed.diagrams[0].groups}
            folded = {*message["folded"], *(folded_at_first(answer.diagram) - known)}
            previous = placed.placement(0, message["folded"])
        number = next(self._numbers)
        self._scenes[number] = fitted(answer, request.action == WHAT_IF, folded, previous)
        _forget(self._scenes)
        return {"page": self._page(number)}

    def _aside(self, aside: Aside, placed: PlacedScene) -> Json:
        number = next(self._numbers)
        self._asides[number] = aside
        _forget(self._asides)
        return {"id": number, **payloads.aside(aside, placed)}

    def _page(self, number: int) -> Json:
        placed = self._scenes[number]
        aside = self._aside(placed.scene.aside, placed) if placed.scene.aside else None
        graph = unmarked = None
        if placed.diagrams:
            view = {"scene": number, "diagram": 0, "folded": sorted(folded_at_first(placed.diagrams[0]))}
            graph = self._graph({**view, "aside": aside and aside["id"]})
            # So that a question can be answered, and an aside closed, while the kernel is busy or gone.
            unmarked = aside and self._graph({**view, "aside": None})
        return {"id": number, "graph": graph, "unmarked": unmarked, "aside": aside, **payloads.page(placed)}

    def _in_view(self, view: Json) -> tuple[PlacedScene, int]:
        """The scene whose graph is on show, and which of its diagrams that is."""
        placed, aside = self._scenes[view["scene"]], self._asides.get(view["aside"])
        if not (aside and aside.cover):
            return placed, view["diagram"]
        cover = PlacedScene(aside.cover)
        cover.placement(0, view["folded"], placed.placement(0, view["folded"]))  # If it fits, no node moves.
        return cover, 0

    def _pictures(self, view: Json) -> dict[str, str]:
        placed, index = self._in_view(view)
        folded = placed.placement(index, view["folded"]).folded
        return choices.swaps(folded.with_parts(), folded.edges, SliceChoice(**view["pictures"]))

    def _graph(self, view: Json) -> Json:
        marks = self._asides[view["aside"]].marks if view["aside"] in self._asides else ()
        drawn = payloads.graph(*self._in_view(view), view["folded"], marks, wide=view.get("wide", True))
        return {"diagram": view["diagram"], "folded": view["folded"], "aside": view["aside"], **drawn}


def _forget(numbered: dict[int, Any]) -> None:
    for number in list(numbered)[1:-REMEMBERED]:
        del numbered[number]
