/* What the harness is made of. A generated script includes this, and supplies `run_script`, `slow_down`
   and `fault_text`.

   A benchmark may use all of RAM, so nothing here has a stack or a variable, except the timer. Routines take r0 to r2
   and may change r0 to r7 and r12; the script keeps its figures in r8 to r10, and the benchmark's name in PSP. */
    .syntax unified
    .thumb

    .macro constant register, value
    movw \register, #:lower16:(\value)
    movt \register, #:upper16:(\value)
    .endm

    .macro invoke routine, first, second, third
    constant r0, \first
    .ifnb \second
    constant r1, \second
    .endif
    .ifnb \third
    constant r2, \third
    .endif
    bl \routine
    .endm

    .macro function name
    .type \name, %function
\name:
    .endm

    .equ CPACR, 0xE000ED88
    .equ VTOR, 0xE000ED08
    .equ DEMCR, 0xE000EDFC
    .equ DWT_CTRL, 0xE0001000
    .equ DWT_CYCCNT, 0xE0001004

/* The benchmarks' programs follow, each where it was linked to run. */
    .section .isr_vector, "a"
vectors:
    .word _estack, Reset_Handler
    .rept VECTOR_BYTES / 4 - 2
    .word fault
    .endr
    .incbin "programs.bin"

    .text
    .balign 4
    .global Reset_Handler
    function Reset_Handler
    invoke modify, VTOR, 0xFFFFFFFF, vectors
    invoke modify, CPACR, 0xF00000, 0xF00000    /* the FPU */
    invoke modify, DEMCR, 0x1000000, 0x1000000  /* TRCENA */
    invoke modify, DWT_CTRL, 1, 1               /* CYCCNTENA */
    b.w run_script

    function finish
    constant r1, 0x20026                        /* ADP_Stopped_ApplicationExit */
    b stop

    function fault
    bl slow_down
    invoke print, fault_text
    mrs r0, psp
    bl print
    bl end_line
    constant r1, 0x20023                        /* ADP_Stopped_RunTimeErrorUnknown */
    function stop
#if SEMIHOSTING
    movs r0, #0x18                              /* SYS_EXIT */
    bkpt 0xAB
#endif
    b .

/* Give the bits r1 of the register at r0 the value r2. The pause is over a microsecond at any clock: a peripheral
   needs some cycles once its clock is on, and the regulator that long after a step in speed. */
    function modify
    ldr r3, [r0]
    bics r3, r1
    orrs r3, r2
    str r3, [r0]
    dsb
    isb
    function pause
    movs r3, #100
1:  subs r3, #1
    bne 1b
    bx lr

/* Wait until the bits r1 of the register at r0 have the value r2. */
    function await
    ldr r3, [r0]
    ands r3, r1
    cmp r3, r2
    bne await
    b pause

/* Copy r2 bytes from r1 to r0. */
    function copy
    cbz r2, 2f
1:  ldrb r3, [r1], #1
    strb r3, [r0], #1
    subs r2, #1
    bne 1b
2:  bx lr

/* Zero the words from r0 up to r1. */
    function clear
    movs r3, #0
1:  str r3, [r0], #4
    cmp r0, r1
    blo 1b
    bx lr

/* Take r1 bytes at r0 into the CRC-32 in r10, as zlib's crc32 does. */
    function checksum
    cbz r1, 3f
    constant r4, 0xEDB88320
    mvn r5, r10
1:  ldrb r2, [r0], #1
    eors r5, r2
    movs r3, #8
2:  lsrs r5, #1
    it cs
    eorcs r5, r4
    subs r3, #1
    bne 2b
    subs r1, #1
    bne 1b
    mvn r10, r5
3:  bx lr

/* Print the string at r0, changing only r0 to r3. The UART is left idle, so that the clock can change. */
    function end_line
    constant r0, line_end_text
    function print
#if SEMIHOSTING
    mov r1, r0
    movs r0, #0x04                              /* SYS_WRITE0 */
    bkpt 0xAB
#else
    constant r1, UART_STATUS
    constant r2, UART_DATA
1:  ldr r3, [r1]
    lsls r3, #31 - 6                            /* TC, which a write of data after this read clears */
    bpl 1b
    ldrb r3, [r0], #1
    cbz r3, 2f
    str r3, [r2]
    dsb
    b 1b
2:
#endif
    bx lr

/* Print r0 in decimal. */
    function print_number
    mov r7, lr
    mov r4, r0
    movs r5, #1
    movs r6, #10
1:  udiv r0, r4, r5
    cmp r0, r6
    itt hs
    mulhs r5, r6, r5
    bhs 1b
2:  udiv r0, r4, r5
    mls r4, r0, r5, r4
    constant r1, digit_texts
    add r0, r1, r0, lsl #1
    bl print
    udiv r5, r5, r6
    cmp r5, #0
    bne 2b
    bx r7

/* A chip has a unique ID of three words, and the simulator has none. */
    function print_origin
    constant r3, UNIQUE_ID
    ldm r3, {r0-r2}
    orrs r0, r1
    orrs r0, r2
    constant r0, chip_text
    bne print
    constant r0, simulator_text
    b print

/* What the timer's overhead is measured on. A return right behind the call would wait for LR, as few functions do. */
    .balign 16
    function empty
    movs r0, #0
    bx lr

/* Empty the flash caches, call the function at r0 r1 times, and return the cycles around the last call.
   A copy of this runs from RAM, so that it takes no room in those caches and costs the same whatever they hold. */
    .balign 16
timer:
    adr r2, .Lstate
    stm r2, {r0, r1, r8-r10, lr}
    constant r0, FLASH_ACR
    ldr r1, [r0]
    bic r2, r1, #0x600                          /* the caches must be off while they are reset */
    orr r3, r2, #0x1800
    str r2, [r0]
    str r3, [r0]
    str r2, [r0]
    str r1, [r0]

1:  adr r6, .Lframe
    ldm r6!, {r4, r5}                           /* the stack pointer, and the bytes of arguments there */
    mov sp, r4
    ldm r6!, {r0-r3}
    vldm r6!, {s0-s15}
    b 3f
2:  ldr r7, [r6, r5]
    str r7, [r4, r5]
3:  subs r5, #4
    bpl 2b
    movs r5, #0
    vmsr fpscr, r5
    adr r6, .Lstate
    ldr r12, [r6]
    constant r4, DWT_CYCCNT
    dsb
    isb
    ldr r5, [r4]
    str r5, [r6, #24]
    dsb
    .balign 4
    nop
    blx r12
    constant r1, DWT_CYCCNT
    ldr r0, [r1]

    adr r6, .Lstate
    ldr r1, [r6, #4]
    subs r1, #1
    str r1, [r6, #4]
    bne 1b
    ldr r1, [r6, #24]
    subs r0, r1
    ldm r6, {r1, r2, r8-r10, lr}
    bx lr
    .org timer + TIMER_BYTES - 28
.Lstate:                                        /* the function, calls left, r8 to r10, lr, and the counter before */
    .space 28
.Lframe:                                        /* the script puts it here, in the copy */

/* Run the copy of the timer at r2. */
    function time_calls
    dsb
    isb
    orr r0, #1
    orr r2, #1
    bx r2

digit_texts:
    .asciz "0", "1", "2", "3", "4", "5", "6", "7", "8", "9"
line_end_text:
    .asciz "\r\n"
chip_text:
    .asciz " on=chip\r\n"
simulator_text:
    .asciz " on=simulator\r\n"
    .balign 4
