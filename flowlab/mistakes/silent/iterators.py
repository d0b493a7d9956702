"""Mistakes in how a session reads an iterator. Every run that needs `get_next` moves it on."""

import ast
from collections.abc import Iterator, Sequence
from itertools import combinations, count
from typing import Any

from flowlab.data.ops import GET_NEXT, MAKE_ITERATOR, ONE_SHOT_ITERATOR, REPEAT
from flowlab.engine.errors import OutOfRangeError
from flowlab.engine.nodes import Operation
from flowlab.engine.origins.calls import Call, current_call
from flowlab.engine.planner import Plan
from flowlab.engine.run.session import Session
from flowlab.explain.naming.names import naming
from flowlab.explain.walks import grouped
from flowlab.messages import say
from flowlab.mistakes import loops, reading, when
from flowlab.mistakes.call_stack import call_now
from flowlab.mistakes.clues import clue, made
from flowlab.mistakes.graph_notes import IteratorRead, notes_of
from flowlab.mistakes.links import link_of, starts_of
from flowlab.mistakes.warning import warn

REWINDS_TO_WARN = 3


def _get_nexts(plan: Plan) -> list[Operation]:
    """Not those of an iterator whose handle is fed, which may be another one in every run."""
    return [op for op in plan.operations if op.definition is GET_NEXT and op.inputs[0] not in plan.feeds]


def _parts(op: Operation, plan: Plan) -> frozenset[int]:
    """The components of an element that a run has a use for."""
    return frozenset(n for n, x in enumerate(op.outputs) if x in plan.used and x not in plan.feeds)


@when.planned
def check_one_run(session: Session, plan: Plan, given: Sequence[Any]) -> None:
    """Two calls of `get_next`, one for the examples and one for the labels."""
    for ops in grouped(_get_nexts(plan), lambda op: op.inputs[0]).values():
        for first, second in combinations(ops[:3], 2):
            parts = _parts(first, plan), _parts(second, plan)
            if all(parts) and not parts[0] & parts[1]:
                text = say("data_warnings.two_get_nexts")
                warn("partners", second.call, text, clue(first.call, "gets_next"))


@when.planned
def check_two_runs(session: Session, plan: Plan, given: Sequence[Any]) -> None:
    """Two runs in a row that were meant to see one batch."""
    notes = notes_of(session.graph)
    for op in _get_nexts(plan):
        writes = any(each.effect == "writes" for each in plan.operations)
        trains = writes and any(each.gradient_of for each in plan.operations)
        fetch = plan.targets[0] if plan.targets else plan.fetches[0]
        now = IteratorRead(session.call, current_call(), _parts(op, plan), trains, fetch)
        earlier, notes.reads[op.inputs[0]] = notes.reads.get(op.inputs[0]), now
        notes.ends.pop(op.inputs[0], None)
        if earlier is None or earlier.session is not now.session:
            continue
        if (earlier.trains and trains) or not _follows(earlier.call, now.call):
            continue
        facts = {"first": earlier.fetch, "second": now.fetch}
        clues = clue(op.call, "gets_next") + clue(earlier.call, "ran")
        if earlier.parts and now.parts and not earlier.parts & now.parts:
            key = "fetched_apart"
        elif earlier.trains != trains and loops.around(now.call, certain=True) and not _repeats(op):
            key = "batches_lost"
        else:
            continue
        is_named = all(naming(fetch).given for fetch in facts.values())
        advice = say("data_warnings.fetch_together" if is_named else "data_warnings.fetch_all", **facts)
        warn("partners", now.call, f"{say(f'data_warnings.{key}', **facts)} {advice}", clues)


def _repeats(get_next: Operation) -> bool:
    """Whether it draws from an endless shuffled stream, in which one batch is as good as another."""
    datasets = (link_of(op.inputs[0]) for op in starts_of(get_next))
    return any(each and each.may_vary() and each.nearest(REPEAT) for each in datasets)


def _follows(first: Call, second: Call) -> bool:
    """Whether two calls stand in one block, with no other run between them."""
    for one, other in zip(reading.excerpts_outwards(first), reading.excerpts_outwards(second), strict=False):
        if one.node is not other.node:
            if (parts := loops.split_block(one, other)) is None:
                return False
            return _is_certain(one) and _is_certain(other) and all(map(_leaves_session_alone, parts[1][1:]))
    return False


def _is_certain(here: reading.Excerpt) -> bool:
    """Whether its statement makes the call exactly once."""
    holders = here.enclosing(ast.stmt, ast.IfExp, ast.Lambda, *reading.COMPREHENSIONS)
    return bool(holders) and isinstance(holders[0], ast.stmt)


def _leaves_session_alone(statement: ast.stmt) -> bool:
    words = map(reading.word_of, reading.within(statement, ast.Call))
    return all(word in ("print", "format", "append", "len", "float") for word in words)


@when.each_run
def watch_rewinds(session: Session, plan: Plan) -> Iterator[None]:
    """An iterator's initializer in every step of a training loop."""
    starts = [op for op in plan.operations if op.definition is MAKE_ITERATOR]
    notes = notes_of(session.graph)
    for runs in count(1) if starts else ():
        for start in starts:
            notes.ends.pop(start.inputs[1], None)
            if runs == REWINDS_TO_WARN and not plan.feeds:
                _check_rewind(start, notes.reads.get(start.inputs[1]))
        yield


def _check_rewind(start: Operation, read: IteratorRead | None) -> None:
    dataset, now = link_of(start.inputs[0]), call_now()
    around = loops.around(now, certain=True)[:1]
    if read is None or dataset is None or not around or loops.around(read.call, certain=True)[:1] != around:
        return
    is_training = read.trains or loops.trains_on(reading.excerpt(read.call), around[0])
    if is_training and dataset.begins_with_a_part() and not loops.is_experiment(around[0]):
        warn("restart", now, say("data_warnings.rewound", name=dataset.name), clue(read.call, "ran"))


@when.failed
def check_end(error: Exception, call: Call) -> None:
    """A second epoch that finds the iterator where the first one left it: at the end."""
    op = error.op if isinstance(error, OutOfRangeError) else None
    if not isinstance(op, Operation) or op.definition is not GET_NEXT:
        return
    notes, handle = notes_of(op.graph), op.inputs[0]
    if handle not in notes.reads:
        return
    earlier, notes.ends[handle] = notes.ends.get(handle), loops.site_key(call)
    around, here = loops.around(call), reading.excerpt(call)
    if earlier != notes.ends[handle] or len(around) < 2:
        return
    words, is_counting = loops.header(around[1])
    is_epochs = loops.EPOCHS.search(words) or (is_counting and isinstance(around[0], ast.While))
    if is_epochs and _is_left_at_the_end(here, around[0]):
        key = "spent_one_shot" if handle.op.definition is ONE_SHOT_ITERATOR else "not_rewound"
        warn("spent", call, say(f"data_warnings.{key}"), made(op.outputs[0]))


def _is_left_at_the_end(here: reading.Excerpt, loop: ast.AST) -> bool:
    """If the inner loop goes on after the error, a second error need not be a second epoch's."""
    for node in here.around():
        if node is loop:
            return True
        if isinstance(node, ast.Try):
            return any(map(loops.can_be_left, node.handlers))
    return False
