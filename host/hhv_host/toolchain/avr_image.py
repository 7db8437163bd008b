"""An AVR image's code, its functions, and the places in it whose address is taken.

The file is read directly, because the tools of a toolchain that PlatformIO keeps are not on the path.
"""

import bisect
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import Symbol, SymbolTableSection

from hhv_codegen.errors import ToolError

# The relocations that make a pointer to code: R_AVR_16_PM in data, and R_AVR_*_LDI_PM and _GS in instructions.
_STORED_POINTER = 5
_CODE_POINTERS = {_STORED_POINTER, *range(12, 18), 24, 25}
_INTERRUPT = re.compile(r"__vector_\d+")


class Function(NamedTuple):
    start: int
    stop: int
    name: str


@dataclass(frozen=True)
class AvrImage:
    code: bytes
    # The size of a return address.
    address_bytes: int
    # In order of address.
    functions: list[Function]
    # What the start-up code calls.
    roots: frozenset[int]
    interrupts: frozenset[int]
    # What a pointer may hold: the entries of functions, and places inside them, such as the cases of a switch.
    taken_entries: frozenset[int]
    taken_inside: frozenset[int]
    # The compiler's routine that jumps to a case.
    switch_helper: int | None

    def word(self, address: int) -> int:
        return int.from_bytes(self.code[address : address + 2], "little")

    def function_at(self, address: int) -> Function:
        return _function_at(self.functions, address)

    def name_at(self, address: int) -> str:
        return self.function_at(address).name

    def taken_labels(self, address: int) -> list[int]:
        """Those of the function that holds `address`."""
        function = self.function_at(address)
        return [label for label in self.taken_inside if function.start < label < function.stop]


def read_image(elf: Path) -> AvrImage:
    with elf.open("rb") as file:
        image = ELFFile(file)
        text, table = image.get_section_by_name(".text"), image.get_section_by_name(".symtab")
        assert text is not None and isinstance(table, SymbolTableSection)
        code, symbols = text.data(), list(table.iter_symbols())
        text_index = image.get_section_index(".text")
        taken = _taken_addresses(image, symbols)
    in_code = [
        symbol
        for symbol in symbols
        if symbol["st_shndx"] == text_index and symbol["st_info"]["type"] in ("STT_FUNC", "STT_NOTYPE")
    ]
    functions = sorted(
        Function(symbol["st_value"], symbol["st_value"] + symbol["st_size"], symbol.name)
        for symbol in in_code
        if symbol["st_size"]
    )
    # The library's routines have further entries inside them.
    public = {item.name: item["st_value"] for item in in_code if item["st_info"]["bind"] != "STB_LOCAL"}
    inside = {address for address in taken if _function_at(functions, address).start < address}
    inside -= set(public.values())
    named = {symbol.name: symbol["st_value"] for symbol in in_code}
    return AvrImage(
        code=code,
        address_bytes=3 if image["e_flags"] & 0x7F == 6 else 2,  # avr6 has more than 128 KB of flash
        functions=functions,
        roots=frozenset({named["main"], named.get("__do_global_ctors", named["main"])}),
        interrupts=frozenset(address for name, address in named.items() if _INTERRUPT.fullmatch(name)),
        taken_entries=frozenset(taken - inside),
        taken_inside=frozenset(inside),
        switch_helper=named.get("__tablejump2__"),
    )


def _function_at(functions: list[Function], address: int) -> Function:
    index = bisect.bisect(functions, address, key=lambda function: function.start) - 1
    if index >= 0 and address < functions[index].stop:
        return functions[index]
    return Function(address, address, f"the code at {address:#x}")


def _taken_addresses(image: ELFFile, symbols: list[Symbol]) -> set[int]:
    """The linker's own record of every pointer to code that it filled in."""
    sections = [
        section
        for section in image.iter_sections()
        if isinstance(section, RelocationSection)
        and image.get_section(section["sh_info"])["sh_flags"] & SH_FLAGS.SHF_ALLOC
    ]
    if not sections:
        raise ToolError("The firmware's stack cannot be bounded: it was linked without --emit-relocs.")
    pointers = [
        item
        for section in sections
        for item in section.iter_relocations()
        if item["r_info_type"] in _CODE_POINTERS
    ]
    taken = {symbols[item["r_info_sym"]]["st_value"] + item["r_addend"] for item in pointers}
    # Tables of cases and of constructors are addressed as if they were code. Zero is an absent weak function.
    tables = {item["r_offset"] for item in pointers if item["r_info_type"] == _STORED_POINTER}
    return taken - tables - {0, *(item["st_value"] for item in symbols if item.name == "__ctors_end")}
