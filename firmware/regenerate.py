"""Write firmware/generated, the C that platformio.ini builds: `python firmware/regenerate.py`."""

from pathlib import Path

import hhv_trainer
from hhv_host.build import compile_for_firmware
from hhv_host.image_sources import model_sources
from hhv_host.toolchain.run_and_cache import mirror

FOLDER = Path(__file__).parent / "generated"


def generated_sources() -> dict[str, str]:
    # Compiled for the smallest board, so that it fits every environment.
    compiled = compile_for_firmware({"coal": hhv_trainer.load("coal")}, "nano", "serial")
    return model_sources(compiled, None, "serial")


if __name__ == "__main__":
    mirror(generated_sources(), FOLDER)
