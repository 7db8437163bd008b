/* One RAM, seen at 0x40380000 as code and at 0x3FC80000 as data. The ROM copies the image into it. */
ENTRY(_start)
SECTIONS {
    .text 0x40380000 : { KEEP(*(.text.start)) *(.text .text.*) . = ALIGN(16); }
    .rodata 0x3FC80000 + SIZEOF(.text) : { *(.rodata .rodata.* .srodata .srodata.*) . = ALIGN(16); }
    .data ADDR(.rodata) + SIZEOF(.rodata) : { *(.data .data.* .sdata .sdata.*) . = ALIGN(16); }
    .bss ADDR(.rodata) + SIZEOF(.rodata) + SIZEOF(.data) (NOLOAD) : { bss_start = .; *(.sbss .sbss.* .bss .bss.* COMMON) bss_end = .; }
    /* The ROM's variables begin at 0x3FCDE710. Its stack lies below them, and is free once it has handed over. */
    stack_top = 0x3FCDE700;
    ASSERT(bss_end <= stack_top - 16K, "the image will not fit in region `SRAM' beside 16 KB of stack")
    /DISCARD/ : { *(.eh_frame) }
}
