"""Each version's names, whichever one was imported."""

from flowlab.api.common.text import as_bytes, as_str_any, as_text
from flowlab.api.common.text import as_text as as_str
from flowlab.namespaces import publish

publish(__name__, lazy={"v1": "flowlab.v1", "v2": "flowlab.v2"})
