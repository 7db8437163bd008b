"""Making a whole `Model` of an imported one: its inputs, their ranges and its default tolerance."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import astuple

from hhv_codegen.arrays import FLOAT32_MAX, Singles
from hhv_codegen.errors import InputError
from hhv_codegen.fixed_point.input_types import InputTypeName, find_input_type
from hhv_codegen.importers import statsmodels_models
from hhv_codegen.importers.choose_reader import library_of, read_estimator
from hhv_codegen.importers.data_evidence import BEYOND_DOUBT, CLEARLY, require_no_sentinel, require_order
from hhv_codegen.importers.fold_steps import fold_steps, gap_rules
from hhv_codegen.importers.imported_terms import ImportedTerms, unsupported
from hhv_codegen.importers.own_answers import OwnAnswers, answers_to_data, answers_to_probes
from hhv_codegen.importers.saved_files import read_saved
from hhv_codegen.importers.steps import Columns, affine_step
from hhv_codegen.importers.training_rows import TrainingRows, numbered
from hhv_codegen.importers.xgboost.documents import Trees
from hhv_codegen.integer.default_tolerance import with_default_tolerance
from hhv_codegen.model.model import Input, Model, Output, Range, Target, widened
from hhv_codegen.model.rows import column_names
from hhv_codegen.model.shapes import first_fault
from hhv_codegen.model.terms import Forest

_EVERY_FINITE_VALUE = (-FLOAT32_MAX, FLOAT32_MAX)
_SAMPLES = 2000
_PROBES = 200


class Import(NamedTuple):
    model: Model
    # What the user's object gives for the data. A file has none.
    own_answers: OwnAnswers | None


def import_model(
    estimator: Any,
    data: Any = None,
    *,
    missing: float | None = None,
    trees: Trees | None = None,
    output_unit: str | None = None,
) -> Model:
    """The `Model` of a fitted estimator, a Booster, or the path of a saved model.

    `data` holds the training inputs, as an array, a data frame or a mapping of names to columns. Named
    columns are matched by name. Only a forest can do without it. The keywords are those of `export`.
    """
    model, own = import_with_answers(estimator, data, missing=missing, trees=trees, output_unit=output_unit)
    if own:
        own.hold(model.reference(own.singles), model.tolerance)
    return model


# Some libraries, emlearn for one, set NumPy to raise on underflow for the whole process.
@np.errstate(all="ignore")
def import_with_answers(
    estimator: Any,
    data: Any,
    *,
    missing: float | None,
    trees: Trees | None,
    output_unit: str | None,
    input_type: InputTypeName = "float",
) -> Import:
    if isinstance(estimator, Model | str | os.PathLike):
        found = estimator if isinstance(estimator, Model) else read_saved(os.fspath(estimator), trees)
        if not isinstance(found, Model):
            found = model_of_file(
                found, data, missing=missing, output_unit=output_unit, input_type=input_type
            )
        elif missing is not None or output_unit not in (None, found.target.unit):
            raise InputError(
                "missing= and output_unit= are for another library's model. This one records its own."
            )
        elif data is not None and input_type != "float":
            _require_type(TrainingRows.of(data, found.input_names, len(found.inputs)), found, input_type)
        return Import(found, None)
    if trees:
        raise InputError(
            "trees= is for a saved file. An object is exported with the trees that its predict uses."
        )
    imported = read_estimator(estimator)
    if library_of(estimator) == "statsmodels":
        data = statsmodels_models.without_constant(estimator, data)
    imported = _without_dropped_text(imported, data)
    rows = _rows(imported, data, np.float32 if _was_fitted_to_singles(estimator) else np.float64)
    model, folded = _built(imported, rows, data, missing, output_unit)
    _require_type(rows, model, input_type)
    if not library_of(estimator):
        return Import(model, None)
    # A last defence against a setting, or a later version of a library, that the readers do not know.
    probes = _sample(folded, model)[:_PROBES]
    if missing is not None:
        probes = probes[(probes != np.float32(missing)).all(axis=1)]
    probes[::4] = np.where(
        np.eye(len(model.inputs))[np.arange(len(probes[::4])) % len(model.inputs)], np.nan, probes[::4]
    )
    if not imported.has_categories and (probed := answers_to_probes(estimator, model, rows, probes)):
        probed.hold(model.reference(probed.singles), 10 * model.tolerance + probed.input_rounding())
    return Import(model, None if data is None else answers_to_data(estimator, model, rows, data, missing))


@np.errstate(all="ignore")
def model_of_file(
    imported: ImportedTerms,
    data: Any,
    *,
    missing: float | None = None,
    output_unit: str | None = None,
    input_type: InputTypeName = "float",
) -> Model:
    """Of what `read_saved` found."""
    rows = _rows(imported, data, np.float64)
    model, _ = _built(imported, rows, data, missing, output_unit)
    _require_type(rows, model, input_type)
    return model


@np.errstate(all="ignore")
def model_without_ranges(imported: ImportedTerms, data: Any, missing: float | None) -> Model:
    """A model that can predict, but perhaps not be compiled. `data` is only checked against its trees."""
    imported = imported if missing is None else imported.with_missing(missing)
    no_rows = _rows(imported, None, np.float64)
    folded = fold_steps(imported, no_rows)
    # New rows are weaker evidence than the training rows, so names that the user gave are believed.
    _check_data(
        replace(imported, names_are_own=True), folded, _rows(imported, data, np.float64), data, BEYOND_DOUBT
    )
    return _model(folded, no_rows, *gap_rules(imported), "", needs_ranges=False)


def model_of(imported: ImportedTerms, data: Any = None) -> Model:
    """Of terms that take float32 inputs as they are."""
    return _model(imported, _rows(imported, data, np.float32), {}, {}, "")


def _require_type(rows: TrainingRows, model: Model, name: InputTypeName) -> None:
    """A gap in the data passes where the type has a number that marks one."""
    input_type = find_input_type(name)
    for item, column in zip(model.inputs, rows.exact.T, strict=True):
        has_mark = item.missing and input_type.holds(np.ceil(item.missing)).any()
        input_type.require(item.name, column[~np.isnan(column)] if has_mark else column)


def _rows(imported: ImportedTerms, data: Any, kind_without_data: type) -> TrainingRows:
    if data is None:
        return TrainingRows.none(imported.input_names or numbered(imported.input_count), kind_without_data)
    return TrainingRows.of(data, imported.input_names, imported.input_count)


def _without_dropped_text(imported: ImportedTerms, data: Any) -> ImportedTerms:
    """A frame may hold columns, such as an id, that a pipeline drops. Those that are no numbers are no inputs."""
    names, present = imported.input_names or (), column_names(data) or ()
    dropped = [j for j in imported.unused_inputs if names and names[j] in present]
    text = [j for j in dropped if np.asarray(data[names[j]]).dtype.kind not in "biuf"]
    if not text:
        return imported
    kept = [j for j in range(len(names)) if j not in text]

    def run(columns: Columns) -> Columns:
        return [columns[kept.index(j) if j in kept else 0] for j in range(len(names))]

    widening = affine_step("", np.eye(len(names))[kept], 0.0, run)
    return replace(imported.behind(widening), input_names=tuple(names[j] for j in kept))


def _was_fitted_to_singles(estimator: Any) -> bool:
    """Most scalers keep their numbers in the type of their data."""
    while hasattr(estimator, "steps"):
        estimator = estimator.steps[0][1]
    kept = (getattr(estimator, name, None) for name in ("data_min_", "max_abs_", "center_"))
    return any(getattr(numbers, "dtype", None) == np.float32 for numbers in kept)


def _built(
    imported: ImportedTerms,
    rows: TrainingRows,
    data: Any,
    missing: float | None,
    output_unit: str | None,
) -> tuple[Model, ImportedTerms]:
    if missing is None and hasattr(data, "toarray") and imported.coverage:
        # XGBoost takes what a sparse matrix leaves out for missing.
        missing = 0.0
    if missing is not None:
        imported = imported.with_missing(missing)
    folded = fold_steps(imported, rows)
    _check_data(imported, folded, rows, data, CLEARLY)
    fills, marks = gap_rules(imported)
    for j in imported.unused_inputs:
        # A gap in an input that is dropped is no reason to refuse a row.
        if 0 < np.isnan(rows.singles[:, j]).sum() < len(rows.singles):
            fills.setdefault(j, float(np.nanmin(rows.singles[:, j])))
    return _model(folded, rows, fills, marks, output_unit or ""), folded


def _check_data(
    imported: ImportedTerms, folded: ImportedTerms, rows: TrainingRows, data: Any, share: float
) -> None:
    if data is None:
        return
    if not (column_names(data) and imported.input_names and imported.names_are_own):
        require_order(folded, rows.names, rows.singles, share)
    if imported.coverage:
        require_no_sentinel(imported.coverage, rows.names, rows.singles, share)


def _model(
    imported: ImportedTerms,
    rows: TrainingRows,
    fills: Mapping[int, float],
    missing: Mapping[int, Range],
    unit: str,
    needs_ranges: bool = True,
) -> Model:
    if not all(map(_is_finite, imported.terms)):
        raise unsupported(imported.description, "some of its parameters are not finite numbers")
    only_trees = all(isinstance(term, Forest) and term.slopes is None for term in imported.terms)
    x = rows.singles.copy()
    if needs_ranges and not only_trees and not len(x):
        raise InputError(
            f"This model ({imported.description}) needs the range of each input, to choose its fixed-point "
            "scales. Give the training rows: --data FILE, or data=X in Python."
        )
    accepts_missing, inputs = imported.accepts_missing and only_trees, []
    for j, name in enumerate(rows.names):
        column, fill = x[:, j], fills.get(j)
        if j in missing:
            column[(np.float32(missing[j][0]) <= column) & (column <= np.float32(missing[j][1]))] = np.nan
        complete = len(x) > 0 and not np.isnan(column).any() and (accepts_missing or fill is not None)
        if fill is not None:
            column[np.isnan(column)] = fill
        trained = _range_of(column, name)
        if trained is None and len(x) and not only_trees:
            raise InputError(f"The data has no value for the input {name!r}, so its range is unknown.")
        accepted = imported.possible.get(j, _EVERY_FINITE_VALUE)
        if trained and not only_trees:
            accepted = widened(trained, accepted)
        if fill is not None:
            accepted = min(accepted[0], fill), max(accepted[1], fill)
        inputs.append(
            Input(
                name=name,
                accepted=accepted,
                trained=trained,
                fill=fill,
                missing=missing.get(j),
                complete=complete,
            )
        )
    outputs = _outputs(imported, unit)
    model = Model(
        target=Target(name="y", unit="" if outputs and "," in unit else unit),
        inputs=tuple(inputs),
        outputs=outputs,
        link=imported.link,
        classes=imported.classes,
        tolerance=1.0,
        accepts_missing=accepts_missing,
        description=imported.description,
        provenance={"input_means": _means(x)} if all(item.trained for item in inputs) else {},
        terms=imported.terms,
    )
    if fault := first_fault(model):
        raise unsupported(imported.description, fault)
    if not only_trees and not len(x):
        return model
    seen = rows.singles[:: 1 + len(x) // (10 * _SAMPLES)] if len(x) else None
    return with_default_tolerance(model, _sample(imported, model), seen)


def _outputs(imported: ImportedTerms, unit: str) -> tuple[Output, ...]:
    """Several outputs take one unit for all, or one each with commas between."""
    classes, count = imported.classes, imported.sum_count
    if classes and unit:
        raise InputError("A classifier's outputs have no unit, so --output-unit does not apply.")
    if classes and classes.votes:
        return tuple(Output(name=f"{classes.names[a]} against {classes.names[b]}") for a, b in classes.pairs)
    if classes and (count > 1 or imported.link.function == "logistic"):
        return tuple(Output(name=name) for name in classes.names)
    if count == 1:
        return ()
    units = [part.strip() for part in unit.split(",")]
    if len(units) not in (1, count):
        raise InputError(
            f"The model has {count} outputs, so --output-unit takes one unit or {count}, not {unit!r}."
        )
    return tuple(Output(name=f"y{k}", unit=units[k % len(units)]) for k in range(count))


def _is_finite(parameter: Any) -> bool:
    if isinstance(parameter, msgspec.Struct):
        parameter = astuple(parameter)
    if isinstance(parameter, tuple):
        return all(map(_is_finite, parameter))
    return parameter is None or isinstance(parameter, str) or bool(np.isfinite(parameter).all())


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
