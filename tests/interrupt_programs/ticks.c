/* SysTick wakes WFI, masked or not; sleep on exit; and arithmetic that many ticks interrupt comes out right. */
#include "system.h"

static volatile unsigned ticks, stop_sleeping_at;
static volatile float scratch = 1.5f;

void SysTick_Handler(void) {
    scratch = scratch * scratch - 0.75f;
    if (++ticks == stop_sleeping_at) {
        SCR = 0;
        SYST_CSR = 0;
        ICSR = PENDSTCLR;
    }
}

static void start(uint32_t period) {
    ticks = 0;
    SYST_RVR = period - 1;
    SYST_CVR = 0;
    SYST_CSR = 7;
}

int main(void) {
    RUN("cpsid i");
    start(20000);
    RUN("wfi");
    SYST_CSR = 0;
    printf("masked: %u, pending: %d\n", ticks, !!(ICSR & PENDSTSET));
    RUN("cpsie i\n isb");
    printf("unmasked: %u\n", ticks);

    stop_sleeping_at = 3;
    SCR = 2;
    start(20000);
    while (SCR)
        RUN("wfi");
    printf("slept: %u\n", ticks);

    stop_sleeping_at = 0;
    start(211);
    uint32_t steps = 0;
    float sum = 0;
    for (volatile uint32_t first = 1; first < 30; first++)
        for (uint32_t n = first; n != 1; n = n & 1 ? 3 * n + 1 : n / 2)
            steps++, sum += (float)n;
    SYST_CSR = 0;
    printf("steps: %u, sum: %u\n", (unsigned)steps, (unsigned)sum);
    return 0;
}
