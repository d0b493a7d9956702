"""nbgrader reads this file when it is run in this folder. See ../homework.md."""

from contextlib import suppress

from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat.v4 import new_output
from nbgrader.converters import Autograde
from nbgrader.preprocessors import Execute

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "flowlab"

# Each answer is the body of a function. A check knows this one as not attempted.
c.ClearSolutions.code_stub = {"python": "return ...  # Your answer"}

# Seconds until a cell is interrupted. Too few cost right answers their marks on a busy machine.
c.Execute.timeout = 60
# Seconds to wait for a cell's output, or for an interrupt to work. nbgrader's own 4 are too few on a busy machine.
c.Execute.iopub_timeout = 60
# A test that is skipped raises nothing, and so would get full marks.
c.Execute.skip_cells_with_tag = ""


class KernelLost(Exception):
    pass


class ExecuteAroundFatalCells(Execute):
    """A cell that kills the kernel, or cannot be interrupted, fails. The notebook then runs again without it."""

    def preprocess(self, nb, resources=None, km=None):
        self.fatal = set()
        while True:
            with suppress(KernelLost):
                return super().preprocess(nb, resources, km)

    def preprocess_cell(self, cell, resources, index):
        if index in self.fatal:
            return cell, resources
        try:
            return super().preprocess_cell(cell, resources, index)
        except (DeadKernelError, CellTimeoutError) as error:
            self.fatal.add(index)
            name = type(error).__name__
            cell.outputs = [new_output("error", ename=name, evalue="", traceback=[f"{name}: {error}"])]
            raise KernelLost from error


c.Autograde.autograde_preprocessors = [
    ExecuteAroundFatalCells if step is Execute else step
    for step in Autograde.autograde_preprocessors.default()
]
