"""The whole path in one go: train, compile, build, flash and verify, as far as this machine allows."""

from collections.abc import Callable
from dataclasses import dataclass, field

import hhv_trainer
from hhv_codegen.compiler.choose_layout import Compiled
from hhv_codegen.errors import ToolError
from hhv_codegen.model.model import Model
from hhv_host.build import Firmware, build_firmware, compile_for_firmware
from hhv_host.upload import upload, verify_firmware
from hhv_host.verification.compare import Verification
from hhv_host.virtual import require_simulator, start_board
from hhv_trainer.embedded import biomass_dataset

VECTORS = 300
BOARDS = ("uno", "native")


@dataclass(frozen=True)
class Demo:
    models: dict[str, Model]
    compiled: list[Compiled]
    # Why each board that was passed over could not be used.
    missing: str | None
    # Absent where no virtual board runs.
    firmware: Firmware | None = None
    verifications: list[Verification] = field(default_factory=list)


def run_demo(tell: Callable[[str], None]) -> Demo:
    data = biomass_dataset()
    tell(f"Training XGBoost on {len(data.y)} measured fuels, with a small search so that it fits an Uno...")
    trees = hhv_trainer.train(data, "xgboost-small", jobs=1).model
    tell("Training the 3-9-1 network on their C, H and S...")
    network = hhv_trainer.train(biomass_dataset(("C", "H", "S")), "ann", jobs=1).model
    models = {"biomass-xgboost": trees, "biomass-ann": network, "coal-daf": hhv_trainer.load("coal-daf")}

    obstacles: list[str] = []
    for board in BOARDS:
        # A tool can be there and not work, as macOS's `cc` is before Xcode's tools are installed.
        try:
            firmware, verifications = _run_on(board, models, tell)
        except ToolError as error:
            obstacles.append(str(error))
        else:
            return Demo(models, firmware.compiled, "\n".join(obstacles) or None, firmware, verifications)
    tell("Compiling both, and the built-in coal-daf, to integer C...")
    return Demo(models, compile_for_firmware(models, "uno", "serial"), "\n".join(obstacles))


def _run_on(
    board: str, models: dict[str, Model], tell: Callable[[str], None]
) -> tuple[Firmware, list[Verification]]:
    require_simulator(board)
    tell(f"Compiling both, and the built-in coal-daf, into {board} firmware...")
    firmware = build_firmware(models, board)
    with start_board(board) as running:
        tell(f"Flashing a virtual {board} on {running.port}...")
        upload(firmware, running.port)
        tell("Verifying it over serial...")
        return firmware, verify_firmware(firmware, running.port, VECTORS)
