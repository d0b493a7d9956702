"""The recipes of CONTRIBUTING work as they stand: one new file, and its messages."""

import re
import subprocess
import sys
from pathlib import Path

import flowlab

RECIPES = (Path(__file__).parents[1] / "CONTRIBUTING.md").read_text(encoding="utf-8")


def printed_with(recipe, package, sentences, program, folder):
    """Run a program in a flowlab whose package has one more file, with the recipe's code."""
    (folder / "added").mkdir()
    code = re.search(rf"(?s)## {recipe}\n.*?```python\n(.*?)```", RECIPES)[1]
    (folder / "added" / "recipe.py").write_text(code, encoding="utf-8")
    lines = [
        f"import sys; sys.path.insert(0, {str(Path(flowlab.__file__).parents[1])!r})",
        f"import flowlab.messages, {package}",
        f"{package}.__path__.append({str(folder / 'added')!r})",
        *(f"flowlab.messages._topic({t!r})[{n!r}] = {{'en': {text!r}}}" for t, n, text in sentences),
        "import flowlab.v1 as tf",
        program,
    ]
    (folder / "program.py").write_text("\n".join(lines), encoding="utf-8")
    done = subprocess.run([sys.executable, folder / "program.py"], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def test_a_warning_is_one_new_file(tmp_path):
    sentences = [("warnings", "always_zero", "`{x}` less itself is 0.")]
    program = "price = tf.placeholder(tf.float32)\nprice - 1\nprice - price"
    printed = printed_with("Add a warning", "flowlab.mistakes.silent", sentences, program, tmp_path)
    assert re.findall("MistakeWarning: (.*)", printed) == ["`price` less itself is 0."]


def test_advice_for_an_error_is_one_new_file(tmp_path):
    sentences = [("errors", "build_earlier", "Call `{function}` earlier.")]
    program = """
tf.get_default_graph().finalize()
try:
    tf.constant(1.0)
except RuntimeError as error:
    print(error)
"""
    printed = printed_with("Add advice for an error", "flowlab.mistakes.errors", sentences, program, tmp_path)
    assert printed.endswith("Call `constant` earlier.\n")


def test_an_experiment_is_one_new_file(tmp_path):
    sentences = [("experiments", "ops_ran", "{count} ran"), ("offers", "count", "Count")]
    program = """
trace = tf.Session().trace(tf.constant(1.0) + 2)
print(trace.count_ops(), trace.count_ops.__doc__, sep="\\n")
from flowlab.traces.scenes import scene_of
scene = scene_of(trace)
button = scene.experiments[-1]
print(button.label, scene.answer(button.request).panel.title)
"""
    printed = printed_with("Add an experiment", "flowlab.experiments", sentences, program, tmp_path)
    assert printed.splitlines() == ["3 ran", "How many operations ran.", "Count 3 ran"]
