/* Priorities, grouping, masks, tail chaining and a moved vector table. */
#include "system.h"

static void pend(uint32_t interrupts) {
    ISPR = interrupts;
    SETTLE();
}

void IRQ0_Handler(void) { note('a'); pend(2); note('A'); }
void IRQ1_Handler(void) { note('b'); note('0' + IABR); note(ICSR & 1 << 11 ? '.' : '^'); }
void IRQ2_Handler(void) { note('c'); }
void NMI_Handler(void) { note('n'); }
static void moved_handler(void) { note('m'); }
static void (*volatile vectors[64])(void) __attribute__((aligned(256)));

int main(void) {
    IPR = 0x804060;
    ISER = 7;
    pend(1);
    note(' ');

    AIRCR = 0x05FA0500; /* 0x40 and 0x60 are now one group */
    pend(1);
    note(' ');

    RUN("cpsid i");
    pend(6);
    ICSR = 1u << 31;
    SETTLE();
    note('-');
    RUN("cpsie i\n isb");
    note(' ');

    SET("basepri", 0x80);
    pend(6);
    note('-');
    SET("basepri", 0);
    note(' ');

    vectors[18] = moved_handler;
    VTOR = (uint32_t)vectors;
    STIR = 2;
    SETTLE();
    puts(trace);
    return 0;
}
