/* A bare RISC-V or Cortex-M in QEMU: start-up code, a clock, and files by semihosting. */

enum { SYS_OPEN = 0x01, SYS_WRITE = 0x05, SYS_READ = 0x06, SYS_EXIT = 0x18 };
enum { MODE_READ = 1, MODE_WRITE = 5 };
enum { EXIT_FINISHED = 0x20026, EXIT_FAULT = 0x20023 };

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define REGISTER(address) (*(volatile uint32_t *)(address))

int main(void);
void fault(void);

#ifdef __riscv

#define WITH_CSR(instruction) ".option push\n.option arch, +zicsr\n" instruction "\n.option pop\n"

__asm__(".pushsection .start, \"ax\"\n.globl reset\n"
        "reset: la sp, stack_top\nla t0, trap\n" WITH_CSR("csrw mtvec, t0") "tail main\n"
        ".balign 4\ntrap: tail fault\n"
        /* The three instructions of a semihosting call must be uncompressed and on one page. */
        ".balign 16\n.option push\n.option norvc\n"
        "semihost: slli zero, zero, 0x1f\nebreak\nsrai zero, zero, 7\nret\n.option pop\n.popsection");

uint32_t semihost(uint32_t operation, uint32_t argument);

ALWAYS_INLINE uint32_t port_clock(void)
{
    uint32_t count;

    __asm__ volatile(WITH_CSR("csrr %0, minstret") : "=r"(count) : : "memory");
    return count;
}

#else

static uint32_t semihost(uint32_t operation, uint32_t argument)
{
    register uint32_t r0 __asm__("r0") = operation;
    register uint32_t r1 __asm__("r1") = argument;

    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

#ifdef __ARM_FP
/* The MPS2's first timer, which counts down at 25 MHz. */
#define TIMER(offset) REGISTER(0x40000000 + (offset))

void reset(void)
{
    REGISTER(0xE000ED88) = 0xF << 20; /* switches the FPU on */
    TIMER(8) = TIMER(4) = UINT32_MAX;
    TIMER(0) = 1;
    main();
}

#define port_clock() (~TIMER(4))
#else
/* The nRF51's first timer, set to 32 bits at 16 MHz. SysTick's 24 bits are too few for a peer's SVR. */
#define TIMER(offset) REGISTER(0x40008000 + (offset))

void reset(void)
{
    TIMER(0x508) = 3;
    TIMER(0x510) = 0;
    TIMER(0) = 1;
    main();
}

#define port_clock() (TIMER(0x40) = 1, TIMER(0x540))
#endif

extern char stack_top[];
__attribute__((section(".start"), used)) static const struct {
    char *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};

#endif

void fault(void)
{
    semihost(SYS_EXIT, EXIT_FAULT);
}

struct port {
    uint32_t rows, answers;
};

static uint32_t request(uint32_t operation, uint32_t first, uint32_t second, uint32_t third)
{
    volatile uint32_t block[3] = {first, second, third};

    return semihost(operation, (uint32_t)block);
}

#define OPEN(name, mode) request(SYS_OPEN, (uint32_t)name, mode, sizeof name - 1)
#define port_open(port) \
    ((port)->rows = OPEN("rows.bin", MODE_READ), (port)->answers = OPEN("answers.bin", MODE_WRITE))
#define port_read(port, bytes, size) (request(SYS_READ, (port)->rows, (uint32_t)(bytes), size) == 0)
#define port_write(port, bytes, size) request(SYS_WRITE, (port)->answers, (uint32_t)(bytes), size)
#define port_close(port) semihost(SYS_EXIT, EXIT_FINISHED)
