"""Where an exported page's links and images lead: to another page, or to a file that the page carries in itself."""

import base64
import mimetypes
import os
import re
import unicodedata
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from html import escape, unescape
from pathlib import Path
from urllib.parse import quote, unquote

from flowlab.messages import say

MOST_MEGABYTES = 50

Attachments = Mapping[str, Mapping[str, str]]  # A cell's pasted images: by name, then by type, in base 64.

# Scripts and comments are matched only to be passed over.
_REFERENCE = re.compile(
    r"<script\b.*?</script>|<!--.*?-->"
    r"|(?P<opening><(?P<tag>a|img|audio|video|source|iframe|embed)\s(?:[^<>]*?\s)?)(?P<attribute>href|src)\s*=\s*"
    r"""(?P<url>"[^"]*"|'[^']*'|[^\s>]+)""",
    re.DOTALL | re.IGNORECASE,
)
_NOT_RELATIVE = re.compile(r"[a-z][a-z0-9+.-]*:|[/#?]|$", re.IGNORECASE)


def link(target: Path, start: Path) -> str:
    return quote(Path(os.path.relpath(target, start)).as_posix())


@dataclass
class Links:
    """Those of one page."""

    page: Path
    pages: Set[Path]  # All of the site's.
    folder: Path  # The notebook's.
    top: Path  # No file from outside this folder is published.
    broken: dict[str, str] = field(default_factory=dict)  # Each target that is out of reach, and why.

    def resolved(self, html: str, attachments: Attachments | None = None) -> str:
        def resolve(found: re.Match[str]) -> str:
            if not found["url"]:
                return found[0]
            url = unescape(found["url"].strip("\"'"))
            if url.startswith("attachment:"):
                attributes = self._attachment(url, attachments or {})
            elif _NOT_RELATIVE.match(url):
                return found[0]
            else:
                attributes = self._relative(url, found["attribute"].lower())
            return found["opening"] + " ".join(
                f'{name}="{escape(text)}"' for name, text in attributes.items()
            )

        return _REFERENCE.sub(resolve, html)

    def _attachment(self, url: str, attachments: Attachments) -> dict[str, str]:
        name = url.removeprefix("attachment:")
        for spelling in (name, *_spellings(name)):
            for kind, encoded in attachments.get(spelling, {}).items():
                return {"src": f"data:{kind};base64,{encoded}"}
        self.broken[unquote(url)] = say("export.no_such_file")
        return {}

    def _relative(self, url: str, attribute: str) -> dict[str, str]:
        address, mark, anchor = url.partition("#")
        names = _spellings(address.partition("?")[0])
        in_site = [Path(os.path.normpath(self.page.parent / name)) for name in names]
        is_notebook = names[0].endswith(".ipynb")
        for path in in_site:
            target = path.with_suffix(".html") if is_notebook else path
            if target in self.pages:
                return {attribute: link(target, self.page.parent) + mark + anchor}
        if is_notebook:  # It is not carried along: it may hold the solutions.
            self.broken[names[0]] = say("export.not_exported")
            return {}
        files = (Path(os.path.normpath(self.folder / name)) for name in names)
        file = next(filter(os.path.isfile, files), None)
        if file is None:
            reason = say("export.no_such_file")
        elif not file.is_relative_to(self.top):
            reason = say("export.outside", folder=self.top)
        elif file.stat().st_size > MOST_MEGABYTES * 10**6:
            reason = say("export.too_large", megabytes=MOST_MEGABYTES)
        else:
            kind = mimetypes.guess_type(file.name)[0] or "application/octet-stream"
            content = f"data:{kind};base64,{base64.b64encode(file.read_bytes()).decode()}"
            return {"href": content, "download": file.name} if attribute == "href" else {"src": content}
        if not any(map(os.path.exists, in_site)):  # The author may have put it into the site by hand.
            self.broken[names[0]] = reason
        return {attribute: url}


def _spellings(address: str) -> list[str]:
    """A Korean file name is composed as it is typed, and decomposed as macOS saves it."""
    name = unquote(address)
    return [name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)]
