"""The report of `hhv check`."""

import numpy as np
from msgspec.structs import replace

from hhv_trainer.checking.breakdown import Breakdown
from hhv_trainer.checking.result import Check
from hhv_trainer.report import plots, sections
from hhv_trainer.report.blocks import Block, Cell, Figure, Report, Section, Table
from hhv_trainer.report.device_cost import device_cost
from hhv_trainer.text.phrases import target_label, unit_and_basis


def check_report(check: Check) -> Report:
    model, scale = check.model, check.shown.per_model_unit
    target = replace(model.target, basis=check.basis)
    label, unit = target_label(check.shown.target(target)), unit_and_basis(check.shown.target(target))
    read, appendix = sections.what_was_read(
        {"Data": check.source, "Rows compared": check.rows}, check.notes, check.findings
    )
    errors = sections.errors_in_detail(
        target, check.shown, check.labels, check.lab, check.predicted, check.half_width
    )
    comparison: list[Block] = [
        _comparison(check, unit),
        *(_parts(item, scale, unit) for item in check.breakdowns),
    ]
    verdict, *details = check.verdict
    return Report(
        title=f"Check against lab results: {check.source}",
        verdict=verdict,
        details=details,
        figure=plots.parity(check.lab * scale, check.predicted * scale, label, "Each dot is a row."),
        passed=None if check.max_rmse is None and check.passed else check.passed,
        sections=[
            Section("Control chart", [_control_chart(check, unit)]),
            read,
            Section("Comparison", comparison),
            Section("The errors", errors),
            sections.model_card(model),
            device_cost({model.id: model}),
            sections.repeat({}),
            appendix,
        ],
    )


def _control_chart(check: Check, unit: str) -> Figure:
    chart, scale = check.chart, check.shown.per_model_unit
    if check.days is None:
        ticks, order = [str(row) for row in check.row_numbers], "the table's order"
    else:
        ticks, order = (
            [str(day).replace("NaT", "no date") for day in check.days[chart.order]],
            "the order of their dates",
        )
    origin = (
        "these rows' own scatter" if check.sigma is None else "the error that the model claims for each row"
    )
    return plots.control_chart(
        plots.Control(
            errors=chart.errors * scale,
            sigma=chart.sigma * scale,
            average=chart.moving_average * scale,
            in_run=chart.in_run,
            named={
                int(at): check.labels[chart.order[at]].partition(" in row ")[0]
                for at in np.flatnonzero(chart.beyond_limits)
            },
            ticks=ticks,
        ),
        "Row" if check.days is None else "Date",
        f"Predicted − measured ({unit})",
        f"The errors in {order}. The limits are two and three standard deviations of {origin}.",
    )


def _parts(breakdown: Breakdown, scale: float, unit: str) -> Table:
    rows: list[list[Cell]] = [
        [part.name, part.rows, part.bias * scale, part.rmse * scale] for part in breakdown.parts
    ]
    judgement = "The biases differ by more than chance." if breakdown.differs else ""
    title = breakdown.by[0].upper() + breakdown.by[1:]
    return Table(
        [title, "Rows", "Bias", "RMSE"], rows, f"Errors by {breakdown.by} ({unit}). {judgement}".strip()
    )


def _comparison(check: Check, unit: str) -> Table:
    def share(value: float | None) -> Cell:
        return None if value is None else f"{value:.1%}"

    scale = check.shown.per_model_unit
    rows: list[list[Cell]] = [
        ["These rows", check.rmse * scale, check.mae * scale, check.bias * scale, share(check.coverage)]
    ]
    if check.rmse_after_offset is not None:
        rows.append(["These rows, with the offset", check.rmse_after_offset * scale, None, None, None])
    if check.expected_rmse:
        level = check.model.interval.level if check.model.interval else None
        rows.append(
            ["Expected from the model's own test", check.expected_rmse * scale, None, None, share(level)]
        )
    return Table(["", "RMSE", "MAE", "Bias", "Within the interval"], rows, f"Errors ({unit}).", 0)
