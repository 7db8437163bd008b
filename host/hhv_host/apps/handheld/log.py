"""A meter's stored readings."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hhv_codegen.atomic_write import replacing
from hhv_codegen.errors import DeviceError, InputError
from hhv_host.apps.handheld.prompts import QUANTITIES
from hhv_host.serial_protocol.device import Device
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


@dataclass(frozen=True)
class Log:
    # Oldest first, by `COLUMNS`. None is a value that was not typed or cannot be worked out.
    readings: list[Reading]
    # The numbers that the meter should still hold, but cannot read back.
    unreadable: list[int]
    # How many of the oldest readings have made room for newer ones.
    dropped: int


def download_log(device: Device) -> Log:
    names = {held.id: held.name for held in device.description.models}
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


def log_csv(readings: Sequence[Reading]) -> str:
    return csv_text({column: [reading[column] for reading in readings] for column in COLUMNS})


def extend_log_file(path: Path, readings: Sequence[Reading]) -> int:
    """Add the readings that the file lacks, and count them. It may hold some that the meter has dropped."""
    with replacing(path) as scratch:
        earlier = (path.read_bytes() if path.exists() else b"").rstrip() or log_csv([]).rstrip().encode()
        lines = earlier.decode("utf-8-sig", errors="replace").splitlines()
        # A spreadsheet may have saved it again with semicolons, and then usually with decimal commas.
        separator = ";" if lines[0].replace('"', "").startswith(f"{COLUMNS[0]};") else ","
        rows = csv.DictReader(lines, restval="", delimiter=separator)
        # Columns of the user's own, such as the calorimeter's result, may follow the log's.
        if tuple(rows.fieldnames or ())[: len(COLUMNS)] != COLUMNS:
            raise InputError(
                f"{path} exists and is not a log: its first line must start {','.join(COLUMNS[:3])} and go "
                "on as `hhv log` wrote it. Give another file name."
            )
        stored = list(rows)
        known = {_identity(row) for row in stored}
        fresh = [reading for reading in readings if _identity(reading) not in known]
        # No cell of a reading holds a comma, and only its numbers hold a point.
        added = log_csv(fresh).partition("\n")[2].replace(",", separator)
        if separator == ";" and not any("." in row["hhv_pred"] for row in stored):
            added = added.replace(".", ",")
        scratch.write_bytes(earlier + b"\n" + added.encode())
    return len(fresh)


def _identity(reading: Mapping[str, object]) -> tuple[object, ...]:
    """Two meters count alike, so the number is not enough. A spreadsheet may have turned 9.0 into 9."""
    cells = (reading[name] for name in ("number", *QUANTITIES, "hhv_pred"))
    return tuple(("" if cell is None else str(cell)).replace(",", ".").removesuffix(".0") for cell in cells)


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
