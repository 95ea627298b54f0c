/* Runs SysTick beside any program, with a handler like pqm4's. */
#include <stdint.h>

#define SYSTICK ((volatile uint32_t *)0xE000E010)
enum { CONTROL, RELOAD, VALUE, ON_WITH_INTERRUPT_AT_CORE_CLOCK = 7 };

static volatile uint64_t ticks;

void SysTick_Handler(void) { ticks++; }

__attribute__((constructor)) static void start_ticking(void)
{
    SYSTICK[RELOAD] = TICK_CYCLES - 1;
    SYSTICK[VALUE] = 0;
    SYSTICK[CONTROL] = ON_WITH_INTERRUPT_AT_CORE_CLOCK;
}
