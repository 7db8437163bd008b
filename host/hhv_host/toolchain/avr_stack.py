"""The most stack that an AVR image can use, from its machine code.

An AVR has no guard between its stack and its data, and a model's stack grows with its inputs and neurons.
The code is read directly, because the tools of a toolchain that PlatformIO keeps are not on the path.
"""

import bisect
import functools
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

# All that the firmware calls through a pointer.
_INDIRECT = re.compile(r"model_\w+_(predict_interval|self_test)\b|registers_read_")
_INTERRUPT = re.compile(r"__vector_\d")
# For the routines of the compiler's library that run on into their neighbours.
_MARGIN = 16
_READ_STACK_POINTER = 0xB7DE  # in r29, SPH: a frame is then subtracted from r29:r28


@dataclass
class _Function:
    name: str
    start: int
    end: int
    pushed: int = 0
    # The return addresses that `rcall .+0` pushes, which is the compiler's shortest way to a small frame.
    reserved_addresses: int = 0
    targets: set[int] = field(default_factory=set)
    calls_through_pointer: bool = False


def max_stack(elf: Path) -> int:
    """Bytes on the deepest chain of calls from `main`, with the deepest interrupt on top."""
    functions, address_bytes = _read_functions(elf)
    starts = [function.start for function in functions]
    indirect = {index for index, function in enumerate(functions) if _INDIRECT.match(function.name)}

    @functools.cache
    def depth(index: int, callers: frozenset[int] = frozenset()) -> int:
        function, chain = functions[index], callers | {index}
        callees = {bisect.bisect(starts, target) - 1 for target in function.targets}
        callees |= indirect if function.calls_through_pointer else set()
        # The firmware has no recursion, but the library's routines jump back and forth.
        below = max((depth(callee, chain) for callee in callees - chain - {-1}), default=0)
        return address_bytes * (1 + function.reserved_addresses) + function.pushed + below

    def deepest(names: re.Pattern[str]) -> int:
        return max(depth(index) for index, function in enumerate(functions) if names.match(function.name))

    return deepest(re.compile("main$")) + deepest(_INTERRUPT) + _MARGIN


def _read_functions(elf: Path) -> tuple[list[_Function], int]:
    """The functions in order of address, and the size of a return address."""
    with elf.open("rb") as file:
        image = ELFFile(file)
        text, symbols = image.get_section_by_name(".text"), image.get_section_by_name(".symtab")
        assert text is not None and isinstance(symbols, SymbolTableSection)
        code = text.data()
        found = {
            symbol["st_value"]: _Function(
                symbol.name, symbol["st_value"], symbol["st_value"] + symbol["st_size"]
            )
            for symbol in symbols.iter_symbols()
            if symbol["st_size"]
            and symbol["st_value"] < len(code)
            and symbol["st_info"]["type"] != "STT_OBJECT"
        }
        address_bytes = 3 if image["e_flags"] & 0x7F == 6 else 2  # avr6 has more than 128 KB of flash
    for function in found.values():
        _scan(function, code)
    return [found[start] for start in sorted(found)], address_bytes


def _instructions(code: bytes, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """Each instruction's address, its first word and the word after that."""
    while start < end:
        word, following = struct.unpack("<2H", code[start : start + 4].ljust(4, b"\0"))
        yield start, word, following
        is_long = word & 0xFC0F == 0x9000 or word & 0xFE0C == 0x940C  # lds, sts; jmp, call
        start += 4 if is_long else 2


def _scan(function: _Function, code: bytes) -> None:
    previous = 0
    for address, word, following in _instructions(code, function.start, function.end):
        if word & 0xFE0F == 0x920F:  # push
            function.pushed += 1
        elif previous == _READ_STACK_POINTER:
            function.pushed += _frame_bytes(word, following)
        if word == 0xD000:
            function.reserved_addresses += 1
        elif word & 0xE000 == 0xC000:  # rjmp, rcall
            function.targets.add(address + 2 + 2 * ((word & 0x7FF) - (word & 0x800)))
        elif word & 0xFE0C == 0x940C:  # jmp, call
            function.targets.add(2 * ((word & 0x1F0) << 13 | (word & 1) << 16 | following))
        elif word & 0xFFEF == 0x9509:  # icall, eicall
            function.calls_through_pointer = True
        previous = word


def _frame_bytes(word: int, following: int) -> int:
    if word & 0xFF30 == 0x9720:  # sbiw r28, K
        return word >> 2 & 0x30 | word & 0xF
    if word & 0xF0F0 == 0x50C0:  # subi r28, K
        return _immediate(word) + _frame_pages(following)
    return _frame_pages(word)


def _frame_pages(word: int) -> int:
    """What this instruction takes from the frame pointer's high byte."""
    if word == 0x95DA:  # dec r29
        return 256
    return 256 * _immediate(word) if word & 0xE0F0 == 0x40D0 else 0  # sbci or subi r29, K


def _immediate(word: int) -> int:
    return word >> 4 & 0xF0 | word & 0xF
