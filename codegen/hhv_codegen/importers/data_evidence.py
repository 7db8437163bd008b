"""What a model's trees show of the data that it was fitted to: its columns' order, and its missing values."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from hhv_codegen.arrays import Floats, Ints, Singles
from hhv_codegen.errors import InputError
from hhv_codegen.importers.fold_steps import fold_steps
from hhv_codegen.importers.imported_terms import ImportedTerms
from hhv_codegen.importers.training_rows import TrainingRows, numbered
from hhv_codegen.model.terms import LEAF, Forest

_MAX_ROWS = 20_000
# Of the thresholds, the share that may lie outside their input's values: those that only set gaps apart.
_STRAY_SHARE = 0.03
# One reading of the data fits clearly better than another if it misplaces at most this share as many rows.
CLEARLY = 0.8
# The same for new rows, which need not be spread as the training rows were.
BEYOND_DOUBT = 0.4


def without_target(imported: ImportedTerms, columns: Mapping[str, Floats]) -> list[str] | None:
    """The inputs' columns in a table that has one more, if the thresholds tell which that is."""
    folded = fold_steps(imported, TrainingRows.none(numbered(imported.input_count), np.float32))
    thresholds = [folded.thresholds(j) for j in range(imported.input_count)]
    fitting = [
        names
        for names in ([name for name in columns if name != target] for target in columns)
        if len(names) == imported.input_count
        and all(
            _outside(own, columns[name]) <= len(own) / 4 for own, name in zip(thresholds, names, strict=True)
        )
    ]
    return fitting[0] if len(fitting) == 1 else None


def require_order(imported: ImportedTerms, names: Sequence[str], x: Singles, share: float) -> None:
    """Stop if the columns, which were taken by position, clearly fit the thresholds in another order."""
    thresholds = [np.unique(imported.thresholds(j)) for j in range(imported.input_count)]
    total = sum(map(len, thresholds))
    for count_misses in (_outside, _unmatched):
        given = sum(map(count_misses, thresholds, x.T))
        if given < 3:
            continue
        columns = [np.unique(column) for column in x[:_MAX_ROWS].T]
        misses = np.array([[count_misses(own, column) for column in columns] for own in thresholds])
        if misses.min(axis=1).sum() > _STRAY_SHARE * total:
            continue
        from scipy.optimize import linear_sum_assignment

        # Among equals, a column stays where it is.
        inputs, order = linear_sum_assignment(misses - np.eye(len(misses)) / (2 * len(misses)))
        best = misses[inputs, order].sum()
        # Among many like columns some order fits a few rows' ranges by luck, but it does not fill more leaves.
        fits = best <= _STRAY_SHARE * total and misses.trace() >= 3 * best + 3
        if fits and _empty_leaves(imported, x[:, order]) <= share * _empty_leaves(imported, x):
            raise InputError(
                f"The data's columns ({', '.join(names)}) are not in the order that the model was fitted to: "
                f"{misses.trace()} of its {total} thresholds do not fit them. They fit the order "
                f"--inputs {','.join(names[column] for column in order)}. In Python, reorder `data`."
            )


def _empty_leaves(imported: ImportedTerms, x: Singles) -> int:
    rows = x[:_MAX_ROWS].astype(np.float64)
    forests = (term for term in imported.terms if isinstance(term, Forest))
    return sum(int((term.feature == LEAF).sum()) - len(np.unique(term.leaves(rows))) for term in forests)


def _outside(thresholds: Singles, column: Floats | Singles) -> int:
    """A threshold lies among the values that it was fitted to."""
    low, high = np.array([np.fmin.reduce(column), np.fmax.reduce(column)], np.float64)
    return int((~((low <= thresholds) & (thresholds < high))).sum())


def _unmatched(thresholds: Singles, column: Floats | Singles) -> int:
    """XGBoost's thresholds are values of the data, which tells apart columns of the same range."""
    return int((~np.isin(np.nextafter(thresholds, np.float32(np.inf)), column)).sum())


def require_no_sentinel(coverage: Forest, names: Sequence[str], x: Singles, share: float) -> None:
    """Stop if a value of the data may have stood for a missing one when the model was fitted.

    The trees record how many training rows reached each leaf, so the data is sent down them both ways.
    """
    rows = x[:: 1 + len(x) // _MAX_ROWS].astype(np.float64)
    plain = None
    for value, suspicious in _candidates(coverage, rows):
        plain = coverage.leaves(rows) if plain is None else plain
        gapped = coverage.leaves(np.where(rows == value, np.nan, rows))
        if (gapped == plain).all():
            continue
        as_number, as_gap = _misplaced(coverage, plain), _misplaced(coverage, gapped)
        if as_gap < share * as_number or (suspicious and not as_number < CLEARLY * as_gap):
            columns = [name for name, column in zip(names, rows.T, strict=True) if (column == value).any()]
            text = np.format_float_positional(np.float32(value), trim="-")
            raise InputError(
                f"The data holds {text} (in {', '.join(columns[:5])}), and the model seems to have been fitted "
                f"with that standing for a missing value{', as in a sparse matrix' if not value else ''}, which "
                f"it does not record. If so, give --missing {text}, or missing={text} in Python. If it is a "
                "number like any other, give --missing nan."
            )


def _candidates(coverage: Forest, rows: Floats) -> Iterator[tuple[float, bool]]:
    """Values that may be sentinels, and whether more than the leaves' counts suggests it."""
    found: dict[float, bool] = {}
    for j, column in enumerate(rows.T):
        values, counts = np.unique(column[np.isfinite(column)], return_counts=True)
        # Trees that met no gap send NaN the same way at every split.
        met_gaps = len(set(coverage.missing_left[coverage.feature == j])) > 1 and not np.isnan(column).any()
        for end, rest in ((0, values[1:]), (-1, values[:-1])) if len(values) > 3 else ():
            apart = np.abs(rest - values[end]).min()
            nines = set(f"{abs(values[end]):g}") <= set("9.") and abs(values[end]) >= 99
            if apart > np.ptp(rest) or (nines and apart > 5 * np.median(np.diff(rest))):
                found[values[end]] = found.get(values[end], False) or met_gaps or nines
        for value in (0.0, -1.0, *values[:1][counts[:1] > 2], *values[-1:][counts[-1:] > 2]):
            if value in values:
                found.setdefault(value, False)
    # Each costs a walk of the trees, so those that the table holds most often come first.
    ranked = sorted(found, key=lambda value: (not found[value], -(rows == value).sum()))
    yield from ((float(value), found[value]) for value in ranked[:8])


def _misplaced(coverage: Forest, leaves: Ints) -> float:
    shares = np.bincount(leaves.ravel(), minlength=len(coverage.value)) / len(leaves)
    return float(np.abs(shares - coverage.value).sum())
