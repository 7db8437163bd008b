"""Holding a model against new calorimeter results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import numpy as np

from hhv_codegen.errors import InputError
from hhv_trainer.api.load import ModelArgument, Trees, load_to_predict
from hhv_trainer.checking.left_out import too_many_left_out
from hhv_trainer.checking.result import Check
from hhv_trainer.checking.rmse_limit import RmseLimit
from hhv_trainer.chemistry.quantities import is_fuel_model
from hhv_trainer.evaluation.seen_rows import seen_rows
from hhv_trainer.one_number import require_one_number
from hhv_trainer.report import require_report_path, write_check_report
from hhv_trainer.tables.checks.findings import summarise
from hhv_trainer.tables.checks.row_faults import moisture_of, shown_unit
from hhv_trainer.tables.options import TableData, TableKeywords, TableOptions
from hhv_trainer.tables.read_samples import read_samples
from hhv_trainer.tables.rows.dates import read_dates
from hhv_trainer.tables.rows.descriptions import columns_for, filled_names, row_labels, sample_column
from hhv_trainer.tables.rows.groups import Evidence, Names, group_rows


def check(
    model: ModelArgument,
    data: TableData,
    options: TableOptions | None = None,
    *,
    inputs: Sequence[str] = (),
    missing: float | None = None,
    trees: Trees | None = None,
    report: str | Path | None = None,
    force: bool = False,
    max_rmse: float | str | None = None,
    **table: Unpack[TableKeywords],
) -> Check:
    """Compare the model with the measured values in a file or a data frame. `report` is an HTML file.

    `max_rmse` is in the model's unit unless it names one, as "60kcal/kg" does.
    `inputs`, `missing` and `trees` are as in `load`.
    """
    options = TableOptions.of(options, **table)
    if report:
        require_report_path(report, data, model, force=force)
    model = load_to_predict(model, data, options, inputs=inputs, missing=missing, trees=trees)
    require_one_number(model, "A check against measured values")
    limit = None if max_rmse is None else RmseLimit.of(max_rmse, model.target.unit)
    samples = read_samples(model, data, options, lab="needed")
    source, findings, counted = samples.analyses.sheet.source, samples.checked.findings, samples.counted
    if samples.lab is None or not counted.any():
        raise InputError("\n".join([f"No row of {source} can be compared.", *summarise(findings, 3)[:4]]))
    (basis,), factor = samples.basis.rows, samples.basis.factor.value[counted]
    sheet, is_fuel = samples.analyses.sheet, is_fuel_model(model)
    moisture, dates = moisture_of(samples.analyses) if is_fuel else None, read_dates(sheet)
    index = sample_column(sheet)
    names = None if index is None else Names(sheet.headers[index], filled_names(sheet, index).filter(counted))
    undated = [f"There is no breakdown by month: {dates.problem}."] if dates and dates.problem else []
    sources = [
        (sheet.headers[at], filled_names(sheet, at).filter(counted).to_list())
        for at in columns_for("source", sheet)
    ]
    result = Check(
        model=model,
        source=source,
        unit=model.target.unit,
        basis=basis,
        row_numbers=samples.row_numbers[counted],
        x=samples.x[counted],
        lab=samples.lab[counted] * factor,
        predicted=model.reference(samples.x[counted]) * factor,
        status=samples.checked.status[counted],
        factor=factor,
        notes=(*samples.notes, *undated),
        findings=findings,
        labels=row_labels(sheet, counted),
        shown=shown_unit(samples.analyses, model),
        seen=seen_rows(model, samples.x[counted], samples.lab[counted]),
        samples=group_rows(
            Evidence(
                x=np.nan_to_num(samples.x[counted]),
                y=samples.lab[counted],
                is_fuel=is_fuel,
                samples=names,
                asked=None,
                sources=None,
            )
        ).numbers,
        moisture=None if moisture is None else moisture[counted],
        sources=next((item for item in sources if 1 < len(set(item[1])) < counted.sum()), None),
        days=dates.days[counted] if dates and not dates.problem else None,
        too_many_left_out=too_many_left_out(samples, bool(limit)),
        limit=limit,
    )
    if report:
        write_check_report(result, report)
    return result
