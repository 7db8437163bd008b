"""`hhv check`"""

from pathlib import Path
from typing import Any

import click

import hhv_trainer
from hhv_host.cli.shared.command import Outcome, command, say
from hhv_host.cli.shared.force_option import force_option
from hhv_host.cli.shared.import_options import import_options
from hhv_host.cli.shared.max_rmse_option import max_rmse_option
from hhv_host.cli.shared.table_options import FILE, table_options
from hhv_trainer.chemistry.quantities import is_fuel_model
from hhv_trainer.tables.checks.findings import summarise
from hhv_trainer.text.phrases import aligned

_MAX_PARTS = 24


@command
@click.argument("model")
@click.argument("data")
@click.option("--report", type=FILE, help="Also write an HTML report.")
@max_rmse_option
@force_option
@import_options
@table_options
def check(model: str, report: Path | None, **keywords: Any) -> Outcome:
    """Prints the bias, the error, the intervals' coverage, and whether to leave, offset or train again."""
    result = hhv_trainer.check(model, report=report, **keywords)
    for line in (*result.notes, *summarise(result.findings)):
        say(line)
    lines, figure = [], result.shown.fixed
    for item in result.breakdowns:
        worst = sorted(item.parts, key=lambda part: -abs(part.bias) * part.rows**0.5)[:_MAX_PARTS]
        rows = [
            (part.name, f"{part.rows:,}", figure(part.bias, "+"), figure(part.rmse))
            for part in item.parts
            if part in worst
        ]
        lines += [
            f"Errors by {item.by},{result.shown.on(result.basis)}:",
            *aligned([("", "rows", "bias", "RMSE"), *rows]),
        ]
        if len(item.parts) > len(worst):
            lines.append("  ... --json and --report list them all")
        lines.append("")
    lines += result.verdict
    if result.advice[0] == "offset" and is_fuel_model(result.model):
        lines.append(
            f"To set it on a handheld meter: hhv offset {model} --set {result.offset:.3f} --port PORT"
        )
    if report:
        lines.append(f"Wrote {report}.")
    return Outcome(result.as_dict(), "\n".join(lines), result.passed)
