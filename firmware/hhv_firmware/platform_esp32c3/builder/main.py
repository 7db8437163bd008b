"""PlatformIO's build script for a bare ESP32-C3, on the system's RISC-V compiler and on esptool."""

from pathlib import Path

from SCons.Script import AlwaysBuild, Default, DefaultEnvironment

env = DefaultEnvironment()
board = env.BoardConfig()
machine = ["-march=rv32imc", "-mabi=ilp32", "--specs=picolibc.specs"]

env.Replace(
    CC="riscv64-unknown-elf-gcc",
    LINK="$CC",
    PROGNAME="firmware",
    PROGSUFFIX=".elf",
    # A model's size is measured at -Os before its layout is chosen.
    CCFLAGS=[*machine, "-std=gnu11", "-Os", "-Wall", "-ffunction-sections", "-fdata-sections"],
    LINKFLAGS=[*machine, "-nostartfiles", "-Wl,--gc-sections"],
    LDSCRIPT_PATH=str(Path(env.PioPlatform().get_dir(), "builder", "in_ram.ld")),
    # esptool is GPL, so it is run and never imported.
    ESPTOOL='"$PYTHONEXE" -m esptool --chip esp32c3',
)

# Every module's flash has at least 2 MB and works in this mode, whatever else it can do.
flash = "--flash-mode dio --flash-freq 40m --flash-size 2MB"
program = env.BuildProgram()
env.Depends(program, "$LDSCRIPT_PATH")
image = env.Command("$BUILD_DIR/firmware.bin", program, f"$ESPTOOL elf2image {flash} -o $TARGET $SOURCE")
# The default reset picks the sequence for a USB bridge or for the chip's own USB port. The ROM needs no stub to
# write an image this small, and it erases only the sectors that the image takes.
connection = (
    f'--port "$UPLOAD_PORT" --baud {board.get("upload.speed")} --before default-reset --after hard-reset'
)
AlwaysBuild(env.Alias("upload", image, f"$ESPTOOL {connection} --no-stub write-flash 0 $SOURCE"))
Default(image)
