"""The example in docs/homework, through nbgrader's own commands, with one submission of each kind."""

import re

import nbformat
import pytest
from IPython.core.formatters import DisplayFormatter

import flowlab.v1 as tf
from flowlab import learn

from . import homework


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("homework")
    (folder / ".flowlab-course").mkdir()  # The lecturer marks inside their own course folder.
    return homework.hand_out(folder)


def code_of(path):
    return [cell.source for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]


def test_the_hand_out_is_one_notebook_with_no_solution_hidden_test_or_output(course):
    released = course / "release" / homework.NOTEBOOK
    assert [path for path in (course / "release").rglob("*") if path.is_file()] == [released]
    source = "\n".join(code_of(course / "source" / homework.NOTEBOOK))
    secrets = re.findall(r"### BEGIN .*\n\s*(.*)\n\s*### END", source)
    assert len(secrets) == 6
    text = "\n".join(code_of(released))
    for secret in [*secrets, "reduce_mean", "gradients", "assign", "hints", "solution", "lesson"]:
        assert secret not in text
    assert not any(cell.get("outputs") for cell in nbformat.read(released, as_version=4).cells)


def test_the_korean_edition_has_the_same_answers_and_tests():
    english, korean = (code_of(path)[1:] for path in sorted(homework.EXAMPLE.glob("source/*/*.ipynb")))
    assert [
        cell.replace("{number}번째 스텝 뒤의 `w`", "`w` after step {number}") for cell in korean
    ] == english


@pytest.mark.parametrize(
    ("body", "state"), [(homework.STUB, "not attempted"), ("return tf.constant(9.0)", "wrong")]
)
def test_a_student_is_told_no_more_than_the_question_says(course, body, state):
    names, verdicts = {}, []
    for cell in code_of(course / "release" / homework.NOTEBOOK):
        exec(cell.replace(homework.STUB, body), names)
        if ".check(" in cell:
            verdicts.append(eval(cell.splitlines()[-1], names))
    assert [verdict.state for verdict in verdicts] == [state] * 3
    expected = [re.findall(r"expected `(.*?)`", verdict.text) for verdict in verdicts]
    assert expected == ([["5"], ["6"], ["2"]] if state == "wrong" else [[], [], []])
    assert not any("<details" in verdict.html or "solution" in verdict.html for verdict in verdicts)


def test_each_kind_of_submission_gets_its_marks_and_leaves_no_progress(course):
    deserved = homework.collect(course, 6)
    assert deserved == {
        "right-0": 7,
        "blank-0": 0,
        "wrong-0": 6,
        "crashing-0": 6,
        "endless-0": 6,
        "fatal-0": 6,
    }
    assert homework.mark(course) == deserved
    assert list(course.parent.rglob("progress.jsonl")) == []


@pytest.mark.parametrize("command", ["autograde", "validate"])
def test_under_nbgrader_only_a_right_answer_gets_past_a_check(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NBGRADER_EXECUTION", command)
    slope, x = learn.lesson("tour").slope, tf.placeholder(tf.float32)
    for answer, complaint in [(..., "Replace each"), (x, "Not yet")]:
        with pytest.raises(AssertionError, match=complaint):
            slope.check(x, answer)
    verdict = slope.check(x, 20 - 10 * x)
    assert verdict.state == "right"
    assert DisplayFormatter().format(verdict) == ({}, {})
    assert capsys.readouterr().out == f"{verdict}\n"
    assert list(tmp_path.iterdir()) == []
