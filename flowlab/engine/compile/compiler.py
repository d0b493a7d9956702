"""The compiler: a plan that is run again and again becomes one straight-line Python function over NumPy."""

import re
import sys
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import count
from traceback import walk_stack
from typing import Any

import numpy as np

from flowlab.engine import shapes
from flowlab.engine.compile.assumptions import assumed_shapes, expression
from flowlab.engine.compile.fallback import rest_of
from flowlab.engine.compile.listing import Instruction, Listing
from flowlab.engine.executor import execute
from flowlab.engine.kernels import blamed
from flowlab.engine.primitives import CONST
from flowlab.engine.run.float_flags import HAS_FLAGS, flag, is_arithmetic, worst
from flowlab.engine.tensors import SymbolicTensor
from flowlab.engine.values import Value

_WORD_START = re.compile("(?<=[a-z])(?=[A-Z])")
_NOT_PLAIN = re.compile("[^!-~]")


class OtherShape(Exception):
    """A compiled plan met a value whose shape or layout is not as assumed, and stopped before relying on it."""


class NotFinite(BaseException):
    """Stops a compiled plan at an op that is making a NaN or an infinity. No `except Exception` may swallow it."""


class CompiledPlan:
    """What the passes left of a plan, as Python source: a line for each instruction.

    Values and kernels are bound to names, names are reduced to letters and digits, and only numbers are
    written out. So nothing that a learner wrote, or that a file held, can become code.

    The function notes nothing as it goes. If anything unusual happens, it hands its values to `_finish`.
    """

    run: Callable[..., list[Value]]  # (state, *fed)

    def __init__(self, listing: Listing, doubt: Callable[[SymbolicTensor], None]) -> None:
        self.listing, self.plan = listing, listing.plan
        self._doubt = doubt  # Hears of a tensor that is not as assumed.
        self._assumed = assumed_shapes(listing)
        self._written_into = listing.memory.written_into if listing.memory else {}
        self._check_on_line: dict[int, SymbolicTensor] = {}
        self._globals: dict[str, Any] = {"np": np, "finish": self._finish, "__name__": __name__}
        self._globals |= {"OtherShape": OtherShape, "NotFinite": NotFinite}
        self._names: dict[SymbolicTensor, str] = {}
        self._numbers = count()  # Only a value's name ends in `_` and a number, and no two in the same.
        self._op_on_line: dict[int, Instruction] = {}
        parameters = [self._name(feed) for feed in listing.feeds]
        self._lines = [f"def run({', '.join(['state', *parameters])}):", "    try:"]
        self._write_checks(listing.feeds)
        for place, op in enumerate(listing.operations):
            self._write(op, place)
            self._write_checks([tensor for tensor in op.outputs if tensor not in listing.fed])
            if listing.memory is not None and (finished := listing.memory.released.get(place)):
                self._lines.append(f"        del {', '.join(self._names[tensor] for tensor in finished)}")
        self._lines.append(f"        return [{', '.join(self._names[tensor] for tensor in listing.fetches)}]")
        self._lines += ["    except (Exception, NotFinite):", "        return finish(locals())"]
        lines = self._lines if HAS_FLAGS else self._lines_that_flag()
        exec(compile("\n".join(lines), "<compiled plan>", "exec"), self._globals)
        self.run = self._globals["run"]
        _keep_freed_memory()

    @property
    def source(self) -> str:
        """The function, after a line for each constant that it uses."""
        used = set(re.findall(r"\w+", " ".join(line.partition("#")[0] for line in self._lines)))
        constants = [name for name in self._names.values() if name in self._globals and name in used]
        return "\n".join(
            [*(f"# {name} = {_brief(self._globals[name])}" for name in constants), *self._lines, ""]
        )

    def at_work(self) -> Instruction:
        """While `run` is under way: the instruction on the line that it has reached."""
        stack = walk_stack(sys._getframe())
        return next(self._op_on_line[line] for frame, line in stack if frame.f_code is self.run.__code__)

    def leave_to_executor(self) -> None:
        """From inside a kernel: stop, so that the executor starts that op again. Returns if it cannot be repeated."""
        op = self.at_work()
        if is_arithmetic(op.definition) and self._written_into.get(op.outputs[0]) not in op.inputs:
            raise NotFinite

    def _finish(self, variables: dict[str, Any]) -> list[Value]:
        """Tie the error that stopped `run` to its node. After any other stop, the executor does the rest."""
        stop = sys.exception()
        assert stop is not None and stop.__traceback__ is not None
        line, nodes = stop.__traceback__.tb_lineno, [op.node for op in self.listing.fallback]
        values = self._globals | variables
        held = {tensor: values[name] for tensor, name in self._names.items() if name in values}
        if (culprit := self._check_on_line.get(line)) is not None:
            self._doubt(culprit)
            done = 0 if culprit in self.listing.fed else nodes.index(culprit.op) + 1
        else:
            op = self._op_on_line[line]
            if isinstance(stop, Exception):
                raise blamed(stop, op.node, [held[tensor] for tensor in op.inputs]) from stop.__cause__
            if (buffer := self._written_into.get(op.outputs[0])) is not None:
                del held[buffer]  # The op has written over it.
            done = nodes.index(op.node)
        rest, fed = rest_of(self.listing, done, held)
        return execute(rest, variables["state"], fed)

    def _lines_that_flag(self) -> list[str]:
        """The same lines, each of which also looks for a NaN in its result."""
        self._globals |= {"flag": flag, "worst": worst}
        lines = list(self._lines)
        for number, op in self._op_on_line.items():
            if is_arithmetic(op.definition) and op.outputs[0].dtype.is_floating:
                buffer = self._written_into.get(op.outputs[0])
                inputs = ["overwritten" if x is buffer else self._names[x] for x in op.inputs]
                before = f"overwritten = worst({self._names[buffer]}); " if buffer is not None else ""
                statement = lines[number - 1].rpartition("  # ")[0].strip()
                lines[number - 1] = (
                    f"        {before}{statement}; flag({', '.join([statement.split()[0], *inputs])})"
                )
        return lines

    def _write_checks(self, tensors: Sequence[SymbolicTensor]) -> None:
        for tensor in tensors:
            name, dims = self._names[tensor], self.listing.shape(tensor)
            tests = [_differs(name, dims or ())] if tensor in self._assumed else []
            if tensor in self.listing.gapless:
                tests.append(f"not {name}.flags.forc")
            if tests:
                self._lines.append(f"        if {' or '.join(tests)}: raise OtherShape")
                self._check_on_line[len(self._lines)] = tensor

    def _write(self, op: Instruction, place: int) -> None:
        if op.definition is CONST:
            if op.outputs[0] not in self._names:
                self._globals[self._name(op.outputs[0])] = op.attrs["value"]
        elif not self.listing.is_feed(op):
            results = ["_" if tensor in self._names else self._name(tensor) for tensor in op.outputs]
            target = f"[{', '.join(results)}]" if op.definition.many_outputs else results[0]
            assignment = f"{target} = " if results else ""
            comment = _NOT_PLAIN.sub("?", op.name)
            self._lines.append(f"        {assignment}{self._expression(op, place)}  # {comment}")
            self._op_on_line[len(self._lines)] = op

    def _expression(self, op: Instruction, place: int) -> str:
        definition, arguments = op.definition, [self._names[tensor] for tensor in op.inputs]
        fields = {definition.input_name(index): name for index, name in enumerate(arguments)}
        form = definition.inline
        if definition.into and (buffer := self._written_into.get(op.outputs[0])) is not None:
            form, fields["out"] = definition.into.form, self._names[buffer]
        inline = expression(form, op, [self.listing.known[tensor] for tensor in op.inputs])
        if not inline or "{kernel}" in inline:
            kernel = partial(definition.kernel, **op.attrs) if op.attrs else definition.kernel
            fields["kernel"] = self._bind(f"{_word(op.type)}{place}", kernel)
        if definition.takes_state:
            fields["node"] = self._bind(f"op{place}", op.node)
            arguments[:0] = "state", fields["node"]
        return inline.format_map(fields) if inline else f"{fields['kernel']}({', '.join(arguments)})"

    def _name(self, tensor: SymbolicTensor) -> str:
        words = _WORD_START.sub("_", _word(tensor.op.name.rpartition("/")[2]))
        self._names[tensor] = f"{words.lower()}_{next(self._numbers)}"
        return self._names[tensor]

    def _bind(self, name: str, value: Any) -> str:
        self._globals[name] = value
        return name


@cache
def _keep_freed_memory() -> None:
    """Stop glibc from handing each step's large temporaries back to the system, only to fault them in again.

    It does so below a threshold that rises to the largest block yet freed, up to 32 MB. This block is
    never touched, so it takes no memory.
    """
    np.empty(31 << 20, np.uint8)


def _differs(name: str, dims: tuple[int | None, ...]) -> str:
    if not dims:
        return f"{name}.ndim"
    if shapes.is_known(dims):
        return f"{name}.shape != {dims}"
    sizes = [f"{name}.shape[{axis}] != {size}" for axis, size in enumerate(dims) if size is not None]
    return " or ".join([f"{name}.ndim != {len(dims)}", *sizes])


def _word(name: str) -> str:
    return re.sub(r"[^A-Za-z]", "", name) or "t"


def _brief(value: Value) -> str:
    return ascii(value.tolist()) if value.size <= 4 else f"{value.dtype} array of shape {value.shape}"
