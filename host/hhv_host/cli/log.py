from pathlib import Path

import click

from hhv_codegen.errors import InputError
from hhv_host.apps.handheld.log import download_log, extend_log_file, log_csv
from hhv_host.cli.shared.command import Outcome, command, say
from hhv_host.cli.shared.port_option import port_option
from hhv_host.open_handheld import open_handheld


@command
@port_option()
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A CSV file to add the new readings to. [default: print them all]",
)
def log(port: str | None, output: Path | None) -> Outcome:
    """The meter keeps its last 20 readings. Downloading does not erase them."""
    if output and output.suffix.lower() != ".csv":
        raise InputError(f"A log is written as CSV, so end the file's name in .csv, unlike {output.name}.")
    with open_handheld(port) as device:
        found = download_log(device)
    if found.unreadable:
        say(f"The meter cannot read back reading {', '.join(map(str, found.unreadable))}.")
    data = {"readings": found.readings, "unreadable": found.unreadable, "dropped": found.dropped}
    if not output:
        return Outcome(data, log_csv(found.readings).rstrip("\n"))
    added = extend_log_file(output, found.readings)
    text = f"Readings on the meter: {len(found.readings)}. New in {output}: {added}."
    if added == len(found.readings) and found.dropped:
        text += f" It has dropped those up to number {found.dropped}, so download at least every 20 readings."
    return Outcome(data | {"output": output, "added": added}, text)
