"""The device plan as a panel: a lane for each device, its transfers, and the ops that could run side by side."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Literal, get_args

from flowlab.engine.compile.listing import Instruction
from flowlab.engine.compile.placement import HOST, Transfer
from flowlab.engine.primitives import PLACEHOLDER
from flowlab.engine.tensors import SymbolicTensor
from flowlab.explain.outline import glyphs
from flowlab.explain.plans.outlined_plan import OutlinedPlan
from flowlab.explain.plans.steps import as_lines, transfer_texts
from flowlab.explain.wording import listed, plain
from flowlab.messages import say
from flowlab.ops.variables.access import READ
from flowlab.scene.blocks import Block, Details, Panel, Text
from flowlab.scene.numbers import byte_size, shorten
from flowlab.scene.plans import DeviceChart, Lane, Station

MOST_SINGLE = 14  # Ops and transfers. More are drawn in bundles.
MOST_STATIONS = 40
MOST_WAVES = 2
MOST_LISTED_WAVES = 30
LONGEST_LABEL = 12

Kind = Literal["feed", "transfer", "op", "fetch"]

StationKey = tuple[Kind, str, Hashable]


def device_panel(plan: OutlinedPlan) -> Panel:
    transfers = plan.plan.transfers
    blocks: list[Block] = [Text(say("plans.plan_only"))]
    if transfers:
        texts = transfer_texts(plan)
        chart = _Chart(plan).chart(plain(" ".join(texts)))
        inside = sum(each.inside is not None for each in transfers)
        blocks += [chart] if len(chart.stations) <= MOST_STATIONS and inside < len(transfers) else []
        blocks += [Text(say("plans.transfers_inside", count=inside))] if inside else []
        label = say("plans.crossing", count=len(transfers))
        blocks.append(Details(label, (as_lines(texts, len(transfers)),)))
    else:
        blocks.append(Text(say("plans.one_device")))
    blocks += _side_by_side(plan)
    return Panel(say("plans.devices"), tuple(blocks), say("plans.from_pass", number=len(plan.plan.passes)))


def _side_by_side(plan: OutlinedPlan) -> Iterator[Block]:
    waves = [[op for op in wave if op.definition is not READ] for wave in plan.plan.waves]
    lines = [listed([plan.label(op) for op in wave], 4) for wave in waves if len(wave) > 1]
    if not lines:
        yield Text(say("plans.no_waves"), muted=True)
    elif len(lines) <= MOST_WAVES:
        yield Text(say("plans.waves", groups="; ".join(lines)))
    else:
        label = say("plans.many_waves", count=len(lines), widest=max(map(len, waves)))
        yield Details(label, (as_lines(lines[:MOST_LISTED_WAVES], len(lines)),))


class _Chart:
    """Gathers ops and transfers into stations. In a large plan, those between the same crossings share one."""

    def __init__(self, plan: OutlinedPlan) -> None:
        self.plan, self.final = plan, plan.final
        assert plan.final.placement is not None
        self.devices = plan.final.placement.devices
        self.transfers = {
            (each.tensor, each.destination): each for each in plan.plan.transfers if not each.inside
        }
        self.lanes = list(dict.fromkeys([plan.final.host, *plan.plan.devices]))
        sent = {tensor for tensor, _ in self.transfers}
        self.operations = [x for x in self.final.operations if x.does_work or not sent.isdisjoint(x.outputs)]
        self.is_bundled = len(self.operations) + len(self.transfers) > MOST_SINGLE
        # By a station's key: its kind and its device, then what tells it from others like it.
        self.members: dict[StationKey, dict[Hashable, None]] = defaultdict(dict)
        self.reads: dict[StationKey, dict[StationKey, None]] = defaultdict(dict)
        self.made_at: dict[SymbolicTensor, StationKey] = {}
        self.crossings: dict[StationKey, int] = {}  # The most transfers on a path to it.

    def chart(self, text: str) -> DeviceChart:
        host = self.final.host
        for tensor in self.final.feeds:
            if tensor in self.final.plan.used:
                home = self.devices[tensor.op] if tensor.op.definition is PLACEHOLDER else host
                self.made_at[tensor] = self._add("feed", home, tensor, [])
        for op in self.operations:
            if not self.final.is_feed(op):
                device = self.devices[op.node]
                key = self._add("op", device, op, [self._on(device, each) for each in op.inputs])
                self.made_at |= {each: key for each in op.outputs if each not in self.final.fed}
        for tensor in dict.fromkeys(self.final.plan.fetches):
            self._add("fetch", host, tensor, [self._on(host, self.final.standing_for(tensor))])
        keys = list(self.members)
        if self.is_bundled:
            keys.sort(key=lambda key: (self.crossings[key], get_args(Kind).index(key[0])))
        places = {key: place for place, key in enumerate(keys)}
        stations = tuple(self._station(key, tuple(places[each] for each in self.reads[key])) for key in keys)
        lanes = tuple(Lane(_short(each), "" if each == HOST else say("plans.planned")) for each in self.lanes)
        return DeviceChart(text, lanes, stations, say("plans.send"), say("plans.receive"))

    def _on(self, device: str, tensor: SymbolicTensor) -> StationKey | None:
        """Where a device gets a tensor. None for a constant or a variable of its own."""
        if (transfer := self.transfers.get((tensor, device))) is None:
            return self.made_at.get(tensor)
        return self._add("transfer", f"{transfer.source} {device}", transfer, [self.made_at.get(tensor)])

    def _add(self, kind: Kind, where: str, member: Hashable, reads: list[StationKey | None]) -> StationKey:
        before = [each for each in reads if each]
        crossings = max((self.crossings[each] for each in before), default=0) + (kind == "transfer")
        key = kind, where, crossings if self.is_bundled else member
        self.members[key][member] = None
        self.reads[key] |= dict.fromkeys(each for each in before if each != key)
        self.crossings[key] = crossings
        return key

    def _station(self, key: StationKey, reads: tuple[int, ...]) -> Station:
        kind, members = key[0], list(self.members[key])
        label = say(f"plans.{kind}_bundle", count=len(members)) if members[1:] else self._label(members[0])
        transfers = [each for each in members if isinstance(each, Transfer)]
        if not transfers:
            return Station(kind, label, self.lanes.index(key[1]), reads)
        sizes = [each.bytes for each in transfers if each.bytes is not None]
        size = byte_size(sum(sizes)) if len(sizes) == len(transfers) else say("plans.size_unknown")
        source, destination = map(self.lanes.index, (transfers[0].source, transfers[0].destination))
        return Station(kind, label, source, reads, destination, size)

    def _label(self, member: Hashable) -> str:
        if isinstance(member, Instruction):
            unit = self.plan.unit(member.node)
            is_drawn = unit is not None and unit.role == "op" and glyphs.sole_node(unit) is member.node
            if unit and is_drawn and member.does_work:
                return glyphs.symbol_of(unit, self.plan.outline)
            return shorten(self.plan.label(member), LONGEST_LABEL)
        tensor = member.tensor if isinstance(member, Transfer) else member
        assert isinstance(tensor, SymbolicTensor)
        return shorten(self.plan.name(tensor), LONGEST_LABEL)


def _short(device: str) -> str:
    return shorten(device.replace("/device:", " ").replace("/job:", "").replace("/", " ").strip(), 30)
