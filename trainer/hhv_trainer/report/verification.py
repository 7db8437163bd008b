"""The report of `hhv verify`: a sheet on which to sign off a device."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.model.model import Target
from hhv_trainer.report import plots, sections
from hhv_trainer.report.blocks import Block, Cell, Facts, Report, Section
from hhv_trainer.text.phrases import bound_text, unit_and_basis


def verification_report(record: Mapping[str, Any], rows: Mapping[str, Floats]) -> Report:
    unit = unit_and_basis(Target(name="the model's unit", unit=record["unit"], basis=record["basis"]))
    if record["passed"]:
        exact = ", and each has exactly the expected bits" if record["bits_compared"] else ""
        verdict = (
            f"The device holds the model {record['name']!r}. All {record['rows']:,} of its answers are "
            f"within {bound_text(record['bound'])} ({unit}) of Python's{exact}."
        )
    else:
        verdict = f"The device did not pass as the model {record['name']!r}. Do not rely on it."
    return Report(
        title=f"Device verification: {record['name']}",
        verdict=verdict,
        details=[*record["failures"], *record["remarks"]],
        passed=record["passed"],
        sections=[
            Section("What was checked", [_identity(record)]),
            Section(
                "The device against Python", _against_python(record, rows, unit) if record["rows"] else []
            ),
            Section(
                "The device against the lab", _against_lab(record["lab"], rows, unit) if record["lab"] else []
            ),
            sections.repeat({}),
        ],
    )


def _known(facts: Mapping[str, Cell]) -> Facts:
    return Facts({label: value for label, value in facts.items() if value is not None})


def _identity(record: Mapping[str, Any]) -> Facts:
    device = record["device"]
    return _known(
        {
            "Checked at": record["checked_at"],
            "Port": record["port"],
            "Board": device["board"],
            "Firmware": f"{device['app']} application, release {device['release']}",
            "Self-test": {True: "passed", False: "failed", None: None}[device["self_test_passed"]],
            "Model id on the host": record["model_id"],
            "Model id on the device": record["device_model_id"] or "not found",
            "Program id": record["program_id"],
            "Export options": record["recipe"],
            **{f"The device's {name}": text for name, text in record["notes"].items()},
        }
    )


def _against_python(record: Mapping[str, Any], rows: Mapping[str, Floats], unit: str) -> list[Block]:
    largest, times = record["max_error"], record["microseconds"]
    facts = {
        "Inputs tried": record["rows"],
        "Mismatches": record["mismatches"],
        "Bit patterns": "compared" if record["bits_compared"] else "not compared",
        "Largest difference": None if largest is None else f"{largest:.3g} {unit}",
        "Bound": f"{bound_text(record['bound'])} {unit}, {'proven' if record['proven'] else 'measured, not proven'}",
        "Time for one answer": times and f"{times['median']:,.0f} µs, at most {times['max']:,.0f} µs",
    }
    figure = plots.differences(
        rows["reference"],
        rows["device"] - rows["reference"],
        f"Python's answer ({unit})",
        f"Device − Python ({unit})",
        "Every answer must lie in the band. Inputs that the model refuses have no dot.",
        record["bound"],
    )
    return [_known(facts), figure]


def _against_lab(lab: Mapping[str, Any], rows: Mapping[str, Floats], unit: str) -> list[Block]:
    figures = {"Bias": "bias", "RMSE": "rmse", "MAE": "mae", "Limit on the RMSE": "max_rmse"}
    facts: dict[str, Cell] = {"Data": str(lab["file"]), "Rows with a lab value": lab["rows"]}
    facts |= {label: f"{lab[key]:.3g} {unit}" for label, key in figures.items() if lab[key] is not None}
    both = np.isfinite(rows["lab"] + rows["device"])
    if not both.any():
        return [Facts(facts)]
    caption = "The device's answers against the lab's values. This is the model's error, not the device's."
    return [Facts(facts), plots.parity(rows["lab"][both], rows["device"][both], f"value ({unit})", caption)]
