from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hhv_codegen.model_file import save_model
from hhv_host.cli.shared.command import Outcome, command, say
from hhv_host.cli.shared.device_text import columns, verdict_line
from hhv_host.demo import Demo, run_demo
from hhv_trainer.text.phrases import bound_text
from hhv_trainer.text.progress import progress_bar


@command
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="A folder to keep the models and their C in."
)
def demo(output: Path | None) -> Outcome:
    """It needs no hardware and no network. Without the simulator it goes as far as it can."""
    with progress_bar():
        result = run_demo(say)
    if output:
        for (name, model), compiled in zip(result.models.items(), result.compiled, strict=True):
            save_model(model, output / f"{name}.json")
            compiled.write(output)
    firmware = result.firmware
    rows = _rows(result)
    passed = all(item.passed for item in result.verifications)
    data = {
        "passed": passed if firmware else None,
        "board": firmware and firmware.board.name,
        "flash_bytes": firmware and firmware.flash_bytes,
        "ram_bytes": firmware and firmware.ram_bytes,
        "missing": result.missing,
        "models": rows,
    }
    return Outcome(data, "\n\n".join([_table(rows), _conclusion(result)]), passed)


def _rows(result: Demo) -> dict[str, dict[str, Any]]:
    rows = {
        name: {
            "unit": model.target.unit,
            "basis": model.target.basis,
            "rmse": model.metrics["rmse"],
            "bound": compiled.max_error,
            "flash_bytes": compiled.flash_bytes,
            "stack_bytes": compiled.stack_bytes,
        }
        for (name, model), compiled in zip(result.models.items(), result.compiled, strict=True)
    }
    for row, verification in zip(rows.values(), result.verifications, strict=False):
        row |= {key: verification.record[key] for key in ("passed", "rows", "mismatches", "max_error")}
        row["microseconds"] = (verification.record["microseconds"] or {}).get("median")
    return rows


def _table(rows: dict[str, dict[str, Any]]) -> str:
    formats: dict[str, tuple[str, Callable[[Any], str]]] = {
        "rmse": ("test RMSE", "{:.2f}".format),
        "bound": ("proven bound", bound_text),
        "flash_bytes": ("flash", "{:,} B".format),
        "stack_bytes": ("RAM", "<{:,} B".format),
        "microseconds": ("time", "{:,.0f} us".format),
        "rows": ("vectors", str),
        "mismatches": ("mismatches", str),
    }
    shown = {
        key: pair for key, pair in formats.items() if all(row.get(key) is not None for row in rows.values())
    }
    body = [
        [name, f"{row['unit']} {row['basis']}", *(form(row[key]) for key, (_, form) in shown.items())]
        for name, row in rows.items()
    ]
    return columns([["model", "HHV in", *(title for title, _ in shown.values())], *body])


def _conclusion(result: Demo) -> str:
    lines = [verdict_line(item.record) for item in result.verifications if not item.passed]
    if (firmware := result.firmware) is None:
        lines.append("The models were trained and compiled, but no board ran them.")
    elif not lines:
        lines.append(
            f"PASSED on a virtual {firmware.board.name}, bit for bit. The whole image takes "
            f"{firmware.flash_bytes:,} B of flash and {firmware.ram_bytes:,} B of static RAM."
        )
    if result.missing:
        lines.append(result.missing)
    return "\n".join([*lines, "With a real Uno plugged in:  hhv flash coal --board uno"])
