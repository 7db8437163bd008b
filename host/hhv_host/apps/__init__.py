"""The firmware applications. Each is a module of this package that defines its row, `APPLICATION`."""

from hhv_codegen.errors import InputError
from hhv_host.apps import handheld, modbus, serial
from hhv_host.apps.application import Application

# A device whose application is not known is asked in their protocols, in this order.
APPLICATIONS = {row.name: row for row in (serial.APPLICATION, handheld.APPLICATION, modbus.APPLICATION)}
DEFAULT_APP = serial.APPLICATION.name
APPS_WITH_LINE_SETTINGS = [name for name, row in APPLICATIONS.items() if row.protocol.has_line_settings]


def find_application(name: str) -> Application:
    if name not in APPLICATIONS:
        raise InputError(f"There is no application {name!r}. The applications are {', '.join(APPLICATIONS)}.")
    return APPLICATIONS[name]
