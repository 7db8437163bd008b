import contextlib
from pathlib import Path

import click

from hhv_codegen.errors import InputError
from hhv_codegen.model.model import Model
from hhv_host.cli.shared.command import Outcome, command, say
from hhv_host.cli.shared.device_options import APP, BOARD, line_options
from hhv_host.cli.shared.device_text import verification_text
from hhv_host.cli.shared.inputs_option import inputs_option
from hhv_host.cli.shared.port_option import port_option
from hhv_host.cli.shared.table_options import FILE, REPORT, table_options
from hhv_host.client import Client, LineSettings
from hhv_host.connect import SIMULATED, connect
from hhv_host.model_argument import is_xgboost_file, model_name
from hhv_host.verification.compare import UserRows, verify_device
from hhv_host.wire.serial_ports import find_port
from hhv_trainer.api.load import load
from hhv_trainer.tables.options import TableOptions
from hhv_trainer.text.progress import progress_bar

MOST_VECTORS = 1_000_000


@command
@click.argument("argument", metavar="MODEL")
@port_option()
@click.option(
    "--data", type=click.Path(path_type=Path), help="Rows of your own to send, with or without lab values."
)
@click.option(
    "--max-rmse",
    type=click.FloatRange(min=0),
    help="Fail if the RMSE against the lab values is above this, in the model's unit and on its basis.",
)
@click.option("--report", type=REPORT, help="Write a sign-off sheet.")
@click.option(
    "--vectors",
    type=click.IntRange(1, MOST_VECTORS),
    help="How many probes to send. Default: all, up to 5,000.",
)
@click.option("--app", type=APP, help="What the device runs. Default: try the serial protocol, then Modbus.")
@click.option("--board", type=BOARD, help="For --port sim. Default: the smallest that holds the model.")
@click.option(
    "--ranges",
    type=FILE,
    help="For an XGBoost model: the --data that it was flashed with. Its rows are not sent.",
)
@inputs_option("For an XGBoost model that was flashed with this option.")
@line_options
@table_options
def verify(
    argument: str,
    port: str | None,
    data: Path | None,
    max_rmse: float | None,
    report: Path | None,
    vectors: int | None,
    app: str | None,
    board: str | None,
    ranges: Path | None,
    inputs: tuple[str, ...],
    line: LineSettings,
    table: TableOptions,
) -> Outcome:
    """It passes if the device holds this very model, and every answer has the twin's bits and is within the
    bound of the reference. Differences from lab values fail only with --max-rmse.
    """
    if max_rmse is not None and data is None:
        raise InputError("--max-rmse needs --data, a table with lab values.")
    if report:
        from hhv_trainer.tables.write_table import refuse_overwrite

        refuse_overwrite(report, argument, *filter(None, [data, ranges]))
    name = model_name(argument)
    # An XGBoost file takes its ranges, and so its id, from the --data that it was flashed with, if any.
    candidates = [load(argument, data=ranges, inputs=inputs)]
    if data and not ranges:
        with contextlib.suppress(InputError):
            candidates.insert(0, load(argument, data=data, inputs=inputs))
    user_rows = _read_rows(candidates[0], data, table, max_rmse) if data else None
    port = find_port(port)
    with connect(port, {name: candidates[0]}, app, line, board) as client, progress_bar():
        model = _held(client, candidates)
        result = verify_device(client, model, name=name, port=port, vectors=vectors, user_rows=user_rows)
    if result.record["device_model_id"] is None and is_xgboost_file(argument):
        result.record["remarks"].append(
            "An XGBoost model's id includes its inputs' ranges and names. If it was flashed with --data, give "
            "that table as --ranges, and repeat any --inputs."
        )
    if port == SIMULATED:
        result.record["remarks"].append("This was a virtual board, loaded with the model for this command.")
    if report:
        from hhv_trainer.report import write_verification_report

        write_verification_report(report, result.record, result.rows)
    return Outcome(result.record, verification_text(result.record), result.passed)


def _read_rows(model: Model, data: Path, table: TableOptions, max_rmse: float | None) -> UserRows:
    from hhv_trainer.tables.read_samples import read_samples

    samples = read_samples(model, data, table)
    for note in samples.notes:
        say(note)
    return UserRows(samples.x, samples.lab, str(data), max_rmse)


def _held(client: Client, candidates: list[Model]) -> Model:
    ids = {held.id for held in client.describe().models}
    return next((model for model in candidates if model.id in ids), candidates[0])
