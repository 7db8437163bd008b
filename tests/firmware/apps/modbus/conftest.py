import pytest

from tests.firmware.apps.modbus.rig import HERE, Bench, build_on_bench


@pytest.fixture(scope="session")
def bench_program(tmp_path_factory):
    return build_on_bench(tmp_path_factory.mktemp("bench"), HERE / "bench_main.c")


@pytest.fixture
def bench(bench_program):
    with Bench(bench_program) as running:
        yield running
