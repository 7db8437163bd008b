"""Working a virtual meter, for its tests and its benchmark."""

from html import escape

from hhv_host.apps.handheld.log import download_log
from hhv_host.apps.handheld.virtual_panel import COLUMNS, Panel
from hhv_host.client import VirtualBoard
from hhv_host.serial_protocol.device import Device

# A synthetic coal as received, from the first screen on. The picture has the screen after each step.
STEPS = ("", "#", "##69.7#4.52", "#1.4##1.28#9#6#", "#", "D")
_CELL_WIDTH, _CELL_HEIGHT, _BEZEL, _GAP, _ACROSS = 15, 26, 10, 14, 3


def work_hard(board: VirtualBoard) -> None:
    """Run both models from the keypad and over serial, the log and the offsets: the deepest calls."""
    panel = Panel(board)
    with Device(board.port) as device:
        for held in device.description.models:
            device.command(f"offset {held.name} -0.123")
        panel.press("#D#D#69.7#5.2#1.4##1.28#9#6#12#####D#" + "CD#D#50.1#6.05#.3#2#40#####" + "CA1##CA2.5#")
        device.command("predict coal 69.7 4.52 1.4 8.1 1.28 9 6")
        device.command("predict biomass 50.1 6.05 3e-1")
        for held in device.description.models:
            device.predict([[10.0] * len(held.inputs)], held.name)
        if len(download_log(device).readings) != 2:
            raise RuntimeError("The keys did not give two readings.")


def picture(board: VirtualBoard) -> str:
    """The cells of simavr's display model, set in the viewer's monospaced font."""
    panel = Panel(board)
    width, height = COLUMNS * _CELL_WIDTH + 2 * _BEZEL, 2 * _CELL_HEIGHT + 2 * _BEZEL
    shapes = []
    for index, keys in enumerate(STEPS):
        panel.press(keys)
        left, top = index % _ACROSS * (width + _GAP), index // _ACROSS * (height + _GAP)
        shapes.append(f'<g transform="translate({left} {top})">')
        shapes.append(
            f'<rect x="2" y="2" width="{width - 4}" height="{height - 4}" rx="5" fill="#a9c93a" '
            'stroke="#222" stroke-width="4"/>'
        )
        for row, line in enumerate(panel.lines()):
            places = [str(_BEZEL + column * _CELL_WIDTH + 1) for column in range(COLUMNS)]
            baseline = _BEZEL + (row + 1) * _CELL_HEIGHT - 6
            text = escape(line).replace(" ", "&#160;")
            shapes.append(f'<text x="{" ".join(places)}" y="{baseline}">{text}</text>')
        shapes.append("</g>")
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + width}" height="{top + height}" '
        'font-family="monospace" font-size="22" fill="#17210a">'
    )
    return "\n".join([head, *shapes, "</svg>\n"])
