"""In a notebook, flowlab's warnings and the errors that it can explain are cards. Their code loads with the first."""

import sys
import warnings
from typing import Any

from flowlab.explain.naming.cells import running_shell
from flowlab.mistakes import MistakeWarning, harmless
from flowlab.mistakes.uncaught import diagnosis_of


def show_mistakes_as_cards() -> None:
    """Have IPython, if it is running, ask flowlab about each error before it shows it."""
    if (shell := running_shell()) is None:
        return
    show = shell.showtraceback

    def showtraceback(exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        error = (exc_tuple or sys.exc_info())[1]
        if error is not None:
            _present(error, has_pictures=hasattr(shell, "kernel"))
        show(exc_tuple, *args, **kwargs)

    shell.showtraceback = showtraceback
    if hasattr(shell, "kernel"):
        _show_warnings_as_cards()


def _show_warnings_as_cards() -> None:
    """Filters apply as usual: this changes only how a warning that passed them looks."""
    show = warnings.showwarning

    def showwarning(
        message: Any, category: Any, filename: str, lineno: int, *args: Any, **kwargs: Any
    ) -> None:
        if not isinstance(message, MistakeWarning) or "clues" not in vars(message):
            show(message, category, filename, lineno, *args, **kwargs)
            return
        from flowlab.mistakes.report import report_of_warning
        from flowlab.view.mistakes.card import warning_card

        text = warnings.formatwarning(message, category, filename, lineno).rstrip()
        _publish(text, warning_card(report_of_warning(message)))

    warnings.showwarning = showwarning


def _publish(text: str, card: str) -> None:
    from IPython.display import publish_display_data

    publish_display_data({"text/plain": text, "text/html": str(card)})  # type: ignore[no-untyped-call]


@harmless
def _present(error: BaseException, has_pictures: bool) -> None:
    from flowlab.mistakes.report import frames_of, report_of

    frames = frames_of(error.__traceback__)  # Before flowlab's own are taken out.
    if (diagnosis := diagnosis_of(error)) is None:
        return
    from flowlab.view.mistakes.card import error_card

    report = report_of(diagnosis, frames)
    summary = f"{type(error).__name__}: {error}"
    if has_pictures:
        _publish(report.lines_text, error_card(report))
    # The cell still fails with an error of the same class, which is all that a front end without HTML shows.
    vars(error)["_render_traceback_"] = lambda: [summary] if has_pictures else [report.lines_text, summary]
