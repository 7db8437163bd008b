"""The most stack that an AVR image can use, from its machine code.

An AVR has no guard between its stack and its data, and a model's stack grows with its inputs and neurons.
So what cannot be bounded is refused. Taken on trust is only what a compiler guarantees: that a loop pops
what it pushes, that `ret` returns, and that a pointer to code was made from that code's address.
"""

import itertools
from dataclasses import dataclass, field
from pathlib import Path

from hhv_codegen.errors import ToolError
from hhv_host.toolchain.avr_image import AvrImage, read_image

_RESET = 0
_RESERVE = 0xD000  # rcall .+0, which is the compiler's shortest way to a small frame
_RETURNS = (0x9508, 0x9518)  # ret, reti
_CALLS_POINTER = (0x9509, 0x9519)  # icall, eicall
_JUMPS_TO_POINTER = (0x9409, 0x9419)  # ijmp, eijmp
_SEI, _CLI = 0x9478, 0x94F8
_SPL, _SPH, _SREG = 0x3D, 0x3E, 0x3F
_IN, _OUT = 0xB000, 0xB800
_FRAME_POINTER = 28  # and r29


@dataclass
class _Routine:
    """All that can run from one entry without a call. It includes the functions that it jumps to."""

    # The first word of each instruction, by address.
    words: dict[int, int] = field(default_factory=dict)
    callees: set[int] = field(default_factory=set)


def max_stack(elf: Path) -> int:
    """Bytes on the deepest chain of calls from `main`, with the deepest interrupt on top."""
    image = read_image(elf)
    return _deepest(image, image.roots, False) + _deepest(image, image.interrupts, True)


def _refusal(image: AvrImage, address: int, cause: str) -> ToolError:
    return ToolError(f"The firmware's stack cannot be bounded: {image.name_at(address)} {cause}.")


def _deepest(image: AvrImage, entries: frozenset[int], in_interrupt: bool) -> int:
    depths = {_RESET: 0}

    def depth(entry: int, callers: tuple[int, ...]) -> int:
        if entry in callers:
            chain = " -> ".join(map(image.name_at, (*callers[callers.index(entry) :], entry)))
            raise _refusal(image, entry, f"may call itself ({chain})")
        if entry not in depths:
            routine = _follow(image, entry)
            if in_interrupt and _SEI in routine.words.values():
                raise _refusal(image, entry, "lets an interrupt be interrupted")
            below = max((depth(callee, (*callers, entry)) for callee in sorted(routine.callees)), default=0)
            depths[entry] = image.address_bytes + _own_bytes(image, routine) + below
        return depths[entry]

    return max((depth(entry, ()) for entry in sorted(entries)), default=0)


def _follow(image: AvrImage, entry: int) -> _Routine:
    routine, waiting = _Routine(), [entry]
    while waiting:
        address = waiting.pop()
        if address == _RESET or address in routine.words:
            continue
        if not 0 < address < len(image.code):
            raise _refusal(image, entry, "leaves the code")
        routine.words[address] = image.word(address)
        successors, callees = _step(image, address)
        waiting += successors
        routine.callees.update(callees)
    return routine


def _after(image: AvrImage, address: int) -> int:
    word = image.word(address)
    is_long = word & 0xFC0F == 0x9000 or word & 0xFE0C == 0x940C  # lds, sts; jmp, call
    return address + (4 if is_long else 2)


def _step(image: AvrImage, address: int) -> tuple[list[int], list[int]]:
    """Where the routine may go on after this instruction, and what the instruction may call."""
    word, following = image.word(address), _after(image, address)
    # A call that ends a function is to one that never returns.
    after_call = [] if following == image.function_at(address).stop else [following]
    if word in _RETURNS:
        return [], []
    if word in _CALLS_POINTER or word in _JUMPS_TO_POINTER:
        labels = image.taken_labels(address) if word in _JUMPS_TO_POINTER else []
        if not labels and not image.taken_entries:
            raise _refusal(image, address, "follows a pointer, and no function's address is taken")
        return (after_call if word in _CALLS_POINTER else labels), [*image.taken_entries]
    if word & 0xF800 == 0xF000:  # a conditional branch
        return [following, following + 2 * ((word >> 3 & 0x3F) - (word >> 3 & 0x40))], []
    if word & 0xFC00 in (0x1000, 0xFC00) or word & 0xFD00 == 0x9900:  # cpse; sbrc, sbrs; sbic, sbis
        return [following, _after(image, following)], []

    if word & 0xE000 == 0xC000 and word != _RESERVE:  # rjmp, rcall
        target, is_call = following + 2 * ((word & 0x7FF) - (word & 0x800)), word & 0x1000
    elif word & 0xFE0C == 0x940C:  # jmp, call
        target, is_call = 2 * ((word & 0x1F0) << 13 | (word & 1) << 16 | image.word(address + 2)), word & 2
    else:
        return [following], []
    if is_call:
        return after_call, [target]
    if target == image.switch_helper and (cases := image.taken_labels(address)):
        return cases, []
    return [target], []


def _own_bytes(image: AvrImage, routine: _Routine) -> int:
    """Every push and every frame, as if all were on one path."""
    total = 0
    for address, word in routine.words.items():
        if word & 0xFE0F == 0x920F:  # push
            total += 1
        elif word == _RESERVE:
            total += image.address_bytes
        elif _port(word, _OUT) == _SPL:
            total += _frame_bytes(image, routine, address)
        elif _sets_stack_pointer_otherwise(image, address):
            raise _refusal(image, address, "moves the stack in an unknown way")
    return total


def _sets_stack_pointer_otherwise(image: AvrImage, address: int) -> bool:
    word = image.word(address)
    if word & 0xFE0F == 0x9200:  # sts, for which the ports begin at 0x20
        return image.word(address + 2) - 0x20 in (_SPL, _SPH)
    low_byte_follows = any(_port(image.word(address + ahead), _OUT) == _SPL for ahead in (2, 4))
    return _port(word, _OUT) == _SPH and not low_byte_follows


def _frame_bytes(image: AvrImage, routine: _Routine, address: int) -> int:
    """How far the write of the stack pointer at `address` lowers it, read from the code that leads to it."""
    pair, lowered = _register(routine.words[address]), 0
    for earlier in itertools.count(address - 2, -2):
        word = routine.words.get(earlier, 0)
        if (constant := _subtracted(word, pair)) is not None:
            lowered += constant
        elif not _guards_the_write(word):
            break
    from_stack_pointer = _port(word, _IN) == _SPH and _register(word) == pair + 1
    from_frame_pointer = (
        pair == _FRAME_POINTER
        and not _computes_into(word, pair)
        and any(_port(other, _IN) == _SPL and _register(other) == pair for other in routine.words.values())
    )
    if not (from_stack_pointer or from_frame_pointer):
        raise _refusal(image, address, "has a frame of unknown size")
    # The arithmetic has 16 bits, and a frame is given back by subtracting a negative number.
    lowered %= 0x10000
    return lowered if lowered < 0x8000 else 0


def _guards_the_write(word: int) -> bool:
    """The two bytes are written with interrupts off."""
    return word in (_CLI, _SEI) or _port(word, _IN) == _SREG or _port(word, _OUT) in (_SREG, _SPH)


def _subtracted(word: int, pair: int) -> int | None:
    """The constant that this instruction takes from a pair of registers, if that is what it does."""
    if word & 0xFE00 == 0x9600 and 24 + (word >> 3 & 6) == pair:  # adiw, sbiw
        constant = word >> 2 & 0x30 | word & 0xF
        return constant if word & 0x100 else -constant
    if word & 0xE000 == 0x4000 and (register := 16 + (word >> 4 & 0xF)) in (pair, pair + 1):  # sbci, subi
        return (word >> 4 & 0xF0 | word & 0xF) << 8 * (register - pair)
    if _register(word) == pair + 1:  # dec; inc; sbc of r1, which is zero
        return {0x940A: 256, 0x9403: -256, 0x0801: 0}.get(word & 0xFE0F)
    return None


def _computes_into(word: int, pair: int) -> bool:
    if word & 0xFF00 == 0x0100:  # movw
        return word >> 3 & 0x1E == pair
    is_arithmetic = 0x0800 <= word < 0x1000 or 0x1800 <= word < 0x3000  # sbc, add; sub to mov
    return is_arithmetic and _register(word) in (pair, pair + 1)


def _port(word: int, direction: int) -> int | None:
    return word >> 5 & 0x30 | word & 0xF if word & 0xF800 == direction else None


def _register(word: int) -> int:
    return word >> 4 & 0x1F
