"""The call behind `hhv log`."""

from dataclasses import dataclass
from pathlib import Path

from hhv_codegen.errors import InputError
from hhv_codegen.output_paths import require_output
from hhv_host.apps.handheld.log import Log, download_log, extend_log_file, mark_saved, not_a_log
from hhv_host.open_handheld import open_handheld
from hhv_host.wire.ask_rows import tell_of_older_built_ins


@dataclass(frozen=True)
class Download(Log):
    # How many of the readings were new to the output file, where there is one.
    added: int | None = None


def log(*, port: str | None = None, output: str | Path | None = None, force: bool = False) -> Download:
    """A meter's stored readings. `output` is a CSV file to add the new ones to. Nothing is erased."""
    if output:
        if Path(output).suffix.lower() != ".csv":
            raise InputError(
                f"A log is written as CSV, so end the file's name in .csv, unlike {Path(output).name}."
            )
        require_output(output, not_a_log, force=force)
    with open_handheld(port) as device:
        tell_of_older_built_ins(device.description.models)
        found = download_log(device)
        added = extend_log_file(Path(output), found.readings, force=force) if output else None
        if output:
            mark_saved(device, found)
    return Download(found.readings, found.unreadable, found.dropped, added)
