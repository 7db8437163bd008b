# Firmware of your own for an STM32F405, with a model that `hhv verify` can check.
#   make MODEL=coal    builds firmware.elf; MODEL is a model file or a built-in name
#   make run           starts it in QEMU, which prints the serial port
MODEL ?= coal
HHV ?= hhv
# More options for `hhv export`, such as --data training.csv.
EXPORT_OPTIONS ?=

CC = arm-none-eabi-gcc
CFLAGS = -mthumb -mcpu=cortex-m4 -std=c99 -Os -Wall -Wextra -ffunction-sections -fdata-sections
LDFLAGS = -nostartfiles --specs=nano.specs -Wl,--gc-sections -T stm32f405.ld

firmware.elf: main.c stm32f405.ld model/exported $(wildcard model/src/*)
	$(CC) $(CFLAGS) -Imodel/src main.c model/src/*.c $(LDFLAGS) -o $@

model/exported: model/chosen $(wildcard $(MODEL))
	$(HHV) export "$(MODEL)" --name model --library --link --board cortex-m4 $(EXPORT_OPTIONS) -o model
	@touch $@

# It changes when the choice of model does, so that the image never holds an earlier one.
model/chosen: always
	@mkdir -p model
	@echo "$(MODEL) $(EXPORT_OPTIONS)" | cmp -s - $@ || echo "$(MODEL) $(EXPORT_OPTIONS)" > $@

run:
	qemu-system-arm -M netduinoplus2 -display none -monitor none -serial pty -kernel firmware.elf

.PHONY: always run
