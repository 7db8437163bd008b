"""How long the virtual Uno takes to begin its reply, in simulated time, for the two frames of a PLC's scan.

python -m benchmarks.modbus_scan
"""

import struct

from serial import Serial

import hhv_trainer
from hhv_host.build import build_firmware
from hhv_host.client import VirtualBoard
from hhv_host.modbus.rtu import with_crc
from hhv_host.virtual import start_board
from hhv_host.wire.serial_ports import open_port

BAUD = 19200
CYCLES_PER_MS = 16_000
PROCESS = struct.pack(">7f72x2fH", 63.7, 4.4, 1.3, 7.9, 1.6, 11.1, 10, 500, 0.85, 2)
FRAMES = {
    "write 0-54": with_crc(struct.pack(">BBHHB", 1, 16, 0, 55, len(PROCESS)) + PROCESS),
    "read 0-25": with_crc(struct.pack(">BBHH", 1, 4, 0, 26)),
}


def turnaround_ms(board: VirtualBoard, port: Serial, frame: bytes) -> float:
    """The board runs slowly meanwhile, so that the host's own delays hardly count."""
    board.ask("speed 0.02")
    start = int(board.ask("cycles"))
    port.write(frame)
    while not port.read(1):
        pass
    cycles = int(board.ask("cycles")) - start
    board.ask("speed 1")
    board.ask("wait 100")
    port.reset_input_buffer()
    return cycles / CYCLES_PER_MS - len(frame) * 11_000 / BAUD


def main() -> None:
    firmware = build_firmware({"coal": hhv_trainer.load("coal")}, "uno", "modbus")
    added = firmware.flash_bytes - firmware.compiled[0].flash_bytes
    print(f"coal on an Uno: {firmware.flash_bytes:,} B of flash, of which the application adds {added:,}")
    print(f"static RAM: {firmware.ram_bytes} B")
    with start_board("uno", firmware) as board, open_port(board.port, BAUD) as port:
        board.ask("wait 3000")
        for name, frame in FRAMES.items():
            best = min(turnaround_ms(board, port, frame) for _ in range(3))
            print(f"{name}: the reply begins {best:.1f} ms after the request ends")
        print(f"RAM that the stack never reached: {board.ask('free')} B")


if __name__ == "__main__":
    main()
