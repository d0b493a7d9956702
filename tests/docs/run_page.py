"""Runs the Python examples of one page as the cells of one notebook: `python run_page.py PAGE`.

A line such as `paths.count  # 2`, whose comment is a Python literal, must also have that value.
"""

import ast
import os
import re
import sys
import warnings
from pathlib import Path

import numpy as np
from IPython.core.interactiveshell import InteractiveShell

RUN = """
import flowlab
import flowlab.v1 as tf

x = tf.placeholder(tf.float32, name="x")
u = loss = tf.square(tf.Variable(3.0) * x, name="loss")
train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
batch, step = 2.0, 100
sess = tf.Session()
sess.run(tf.global_variables_initializer())
trace = sess.trace(u, {x: batch})
"""

# What an example leaves to its reader, by a piece of its text. That runs just before it.
GIVEN = {
    "flowlab.show(u)": RUN,
    "flowlab.plan_source(sess, train": RUN,
    "tf.train.Checkpoint(model=model": """
import flowlab.v2 as tf

model, optimizer, step = tf.Module(), tf.optimizers.SGD(), tf.Variable(0)
""",
    "warnings.filterwarnings": "import warnings, flowlab",
    "MUL = OpDef(": """
from flowlab.engine.definition import registry
from flowlab.ops.math.arithmetic import *

del registry["Mul"]
""",
}


def examples(page):
    """The page's Python blocks, but not those that a longer fence quotes."""
    fences = re.findall(r"^(`{3,})(.*?)\n(.*?)^\1$", page.read_text(encoding="utf-8"), flags=re.S | re.M)
    return [code for _, language, code in fences if language == "python"]


def claims(code):
    """Each expression that stands on a line of its own, with the value that its comment gives."""
    for line, comment in re.findall(r"^(\S.*?) +# ([^;\n]+)", code, flags=re.M):
        try:
            ast.parse(line, mode="eval")
            yield line, ast.literal_eval(comment)
        except (SyntaxError, ValueError):
            continue


def agrees(value, claimed):
    if isinstance(claimed, str) and "/" in claimed:  # It may be a path.
        return value in (claimed, claimed.replace("/", os.sep))
    if isinstance(claimed, str) or claimed is None:
        return value == claimed
    return np.shape(value) == np.shape(claimed) and np.allclose(value, claimed, rtol=1e-3, atol=0)


def checked(code):
    for line, claimed in list(claims(code)):
        check = f"assert _agrees(_value := ({line}), {claimed!r}), _value"
        code = re.sub(rf"^{re.escape(line)}(?= +#)", lambda _, check=check: check, code, flags=re.M)
    return code


def run(page):
    shell = InteractiveShell.instance(user_ns={"_agrees": agrees})
    failures = []
    shell.showtraceback = lambda *args, **kwargs: failures.append(sys.exception())  # Of displays, too.
    for code in examples(page):
        for cell in [*(given for piece, given in GIVEN.items() if piece in code), checked(code)]:
            shell.run_cell(cell, store_history=True).raise_error()
            if failures:
                raise failures[0]


if __name__ == "__main__":
    import flowlab

    warnings.simplefilter("error", flowlab.MistakeWarning)
    run(Path(sys.argv[1]))
