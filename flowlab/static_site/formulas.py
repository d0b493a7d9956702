"""LaTeX as MathML, which a browser sets by itself."""

import re
from html import escape, unescape
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element

# Environments that the converter does not lay out, or numbers where JupyterLab does not, and what stands in.
_STAND_INS = {
    **dict.fromkeys(("align", "aligned", "alignat", "alignedat", "flalign"), ("align*", "")),
    **dict.fromkeys(("gather", "gathered", "multline"), ("array", "{c}")),
    "eqnarray": ("array", "{rcl}"),
    "dcases": ("cases", ""),
}
_EDGE = re.compile(
    r"\\(?P<edge>begin|end)\s*\{(?P<name>[a-z]+)\*?\}(?:(?<=at\}|t\*\})\{\d+\}|(?<=ed\})\[[tcb]\])?"
)
_UNSEEN = re.compile(r"\\label\{[^{}]*\}|\\nonumber\b|\\notag\b|(?<=\\\\)\[-?[\d.]+[a-z]{2}\]")
_OPERATOR = re.compile(r"\\(arg)(?![A-Za-z])")  # Of TeX's operators, the one that the converter lacks.
_UNKNOWN = re.compile(r"&|\\[A-Za-z]+")  # The converter passes on what it does not know.
_CHARACTER = re.compile(r"&#x[0-9A-Fa-f]+;")
_ESCAPED = re.compile(r"\\([&%$#_{}])")


def mathml(latex: str, display: str) -> str:
    """`display` is "inline" or "block". What cannot be set is shown as its source, which is still readable."""
    source = f"<code>{escape(latex)}</code>"
    plain = _OPERATOR.sub(r"\\operatorname{\1}", _EDGE.sub(_stand_in, _UNSEEN.sub("", latex)))
    try:
        math = convert_to_element(plain, display=display)
    except Exception:  # The converter's errors share no base class.
        return source
    for element in math.iter():
        text = element.text or ""
        if element.tag == "mi" and _UNKNOWN.fullmatch(text):
            return source
        # Its text has references for symbols beside the author's bare `<`, so its own serializer escapes nothing.
        element.text = _CHARACTER.sub(lambda reference: unescape(reference[0]), _ESCAPED.sub(r"\1", text))
    del math.attrib["xmlns"]  # HTML needs none, and in a heading nbconvert would turn it into prefixes.
    return tostring(math, encoding="unicode")


def _stand_in(edge: re.Match[str]) -> str:
    if edge["name"] not in _STAND_INS:
        return edge[0]
    name, columns = _STAND_INS[edge["name"]]
    return f"\\begin{{{name}}}{columns}" if edge["edge"] == "begin" else f"\\end{{{name}}}"
