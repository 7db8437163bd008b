from tests.firmware.apps.modbus.conftest import bench, bench_program  # noqa: F401
