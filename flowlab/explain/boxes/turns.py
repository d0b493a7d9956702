"""What a loop and its turns are called."""

import ast
import re
from collections.abc import Sequence

from flowlab.engine.nodes import Node, Operation
from flowlab.engine.static_values import constant_value
from flowlab.explain.boxes.loops import Statement, loop_at, variables_of
from flowlab.explain.boxes.stints import Stint
from flowlab.explain.naming.names import STAGED, called, function_word, spelt_code
from flowlab.explain.outline.labels import loop_names
from flowlab.messages import say
from flowlab.ops.math.arithmetic import ADD, ADD_V2


def loop_word(loop: Stint) -> str:
    """What a loop is called if no function or scope lends it a name: "for t", "while", "rnn"."""
    if loop.enclosure is not None and loop.enclosure.name:
        return loop.enclosure.name
    if loop.holder is not None and called(loop.holder.call) not in STAGED:
        return _own_name(loop.holder) or function_word(loop.holder.call)
    statement = _statement(loop)
    if isinstance(statement, ast.While):
        return "while"
    variables = variables_of(statement) or [loop.loop.variable if loop.loop else ""]
    return f"for {', '.join(variables)}".strip()


def _own_name(loop: Node) -> str:
    """The `name` that a loop was given, or that of the scope which a scan or a recurrent layer opens for it."""
    *outer, own = loop.name.split("/") if isinstance(loop, Operation) else ["while"]
    if not re.fullmatch(r"while(_\d+)?", own):
        return own
    return outer[-1] if outer and called(loop.call) != "while_loop" else ""


def loop_subtitle(loop: Stint, turns: Sequence[Stint]) -> str:
    count = turns[-1].number + 1 if turns and loop.holder is not None else len(turns)
    match _statement(loop):
        case ast.For(body=[ast.Assign() | ast.AugAssign() as only]) | ast.While(body=[ast.Assign() as only]):
            return say("boxes.turns_of", count=count, code=spelt_code(only))
    return say("boxes.turns", count=count)


def turn_labels(turns: Sequence[Stint]) -> list[tuple[str, int]]:
    """For each turn, its label, and the number that the names of its values take: "t = 2" and 2."""
    if turns and turns[0].holder is not None:
        name, start = _counter(turns[0].holder) or ("t", 0)
        return [(f"{name} = {start + turn.number}", turn.number + max(start, 0)) for turn in turns]
    numbers = [place if turn.enclosure else turn.number for place, turn in enumerate(turns)]
    keys = [turn.key for turn in turns if isinstance(turn.key, int)]
    if len(set(keys)) < len(turns) or not turns or not re.fullmatch(r"[^\W_]\w*", turns[0].variable):
        return [(say("boxes.turn", number=number), number) for number in numbers]
    counts = min(keys) >= 0 and max(keys) - min(keys) == len(keys) - 1
    return [
        (f"{turn.variable} = {key}", key if counts else number)
        for turn, key, number in zip(turns, keys, numbers, strict=True)
    ]


def _statement(loop: Stint) -> Statement | None:
    if loop.loop is not None:
        return loop.loop.statement
    is_named = loop.enclosure and loop.enclosure.name
    is_written = called(loop.holder.call) in STAGED if loop.holder else not is_named
    return loop_at(loop.site) if is_written and loop.site else None


def _counter(loop: Node) -> tuple[str, int] | None:
    """The name and first value of a loop node's variable that goes up by one in each turn."""
    body = loop.attrs["body"]
    variables = zip(loop_names(loop, body), body.parameters, loop.inputs, body.results, strict=False)
    for name, parameter, start, result in variables:
        is_count = parameter.dtype.is_integer and parameter.dims == () and name.given and name.text != "index"
        if is_count and result.op.definition in (ADD, ADD_V2) and result.op.inputs[0] is parameter:
            first = constant_value(start)
            if first is not None and constant_value(result.op.inputs[1]) == 1:
                return name.text, int(first)
    return None
