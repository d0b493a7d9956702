"""Faults in JupyterLite's scripts that no setting reaches. The extra `live` pins the version that has this text."""

from pathlib import Path

from flowlab.messages import fail

_REPLACEMENTS = {
    # The cells that wait are dropped after any error, even that of a cell tagged `raises-exception`.
    b"await this.executeRequest(e.content)": (
        b'{...await this.executeRequest(e.content),...!e.content.stop_on_error&&{status:"ok"}}'
    ),
    # After a slow save, as when Python has the processor, the next would wait ten times as long, with work unsaved.
    b"this._multiplier=10,": b"this._multiplier=0,",
    # A data file must reach Python as its bytes. As JSON its numbers would change, and as text all that is not UTF-8.
    b'h.hasFormat(i,"json")||(null==a?void 0:a.indexOf("json"))!==-1': b"false",
    rb"e.match(/\.(ipynb|[^/]*json[^/]*)$/)": b"false",
    b'h.hasFormat(i,"text")||-1!==a.indexOf("text")': b"false",
}


def amend(site: Path) -> None:
    scripts = {path: path.read_bytes() for path in (site / "build").glob("*.js")}
    for old, new in _REPLACEMENTS.items():
        path = next((path for path, text in scripts.items() if old in text), None)
        if path is None:
            raise fail(FileNotFoundError, "site.no_tools")
        path.write_bytes(path.read_bytes().replace(old, new))
