"""The nodes that an earlier run of a notebook cell left in the graph, and that nothing current uses."""

from collections.abc import Iterable

from flowlab.explain.naming.cells import superseded
from flowlab.explain.outline.units import Outline, Unit
from flowlab.explain.walks import reachable


def leftovers(outline: Outline, in_use: Iterable[Unit] = ()) -> set[Unit]:
    """The units whose cell was run again or whose name a later cell took, unless something needs them."""
    cells = {unit: unit.call.cell for unit in outline.units if unit.call and unit.call.cell is not None}
    if len(set(cells.values())) < 2:
        return set()
    rerun = superseded(set(cells.values()))
    names = {unit: name.text for unit in cells if (name := outline.naming(unit)).is_global}
    latest = {name: cells[unit] for unit, name in names.items()}

    def is_current(unit: Unit) -> bool:
        if cells.get(unit) in rerun:
            return False
        return latest[names[unit]] == cells[unit] if unit in names else unit not in outline.used

    def needs(unit: Unit) -> list[Unit]:
        """An initializer takes in every variable, old or new."""
        return [] if unit.role == "housekeeping" else outline.prerequisites(unit)

    unneeded = set(outline.units).difference(reachable([*in_use, *filter(is_current, outline.units)], needs))
    newest = max(cells.values())
    return {unit for unit in unneeded if cells.get(unit, newest) != newest}
