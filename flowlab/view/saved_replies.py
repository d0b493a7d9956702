"""The replies that a saved file holds, since it cannot ask: the likeliest first, until it is large enough."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice, zip_longest

from flowlab.scene.diagram import Diagram
from flowlab.view.html.nesting import Levels
from flowlab.view.layout.folding import fold, folded_at_first, outermost
from flowlab.view.markup import Json
from flowlab.view.payloads import told
from flowlab.view.placed import PlacedScene

MOST_FOLDINGS = 24
BASIC_FOLDINGS = 3  # With these, every outermost box can be opened and folded.
MOST_NODES = 1200  # In all the pictures together.
LARGEST_PREPARED = 150
MOST_ANSWERS = 24
MOST_CHARACTERS = 4_000_000
MOST_STEP_CHARACTERS = 3_000_000  # Of the steps inside one run's boxes.


def add_inner_steps(page: Json, placed: PlacedScene, most: int = MOST_STEP_CHARACTERS) -> None:
    """Word what a live explorer would ask for: the boxes, and then the steps in them, from both ends of each pass."""
    stretches, steps, characters = page["stretches"], page["steps"], 0
    for at in Levels(placed.scene).top:  # A file has every step that is in no box, however many.
        if isinstance(at, int) and "main" not in steps[at]:
            steps[at] |= told(placed, at, None)
    by_depth = sorted(enumerate(stretches), key=lambda pair: pair[1]["first"] - pair[1]["last"])
    turning = next((at for at, each in enumerate(placed.scene.steps) if each.phase == "backward"), len(steps))
    from_ends = sorted(range(len(steps)), key=lambda at: min(at, abs(at - turning), len(steps) - at))
    places = [(each, each["last"], at) for at, each in by_depth] + [(steps[at], at, None) for at in from_ends]
    for entry, step, stretch in places:
        if "main" not in entry and characters < most:
            entry |= told(placed, step, stretch)
            characters += len(entry["main"]) + len(entry["side"])


class Preparation:
    """`scenes` is by number, and gains one for each page that `reply` gives."""

    def __init__(self, reply: Callable[[Json], Json], scenes: Mapping[int, PlacedScene]) -> None:
        self._reply, self._scenes = reply, scenes
        self._kept: list[Json] = []
        self._picked: set[str] = set()  # The requests that gave a page, which any scene can use.
        self._later: list[Iterator[Json]] = []  # For each page, the messages that are less likely.
        self._characters = self._nodes = 0

    def fill(self, opening: Json) -> list[Json]:
        """Messages with their replies."""
        number, first = opening["id"], self._scenes[opening["id"]]
        self._add_page(opening)
        self._add_while_room(chain(_other_diagrams(number, first), self._requests(number, first)))
        in_turn = chain.from_iterable(zip_longest(*self._later))
        self._add_while_room(message for message in in_turn if message)
        return self._kept

    def _add_page(self, page: Json) -> None:
        """A run comes with its basic foldings, however full the file is, so that its boxes open."""
        number, placed = page["id"], self._scenes[page["id"]]
        foldings = _views(number, placed, 0)
        for message in islice(foldings, 1, BASIC_FOLDINGS):  # The page itself holds the first.
            self._add(message)
        if self._later:
            foldings = chain(_other_diagrams(number, placed), self._requests(number, placed), foldings)
        self._later.append(chain(foldings, islice(_views(number, placed, 1), 1, None)))

    def _add_while_room(self, messages: Iterable[Json]) -> None:
        for message in messages:
            if self._characters > MOST_CHARACTERS or self._nodes > MOST_NODES:
                return
            self._add(message)

    def _add(self, message: Json) -> None:
        reply = self._reply({**message, "wide": False})  # Twice as many foldings matter more.
        if "error" in reply:
            return
        self._kept.append({"message": message, "reply": reply})
        self._characters += len(json.dumps(reply, ensure_ascii=False))
        self._nodes += len((reply.get("page", reply)["graph"] or {}).get("nodes", ()))
        if page := reply.get("page"):
            self._picked.add(json.dumps(message["request"], sort_keys=True))
            add_inner_steps(page, self._scenes[page["id"]], MOST_STEP_CHARACTERS // MOST_ANSWERS)
            self._add_page(page)

    def _requests(self, number: int, placed: PlacedScene) -> Iterator[Json]:
        view = next(_views(number, placed, 0), _view(number, 0, []))
        requests = list(placed.typesetter.offline)
        stride = max(len(requests) / MOST_ANSWERS, 1)
        for position in range(min(len(requests), MOST_ANSWERS)):
            if (request := requests[int(position * stride)]) not in self._picked:
                yield {**view, "request": json.loads(request)}


def _other_diagrams(number: int, placed: PlacedScene) -> Iterator[Json]:
    return islice(_views(number, placed, 1), 1)


def _views(number: int, placed: PlacedScene, index: int) -> Iterator[Json]:
    """The messages that ask for a diagram's foldings, if the scene has that diagram."""
    for diagram in placed.diagrams[index : index + 1]:
        yield from (_view(number, index, folded) for folded in _foldings(diagram))


def _view(number: int, index: int, folded: list[str]) -> Json:
    return {"scene": number, "diagram": index, "folded": folded, "aside": None}


def _foldings(diagram: Diagram) -> Iterator[list[str]]:
    """The first folding, all folded, all open, and then those that are fewest clicks away from these."""
    waiting = deque(
        [folded_at_first(diagram), frozenset(group.id for group in diagram.groups), frozenset[str]()]
    )
    seen: set[frozenset[str]] = set()
    while waiting and len(seen) < MOST_FOLDINGS:
        folded = waiting.popleft()
        if outermost(diagram, folded) in seen:
            continue
        seen.add(outermost(diagram, folded))
        shown = fold(diagram, folded)
        if len(shown.nodes) <= LARGEST_PREPARED or len(seen) == 1:
            yield sorted(folded)
            waiting.extend(folded ^ {group} for group in (*shown.contents, *shown.groups))
