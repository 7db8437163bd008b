from pathlib import Path
from typing import Any

import click

import hhv_host
from hhv_host.cli.shared.command import Outcome, command
from hhv_host.cli.shared.device_options import APP, BOARD, line_options
from hhv_host.cli.shared.device_text import verification_text
from hhv_host.cli.shared.force_option import force_option
from hhv_host.cli.shared.import_options import import_options, ranges_option, unit_option
from hhv_host.cli.shared.max_rmse_option import max_rmse_option
from hhv_host.cli.shared.port_option import port_option
from hhv_host.cli.shared.table_options import FILE, table_options
from hhv_trainer.text.progress import progress_bar


@command
@click.argument("model")
@port_option()
@click.option(
    "--data", type=click.Path(path_type=Path), help="Rows of your own to send, with or without lab values."
)
@max_rmse_option
@click.option(
    "--offset", type=float, default=0.0, help="The site offset that a meter should have. Default: none."
)
@click.option(
    "--tolerance",
    type=float,
    help="The loosest bound to accept, in the model's unit. Default: the model's own.",
)
@click.option("--report", type=FILE, help="Write a sign-off sheet.")
@click.option(
    "--vectors",
    type=int,
    help="How many probes to send. Default: all, up to 5,000.",
)
@click.option("--app", type=APP, help="What the device runs. Default: try the serial protocol, then Modbus.")
@click.option("--board", type=BOARD, help="For --port sim. Default: the smallest that holds the model.")
@ranges_option
@import_options
@unit_option
@force_option
@line_options
@table_options
def verify(**keywords: Any) -> Outcome:
    """It passes if the device holds this very model, and every answer has the twin's bits and is within the
    bound of the reference. A meter's offset, a looser tolerance, or a controller that serves another model
    fails it. Differences from lab values fail only with --max-rmse.
    """
    with progress_bar():
        result = hhv_host.verify(**keywords)
    return Outcome(result.summary(), verification_text(result), result.passed)
