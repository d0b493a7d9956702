"""Every step of every op's sample opens as a sheet, and so does each grid that can be clicked in it."""

import numpy as np
import pytest

from flowlab.scene.sheets import Address, Grid, Look, TermNumber
from flowlab.traces.scenes import scene_of
from flowlab.view.html.sheets import sheet_html

from .samples import SAMPLES
from .test_elements_promise import FURTHER, Program

CASES = {id(each): (name, each) for name, samples in SAMPLES.items() for each in samples[:1]}


@pytest.mark.parametrize(
    "sample", [pytest.param(x, id=name) for name, x in (*CASES.values(), *FURTHER.items())]
)
def test_each_number_in_the_arithmetic_is_the_one_that_it_leads_to(sample):
    program = Program(*sample)
    trace = program.session.trace(program.fetches, dict(zip(program.inputs, program.values, strict=True)))
    bookmarks = [step.panel.sheet for step in scene_of(trace).steps if step.panel.sheet]
    sheets, waiting = {}, [each.address for each in bookmarks]
    while waiting:
        address = waiting.pop()
        if address.subject not in sheets:
            sheet = sheets[address.subject] = bookmarks[0].workbook.sheet(Look(address))
            assert "fl-chosen" in sheet_html(sheet, {}, live=True)
            grids = (each for each in sheet.terms if isinstance(each, Grid) and each.subject is not None)
            waiting += [Address(each) for each in (*(x.subject for x in grids), *(x for _, x in sheet.tabs))]
            waiting += [each.address for each in operands(sheet)]
    for sheet in sheets.values():
        assert number(sheet.working.lines[-1].result) == approx(sheet.result.matrix[sheet.result.chosen])
        for each in operands(sheet):
            assert number(each.text) == approx(sheets[each.address.subject].result.array[each.address.at])


def operands(sheet):
    parts = (
        x for line in (*sheet.working.rows, *sheet.working.lines) for term in line.terms for x in term.parts
    )
    return [each for each in parts if isinstance(each, TermNumber) and each.address]


def number(text):
    return float({"True": 1, "False": 0}.get(text, text.strip("()").replace("−", "-")))


def approx(value):
    return pytest.approx(np.float64(value), rel=1e-3, nan_ok=True)
