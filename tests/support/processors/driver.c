/* Calls FUNCTION on each row that the port hands over, and hands back the answer and its cost.
 * It has no static data and calls no library, so all that the linker adds for FUNCTION counts against it. */
#include <stdint.h>

#include PORT

#if CLASSIFIES
int FUNCTION(const INPUT_TYPE *x, int *label);
#define CALL(x, out) FUNCTION(x, &label)
#elif WITH_INTERVAL
int FUNCTION(const INPUT_TYPE *x, float *value, float *low, float *high);
#define CALL(x, out) FUNCTION(x, &out[0], &out[OUTPUT_COUNT], &out[2 * OUTPUT_COUNT])
#else
int FUNCTION(const INPUT_TYPE *x, float *value);
#define CALL(x, out) FUNCTION(x, &out[0])
#endif

struct answer {
    int32_t status;
    int32_t label;
    float out[3 * OUTPUT_COUNT];
    uint32_t ticks;
    uint32_t clock_overhead;
};

int main(void)
{
    struct port port;
    struct answer answer;
    INPUT_TYPE x[INPUT_COUNT];

    port_open(&port);
    while (port_read(&port, x, sizeof x)) {
        uint32_t start;
        int status, label = 0;

        for (int k = 0; k < 3 * OUTPUT_COUNT; k++) ((volatile float *)answer.out)[k] = 0;
        start = port_clock();
        answer.clock_overhead = port_clock() - start;
        start = port_clock();
        status = CALL(x, answer.out);
        answer.ticks = port_clock() - start;
        answer.status = status;
        answer.label = label;
        port_write(&port, &answer, sizeof answer);
    }
    port_close(&port);
    return 0;
}
