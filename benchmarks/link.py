"""Vectors a second over the serial protocol, on a virtual Uno that runs in real time at 115200 baud.

python -m benchmarks.link             a clean line
python -m benchmarks.link --faults    one byte in 500 dropped or corrupted; a reset every 1,000 frames
python -m benchmarks.link --slowdown 20 --vectors 1500    in the chip's own time, for a busy computer
"""

import time

import click

import hhv_trainer
from hhv_host.build import build_firmware
from hhv_host.verification.compare import verify_device
from hhv_host.virtual import start_board
from hhv_host.wire.serial_ports import open_port
from tests.support.faulty_line import FaultyLine, device_on


@click.command(help=__doc__)
@click.option("--model", "name", default="coal")
@click.option("--vectors", type=int, help="Default: 2,000, or 10,000 with --faults.")
@click.option("--faults", is_flag=True)
@click.option("--slowdown", default=1.0, help="Run the chip this many times slower, and count its seconds.")
def main(name: str, vectors: int | None, faults: bool, slowdown: float) -> None:
    model = hhv_trainer.load(name)
    firmware = build_firmware({name: model}, "uno")
    added = firmware.flash_bytes - firmware.compiled[0].flash_bytes
    print(f"{name} on an Uno: {firmware.flash_bytes:,} B of flash, of which the application adds {added:,}")
    print(f"static RAM: {firmware.ram_bytes} B")
    with start_board("uno", firmware) as board:
        port = open_port(board.port, 115_200)
        line = FaultyLine(port, 1 / 500, lambda: board.ask("reset"), 1000)
        with device_on(line if faults else port) as device:
            board.ask(f"speed {1 / slowdown}")
            start = time.perf_counter()
            record = verify_device(device, model, vectors=vectors or (10_000 if faults else 2000))
            seconds = (time.perf_counter() - start) / slowdown
    print(f"{record.rows:,} vectors in {seconds:.1f} s: {record.rows / seconds:.0f} a second")
    print(f"{record.mismatches} mismatches; {line.faults:,} faults, {line.resets} resets, ", end="")
    print(f"{device.link.retries:,} retries")
    raise SystemExit(not record.passed)


if __name__ == "__main__":
    main()
