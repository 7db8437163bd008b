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


def code_estimate(code: Code) -> float:
    """For AVR."""
    model, program = code.model, code.program
    if program is None:
        return 2000 + 32 * code.function.count("if (") + 30 * code.function.count(" * ")
    unrolled, count = program.layout.unrolled, len(model.inputs)
    size = 380 + 40 * count * unrolled + sum(part.code_bytes for part in program.all_parts)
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
    return round(0.8 * code_estimate(code) + sum(item.wide_bytes for item in code.tables))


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
        if board.architecture != "avr":
            command += ["-nostdlib", "-lgcc"]
        if subprocess.run(command, cwd=folder, capture_output=True).returncode:
            return None
        report = subprocess.run([sizer, "model.elf"], cwd=folder, capture_output=True, text=True, check=True)
    text_bytes, data_bytes = report.stdout.splitlines()[1].split()[:2]
    return int(text_bytes) + int(data_bytes)
