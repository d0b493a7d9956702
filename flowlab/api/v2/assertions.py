"""TensorFlow 2's checks take no `data`, and put `message` before `summarize`."""

from flowlab.ops import assertions, debugging
from flowlab.ops.signatures import respelt

_ONE, _TWO = "x message summarize name", "x y message summarize name"

assert_equal = respelt(assertions.assert_equal, _TWO)
assert_none_equal = respelt(assertions.assert_none_equal, "x y summarize message name")
assert_less = respelt(assertions.assert_less, _TWO)
assert_less_equal = respelt(assertions.assert_less_equal, _TWO)
assert_greater = respelt(assertions.assert_greater, _TWO)
assert_greater_equal = respelt(assertions.assert_greater_equal, _TWO)
assert_positive = respelt(assertions.assert_positive, _ONE)
assert_negative = respelt(assertions.assert_negative, _ONE)
assert_non_negative = respelt(assertions.assert_non_negative, _ONE)
assert_non_positive = respelt(assertions.assert_non_positive, _ONE)
assert_near = respelt(assertions.assert_near, "x y rtol atol message summarize name")
assert_rank = respelt(assertions.assert_rank, "x rank message name")
assert_rank_at_least = respelt(assertions.assert_rank_at_least, "x rank message name")
assert_rank_in = respelt(assertions.assert_rank_in, "x ranks message name")
assert_scalar = respelt(assertions.assert_scalar, "tensor message name")
assert_all_finite = respelt(debugging.assert_all_finite, "x message name")
