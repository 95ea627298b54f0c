/* Quotient in r0:r1 and remainder in r2:r3, which C cannot return (Run-time ABI for the Arm Architecture, 5.2). */
    .syntax unified
    .thumb

    .macro divider name, function
    .weak \name
    .type \name, %function
\name:
    push {r4, lr}
    sub sp, #16
    add r4, sp, #8
    str r4, [sp]
    bl \function
    ldrd r2, r3, [sp, #8]
    add sp, #16
    pop {r4, pc}
    .size \name, . - \name
    .endm

    .text
    divider __aeabi_uldivmod, __udivmoddi4
    divider __aeabi_ldivmod, __divmoddi4
