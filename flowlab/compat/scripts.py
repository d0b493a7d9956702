"""`flowlab run`: a script, run as `python` would run it, or a notebook, with flowlab in TensorFlow's place."""

import builtins
import os
import sys
from collections.abc import Sequence
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType, TracebackType

from flowlab.compat.imports import stand_in_for_tensorflow
from flowlab.messages import fail, say

_FAILED, _CANNOT_OPEN = 1, 2  # The exit statuses of `python`.


def run_script(script: str, arguments: Sequence[str], api: str, html: Path | None) -> None:
    """Run the script as `__main__`. With `html`, save the explorer for its runs there, however it ends."""
    try:
        source = Path(script).read_bytes()
    except OSError as error:
        print("flowlab:", say("compat.cannot_open", script=script, cause=error.strerror), file=sys.stderr)
        raise SystemExit(_CANNOT_OPEN) from None
    if html is not None and (
        html.suffix.lower() not in (".html", ".htm") or html.is_dir() or not html.parent.is_dir()
    ):
        raise fail(ValueError, "compat.html_path", path=html)
    run = _run_as_notebook if script.lower().endswith(".ipynb") else _run_as_main
    stand_in_for_tensorflow(api)
    if html is None:
        run(script, source, arguments)
        return

    from flowlab.traces.recorder import record

    page = html.absolute()  # The script may change the working directory.
    with record() as traces:
        try:
            run(script, source, arguments)
        finally:
            if traces:
                print("flowlab:", say("compat.saving"), file=sys.stderr)
                traces.save(page)
            print(
                "flowlab:",
                say("compat.saved" if traces else "compat.no_runs", path=html),
                file=sys.stderr,
            )


def _run_as_notebook(notebook: str, content: bytes, arguments: Sequence[str]) -> None:
    from flowlab.compat.notebooks import code_cells, run_cells  # A script does without IPython.

    if not run_cells(notebook, code_cells(notebook, content), arguments):
        raise SystemExit(_FAILED)


def _run_as_main(script: str, source: bytes, arguments: Sequence[str]) -> None:
    """Unlike `runpy`, this leaves the module alive for threads and exit handlers, and its frames out of tracebacks."""
    path = os.path.abspath(script)
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(
        __file__=path, __builtins__=builtins, __loader__=SourceFileLoader("__main__", path), __cached__=None
    )
    sys.argv = [script, *arguments]
    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.realpath(script))
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(main))
    except SystemExit:
        raise
    except BaseException as error:
        sys.excepthook(type(error), error.with_traceback(_from_the_script(error)), error.__traceback__)
        if isinstance(error, KeyboardInterrupt):
            sys.excepthook = lambda *reported: None
            raise  # Python then ends by the signal, which is what stops a shell's loop.
        raise SystemExit(_FAILED) from None


def _from_the_script(error: BaseException) -> TracebackType | None:
    return error.__traceback__ and error.__traceback__.tb_next
