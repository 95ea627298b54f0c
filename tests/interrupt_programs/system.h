/* What the programs here share. Each prints a trace that does not depend on timing, so QEMU prints the same. */
#include <stdint.h>
#include <stdio.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYST_CSR REGISTER(0xE000E010)
#define SYST_RVR REGISTER(0xE000E014)
#define SYST_CVR REGISTER(0xE000E018)
#define ISER REGISTER(0xE000E100)
#define ISPR REGISTER(0xE000E200)
#define ICPR REGISTER(0xE000E280)
#define IABR REGISTER(0xE000E300)
#define IPR REGISTER(0xE000E400)
#define ICSR REGISTER(0xE000ED04)
#define VTOR REGISTER(0xE000ED08)
#define AIRCR REGISTER(0xE000ED0C)
#define SCR REGISTER(0xE000ED10)
#define SHPR3 REGISTER(0xE000ED20)
#define STIR REGISTER(0xE000EF00)
#define PENDSVSET (1u << 28)
#define PENDSTSET (1u << 26)
#define PENDSTCLR (1u << 25)

#define RUN(instructions) __asm__ volatile(instructions ::: "memory")
#define SETTLE() RUN("dsb\n isb")
#define SET(special, value) __asm__ volatile("msr " special ", %0\n isb" ::"r"(value) : "memory")

static char trace[200];
static volatile unsigned traced;

static inline void note(char event) { trace[traced++] = event; }
