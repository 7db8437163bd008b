"""Making a whole `Model` of an imported regressor: its inputs, their ranges and its default tolerance."""

import math
import os
import warnings
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import astuple, replace

from hhv_codegen.arrays import FLOAT32_MAX, Singles
from hhv_codegen.errors import InputError
from hhv_codegen.importers.choose_reader import read_estimator
from hhv_codegen.importers.imported_terms import ImportedTerms, name_of, unsupported
from hhv_codegen.importers.saved_files import read_saved
from hhv_codegen.model.model import Input, Model, Range, Target, widened
from hhv_codegen.model.rows import as_rows, column_names
from hhv_codegen.model.terms import Forest

_EVERY_FINITE_VALUE = (-FLOAT32_MAX, FLOAT32_MAX)
_SHARE_OF_OUTPUT_RANGE = 1 / 5000
# Two to four float32 steps of the largest output, of which rounding the result takes half a step.
_FLOAT32_FLOOR = 2.0**-22
_SAMPLES = 2000


# Some libraries, emlearn for one, set NumPy to raise on underflow for the whole process.
@np.errstate(all="ignore")
def import_model(estimator: Any, data: Any = None) -> Model:
    """The `Model` of a fitted regressor, a Booster, or the path of a saved model.

    `data` holds the training inputs, as an array, a data frame or a mapping of names to columns. Named
    columns are matched by name. Only a forest can do without it.
    """
    is_path = isinstance(estimator, str | os.PathLike)
    found = read_saved(estimator) if is_path else estimator
    if isinstance(found, Model):
        return found
    imported = found if is_path else read_estimator(estimator)
    model = model_of(imported, data)
    if hasattr(estimator, "fit"):
        _check_against(estimator, imported, model)
    return model


def model_of(imported: ImportedTerms, data: Any = None) -> Model:
    if not all(map(_is_finite, imported.terms)):
        raise unsupported(imported.description, "some of its parameters are not finite numbers")
    only_trees = all(isinstance(term, Forest) and term.slopes is None for term in imported.terms)
    if data is None and not only_trees:
        raise InputError(
            f"This model ({imported.description}) needs the range of each input, to choose its fixed-point "
            "scales. Give the training rows: --data FILE, or data=X in Python."
        )
    names, rows = _named_rows(imported, data)
    ranges = [None if rows is None else _range_of(rows[:, j], name) for j, name in enumerate(names)]
    inputs = []
    for name, trained in zip(names, ranges, strict=True):
        if trained is None and not only_trees:
            raise InputError(f"The data has no value for the input {name!r}, so its range is unknown.")
        accepted = _EVERY_FINITE_VALUE if only_trees or not trained else widened(trained, _EVERY_FINITE_VALUE)
        inputs.append(Input(name=name, accepted=accepted, trained=trained))
    model = Model(
        target=Target(name="y"),
        inputs=tuple(inputs),
        tolerance=1.0,
        accepts_missing=imported.accepts_missing and only_trees,
        description=imported.description,
        provenance={} if rows is None or None in ranges else {"input_means": _means(rows)},
        terms=imported.terms,
    )
    return replace(model, tolerance=_default_tolerance(imported, model, rows))


def _is_finite(parameter: Any) -> bool:
    if isinstance(parameter, msgspec.Struct):
        parameter = astuple(parameter)
    if isinstance(parameter, tuple):
        return all(map(_is_finite, parameter))
    return parameter is None or isinstance(parameter, str) or bool(np.isfinite(parameter).all())


def _named_rows(imported: ImportedTerms, data: Any) -> tuple[Sequence[str], Singles | None]:
    numbered = tuple(f"x{j}" for j in range(imported.input_count))
    names = imported.input_names or column_names(data) or numbered
    if data is None:
        return names, None
    rows = as_rows(data, names)
    if len(names) != imported.input_count or not len(rows):
        raise InputError(
            f"The model has {imported.input_count} inputs, so the data must be rows of {imported.input_count} "
            f"numbers. Its shape is {rows.shape}."
        )
    return names, rows


def _range_of(column: Singles, name: str) -> Range | None:
    if np.isinf(column).any():
        raise InputError(f"The data for {name!r} has a value that is infinite, or too large for a float.")
    present = column[~np.isnan(column)]
    return (float(present.min()), float(present.max())) if len(present) else None


def _means(rows: Singles) -> list[float]:
    """Rounded, so that the order of the rows does not reach the model's id."""
    return [float(f"{mean:.5g}") for mean in np.nanmean(rows.astype(np.float64), axis=0)]


def _sample(imported: ImportedTerms, model: Model) -> Singles:
    """Rows over the accepted range or, where that is every finite value, on both sides of the thresholds."""
    # The legacy generator's stream is frozen, and the tolerance that comes of it is part of the model's id.
    shares = np.random.RandomState(0).random_sample((len(model.inputs), _SAMPLES))
    columns = []
    for j, item in enumerate(model.inputs):
        low, high = item.accepted
        if item.accepted != _EVERY_FINITE_VALUE:
            columns.append(low + (high - low) * np.clip(1.2 * shares[j] - 0.1, 0, 1))
            continue
        below = imported.thresholds(j)
        sides = np.concatenate(
            [below, np.nextafter(below, np.float32(np.inf)), np.zeros(int(not len(below)))]
        )
        columns.append(sides[(shares[j] * len(sides)).astype(np.int64)])
    return np.column_stack(columns).astype(np.float32)


def _default_tolerance(imported: ImportedTerms, model: Model, rows: Singles | None) -> float:
    everywhere = model.reference(_sample(imported, model))
    seen = everywhere if rows is None else model.reference(rows[:: 1 + len(rows) // (10 * _SAMPLES)])
    seen = seen[np.isfinite(seen)]
    largest = float(np.abs(np.concatenate([everywhere, seen])).max())
    if not largest < FLOAT32_MAX:
        raise unsupported(model.description, "its predictions are too large for a float")
    floor = (largest or 1.0) * _FLOAT32_FLOOR
    # Rows that all give one answer say nothing of the output's range.
    spread = float(np.ptp(seen if len(seen) and np.ptp(seen) > floor else everywhere))
    tolerance = max(spread * _SHARE_OF_OUTPUT_RANGE, floor)
    # Two digits read well in a header, and do not depend on the order in which a machine summed.
    exponent = math.floor(math.log10(tolerance)) - 1
    return float(f"{math.floor(tolerance / 10.0**exponent)}e{exponent}")


def _check_against(estimator: Any, imported: ImportedTerms, model: Model) -> None:
    """A last defence against a setting, or a later version of a library, that the readers do not know."""
    rows = _sample(imported, model)[:200]
    has_trees = any(isinstance(term, Forest) for term in model.terms)
    with warnings.catch_warnings(action="ignore"):
        try:
            expected = np.ravel(estimator.predict(rows if has_trees else rows.astype(np.float64)))
        except ValueError:
            # The estimator insists on a data frame, or on a narrower range than was sampled.
            return
    difference = float(np.abs(model.reference(rows) - expected).max())
    # The library may sum in float32, over thousands of trees.
    if not difference <= 10 * model.tolerance + 1e-4 * np.abs(expected).max():
        raise unsupported(
            f"this {name_of(estimator)}",
            f"its own predictions differ by up to {difference:.3g} from what its parameters give",
        )
