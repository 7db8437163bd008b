from tests.firmware.apps.handheld.conftest import built_ins, eeprom, meter, program, uno  # noqa: F401
