/* Two unprivileged threads that yield by SVC and are switched by PendSV, one of them with FPU state. */
#include <stdlib.h>

#include "system.h"

static uint32_t stacks[2][512] __attribute__((aligned(8)));
static uint32_t *saved[2];
static int running;

__attribute__((used)) uint32_t *switch_thread(uint32_t *pointer) {
    saved[running] = pointer;
    return saved[running ^= 1];
}

__attribute__((naked)) void PendSV_Handler(void) {
    __asm__("mrs r0, psp\n tst lr, #16\n it eq\n vstmdbeq r0!, {s16-s31}\n stmdb r0!, {r4-r11, lr}\n"
            "bl switch_thread\n"
            "ldmia r0!, {r4-r11, lr}\n tst lr, #16\n it eq\n vldmiaeq r0!, {s16-s31}\n msr psp, r0\n bx lr");
}

static volatile int finished;

void SVC_Handler(void) {
    if (finished) {
        puts(trace);
        exit(0);
    }
    ICSR = PENDSVSET;
}

__attribute__((noinline)) void digits(void) {
    static volatile float step = 2;
    for (float value = 1; value < 9; value += step) {
        note('0' + (int)value);
        RUN("svc 0");
    }
    finished = 1;
    RUN("svc 0");
}

__attribute__((noinline)) void letters(void) {
    for (char letter = 'a';; letter++) {
        note(letter);
        RUN("svc 0");
    }
}

int main(void) {
    uint32_t *frame = &stacks[1][512 - 8];
    frame[6] = (uint32_t)letters & ~1u;
    frame[7] = 1 << 24;
    frame[-1] = 0xFFFFFFFD;
    saved[1] = frame - 9;
    SHPR3 = 0xFF0000;
    __asm__ volatile("msr psp, %0\n msr control, %1\n isb\n bl digits" ::"r"(&stacks[0][512]), "r"(3) : "memory");
    return 1;
}
