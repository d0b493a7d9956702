"""Mistakes with running metrics: Keras's objects, and TensorFlow 1's pairs of tensors."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from flowlab.engine.modes import executing_eagerly
from flowlab.engine.origins.calls import Call, current_call
from flowlab.engine.planner import Plan, ancestors
from flowlab.engine.run.session import Session
from flowlab.engine.tensors import EagerTensor, SymbolicTensor, Tensor
from flowlab.explain.naming.names import called, naming, own_sites
from flowlab.explain.naming.targets import target_of
from flowlab.messages import say
from flowlab.mistakes import loops, reading, when
from flowlab.mistakes.call_stack import call_now
from flowlab.mistakes.clues import clue
from flowlab.mistakes.graph_notes import notes_of
from flowlab.mistakes.silent import single_ops
from flowlab.mistakes.warning import warn
from flowlab.ops.collection_keys import GraphKeys
from flowlab.ops.math.casting import CAST
from flowlab.ops.math.comparisons import EQUAL
from flowlab.ops.math.powers import SIGMOID
from flowlab.ops.nn.softmax import SOFTMAX
from flowlab.ops.variables.access import ASSIGN, ASSIGN_ADD, VARIABLE_V2

_ON_PURPOSE = re.compile(r"overall|cumul|so.?far|whole|lifetime|all.?(time|epochs)|누적", re.IGNORECASE)
_RESETS = ("reset_state", "reset_states", "init_variables")
_EARLY_READS = 8  # Each of these is looked at. From then on, each time that the count has doubled.


def _is_due(reads: int) -> bool:
    return reads <= _EARLY_READS or reads & (reads - 1) == 0


@dataclass
class _Epochs:
    """Tells when a line that reads a metric has come round in a later epoch, with the totals kept."""

    seen: dict[Any, tuple[Any, float]] = field(default_factory=dict)  # By line: the epoch, and the total.

    def have_piled_up(self, name: str, total: float) -> bool:
        now = call_now()
        found = _epoch_around(now, name)
        if found is None:
            return False
        epoch, earlier = self.seen.setdefault(loops.site_key(now), (found, total))
        return bool(epoch != found and 0 < earlier < total)


def _epoch_around(call: Call, name: str) -> Any:
    """The number of the epoch, if the call is in a loop over epochs and does not ask for the whole run's figure."""
    for here in () if _ON_PURPOSE.search(name) else reading.excerpts_outwards(call):
        for loop in here.enclosing(ast.For):
            if _is_over_epochs(loop, here, name):
                if here.statement in loop.body and _ON_PURPOSE.search(ast.unparse(here.statement)):
                    return None
                number = here.value(next(reading.within(loop.target, ast.Name)))
                return number if isinstance(number, int | np.integer) else None
    return None


def _is_over_epochs(loop: ast.For, here: reading.Excerpt, name: str) -> bool:
    words, is_counting = loops.header(loop)
    if loops.EPOCHS.search(words):
        return True
    # Without the word, each turn must go through the same data, and the reading must come after that.
    around, changing = set(here.around()), reading.assigned_in(loop)
    return is_counting and any(
        inner not in around
        and reading.word_of(inner.iter) != "range"
        and not reading.names_in(inner.iter) & changing
        and (name in reading.names_in(inner) or any("step" in word for word in reading.words_in(inner)))
        for inner in reading.within(loop, ast.For)
    )


# Keras's metrics.


@dataclass
class _MetricNotes:
    reads: int = 0
    empty_reads: int = 0
    is_reset_in_a_graph: bool = False  # Then nobody is told when that happens.
    reset_at: Call | None = None
    epochs: _Epochs = field(default_factory=_Epochs)


_metric_notes: WeakKeyDictionary[Any, _MetricNotes] = WeakKeyDictionary()


def _notes_on(metric: Any) -> _MetricNotes:
    return _metric_notes.get(metric) or _metric_notes.setdefault(metric, _MetricNotes())


@when.each_metric_reset
def note_reset(metric: Any) -> None:
    use = _notes_on(metric)
    use.reset_at = current_call()
    use.is_reset_in_a_graph |= not executing_eagerly()
    use.epochs.seen.clear()


@when.each_metric_read
def check_result(metric: Any, weight: Any) -> None:
    """A mean is being read. `weight` is the variable that counts what it has been given."""
    use, call = _notes_on(metric), current_call()
    use.reads += 1
    if not _is_due(use.reads) or use.is_reset_in_a_graph or not (weight.is_eager and executing_eagerly()):
        return
    here = reading.excerpt(call)
    name, is_result = here.callee.removesuffix(".result"), here.callee.endswith(".result")
    is_reading = name and (is_result or isinstance(here.parent, ast.Assign))
    if not is_reading or reading.is_discarded(own_sites(call)):
        return
    total, made = float(weight.edge.value.value), clue(weight.call, "made", name=name)
    use.empty_reads += total == 0
    if use.epochs.have_piled_up(name, total):
        reset = "reset_state" if hasattr(metric, "reset_state") else "init_variables"
        warn("metric", call, say("training_warnings.never_reset", name=name, reset=reset), made)
    elif use.empty_reads == use.reads == 2 and _epoch_around(call_now(), name) is not None:
        if _is_just_before(use.reset_at, here):
            text = say("training_warnings.read_after_reset", name=name)
            warn("metric", call, text, clue(use.reset_at, "resets"))
        elif not _may_be_updated(name, here):
            warn("metric", call, say("training_warnings.never_given", name=name), made)
    elif is_result and _is_in_each_batch(start := use.reset_at or weight.call, here, name):
        warn("metric", call, say("training_warnings.last_batch", name=name), clue(start, "resets"))


def _is_just_before(reset: Call | None, here: reading.Excerpt) -> bool:
    """Whether the reset comes between an epoch's work and the line that reports it."""
    earlier, between = loops.split_block(reading.excerpt(reset), here) or ([], [])
    has_worked = any(reading.words_in(each) - set(_RESETS) for each in earlier)
    return has_worked and all(reading.word_of(getattr(each, "value", None)) in _RESETS for each in between)


def _may_be_updated(name: str, here: reading.Excerpt) -> bool:
    """Whether the source does anything with a metric but make, read and reset it."""
    if not name.isidentifier() or here.call.cell is not None or not here.assignments(name):
        return True
    return any(getattr(use.parent, "attr", "") not in ("result", *_RESETS) for use in here.uses(name))


def _is_in_each_batch(start: Call | None, read: reading.Excerpt, name: str) -> bool:
    """Whether a metric starts anew in every turn of a loop, and is read only once that loop is over."""
    there = reading.excerpt(start)
    loop = read.at(there.statement).parent  # None if it is in another file or cell.
    if not isinstance(loop, ast.For) or loop in read.around() or "result" in reading.words_in(loop):
        return False
    if name not in reading.names_in(there.node) | reading.assigned_in(there.statement):
        return False
    words, is_counting = loops.header(loop)
    is_batches = re.search("batch|step", words, re.IGNORECASE) or isinstance(loop.target, ast.Tuple)
    is_batches = is_batches or (not is_counting and bool(read.enclosing(ast.For)))
    is_other = loops.is_experiment(loop) or loops.EPOCHS.search(words)
    has_inner = any(node is not loop for node in reading.within(loop, ast.For, ast.While))
    return bool(is_batches) and not (is_other or has_inner or "last" in name.lower())


@when.scored
def check_scored(metric: Any, labels: Tensor, predictions: Tensor) -> None:
    """An accuracy whose kind does not suit what it is given."""
    kind, call = type(metric).__name__, current_call()
    truth, scores = (x.value if isinstance(x, EagerTensor) else None for x in (labels, predictions))
    are_classes = truth is None or not np.any(truth % 1)
    if kind == "Accuracy" and are_classes:
        if _is_score(predictions) if scores is None else np.size(scores) and np.mean(scores % 1 != 0) > 0.5:
            warn("metric", call, say("training_warnings.accuracy_of_scores"))
    elif kind == "CategoricalAccuracy" and labels.dims and predictions.dims and predictions.dims[-1] != 1:
        if len(labels.dims) < len(predictions.dims) or labels.dims[-1] == 1:
            warn("metric", call, say("training_warnings.sparse_labels"))
    elif kind == "BinaryAccuracy" and metric.threshold == 0.5 and are_classes:
        is_raw = single_ops.is_raw(predictions) if scores is None else np.any(scores < 0)
        if is_raw:
            warn("metric", call, say("training_warnings.threshold_of_logits"))


def _is_score(tensor: Tensor) -> bool:
    return single_ops.origin(tensor)[0] in (SOFTMAX, SIGMOID) or single_ops.is_raw(tensor)


# TensorFlow 1's metrics.


def _totals(plan: Plan) -> dict[Call, SymbolicTensor]:
    """The last variable of each metric that a plan touches, by the call that made it and gave a value and an update."""
    variables = (op for op in plan.operations if op.definition is VARIABLE_V2)
    made = (op.outputs[0] for op in variables if isinstance(op.call.result, tuple))
    return {x.op.call: x for x in made if x.variable in x.graph.get_collection(GraphKeys.METRIC_VARIABLES)}


def _fate(fetch: SymbolicTensor, call: Call) -> str | None:
    """The name that a run's result for one fetch is given, "" if it is thrown away, or None if that is unclear."""
    if reading.is_discarded(own_sites(call)):
        return ""
    match (here := reading.excerpt(call)).statement:
        case ast.Assign(
            targets=[ast.Tuple(elts=names)],
            value=ast.Call(args=[ast.List(elts=asked) | ast.Tuple(elts=asked), *_]),
        ) if len(names) == len(asked):
            pairs = zip(names, asked, strict=True)
            name = next((ast.unparse(n) for n, each in pairs if here.value(each) is fetch), None)
            return "" if name == "_" else name
        case ast.Assign(targets=[ast.Name(id="_")]):
            return ""
    return None


@when.planned
def check_pairs(session: Session, plan: Plan, given: Sequence[Any]) -> None:
    notes, call = notes_of(session.graph), current_call()
    for made in _totals(plan):
        value, update = made.result
        facts, clues = {"value": value, "update": update}, clue(made, "made", name=value)
        is_updated = any(op.call is made and op.definition is ASSIGN_ADD for op in plan.operations)
        if is_updated:
            notes.updated_metrics.add(made)
            _check_predictions(made, update)
        if value not in plan.fetches:
            continue
        if is_updated and _fate(value, call) and _fate(update, call) == "":
            warn("metric", call, say("training_warnings.stale_value", **facts), clues)
        elif made not in notes.updated_metrics:
            is_fed = any(x.op in ancestors([update.op]) for x in plan.feeds)
            is_lost = target_of(own_sites(made), (0,)) is not None and not naming(update).given
            # A look at the value before the first update is harmless, if the source goes on to run that.
            if (is_fed or is_lost) and not _is_used(update, call):
                warn("metric", call, say("training_warnings.never_updated", **facts), clues)


def _is_used(tensor: SymbolicTensor, call: Call) -> bool:
    here, name = reading.excerpt(call), naming(tensor)
    if not here or tensor.users or any(tensor in each for each in tensor.graph._collections.values()):
        return True
    pair, _, index = name.text.partition("[")
    is_only_value = (index and ast.unparse(use.parent or use.node) == f"{pair}[0]" for use in here.uses(pair))
    return name.given and not all(is_only_value)


def _check_predictions(made: Call, update: SymbolicTensor) -> None:
    """`tf.metrics.accuracy` tests for equality, so it must be given classes."""
    if called(made) == "accuracy":
        tests = (op for op in ancestors([update.op]) if op.call is made and op.definition is EQUAL)
        given = (x for op in tests for x in op.inputs)
        for tensor in given:
            while tensor.op.call is made and tensor.op.inputs:
                tensor = tensor.op.inputs[0]
            if tensor.dtype.is_floating and tensor.op.definition is not CAST and _is_score(tensor):
                how = say(f"training_warnings.{_way_to_classes(tensor)}", scores=tensor)
                warn("metric", made, say("training_warnings.scores_for_classes", scores=tensor, how=how))


def _way_to_classes(scores: Tensor) -> str:
    if single_ops.origin(scores)[0] is SIGMOID:
        return "by_rounding"
    return "by_argmax" if scores.dims and len(scores.dims) > 1 and scores.dims[-1] != 1 else "by_sign"


@when.each_run
def watch_totals(session: Session, plan: Plan) -> Iterator[None]:
    """A metric that each epoch reports, and whose totals nothing clears in between."""
    epochs = notes_of(session.graph).metric_epochs
    totals = _totals(plan)
    cleared = [op.inputs[0].op.call for op in plan.operations if op.definition is ASSIGN]
    if cleared := [made for made in cleared if made in totals]:
        while True:
            for made in cleared:
                epochs.pop(made, None)
            yield
    read = {made: x for made in totals for x in made.result if x in plan.fetches}
    for runs in count(1) if read else ():
        for made, fetch in read.items() if _is_due(runs) else ():
            now, total = call_now(), session.state.cell(totals[made]).value
            if total is None or _fate(fetch, now) == "":
                continue
            name = naming(made.result[0]).text
            tally = epochs.setdefault(made, {}).setdefault(id(session), _Epochs())
            if tally.have_piled_up(name, float(np.sum(total)) + 1):
                text = say("training_warnings.totals_never_cleared", name=name)
                warn("metric", now, text, clue(made, "made", name=name))
                return
        yield
