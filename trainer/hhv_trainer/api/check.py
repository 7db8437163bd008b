"""Holding a model against new calorimeter results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from hhv_codegen.errors import InputError
from hhv_trainer.api.load import ModelArgument, load
from hhv_trainer.evaluation.check_result import Check
from hhv_trainer.report import require_report_path, write_check_report
from hhv_trainer.tables.checks.findings import summarise
from hhv_trainer.tables.options import TableData, TableKeywords, TableOptions
from hhv_trainer.tables.read_samples import read_samples


def check(
    model: ModelArgument,
    data: TableData,
    options: TableOptions | None = None,
    *,
    inputs: Sequence[str] = (),
    report: str | Path | None = None,
    force: bool = False,
    max_rmse: float | None = None,
    **table: Unpack[TableKeywords],
) -> Check:
    """Compare the model with the measured values in a file or a data frame. `report` is an HTML file.

    `inputs` names those of an XGBoost model that was saved without their names.
    """
    options = TableOptions.of(options, **table)
    if report:
        require_report_path(report, data, model, force=force)
    model = load(model, inputs=inputs)
    samples = read_samples(model, data, options, lab="needed")
    source, findings, counted = samples.analyses.sheet.source, samples.checked.findings, samples.counted
    if samples.lab is None or not counted.any():
        raise InputError("\n".join([f"No row of {source} can be compared.", *summarise(findings, 3)[:4]]))
    (basis,), factor = samples.basis.rows, samples.basis.factor.value[counted]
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
        notes=tuple(samples.notes),
        findings=findings,
        max_rmse=max_rmse,
    )
    if report:
        write_check_report(result, report)
    return result
