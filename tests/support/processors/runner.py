"""Compiling, linking and running one function on one target."""

import functools
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from hhv_codegen.arrays import Ints, Singles
from hhv_codegen.errors import ToolError
from tests.support.processors.processors import HERE, PROCESSORS, Processor

_SECTIONS = "-ffunction-sections", "-fdata-sections"
_TIMEOUT_SECONDS = 3600


@dataclass(frozen=True)
class Function:
    """C that defines `int symbol(const float *x, float *value)`, and `float *low, float *high` if asked.

    One that `classifies` takes `int *label` in place of `value`.
    """

    files: Mapping[str, str]
    symbol: str
    with_interval: bool = False
    flags: tuple[str, ...] = ()
    output_count: int = 1
    classifies: bool = False
    # As NumPy names it. A function that gives int32 values has their bits in `value`.
    input_type: str = "float32"


@dataclass(frozen=True)
class Run:
    status: Ints
    value: Singles
    low: Singles
    high: Singles
    label: Ints
    # For each row, in the target's unit: from setting up the arguments to the return.
    cost: Ints
    # What the image grows by for having the function, library routines and initialised data included.
    flash_bytes: int
    ram_bytes: int
    # On AVR only: the deepest stack, mean cycles by symbol, and the disassembly with mean cycles by line.
    stack_bytes: int | None = None
    profile: Mapping[str, float] = field(default_factory=dict)
    listing: str = ""


def _call(command: Sequence[str | Path], folder: Path) -> str:
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ToolError(f"Cannot run {command[0]}: {error}") from error
    if done.returncode:
        raise ToolError(f"{command[0]} ended with status {done.returncode}:\n{done.stderr[:4000]}")
    return done.stdout


@contextmanager
def _folder_with(files: Mapping[str, str]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hhv-target-") as name:
        for file_name, text in files.items():
            Path(name, file_name).write_text(text, encoding="utf-8")
        yield Path(name)


@functools.cache
def _lasting_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="hhv-target-")


@functools.cache
def _avr_simulator() -> Path:
    folder = Path(_lasting_folder().name)
    _call(["gcc", "-O2", HERE / "simulator.c", "-lsimavr", "-o", "simulator"], folder)
    return folder / "simulator"


def _link(target: Processor, inputs: Sequence[str | Path], folder: Path) -> tuple[int, int]:
    """Link program.elf, and return its bytes of flash and of static RAM."""
    options = *target.flags, *target.link_flags, "-Wl,--gc-sections"
    _call([f"{target.prefix}gcc", *options, *inputs, "-lm", "-o", "program.elf"], folder)
    text, data, bss = map(int, _call([f"{target.prefix}size", "program.elf"], folder).split()[6:9])
    return text + data, data + bss


@functools.cache
def _driver(target: Processor, symbol: str, input_type: str, **counts: int) -> tuple[Path, int, int]:
    """The driver's object file, and the flash and RAM of an image that has nothing else."""
    folder = Path(tempfile.mkdtemp(dir=_lasting_folder().name))
    defines = f"-DFUNCTION={symbol}", *(f"-D{name.upper()}={count:d}" for name, count in counts.items())
    c_type = "float" if input_type == "float32" else f"{input_type}_t"
    options = *target.flags, "-Os", *defines, f"-DINPUT_TYPE={c_type}", f'-DPORT="{target.port}"'
    _call([f"{target.prefix}gcc", *options, "-c", HERE / "driver.c"], folder)
    return folder / "driver.o", *_link(target, ["driver.o", f"-Wl,--defsym={symbol}=main"], folder)


def _compile(function: Function, target: Processor, flags: Sequence[str], folder: Path) -> list[str]:
    sources = [name for name in function.files if name.endswith(".c")]
    _call([f"{target.prefix}gcc", *target.flags, *_SECTIONS, *function.flags, *flags, "-c", *sources], folder)
    return [name.removesuffix(".c") + ".o" for name in sources]


def compile_only(function: Function, target_name: str, flags: Sequence[str] = ("-Os",)) -> set[str]:
    """Compile without linking, and return the symbols that the code takes from libraries."""
    target = PROCESSORS[target_name]
    with _folder_with(function.files) as folder:
        objects = _compile(function, target, flags, folder)
        return set(re.findall(r"\bU (\S+)", _call([f"{target.prefix}nm", "-u", *objects], folder)))


def run(
    function: Function,
    rows: ArrayLike,
    target_name: str,
    flags: Sequence[str] = ("-Os",),
    profile: bool = False,
) -> Run:
    """`flags` go to the compiler and the linker. A fault, a sanitizer's report or a failed build raises."""
    target = PROCESSORS[target_name]
    x = np.atleast_2d(np.asarray(rows, function.input_type))
    driver, bare_flash, bare_ram = _driver(
        target,
        function.symbol,
        function.input_type,
        input_count=x.shape[1],
        output_count=function.output_count,
        with_interval=function.with_interval,
        classifies=function.classifies,
    )
    with _folder_with(function.files) as folder:
        flash, ram = _link(target, [*flags, driver, *_compile(function, target, flags, folder)], folder)
        x.tofile(folder / "rows.bin")
        if target.is_avr:
            _call(
                ["avr-objcopy", "-O", "binary", "-j", ".text", "-j", ".data", "program.elf", "image"], folder
            )
            _call([_avr_simulator(), target.name, "image"], folder)
        else:
            _call([*target.emulator, folder / "program.elf"], folder)
        shape = (3, function.output_count) if function.output_count > 1 else (3,)
        fields = [
            ("status", "<i4"),
            ("label", "<i4"),
            ("out", "<f4", shape),
            ("ticks", "<u4"),
            ("clock_overhead", "<u4"),
        ]
        answers = np.fromfile(folder / "answers.bin", np.dtype(fields))
        if len(answers) != len(x):
            raise ToolError(f"{target.title} answered {len(answers)} of {len(x)} rows.")
        ticks = answers["ticks"].astype(np.int64) - answers["clock_overhead"]
        value, low, high = np.ascontiguousarray(answers["out"].swapaxes(0, 1))
        cost = np.rint(ticks / target.ticks_per_unit).astype(np.int64)
        result = Run(
            answers["status"].astype(np.int64),
            value,
            low,
            high,
            answers["label"].astype(np.int64),
            cost,
            flash - bare_flash,
            ram - bare_ram,
        )
        if not target.is_avr:
            return result
        cycles, stack = np.loadtxt(folder / "calls.txt", np.int64, ndmin=2).T
        result = replace(result, cost=cycles, stack_bytes=int(stack.max()))
        return _with_profile(result, folder) if profile else result


def _with_profile(result: Run, folder: Path) -> Run:
    cycles_at = dict(np.loadtxt(folder / "profile.txt", np.int64, ndmin=2).tolist())
    by_symbol: Counter[str] = Counter()
    symbol, lines = "", []
    for line in _call(["avr-objdump", "-d", "--no-show-raw-insn", "program.elf"], folder).splitlines():
        if label := re.fullmatch(r"\w+ <(.+)>:", line):
            symbol = label[1]
        address = re.match(r"\s*([0-9a-f]+):\t", line)
        cycles = cycles_at.get(int(address[1], 16), 0) if address else 0
        by_symbol[symbol] += cycles
        lines.append(f"{cycles / len(result.cost):9.1f} {line}" if cycles else f"{'':9} {line}")
    profile = {name: cycles / len(result.cost) for name, cycles in by_symbol.most_common() if cycles}
    return replace(result, profile=profile, listing="\n".join(lines))
