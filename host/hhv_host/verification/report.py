"""The report of `hhv verify`: a sheet on which to sign off a device."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.model.model import Target
from hhv_host.verification.record import LabErrors, Points, Verification
from hhv_trainer.report import plots, sections
from hhv_trainer.report.blocks import Block, Cell, Facts, Report, Section, Table
from hhv_trainer.report.page import write_report
from hhv_trainer.text.phrases import bound_text, unit_and_basis
from hhv_trainer.text.shown_unit import ShownUnit

_MAX_FIGURES = 6


def write_verification_report(record: Verification, path: str | Path) -> None:
    write_report(_report(record), path)


def _report(record: Verification) -> Report:
    points = record.points
    unit = unit_and_basis(Target(name="the model's unit", unit=record.unit, basis=record.basis))
    if record.passed:
        assert record.bound is not None
        exact = ", and each has exactly the expected bits" if record.bits_compared else ""
        within = "each output's bound" if record.outputs else f"{bound_text(record.bound)} ({unit})"
        verdict = (
            f"The device holds the model {record.name!r}. All {record.rows:,} of its answers are "
            f"within {within} of Python's{exact}."
        )
        if record.classes:
            verdict += " Each class is the model's own, or is marked as too close to tell."
    else:
        verdict = f"The device did not pass as the model {record.name!r}. Do not rely on it."
    return Report(
        title=f"Device verification: {record.name}",
        verdict=verdict,
        details=[*record.failures, *record.remarks],
        passed=record.passed,
        sections=[
            Section("What was checked", [_identity(record)]),
            Section(
                "The device against Python", _against_python(record, points, unit) if record.rows else []
            ),
            Section(
                "The device against the lab",
                _against_lab(record.lab, points, record.unit, unit) if record.lab else [],
            ),
            sections.repeat({}),
        ],
    )


def _known(facts: Mapping[str, Cell]) -> Facts:
    return Facts({label: value for label, value in facts.items() if value is not None})


def _identity(record: Verification) -> Facts:
    device = record.device
    return _known(
        {
            "Checked at": record.checked_at,
            "Port": record.port,
            "Board": device.board,
            "Firmware": f"{device.app} application, release {device.release}",
            "Self-test": "passed" if device.self_test_passed else "failed",
            "Model id on the host": record.model_id,
            "Model id on the device": record.device_model_id or "not found",
            "Program id": record.program_id,
            "Export options": record.recipe,
            **{f"The device's {name}": text for name, text in record.notes.items()},
        }
    )


def _against_python(record: Verification, points: Points, unit: str) -> list[Block]:
    assert record.bound is not None
    largest, times = record.max_error, record.microseconds
    facts = {
        "Inputs tried": record.rows,
        "Mismatches": record.mismatches,
        "Bit patterns": "compared" if record.bits_compared else "not compared",
        "Largest difference": None if largest is None else f"{largest:.3g} {unit}",
        "Bound": f"{bound_text(record.bound)} {unit}, {'proven' if record.proven else 'measured, not proven'}",
        "Time for one answer": f"{times.median:,.0f} µs, at most {times.max:,.0f} µs" if times else None,
        "Classes compared": ", ".join(record.classes) or None,
    }
    if not record.outputs:
        return [_known(facts), _differences(points.reference, points.device, unit, record.bound)]
    del facts["Largest difference"], facts["Bound"]
    rows: list[list[Cell]] = [
        [item.name, item.unit, f"{item.max_error:.3g}", bound_text(item.bound)] for item in record.outputs
    ]
    figures = [
        _differences(reference, device, f"{item.name} {item.unit}".strip(), item.bound)
        for item, reference, device in zip(
            record.outputs[:_MAX_FIGURES], points.reference.T, points.device.T, strict=False
        )
    ]
    return [_known(facts), Table(["Output", "Unit", "Largest difference", "Proven bound"], rows), *figures]


def _differences(reference: Floats, device: Floats, unit: str, bound: float) -> Block:
    return plots.differences(
        reference,
        device - reference,
        f"Python's answer ({unit})",
        f"Device − Python ({unit})",
        "Every answer must lie in the band. Inputs that the model refuses have no dot.",
        bound,
    )


def _against_lab(lab: LabErrors, points: Points, model_unit: str, unit: str) -> list[Block]:
    shown = ShownUnit.of(model_unit, lab.table_unit)
    figures = {"Bias": lab.bias, "RMSE": lab.rmse, "MAE": lab.mae, "Limit on the RMSE": lab.max_rmse}
    facts: dict[str, Cell] = {"Data": lab.file or "given from Python", "Rows with a lab value": lab.rows}
    facts |= {
        label: f"{shown.rounded(value)}{shown.on(lab.basis)}"
        for label, value in figures.items()
        if value is not None
    }
    both = np.isfinite(points.lab + points.device)
    caption = "The device's answers against the lab's values. This is the model's error, not the device's."
    return [Facts(facts), plots.parity(points.lab[both], points.device[both], f"value ({unit})", caption)]
