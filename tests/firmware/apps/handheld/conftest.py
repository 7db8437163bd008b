import pytest

from hhv_host.build import build_firmware
from hhv_host.model_argument import open_models
from tests.firmware.apps.handheld.rig import MODELS, HostMeter, host_program
from tests.support import require
from tests.support.devices import AVR_TOOLS


@pytest.fixture(scope="session")
def program():
    return host_program(MODELS)


@pytest.fixture
def eeprom(tmp_path):
    return tmp_path / "eeprom.bin"


@pytest.fixture
def meter(program, eeprom):
    with HostMeter(program, eeprom) as running:
        yield running


@pytest.fixture(scope="session")
def built_ins():
    return open_models(["coal", "biomass"])


@pytest.fixture(scope="session")
def uno(built_ins):
    require(*AVR_TOOLS)
    return build_firmware(built_ins, "uno", "handheld")
