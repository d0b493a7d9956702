"""The ops on strings and bytes whose arguments TensorFlow 1 spells in its own way."""

from flowlab.ops.signatures import respelt
from flowlab.ops.strings import csv_records, everyday

length = respelt(everyday.length, "input name unit")
substr = respelt(everyday.substr, "input pos len name unit")
to_number = respelt(everyday.to_number, "string_tensor out_type name input", string_tensor="input")
reduce_join = respelt(
    everyday.reduce_join,
    "inputs axis keep_dims separator name reduction_indices keepdims",
    keep_dims="keepdims",
    reduction_indices="axis",
)
decode_raw = respelt(
    everyday.decode_raw, "input_bytes out_type little_endian name bytes fixed_length", bytes="input_bytes"
)
decode_csv = respelt(
    csv_records.decode_csv, "records record_defaults field_delim use_quote_delim name na_value select_cols"
)
