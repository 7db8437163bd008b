"""What the handheld meter takes of a board with `coal` and `biomass`, and a picture of its screens.

python -m benchmarks.handheld [--picture docs/handheld-screens.svg]
"""

from pathlib import Path

import click

from hhv_host.build import build_firmware
from hhv_host.model_argument import open_models
from hhv_host.virtual import start_board
from tests.support.handheld import picture, work_hard


@click.command()
@click.option("--picture", "picture_file", type=click.Path(path_type=Path), help="Write the screens here.")
def main(picture_file: Path | None) -> None:
    models = open_models(["coal", "biomass"])
    print("| board | flash | of | without models | static RAM | stack | never used |\n" + "|---" * 7 + "|")
    for name in ("uno", "nano", "mega"):
        firmware = build_firmware(models, name, "handheld")
        with start_board(name, firmware) as board:
            work_hard(board)
            free = int(board.ask("free"))
        bare = firmware.flash_bytes - sum(item.flash_bytes for item in firmware.compiled)
        stack = firmware.board.ram_bytes - firmware.ram_bytes - free
        figures = (firmware.flash_bytes, firmware.board.flash_bytes, bare, firmware.ram_bytes, stack, free)
        print(f"| {name} | " + " | ".join(f"{figure:,}" for figure in figures) + " |")
    if picture_file:
        with start_board("uno", build_firmware(models, "uno", "handheld")) as board:
            picture_file.write_text(picture(board), encoding="utf-8")


if __name__ == "__main__":
    main()
