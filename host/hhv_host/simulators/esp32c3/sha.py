"""The chip's SHA-256 unit, with which a ROM checks an image. hashlib hides the state between blocks."""

import struct

from hhv_host.simulators.esp32c3.registers import SHA, Registers

START, CONTINUE = SHA + 0x10, SHA + 0x14
_STATE, _BLOCK = range(SHA + 0x40, SHA + 0x60, 4), range(SHA + 0x80, SHA + 0xC0, 4)
_WORD = 0xFFFFFFFF
_PRIMES = [number for number in range(2, 312) if all(number % divisor for divisor in range(2, number))]
_ROUND_CONSTANTS = [int(prime ** (1 / 3) % 1 * 2**32) for prime in _PRIMES]
_FIRST_STATE = [int(prime**0.5 % 1 * 2**32) for prime in _PRIMES[:8]]


def hash_block(registers: Registers, first: bool) -> None:
    state = _FIRST_STATE if first else _swapped([registers[address] for address in _STATE])
    words = _swapped([registers[address] for address in _BLOCK])
    for index in range(48):
        early, late = words[index + 1], words[index + 14]
        mixed = (_turned(early, 7, 18) ^ early >> 3) + (_turned(late, 17, 19) ^ late >> 10)
        words.append(words[index] + words[index + 9] + mixed & _WORD)
    a, b, c, d, e, f, g, h = state
    for constant, word in zip(_ROUND_CONSTANTS, words, strict=True):
        chosen = h + _turned(e, 6, 11, 25) + (e & f ^ ~e & g) + constant + word
        majority = _turned(a, 2, 13, 22) + (a & b ^ a & c ^ b & c)
        a, b, c, d, e, f, g, h = chosen + majority & _WORD, a, b, c, d + chosen & _WORD, e, f, g
    sums = [old + new & _WORD for old, new in zip(state, (a, b, c, d, e, f, g, h), strict=True)]
    registers.update(zip(_STATE, _swapped(sums), strict=True))


def _turned(word: int, *turns: int) -> int:
    result = 0
    for turn in turns:
        result ^= (word >> turn | word << 32 - turn) & _WORD
    return result


def _swapped(words: list[int]) -> list[int]:
    return list(struct.unpack(f">{len(words)}I", struct.pack(f"<{len(words)}I", *words)))
