from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import hhv_host
from hhv_host.api.demo import Demo
from hhv_host.cli.shared.command import Outcome, command
from hhv_host.cli.shared.device_text import columns, verdict_line
from hhv_host.cli.shared.force_option import force_option
from hhv_trainer.text.phrases import bound_text
from hhv_trainer.text.progress import progress_bar


@command
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="A folder to keep the models and their C in."
)
@force_option
def demo(output: Path | None, force: bool) -> Outcome:
    """It needs no hardware and no network. Without the simulator it goes as far as it can."""
    with progress_bar():
        result = hhv_host.demo(output=output, force=force)
    data = result.summary()
    return Outcome(
        data, "\n\n".join([_table(data["models"]), _conclusion(result)]), result.passed is not False
    )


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
    lines = [verdict_line(item) for item in result.verifications if not item.passed]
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
