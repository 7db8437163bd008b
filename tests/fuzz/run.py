"""Fuzz a parser with libFuzzer under AddressSanitizer and UndefinedBehaviorSanitizer.

python -m tests.fuzz.run modbus|serial SECONDS FOLDER
"""

import re
import subprocess
import sys
from pathlib import Path

from tests.firmware.apps.modbus.rig import HOLDING, MODELS, build_on_bench, floats, words

HERE = Path(__file__).parent
PARSERS = {
    "modbus": ["modbus_*.c"],
    "serial": [f"hhv_{name}.c" for name in ("link", "frame", "commands", "decimal")],
}
COAL = floats(80, 5, 1.5, 1)


def chunk(flags, data):
    return bytes([flags, len(data)]) + data


def modbus_write(name, data):
    return chunk(7, bytes([HOLDING[name]]) + data)


SEEDS = {
    "modbus": [
        modbus_write("analysis", COAL.ljust(80, b"\0") + floats(10, 8, 3, 5, 9, 500, 0.85) + words(2)),
        modbus_write("model", words(2)) + modbus_write("analysis", floats(63, 4.5, 1.3, 11, 1, 9, 10)),
        modbus_write("analysis", COAL[:8]) + chunk(7, b"\4" + COAL[8:]) + modbus_write("apply", words(1)),
        modbus_write("check_tag", words(1, 2, 0) + COAL)
        + modbus_write("check_tag", words(1, 2, 5) + bytes(80)),
        modbus_write("model", words(5)) + modbus_write("analysis", bytes(112)),
        chunk(2, b"\0\6" + words(100, 7)) + chunk(3, b"\x10" + words(65535, 2) + b"\4" + bytes(4)),
        *(chunk(3, b"\4" + words(first, 11)) for first in (0, 100, 200, 300)),
        chunk(3, b"\3" + words(100, 6)) + chunk(3, b"\6" + words(103, 1)),
    ],
    "serial": [
        *(chunk(2, line) for line in (b"help", b"info", b"model daf", b"predict daf 80 5.0 1.5e0 -.001")),
        chunk(1, b"\1Cpredict dry 70, 5, 1, nan, 1e-45"),
        chunk(1, b"\2P\0" + bytes(16)) + chunk(1, b"\3S\0" + bytes(16)) + chunk(1, b"\4Q\0" + bytes(4)),
    ],
}


def build(app, folder, flags=("-fsanitize=fuzzer",), edit=None):
    harness = HERE / f"fuzz_{app}.c"
    return build_on_bench(folder, harness, app=app, models=MODELS, flags=flags, edit=edit)


def fuzz(app, folder, *options, edit=None):
    """Returns the finished process. A failing input is saved in the folder."""
    program = build(app, folder / "build", edit=edit)
    (folder / "corpus").mkdir(exist_ok=True)
    for index, seed in enumerate(SEEDS[app]):
        (folder / "corpus" / f"seed-{index}").write_bytes(seed)
    command = [program, "corpus", "-max_len=700", "-timeout=120", "-print_final_stats=1", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")


def executions(finished):
    return int(re.search(r"number_of_executed_units: (\d+)", finished.stderr)[1])


def print_coverage(app, folder):
    flags = ["-fsanitize=fuzzer", "-fprofile-instr-generate=raw.profile", "-fcoverage-mapping"]
    program = build(app, folder / "coverage", flags)
    for command in (
        [program, "corpus", "-runs=0"],
        ["llvm-profdata", "merge", "raw.profile", "-o", "merged.profile"],
    ):
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    report = ["llvm-cov", "report", program, "-instr-profile=merged.profile"]
    sources = [path for pattern in PARSERS[app] for path in program.parent.glob(pattern)]
    subprocess.run([*report, *sources], cwd=folder, check=True)


def main(app, seconds, folder):
    folder = Path(folder).resolve()
    finished = fuzz(app, folder, f"-max_total_time={seconds}")
    if finished.returncode:
        sys.exit(finished.stderr[-5000:])
    print(f"{app}: {executions(finished):,} inputs in {seconds} s, and no failure", flush=True)
    print_coverage(app, folder)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 4 else sys.exit(__doc__)
