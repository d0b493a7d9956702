"""Sessions: each runs one graph, and holds its own values for that graph's variables."""

import copy
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from flowlab.engine import hooks, slices
from flowlab.engine.blocks import WithBlock, block, innermost, stacked, undone_by
from flowlab.engine.context import context
from flowlab.engine.graph import Graph
from flowlab.engine.modes import get_default_graph
from flowlab.engine.origins.calls import SpeaksDialect, current_call, public, report_failure
from flowlab.engine.run.config import ConfigProto, RunOptions, place, report_timings, switches_for
from flowlab.engine.run.feeds import feed_tensor, flat_feeds
from flowlab.engine.run.optimized_plan import OptimizedPlan
from flowlab.engine.run.program import Program
from flowlab.engine.run.recording import Recording, Run
from flowlab.engine.run.request import Request
from flowlab.engine.slices import IndexedSlicesValue
from flowlab.engine.state import State
from flowlab.messages import fail

_MOST_REQUESTS_KEPT = 128
_NO_FEEDS: dict[Any, Any] = {}

_Key = tuple[tuple[Any, ...], tuple[Any, ...]]  # The fetches, flattened, and the feed keys.


class Session(SpeaksDialect, WithBlock):
    """Runs the parts of a graph that are asked for."""

    trace: ClassVar[Callable[..., Any]]  # Set by `wiring`.

    @public
    def __init__(
        self, target: str = "", graph: Graph | None = None, config: ConfigProto | None = None
    ) -> None:
        if isinstance(target, Graph):
            raise fail(TypeError, "session.graph_as_target")
        if target:
            raise fail(NotImplementedError, "session.remote", target=target)
        for argument, value, wanted in (("graph", graph, Graph), ("config", config, ConfigProto)):
            if value is not None and not isinstance(value, wanted):
                given = type(value).__name__
                raise fail(
                    TypeError, "session.bad_argument", argument=argument, wanted=wanted.__name__, given=given
                )
        self.graph = graph or get_default_graph()
        self.config = config or ConfigProto()
        self.state = State()
        self.state.switches = switches_for(self.config)
        self.call = current_call()
        self.closed = False
        self._requests: dict[_Key, Request] = {}

    def run(self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None) -> Any:
        """The values of `fetches`, nested as they are. Only the operations that they need are run."""
        # A training loop repeats one plain call, and looking it up afresh would cost more than running it.
        if type(feed_dict) is dict or feed_dict is None:
            is_list, feeds = type(fetches) is list, feed_dict or _NO_FEEDS
            try:
                request = self._requests.get((tuple(fetches) if is_list else (fetches,), tuple(feeds)))
            except TypeError:
                request = None
            if request is not None and not context.recorders and options is run_metadata is None:
                try:
                    results = request.run(self.state, feeds.values())
                except Exception as error:
                    report_failure(error, self, feed_dict)
                    raise
                return results if is_list else results[0]
        return self._run(fetches, feed_dict, options, run_metadata)

    @partial(public, name="Session.run")
    def _run(self, fetches: Any, feed_dict: Any, options: Any, run_metadata: Any) -> Any:
        if options is not None and not isinstance(options, RunOptions):
            flat_feeds(feed_dict)  # In `run(a, b, c)`, TensorFlow complains of the second argument first.
            raise fail(TypeError, "session.third_argument", given=type(options).__name__)
        is_timed = options is not None and options.trace_level and run_metadata is not None
        try:
            if not (is_timed or context.recorders):
                request, given = self.request(fetches, feed_dict)
                return slices.pack(fetches, request.run(self.state, given), IndexedSlicesValue)
            run = self.record(fetches, feed_dict)
            if run.error is not None:
                raise run.error
        except Exception:
            self._note_on_call(feed_dict)
            raise
        if is_timed:
            report_timings(run.recording, run_metadata)
        return run.result

    def _note_on_call(self, feed_dict: Any) -> None:
        """For the card of an error."""
        call = current_call()
        call.session, call.feed_dict = self, feed_dict

    def record(self, fetches: Any, feed_dict: Any = None) -> Run:
        """Run, and keep every value. If an operation fails, the error is in the Run instead of being raised."""
        request, given = self.request(fetches, feed_dict)
        fed = [
            value.copy("K") if isinstance(value, np.ndarray) else value for value in request.fed_values(given)
        ]
        asked = slices.pack(fetches, slices.flatten(fetches), _present)
        run = Run(self.graph, asked, Recording(request.plan, fed), self.state.fork(), current_call())
        run.program = request.program
        try:
            run.result = slices.pack(
                fetches, request.run(self.state, given, run.recording), IndexedSlicesValue
            )
        except Exception as error:
            run.error = error
        for recorder in context.recorders:
            recorder.add(run)
        return run

    @partial(public, name="Session.plan")
    def plan(self, fetches: Any, feed_dict: Any = None) -> OptimizedPlan:
        """What `run` would execute if it were repeated, and the passes that lead there. Nothing runs."""
        feeds = self._checked(feed_dict)
        key = _key(fetches, feeds)
        request = self._known_request(key) or Request(self.graph, *key)
        fed = request.fed_values(feeds.values())

        def run(program: Program, state: State, feed_dict: Any = None) -> Any:
            given = feeds if feed_dict is None else flat_feeds(feed_dict)
            by_tensor = {feed_tensor(self.graph, name): value for name, value in given.items()}
            if by_tensor.keys() != set(request.plan.feeds):
                names = ", ".join(f"`{feed.learner_name()}`" for feed in request.plan.feeds)
                raise fail(ValueError, "passes.other_feeds" if names else "passes.no_feeds", feeds=names)
            self._note_on_call(given)
            same = copy.copy(self.request(fetches, feeds)[0])
            same.program = program
            results = same.run(state, [by_tensor[feed] for feed in request.plan.feeds])
            return slices.pack(fetches, results, IndexedSlicesValue)

        fed_dims = [getattr(value, "shape", None) for value in fed]
        runner = public(run, self.dialect, "Session.run")
        return OptimizedPlan(self.graph, request.program, self.state, fed_dims, fed, runner)

    def request(self, fetches: Any, feed_dict: Any) -> tuple[Request, list[Any]]:
        """The planned form of a call to `run`, and the values that it feeds."""
        feeds = self._checked(feed_dict)
        key = _key(fetches, feeds)
        request = self._known_request(key)
        if request is None:
            for listener in hooks.before_planning:
                listener(self)
            request = Request(self.graph, *key)
            place(self.graph, request.plan, self.config)
            request.watcher = hooks.observer.planned(self, request.plan, list(feeds.values()))
            if len(self._requests) >= _MOST_REQUESTS_KEPT:
                self._requests.clear()
            self._requests[key] = request
        return request, list(feeds.values())

    def _checked(self, feed_dict: Any) -> dict[Any, Any]:
        if self.closed:
            raise fail(RuntimeError, "session.closed")
        feeds = flat_feeds(feed_dict)
        if not self.graph.operations:
            raise fail(RuntimeError, "session.empty_graph")
        return feeds

    def _known_request(self, key: _Key) -> Request | None:
        try:
            return self._requests.get(key)
        except TypeError:  # Unhashable, so not a fetch at all. Request says so.
            return None

    def make_callable(
        self, fetches: Any, feed_list: Sequence[Any] | None = None, accept_options: bool = False
    ) -> Callable[..., Any]:
        """A function that runs `fetches`, with one argument for each tensor in `feed_list`."""

        def run(*values: Any, options: Any = None, run_metadata: Any = None) -> Any:
            return self.run(fetches, dict(zip(feed_list or (), values, strict=True)), options, run_metadata)

        return run if accept_options else lambda *values: run(*values)

    @property
    def graph_def(self) -> Any:
        return self.graph.as_graph_def(add_shapes=True)

    def close(self) -> None:
        """Let go of the variables' values."""
        self.closed = True
        self.state = State()
        self._requests.clear()

    @block
    def as_default(self) -> Iterator[Self]:
        """Be the session that `eval()` and `run()` use. Unlike `with session:`, this does not close it."""
        with stacked(context.sessions, self):
            yield self

    def __enter__(self) -> Self:
        return self._enter_by(self._until_closed())

    def _until_closed(self) -> Generator[Self, None, None]:
        with undone_by(self.close), self.graph.as_default(), self.as_default():
            yield self

    def __repr__(self) -> str:
        return f"<tensorflow.python.client.session.{type(self).__name__} object at {id(self):#x}>"


def _key(fetches: Any, feeds: dict[Any, Any]) -> _Key:
    return tuple(slices.flatten(fetches)), tuple(feeds)


def _present(*parts: Any) -> tuple[Any, ...]:
    return tuple(part for part in parts if part is not None)


class InteractiveSession(Session):
    """A session that is the default one from when it is made until it is closed."""

    @public
    def __init__(
        self, target: str = "", graph: Graph | None = None, config: ConfigProto | None = None
    ) -> None:
        super().__init__(target, graph, config)
        self._defaults: list[tuple[list[Any], Any]] = [(context.sessions, self)]
        if graph is not None:
            self._defaults.append((context.graphs, graph))
        for stack, entry in self._defaults:
            stack.append(entry)

    def close(self) -> None:
        super().close()
        while self._defaults:
            stack, entry = self._defaults.pop()
            del stack[innermost(stack, entry)]


def get_default_session() -> Session | None:
    return context.sessions[-1] if context.sessions else None
