"""The report of `hhv check`."""

import numpy as np
from msgspec.structs import replace

from hhv_trainer.evaluation.check_result import Check
from hhv_trainer.report import plots, sections
from hhv_trainer.report.blocks import Cell, Report, Section, Table
from hhv_trainer.report.device_cost import device_cost
from hhv_trainer.text.phrases import target_label, unit_and_basis


def check_report(check: Check) -> Report:
    model = check.model
    target = replace(model.target, basis=check.basis)
    unit = unit_and_basis(target)
    read, appendix = sections.what_was_read(
        {"Data": check.source, "Rows compared": check.rows}, check.notes, check.findings
    )
    # A change of basis gives each row an interval of its own, which one band cannot show.
    band = float(check.half_width[0]) if np.ptp(check.half_width) == 0 else None
    errors = sections.errors_in_detail(target, check.row_numbers, check.lab, check.predicted, band)
    drift = plots.differences(
        check.row_numbers,
        check.predicted - check.lab,
        "Row",
        f"Predicted − measured ({unit})",
        "The errors in the table's order. If that is the order of time, a drift shows here.",
        band,
    )
    verdict, *details = check.verdict
    return Report(
        title=f"Check against lab results: {check.source}",
        verdict=verdict,
        details=details,
        figure=plots.parity(check.lab, check.predicted, target_label(target), "Each dot is a row."),
        passed=None if check.max_rmse is None else check.passed,
        sections=[
            read,
            Section("Comparison", [_comparison(check, unit)]),
            Section("The errors", [*errors, drift]),
            sections.model_card(model),
            device_cost({model.id: model}),
            sections.repeat({}),
            appendix,
        ],
    )


def _comparison(check: Check, unit: str) -> Table:
    def share(value: float | None) -> Cell:
        return None if value is None else f"{value:.1%}"

    rows: list[list[Cell]] = [["These rows", check.rmse, check.mae, check.bias, share(check.coverage)]]
    if check.offset is not None:
        rows.append(["These rows, with the suggested offset", check.rmse_after_offset, None, None, None])
    if check.expected_rmse:
        level = check.model.interval.level if check.model.interval else None
        rows.append(["Expected from the model's own test", check.expected_rmse, None, None, share(level)])
    return Table(["", "RMSE", "MAE", "Bias", "Within the interval"], rows, f"Errors ({unit}).", 0)
