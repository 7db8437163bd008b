"""`hhv check`"""

from pathlib import Path

import click

from hhv_host.cli.shared.command import Outcome, command, say
from hhv_host.cli.shared.inputs_option import unnamed_inputs_option
from hhv_host.cli.shared.table_options import REPORT, table_options
from hhv_trainer.api import check as checking
from hhv_trainer.api.load import load
from hhv_trainer.chemistry.quantities import is_fuel_model
from hhv_trainer.tables.checks.findings import summarise
from hhv_trainer.tables.options import TableOptions
from hhv_trainer.tables.write_table import require_writable


@command
@click.argument("model")
@click.argument("data")
@click.option("--report", type=REPORT, help="Also write an HTML report.")
@click.option(
    "--max-rmse",
    type=click.FloatRange(min=0),
    help="Fail if the RMSE is above this, in the model's unit and on the table's basis.",
)
@unnamed_inputs_option
@table_options
def check(
    model: str,
    data: str,
    report: Path | None,
    max_rmse: float | None,
    inputs: tuple[str, ...],
    table: TableOptions,
) -> Outcome:
    """Prints the bias, the error, the intervals' coverage and, where one would help, an offset."""
    if report:
        require_writable(report, data, model)
    result = checking.check(load(model, inputs=inputs), data, table, max_rmse=max_rmse)
    for line in (*result.notes, *summarise(result.findings)):
        say(line)
    lines = list(result.verdict)
    if result.offset is not None and is_fuel_model(result.model):
        lines.append(
            f"To set it on a handheld meter: hhv offset {model} --set {result.offset:.3f} --port PORT"
        )
    if report:
        from hhv_trainer.report import write_check_report

        write_check_report(result, report)
        lines.append(f"Wrote {report}.")
    return Outcome(result.as_dict(), "\n".join(lines), result.passed)
