"""The rows of the table of runs: what each run fetched, was fed, computed and left in its variables."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from flowlab.engine.origins.enclosures import is_aside
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array
from flowlab.explain.digits import digits_apart
from flowlab.explain.naming.names import name_of, naming
from flowlab.explain.outline.ownership import bodies_of, is_slot
from flowlab.explain.runs.outlined import NOT_COMPUTED
from flowlab.explain.runs.results import Results
from flowlab.explain.wording import code
from flowlab.messages import say
from flowlab.scene.blocks import Row, Tone
from flowlab.scene.numbers import SIGNIFICANT_DIGITS, number, shorten
from flowlab.scene.values import summarise

MOST_ROWS = 3  # Of each kind: feeds, results and variables.
LONGEST_CELL = 12
MOST_DIGITS = 6


def rows_of(all_results: Sequence[Results], telling: Sequence[Results]) -> tuple[Row, ...]:
    """A cell for each of `all_results`. Which rows there are is decided by the runs in `telling`."""

    def row(label: str, tone: Tone, value_of: Callable[[Results], Array | None]) -> Row:
        values, cell = list(map(value_of, all_results)), _variable_cell if tone == "state" else _cell
        return Row(label, tuple(map(partial(cell, digits=_digits(values)), values)), tone)

    def tensors(find: Callable[[Results], Iterable[Tensor]]) -> list[Tensor]:
        found = {_identity(each, results): each for results in telling for each in find(results)}
        return list(found.values())[:MOST_ROWS]

    def state_row(handle: Tensor) -> Row:
        name = name_of(handle)
        name = "/".join(name.split("/")[-2:]) if getattr(handle.variable, "name_in_layer", "") else name
        left = row(say("records.after", name=name), "state", lambda each: each.after(handle))
        are_same = (x.after(handle) is not None and x.written(handle) is None for x in all_results)
        pairs = zip(left.cells, are_same, strict=True)
        return replace(left, cells=tuple(say("records.same", value=x) if same else x for x, same in pairs))

    def value_row(tensor: Tensor, tone: Tone) -> Row:
        return row(say("records.value", name=name_of(tensor)), tone, lambda each: value_in(each, tensor))

    def fed_row(tensor: Tensor) -> Row:
        return row(say("records.fed", name=name_of(tensor)), "feed", lambda each: _fed_in(each, tensor))

    fetches = [Row(say("records.fetched"), tuple(map(_fetch_cell, all_results)))]
    fetches_differ = len({(results.function, results.fetch_names) for results in all_results}) > 1
    # Each tape has tensors of its own, so its loss is found anew in each run.
    losses = [loss for each in telling if not each.is_planned and (loss := loss_of(each)) is not None]
    return (
        *(fetches if fetches_differ else []),
        *map(fed_row, tensors(lambda results: results.fed)),
        *(value_row(each, "forward") for each in tensors(_unwritten_results)),
        *(row(code(name_of(loss)), "forward", _loss_in) for loss in losses[:1]),
        *(value_row(each, "state") for each in tensors(_taped_variables)),
        *map(state_row, tensors(changed_variables)),
    )


def value_in(results: Results, tensor: Tensor) -> Array | None:
    return results.value(_counterpart(tensor, results, results_of(results)))


def _fed_in(results: Results, tensor: Tensor) -> Array | None:
    return results.value(own) if results.is_fed(own := _counterpart(tensor, results, results.fed)) else None


def _loss_in(results: Results) -> Array | None:
    return None if (loss := loss_of(results)) is None else results.value(loss)


def _counterpart(tensor: Tensor, results: Results, among: Iterable[Tensor]) -> Tensor:
    """A function that was traced again, as for a shorter last batch, has other tensors under the same names."""
    wanted = _identity(tensor, results)
    return next((each for each in among if _identity(each, results) == wanted), tensor)


def _identity(tensor: Tensor, results: Results) -> int | str:
    is_named = results.function and tensor.variable is None and naming(tensor).given
    return name_of(tensor) if is_named else tensor.key


def loss_of(results: Results) -> Tensor | None:
    """What a run differentiated."""
    return results.passes[-1].targets[0] if results.passes else None


def results_of(results: Results) -> list[Tensor]:
    """The numbers that a graph's run was for: what it fetched, differentiated and logged."""
    fetched = [each for each in results.fetched if isinstance(each, Tensor) and each.variable is None]
    targets = [each for backward in results.passes for each in backward.targets if results.is_planned]
    logged = [op.inputs[-1] for op in results.ran if op.has("logs_number")]
    return [each for each in (*fetched, *targets, *logged) if each.dtype.is_floating or each.dtype.is_integer]


def changed_variables(results: Results) -> list[Tensor]:
    """The handles of the variables that a run changed, apart from an optimizer's own."""
    nodes = sorted(results.writes, key=lambda node: not node.has("optimizes"))
    handles = (x.handle for node in nodes if not is_aside(node.enclosure) for x in results.writes[node])
    return [each for each in handles if not is_slot(each) and not results.is_fed_instead(each)]


def _unwritten_results(results: Results) -> list[Tensor]:
    """An assignment's result would only repeat the row of its variable."""
    written = {tensor.key for node in results.writes if not bodies_of(node) for tensor in node.outputs}
    return [each for each in results_of(results) if each.key not in written]


def _taped_variables(results: Results) -> list[Tensor]:
    """The variables that a tape was asked about, unless an optimizer's updates give them a row already."""
    passes = () if results.is_planned or results.writes else results.passes
    return [source for backward in passes for source in backward.sources if source.variable is not None]


def _digits(values: Sequence[Array | None]) -> int:
    """Enough to show each change from one run to the next, where a cell has room for that."""
    numbers = [each for each in values if each is not None and each.size == 1]
    needed = (digits_apart(*pair) for pair in pairwise(numbers))
    return max((each for each in needed if each <= MOST_DIGITS), default=SIGNIFICANT_DIGITS)


def _cell(value: Array | None, digits: int) -> str:
    if value is None:
        return NOT_COMPUTED.text
    text = summarise(value, digits=digits).text.replace(", ", ",") if value.size <= LONGEST_CELL // 2 else ""
    if value.ndim and not 0 < len(text) <= LONGEST_CELL:
        text = str(value.shape).replace(", ", ",")
    return code(shorten(text, LONGEST_CELL))


def _variable_cell(value: Array | None, digits: int) -> str:
    """A variable's shape is the same in every run, so one that is too long to write out shows its range."""
    cell = _cell(value, digits)
    if value is None or value.dtype.kind != "f" or not value.size or not cell.startswith("`("):
        return cell
    ends = dict.fromkeys(number(float(f"{end:.2g}")) for end in (value.min(), value.max()))
    return code("…".join(ends))


def _fetch_cell(results: Results) -> str:
    text = results.function or ",".join(results.fetch_names) or NOT_COMPUTED.text
    if len(text) > LONGEST_CELL and len(results.fetched) > 1 and not results.function:
        return say("records.several", count=len(results.fetched))
    return code(shorten(text, LONGEST_CELL))
