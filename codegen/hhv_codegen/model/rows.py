"""A user's array, data frame or mapping of columns, as the rows that a device receives."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hhv_codegen.arrays import Singles
from hhv_codegen.errors import InputError


def column_names(data: Any) -> tuple[str, ...] | None:
    """None for an array, or for columns that are only numbered."""
    labels = _labels(data)
    return tuple(map(str, labels)) if any(isinstance(label, str) for label in labels) else None


def as_rows(data: Any, names: Sequence[str], among: Sequence[str] = ()) -> Singles:
    """Float32 rows with a column for each name. Named columns are matched by name, and others by position.

    Unnamed columns may also be all those of `among`, which holds the names.
    """
    labels = _labels(data)
    if present := column_names(data):
        if absent := [name for name in names if name not in present]:
            raise InputError(f"The data has no column {', '.join(map(repr, absent))}, which the model needs.")
        if repeated := [name for name in names if present.count(name) > 1]:
            raise InputError(f"The data has more than one column {', '.join(map(repr, repeated))}.")
        labels = [labels[present.index(name)] for name in names]
    try:
        with np.errstate(all="ignore"):
            if labels:
                data = np.column_stack([np.asarray(data[label], np.float32) for label in labels])
            rows = np.atleast_2d(np.asarray(data, np.float32))
    except (TypeError, ValueError) as error:
        raise InputError(f"The data must be a dense table of numbers ({error}).") from error
    if not present and rows.shape[1:] == (len(among),) and {*names} < {*among}:
        rows = rows[:, [among.index(name) for name in names]]
    if rows.ndim != 2 or rows.shape[1] != len(names):
        raise InputError(
            f"The model takes rows of {len(names)} inputs ({', '.join(names)}), not {rows.shape[-1]}."
        )
    return rows


def _labels(data: Any) -> list[Any]:
    if hasattr(data, "columns"):
        return list(data.columns)
    return list(data.keys()) if hasattr(data, "keys") else []
