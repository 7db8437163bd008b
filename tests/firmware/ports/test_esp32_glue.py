"""The ESP32 glue against a mock of Arduino-ESP32, for want of its toolchain."""

from pathlib import Path

import pytest

from hhv_host.boards import SUPPORT
from hhv_host.image_sources import folder_sources
from hhv_host.toolchain.run_and_cache import mirror, run_tool
from tests.support import require

MOCK = Path(__file__).with_name("esp32_mock")


@pytest.mark.parametrize(("board", "idf"), [("esp32", 4), ("esp32-c3", 5)])
def test_it_serves_commits_and_never_waits_for_a_usb_host(native, tmp_path, board, idf):
    require("g++")
    host_port = folder_sources(SUPPORT["native"].hal_folders)
    sources = {name: text for name, text in native.sources.items() if name not in host_port}
    mirror(sources | folder_sources(SUPPORT[board].hal_folders), tmp_path)
    flags = [
        *SUPPORT[board].toolchain.flags,
        "-DARDUINO_ARCH_ESP32",
        f"-DESP_IDF_VERSION_MAJOR={idf}",
        "-I.",
        "-I",
        MOCK,
    ]
    units = [*tmp_path.glob("*.c"), *tmp_path.glob("*.cpp"), MOCK / "main.cpp"]
    run_tool(
        "gcc", "-Wall", "-Wextra", "-Werror", *flags, *units, "-lstdc++", doing="Building", folder=tmp_path
    )
    assert run_tool(tmp_path / "a.out", doing="Running the glue") == ""
