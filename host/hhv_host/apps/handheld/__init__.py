"""The handheld meter: a keypad and a display, beside the serial protocol."""

from hhv_host.apps.application import Application
from hhv_host.apps.handheld.generate_c import handheld_header
from hhv_host.apps.protocols import SERIAL
from hhv_host.client import VirtualBoard


def _front_end(board: VirtualBoard) -> None:
    # It needs termios, which Windows lacks.
    from hhv_host.apps.handheld.terminal import show_handheld

    show_handheld(board)


APPLICATION = Application(
    name="handheld",
    folders=("link", "store", "fuel", "apps/handheld"),
    protocol=SERIAL,
    generate=handheld_header,
    default_models=("coal", "biomass"),
    simulator_parts="handheld_parts.c",
    simulator_libraries=("simavrparts",),
    front_end=_front_end,
)
