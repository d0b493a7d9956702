"""`decode_csv`: lines of comma-separated values, as one tensor for each column."""

import codecs
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from flowlab.engine import dtypes
from flowlab.engine.definition import STRING, OpDef, Spec, constraint
from flowlab.engine.gradient_rules import DISCRETE
from flowlab.engine.tensors import Tensor
from flowlab.engine.values import Array, as_bytes, settled
from flowlab.messages import fail
from flowlab.ops.strings.everyday import number_in

_COLUMN_DTYPES = (dtypes.float32, dtypes.float64, dtypes.int32, dtypes.int64, dtypes.string)
_COLUMN = constraint("columns", _COLUMN_DTYPES.__contains__, tied=False)
_QUOTED = re.compile(rb'"([^"]*(?:""[^"]*)*)"')


def _fields(record: bytes, delimiter: bytes, use_quotes: bool) -> list[bytes]:
    """Python's `csv` would let a stray quote pass, where TensorFlow refuses the line."""
    record = record.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n")
    if not (use_quotes and b'"' in record):
        return record.split(delimiter) if record else []
    fields, start = [], 0
    while start <= len(record):
        if quoted := _QUOTED.match(record, start):
            end, field = quoted.end(), quoted[1].replace(b'""', b'"')
            is_sound = record[end : end + 1] in (b"", delimiter)
        else:
            end = record.find(delimiter, start) % (len(record) + 1)
            field = record[start:end]
            is_sound = b'"' not in field
        if not is_sound:
            raise fail(ValueError, "strings.csv_quote", record=_shown(record))
        fields.append(field)
        start = end + 1
    return fields


def _shown(text: bytes) -> str:
    whole = text.decode(errors="replace")
    return repr(whole if len(whole) <= 80 else f"{whole[:80]}…")


def _value(field: bytes, default: Array, na_value: bytes, column: int, record: bytes) -> Any:
    if field in (b"", na_value):
        if not default.size:
            raise fail(ValueError, "strings.csv_required", column=column, record=_shown(record))
        return default.item()
    if default.dtype == object:
        return field
    try:
        return number_in(field, default.dtype)
    except (ValueError, OverflowError):
        facts = {"column": column, "field": _shown(field), "record": _shown(record)}
        raise fail(ValueError, "strings.csv_number", dtype=default.dtype.name, **facts) from None


def _columns(
    records: Array,
    *defaults: Array,
    field_delim: bytes,
    use_quote_delim: bool,
    na_value: bytes,
    select_cols: tuple[int, ...],
) -> list[Array]:
    columns = [np.empty(records.size, default.dtype) for default in defaults]
    wanted = select_cols or range(len(defaults))
    for row, record in enumerate(records.flat):
        fields = _fields(record, field_delim, use_quote_delim)
        if len(fields) <= wanted[-1] or (len(fields) > len(wanted) and not select_cols):
            facts = {"wanted": wanted[-1] + 1, "found": len(fields), "delimiter": _shown(field_delim)}
            raise fail(ValueError, "strings.csv_count", record=_shown(record), **facts)
        for column, default, place in zip(columns, defaults, wanted, strict=True):
            column[row] = _value(fields[place], default, na_value, place, record)
    return [settled(column.reshape(records.shape)) for column in columns]


def _specs(records: Tensor, *defaults: Tensor, **attrs: Any) -> list[Spec]:
    if not defaults or any(default.dims not in (None, (), (0,), (1,), (None,)) for default in defaults):
        raise fail(ValueError, "strings.csv_defaults")
    return [(default.dtype, records.dims) for default in defaults]


DECODE_CSV = OpDef(
    "DecodeCSV",
    {"records": STRING, "*record_defaults": _COLUMN},
    _columns,
    _specs,
    DISCRETE,
    formula="decode_csv({records})",
    symbol="csv",
    many_outputs=True,
)


def decode_csv(
    records: Any,
    record_defaults: Sequence[Any],
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    select_cols: Sequence[int] | None = None,
    name: str | None = None,
) -> list[Tensor]:
    """A tensor for each column. A default gives its column's dtype; an empty one, or a dtype, makes it required."""
    if len(delimiter := as_bytes(field_delim)) != 1:
        raise fail(ValueError, "strings.csv_delimiter", given=repr(field_delim))
    chosen = () if select_cols is None else tuple(map(int, select_cols))
    is_rising = all(before < after for before, after in zip((-1, *chosen), chosen, strict=False))
    if select_cols is not None and not (is_rising and len(chosen) == len(record_defaults)):
        raise fail(ValueError, "strings.csv_columns", given=list(chosen), count=len(record_defaults))
    defaults = [np.empty(0, d.storage) if isinstance(d, dtypes.DType) else d for d in record_defaults]
    attrs: dict[str, Any] = {"use_quote_delim": bool(use_quote_delim), "na_value": as_bytes(na_value)}
    node = DECODE_CSV.node(records, *defaults, field_delim=delimiter, select_cols=chosen, name=name, **attrs)
    return list(node.outputs)
