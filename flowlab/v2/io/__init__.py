"""Files, and the bytes in them."""

from flowlab.compat.files import read_file
from flowlab.namespaces import publish
from flowlab.ops.image.codecs import decode_image, decode_jpeg, decode_png, encode_jpeg, encode_png
from flowlab.ops.strings.csv_records import decode_csv
from flowlab.ops.strings.everyday import decode_raw

publish(__name__, lazy={"write_graph": "flowlab.saving.frozen_graphs:write_graph"})
