"""A notebook that has run, as one HTML file. nbconvert's own page would load its scripts from the network."""

from pathlib import Path

from nbconvert.filters import Highlight2HTML
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode

from flowlab.learn.notices import prose
from flowlab.messages import say
from flowlab.static_site.formulas import mathml
from flowlab.static_site.links import Links
from flowlab.static_site.outputs import Outputs
from flowlab.view.markup import Markup, html_page

GENERATOR = '<meta name="generator" content="flowlab export">'
WIDGET_STATE = "application/vnd.jupyter.widget-state+json"


class OfflineRenderer(IPythonRenderer):
    """Markdown whose formulas are MathML, which a browser sets by itself."""

    def inline_math(self, body: str) -> str:
        return mathml(body, "inline")

    def block_math(self, body: str) -> str:
        return mathml(body, "block")

    def latex_environment(self, name: str, body: str) -> str:
        return mathml(f"\\begin{{{name}}}{body}\\end{{{name}}}", "block")

    def _embed_image_or_attachment(self, src: str) -> str:
        return src  # nbconvert would look for the name still percent-encoded. `Links` finds it.


def page(title: str, body: str, home: str = "") -> str:
    """`home` is the link to the front page."""
    css = Path(__file__).with_name("site.css").read_text(encoding="utf-8")
    nav = f'<nav><a href="{home}">{say("learn.contents")}</a></nav>' if home else ""
    main = f'<main>{nav}<p class="read-only">{prose(say("export.read_only"))}</p>{body}</main>'
    return html_page(title, Markup(main), css, Markup(GENERATOR))


def notebook_html(notebook: NotebookNode, links: Links) -> str:
    highlight = Highlight2HTML(pygments_lexer="ipython3")
    outputs = Outputs(_markdown, notebook.metadata.get("widgets", {}).get(WIDGET_STATE, {}).get("state", {}))
    parts = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            parts.append(links.resolved(_markdown(cell.source), cell.get("attachments")))
        elif cell.cell_type == "code" and cell.source.strip():
            parts += [highlight(cell.source), links.resolved(outputs.html(cell.outputs))]
    return "\n".join(parts)


def _markdown(text: str) -> str:
    return MarkdownWithMath(renderer=OfflineRenderer(escape=False)).render(text)
