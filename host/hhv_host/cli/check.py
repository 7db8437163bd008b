"""`hhv check`"""

from pathlib import Path
from typing import Any

import click

import hhv_trainer
from hhv_host.cli.shared.command import Outcome, command, say
from hhv_host.cli.shared.force_option import force_option
from hhv_host.cli.shared.inputs_option import unnamed_inputs_option
from hhv_host.cli.shared.table_options import FILE, table_options
from hhv_trainer.chemistry.quantities import is_fuel_model
from hhv_trainer.tables.checks.findings import summarise


@command
@click.argument("model")
@click.argument("data")
@click.option("--report", type=FILE, help="Also write an HTML report.")
@click.option(
    "--max-rmse",
    type=click.FloatRange(min=0),
    help="Fail if the RMSE is above this, in the model's unit and on the table's basis.",
)
@force_option
@unnamed_inputs_option
@table_options
def check(model: str, report: Path | None, **keywords: Any) -> Outcome:
    """Prints the bias, the error, the intervals' coverage and, where one would help, an offset."""
    result = hhv_trainer.check(model, report=report, **keywords)
    for line in (*result.notes, *summarise(result.findings)):
        say(line)
    lines = list(result.verdict)
    if result.offset is not None and is_fuel_model(result.model):
        lines.append(
            f"To set it on a handheld meter: hhv offset {model} --set {result.offset:.3f} --port PORT"
        )
    if report:
        lines.append(f"Wrote {report}.")
    return Outcome(result.as_dict(), "\n".join(lines), result.passed)
