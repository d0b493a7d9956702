"""`%load_ext flowlab`, and the magics that it adds."""

import argparse
import ast
import re
import shlex
import sys
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, line_magic, magics_class
from IPython.core.magics.extension import ExtensionMagics
from IPython.display import display

from flowlab import wiring
from flowlab.compat.imports import APIS, stand_in_for_tensorflow
from flowlab.engine import hooks
from flowlab.messages import fail
from flowlab.traces.recorder import record

_VERSION = re.compile(r"(?P<api>\d)(\.(x|\d+))*", re.IGNORECASE)  # 1, 1.x, 1.15.2
_BOARD_EXTENSIONS = ("tensorboard", "tensorboard.notebook")
# They say how TensorBoard's server is to run, and so cannot change what a board shows.
_SERVER_FLAGS = ("--port", "--host", "--bind_all", "--reload_interval", "--reload_multifile", "--load_fast")


@magics_class
class FlowlabMagics(Magics):
    shell: Any

    @line_magic
    def tensorflow(self, line: str) -> None:
        """`%tensorflow 1` or `%tensorflow 2`: make `import tensorflow` give flowlab in this kernel."""
        _stand_in(_argument(line))

    @line_magic
    def tensorflow_version(self, line: str) -> None:
        """Colab's spelling: `%tensorflow_version 1.x`. With no version, print the one in use."""
        if _argument(line):
            _stand_in(_argument(line))
        elif "tensorflow" in sys.modules:
            print(sys.modules["tensorflow"].__version__)
        else:
            raise fail(UsageError, "compat.api", given="")

    @line_magic
    def tensorboard(self, line: str) -> None:
        """`%tensorboard --logdir logs`: show `flowlab.board("logs")`."""
        from flowlab.dashboard import board

        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        for flag in ("--logdir", *_SERVER_FLAGS):
            parser.add_argument(flag, nargs="?")
        words = shlex.split(line.replace("\\", "/"), comments=True)  # A Windows path has no escapes.
        flags, others = parser.parse_known_args(words)
        if others or not flags.logdir:
            raise fail(UsageError, "compat.tensorboard_flags", given=" ".join(others) or repr(line))
        display(board(flags.logdir))  # type: ignore[no-untyped-call]

    @line_magic
    def load_ext(self, line: str) -> None:
        """Load an IPython extension by its module name. `%tensorboard` needs none."""
        if _argument(line) not in _BOARD_EXTENSIONS:
            self._ipythons_own.load_ext(line)

    @line_magic
    def reload_ext(self, line: str) -> None:
        """Reload an IPython extension by its module name. `%tensorboard` needs none."""
        if _argument(line) not in _BOARD_EXTENSIONS:
            self._ipythons_own.reload_ext(line)

    @property
    def _ipythons_own(self) -> Any:
        return ExtensionMagics(self.shell)

    @cell_magic
    def trace(self, line: str, cell: str) -> None:
        """Run the cell inside `flowlab.record()`, and show its runs in the explorer.

        `%%trace name` also keeps the traces in the variable `name`.
        """
        name = _argument(line)
        if name and not name.isidentifier():
            raise fail(UsageError, "records.magic_argument", given=name)
        with record() as traces:
            if name:
                self.shell.user_ns[name] = traces
            value = self._run(cell)
        shown = [traces] if value is None or cell.rstrip().endswith(";") else [value, traces]
        display(*shown)  # type: ignore[no-untyped-call]

    def _run(self, cell: str) -> Any:
        """Run a cell's body and give its last value. Unlike `run_cell`, this lets an error through."""
        shell = self.shell
        blank_lines = cell[: len(cell) - len(cell.lstrip())].count("\n")
        source = "\n" * (1 + blank_lines) + shell.transform_cell(cell)  # So that lines keep their numbers.
        filename = shell.compile.cache(source, hooks.cell or 0, raw_code=source)
        module = shell.transform_ast(shell.compile.ast_parse(source, filename=filename))
        last = module.body.pop() if module.body and isinstance(module.body[-1], ast.Expr) else None
        exec(shell.compile(module, filename, "exec"), shell.user_global_ns, shell.user_ns)
        if last is None:
            return None
        return eval(
            shell.compile(ast.Expression(last.value), filename, "eval"), shell.user_global_ns, shell.user_ns
        )


def _stand_in(version: str) -> None:
    match = _VERSION.fullmatch(version)
    if match is None or match["api"] not in APIS:
        raise fail(UsageError, "compat.api", given=version)
    stand_in_for_tensorflow(match["api"])


def _argument(line: str) -> str:
    return line.partition("#")[0].strip()


def load_ipython_extension(shell: Any) -> None:
    wiring.connect()
    shell.register_magics(FlowlabMagics)
