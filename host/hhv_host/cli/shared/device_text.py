"""Builds and verifications, as the commands print them."""

from collections.abc import Sequence

from hhv_host.build import Firmware
from hhv_host.image_sources import device_name
from hhv_host.verification.record import Verification
from hhv_trainer.text.phrases import aligned, bound_text
from hhv_trainer.text.shown_unit import ShownUnit


def columns(rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(aligned(rows, indent=""))


def firmware_text(firmware: Firmware) -> str:
    board = firmware.board
    flash, ram = f"{firmware.flash_bytes:,}", f"{firmware.ram_bytes:,}"
    if board.architecture != "host":
        flash, ram = f"{flash} of {board.flash_bytes:,}", f"{ram} of {board.ram_bytes:,}"
    names = ", ".join(map(device_name, firmware.compiled))
    return f"{firmware.app} firmware with {names} for {board.name}: {flash} B of flash, {ram} B of static RAM"


def verdict_line(record: Verification) -> str:
    if not record.passed:
        return "\n".join([f"FAILED: {record.name}", *(f"  {line}" for line in record.failures)])
    how = "bit for bit" if record.bits_compared else "within the bound"
    return f"PASSED: the device gives the answers of {record.name}, {how}, on {record.rows:,} vectors."


def verification_text(record: Verification) -> str:
    device, unit = record.device, f"{record.unit} {record.basis}".strip()
    release = f"hhvkit {device.release}" if device.release else ""
    facts = [
        ("device", ", ".join(filter(None, dict.fromkeys((record.port, device.board, device.app, release))))),
        ("model id", record.model_id),
    ]
    if record.bound is not None:
        kind = "proven" if record.proven else "measured, not proven"
        facts += [
            ("program", f"{record.program_id} ({record.recipe})"),
            ("mismatches", f"{record.mismatches:,} of {record.rows:,}"),
        ]
        for item in record.outputs:
            within = f"{item.max_error:.3g} {item.unit}".strip()
            errors = f"largest error {within}, bound {bound_text(item.bound)} ({kind})"
            facts.append((f"output {item.name}", errors))
        if record.classes:
            facts.append(("classes compared", ", ".join(record.classes)))
    if record.bound is not None and not record.outputs:
        facts += [
            ("largest error", f"{record.max_error:.3g} {unit}"),
            ("bound", " ".join(filter(None, [bound_text(record.bound), unit, f"({kind})"]))),
        ]
    if time := record.microseconds:
        facts.append(("time", f"{time.median:,.0f} us a prediction, at most {time.max:,.0f}"))
    if lab := record.lab:
        shown = ShownUnit.of(record.unit, lab.table_unit)
        errors = f"bias {shown.fixed(lab.bias, '+')}, RMSE {shown.fixed(lab.rmse)}{shown.on(lab.basis)}"
        facts.append(("against the lab", f"{errors}, on {lab.rows:,} rows"))
    facts += record.notes.items()
    return "\n".join([verdict_line(record), columns(facts), *record.remarks])
