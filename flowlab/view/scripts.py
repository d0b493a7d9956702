"""ES modules for a widget or a page, each of which takes one script and has no server to ask for more.

The script carries a module and all that it imports, and `static/link.js` gives each an address in the browser.
A module is named by its path in the package, and imports others by relative paths, with no circle.
"""

import base64
import gzip
import json
import posixpath
import re
from functools import cache
from importlib.resources import files

from flowlab.view.markup import Markup, tag

_IMPORTED_PATH = re.compile(r'(?<= ")(\.[^"]+\.js)(?=";)')


def widget_module(path: str) -> str:
    """A module as anywidget's `_esm`. Only `render` waits for the imports, as a model has two seconds to load."""
    render = "async (view) => (await linked).default.render(view)"
    return f"const linked = {_imported(path)}; export default {{ render: {render} }};"


def script(path: str, function: str, *arguments: object) -> Markup:
    """A `<script>` that calls a module's function with the element before it, and then the arguments."""
    call = f"(await {_imported(path)}).{function}(element, ...{_json(arguments)})"
    return tag(
        "script", Markup(f"(async (element) => {call})(document.currentScript.previousElementSibling)")
    )


def packed(data: object) -> str:
    """JSON, gzipped and in base 64, for `unpacked` in `static/packing.js`."""
    return base64.b64encode(gzip.compress(json.dumps(data).encode(), 6, mtime=0)).decode()


@cache
def _imported(entry: str) -> str:
    """An expression for the promise of a module."""
    modules: dict[str, list[str | int]] = {}

    def place_of(path: str) -> int:
        if path not in modules:
            pieces = _IMPORTED_PATH.split(f"{_read(path)}//# sourceURL=flowlab/{path}")
            modules[path] = [
                place_of(posixpath.normpath(f"{path}/../{piece}")) if at % 2 else piece
                for at, piece in enumerate(pieces)
            ]
        return list(modules).index(path)

    place_of(entry)
    return f"({_read('view/static/link.js')})({_json(list(modules.values()))})"


def _read(path: str) -> str:
    return files("flowlab").joinpath(path).read_text(encoding="utf-8")


def _json(data: object) -> str:
    # No "<" may reach the page, or a learner's "</script>" would end the script.
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
