/* Firmware that times itself, as it would on a board: a CRC, with the STM32F407's flash accelerator on and off. */
#include <inttypes.h>
#include <stdint.h>
#include <stdio.h>

#define DEMCR (*(volatile uint32_t *)0xE000EDFC)
#define DWT_CTRL (*(volatile uint32_t *)0xE0001000)
#define DWT_CYCCNT (*(volatile uint32_t *)0xE0001004)
#define FLASH_ACR (*(volatile uint32_t *)0x40023C00)
#define TRCENA (1u << 24)
#define CYCCNTENA 1u
#define PREFETCH_AND_CACHES 0x700u

char message[] = "123456789";

__attribute__((noinline)) uint32_t crc32(const volatile char *text) {
    uint32_t crc = ~0u;
    while (*text) {
        crc ^= (uint8_t)*text++;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (0xEDB88320 & -(crc & 1));
    }
    return ~crc;
}

static void measure(const char *label) {
    uint32_t start = DWT_CYCCNT;
    uint32_t crc = crc32(message);
    uint32_t cycles = DWT_CYCCNT - start;
    printf("%s: CRC %08" PRIx32 " in %" PRIu32 " cycles\n", label, crc, cycles);
}

int main(void) {
    DEMCR |= TRCENA;
    DWT_CTRL |= CYCCNTENA;
    measure("accelerator on");
    FLASH_ACR &= ~PREFETCH_AND_CACHES;
    measure("accelerator off");
    return 0;
}
