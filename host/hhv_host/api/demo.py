"""The call behind `hhv demo`: train, compile, build, flash and verify, as far as this machine allows."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import hhv_trainer
from hhv_codegen.c.seal import not_an_export
from hhv_codegen.compiler.choose_layout import Compiled
from hhv_codegen.errors import ToolError
from hhv_codegen.model.model import Model
from hhv_codegen.model_file import not_a_model_file, save_model
from hhv_codegen.output_paths import require_output
from hhv_host.apps import DEFAULT_APP
from hhv_host.build import Firmware, build_firmware, compile_for_firmware
from hhv_host.image_sources import c_name
from hhv_host.upload import upload, verify_firmware
from hhv_host.verification.record import Verification
from hhv_host.virtual import require_simulator, start_board
from hhv_trainer.embedded import biomass_dataset
from hhv_trainer.text.progress import tell

VECTORS = 300
BOARDS = ("uno", "native")
_NAMES = ("biomass-xgboost", "biomass-ann", "coal-daf")


@dataclass(frozen=True)
class Demo:
    models: dict[str, Model]
    compiled: list[Compiled]
    # Why each board that was passed over could not be used.
    missing: str | None
    # Absent where no virtual board runs.
    firmware: Firmware | None = None
    verifications: list[Verification] = field(default_factory=list)

    @property
    def passed(self) -> bool | None:
        """None if no board ran the models."""
        return all(item.passed for item in self.verifications) if self.firmware else None

    def summary(self) -> dict[str, Any]:
        rows: dict[str, dict[str, Any]] = {
            name: {
                "unit": model.target.unit,
                "basis": model.target.basis,
                "rmse": model.metrics["rmse"],
                "bound": compiled.max_error,
                "flash_bytes": compiled.flash_bytes,
                "stack_bytes": compiled.stack_bytes,
            }
            for (name, model), compiled in zip(self.models.items(), self.compiled, strict=True)
        }
        for row, result in zip(rows.values(), self.verifications, strict=False):
            row |= {
                "passed": result.passed,
                "rows": result.rows,
                "mismatches": result.mismatches,
                "max_error": result.max_error,
                "microseconds": result.microseconds.median if result.microseconds else None,
            }
        firmware = self.firmware
        return {
            "passed": self.passed,
            "board": firmware.board.name if firmware else None,
            "flash_bytes": firmware.flash_bytes if firmware else None,
            "ram_bytes": firmware.ram_bytes if firmware else None,
            "missing": self.missing,
            "models": rows,
        }


def demo(*, output: str | Path | None = None, force: bool = False) -> Demo:
    """It needs no hardware and no network. `output` is a folder to keep the models and their C in."""
    if output:
        for name in _NAMES:
            require_output(Path(output, f"{name}.json"), not_a_model_file, force=force)
            for suffix in (".c", ".h"):
                require_output(Path(output, c_name(name) + suffix), not_an_export, force=force)
    result = _on_the_first_board_that_runs(_train())
    if output:
        for (name, model), compiled in zip(result.models.items(), result.compiled, strict=True):
            save_model(model, Path(output, f"{name}.json"), force=force)
            compiled.write(output, force=force)
    return result


def _train() -> dict[str, Model]:
    data = biomass_dataset()
    tell(f"Training XGBoost on {len(data.y)} measured fuels, with a small search so that it fits an Uno...")
    trees = hhv_trainer.train(data, "xgboost-small", jobs=1).model
    tell("Training the 3-9-1 network on their C, H and S...")
    network = hhv_trainer.train(biomass_dataset(("C", "H", "S")), "ann", jobs=1).model
    return dict(zip(_NAMES, (trees, network, hhv_trainer.load("coal-daf")), strict=True))


def _on_the_first_board_that_runs(models: dict[str, Model]) -> Demo:
    obstacles: list[str] = []
    for board in BOARDS:
        # A tool can be there and not work, as macOS's `cc` is before Xcode's tools are installed.
        try:
            firmware, verifications = _run_on(board, models)
        except ToolError as error:
            obstacles.append(str(error))
        else:
            return Demo(models, firmware.compiled, "\n".join(obstacles) or None, firmware, verifications)
    tell("Compiling both, and the built-in coal-daf, to integer C...")
    return Demo(models, compile_for_firmware(models, BOARDS[0], DEFAULT_APP), "\n".join(obstacles))


def _run_on(board: str, models: dict[str, Model]) -> tuple[Firmware, list[Verification]]:
    require_simulator(board)
    tell(f"Compiling both, and the built-in coal-daf, into {board} firmware...")
    firmware = build_firmware(models, board)
    with start_board(board) as running:
        tell(f"Flashing a virtual {board} on {running.port}...")
        upload(firmware, running.port)
        tell("Verifying it over serial...")
        return firmware, verify_firmware(firmware, running.port, VECTORS)
