"""Reaching a meter."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from hhv_codegen.errors import DeviceError
from hhv_codegen.model.model import Model
from hhv_host.apps import find_application
from hhv_host.connect import SIMULATED, connect
from hhv_host.model_argument import open_models
from hhv_host.serial_protocol.device import Device

_APP = "handheld"


@contextmanager
def open_handheld(port: str | None, models: Mapping[str, Model] | None = None) -> Iterator[Device]:
    """The meter on `port`. The port "sim" starts a new one that holds `models`, or the usual ones."""
    if port == SIMULATED and not models:
        models = open_models(find_application(_APP).default_models)
    with connect(port, models or {}, _APP) as device:
        assert isinstance(device, Device)
        if device.description.app != _APP:
            raise DeviceError(
                f"The device on {device.port} runs the {device.description.app} application, which keeps no "
                f"readings or offsets. `hhv flash --app {_APP}` makes it a meter."
            )
        yield device
