"""The explorer as HTML that needs no kernel and no network."""

import json

from flowlab.view import theme
from flowlab.view.markup import Markup, html_page, join, tag
from flowlab.view.scripts import packed, script
from flowlab.view.server import SceneServer

_PAGE_STYLE = "html{color-scheme:light dark}body{max-width:1100px;margin:14px auto;padding:0 14px}"
LARGEST_UNPACKED = 1_000_000  # Characters. A smaller page stays text, which version control can compare.


def fragment(server: SceneServer) -> Markup:
    """A piece of a page. It shows the still picture until its script has run; several can share a page."""
    page = server.offline()
    is_small = len(json.dumps(page, ensure_ascii=False, separators=(",", ":"))) <= LARGEST_UNPACKED
    start = script("view/static/explorer.js", "mountSaved", page if is_small else packed(page))
    style = theme.stylesheet(*theme.EXPLORER_SHEETS)
    return join(tag("style", Markup(style)), tag("div", server.still(), data_saved_explorer=True), start)


def document(server: SceneServer, title: str) -> str:
    return html_page(title, fragment(server), _PAGE_STYLE)
