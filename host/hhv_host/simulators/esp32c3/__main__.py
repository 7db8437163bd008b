"""python -m hhv_host.simulators.esp32c3 APP IMAGE.bin [COMMAND...]

It prints the port's name, then answers each line of stdin with one line, and ends when stdin does.
"""

import gc
import sys
from pathlib import Path
from typing import NoReturn

from hhv_host.simulators.esp32c3.board import Board, Reset
from hhv_host.simulators.esp32c3.cpu import ROM, Cpu
from hhv_host.simulators.esp32c3.download import Download
from hhv_host.simulators.esp32c3.peripherals import Peripherals
from hhv_host.simulators.esp32c3.rom_stand_in import BadImage, RomStandIn


def boot(board: Board) -> NoReturn:
    board.obey_commands()
    peripherals = Peripherals(board)
    if board.rom:
        Cpu(peripherals, None).run(ROM)
    stand_in = RomStandIn(board)
    stand_in.greet()
    if board.reset.download:
        Download(peripherals, stand_in).serve()
    cpu = Cpu(peripherals, stand_in)
    try:
        cpu.run(stand_in.load(cpu))
    except BadImage as error:
        stand_in.say(str(error))
    while True:  # until a watchdog has it try again
        board.spend(1)


def main(app: str, image: str, *commands: str) -> NoReturn:
    board = Board(Path(image).read_bytes(), has_meter=app == "handheld", commands=commands)
    print(board.terminals["bridge"].name, flush=True)
    while True:
        try:
            boot(board)
        except Reset as reset:
            board.restart(Reset(reset.cause, reset.download))
        gc.collect()  # the last run's core holds megabytes that Python does not know of


if __name__ == "__main__":
    main(*sys.argv[1:])
