/* A small Cortex-M4. The link fails if the program outgrows it. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 32000
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 4K
}
ENTRY(reset)

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text* .rodata* .ARM.exidx*) } > FLASH
  .data : { *(.data*) } > RAM AT > FLASH
  .bss : { *(.bss* COMMON) } > RAM
}

data_start = ADDR(.data);
data_size = SIZEOF(.data);
data_in_flash = LOADADDR(.data);
bss_start = ADDR(.bss);
bss_size = SIZEOF(.bss);
stack_top = ORIGIN(RAM) + LENGTH(RAM);
