"""Where a chart puts its numbers."""

import math

import pytest

from flowlab.view.svg.charts import ChartAxis, Plot, line


def test_a_logarithmic_axis_spaces_decades_evenly_and_leaves_out_what_it_cannot_show():
    sizes = [1e-4, 1e-2, 0.0, 1.0, math.nan, None]
    plot = Plot(ChartAxis(0, 5, 0, 50), ChartAxis.spanning(sizes, 100, 0, log=True))
    points = plot.points(enumerate(sizes))
    assert line(points) == "M 0 100 L 10 50 L 30 0"
    assert line(points, breaks=True) == "M 0 100 L 10 50 M 30 0"


@pytest.mark.parametrize(
    ("values", "marks"), [([3.0, 3.0], {50: "3"}), ([1.0, 1.00001], {0: "1", 100: "1.00001"})]
)
def test_an_axis_marks_each_distinct_end(values, marks):
    assert ChartAxis.spanning(values, 0, 100).marks() == marks


def test_huge_numbers_have_finite_places():
    assert ChartAxis.spanning([-1e308, 1e308], 0, 100).place(0) == 50
