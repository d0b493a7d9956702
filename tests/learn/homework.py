"""The example homework, from hand-out to marks, for a class of any size: `python homework.py 60`."""

import csv
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import nbformat

EXAMPLE = Path(__file__).parents[2] / "docs/homework"
NOTEBOOK = "week1/gradients.ipynb"
STUB = "return ...  # Your answer"
POINTS = {"squared_error": 1, "slope": 2, "descend": 4}  # A total tells which of them scored.

# Only a loop is cut short, so that a busy machine cannot cost a right answer its marks.
TIMEOUTS = """
sources = [""]

def timeout(cell):
    calls_a_loop = "    while True" in sources[-1]
    sources.append(cell.source)
    return 3 if calls_a_loop or cell.source.startswith("while True") else 300

c.Execute.timeout_func = timeout
c.Execute.startup_timeout = 300
"""


class Answer(NamedTuple):
    body: str
    scores: bool = False
    before: str = ""  # What the student wrote above the function.


RIGHT = {
    "squared_error": Answer("return tf.reduce_mean((targets - predictions) ** 2)", True),
    "slope": Answer("(gradient,) = tf.gradients(y, x); return gradient", True),
    "descend": Answer("return tf.train.GradientDescentOptimizer(rate).minimize(loss, var_list=[w])", True),
}
SHOW_EVERY_RESULT = "get_ipython().ast_node_interactivity = 'all'"
PRACTICE = "learn.lesson('tour').slope.check(tf.constant(1.0), tf.constant(2.0))"  # Would record progress.

# The ways to miss each exercise. The first wrong ones pass the example that the student can see.
MISSES = {
    "blank": dict.fromkeys(POINTS, [Answer(STUB), Answer("pass"), Answer("return None")]),
    "wrong": {
        "squared_error": [
            Answer("return tf.reduce_sum((predictions - targets) ** 2) / 2", before=SHOW_EVERY_RESULT),
            Answer("return tf.reduce_mean(tf.abs(predictions - targets))"),
            Answer("return 5"),
        ],
        "slope": [Answer("return 2 * x"), Answer("return y / x"), Answer("return x * float('nan')")],
        "descend": [
            Answer("return tf.assign(w, w / 2)"),
            Answer("return w - rate * tf.gradients(loss, w)[0]"),
            Answer("return tf.assign_add(w, rate * tf.gradients(loss, w)[0])"),
        ],
    },
    "crashing": dict.fromkeys(
        POINTS, [Answer("return ("), Answer("raise SystemExit"), Answer("return 1 / 0")]
    ),
    "endless": dict.fromkeys(
        POINTS,
        [
            Answer("while True: pass"),
            Answer(STUB, before="while True: pass"),
            Answer("while True: print('still here'); sum(range(10**4))"),
        ],
    ),
    "fatal": dict.fromkeys(
        POINTS,
        [
            Answer("import os; os._exit(0)"),
            Answer(STUB, before="import os; os.abort()"),
            Answer("while True: sum(iter(int, 1))"),  # It never returns to Python, so no interrupt is heard.
        ],
    ),
}


def answers_of(kind, turn):
    """Each turn misses another exercise, and every third turn in another way."""
    if kind == "right":
        warning = "import warnings; warnings.warn('Only a warning'); "
        noisy = {name: answer._replace(body=warning + answer.body) for name, answer in RIGHT.items()}
        return RIGHT if turn % 2 else noisy
    if kind == "blank" and turn == 0:
        return dict.fromkeys(POINTS, Answer(STUB))
    name = list(POINTS)[turn % 3]
    return RIGHT | {name: MISSES[kind][name][turn // 3 % 3]}


def nbgrader(course, *arguments):
    private = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(course.parent / name) for name in private}
    # nbgrader runs `alembic` by name.
    environment["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    command = [sys.executable, "-m", "nbgrader", *arguments]
    result = subprocess.run(command, cwd=course, env=environment, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr


def hand_out(folder):
    course = Path(shutil.copytree(EXAMPLE, folder / "우리 course"))
    with (course / "nbgrader_config.py").open("a", encoding="utf-8") as config:
        config.write(TIMEOUTS)
    nbgrader(course, "generate_assignment", "week1")
    return course


def submit(course, student, answers):
    notebook = nbformat.read(course / "release" / NOTEBOOK, as_version=4)
    cells = {cell.metadata.nbgrader.grade_id: cell for cell in notebook.cells}
    for name, answer in answers.items():
        cells[name].source = f"{answer.before}\n{cells[name].source.replace(STUB, answer.body)}".strip()
        if not answer.scores:  # Neither emptying a test nor skipping it may help.
            cells[f"{name}-test"].source = ""
            cells[f"{name}-test"].metadata.tags = ["skip-execution"]
    notebook.cells.append(nbformat.v4.new_code_cell(PRACTICE))
    path = course / "submitted" / student / NOTEBOOK
    path.parent.mkdir(parents=True)
    nbformat.write(notebook, path)


def collect(course, count):
    """Write `count` submissions, of each kind in turn, and return the marks that they deserve."""
    kinds = ["right", *MISSES]
    deserved = {}
    for number, kind in enumerate(islice(cycle(kinds), count)):
        turn = number // len(kinds)
        answers = answers_of(kind, turn)
        submit(course, f"{kind}-{turn}", answers)
        deserved[f"{kind}-{turn}"] = sum(POINTS[name] for name, answer in answers.items() if answer.scores)
    return deserved


def mark(course):
    nbgrader(course, "autograde", "week1")
    nbgrader(course, "export")
    with (course / "grades.csv").open(newline="") as table:
        return {row["student_id"]: float(row["score"]) for row in csv.DictReader(table)}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        course = hand_out(Path(folder))
        deserved = collect(course, int(sys.argv[1]))
        marks = mark(course)
        for student, points in deserved.items():
            print(f"{student:12} {marks[student]:g}, deserved {points}")
        assert marks == deserved
        assert not list(Path(folder).rglob("progress.jsonl"))
