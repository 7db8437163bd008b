"""How much flash a model's C takes: measured where the board's compiler is installed, and otherwise estimated."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from hhv_codegen.boards import Board
from hhv_codegen.c.emit import Code

# More code than this fits no AVR, and takes long to compile.
MAX_MEASURED_CODE_BYTES = 300_000

_COMPILERS = {
    "avr": ("avr-gcc", "avr-size", ["-mmcu={chip}"]),
    "arm": ("arm-none-eabi-gcc", "arm-none-eabi-size", ["-mthumb", "-mcpu={chip}", "-ffreestanding"]),
    "rv32": (
        "riscv64-unknown-elf-gcc",
        "riscv64-unknown-elf-size",
        ["-march=rv32imc", "-mabi=ilp32", "-ffreestanding"],
    ),
}
# What is tried in turn for the little that the C needs of a library: memset, and floating point for m2cgen.
_BARE = ["-nostdlib", "-lgcc"]
_LIBRARIES: dict[str, list[list[str]]] = {
    "avr": [[]],
    "arm": [["--specs=nano.specs", "-lm"], _BARE],
    "rv32": [_BARE, ["--specs=picolibc.specs", "-Wl,--defsym=__flash_size=0x400000", "-lm"]],
}
# A 32-bit core's bytes of code for each of an AVR's, a little above the most seen with gcc 12 at -Os.
_LOOPS_FACTOR, _ARM_FACTOR, _OTHER_FACTOR = 1.0, 1.5, 1.9
# In the speed layout gcc also copies branching trees, for each outcome of earlier tests.
_THREADING_FACTOR = 2.5
# On Cortex-M it unrolls the loop over a row of weights, by up to 32 steps and what is left over.
_MAX_UNROLLED_STEPS, _UNROLLED_STEP_BYTES = 64, 16
# The floating-point routines of a core that has none.
_SOFT_FLOAT_BYTES = 10_000


def code_estimate(code: Code) -> float:
    """For AVR."""
    model, program = code.model, code.program
    if program is None:
        return 2000 + 32 * code.function.count("if (") + 30 * code.function.count(" * ")
    unrolled, count = program.layout.unrolled, len(model.inputs)
    size = 380 + 40 * count * program.checks_in_code + sum(part.code_bytes for part in program.all_parts)
    if program.shares_words:
        size += 60 * count if unrolled else 260 + 90 * (program.inputs.width.bits > 16)
    if code.guard.sums:
        size += 30 * code.guard.sums.dense.products + 70 * len(model.constraints) if unrolled else 160
    size += (program.link.code_bytes if program.link else 0) + 30 * len(model.outputs)
    size += (
        250 * bool(model.classes) + 170 * code.guard.gaps.changes_inputs + 100 * bool(program.interval_parts)
    )
    return size + 200 * bool(model.interval)


def estimate(code: Code, board: Board) -> int:
    if board.architecture == "avr":
        return round(code_estimate(code) + sum(item.avr_bytes for item in code.tables))
    return round(_wide_code_estimate(code, board) + sum(item.wide_bytes for item in code.tables))


def _wide_code_estimate(code: Code, board: Board) -> float:
    """It errs high."""
    size, program = code_estimate(code), code.program
    factor = _ARM_FACTOR if board.architecture == "arm" else _OTHER_FACTOR
    if program is None:
        return factor * size + _SOFT_FLOAT_BYTES
    if program.layout.unrolled:
        trees = sum(part.code_bytes for part in program.all_parts if part.template == "branches")
        summed = (part for part in program.all_parts if part.template in ("products", "network"))
        steps = sum(min(len(item.values), _MAX_UNROLLED_STEPS) for part in summed for item in part.tables)
        unrolling = _UNROLLED_STEP_BYTES * steps * (board.architecture == "arm")
        return factor * (size + (_THREADING_FACTOR - 1) * trees) + unrolling
    return (factor if program.layout.trees == "branches" else _LOOPS_FACTOR) * size


def measure(name: str, source: str, header: str, entry_points: list[str], board: Board) -> int | None:
    """All that the entry points link in at -Os, or None without a compiler that can tell."""
    if board.architecture not in _COMPILERS:
        return None
    compiler, sizer, flags = _COMPILERS[board.architecture]
    if not (shutil.which(compiler) and shutil.which(sizer)):
        return None
    flags = [flag.format(chip=board.chip) for flag in flags]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, f"{name}.c").write_text(source, encoding="utf-8")
        Path(folder, f"{name}.h").write_text(header, encoding="utf-8")
        command = [
            compiler,
            *flags,
            "-std=c99",
            "-Os",
            "-nostartfiles",
        ]
        command += [
            "-ffunction-sections",
            "-fdata-sections",
            "-Wl,--gc-sections",
            f"-Wl,-e,{entry_points[0]}",
        ]
        command += [*(f"-Wl,-u,{entry}" for entry in entry_points), f"{name}.c", "-o", "model.elf"]
        attempts = ([*command, *libraries] for libraries in _LIBRARIES[board.architecture])
        if all(subprocess.run(attempt, cwd=folder, capture_output=True).returncode for attempt in attempts):
            return None
        report = subprocess.run([sizer, "model.elf"], cwd=folder, capture_output=True, text=True, check=True)
    text_bytes, data_bytes = report.stdout.splitlines()[1].split()[:2]
    return int(text_bytes) + int(data_bytes)
