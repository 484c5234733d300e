/* The memory of the MPS2 board with a Cortex-M3. QEMU loads all sections, so nothing has to copy .data. */
MEMORY { RAM (rwx) : ORIGIN = 0, LENGTH = 4M }

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) KEEP(*(.init)) KEEP(*(.fini)) *(.rodata*) } > RAM
    .init_array : { __init_array_start = .; KEEP(*(.init_array*)) __init_array_end = .; } > RAM
    .data : { *(.data*) } > RAM
    .bss : { __bss_start__ = .; *(.bss*) *(COMMON) . = ALIGN(8); __bss_end__ = .; } > RAM
    end = .;
    __end__ = .;
    stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
