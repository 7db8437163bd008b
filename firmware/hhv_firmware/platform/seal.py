"""A PlatformIO script that ends an AVR image with its own CRC, which the firmware checks at power-up."""

import binascii
import subprocess
from pathlib import Path

from SCons.Script import DefaultEnvironment


def seal(target, source, env):
    image = Path(target[0].get_abspath())
    binary = image.with_suffix(".bin")
    objcopy = env.WhereIs("avr-objcopy")
    # The bytes come from the ELF file, because Debian 13's avr-objcopy cannot read Intel HEX, and because
    # this runs in PlatformIO's own Python, which has no library for it unless hhvkit is installed there.
    subprocess.run([objcopy, "-O", "binary", "-R", ".eeprom", image.with_suffix(".elf"), binary], check=True)
    content = binary.read_bytes()
    binary.write_bytes(content + binascii.crc_hqx(content, 0xFFFF).to_bytes(2, "big"))
    subprocess.run([objcopy, "-I", "binary", "-O", "ihex", binary, image], check=True)


DefaultEnvironment().AddPostAction("$BUILD_DIR/${PROGNAME}.hex", seal)
