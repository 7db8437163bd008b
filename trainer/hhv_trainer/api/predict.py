"""A model's answer for every row of a table, on the table's own basis."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from hhv_codegen.arrays import Floats, Ints, Singles
from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Model
from hhv_codegen.model.status import Status
from hhv_trainer.api.load import load
from hhv_trainer.chemistry.bases import BASES
from hhv_trainer.chemistry.quantities import is_fuel_model
from hhv_trainer.chemistry.units import ENERGY_UNITS
from hhv_trainer.tables.checks import rows as row_checks
from hhv_trainer.tables.checks.faults import Fault, statuses
from hhv_trainer.tables.options import NO_OPTIONS, TableData, TableOptions, require_choice
from hhv_trainer.tables.read_samples import Samples, read_samples
from hhv_trainer.tables.result_columns import ResultBasis, net_values, ranks, result_basis
from hhv_trainer.tables.write_table import refuse_overwrite, write_table

if TYPE_CHECKING:
    from hhv_codegen.integer.program import Answers


@dataclass(frozen=True, eq=False)
class Predictions:
    """One entry for each row of the table. A row with a negative status has NaN."""

    model: Model
    samples: Samples
    value: Floats
    low: Floats
    high: Floats
    status: Ints
    basis: ResultBasis
    unit: str
    # The columns that were asked for beyond those above.
    extras: dict[str, Any]
    faults: list[Fault]
    # The files that `save` must not overwrite.
    inputs: tuple[Path, ...] = ()

    def results(self) -> dict[str, Any]:
        """The new columns."""
        labels = {status.value: status.label for status in Status}
        return {
            "hhv_pred": self._rounded(self.value),
            "hhv_low": self._rounded(self.low),
            "hhv_high": self._rounded(self.high),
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

    def save(self, path: str | Path) -> None:
        refuse_overwrite(path, *self.inputs)
        write_table(path, self.table())

    def counts(self) -> dict[str, int]:
        return {status.label: count for status in Status if (count := int((self.status == status).sum()))}

    def problems(self, most: int) -> list[tuple[int, str]]:
        """The row number and the reason for each of the first rows that have no answer."""
        rows = np.flatnonzero(self.status < Status.OK)[:most].tolist()
        return [
            (
                int(self.samples.row_numbers[row]),
                next(item.reason(row) for item in self.faults if item.rows[row]),
            )
            for row in rows
        ]

    def _rounded(self, values: Any) -> Any:
        """To a tenth of a joule per gram, which is far below any calorimeter's noise."""
        if values.dtype != np.float64 or not is_fuel_model(self.model):
            return values
        return values.round(4 + math.ceil(math.log10(ENERGY_UNITS[self.unit])))


def refusals(model: Model, x: Floats, status: Ints) -> list[Fault]:
    """The rows that the model itself, or a device that runs it, gave no answer for."""

    def reason(row: int) -> str:
        for item, value in zip(model.inputs, x[row], strict=True):
            low, high = item.accepted
            if value < low or value > high:
                stated = " ".join(filter(None, [f"{value:g}", item.unit, BASES.get(model.target.basis)]))
                return f"{item.name} is {stated}, and the model accepts {low:.4g} to {high:.4g}"
        return Status(status[row]).meaning

    return [
        Fault(status == code, reason, code) for code in Status if code < Status.OK and (status == code).any()
    ]


def predict(
    model: Model | str | Path,
    data: TableData,
    options: TableOptions = NO_OPTIONS,
    *,
    output_basis: str | None = None,
    output_unit: str | None = None,
    net: bool = False,
    rank: bool = False,
    explain: bool = False,
    device: Callable[[Singles], "Answers"] | None = None,
) -> Predictions:
    """Predict each row of a file or a data frame. `device` computes the answers in the reference's place."""
    files = tuple(Path(item) for item in (model, data) if isinstance(item, str | Path))
    model = model if isinstance(model, Model) else load(model)
    require_choice("output basis", output_basis, BASES)
    require_choice("output unit", output_unit, ENERGY_UNITS)
    is_fuel = is_fuel_model(model)
    if not is_fuel and (output_basis or output_unit or net or rank):
        raise InputError(
            "This is no model of heating values, so it has no other basis or unit, net value or rank."
        )

    samples = read_samples(model, data, options, with_lab=False)
    analyses = samples.analyses
    faults = list(row_checks.value_faults(analyses, samples.inputs, gaps_allowed=model.accepts_missing))
    if is_fuel:
        faults += row_checks.closure_faults(
            analyses, model.input_names, model.target.basis, list_unused=False
        )
    basis = result_basis(analyses, model, output_basis)
    unit = output_unit or model.target.unit
    per_unit = ENERGY_UNITS[unit] if is_fuel else 1.0

    status, value, low, high = _answers(model, model.rows(samples.x), device)
    faults = [
        item
        for item in (*faults, *refusals(model, samples.x, status), basis.fault())
        if item.status != Status.OK
    ]
    refused = statuses(faults, len(status))
    status = np.where(refused < Status.OK, refused, status)
    factor = np.where(status < Status.OK, np.nan, basis.factor / per_unit)

    extras: dict[str, Any] = {}
    if net:
        extras["net_pred"] = net_values(analyses, value * factor * per_unit, basis) / per_unit
    if rank:
        extras["astm_rank"] = ranks(analyses, np.where(status < Status.OK, np.nan, value), model.target.basis)
    if explain:
        extras |= _effects(model, samples, factor)
    return Predictions(
        model,
        samples,
        value * factor,
        low * factor,
        high * factor,
        status,
        basis,
        unit,
        extras,
        faults,
        files,
    )


def _answers(
    model: Model, rows: Singles, device: Callable[[Singles], "Answers"] | None
) -> tuple[Ints, Floats, Floats, Floats]:
    if device:
        status, value, low, high = device(rows)
        return status, value.astype(np.float64), low.astype(np.float64), high.astype(np.float64)
    reference = model.reference(rows)
    half_width = model.interval.half_width if model.interval else np.nan
    return model.status(rows), reference, reference - half_width, reference + half_width


def _effects(model: Model, samples: Samples, factor: Floats) -> dict[str, Floats]:
    from hhv_trainer.explanation import explain

    explanation = explain(model, samples.x)
    samples.analyses.reported.note(explanation.note)
    effects = zip(model.input_names, explanation.contributions.T, strict=True)
    return {"baseline": explanation.baseline * factor} | {
        f"effect_{name}": effect * factor for name, effect in effects
    }
