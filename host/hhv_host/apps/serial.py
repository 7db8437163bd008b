"""The models behind the serial protocol, and nothing else."""

from hhv_host.apps import Application
from hhv_host.serial_protocol.device import connect_serial

APPLICATION = Application(
    name="serial", folders=("link", "apps/serial"), reserved_flash=6700, connect=connect_serial
)
