"""A site's front page, which lists the pages of every export into it."""

import re
from collections.abc import Mapping
from html import escape, unescape
from pathlib import Path
from urllib.parse import unquote

from flowlab.messages import say
from flowlab.static_site.links import link
from flowlab.static_site.pages import page

INDEX = Path("index.html")
_LISTS = re.compile(r'</h1><div class="columns">(.*)</div></main>')
_ITEM = re.compile(r'<li><a href="([^"]*)">([^<]*)</a></li>')


def write_front_page(site: Path, titles: Mapping[Path, str]) -> None:
    """Add these pages to those that are listed and still there. A front page made from a notebook stays."""
    earlier: dict[Path, str] = {}
    if (site / INDEX).exists():
        lists = _LISTS.search((site / INDEX).read_text(encoding="utf-8"))
        if lists is None:
            return
        listed = {Path(unquote(href)): unescape(title) for href, title in _ITEM.findall(lists[1])}
        earlier = {name: title for name, title in listed.items() if (site / name).exists()}
    # An export of everything sets the order anew.
    everything = titles if earlier.keys() <= titles.keys() else {**earlier, **titles}
    sections: dict[Path, str] = {}
    for name, title in everything.items():
        item = f'<li><a href="{link(name, Path())}">{escape(title)}</a></li>'
        sections[name.parent] = sections.get(name.parent, "") + item
    columns = "".join(f"<ul>{items}</ul>" for items in sections.values())
    heading = say("learn.contents")
    html = page(heading, f'<h1>{heading}</h1><div class="columns">{columns}</div>')
    (site / INDEX).write_text(html, encoding="utf-8")
