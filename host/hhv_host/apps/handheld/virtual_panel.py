"""The keypad and the display of a virtual meter."""

from hhv_host.client import VirtualBoard

KEY_ROWS = ("123A", "456B", "789C", "*0#D")
COLUMNS = 16
# The firmware wants a contact steady for about 25 ms.
_STEADY_MS = 35
_LONGEST_START_MS = 4000
_PLUS_MINUS_DOTS = bytes([0b00100, 0b00100, 0b11111, 0b00100, 0b00100, 0, 0b11111, 0])


class Panel:
    def __init__(self, board: VirtualBoard) -> None:
        self.board = board

    def wait_until_ready(self) -> bool:
        """Wait out a reset or a save. A board that holds other firmware never gets ready, and the wait just ends."""
        for _ in range(_LONGEST_START_MS // _STEADY_MS):
            if self.board.ask("scanning") == "1":
                return True
            self.board.ask(f"wait {_STEADY_MS}")
        return False

    def press(self, keys: str) -> None:
        """Press and release each key in turn. A full stop stands for the key marked `*`."""
        is_meter = self.wait_until_ready()
        for key in keys.replace(".", "*"):
            for movement in ("press", "release"):
                self.board.ask(f"{movement} {key}")
                self.board.ask(f"wait {_STEADY_MS}")
                if is_meter and movement == "press":
                    self.wait_until_ready()

    def lines(self) -> tuple[str, str]:
        """What the display shows, all 16 columns of each line."""
        memory = bytes.fromhex(self.board.ask("screen"))
        cells, glyph = memory[: 2 * COLUMNS], memory[2 * COLUMNS :]
        drawn = {2: "±"} if glyph == _PLUS_MINUS_DOTS else {}
        text = "".join(chr(cell) if 32 <= cell < 127 else drawn.get(cell, "?") for cell in cells)
        return text[:COLUMNS], text[COLUMNS:]
