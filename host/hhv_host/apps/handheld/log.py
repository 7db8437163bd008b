"""A meter's stored readings."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hhv_codegen.atomic_write import replacing
from hhv_codegen.errors import DeviceError, InputError
from hhv_codegen.output_paths import require_output
from hhv_host.apps.fuel_header import QUANTITIES
from hhv_host.serial_protocol.device import Device
from hhv_trainer.built_in import FORMER
from hhv_trainer.tables.cells.parse_numbers import parse_column
from hhv_trainer.tables.cells.sheet import Sheet, read_sheet
from hhv_trainer.tables.options import NO_OPTIONS
from hhv_trainer.tables.write_table import csv_text

Reading = dict[str, str | float | None]

COLUMNS = (
    *("number", "model", "model_id", "basis", "h_includes_moisture"),
    *QUANTITIES,
    *("ash_dry", "hhv_pred", "hhv_low", "hhv_high", "net_pred", "hhv_pred_ar", "net_pred_ar", "unit"),
    *("offset", "offset_basis", "status"),
)
# The fields of the reply to `log NUMBER`. Later firmware may add to their end.
_NUMBERS = (*QUANTITIES, "hhv_pred", "net_pred", "hhv_pred_ar", "net_pred_ar", "half_width", "offset")
_FIELDS = ("model_id", "basis", "h_includes_moisture", *_NUMBERS, "offset_basis", "status")
# Two meters count alike, so the number is not enough to know a reading by.
_IDENTITY = ("number", *QUANTITIES, "hhv_pred")


@dataclass(frozen=True)
class Log:
    # Oldest first, by `COLUMNS`. None is a value that was not typed or cannot be worked out.
    readings: list[Reading]
    # The numbers that the meter should still hold, but cannot read back.
    unreadable: list[int]
    # How many of the oldest readings have made room for newer ones.
    dropped: int


def download_log(device: Device) -> Log:
    names = {model_id: name for model_id, (_, name) in FORMER.items()}
    names |= {held.id: held.name for held in device.description.models}
    try:
        summary = dict(line.split(": ") for line in device.command("log").splitlines())
        newest = int(summary["newest"])
        dropped = max(newest - int(summary["keeps"]), 0)
        lines = {number: device.command(f"log {number}").strip() for number in range(dropped + 1, newest + 1)}
        return Log(
            [_reading(number, line, names) for number, line in lines.items() if line != "none"],
            [number for number, line in lines.items() if line == "none"],
            dropped,
        )
    except (KeyError, ValueError) as error:
        raise DeviceError(f"The meter on {device.port} sent a log that this hhvkit cannot read.") from error


def mark_saved(device: Device, log: Log) -> None:
    """Tell the meter that these readings are safe, so that it stops showing a full log."""
    newest = log.dropped + len(log.readings) + len(log.unreadable)
    # Refused by release 0.1.0, and by a meter that has taken another reading since. Both go on as they were.
    with contextlib.suppress(DeviceError):
        device.command(f"saved {newest}")


def log_csv(readings: Sequence[Reading], separator: str = ",", decimal_comma: bool = False) -> str:
    def cell(value: str | float | None) -> str | float | None:
        return str(value).replace(".", ",") if decimal_comma and isinstance(value, float) else value

    return csv_text(
        {column: [cell(reading[column]) for reading in readings] for column in COLUMNS}, separator
    )


def extend_log_file(path: Path, readings: Sequence[Reading], *, force: bool = False) -> int:
    """Add the readings that the file lacks, and count them. It may hold some that the meter has dropped."""
    require_output(path, not_a_log, force=force)
    with replacing(path) as scratch:
        earlier = path.read_bytes() if path.exists() else b""
        if not earlier.strip() or not_a_log(path):
            scratch.write_bytes(log_csv(readings).encode())
            return len(readings)
        # A spreadsheet may have saved it again, with its own separator, decimal mark and line ends.
        sheet = _read_log(path, earlier)
        known = _identities(sheet)
        fresh = [reading for reading in readings if tuple(reading[name] for name in _IDENTITY) not in known]
        added = log_csv(fresh, sheet.separator or ",", sheet.decimal == ",").partition("\n")[2]
        if added and not earlier.endswith((b"\n", b"\r")):
            added = f"\n{added}"
        line_end = next((end for end in ("\r\n", "\n", "\r") if end.encode() in earlier), "\n")
        scratch.write_bytes(earlier + added.replace("\n", line_end).encode())
    return len(fresh)


def not_a_log(path: Path) -> str | None:
    try:
        if (content := path.read_bytes()).strip():
            _read_log(path, content)
    except InputError as error:
        return f"is not a log that can be added to ({str(error).rstrip('.')})"
    return None


def _read_log(path: Path, content: bytes) -> Sheet:
    # Workbooks and UTF-16 hold zero bytes, and lines of plain text would spoil them.
    if b"\0" in content:
        raise InputError("it must be CSV, in UTF-8 or Windows-1252")
    sheet = read_sheet(path, NO_OPTIONS, may_be_empty=True)
    # Columns of the user's own, such as the calorimeter's result, may follow the log's.
    if sheet.names[: len(COLUMNS)] != COLUMNS:
        raise InputError(f"its header must start {','.join(COLUMNS[:3])} and go on as `hhv log` wrote it")
    results = sheet.text(COLUMNS.index("hhv_pred"))
    has_point, has_comma = (results.str.contains(mark, literal=True).any() for mark in ".,")
    decimal = "comma" if has_comma or (sheet.separator == ";" and not has_point) else "point"
    # A remark typed after a row's last cell moves none of its numbers.
    return replace(sheet, given_decimal=decimal, overlong=np.zeros(len(sheet), bool))


def _identities(sheet: Sheet) -> set[tuple[object, ...]]:
    """As numbers, since a spreadsheet may have turned 9.0 into 9 or 9.00."""
    columns = [parse_column(sheet, COLUMNS.index(name)).values.tolist() for name in _IDENTITY]
    return {tuple(None if math.isnan(cell) else cell for cell in row) for row in zip(*columns, strict=True)}


def _reading(number: int, line: str, names: Mapping[str, str]) -> Reading:
    fields = dict(zip(_FIELDS, line.split(","), strict=False))
    numbers = {name: None if fields[name] == "nan" else float(fields[name]) for name in _NUMBERS}
    value, half_width = float(fields["hhv_pred"]), float(fields["half_width"])
    ash_free = fields["basis"] == "daf"
    reading: Reading = {
        **fields,
        **numbers,
        "number": number,
        "model": names.get(fields["model_id"]),
        "ash": None if ash_free else numbers["ash"],
        "ash_dry": numbers["ash"] if ash_free else None,
        "hhv_low": round(value - half_width, 3) if half_width else None,
        "hhv_high": round(value + half_width, 3) if half_width else None,
        "unit": "MJ/kg",
    }
    return {column: reading[column] for column in COLUMNS}
