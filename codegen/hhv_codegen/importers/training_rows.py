"""The user's `data`, in the types in which they gave it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hhv_codegen.arrays import Floats, Singles
from hhv_codegen.errors import InputError
from hhv_codegen.model.rows import as_rows, column_names


@dataclass(frozen=True, eq=False)
class TrainingRows:
    names: tuple[str, ...]
    # As a device receives them, and as they were given.
    singles: Singles
    exact: Floats
    # For each input: float32 where a library would compute in that, and otherwise float64.
    types: tuple[type, ...]

    @staticmethod
    def none(names: Sequence[str], kind: type) -> "TrainingRows":
        empty = np.empty((0, len(names)))
        return TrainingRows(tuple(names), empty.astype(np.float32), empty, (kind,) * len(names))

    @staticmethod
    def of(data: Any, input_names: Sequence[str] | None, input_count: int) -> "TrainingRows":
        """Named columns are matched by name."""
        if hasattr(data, "toarray"):
            data = data.toarray()
        elif input_count == 1 and not column_names(data) and getattr(data, "ndim", 2) == 1:
            data = np.asarray(data)[:, None]
        names = tuple(input_names or column_names(data) or numbered(input_count))
        # LightGBM writes the spaces in a name as underscores.
        present = column_names(data) or ()
        spaced = {name.replace(" ", "_"): name for name in present}
        names = tuple(name if name in present else spaced.get(name, name) for name in names)
        singles = as_rows(data, names)
        if len(names) != input_count or not len(singles):
            raise InputError(
                f"The model has {input_count} inputs, so the data must be rows of {input_count} numbers. "
                f"Its shape is {singles.shape}."
            )
        if labels := labels_of(data, names):
            columns = [np.asarray(data[label]) for label in labels]
        else:
            columns = list(np.atleast_2d(np.asarray(data)).T)
        kinds = [column.dtype if column.dtype.kind in "biuf" else np.dtype(float) for column in columns]
        all_single = np.result_type(*set(kinds)) == np.float32
        types = tuple(np.float32 if all_single or kind == np.float32 else np.float64 for kind in kinds)
        return TrainingRows(names, singles, np.column_stack(columns).astype(np.float64), types)

    @np.errstate(all="ignore")
    def stands_for(self, x: Singles, fills: Mapping[int, float] | None = None) -> Floats:
        """The value that each float32 input means: the one in the data that rounds to it, or else the shortest decimal.

        An input's fill means a gap, unless the data holds that value too.
        """
        values = x.astype(np.float64)
        for j, (singles, exact) in enumerate(self._distinct):
            asked, places = np.unique(x[:, j], return_inverse=True)
            meant = asked.astype(np.float64 if self._holds_singles[j] else str).astype(np.float64)
            if fills and j in fills:
                meant[asked == np.float32(fills[j])] = np.nan
            if len(singles):
                nearest = np.minimum(np.searchsorted(singles, asked), len(singles) - 1)
                meant = np.where(singles[nearest] == asked, exact[nearest], meant)
            values[:, j] = meant[places]
        return values

    @cached_property
    def _holds_singles(self) -> list[bool]:
        """Float32 values may have been widened. Whole numbers are float32 values too, but also short decimals."""
        return [
            kind is np.float32
            or (
                np.array_equal(singles, exact, equal_nan=True)
                and not np.array_equal(
                    singles[:1000].astype(str).astype(np.float64), exact[:1000], equal_nan=True
                )
            )
            for kind, (singles, exact) in zip(self.types, self._distinct, strict=True)
        ]

    @cached_property
    def _distinct(self) -> list[tuple[Singles, Floats]]:
        found = [np.unique(column, return_index=True) for column in self.singles.T]
        return [(values, self.exact[rows, j]) for j, (values, rows) in enumerate(found)]


def numbered(input_count: int) -> tuple[str, ...]:
    return tuple(f"x{j}" for j in range(input_count))


def labels_of(data: Any, names: Sequence[str]) -> list[Any]:
    """The keys of the inputs' columns in a data frame or a mapping, in order. An array has none."""
    labels = list(data.columns if hasattr(data, "columns") else data.keys() if hasattr(data, "keys") else ())
    present = column_names(data)
    return [labels[present.index(name)] for name in names] if present else labels
