from .serial_protocol.device import Device as Device
