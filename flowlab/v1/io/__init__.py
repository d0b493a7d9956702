"""Files, and the bytes in them."""

from flowlab.api.v1.strings import decode_csv, decode_raw
from flowlab.compat.files import read_file
from flowlab.namespaces import publish
from flowlab.ops.image.codecs import decode_image, decode_jpeg, decode_png, encode_jpeg

publish(__name__, lazy={"write_graph": "flowlab.saving.frozen_graphs:write_graph"})
