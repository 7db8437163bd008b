"""The models behind the serial protocol, and nothing else."""

from hhv_host.apps.application import Application
from hhv_host.apps.protocols import SERIAL

APPLICATION = Application(name="serial", folders=("link", "apps/serial"), protocol=SERIAL)
