"""Turns pandas' and NumPy's values into Python's own. A parser that has any has imported them, so this need not."""

import sys
from collections import Counter
from datetime import date
from decimal import Decimal
from typing import Any

from scrapeline.extract.results import ParserFault, is_nan


def native(value: Any) -> Any:
    """Converts one level. Each way to say that a value is missing gives None, and other types stay as they are."""
    return None if is_nan(value := native_or_nan(value)) else value


def native_or_nan(value: Any) -> Any:
    """For a record, where NaN is a float to a model and to a key."""
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.generic | numpy.ndarray):
        return _from_numpy(value, numpy)
    return _from_pandas(value, pandas) if (pandas := sys.modules.get("pandas")) else value


def is_frame(value: object) -> bool:
    return (pandas := sys.modules.get("pandas")) is not None and isinstance(value, pandas.DataFrame)


def is_series(value: object) -> bool:
    return (pandas := sys.modules.get("pandas")) is not None and isinstance(value, pandas.Series)


def _from_numpy(value: Any, numpy: Any) -> Any:
    if isinstance(value, numpy.ndarray):
        if value is numpy.ma.masked:
            return None
        # Each row of a matrix is a matrix again.
        array = value.A if isinstance(value, numpy.matrix) else value
        return list(array) if array.ndim else native_or_nan(array[()])
    if value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if value.dtype.kind == "f":
        # By way of its text, or a float32's 0.1 would become 0.10000000149011612.
        return Decimal(str(value)) if value.itemsize > 8 and numpy.isfinite(value) else float(str(value))
    if value.dtype.kind in "mM":
        return _time(value, numpy.datetime_data(value.dtype)[0])
    return complex(value) if value.dtype.kind == "c" else value.item()


def _time(value: Any, unit: str) -> Any:
    """`item` gives a bare number for what Python's types cannot hold, such as nanoseconds."""
    converted = (
        value.astype(f"{value.dtype.kind}8[us]") if unit in ("ns", "ps", "fs", "as") else value
    ).item()
    return str(value) if isinstance(converted, int) else converted


def _from_pandas(value: Any, pandas: Any) -> Any:
    if value is pandas.NaT or value is pandas.NA:
        return None
    if isinstance(value, pandas.DataFrame):
        return _rows(value)
    if isinstance(value, pandas.Series):
        if not _has_labels(value):
            return list(value.array)
        return dict(zip(_names(value.index, "Series"), value.array, strict=True))
    if isinstance(value, pandas.Index | pandas.api.extensions.ExtensionArray):
        return list(value)
    return str(value) if isinstance(value, pandas.Period | pandas.Interval) else value


def _rows(frame: Any) -> list[dict[str, Any]]:
    """By column, since a row of mixed types would turn whole numbers into floats."""
    if _has_labels(frame) and not set(frame.index.names) <= set(frame.columns):
        frame = frame.reset_index(allow_duplicates=True)
    names = _names(frame.columns, "DataFrame")
    columns = (column.array for _, column in frame.items())
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _has_labels(table: Any) -> bool:
    """Whether its index is data, and not only the numbers of its rows."""
    return len(table.index) > 0 and (table.index.name is not None or table.index.dtype.kind not in "iu")


def _names(labels: Any, kind: str) -> list[str]:
    if labels.nlevels > 1:
        raise ParserFault(
            f"A {kind} has labels of several levels. Give each column one name, or call reset_index()."
        )
    names = [label.isoformat() if isinstance(label, date) else str(label) for label in labels]
    if len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        raise ParserFault(
            f"A {kind} has the label {twice[:80]!r} twice, so one value would be lost. Rename one."
        )
    return names
