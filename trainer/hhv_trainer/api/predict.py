"""A model's answer for every row of a table, on the table's own basis."""

import math
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import polars as pl

from hhv_codegen.arrays import Floats, Ints, Singles
from hhv_codegen.errors import InputError
from hhv_codegen.model.links import Label
from hhv_codegen.model.model import Model
from hhv_codegen.model.status import Status
from hhv_codegen.output_paths import require_output
from hhv_trainer.api.load import AUTO, ModelArgument, Trees, load_to_predict
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.fuel_kinds import FUELS
from hhv_trainer.chemistry.quantities import is_fuel_model
from hhv_trainer.chemistry.units import ENERGY_UNITS
from hhv_trainer.one_number import gives_one_number
from hhv_trainer.tables.analysis.on_any_basis import Analyses
from hhv_trainer.tables.analysis.trace import Traced, joined, noted
from hhv_trainer.tables.checks.faults import Fault
from hhv_trainer.tables.checks.row_faults import refusals
from hhv_trainer.tables.earlier_results import not_predictions
from hhv_trainer.tables.one_sample import Sample, table_or_sample
from hhv_trainer.tables.options import TableData, TableKeywords, TableOptions, require_choice
from hhv_trainer.tables.read_samples import ModelColumns, Samples, read_samples
from hhv_trainer.tables.result_columns import ResultBasis, net_values, ranks
from hhv_trainer.tables.write_table import require_table_format, write_table

if TYPE_CHECKING:
    from hhv_codegen.integer.program import Answers, Labels

# Gives the answers to rows, and their classes.
Device = Callable[[Singles], tuple["Answers", "Labels"]]


@dataclass(frozen=True, eq=False)
class Predictions:
    """One entry for each row of the table. A row with a negative status has NaN. Several outputs are columns."""

    model: Model
    samples: Samples
    value: Floats
    low: Floats
    high: Floats
    status: Ints
    basis: ResultBasis
    unit: str
    # The columns that were asked for beyond those above.
    extras: Mapping[str, Any]
    faults: tuple[Fault, ...]
    # What was read and assumed, in sentences.
    notes: tuple[str, ...]
    # The files that `save` must not overwrite.
    input_files: tuple[Path, ...] = ()
    # A classifier's label for each row, or None.
    classes: list[Label | None] | None = None

    def results(self) -> dict[str, Any]:
        """The new columns."""
        labels = {status.value: status.label for status in Status}
        return {
            **self._answer_columns(),
            "basis": self.basis.by_row(),
            "unit": pl.repeat(self.unit, len(self.status), eager=True),
            "status": pl.Series(self.status).replace_strict(labels),
            **{name: self._rounded(values) for name, values in self.extras.items()},
        }

    def table(self) -> list[tuple[str, Any]]:
        """The table's own columns, then the new ones. An old column that has a new one's name gives way."""
        sheet, results = self.samples.analyses.sheet, self.results()
        headers = []
        for header in sheet.headers:
            renamed = header
            while renamed in results or (renamed != header and renamed in sheet.headers):
                renamed = f"input_{renamed}"
            headers.append(renamed)
        return [*zip(headers, sheet.columns, strict=True), *results.items()]

    def save(self, path: str | Path, *, force: bool = False) -> None:
        objection = partial(not_predictions, results=self.results())
        require_output(path, objection, *self.input_files, force=force)
        write_table(path, self.table())

    def counts(self) -> dict[str, int]:
        return {status.label: count for status in Status if (count := int((self.status == status).sum()))}

    def problems(self, limit: int) -> list[tuple[int, str]]:
        """The row number and the reason for each of the first rows that have no answer."""
        rows = np.flatnonzero(self.status < Status.OK)[:limit].tolist()
        return [
            (
                int(self.samples.row_numbers[row]),
                next(item.reason(row) for item in self.faults if item.status < Status.OK and item.rows[row]),
            )
            for row in rows
        ]

    def _answer_columns(self) -> dict[str, Any]:
        if gives_one_number(self.model):
            columns = {"hhv_pred": self.value, "hhv_low": self.low, "hhv_high": self.high}
            return {name: self._rounded(values) for name, values in columns.items()}
        outputs = zip(self.model.output_names, self.value.reshape(-1, self.model.output_count).T, strict=True)
        first = {} if self.classes is None else {"class": pl.Series(self.classes, strict=False)}
        return first | {f"{name}_pred": values for name, values in outputs}

    def _rounded(self, values: Any) -> Any:
        """To a tenth of a joule per gram, which is far below any calorimeter's noise."""
        if values.dtype != np.float64 or not is_fuel_model(self.model):
            return values
        return values.round(4 + math.ceil(math.log10(ENERGY_UNITS[self.unit])))


def predict(
    model: ModelArgument,
    data: TableData | None = None,
    options: TableOptions | None = None,
    *,
    sample: Sample | None = None,
    fuel: str | None = None,
    inputs: Sequence[str] = (),
    missing: float | None = None,
    trees: Trees | None = None,
    output: str | Path | None = None,
    force: bool = False,
    output_basis: str | None = None,
    output_unit: str | None = None,
    net: bool = False,
    rank: bool = False,
    explain: bool = False,
    device: Device | None = None,
    **table: Unpack[TableKeywords],
) -> Predictions:
    """Predict each row of a file or a data frame, or one `sample`, and write the results to `output` if it is given.

    The model "auto" is the best built-in for the table's columns, and for `fuel` or the kind that they show.
    `inputs`, `missing` and `trees` are as in `load`. `device` computes the
    answers in the reference's place.
    """
    data, options = table_or_sample(data, sample), TableOptions.of(options, **table)
    files = tuple(Path(item) for item in (model, data) if isinstance(item, str | Path))
    if output:
        require_table_format(output)
        require_output(output, not_predictions, *files, force=force)
    require_choice("output basis", output_basis, BASES)
    require_choice("output unit", output_unit, ENERGY_UNITS)
    require_choice("fuel", fuel, FUELS)
    named = (
        None
        if model == AUTO
        else load_to_predict(model, data, options, inputs=inputs, missing=missing, trees=trees)
    )
    if named and fuel:
        raise InputError(f"--fuel helps to choose a model, so it goes with the model {AUTO}.")
    is_fuel = named is None or is_fuel_model(named)
    if not is_fuel and (output_basis or output_unit or net or rank):
        raise InputError(
            "This is no model of heating values, so it has no other basis or unit, net value or rank."
        )

    also = partial(_read_for_extras, net=net, rank=rank)
    samples = read_samples(
        named, data, options, lab="ignored", output_basis=output_basis, fuel=fuel, also=also
    )
    model = samples.checked.selection.model
    status, value, low, high, positions, faults = _answers(model, samples, device)
    unit = output_unit or _unit(model)
    per_unit = ENERGY_UNITS[unit] if is_fuel else 1.0
    factor = np.where(status < Status.OK, np.nan, samples.basis.factor.value / per_unit)

    analyses = samples.analyses
    extras: dict[str, Traced[Any]] = {}
    if net:
        in_megajoules, estimated = net_values(analyses, value * factor * per_unit, samples.basis, model.fuel)
        extras["net_pred"] = Traced(in_megajoules.value / per_unit, in_megajoules.trace)
        if estimated.any():
            marks = pl.Series(["", "measured", "estimated"])
            extras["net_hydrogen"] = Traced(marks.gather(np.isfinite(in_megajoules.value) * (1 + estimated)))
    if rank:
        extras["astm_rank"] = ranks(analyses, np.where(status < Status.OK, np.nan, value), model.target.basis)
    if explain:
        extras |= _effects(model, samples, factor)
    trace = samples.checked.trace | joined(column.trace for column in extras.values())
    predictions = Predictions(
        model=model,
        samples=samples,
        value=(value.T * factor).T,
        low=(low.T * factor).T,
        high=(high.T * factor).T,
        status=status,
        basis=samples.basis,
        unit=unit,
        extras={name: copy(column.value) for name, column in extras.items()},
        faults=faults,
        notes=tuple(analyses.reading.describe(trace)),
        input_files=files,
        classes=_labels(model, positions, status),
    )
    if output:
        predictions.save(output, force=force)
    return predictions


def _read_for_extras(analyses: Analyses, selected: ModelColumns, net: bool, rank: bool) -> None:
    unknown = np.full(len(analyses.sheet), np.nan)
    if net:
        net_values(analyses, unknown, selected.result_basis, selected.model.fuel)
    if rank:
        ranks(analyses, unknown, selected.model.target.basis)


def _answers(
    model: Model, samples: Samples, device: Device | None
) -> tuple[Ints, Floats, Floats, Floats, Ints | None, tuple[Fault, ...]]:
    """Each row's status, value and interval on the model's basis, its class's position, and why some have none."""
    checked, rows = samples.checked, model.rows(samples.x)
    if device:
        (status, value, low, high), classes = device(rows)
        positions = None
        if model.classes:
            status, positions = classes.status, (classes.label[:, None] == model.classes.codes).argmax(axis=1)
        return (
            # The table's other columns may flag a fuel that the device's inputs do not.
            np.where(checked.usable & (status != Status.OK), status, checked.status),
            value.astype(np.float64),
            low.astype(np.float64),
            high.astype(np.float64),
            positions,
            (*checked.faults, *refusals(model, samples.x, status)),
        )
    reference = model.reference(rows)
    half_width = model.half_width(rows)
    below, above = (reference.T - half_width).T, (reference.T + half_width).T
    positions = model.classify(rows) if model.classes else None
    return checked.status.copy(), reference, below, above, positions, checked.faults


def _unit(model: Model) -> str:
    """Outputs whose units differ have them listed, in order."""
    units = [item.unit for item in model.outputs] or [model.target.unit]
    return units[0] if len(set(units)) == 1 else ", ".join(units)


def _labels(model: Model, positions: Ints | None, status: Ints) -> list[Label | None] | None:
    if model.classes is None or positions is None:
        return None
    labels = model.classes.labels
    return [labels[at] if usable else None for at, usable in zip(positions, status >= Status.OK, strict=True)]


def _effects(model: Model, samples: Samples, factor: Floats) -> dict[str, Traced[Floats]]:
    from hhv_trainer.explanation import explain

    explanation = explain(model, samples.x)
    effects = zip(model.input_names, explanation.contributions.T, strict=True)
    return {"baseline": Traced(explanation.baseline * factor, noted(explanation.note))} | {
        f"effect_{name}": Traced(effect * factor) for name, effect in effects
    }
