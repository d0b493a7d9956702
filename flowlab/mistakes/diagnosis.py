"""What there is to say about one error: the words, the learner's lines, and what to mark on the graph."""

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import FrameType, TracebackType
from typing import Any, NamedTuple, TypeVar

from flowlab.engine.context import context
from flowlab.engine.nodes import Node
from flowlab.engine.origins.calls import Call
from flowlab.engine.planner import Plan
from flowlab.engine.run.feeds import feed_tensor, flat_feeds
from flowlab.engine.run.session import Session
from flowlab.engine.tensors import Operand, SymbolicTensor
from flowlab.explain.naming.names import Name, naming
from flowlab.messages import problem_of, say
from flowlab.mistakes import operands, reading, spelling
from flowlab.mistakes.clues import Clue, clue, made
from flowlab.mistakes.layer_names import with_weights_named
from flowlab.mistakes.spelling import Repair
from flowlab.ops.variables.access import READ

_LONGEST_NAME = 48


def sentences_of(message: str) -> list[str]:
    return re.split(r"(?<=[.?]) (?=[^`]*(?:`[^`]*`[^`]*)*$)", message)


class Matrix(NamedTuple):
    name: str
    rows: int | None
    columns: int | None
    is_variable: bool = False


class Product(NamedTuple):
    left: Matrix
    right: Matrix

    @property
    def fits(self) -> bool:
        return self.left.columns == self.right.rows


@dataclass
class Diagnosis:
    """An error under examination. Each examiner may reword it and add to it."""

    error: BaseException
    call: Call  # The learner's call that failed.
    frame: FrameType | None  # The learner's frame.
    traceback: TracebackType | None  # As it was, with flowlab's own frames.
    text: str
    key: str = ""  # Of the sentence that the engine chose.
    facts: dict[str, Any] = field(default_factory=dict)
    session: Session | None = None  # The one that the call used, or was given.
    plans: list[Plan] = field(default_factory=list)  # Those that were running, outermost first.
    fix: str = ""
    repair: Repair | None = None
    products: tuple[Product, ...] = ()  # A matrix product as it is, and as it might be mended.
    stage: str = ""  # "building", "running" or "tracing", if it is known.
    clues: list[Clue] = field(default_factory=list)
    culprits: list[Operand | Node] = field(default_factory=list)

    @classmethod
    def of(cls, error: BaseException, call: Call, frame: FrameType | None) -> "Diagnosis":
        key, facts = problem_of(error) or ("", {})
        text = str(error.args[0]) if len(error.args) == 1 else str(error)
        given = call.session, *context.arguments[0], *context.arguments[1].values()
        session = next((x for x in given if issubclass(type(x), Session)), None)
        running = (x for x in vars(error).get("under_way", ()) if not isinstance(x, Node))
        plans = [x if isinstance(x, Plan) else x.plan for x in running]
        return cls(error, call, frame, error.__traceback__, text, key, dict(facts), session, plans)

    def __reduce__(self) -> tuple[Callable[[], None], tuple[()]]:
        """An error may be pickled, as on its way out of a worker process. Frames cannot be."""
        return type(None), ()

    def reword(self, key: str, /, **facts: Any) -> None:
        self.text = self._say(key, facts)

    def suggest(self, key: str, /, **facts: Any) -> None:
        self.fix = self._say(key, facts)

    def suggest_too(self, key: str, /, **facts: Any) -> None:
        self.fix = f"{self.fix} {self._say(key, facts)}".strip()

    def replace_advice(self, key: str, /, **facts: Any) -> None:
        """Keep the first sentence, which says what failed, and follow it with another cause."""
        self.text = sentences_of(self.text)[0]
        self.suggest(key, **facts)

    def rewrite(self, here: reading.Excerpt, changes: Mapping[ast.expr, str]) -> None:
        """Offer a line of the learner's with some expressions changed."""
        spelt = {node: self.respelt(f"`{code}`")[1:-1] for node, code in changes.items()}
        self.repair = spelling.repaired(here, spelt)

    def swap(self, here: reading.Excerpt, first: ast.expr, second: ast.expr) -> None:
        """Offer a line with two expressions exchanged."""
        spell = here.as_operand if isinstance(here.node, ast.BinOp) else here.text
        self.rewrite(here, {first: spell(second), second: spell(first)})

    def respelt(self, text: str) -> str:
        sessions = (x for x in spelling.scope_of(self.frame).values() if issubclass(type(x), Session))
        session = self.session or next(reversed(list(sessions)), None)
        return with_weights_named(spelling.in_learners_names(text, self.frame, session), self.frame)

    def blame(self, thing: Operand | Node) -> None:
        thing = operands.original(thing)
        alias, held = self._found(thing) or (None, thing)
        self.culprits.append(held if isinstance(held, Operand) else thing)
        if isinstance(held, Operand | Node):
            self.clues += made(held, alias)
        elif alias:  # An array.
            for place, _ in self.written.assignments(alias)[-1:]:
                self.clues += clue(place, "made", name=alias)

    def name_of(self, thing: Operand | Node) -> Name:
        """What the failing line calls something, or else its own name."""
        if (found := self._found(thing)) is not None:
            return Name(found[0], given=True)
        tensor, name, node = operands.original(thing), naming(thing), self.node
        if isinstance(tensor, SymbolicTensor) and node is not None and any(x is tensor for x in node.inputs):
            if _is_copy_within(tensor, node):  # As a loss makes of its labels.
                while _is_copy_within(tensor, node):
                    tensor = tensor.op.inputs[0]
                return naming(tensor)
            if not node.gradient_of and (written := operands.input_name(node, tensor)) != name.text:
                return Name(written, given=True)  # Such as a parameter of a loop's body.
        if isinstance(tensor, SymbolicTensor) and tensor.op.definition is READ:
            return self._as_typed(tensor.op.inputs[0]) or name
        return (isinstance(tensor, Operand) and self._as_typed(tensor)) or name

    def _as_typed(self, tensor: Operand) -> Name | None:
        """The part of the failing expression that made a tensor. Advice quotes it, so it must be whole."""
        here, part = self.built, reading.excerpt(getattr(tensor, "call", None)).node
        if part is here.node or part not in ast.walk(here.node):
            return None
        typed = here.text(part)
        return Name(typed) if len(typed) <= _LONGEST_NAME and "`" not in typed else None

    def _found(self, thing: Operand | Node) -> tuple[str, Any] | None:
        return operands.find(thing, self.names()) if isinstance(thing, Operand) else None

    def _say(self, key: str, facts: dict[str, Any]) -> str:
        facts = {**self.facts, **facts}
        names = {field: self.name_of(fact).text for field, fact in facts.items() if isinstance(fact, Operand)}
        return say(key, **{**facts, **names})

    @cached_property
    def written(self) -> reading.Excerpt:
        return reading.excerpt(self.call)

    @cached_property
    def built(self) -> reading.Excerpt:
        """The expression that built the failing node. In a run, that is not the one which failed."""
        node = self.node
        return self.written if node is None or node.call is self.call else reading.excerpt(node.call)

    @cached_property
    def feeds(self) -> dict[SymbolicTensor, Any]:
        """What the failing run was fed, as the learner gave it."""
        session, given = self.session, self.call.feed_dict
        feeds = flat_feeds(given if isinstance(given, Mapping) else None)
        return {} if session is None else {feed_tensor(session.graph, key): x for key, x in feeds.items()}

    def names(self, *kinds: type) -> list[tuple[str, Any]]:
        """The names in the failing expression, with their values: all of them, or those of some classes."""
        named = reading.named_values(self.written.node, self.frame)
        return [pair for pair in named if not kinds or isinstance(pair[1], kinds)]

    def value(self, node: ast.AST) -> Any:
        return reading.value_of(node, self.frame)

    @property
    def node(self) -> Any:
        """The node whose kernel failed, or None."""
        return getattr(self.error, "op", None)

    @property
    def plan(self) -> Plan | None:
        return self.plans[-1] if self.plans else None

    def name_for(self, value: Any) -> str | None:
        return next((name for name, held in self.names() if held is value), None)


E = TypeVar("E", bound=Callable[[Diagnosis], object])

examiners: dict[str, Callable[[Diagnosis], object]] = {}


def examines(*keys: str) -> Callable[[E], E]:
    """Declare a closer look at the errors that say one of these sentences."""

    def declare(examiner: E) -> E:
        assert examiners.keys().isdisjoint(keys), f"One of {keys} has an examiner already."
        examiners.update(dict.fromkeys(keys, examiner))
        return examiner

    return declare


def _is_copy_within(tensor: SymbolicTensor, node: Node) -> bool:
    """Whether the call that made `node` also made the tensor, as a copy of another one of its shape."""
    op = tensor.op
    return op.call is node.call and op.has("passes_on") and op.inputs[0].dims == tensor.dims
