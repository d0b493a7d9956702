"""`tf.test.TestCase`: unittest's, with sessions and comparisons of arrays."""

import atexit
import shutil
import tempfile
import unittest
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from flowlab.engine import nest
from flowlab.engine.blocks import block
from flowlab.engine.graph import Graph
from flowlab.engine.modes import reset_default_graph
from flowlab.engine.origins.calls import SpeaksDialect, public
from flowlab.engine.run.session import Session, get_default_session
from flowlab.engine.tensors import EagerTensor, Operand
from flowlab.ops.arguments import check_unused


class TestCase(SpeaksDialect, unittest.TestCase):
    """Each test starts with an empty default graph."""

    _session: Session | None = None

    def setUp(self) -> None:
        reset_default_graph()

    @block
    def session(
        self, graph: Graph | None = None, config: Any = None, use_gpu: bool = False, force_gpu: bool = False
    ) -> Iterator[Session]:
        """A new default session, closed when the block ends."""
        check_unused(force_gpu=force_gpu)
        with Session(graph=graph, config=config) as session:
            yield session

    @block
    def cached_session(
        self, graph: Graph | None = None, config: Any = None, use_gpu: bool = False, force_gpu: bool = False
    ) -> Iterator[Session]:
        """The test's one session, as the default."""
        check_unused(force_gpu=force_gpu)
        if self._session is None or graph not in (None, self._session.graph):
            self._session = Session(graph=graph, config=config)
            self.addCleanup(self._session.close)
        with self._session.graph.as_default(), self._session.as_default():
            yield self._session

    def test_session(self, *args: Any, **kwargs: Any) -> Any:
        """The older name of `cached_session`. unittest takes it for a test, so there it skips itself."""
        if self.id().endswith(".test_session"):
            self.skipTest("Not a test.")
        return self.cached_session(*args, **kwargs)

    @public
    def evaluate(self, tensors: Any) -> Any:
        """The values of a structure of tensors, eager or not."""
        if all(
            leaf is None or isinstance(getattr(leaf, "edge", leaf), EagerTensor)
            for leaf in nest.flatten(tensors)
        ):
            return nest.map_structure(lambda leaf: None if leaf is None else leaf.numpy(), tensors)
        if (session := get_default_session()) is not None:
            return session.run(tensors)
        with self.cached_session() as cached:
            return cached.run(tensors)

    def _of_one_shape(self, a: Any, b: Any, msg: str | None) -> tuple[Any, Any]:
        a, b = (np.asarray(self.evaluate(x) if isinstance(x, Operand) else x) for x in (a, b))
        self.assertEqual(a.shape, b.shape, msg)
        return a, b

    def assertAllEqual(self, a: Any, b: Any, msg: str | None = None) -> None:
        np.testing.assert_array_equal(*self._of_one_shape(a, b, msg), err_msg=msg or "")

    def assertAllClose(
        self, a: Any, b: Any, rtol: float = 1e-6, atol: float = 1e-6, msg: str | None = None
    ) -> None:
        np.testing.assert_allclose(*self._of_one_shape(a, b, msg), rtol, atol, err_msg=msg or "")

    def assertNear(self, f1: float, f2: float, err: float, msg: str | None = None) -> None:
        self.assertAlmostEqual(f1, f2, delta=err, msg=msg)


@cache
def get_temp_dir() -> str:
    """A folder for tests to write in, which is removed when the process ends."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def main(argv: list[str] | None = None) -> None:
    """Run the tests of the main script, and exit."""
    unittest.main(argv=argv)
