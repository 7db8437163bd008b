/* QEMU loads each section where it runs and starts with zeroed RAM, so there is nothing to copy or clear. */
ENTRY(reset)
SECTIONS
{
    . = FLASH_START;
    .text : { KEEP(*(.start)) *(.text .text.* .rodata .rodata.* .srodata .srodata.*) }
    .ARM.exidx : { *(.ARM.exidx*) }
    . = RAM_START;
    .data : { *(.data .data.* .sdata .sdata.*) }
    .bss : { *(.bss .bss.* .sbss .sbss.* COMMON) }
    stack_top = RAM_START + 64K;
}
