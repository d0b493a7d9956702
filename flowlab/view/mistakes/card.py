"""An error's or a warning's card: the learner's lines, what is wrong, and the likely fix. It needs no kernel."""

from flowlab.messages import get_language, say
from flowlab.mistakes.report import Report
from flowlab.scene.blocks import StillGraph
from flowlab.view import theme
from flowlab.view.html.panels import Typesetter
from flowlab.view.markup import Child, Markup, join, rich, tag
from flowlab.view.mistakes.product import product_picture

# JupyterLab shows the cell's error right below the card, in the same words. Where this rule is stripped, as in
# a notebook that is not trusted, the card has lost its style too, and the plain error is worth having.
_HIDE_PLAIN_ERROR = Markup(
    ".jp-OutputArea-child:has(.fl-mistake.fl-error) + .jp-OutputArea-child"
    ':has([data-mime-type="application/vnd.jupyter.stderr"]){display:none}'
)
_COPY = (
    "navigator.clipboard?.writeText(this.previousSibling.textContent)"
    ".then(() => { this.textContent = this.dataset.done; })"
)


def error_card(report: Report) -> Markup:
    return join(tag("style", _HIDE_PLAIN_ERROR), _card(report, "error"))


def warning_card(report: Report) -> Markup:
    return _card(report, "warning")


def _card(report: Report, kind: str) -> Markup:
    typesetter = Typesetter(live=False)
    icon, headline = tag(f"span.icon.icon-{kind}"), tag("b.headline", report.headline)
    figure = [StillGraph(report.diagram, report.cause.replace("`", ""))] if report.diagram else []
    traceback = tag("details", tag("summary", say("headlines.traceback")), tag("pre", report.traceback))
    whole = tag(
        f"div.card.{kind}.mistake",
        tag("div.header", icon, headline, " ", tag("span.note", report.kind)),
        typesetter.block(report.listing) if report.listing.lines else None,
        tag("div.halves", _halves(report, typesetter)),
        typesetter.blocks(figure),
        traceback if report.traceback else None,
        class_="fl",
        lang=get_language(),
        role="alert",
    )
    return theme.styled(whole, "card", "panels", "mistake")


def _halves(report: Report, typesetter: Typesetter) -> list[Markup]:
    table = typesetter.block(report.table) if report.table else None
    wrong: list[Child] = [tag("div", rich(report.cause)), table]
    right: list[Child] = [tag("div", rich(report.fix))]
    for half, product in zip((wrong, right), report.products, strict=False):
        half.insert(0, product_picture(product))
    if report.repair:
        right.append(tag("div.note", say("headlines.in_place_of", place=report.repair.place)))
        right.append(_rewritten(report.repair.line))
    halves = [("wrong", wrong), ("fix", right)][: 2 if report.fix or report.repair else 1]
    return [tag("div.stack", tag("b", say(f"headlines.{title}")), parts) for title, parts in halves]


def _rewritten(line: str) -> Markup:
    """The button is hidden until the style sheet shows it, because an untrusted notebook loses its handler too."""
    words, done = say("headlines.copy_fix"), say("view.copied")
    button = tag("button.button", words, hidden=True, onclick=_COPY, data_done=done)
    return tag("div.fix-line", tag("code.rewritten", line), button)
