/* Output and exit through the host (Semihosting for AArch32 and AArch64, Arm, 2.0).
   Weak, so that a program can send its output elsewhere. */
enum { SYS_OPEN = 0x01, SYS_WRITE = 0x05, SYS_EXIT_EXTENDED = 0x20 };
enum { MODE_WRITE = 4, APPLICATION_EXIT = 0x20026 };

static inline int host(int operation, const int *block)
{
    register int r0 __asm__("r0") = operation;
    register const int *r1 __asm__("r1") = block;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

__attribute__((weak)) int _write(int file, const char *data, int size)
{
    static int console, opened;
    (void)file;
    if (!opened) {
        console = host(SYS_OPEN, (const int[]){(int)":tt", MODE_WRITE, 3});
        opened = 1;
    }
    return size - host(SYS_WRITE, (const int[]){console, (int)data, size});
}

__attribute__((weak, noreturn)) void _exit(int status)
{
    for (;;)
        host(SYS_EXIT_EXTENDED, (const int[]){APPLICATION_EXIT, status});
}
