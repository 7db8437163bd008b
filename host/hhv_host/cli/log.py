from pathlib import Path

import click

import hhv_host
from hhv_host.apps.handheld.log import log_csv
from hhv_host.cli.shared.command import Outcome, command, say
from hhv_host.cli.shared.force_option import force_option
from hhv_host.cli.shared.port_option import port_option


@command
@port_option()
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A CSV file to add the new readings to. [default: print them all]",
)
@force_option
def log(port: str | None, output: Path | None, force: bool) -> Outcome:
    """The meter keeps its last 20 readings. Downloading does not erase them."""
    found = hhv_host.log(port=port, output=output, force=force)
    if found.unreadable:
        say(f"The meter cannot read back reading {', '.join(map(str, found.unreadable))}.")
    data = {"readings": found.readings, "unreadable": found.unreadable, "dropped": found.dropped}
    if not output:
        return Outcome(data, log_csv(found.readings).rstrip("\n"))
    text = f"Readings on the meter: {len(found.readings)}. New in {output}: {found.added}."
    if found.added == len(found.readings) and found.dropped:
        text += f" It has dropped those up to number {found.dropped}, so download at least every 20 readings."
    return Outcome(data | {"output": output, "added": found.added}, text)
