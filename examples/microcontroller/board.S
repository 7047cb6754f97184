// Starts a Cortex-M4 with no operating system, and speaks to the debugger or to QEMU by semihosting.
        .syntax unified
        .thumb

        .section .vectors, "a"
        .word stack_top, reset, fault, fault

        .text
        .global reset
        .thumb_func
reset:  ldr r0, =0xE000ED88         // turn on the floating-point unit
        mov r1, #0xF00000
        str r1, [r0]
        dsb
        isb
        ldr r0, =data_start
        ldr r1, =data_in_flash
        ldr r2, =data_size
        bl memcpy
        ldr r0, =bss_start
        movs r1, #0
        ldr r2, =bss_size
        bl memset
        bl board_run
        ldr r1, =0x20026            // "the program has ended"
        b stop

        .thumb_func
fault:  ldr r1, =0x20023            // "an error"
stop:   movs r0, #0x18
        bkpt 0xAB
        b stop

        .global board_print
        .thumb_func
board_print:
        mov r1, r0
        movs r0, #4
        bkpt 0xAB
        bx lr
