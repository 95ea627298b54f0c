/* From reset to main and on to the host, for programs that bring no start-up code.
   It is assembly so that it takes the same cycles whichever compiler builds the program. */
    .syntax unified
    .thumb

    .macro handler name
    .weak \name
    .thumb_set \name, Default_Handler
    .word \name
    .endm

    .macro interrupt number
    handler IRQ\number\()_Handler
    .endm

    .macro call_if_linked name
    .weak \name
    ldr r3, =\name
    cbz r3, .Lskip\@
    blx r3
.Lskip\@:
    .endm

    /* Weak, because a user's linker script need not have these arrays. */
    .macro call_each start, end
    .weak \start, \end
    ldr r4, =\start
    ldr r5, =\end
    b 2f
1:  ldr r3, [r4], #4
    blx r3
2:  cmp r4, r5
    blo 1b
    .endm

    .text
    .global Reset_Handler
    .type Reset_Handler, %function
Reset_Handler:
    ldr r0, =0xE000ED88         /* CPACR: full access to the FPU */
    mov r1, #0xF << 20
    str r1, [r0]
    dsb
    isb

    ldr r0, =_sdata
    ldr r1, =_edata
    ldr r2, =_sidata
    b 2f
1:  ldr r3, [r2], #4
    str r3, [r0], #4
2:  cmp r0, r1
    blo 1b

    ldr r0, =_sbss
    ldr r1, =_ebss
    movs r3, #0
    b 2f
1:  str r3, [r0], #4
2:  cmp r0, r1
    blo 1b

    call_if_linked SystemInit

    call_each __preinit_array_start, __preinit_array_end
    call_each __init_array_start, __init_array_end

    movs r0, #0                 /* argc, and an argv that holds only its terminator */
    push {r0, r1}
    mov r1, sp
    bl main
    str r0, [sp, #4]

    /* Calling exit would link newlib's into every program; these two are there only if the program uses them. */
    movs r1, #0
    call_if_linked __call_exitprocs
    movs r0, #0
    call_if_linked fflush

    ldr r0, =0x20026            /* ADP_Stopped_ApplicationExit, followed by the status */
    str r0, [sp]
    movs r0, #0x20              /* SYS_EXIT_EXTENDED */
    mov r1, sp
    bkpt 0xAB
    b .
    .ltorg
    .size Reset_Handler, . - Reset_Handler

/* An exception that the program has no handler for is a fault. */
    .type Default_Handler, %function
Default_Handler:
    udf #0
    .size Default_Handler, . - Default_Handler

    .section .isr_vector, "a"
    .balign 4
    .type __vectors, %object
__vectors:
    .word _estack, Reset_Handler
    handler NMI_Handler
    handler HardFault_Handler
    handler MemManage_Handler
    handler BusFault_Handler
    handler UsageFault_Handler
    .word 0, 0, 0, 0
    handler SVC_Handler
    handler DebugMon_Handler
    .word 0
    handler PendSV_Handler
    handler SysTick_Handler
    .altmacro
    .set .Lnumber, 0
    .rept 240
    interrupt %(.Lnumber)
    .set .Lnumber, .Lnumber + 1
    .endr
    .size __vectors, . - __vectors
