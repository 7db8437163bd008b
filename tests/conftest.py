import pytest
from hypothesis import settings

from hhv_codegen.model_file import save_model
from hhv_host.build import build_firmware
from tests.support import require
from tests.support.devices import AVR_TOOLS, linear_model, stumps_model

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def models():
    return {"stumps": stumps_model(), "wide": linear_model(20)}


@pytest.fixture(scope="session")
def native(models):
    require("cc")
    return build_firmware(models, "native")


@pytest.fixture(scope="session")
def uno(models):
    require(*AVR_TOOLS)
    return build_firmware(models, "uno")


@pytest.fixture
def model_file(tmp_path):
    def save(model, name="stumps"):
        save_model(model, tmp_path / f"{name}.json")
        return tmp_path / f"{name}.json"

    return save


@pytest.fixture
def impatient(monkeypatch):
    """For ports that will never answer."""
    monkeypatch.setattr("hhv_host.serial_protocol.exchange.FIRST_PATIENCE", 1.0)
