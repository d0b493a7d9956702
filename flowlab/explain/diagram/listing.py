"""The learner's source beside a picture: each line that made a node, and what became of it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from flowlab.engine.origins.enclosures import around
from flowlab.explain.boxes.stints import written_for
from flowlab.explain.naming.source import SourcePlace, place_at, written_at
from flowlab.explain.outline.units import Unit, is_working
from flowlab.explain.places import original_node
from flowlab.explain.reasons import absence_of
from flowlab.explain.runs.outlined import OutlinedRun
from flowlab.messages import say
from flowlab.scene.blocks import CodeLine, CodeListing, Tone
from flowlab.scene.scene import SourceSpot

LONGEST_LINE = 200
EXCERPT_LINES = 5


class SourceIndex:
    """The lines of an outlined run's units, grouped by cell or file."""

    def __init__(self, outlined: OutlinedRun) -> None:
        self._outlined = outlined
        self.places: dict[Unit, SourcePlace] = {}
        self._indices: dict[Unit, int] = {}
        sources: dict[tuple[str, int | None], dict[int, list[Unit]]] = defaultdict(lambda: defaultdict(list))
        for unit in outlined.units:
            place = _place(unit)
            if place is not None and place.text and unit not in outlined.leftovers:
                self.places[unit] = place
                sources[place.file, place.cell][place.line].append(unit)
        calling: dict[tuple[str, int | None, int], tuple[SourcePlace, list[Unit]]] = {}
        for place, units in _calling_lines(outlined):
            if place.text:
                calling.setdefault(place[:3], (_dedented(place), []))[1].extend(units)
                sources[place.file, place.cell].setdefault(place.line, [])
        lines: list[CodeLine] = []
        for origin, by_line in sources.items():
            for number, units in sorted(by_line.items()):
                place, told = (self.places[units[0]], units) if units else calling[*origin, number]
                if len(sources) > 1 and number == min(by_line):
                    lines.append(CodeLine(None, place.heading))
                self._indices.update(dict.fromkeys(units, len(lines)))
                lines.append(self._line(place, told, is_own=bool(units)))
        self.listing = CodeListing(tuple(lines)) if lines else None

    def index(self, unit: Unit) -> int | None:
        return self._indices.get(unit)

    def spot(self, unit: Unit) -> SourceSpot | None:
        return SourceSpot(self._indices[unit], self.places[unit].span) if unit in self._indices else None

    def excerpt(self, units: list[Unit], tone: Tone) -> tuple[CodeListing, ...]:
        """A few lines from just before these units' first, with theirs lit. Nothing if they have none."""
        own = {self._indices[unit] for unit in units if unit in self._indices}
        if self.listing is None or not own:
            return ()
        start = max(min(min(own) - 1, len(self.listing.lines) - EXCERPT_LINES), 0)
        shown = list(enumerate(self.listing.lines))[start : start + EXCERPT_LINES]
        return (CodeListing(tuple(replace(x, note="", tone=tone if at in own else None) for at, x in shown)),)

    def _line(self, place: SourcePlace, units: list[Unit], *, is_own: bool) -> CodeLine:
        outlined = self._outlined
        statuses = {outlined.status(unit) for unit in units}
        is_fed = any(outlined.results.is_fed(tensor) for unit in units for tensor in unit.outputs)
        pruned = [each for each in ("cut", "explained", "unneeded") if each in statuses][:1]
        kinds = ["fed"] * is_fed + (["ran"] if "ran" in statuses else pruned)
        note = ", ".join(_note(kind, units, outlined) for kind in kinds)
        is_dim = outlined.has_run and not is_fed and statuses.isdisjoint({"ran", "explained"})
        tone: Tone | None = "forward" if is_own and any(unit in outlined.wanted for unit in units) else None
        return CodeLine(place.line, place.text[:LONGEST_LINE], note, is_dim, tone)


def _place(unit: Unit) -> SourcePlace | None:
    written = written_for(original_node(unit.main)) if unit.main else None
    place = place_at(*written) if written else written_at(unit.call)
    return place and _dedented(place)


def _calling_lines(outlined: OutlinedRun) -> Iterator[tuple[SourcePlace, list[Unit]]]:
    """The lines that call a function or a layer, each with some ops that the call made."""
    for box in outlined.boxes:
        units = list(filter(is_working, box.units))
        for stint in box.stints if units and units[0].call else ():
            if (
                stint.kind in ("call", "layer")
                and stint.site
                and not getattr(stint.enclosure, "written", None)
            ):
                yield place_at(stint.site, getattr(units[0].call, "cell", None)), units
    for unit in filter(is_working, outlined.units):
        for each in around(unit.main.enclosure if unit.main else None):
            if each.kind == "layer" and each.written:
                yield place_at(*each.written), [unit]


def _note(kind: str, units: list[Unit], outlined: OutlinedRun) -> str:
    absence = absence_of(units[0], outlined) if kind == "unneeded" else "unneeded"
    return say(f"reasons.line_{kind}" if absence == "unneeded" else f"reasons.{absence}")


def _dedented(place: SourcePlace) -> SourcePlace:
    """The lines that open blocks are not listed, so an indent would say nothing."""
    indent = len(place.text) - len(place.text.lstrip())
    span = place.span and (max(place.span[0] - indent, 0), place.span[1] - indent)
    return place._replace(text=place.text[indent:], span=span)
