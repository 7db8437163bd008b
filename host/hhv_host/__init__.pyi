from .api.export import export as export
from .serial_protocol.device import Device as Device
