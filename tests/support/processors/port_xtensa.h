/* A bare Xtensa in QEMU: start-up code, a clock, and files by the simulator's own calls. */

enum { SIM_EXIT = 1, SIM_READ = 3, SIM_WRITE = 4, SIM_OPEN = 5 };
enum { FOR_READING = 0, FOR_WRITING = 0x241, FILE_MODE = 0644 };

/* Whichever vector an exception takes, it slides to `fault`. */
__asm__(".pushsection .start, \"ax\"\n"
        "j reset\n.balign 1024\n"
        "vectors: .rept 64\nnop.n\n.endr\n"
        "fault: movi a2, 1\nmovi a3, 1\nsimcall\n"
        ".balign 4\n.literal_position\n.balign 4\n.globl reset\n"
        "reset: movi a1, stack_top\nmovi a2, vectors\nwsr a2, vecbase\nmovi a2, 0\nwsr a2, ps\nrsync\n"
        "call0 main\n.popsection");

static inline __attribute__((always_inline)) uint32_t port_clock(void)
{
    uint32_t count;

    __asm__ volatile("rsr %0, ccount" : "=r"(count) : : "memory");
    return count;
}

static uint32_t request(uint32_t operation, uint32_t first, uint32_t second, uint32_t third)
{
    register uint32_t a2 __asm__("a2") = operation;
    register uint32_t a3 __asm__("a3") = first;
    register uint32_t a4 __asm__("a4") = second;
    register uint32_t a5 __asm__("a5") = third;

    __asm__ volatile("simcall" : "+r"(a2), "+r"(a3) : "r"(a4), "r"(a5) : "memory");
    return a2;
}

struct port {
    uint32_t rows, answers;
};

#define OPEN(name, flags) request(SIM_OPEN, (uint32_t)name, flags, FILE_MODE)
#define port_open(port) \
    ((port)->rows = OPEN("rows.bin", FOR_READING), (port)->answers = OPEN("answers.bin", FOR_WRITING))
#define port_read(port, bytes, size) (request(SIM_READ, (port)->rows, (uint32_t)(bytes), size) == size)
#define port_write(port, bytes, size) request(SIM_WRITE, (port)->answers, (uint32_t)(bytes), size)
#define port_close(port) request(SIM_EXIT, 0, 0, 0)

/* Debian's libraries leave these to an ESP8266's ROM. */
uint64_t __muldi3(uint64_t left, uint64_t right)
{
    uint64_t product = 0;

    for (; right; right >>= 1, left += left) {
        product += right & 1 ? left : 0;
    }
    return product;
}

uint64_t __umulsidi3(uint32_t left, uint32_t right)
{
    return __muldi3(left, right);
}

void *memset(void *start, int value, __SIZE_TYPE__ size)
{
    for (volatile char *at = start; size > 0; size--) {
        *at++ = (char)value;
    }
    return start;
}
